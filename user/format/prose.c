// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "format/prose.h"
#include "live/blind.h"
#include "model/label.h"
#include "model/stats.h"
#include "util/units.h"

/* A longer cycle is cut short in the sentence about it. */
#define MAX_LINKS 4

const char *span_sentence(struct arena *arena, const struct report *report)
{
	const struct coverage *coverage = &report->coverage;
	const char *place = "", *scope = "";

	if (!coverage->has_span)
		return "Covers no time.";
	if (coverage_has_many_hosts(coverage))
		place = " on several hosts";
	else if (*coverage->origins[0]->host)
		place = arena_printf(arena, " on %s", coverage->origins[0]->host);
	if (report_is_scoped(report))
		scope = ", for COMMAND and its descendants (-a for all)";
	return arena_printf(arena, "Covers %s from %s%s%s.",
			    duration_text(arena, sub_sat(coverage->end, coverage->start), false),
			    wall_text(arena, coverage->start), place, scope);
}

static const char *amount(struct arena *arena, const struct stats *stats)
{
	return arena_printf(arena, "%s in %s", duration_text(arena, stats->time, false),
			    count_text(arena, field_value(FIELD_CONTENDED, stats), "wait"));
}

const char *undecided_sentence(struct arena *arena, const struct report *report)
{
	if (stats_empty(&report->undecided))
		return NULL;
	return arena_printf(arena, "Unattributed: %s is left out, because the detail that the filters need was not kept.",
			    amount(arena, &report->undecided));
}

const char *dropped_sentence(struct arena *arena, const struct coverage *coverage)
{
	if (!coverage->dropped_stalls)
		return NULL;
	return arena_printf(arena, "Incomplete: the module dropped %s that ended by %s, whatever the filters; a higher stall_ms makes room.",
			    count_text(arena, coverage->dropped_stalls, "stall"),
			    wall_text(arena, coverage->dropped_before));
}

static void add(struct notes *notes, const char *line)
{
	if (line && notes->nr < MAX_NOTES)
		notes->lines[notes->nr++] = line;
}

static void note_folding(struct arena *arena, const struct report *report, struct notes *notes)
{
	if (!stats_empty(&report->unattributed))
		add(notes, arena_printf(arena, "Folded: %s, of which %s is unattributed and shown as (other). Larger cpu_table_kb, fold_table_kb and history_kb keep more detail.",
					amount(arena, &report->folded),
					amount(arena, &report->unattributed)));
	else if (!stats_empty(&report->folded))
		add(notes, arena_printf(arena, "Folded: %s, with no loss to this view.",
					amount(arena, &report->folded)));
	add(notes, undecided_sentence(arena, report));
}

static void note_losses(struct arena *arena, const struct report *report, struct notes *notes)
{
	static const struct {
		enum lockmod_counter counter;
		const char *label, *noun, *text;
	} losses[] = {
		{ LOCKMOD_COUNTER_UNMATCHED, "Lost", "wait",
		  "with no known beginning, from before the load or for lack of room" },
		{ LOCKMOD_COUNTER_NO_SLOT, "Lost", "beginning",
		  "for lack of room; raise max_waits" },
		{ LOCKMOD_COUNTER_NO_STACK, "Lost", "stack", "that could not be taken" },
		{ LOCKMOD_COUNTER_LOST_STALLS, "Lost", "stall",
		  "that could not be stored, though the table counts them; raise stall_ms" },
		{ LOCKMOD_COUNTER_WRONG_UNWINDS, "Doubtful", "cached stack",
		  "differed from the kernel's; set unwind_cache=0 and report it" },
		{ LOCKMOD_COUNTER_ESTIMATED, "Estimated", "wait", "in the histograms" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(losses); i++) {
		uint64_t count = report->counters[losses[i].counter];

		if (count && (losses[i].counter != LOCKMOD_COUNTER_ESTIMATED ||
			      report->view.distribution))
			add(notes, arena_printf(arena, "%s: %s %s.", losses[i].label,
						count_text(arena, count, losses[i].noun),
						losses[i].text));
	}
}

static void note_sampling(struct arena *arena, const struct report *report, struct notes *notes)
{
	for (size_t i = 0; i < report->coverage.nr_origins; i++) {
		if (!report->coverage.origins[i]->sample_hz) {
			add(notes, "Holders were not sampled (sample_hz=0), so sleeping locks are missing; --by blocker shows whom each wait found first.");
			break;
		}
	}
	if (report->total.samples)
		add(notes, arena_printf(arena, "Sampled: the time behind holders is an estimate from %s.",
					count_text(arena, report->total.samples, "sample")));
}

/* A blind spot misleads when the user asks about just that, or is told that all is quiet. */
static void note_blind_spots(const struct report *report, struct notes *notes)
{
	const struct filter *filter = report->view.filter;
	unsigned int spots = 0, relevant = 0;
	bool empty = !report->groups.nr && !filter->types;

	for (size_t i = 0; i < report->coverage.nr_origins; i++)
		spots |= report->coverage.origins[i]->blind_spots;
	if (!(report->types_seen & BIT(LOCKMOD_TYPE_SPINLOCK)) &&
	    (!filter->types || (filter->types & BIT(LOCKMOD_TYPE_SPINLOCK))))
		relevant |= BLIND_SPINLOCKS;
	if (empty || (filter->types & BIT(LOCKMOD_TYPE_SPINLOCK)))
		relevant |= BLIND_FIRST_SPINNER;
	if ((filter->types & BIT(LOCKMOD_TYPE_RWSEM_WRITE)) ||
	    filter_names_lock(filter, "mmap_lock"))
		relevant |= BLIND_RWSEM_SPIN;

	for (unsigned int spot = 1; spot <= relevant; spot <<= 1)
		if (spots & relevant & spot)
			add(notes, blind_spot_text(spot));
}

void report_notes(struct arena *arena, const struct report *report, struct notes *notes)
{
	notes->nr = 0;
	if (report->view.holders)
		note_sampling(arena, report, notes);
	note_folding(arena, report, notes);
	note_losses(arena, report, notes);
	note_blind_spots(report, notes);
}

const char *age_phrase(struct arena *arena, const struct wait *wait)
{
	return arena_printf(arena, "%s%s", wait->before_load ? "more than " : "",
			    duration_text(arena, span_length(wait), false));
}

const char *holder_phrase(struct arena *arena, const struct holder *holder)
{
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

static const char *place(struct arena *arena, const struct stack *stack)
{
	return stack ? arena_printf(arena, " in %s", caller_label(arena, stack)) : "";
}

const char *wait_sentence(struct arena *arena, const struct wait *wait, bool ended)
{
	const struct subject *subject = &wait->subject;

	return arena_printf(arena, "%s %s %s%s for %s, %s%s%s", task_label(arena, subject->thread),
			    ended ? "waited" : "has waited", age_phrase(arena, wait),
			    place(arena, subject->stack),
			    lock_label(arena, subject->lock, subject->type),
			    holder_phrase(arena, &subject->holder),
			    place(arena, subject->holder.stack),
			    wait->aborted ? ", and gave up" : "");
}

const char *queue_label(struct arena *arena, const struct queue *queue)
{
	return lock_label(arena, queue->lock, queue->witness->subject.type);
}

const char *queue_sentence(struct arena *arena, const struct queue *queue)
{
	const struct wait *oldest = &queue->oldest->wait;
	const struct holder *holder = &queue->witness->subject.holder;

	return arena_printf(arena, "%s for %s, the longest %s%s, %s%s%s",
			    count_text(arena, queue->nr_waits, "wait"), queue_label(arena, queue),
			    age_phrase(arena, oldest), place(arena, oldest->subject.stack),
			    holder_phrase(arena, holder), place(arena, holder->stack),
			    queue->witness->deadlocked ? ": deadlock" : "");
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
	const struct task *first = chain->queues[0]->witness->subject.holder.task;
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
				    holder_phrase(arena, &queue->witness->subject.holder));
	}
	return text;
}

const char *chain_sentence(struct arena *arena, const struct chain *chain)
{
	const struct queue *root = chain->queues[0];
	const struct holder *holder = &root->witness->subject.holder;
	const struct wait *oldest = &chain->oldest->wait;
	bool one = chain->nr_tasks == 1;
	const char *opening = arena_printf(arena, "%s %s waited %s%s",
					   count_text(arena, chain->nr_tasks, "task"),
					   one ? "has" : "have",
					   one || oldest->before_load ? "" : "up to ",
					   age_phrase(arena, oldest));

	if (chain->deadlock)
		return arena_printf(arena, "Deadlock: %s. %s.", cycle_phrase(arena, chain),
				    opening);
	if (holder->task)
		return arena_printf(arena, "%s behind %s, which holds %s%s.", opening,
				    task_label(arena, holder->task), queue_label(arena, root),
				    place(arena, holder->stack));
	return arena_printf(arena, "%s for %s, %s.", opening, queue_label(arena, root),
			    holder_phrase(arena, holder));
}

const char *chains_sentence(struct arena *arena, const struct chains *chains)
{
	if (!chains->open->nr_machines)
		return "No open waits were recorded for this time.";
	return chains->nr ? chain_sentence(arena, chains->chains) :
	       "No task is waiting for a lock.";
}
