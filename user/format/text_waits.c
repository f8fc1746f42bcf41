// SPDX-License-Identifier: GPL-2.0
/* Wait chains and stalls as text. */

#include "format/text.h"
#include "model/label.h"
#include "model/names.h"
#include "prose/waits.h"
#include "util/units.h"

#define MAX_NAMED_WAITERS	4
#define MAX_INDENTED_DEPTH	8
#define DEFAULT_STALLS		10

static void print_stack(struct printer *printer, int indent, const struct stack *stack)
{
	const char *prefix = arena_printf(&printer->scratch, "%*s", indent, "");

	text_stack(printer, prefix, stack, printer->verbose);
	if (!stack)
		text_line(printer, indent, "(no stack)");
}

/* -q keeps stdout to the results. */
static void print_caveat(struct printer *printer, const char *sentence)
{
	if (printer->quiet)
		printer_note(sentence);
	else if (sentence)
		text_line(printer, 0, "%s", sentence);
}

static const char *state_phrase(struct arena *arena, char state)
{
	return state ? arena_printf(arena, ", state %c", state) : "";
}

static const char *host_phrase(struct arena *arena, const struct coverage *coverage,
			       const struct origin *origin)
{
	return coverage && coverage_has_many_hosts(coverage) ?
	       arena_printf(arena, "%s: ", origin->host) : "";
}

/* A spool has the end of each boot, and an old hang must not pass for a present one. */
static const char *boot_phrase(struct arena *arena, const struct coverage *coverage,
			       const struct open_waits *open, const struct kept_wait *kept)
{
	const char *host = host_phrase(arena, coverage, kept->origin);

	if (!open_waits_rebooted(open, kept->origin))
		return host;
	return arena_printf(arena, "%sBefore a reboot, at %s: ", host,
			    wall_text(arena, kept->wait.wall));
}

static void print_tasks(struct printer *printer, int indent, const struct crowd *crowd)
{
	size_t named = printer->verbose ? crowd->nr : min_u64(crowd->nr, MAX_NAMED_WAITERS);
	struct arena *arena = &printer->scratch;

	for (size_t i = 0; i < named; i++) {
		const struct wait *wait = &crowd->waits[i]->wait;

		text_line(printer, indent, "%s%s, for %s%s",
			  task_label(arena, wait->subject.thread), state_phrase(arena, wait->state),
			  age_phrase(arena, wait), wait->before_load && !is_sleep(wait) ?
			  ", since before the module was loaded" : "");
	}
	if (named < crowd->nr)
		text_line(printer, indent, "and %zu more", crowd->nr - named);
	print_stack(printer, indent + 2, crowd->waits[0]->wait.subject.stack);
}

/* @behind is the queue in which it waits, or NULL. */
static void print_holder(struct printer *printer, int indent, const struct chain *chain,
			 const struct queue *queue, const struct suspect *who,
			 const struct queue *behind)
{
	const struct holder *holder = &who->subject.holder;
	struct arena *arena = &printer->scratch;
	const char *family = family_phrase(arena, holder);
	bool named = is_named(holder);

	text_line(printer, indent, "%s%s%s%s%s%s%s%s",
		  queue->nr_suspects ? holder_phrase(arena, &who->subject, false) :
				       queue_holder_phrase(arena, queue),
		  clues_phrase(arena, who), state_phrase(arena, holder->task ? who->holder_state : 0),
		  section_phrase(arena, holder),
		  named && !behind ? run_state_phrase(arena, holder, false) : "",
		  behind ? ", which waits for " : "", behind ? queue_label(arena, behind) : "",
		  behind && !queue->behind && !chain->deadlock ?
		  " (a cycle, but not a confirmed one)" : "");
	if (family)
		text_line(printer, indent + 2, "%s", family);
	/* The stack of a holder that waits is shown where it waits. */
	if (named && !behind)
		print_stack(printer, indent + 4, holder->stack ?: holder->site);
}

static void print_queue(struct printer *printer, const struct chain *chain,
			const struct queue *queue)
{
	const struct queue *behind = queue->behind ?: chain->closes;
	int indent = 2 + 4 * min_u64(queue->depth, MAX_INDENTED_DEPTH);
	struct arena *arena = &printer->scratch;

	putc('\n', printer->out);
	text_line(printer, indent, "%s: %s%s, the longest for %s", queue_label(arena, queue),
		  queue->partial ? "at least " : "", count_text(arena, queue->nr_waits, "waiter"),
		  age_phrase(arena, &queue->oldest->wait));
	print_holder(printer, indent + 2, chain, queue, &queue->lead, behind);
	for (size_t i = 0; i < queue->nr_suspects; i++)
		if (!is_lead(queue, &queue->suspects[i]))
			print_holder(printer, indent + 2, chain, queue, &queue->suspects[i], NULL);
	array_for_each(crowd, queue->crowds, queue->nr_crowds) {
		text_line(printer, indent + 2, "%s (%s):", count_text(arena, crowd->nr, "waiter"),
			  type_name(crowd->waits[0]->wait.subject.type));
		print_tasks(printer, indent + 4, crowd);
	}
}

static void print_blocked(struct printer *printer, const struct coverage *coverage,
			  const struct chains *chains)
{
	struct arena *arena = &printer->scratch;

	if (chains->nr_blocked && !printer->quiet && (chains->nr || chains->nr_blocked > 1)) {
		text_line(printer, 0, "%s", all_blocked_sentence(arena, chains));
		putc('\n', printer->out);
	}
	array_for_each(crowd, chains->blocked, printer_limit(printer, chains->nr_blocked)) {
		const char *host = boot_phrase(arena, coverage, chains->open, crowd->waits[0]);

		text_headline(printer,
			      arena_printf(arena, "%s%s", host, blocked_sentence(arena, crowd)), false);
		if (!printer->quiet) {
			print_tasks(printer, 2, crowd);
			putc('\n', printer->out);
		}
		arena_reset(arena);
	}
}

static void print_rest(struct printer *printer, size_t nr, const char *noun)
{
	if (printer_limit(printer, nr) < nr)
		text_line(printer, 0, "%s not shown.",
			  count_text(&printer->scratch, nr - printer_limit(printer, nr), noun));
}

static void print_moments(struct printer *printer, const struct open_waits *open)
{
	array_for_each(machine, open->machines, open->nr_machines) {
		const char *host = machine->origin->host;

		text_line(printer, 0, "%s %s%s%s.",
			  machine->omissions.inferred ? "Inferred for" : "Seen at",
			  wall_text(&printer->scratch, machine->wall), *host ? " on " : "", host);
	}
}

void text_waiters(struct printer *printer, const struct coverage *coverage,
		  const struct chains *chains)
{
	size_t nr = printer_limit(printer, chains->nr);
	struct arena *arena = &printer->scratch;

	text_separate(printer);
	if (!nr && !chains->nr_blocked && !printer->quiet)
		text_line(printer, 0, "%s", chains_sentence(arena, chains));
	array_for_each(chain, chains->chains, nr) {
		const char *host = boot_phrase(arena, coverage, chains->open, chain->oldest);

		text_headline(printer,
			      arena_printf(arena, "%s%s", host, chain_sentence(arena, chain)),
			      chain->alarm);
		for (size_t j = 0; !printer->quiet && j < chain->nr_queues; j++) {
			print_queue(printer, chain, chain->queues[j]);
			arena_reset(arena);
		}
		if (!printer->quiet)
			putc('\n', printer->out);
	}
	if (!printer->quiet || printer->blocked)
		print_blocked(printer, coverage, chains);
	if (printer->quiet || (printer->blocked && nr))
		print_caveat(printer, unlisted_sentence(arena, chains, printer->blocked));
	print_caveat(printer, omissions_sentence(arena, chains->open));
	if (printer->quiet)
		return;
	print_caveat(printer, threshold_sentence(arena, printer->threshold));
	print_rest(printer, chains->nr, "more chain");
	print_rest(printer, chains->nr_blocked, "more stack");
	print_moments(printer, chains->open);
}

static const char *role_of(const struct wait *wait)
{
	if (is_sleep(wait))
		return "waker";
	if (wait->ended && wait->subject.type == LOCKMOD_TYPE_SEMAPHORE)
		return "releaser";
	return wait->ended && wait->subject.holder.task && !wait->holder_time ? "first blocker" : "holder";
}

static void print_other_side(struct printer *printer, const struct kept_wait *kept)
{
	const struct wait *wait = &kept->wait;
	const struct holder *holder = &wait->subject.holder;
	struct arena *arena = &printer->scratch;
	const char *family = family_phrase(arena, holder), *detail;

	if (holder->next && family)
		text_line(printer, 4, "next: %s, %s", task_label(arena, holder->next), family);
	if (!is_named(holder))
		return;
	detail = wait->holder_time ? arena_printf(arena, ", %s", holder_time_phrase(arena, wait)) :
				     state_phrase(arena, wait->holder_state);
	text_line(printer, 4, "%s%s%s%s:", role_of(wait),
		  family ? arena_printf(arena, " (%s)", family) : "", detail,
		  holder->stack || !holder->site ? "" :
		  arena_printf(arena, ", where the lock was %s", site_verb(holder)));
	print_stack(printer, 8, holder->stack ?: holder->site);
}

static void print_wait(struct printer *printer, const struct coverage *coverage,
		       const struct kept_wait *kept)
{
	const struct wait *wait = &kept->wait;
	struct arena *arena = &printer->scratch;
	const char *line = arena_printf(arena, "%s  %s%s%s",
					wall_text(arena, span_start_wall(wait)),
					host_phrase(arena, coverage, kept->origin),
					kept_sentence(arena, kept),
					wait->deadlocked ? ": deadlock" : "");

	text_headline(printer, line, wait->deadlocked || wait->lost_wakeup);
	if (!printer->quiet) {
		text_line(printer, 4, "waiter (%s)%s:", kept_type_name(kept),
			  state_phrase(arena, wait->state));
		print_stack(printer, 8, wait->subject.stack);
		print_other_side(printer, kept);
		putc('\n', printer->out);
	}
	arena_reset(arena);
}

void text_stalls(struct printer *printer, const struct coverage *coverage,
		 const struct wait_list *stalls)
{
	size_t usual = printer->quiet ? SIZE_MAX : DEFAULT_STALLS;
	size_t nr = min_u64(stalls->nr, printer->entries ?: usual);
	struct arena *arena = &printer->scratch;

	for (size_t i = 0; i < nr; i++)
		print_wait(printer, coverage, &stalls->waits[i]);
	if (!printer->quiet) {
		if (nr < stalls->nr)
			text_line(printer, 0, "Showing %zu of %zu stalls; -E shows more.", nr,
				  stalls->nr);
		if (!stalls->nr && printer->blocked && coverage->nr_origins &&
		    !coverage->sleeps_unknown)
			text_line(printer, 0,
				  "Nothing to list. The module keeps sleeps of %s and longer, once they end.",
				  duration_text(arena, coverage->origins[0]->sleep_min));
		else if (!stalls->nr && coverage->nr_origins)
			text_line(printer, 0,
				  "No stalls%s. The module keeps waits of %s and longer, once they end.",
				  coverage->serials[WAIT_LOCK].dropped ? " among those that were kept" : "",
				  duration_text(arena, coverage->origins[0]->stall_min));
		else if (!stalls->nr)
			text_line(printer, 0, "No stalls were recorded for this time.");
		print_caveat(printer, threshold_sentence(arena, printer->threshold));
		if (!printer->blocked)
			print_caveat(printer, sleeps_sentence(arena, coverage, printer->nr_sleeps));
	}
	print_caveat(printer, dropped_sentence(arena, coverage, WAIT_LOCK));
	if (printer->blocked)
		print_caveat(printer, dropped_sentence(arena, coverage, WAIT_SLEEP));
}

void text_event(struct printer *printer, const struct kept_wait *wait)
{
	print_wait(printer, NULL, wait);
}
