// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "model/label.h"
#include "prose/waits.h"
#include "util/units.h"

/* A longer cycle is cut short in the sentence about it. */
#define MAX_LINKS 4

#define BLOCKED_UNKNOWN "Whether any is blocked on something else is not known: the module did not look."
#define LOST_WAKEUP "free while its waiters sleep on: a lost wake-up"

const char *age_phrase(struct arena *arena, const struct wait *wait)
{
	/* The freezer takes a task that is asleep with no trace, so its age is that of the look at it. */
	if (wait->before_load && span_length(wait) < NSEC_PER_MSEC)
		return "an unknown time";
	return arena_printf(arena, "%s%s", is_older(wait) ? "more than " : "",
			    duration_text(arena, span_length(wait)));
}

/* "; filesystem dm-0 is frozen", unless holder_phrase() says so. */
static const char *frozen_phrase(struct arena *arena, const struct subject *subject)
{
	const char *frozen = frozen_label(arena, subject->lock);

	return frozen && subject->holder.reason != LOCKMOD_REASON_FROZEN ?
	       arena_printf(arena, "; %s", frozen) : "";
}

const char *queue_holder_phrase(struct arena *arena, const struct queue *queue)
{
	return queue->best->lost_wakeup ? LOST_WAKEUP :
	       holder_phrase(arena, &queue->lead.subject, false);
}

const char *queue_blame_phrase(struct arena *arena, const struct queue *queue)
{
	const struct suspect *lead = &queue->lead;

	return arena_printf(arena, "%s%s%s%s", queue_holder_phrase(arena, queue),
			    clues_phrase(arena, lead), activity_phrase(arena, &lead->subject.holder),
			    frozen_phrase(arena, &lead->subject));
}

const char *holder_time_phrase(struct arena *arena, const struct wait *stall)
{
	const char *text;

	if (!stall->holder_time)
		return NULL;
	text = arena_printf(arena, "for about %s of the wait",
			    duration_text(arena, stall->holder_time));
	if (!stall->subject.holder.stack)
		return text;
	if (!stall->holder_stack_time)
		return arena_printf(arena, "%s, last seen in", text);
	return arena_printf(arena, "%s, at least %s of it in", text,
			    duration_text(arena, stall->holder_stack_time));
}

/* A stall's holder and its stack answer only for their own parts of the wait. */
static const char *blame_phrase(struct arena *arena, const struct wait *wait)
{
	const struct holder *holder = &wait->subject.holder;
	const char *who = holder_phrase(arena, &wait->subject, wait->ended);
	const char *leaf = where_phrase(arena, holder->stack), *state, *section;

	if (wait->lost_wakeup)
		return LOST_WAKEUP;
	if (!is_named(holder))
		return who;
	/* The sampler never saw this wait, and later holders may have had most of it. */
	if (wait->ended && holder->task && !wait->holder_time)
		return arena_printf(arena, "first blocked by %s", holder_name(arena, holder));
	if (wait->ended && wait->subject.type == LOCKMOD_TYPE_SEMAPHORE)
		return arena_printf(arena, "%s%s", who, where_phrase(arena, holder->site));
	if (wait->holder_time && wait->holder_time < TRIFLING_SHARE * span_length(wait))
		return arena_printf(arena, "held for only %s of it by %s",
				    duration_text(arena, wait->holder_time),
				    holder_name(arena, holder));
	if (!wait->ended)
		return arena_printf(arena, "%s%s", who, activity_phrase(arena, holder));

	state = run_state_phrase(arena, holder, true);
	section = section_phrase(arena, holder);
	who = arena_printf(arena, "%s%s%s", who, section, state);
	if (!holder->stack)
		return who;
	if (!wait->holder_stack_time)
		return arena_printf(arena, "%s, last seen%s", who, leaf);
	return arena_printf(arena, "%s%s%s for %s of it", who, *section || *state ? "," : "", leaf,
			    duration_text(arena, wait->holder_stack_time));
}

static const char *wait_sentence(struct arena *arena, const struct wait *wait)
{
	const struct subject *subject = &wait->subject;

	return arena_printf(arena, "%s %s %s%s for %s, %s%s%s", task_label(arena, subject->thread),
			    wait->ended ? "waited" : "has waited", age_phrase(arena, wait),
			    where_phrase(arena, subject->stack),
			    lock_label(arena, subject->lock, subject->type),
			    blame_phrase(arena, wait),
			    wait->aborted ? ", and gave up" : "", frozen_phrase(arena, subject));
}

const char *cause_phrase(struct arena *arena, const struct kept_wait *kept)
{
	return kept->kind->words ? arena_printf(arena, ", waiting for %s", kept->kind->words) : "";
}

static const char *sleep_sentence(struct arena *arena, const struct kept_wait *kept)
{
	const struct subject *subject = &kept->wait.subject;
	const char *text = arena_printf(arena, "%s %s blocked for %s%s%s",
					task_label(arena, subject->thread),
					kept->wait.ended ? "was" : "has been",
					age_phrase(arena, &kept->wait),
					where_phrase(arena, subject->stack), cause_phrase(arena, kept));

	if (!is_named(&subject->holder))
		return text;
	return arena_printf(arena, "%s, until woken by %s", text, holder_name(arena, &subject->holder));
}

const char *kept_sentence(struct arena *arena, const struct kept_wait *kept)
{
	return is_sleep(&kept->wait) ? sleep_sentence(arena, kept) : wait_sentence(arena, &kept->wait);
}

const char *blocked_sentence(struct arena *arena, const struct crowd *crowd)
{
	const struct kept_wait *oldest = crowd->waits[0];
	bool one = crowd->nr == 1;

	return arena_printf(arena, "%s %s been blocked for %s%s%s%s.",
			    count_text(arena, crowd->nr, "task"), one ? "has" : "have",
			    one || is_older(&oldest->wait) ? "" : "up to ",
			    age_phrase(arena, &oldest->wait),
			    where_phrase(arena, oldest->wait.subject.stack), cause_phrase(arena, oldest));
}

const char *all_blocked_sentence(struct arena *arena, const struct chains *chains)
{
	const struct kept_wait *oldest = chains->blocked->waits[0];
	const char *state = "in uninterruptible sleep";
	bool one = chains->nr_blocked_tasks == 1;

	for (size_t i = 0; i < chains->nr_blocked; i++)
		if (chains->blocked[i].waits[0]->wait.sleep_kind != LOCKMOD_SLEEP_UNINTERRUPTIBLE)
			state = "blocked";
	return arena_printf(arena, "%s %s %s, %sfor %s%s.",
			    count_text(arena, chains->nr_blocked_tasks, chains->nr ? "other task" : "task"),
			    one ? "is" : "are", state, one ? "" : "the longest ",
			    age_phrase(arena, &oldest->wait), cause_phrase(arena, oldest));
}

const char *queue_label(struct arena *arena, const struct queue *queue)
{
	const struct subject *subject = &queue->best->subject;
	const char *label = lock_label(arena, queue->lock, subject->type);

	if (lock_name(arena, queue->lock) || !subject->stack)
		return label;
	return arena_printf(arena, "%s%s", label, own_mark(subject->stack->frames[0]));
}

const char *queue_sentence(struct arena *arena, const struct queue *queue)
{
	const struct wait *oldest = &queue->oldest->wait;

	return arena_printf(arena, "%s%s for %s, the longest %s%s, %s%s",
			    queue->partial ? "at least " : "",
			    count_text(arena, queue->nr_waits, "wait"), queue_label(arena, queue),
			    age_phrase(arena, oldest), where_phrase(arena, oldest->subject.stack),
			    queue_blame_phrase(arena, queue),
			    queue->best->deadlocked ? ": deadlock" : "");
}

const char *longest_sentence(struct arena *arena, const struct kept_wait *kept)
{
	return arena_printf(arena, "Longest %s, from %s: %s.", is_sleep(&kept->wait) ? "sleep" : "stall",
			    wall_text(arena, span_start_wall(&kept->wait)),
			    kept_sentence(arena, kept));
}

/* From the root's holder, around the cycle, and back to it. */
static const char *cycle_phrase(struct arena *arena, const struct chain *chain)
{
	const struct task *first = chain->queues[0]->lead.subject.holder.task;
	const char *text = task_label(arena, first);
	int links = 0;

	if (chain->closes == chain->queues[0])
		return arena_printf(arena, "%s waits for %s, which it holds itself", text,
				    queue_label(arena, chain->closes));
	for (const struct queue *queue = chain->closes; queue; queue = queue->behind) {
		if (links++ == MAX_LINKS)
			return arena_printf(arena, "%s, and so on back to the first", text);
		text = arena_printf(arena, "%s%s waits for %s, %s", text,
				    links > 1 ? ", which" : "",
				    queue_label(arena, queue),
				    queue_holder_phrase(arena, queue));
	}
	return text;
}

static const char *root_phrase(struct arena *arena, const struct queue *root)
{
	const struct subject *subject = &root->lead.subject;
	const struct holder *holder = &subject->holder;

	if (!is_named(holder) || is_likely(holder))
		return arena_printf(arena, "for %s, %s", queue_label(arena, root),
				    queue_blame_phrase(arena, root));
	return arena_printf(arena, "behind %s, which holds %s%s%s%s", holder_name(arena, holder),
			    queue_label(arena, root), holder->reader ? " for reading" : "",
			    activity_phrase(arena, holder), frozen_phrase(arena, subject));
}

const char *chain_sentence(struct arena *arena, const struct chain *chain)
{
	const struct queue *root = chain->queues[0];
	const struct wait *oldest = &chain->oldest->wait;
	bool one = chain->nr_tasks == 1;
	const char *opening = arena_printf(arena, "%s%s %s waited %s%s",
					   root->partial ? "At least " : "",
					   count_text(arena, chain->nr_tasks, "task"),
					   one ? "has" : "have",
					   one || is_older(oldest) ? "" : "up to ",
					   age_phrase(arena, oldest));
	const char *text;

	if (chain->deadlock)
		return arena_printf(arena, "Deadlock: %s. %s.", cycle_phrase(arena, chain),
				    opening);
	text = arena_printf(arena, "%s %s.", opening, root_phrase(arena, root));
	if (root->blocked)
		text = arena_printf(arena, "%s That task has been blocked for %s%s.", text,
				    age_phrase(arena, &root->blocked->wait),
				    cause_phrase(arena, root->blocked));
	if (root->nr_suspects > 1)
		text = arena_printf(arena, "%s %s may hold it too.", text,
				    count_text(arena, root->nr_suspects - 1, "other task"));
	if (chain->closes && (chain->likely || is_likely(&root->lead.subject.holder)))
		return arena_printf(arena, "%s They seem to wait in a cycle, which is not confirmed.",
				    text);
	if (chain->likely)
		return arena_printf(arena, "%s Some are behind it only through a probable holder.", text);
	return text;
}

static const char *hidden_phrase(struct arena *arena, struct omissions omissions)
{
	const char *waits = count_text(arena, omissions.filtered, "open wait");
	const char *blocked = count_text(arena, omissions.filtered_blocked, "blocked task");

	if (omissions.filtered && omissions.filtered_blocked)
		return arena_printf(arena, "%s and %s", waits, blocked);
	return omissions.filtered ? waits : blocked;
}

const char *chains_sentence(struct arena *arena, const struct chains *chains)
{
	struct omissions omissions = open_waits_omissions(chains->open);

	if (!chains->open->nr_machines)
		return "No open waits were recorded for this time.";
	if (chains->nr)
		return chain_sentence(arena, chains->chains);
	if (chains->nr_blocked)
		return all_blocked_sentence(arena, chains);
	if (omissions.left_out)
		return arena_printf(arena, "At least %s in progress cannot be shown.",
				    count_text(arena, omissions.left_out, "wait"));
	if (is_partial(omissions))
		return "Whether any task was waiting is not known.";
	if (omissions.blocked_unknown)
		return arena_printf(arena, "No task is waiting for a traced lock%s. " BLOCKED_UNKNOWN,
				    !omissions.filtered ? "" :
				    arena_printf(arena, " that the options select; they hide %s",
						 hidden_phrase(arena, omissions)));
	if (omissions.filtered || omissions.filtered_blocked)
		return arena_printf(arena, "No task is waiting that the options select; they hide %s.",
				    hidden_phrase(arena, omissions));
	return "No task is waiting for a lock.";
}

const char *unlisted_sentence(struct arena *arena, const struct chains *chains, bool asked)
{
	if (asked && open_waits_omissions(chains->open).blocked_unknown)
		return "Blocked tasks may be missing: the module did not look for them.";
	if (asked || chains->nr || !chains->nr_blocked)
		return NULL;
	return arena_printf(arena, "%s -Y blocked lists them.", all_blocked_sentence(arena, chains));
}

const char *omissions_sentence(struct arena *arena, const struct open_waits *open)
{
	struct omissions omissions = open_waits_omissions(open);
	bool of_perf = true;
	const char *room = NULL;

	for (size_t i = 0; i < open->nr_machines; i++)
		if (open->machines[i].omissions.maybe_left_out)
			of_perf &= origin_is_perf(open->machines[i].origin);
	if (omissions.left_out)
		room = arena_printf(arena, "Incomplete: the module left out %s in progress for lack of room, whatever the filters; raise max_waits.",
				    count_text(arena, omissions.left_out, "wait"));
	else if (omissions.maybe_left_out && of_perf)
		room = "The open waits may be incomplete: perf misses those that began before its recording, or where that lacks events.";
	else if (omissions.maybe_left_out)
		room = "The open waits may be incomplete: the module has run out of room for them; raise max_waits.";
	if (!omissions.inferred)
		return room;
	return arena_printf(arena, "There is no snapshot from this time, so open waits are inferred from stalls, samples and later waits, and some may be missing.%s%s",
			    room ? " " : "", room ?: "");
}

const char *threshold_sentence(struct arena *arena, uint64_t threshold)
{
	if (!threshold)
		return NULL;
	/* In seconds and never minutes, since a bare number is taken as those. */
	return arena_printf(arena, "Waits shorter than the threshold of %s are not shown.",
			    threshold < NSEC_PER_SEC ? duration_text(arena, threshold) :
			    arena_printf(arena, "%.10g s", (double)threshold / NSEC_PER_SEC));
}

const char *dropped_sentence(struct arena *arena, const struct coverage *coverage,
			     enum wait_class class)
{
	const struct wait_serials *serials = &coverage->serials[class];
	bool sleeps = class == WAIT_SLEEP;

	if (serials->dropped)
		return arena_printf(arena, "Incomplete: the module dropped %s that ended by %s, whatever the filters%s.",
				    count_text(arena, serials->dropped, sleeps ? "long sleep" : "stall"),
				    wall_text(arena, serials->dropped_before),
				    sleeps ? "" : "; a higher stall_ms makes room");
	return sleeps && coverage->sleeps_unknown ?
	       "Long sleeps may be missing: the module did not time them." : NULL;
}

const char *sleeps_sentence(struct arena *arena, const struct coverage *coverage, size_t nr)
{
	if (!nr && !coverage->serials[WAIT_SLEEP].dropped)
		return NULL;
	return arena_printf(arena, "Not shown: %s for other things than locks%s; -Y blocked lists them.",
			    count_text(arena, nr, "long sleep"), !coverage->serials[WAIT_SLEEP].dropped ? "" :
			    arena_printf(arena, ", and %" PRIu64 " that the module dropped",
					 coverage->serials[WAIT_SLEEP].dropped));
}
