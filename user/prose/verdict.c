// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "model/label.h"
#include "model/names.h"
#include "model/stats.h"
#include "model/workload.h"
#include "prose/verdict.h"
#include "prose/waits.h"
#include "util/units.h"

/* Of a longer path, this many steps are told at each end. */
#define STEPS_AT_AN_END	2
#define MAX_NAMED_HOSTS	4

const char *severity_name(enum severity severity)
{
	return severity == SEVERITY_HANG ? "hang" : severity == SEVERITY_MAJOR ? "major" : "minor";
}

/* ", pod shop/db-0, container postgres", or nothing */
static const char *workload_clause(struct arena *arena, const struct task_group *group)
{
	const char *workload = workload_phrase(arena, group->process);

	return workload ? arena_printf(arena, ", %s", workload) : "";
}

/* ", cgroup /batch, started by cron" */
static const char *provenance_phrase(struct arena *arena, const struct blocker *blocker)
{
	const struct task_group *group = &blocker->tasks;
	const char *text = workload_clause(arena, group);

	if (blocker->parent && (group->nr_processes > 1 || group->folded))
		text = arena_printf(arena, "%s, started by %s", text, blocker->parent);
	return text;
}

const char *group_phrase(struct arena *arena, const struct task_group *group, const char *extra)
{
	const struct task *task = group->task;
	const char *name, *ids;

	if (!task)
		return "Tasks";
	name = group->process ? group->process->leader.comm : task->comm;
	if (group->nr_tasks == 1)
		return arena_printf(arena, "%s (%s%s)", task->comm, task_ids(arena, task), extra);
	if (group->folded)
		return arena_printf(arena, "%s (about %zu tasks%s)", name, group->nr_tasks, extra);
	ids = arena_printf(arena, "pid%s %u", group->nr_processes > 1 ? "s" : "", group->pids[0]);
	for (size_t i = 1; i < min_u64(group->nr_processes, MAX_NAMED_PIDS); i++)
		ids = arena_printf(arena, "%s and %u", ids, group->pids[i]);
	if (group->nr_processes > MAX_NAMED_PIDS)
		ids = arena_printf(arena, "%zu processes", group->nr_processes);
	if (group->nr_tasks > group->nr_processes)
		ids = arena_printf(arena, "%s, %zu threads", ids, group->nr_tasks);
	if (group->same_comm && strcmp(name, task->comm))
		ids = arena_printf(arena, "%s named %s", ids, task->comm);
	return arena_printf(arena, "%s (%s%s)", name, ids, extra);
}

static const char *blocker_name(struct arena *arena, const struct blocker *blocker)
{
	return arena_printf(arena, "%s%s",
			    group_phrase(arena, &blocker->tasks, provenance_phrase(arena, blocker)),
			    task_is_own(blocker->tasks.task) ? " [lockmod's own]" : "");
}

const char *resource_phrase(struct arena *arena, const struct step *step)
{
	const struct subject *subject = &step->edge->subject;
	const char *caller = subject->stack ? function_label(arena, subject->stack->frames[0]) : NULL;
	const char *name = lock_name(arena, subject->lock), *label;

	if (edge_is_sleep(step->edge) && step->edge->kind->words)
		return step->edge->kind->words;
	if (!edge_is_lock(step->edge))
		return arena_printf(arena, "%s%s%s", step->edge->kind->words ?: "an event",
				    caller ? " in " : "", caller ?: "");
	if (step->mixed)
		return arena_printf(arena, "%zu different locks", step->nr_locks);
	label = lock_label(arena, subject->lock, subject->type);
	if (step->nr_locks > 1)
		label = arena_printf(arena, "%s different %s locks", step->edges.heaviest->several_locks ?
				     "several" : arena_printf(arena, "%zu", step->nr_locks),
				     name ?: type_family(subject->type));
	return name || !caller ? label : arena_printf(arena, "%s, taken in %s", label, caller);
}

/* ", 09:31:36 to 09:31:41", with the day and the host where they are not plain. */
static const char *when_phrase(struct arena *arena, const struct why *why, const struct cause *cause,
			       uint64_t from)
{
	const struct coverage *coverage = &why->graph->report.coverage;
	bool day = !coverage->has_span || strncmp(wall_text(arena, min_u64(coverage->start, from)),
						  wall_text(arena, coverage->end), strlen("2025-03-01"));
	const char *start = wall_format(arena, from, day ? "%F %T" : "%T", localtime_r);
	const char *end = wall_format(arena, cause->end, day ? "%F %T" : "%T", localtime_r);
	const char *host = !coverage_has_many_hosts(coverage) ? "" :
			   arena_printf(arena, " on %s", cause->origin->host);

	if (!strcmp(start, end))
		return arena_printf(arena, "%s at %s%s", cause_is_open(cause) ? "" : ",", start, host);
	return arena_printf(arena, ", %s to %s%s", start, end, host);
}

/* The oldest open wait of @edges, or NULL. */
static const struct edge *oldest_open(const struct edge_set *edges)
{
	const struct edge *oldest = NULL;

	for_each_edge(edge, edges)
		if (edge->open && (!oldest || edge->time > oldest->time))
			oldest = edge;
	return oldest;
}

/* The headline, without its full stop. */
static const char *loss_clause(struct arena *arena, const struct why *why, const struct cause *cause)
{
	const struct victim *victim = &cause->victim;
	const struct step *step = cause->path.steps[0];
	const char *who = group_phrase(arena, &victim->tasks, workload_clause(arena, &victim->tasks));
	const char *what = resource_phrase(arena, step);
	const char *loss = duration_text(arena, cause->time);

	if (cause_is_open(cause)) {
		const struct edge *oldest = oldest_open(&victim->edges) ?: oldest_open(&step->edges);
		bool partial = oldest->queue && oldest->queue->partial;

		return arena_printf(arena, "%s%s: %s%s %s waited %s%s for %s",
				    cause->earlier_boot ? "Stuck when an earlier boot was last seen" :
				    cause->stale ? "Stuck when last seen" : "Still stuck",
				    when_phrase(arena, why, cause, cause->end), who,
				    partial ? ", and maybe more," : "", cause->earlier_boot || cause->stale ? "had" : "has",
				    victim->tasks.nr_tasks > 1 && !is_older(&oldest->open->wait) ? "up to " : "",
				    age_phrase(arena, &oldest->open->wait), what);
	}
	if (victim->share)
		loss = arena_printf(arena, "%s%.*f%% of its time",
				    victim->short_lived ? "at least " :
				    victim->tasks.folded || cause->kind == CAUSE_SPINNING ? "about " : "",
				    victim->share < 0.01, 100 * victim->share);
	return arena_printf(arena, "%s%s lost %s %s for %s%s%s", cause->kind == CAUSE_STEADY ? "Steadily: " : "",
			    who, loss, cause->kind == CAUSE_SPINNING ? "spinning" : "waiting", what,
			    cause->first_step_has_all ? "" : ", among other things",
			    when_phrase(arena, why, cause, cause->start));
}

/* "On 37 of 200 hosts: ", if it is on more than one. */
static const char *spread_clause(struct arena *arena, const struct why *why, const struct cause *cause)
{
	const struct coverage *coverage = &why->graph->report.coverage;
	scoped_map hosts = {};

	if (!cause->nr_other_hosts)
		return "";
	pointers_for_each(origin, coverage->origins, coverage->nr_origins)
		map_entry(&hosts, origin->host, strlen(origin->host));
	return arena_printf(arena, "On %zu of %zu hosts: ", cause->nr_other_hosts + 1, hosts.nr);
}

static const char *other_hosts_clause(struct arena *arena, const struct cause *cause)
{
	size_t named = min_u64(cause->nr_other_hosts, MAX_NAMED_HOSTS);
	const char *text = arena_printf(arena, "Those figures are of %s. The same cause was on", cause->origin->host);

	for (size_t i = 0; i < named; i++)
		text = arena_printf(arena, "%s%s %s", text, !i ? "" : i + 1 < cause->nr_other_hosts ? "," : " and",
				    cause->other_hosts[i]);
	if (named == cause->nr_other_hosts)
		return text;
	return arena_printf(arena, "%s and %zu more, which --format json lists", text, cause->nr_other_hosts - named);
}

const char *cause_headline(struct arena *arena, const struct why *why, const struct cause *cause)
{
	return arena_printf(arena, "%s%s.", spread_clause(arena, why, cause), loss_clause(arena, why, cause));
}

/* "mostly in I/O", "waiting for the journal", or NULL */
static const char *state_phrase(struct arena *arena, const struct blocker *blocker)
{
	const struct resource_kind *kind = blocker->waits_for;

	if (kind && !(kind->flags & RESOURCE_OWN))
		return arena_printf(arena, "mostly waiting for %s", kind->words);
	if (!blocker->state)
		return NULL;
	return arena_printf(arena, "%s%s", blocker->state_share >= 0.9 ? "" :
			    blocker->state_share > 0.5 ? "mostly " : "often ", state_words[blocker->state]);
}

/* "held it for reading in m_start, up to 284.17 ms at a time, and was running" */
static const char *hold_phrase(struct arena *arena, const struct blocker *blocker)
{
	const struct holder *holder = &blocker->edge->subject.holder;
	const struct symbol *section = blocker->section;
	const char *text = holder->reader ? "held it for reading" : "held it";
	const char *state = state_phrase(arena, blocker);

	if (section)
		text = arena_printf(arena, "%s%s in %s%s", text,
				    blocker->section_share < 0.75 ? ", most often" : "",
				    function_label(arena, section), own_mark(section));
	if (blocker->hold_max)
		text = arena_printf(arena, "%s, up to %s at a time", text,
				    duration_text(arena, blocker->hold_max));
	return state ? arena_printf(arena, "%s, and was %s", text, state) : text;
}

/* "behind backup (pid 5), which held it in ...", "until av-scanner (pid 7) woke it" */
static const char *blocker_phrase(struct arena *arena, const struct blocker *blocker)
{
	static const char *const nobody[LOCKMOD_NR_REASONS] = {
		[LOCKMOD_REASON_READERS]	= "behind readers that were not identified",
		[LOCKMOD_REASON_HANDOVER]	= "with the lock free, until the next task ran",
		[LOCKMOD_REASON_INTERRUPT]	= "behind interrupts",
		[LOCKMOD_REASON_FROZEN]		= "while the filesystem was frozen",
		[LOCKMOD_REASON_IO]		= "until the I/O that had the lock was complete",
	};
	const struct edge *edge = blocker->edge;
	const struct holder *holder = &edge->subject.holder;

	if (edge->queue)
		return queue_blame_phrase(arena, edge->queue);
	if (holder->reason == LOCKMOD_REASON_FROZEN && holder->releaser)
		return arena_printf(arena, "%s, until %s thawed it", nobody[holder->reason],
				    task_label(arena, holder->releaser));
	if (!holder->task)
		return nobody[holder->reason] ?: "behind holders that were not seen";
	if (edge_has_waker(edge))
		return arena_printf(arena, "until %s %s it", blocker_name(arena, blocker),
				    edge_is_sleep(edge) ? "woke" : "released");
	return arena_printf(arena, "behind %s, which %s", blocker_name(arena, blocker),
			    hold_phrase(arena, blocker));
}

__printf(4, 5) static void say(struct arena *arena, struct findings *findings, double share,
			       const char *format, ...)
{
	const char *text;
	va_list args;

	va_start(args, format);
	text = arena_printf(arena, "%s.", arena_vprintf(arena, format, args));
	va_end(args);
	*arena_push(arena, findings->all, findings->nr) = (struct finding){ share, text };
}

/* A sleep has no blocker to speak of unless a task ended it. */
static bool is_worth_saying(const struct blocker *blocker)
{
	return edge_is_lock(blocker->edge) || blocker->tasks.task;
}

static void say_first_step(struct arena *arena, struct findings *findings, const struct step *step)
{
	array_for_each(blocker, step->blockers, step->nr_blockers) {
		const struct edge *edge = blocker->edge;

		if (edge->queue && edge->subject.holder.reason == LOCKMOD_REASON_FROZEN)
			say(arena, findings, 0,
			    "The filesystem is frozen. The kernel does not record by whom");
		else if (edge->queue)
			say(arena, findings, 0, "The lock is %s",
			    queue_blame_phrase(arena, edge->queue));
		else if (is_worth_saying(blocker))
			say(arena, findings, blocker->share, "%s", blocker_phrase(arena, blocker));
	}
	if (findings->nr)
		return;
	if (edge_is_sleep(step->edge))
		say(arena, findings, 0, "It slept%s, and the kernel records no holder for that",
		    where_phrase(arena, step->edge->subject.stack));
	else if (!edge_is_lock(step->edge))
		say(arena, findings, 0,
		    "The kernel does not trace this, and a sample does not show the holder");
	else
		say(arena, findings, 0, "%s",
		    step->known_share ? "No one holder accounts for much of it" :
		    "Its holders were not sampled, or that detail was folded away");
}

/* "backup waited 2.00 s for tasklist_lock (mutex)". It is about @open, unless that is NULL. */
static const char *wait_clause(struct arena *arena, const struct step *step, const char *who,
			       const struct edge *open)
{
	bool named = edge_is_sleep(step->edge) && step->edge->kind->words;

	return arena_printf(arena, "%s %s %s for %s%s", who, open ? "has waited" : "waited",
			    open ? age_phrase(arena, &open->open->wait) : duration_text(arena, step->edges.time),
			    resource_phrase(arena, step),
			    named ? where_phrase(arena, step->edge->subject.stack) : "");
}

static void say_later_step(struct arena *arena, struct findings *findings, const struct step *step)
{
	const struct blocker *blocker = step->main ?: step->nr_blockers ? step->blockers : NULL;
	const char *text = wait_clause(arena, step, group_phrase(arena, &step->waiters, ""),
				       oldest_open(&step->edges));

	if (blocker && is_worth_saying(blocker) && (step->main || blocker->share > 0.5))
		text = arena_printf(arena, "%s, %s%s", text, blocker->share < 0.9 ? "mostly " : "",
				    blocker_phrase(arena, blocker));
	else if (edge_is_lock(step->edge))
		text = arena_printf(arena, "%s, which had no one main holder", text);
	say(arena, findings, 0, "%s", text);
}

/* Where a task was when it lost the CPU says nothing. */
static void say_culprit(struct arena *arena, struct findings *findings, const struct step *last)
{
	const struct blocker *culprit = last->main;
	const struct edge *stall = culprit->stall;

	if (stall && stall->max >= LONG_WAIT && stall->subject.holder.stack &&
	    culprit->state != LOCKMOD_RUN_THROTTLED && !culprit->edge->open)
		say(arena, findings, 0, "In the longest wait, of %s, %s was mostly%s",
		    duration_text(arena, stall->max), stall->subject.holder.task->comm,
		    where_phrase(arena, stall->subject.holder.stack));
}

static void say_root(struct arena *arena, struct findings *findings, const struct path *path)
{
	const struct step *last = path->steps[path->nr - 1];
	const struct edge *open = path->culprit ? path->culprit->edge : NULL;
	const char *family = open && open->queue ? family_phrase(arena, &open->subject.holder) : NULL;

	if (path->culprit && path->culprit == last->main)
		say_culprit(arena, findings, last);
	if (family)
		say(arena, findings, 0, "%s is %s%s", task_label(arena, open->subject.holder.task),
		    family, open->queue->nr_suspects < 2 ? "" : "; others may hold it too");
	if (last->mutual)
		say(arena, findings, 0,
		    "They wait behind each other, and a spinlock's queue cannot show which of them is slow");
	if (path->cycle)
		say(arena, findings, 0, "That closes a cycle, %s",
		    path->reason == REASON_DEADLOCK ? "and a second look confirmed it: a deadlock" :
						      "which is not confirmed as a deadlock");
	if (path->reason == REASON_CPU_SHORTAGE)
		say(arena, findings, 0,
		    "A shortage of CPU: for %.0f%% of the time, the task that had the lock or was next could run and did not",
		    100 * last->runnable_share);
	if (path->reason == REASON_VOLUME && last->count)
		say(arena, findings, 0, "Sheer volume, and no slow holder: %s, of %s on average",
		    count_text(arena, last->count, "wait"),
		    duration_text(arena, last->edges.time / last->count));
}

struct findings cause_findings(struct arena *arena, const struct cause *cause)
{
	const struct path *path = &cause->path;
	struct findings findings = {};
	const char *text;

	say_first_step(arena, &findings, path->steps[0]);
	for (size_t i = 1; i < path->nr; i++) {
		if (i == STEPS_AT_AN_END && path->nr > 2 * STEPS_AT_AN_END + 1) {
			i = path->nr - STEPS_AT_AN_END;
			say(arena, &findings, 0, "And so on, through %zu more waits",
			    i - STEPS_AT_AN_END);
		}
		say_later_step(arena, &findings, path->steps[i]);
	}
	say_root(arena, &findings, path);
	pointers_for_each(step, cause->other_steps, cause->nr_other_steps) {
		text = group_phrase(arena, &step->waiters, "");
		if (!step->waiters.same_comm)
			text = arena_printf(arena, "%s and others", step->waiters.task->comm);
		say(arena, &findings, 0, "%s",
		    wait_clause(arena, step, arena_printf(arena, "%s also", text), NULL));
	}
	if (cause->nr_tasks > 1 || (cause->nr_tasks && !cause_is_open(cause)))
		say(arena, &findings, 0, "In all, %s lost %s",
		    count_text(arena, cause->nr_tasks, "task"), duration_text(arena, cause->time));
	if (cause->nr_repeats)
		say(arena, &findings, 0, "The record has %s like this one",
		    count_text(arena, cause->nr_repeats, "more incident"));
	if (cause->nr_other_hosts)
		say(arena, &findings, 0, "%s", other_hosts_clause(arena, cause));
	return findings;
}

/* ", because batch (pid 5) held it and was in I/O" */
static const char *root_clause(struct arena *arena, const struct path *path)
{
	const struct step *last = path->steps[path->nr - 1];
	const struct blocker *culprit = path->culprit;
	const char *name = culprit ? blocker_name(arena, culprit) : NULL, *state;

	switch (path->reason) {
	case REASON_DEADLOCK:
		return ", because of a deadlock";
	case REASON_LOST_WAKEUP:
		return ", because a wake-up was lost";
	case REASON_FROZEN:
		return ", because the filesystem was frozen";
	case REASON_CPU_SHORTAGE:
		return ", because the task that had the lock, or was next, was short of CPU";
	case REASON_VOLUME:
		return arena_printf(arena, ", because of the sheer number of short holds%s%s",
				    name ? ", mostly by " : "", name ?: "");
	case REASON_SLOW_WAKER:
		return arena_printf(arena, ", because %s was slow to end %s", name,
				    culprit == path->steps[0]->main ? "the wait" : "the wait at the root");
	case REASON_SLOW_HOLDER:
		state = culprit != last->main ?
			arena_printf(arena, "waiting for %s", resource_phrase(arena, last)) :
			state_phrase(arena, culprit);
		return arena_printf(arena, ", because %s %sheld %s%s%s", name,
				    is_likely(&culprit->edge->subject.holder) ? "probably " : "",
				    culprit == path->steps[0]->main ? "it" :
				    lock_label(arena, culprit->edge->subject.lock, culprit->edge->subject.type),
				    state ? " while " : "", state ?: "");
	default:
		break;
	}
	if (last->nr_blockers && last->blockers->edge->subject.holder.exited)
		return ", because a task exited or returned to user space with the lock held";
	if (last->nr_blockers && last->blockers->edge->subject.holder.reason == LOCKMOD_REASON_IO)
		return ", because the lock was held for I/O";
	if (last->main && last->main->waits_for)
		return arena_printf(arena, "; the trail ends at %s, which was waiting for %s",
				    blocker_name(arena, last->main), last->main->waits_for->words ?: "an event");
	if (last->main)
		return arena_printf(arena, "; the trail ends at %s", blocker_name(arena, last->main));
	if (path->nr > 1)
		return arena_printf(arena, "; the trail ends at %s, which was waiting for %s",
				    group_phrase(arena, &last->waiters, ""), resource_phrase(arena, last));
	return "; no culprit is known";
}

const char *cause_summary(struct arena *arena, const struct why *why, const struct cause *cause)
{
	return arena_printf(arena, "%s%s%s.", spread_clause(arena, why, cause), loss_clause(arena, why, cause),
			    root_clause(arena, &cause->path));
}

const char *why_summary(struct arena *arena, const struct why *why)
{
	const struct report *report = &why->graph->report;
	const struct stats *total = &report->total;
	const char *opening = why->calm ? "Calm: no task lost much of its time in a wait that lockmod sees." :
			      "No cause was found, but the record is incomplete.";

	if (why->nr_notable)
		return cause_summary(arena, why, why->causes);
	if (!report->coverage.has_span)
		return "Nothing was recorded for this time.";
	/* The totals include lockmod's own waits. */
	if (why->own)
		return opening;
	if (stats_empty(total))
		return arena_printf(arena, "%s No wait for a lock ended in this time.", opening);
	return arena_printf(arena, "%s %s for locks took %s in all, and the longest %s.", opening,
			    count_text(arena, total->count, "wait"), duration_text(arena, total->time),
			    duration_text(arena, total->max));
}

const char *unshown_phrase(struct arena *arena, const struct why *why, size_t shown)
{
	size_t notable = sub_sat(why->nr_notable, shown), minor = why->nr - shown - notable;

	return arena_printf(arena, "%s%s%s", notable ? count_text(arena, notable, "more cause") : "",
			    notable && minor ? " and " : "", minor ? count_text(arena, minor, "minor cause") : "");
}

const struct notes *why_notes(struct arena *arena, const struct why *why)
{
	const struct report *report = &why->graph->report;
	const struct chains *chains = &why->graph->report.chains;
	const char *omissions = omissions_sentence(arena, &report->open);
	struct notes *notes = notes_new(arena);

	notes_add(notes, omissions);
	if (report->counters[LOCKMOD_COUNTER_NO_SLOT] && !omissions)
		notes_add(notes, "Incomplete: the module had no room for some waits; raise max_waits.");
	if (report->coverage.serials[WAIT_SLEEP].dropped)
		notes_add(notes, dropped_sentence(arena, &report->coverage, WAIT_SLEEP));
	notes_add(notes, undecided_sentence(arena, report));
	if (why->nr_not_kept)
		notes_add(notes, arena_printf(arena, "Of so many hosts, only the worst causes are kept; -E %zu keeps all.",
					      why->nr + why->nr_not_kept));
	if (why->graph->folded)
		notes_printf(notes,
			     "In so long a record, times and numbers of tasks are approximate, and %s of the lightest waits is in no cause.",
			     duration_text(arena, why->graph->left_out));
	if (why->nr_notable)
		return notes;
	if (why->graph->blurred)
		notes_add(notes, "Incomplete: the module has summed some waits over many threads or a long time, and a burst may be among them. It keeps recent times in more detail.");
	if (why->unseen_end && report->open.nr_machines)
		notes_add(notes, "Incomplete: open waits were not recorded near the end, so a hang may be missing.");
	if (why->own)
		notes_add(notes, "Waits of lockmod's own reader and locks are no cause.");
	if (chains->nr || chains->nr_blocked || !report->open.nr_machines)
		notes_printf(notes, "At the end: %s", chains_sentence(arena, chains));
	notes_add(notes, "Not seen: sleeps under 100 ms, flock and other file locks, user space's own locks, loops on a trylock, bit spinlocks, and whatever is slow without waiting.");
	if (open_waits_omissions(&report->open).blocked_unknown || report->coverage.sleeps_unknown)
		notes_add(notes, "Tasks that are blocked on I/O, pages or the journal may be missing: the module did not look.");
	if (report->coverage.blind_spots & BLIND_SPINLOCKS)
		notes_add(notes, blind_spot_text(BLIND_SPINLOCKS));
	return notes;
}
