// SPDX-License-Identifier: GPL-2.0
/* Who held a lock during an episode, and why the waits were long. */
#include <string.h>

#include "why/causes.h"

/* Holds that are shorter on average do harm only by their number. */
#define SHORT_HOLD	NSEC_PER_MSEC
#define MAX_LINKS	3

/* The holders that have one name and cgroup. */
struct accused {
	struct culprit culprit;
	const struct group *group;	/* the heaviest of its section */
	struct cast cast;
	struct stats stats;
	uint64_t section_time, state_time;
};

static const char *const state_words[LOCKMOD_NR_RUN_STATES] = {
	[LOCKMOD_RUN_RUNNING]	= "running",
	[LOCKMOD_RUN_RUNNABLE]	= "waiting for a CPU",
	[LOCKMOD_RUN_THROTTLED]	= "throttled by cpu.max",
	[LOCKMOD_RUN_IO]	= "in I/O",
	[LOCKMOD_RUN_RECLAIM]	= "in reclaim",
	[LOCKMOD_RUN_LOCK]	= "waiting for another lock",
	[LOCKMOD_RUN_SLEEPING]	= "asleep",
};

static const char *name_of(const struct group *group)
{
	return (group->holder.leader ?: group->holder.thread)->comm;
}

static bool is_same(const struct group *a, const struct group *b)
{
	return a->holder.thread && !strcmp(name_of(a), name_of(b)) &&
	       !strcmp(a->holder.cgroup ?: "", b->holder.cgroup ?: "");
}

/* Those that are no task go by their reason. */
static void tally_holders(struct map *tally, const struct episode *episode)
{
	struct arena arena = {};

	for_each_entry(entry, episode, INQUIRY_HOLDERS) {
		const struct group *group = entry->group;

		tally_add_name(tally, !group->holder.thread ? reason_label(group->reason) :
			       arena_printf(&arena, "%s\n%s", name_of(group), group->holder.cgroup ?: ""),
			       entry->time, group);
		arena_reset(&arena);
	}
	arena_free(&arena);
}

static struct accused accuse(struct why *why, const struct episode *episode, const struct group *like)
{
	struct map sections = {}, states = {}, parents = {};
	const char *cgroup = like->holder.cgroup, *extra = "";
	struct score section, state, parent;
	struct accused accused = {};
	struct roster roster = {};

	for_each_entry(entry, episode, INQUIRY_HOLDERS) {
		const struct group *group = entry->group;
		const struct party *holder = &group->holder;

		if (!is_same(group, like))
			continue;
		entry_add(&accused.stats, entry);
		roster_add(&roster, holder->thread, holder->leader, entry->time);
		tally_add_name(&sections, holder->caller ? holder->caller->name : NULL, entry->time, group);
		tally_add_name(&parents, holder->parent, entry->time, holder->parent);
		if (group->state)
			tally_add(&states, &group->state, sizeof(group->state), entry->time, group);
	}
	section = tally_finish(&sections);
	state = tally_finish(&states);
	parent = tally_finish(&parents);
	if (cgroup && strcmp(cgroup, "/"))
		extra = arena_printf(&why->arena, ", cgroup %s", cgroup);
	accused.cast = roster_finish(&roster, &why->arena, extra);
	accused.group = section.item;
	accused.section_time = section.time;
	accused.state_time = state.time;
	accused.culprit = (struct culprit){
		accused.cast.task, cgroup, parent.time > accused.stats.time / 2 ? parent.item : NULL,
		accused.group->holder.caller, .evidence = accused.group->evidence,
	};
	if (state.item && state.time >= accused.stats.time / 4)
		accused.culprit.state = ((const struct group *)state.item)->state;
	return accused;
}

static const char *accused_name(struct arena *arena, const struct accused *accused)
{
	const char *who = accused->cast.who;

	if (accused->cast.nr_processes > 1 && accused->culprit.parent)
		who = arena_printf(arena, "%.*s, started by %s)", (int)strlen(who) - 1, who,
				   accused->culprit.parent);
	return arena_printf(arena, "%s%s", who, accused->cast.own ? " [lockmod's own]" : "");
}

/* Whoever thaws a filesystem need not be who froze it. */
static bool is_thaw(const struct group *group)
{
	return group->type == LOCKMOD_TYPE_PERCPU_READ && group->lock && group->lock->object &&
	       group->lock->object->fs_type;
}

/* "held it for reading in m_stop, up to 284.17 ms at a time, and was running" */
static const char *conduct_phrase(struct why *why, const struct accused *accused)
{
	const struct culprit *culprit = &accused->culprit;
	uint64_t time = accused->stats.time;
	struct arena *arena = &why->arena;
	const char *text = "held it";

	if (culprit->evidence == LOCKMOD_EVIDENCE_RELEASE &&
	    lockmod_type_is(accused->group->type, LOCKMOD_RWSEM))
		text = "held it for reading";
	if (culprit->section)
		text = arena_printf(arena, "%s%s in %s%s", text,
				    accused->section_time < time - time / 4 ? ", most often" : "",
				    function_label(arena, culprit->section), own_mark(culprit->section));
	if (accused->stats.hold_max)
		text = arena_printf(arena, "%s, up to %s at a time", text,
				    time_text(why, accused->stats.hold_max));
	if (!culprit->state)
		return text;
	return arena_printf(arena, "%s, and was %s%s", text,
			    accused->state_time >= time - time / 10 ? "" :
			    accused->state_time > time / 2 ? "mostly " : "often ",
			    state_words[culprit->state]);
}

/* Adds a sentence to the last finding. */
static void go_on(struct why *why, struct cause *cause, const char *text)
{
	struct finding *last = &cause->findings[cause->nr_findings - 1];

	last->text = arena_printf(&why->arena, "%s %s", last->text, text);
}

static bool is_during(const struct cause *cause, const struct kept_wait *kept)
{
	return origin_boot(kept->origin) == origin_boot(cause->origin) &&
	       kept->wait.wall > cause->start && span_start_wall(&kept->wait) < cause->end;
}

/* The longest stall of the episode; behind @task, unless that is NULL. */
static const struct kept_wait *longest_stall(const struct why *why, const struct cause *cause,
					     const struct track *track, const struct task *task)
{
	for (size_t i = 0; i < why->inquiry->stalls.nr; i++) {
		const struct kept_wait *kept = &why->inquiry->stalls.waits[i];
		const struct task *holder = kept->wait.subject.holder.task;

		if (track_has(track, kept) && is_during(cause, kept) &&
		    (!task || (holder && holder->tid == task->tid)))
			return kept;
	}
	return NULL;
}

/* Where the culprit spent the longest stall: in a long sleep that spans most of it, or as sampled. */
static void describe_delay(struct why *why, struct cause *cause, const struct track *track)
{
	const struct task *task = cause->culprit.task;
	const struct kept_wait *longest = longest_stall(why, cause, track, task);
	const struct wait *stall = longest ? &longest->wait : NULL;
	struct arena *arena = &why->arena;

	if (!stall || span_length(stall) < LONG_WAIT)
		return;
	for (size_t i = 0; i < why->inquiry->sleeps.nr; i++) {
		const struct kept_wait *kept = &why->inquiry->sleeps.waits[i];
		const struct wait *sleep = &kept->wait;

		if (!is_during(cause, kept) || !sleep->subject.thread ||
		    sleep->subject.thread->tid != task->tid ||
		    sub_sat(min_u64(sleep->end, stall->end), max_u64(sleep->start, stall->start)) <
		    span_length(stall) / 2)
			continue;
		map_entry(&why->explained, &kept, sizeof(kept))->value = why;
		go_on(why, cause, arena_printf(arena, "Meanwhile %s was blocked for %s%s%s.", task->comm,
					       age_phrase(arena, sleep),
					       where_phrase(arena, sleep->subject.stack),
					       cause_phrase(arena, kept)));
		return;
	}
	/* Where a task was when it lost the CPU says nothing. */
	if (cause->culprit.state == LOCKMOD_RUN_THROTTLED || cause->culprit.state == LOCKMOD_RUN_RUNNABLE)
		return;
	if (stall->holder_stack_time >= span_length(stall) / 2 && stall->subject.holder.stack)
		go_on(why, cause, arena_printf(arena, "In the longest wait, of %s, %s spent %s%s.",
					       age_phrase(arena, stall), task->comm,
					       time_text(why, stall->holder_stack_time),
					       where_phrase(arena, stall->subject.holder.stack)));
}

/* The lock for which @task waited longest during @episode, other than its own. */
static struct score awaited_by(const struct why *why, const struct episode *episode,
			       const struct task *task)
{
	struct map tracks = {};

	map_for_each(each, &why->inquiry->tracks) {
		struct episode other = *episode;

		other.track = each->value;
		if (other.track == episode->track ||
		    origin_boot(other.track->group->origin) != origin_boot(episode->track->group->origin))
			continue;
		for_each_entry(entry, &other, INQUIRY_VICTIMS) {
			const struct task *thread = entry->group->waiter.thread;

			if (thread && thread->tid == task->tid)
				tally_add(&tracks, &other.track, sizeof(other.track), entry->time, other.track);
		}
	}
	return tally_finish(&tracks);
}

/* Goes on while the holder was itself waiting. Returns the lock that the last one held. */
static const struct track *follow(struct why *why, struct cause *cause, struct episode episode)
{
	const struct track *first = episode.track;
	struct arena *arena = &why->arena;

	for (int i = 0; i < MAX_LINKS && cause->culprit.state == LOCKMOD_RUN_LOCK; i++) {
		const struct task *task = cause->culprit.task;
		struct score awaited = awaited_by(why, &episode, task), top;
		struct episode next = episode;
		struct map holders = {};
		struct accused accused;
		const char *text;

		if (!awaited.item || awaited.item == first)
			break;
		next.track = awaited.item;
		text = arena_printf(arena, "%s waited %s for %s", task->comm, time_text(why, awaited.time),
				    track_label(arena, next.track));
		tally_holders(&holders, &next);
		top = tally_finish(&holders);
		if (!top.item || !((const struct group *)top.item)->holder.thread ||
		    top.time <= episode_sum(&next, INQUIRY_HOLDERS).time / 2) {
			go_on(why, cause, arena_printf(arena, "%s, which had no one main holder.", text));
			break;
		}
		accused = accuse(why, &next, top.item);
		if (is_thaw(accused.group)) {
			go_on(why, cause, arena_printf(arena, "%s, which was frozen.", text));
			cause->culprit = (struct culprit){};
			cause->reason = "frozen";
			break;
		}
		go_on(why, cause, arena_printf(arena, "%s, where most waiting was behind %s, which %s.",
					       text, accused_name(arena, &accused),
					       conduct_phrase(why, &accused)));
		cause->culprit = accused.culprit;
		episode = next;
	}
	return episode.track;
}

static const char *nobody_phrase(const struct group *group)
{
	if (is_thaw(group))
		return "while the filesystem was frozen.";
	switch (group->reason) {
	case LOCKMOD_REASON_READERS:
		return "behind readers that were not identified.";
	case LOCKMOD_REASON_HANDOVER:
		return "with the lock free, until the next task ran.";
	case LOCKMOD_REASON_INTERRUPT:
		return "behind interrupts.";
	default:
		return "behind holders that were not seen.";
	}
}

static void describe_holder(struct why *why, struct cause *cause, const struct episode *episode,
			    struct score score, double share, bool first)
{
	const struct group *group = score.item;
	struct arena *arena = &why->arena;
	struct accused accused;

	if (first && is_thaw(group))
		cause->reason = "frozen";
	if (!group->holder.thread) {
		cause_say(cause, share, nobody_phrase(group));
		return;
	}
	accused = accuse(why, episode, group);
	if (is_thaw(group)) {
		cause_say(cause, share, arena_printf(arena, "while the filesystem was frozen, until %s thawed it.",
						     accused_name(arena, &accused)));
		return;
	}
	cause_say(cause, share, arena_printf(arena, "behind %s, which %s.", accused_name(arena, &accused),
					     conduct_phrase(why, &accused)));
	/* Beside a larger part that is unexplained, a lesser holder is a fact and no culprit. */
	if (!first)
		return;
	cause->culprit = accused.culprit;
	if (field_value(FIELD_HOLD_AVG, &accused.stats) >= SHORT_HOLD ||
	    accused.stats.max >= NOTABLE_TIME)
		cause->reason = "slow_holder";
	group = follow(why, cause, *episode)->group;
	if (cause->culprit.task)
		describe_delay(why, cause, &(struct track){ group, episode->track->nr_locks });
}

/* What no one holder is to blame for. */
static void describe_load(struct why *why, struct cause *cause, const struct episode *episode,
			  uint64_t total)
{
	struct stats waits = episode_sum(episode, INQUIRY_LOCKS);
	struct stats holds = episode_sum(episode, INQUIRY_HOLDERS);
	uint64_t hold = field_value(FIELD_HOLD_AVG, &holds), runnable = 0;
	struct arena *arena = &why->arena;

	for_each_entry(entry, episode, INQUIRY_HOLDERS)
		if (entry->group->state == LOCKMOD_RUN_RUNNABLE)
			runnable = add_sat(runnable, entry->time);
	if (runnable > total / 2) {
		cause->reason = "cpu_shortage";
		cause_say(cause, 0, arena_printf(arena, "A shortage of CPU: for %.0f%% of the time, the task that had the lock or was next could run and did not.",
						 100.0 * runnable / total));
	} else if (!strcmp(cause->reason, "unknown") && waits.count &&
		   (hold ?: waits.time / waits.count) < SHORT_HOLD && waits.max < waits.time / 10) {
		cause->reason = "volume";
		cause_say(cause, 0, arena_printf(arena, "Sheer volume, and no slow holder: %s, of %s on average.",
						 count_text(arena, waits.count, "wait"),
						 time_text(why, waits.time / waits.count)));
	}
}

void explain(struct why *why, struct cause *cause, const struct episode *episode)
{
	uint64_t total = max_u64(cause->time, episode_sum(episode, INQUIRY_HOLDERS).time);
	struct map holders = {};
	const struct kept_wait *stall;
	bool first = true;

	tally_holders(&holders, episode);
	while (cause->nr_findings < MAX_FINDINGS) {
		struct score score = tally_take(&holders);
		const struct group *group = score.item;

		if (!group || score.time < TRIFLING_SHARE * total)
			break;
		describe_holder(why, cause, episode, score, (double)score.time / total, first);
		/* A hand-over hides no holder. */
		first &= group->reason == LOCKMOD_REASON_HANDOVER && score.time <= total / 2;
	}
	if (!cause->nr_findings) {
		stall = holders.nr ? NULL : longest_stall(why, cause, episode->track, NULL);
		cause_say(cause, 0, holders.nr ? "No one holder accounts for much of it." :
			  "Its holders were not sampled, or that detail was folded away.");
		if (stall)
			cause_say(cause, 0, longest_sentence(&why->arena, stall));
	}
	map_free(&holders);
	describe_load(why, cause, episode, total);
}
