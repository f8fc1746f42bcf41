// SPDX-License-Identifier: GPL-2.0
#include "format/prose_waits.h"
#include "model/label.h"
#include "util/units.h"

/* A longer cycle is cut short in the sentence about it. */
#define MAX_LINKS 4

static bool is_older(const struct wait *wait)
{
	return wait->before_load || wait->from_samples;
}

const char *age_phrase(struct arena *arena, const struct wait *wait)
{
	return arena_printf(arena, "%s%s", is_older(wait) ? "more than " : "",
			    duration_text(arena, span_length(wait), false));
}

const char *holder_phrase(struct arena *arena, const struct wait *wait)
{
	const struct holder *holder = &wait->subject.holder;

	if (wait->lost_wakeup)
		return "free while its waiters sleep on: a lost wake-up";
	if (holder->task)
		return arena_printf(arena, "held by %s", task_label(arena, holder->task));
	switch (holder->reason) {
	case LOCKMOD_REASON_NO_OWNER:
		return "a type that records no owner";
	case LOCKMOD_REASON_READERS:
		return "held by readers";
	case LOCKMOD_REASON_HANDOVER:
		return "free and being handed over";
	default:
		return "whose holder is unknown";
	}
}

static const char *where(struct arena *arena, const struct stack *stack)
{
	return stack ? arena_printf(arena, " in %s%s", caller_label(arena, stack),
				    own_mark(stack->frames[0])) : "";
}

const char *holder_time_phrase(struct arena *arena, const struct wait *stall)
{
	const char *text;

	if (!stall->holder_time)
		return NULL;
	text = arena_printf(arena, "for about %s of the wait",
			    duration_text(arena, stall->holder_time, false));
	if (!stall->subject.holder.stack)
		return text;
	if (!stall->holder_stack_time)
		return arena_printf(arena, "%s, last seen in", text);
	return arena_printf(arena, "%s, at least %s of it in", text,
			    duration_text(arena, stall->holder_stack_time, false));
}

/* A stall's holder and its stack answer only for their own parts of the wait. */
static const char *blame_phrase(struct arena *arena, const struct wait *wait, bool ended)
{
	const struct task *task = wait->subject.holder.task;
	const struct stack *stack = wait->subject.holder.stack;
	const char *who = holder_phrase(arena, wait);

	if (task && wait->holder_time && wait->holder_time < TRIFLING_SHARE * span_length(wait))
		return arena_printf(arena, "held for only %s of it by %s",
				    duration_text(arena, wait->holder_time, false),
				    task_label(arena, task));
	if (!ended || !stack)
		return arena_printf(arena, "%s%s", who, where(arena, stack));
	if (!wait->holder_stack_time)
		return arena_printf(arena, "%s, last seen%s", who, where(arena, stack));
	return arena_printf(arena, "%s%s for %s of it", who, where(arena, stack),
			    duration_text(arena, wait->holder_stack_time, false));
}

const char *wait_sentence(struct arena *arena, const struct wait *wait, bool ended)
{
	const struct subject *subject = &wait->subject;

	return arena_printf(arena, "%s %s %s%s for %s, %s%s", task_label(arena, subject->thread),
			    ended ? "waited" : "has waited", age_phrase(arena, wait),
			    where(arena, subject->stack),
			    lock_label(arena, subject->lock, subject->type),
			    blame_phrase(arena, wait, ended),
			    wait->aborted ? ", and gave up" : "");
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
	const struct holder *holder = &queue->best->subject.holder;

	return arena_printf(arena, "%s%s for %s, the longest %s%s, %s%s%s",
			    queue->partial ? "at least " : "",
			    count_text(arena, queue->nr_waits, "wait"), queue_label(arena, queue),
			    age_phrase(arena, oldest), where(arena, oldest->subject.stack),
			    holder_phrase(arena, queue->best), where(arena, holder->stack),
			    queue->best->deadlocked ? ": deadlock" : "");
}

const char *stall_sentence(struct arena *arena, const struct wait *stall)
{
	return arena_printf(arena, "Longest stall, from %s: %s.",
			    wall_text(arena, span_start_wall(stall)),
			    wait_sentence(arena, stall, true));
}

/* From the root's holder, around the cycle, and back to it. */
static const char *cycle_phrase(struct arena *arena, const struct chain *chain)
{
	const struct task *first = chain->queues[0]->best->subject.holder.task;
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
				    holder_phrase(arena, queue->best));
	}
	return text;
}

const char *chain_sentence(struct arena *arena, const struct chain *chain)
{
	const struct queue *root = chain->queues[0];
	const struct holder *holder = &root->best->subject.holder;
	const struct wait *oldest = &chain->oldest->wait;
	bool one = chain->nr_tasks == 1;
	const char *opening = arena_printf(arena, "%s%s %s waited %s%s",
					   root->partial ? "At least " : "",
					   count_text(arena, chain->nr_tasks, "task"),
					   one ? "has" : "have",
					   one || is_older(oldest) ? "" : "up to ",
					   age_phrase(arena, oldest));

	if (chain->deadlock)
		return arena_printf(arena, "Deadlock: %s. %s.", cycle_phrase(arena, chain),
				    opening);
	if (holder->task)
		return arena_printf(arena, "%s behind %s, which holds %s%s.", opening,
				    task_label(arena, holder->task), queue_label(arena, root),
				    where(arena, holder->stack));
	return arena_printf(arena, "%s for %s, %s.", opening, queue_label(arena, root),
			    holder_phrase(arena, root->best));
}

const char *chains_sentence(struct arena *arena, const struct chains *chains)
{
	struct omissions omissions = open_waits_omissions(chains->open);

	if (!chains->open->nr_machines)
		return "No open waits were recorded for this time.";
	if (chains->nr)
		return chain_sentence(arena, chains->chains);
	if (omissions.left_out)
		return arena_printf(arena, "At least %s in progress cannot be shown.",
				    count_text(arena, omissions.left_out, "wait"));
	if (is_partial(omissions))
		return "Whether any task was waiting is not known.";
	if (omissions.filtered)
		return arena_printf(arena, "No task is waiting that the options select; they hide %s.",
				    count_text(arena, omissions.filtered, "open wait"));
	return "No task is waiting for a lock.";
}

const char *omissions_sentence(struct arena *arena, const struct open_waits *open)
{
	struct omissions omissions = open_waits_omissions(open);
	const char *room = NULL;

	if (omissions.left_out)
		room = arena_printf(arena, "Incomplete: the module left out %s in progress for lack of room, whatever the filters; raise max_waits.",
				    count_text(arena, omissions.left_out, "wait"));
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
			    threshold < NSEC_PER_SEC ? duration_text(arena, threshold, false) :
			    arena_printf(arena, "%.10g s", (double)threshold / NSEC_PER_SEC));
}

const char *dropped_sentence(struct arena *arena, const struct coverage *coverage)
{
	if (!coverage->dropped_stalls)
		return NULL;
	return arena_printf(arena, "Incomplete: the module dropped %s that ended by %s, whatever the filters; a higher stall_ms makes room.",
			    count_text(arena, coverage->dropped_stalls, "stall"),
			    wall_text(arena, coverage->dropped_before));
}
