// SPDX-License-Identifier: GPL-2.0
/* The causes that are no wait for a traced lock: long sleeps, and spinning. */
#include <string.h>

#include "why/causes.h"

/* A sleep has no culprit, and is often how a lock's holder was slow, so it counts for less. */
#define DISCOUNT	4
/* Fewer can be chance. */
#define FEWEST_SAMPLES	10

static const char *sleep_kind(struct arena *arena, const struct kept_wait *kept)
{
	const struct stack *stack = kept->wait.subject.stack;

	return kept->cause ?: stack ? function_label(arena, stack->frames[0]) : "";
}

void describe_sleeps(struct why *why, struct cause *cause, const struct kept_wait **waits, size_t nr)
{
	struct arena *arena = &why->arena;
	struct map kinds = {};

	for (size_t i = 0; i < nr; i++)
		tally_add_name(&kinds, sleep_kind(arena, waits[i]), span_length(&waits[i]->wait), waits[i]);
	while (cause->nr_findings < MAX_FINDINGS) {
		struct score score = tally_take(&kinds);
		const struct kept_wait *top = score.item;
		struct roster roster = {};
		const char *kind;

		if (!top || (cause->nr_findings && score.time < TRIFLING_SHARE * cause->time))
			break;
		kind = sleep_kind(arena, top);
		for (size_t i = 0; i < nr; i++)
			if (!strcmp(sleep_kind(arena, waits[i]), kind))
				roster_add_wait(&roster, &waits[i]->wait);
		cause_say(cause, (double)score.time / (cause->time ?: 1),
			  arena_printf(arena, "%s%s%s, the longest %s%s.",
				       roster_finish(&roster, arena, "").all, cause_phrase(arena, top),
				       top->cause ? "" : ", asleep", age_phrase(arena, &top->wait),
				       where_phrase(arena, top->wait.subject.stack)));
	}
	map_free(&kinds);
	cause_say(cause, 0, "The kernel records no holder for these.");
}

static bool is_news(const struct why *why, const struct kept_wait *kept)
{
	return span_length(&kept->wait) >= LONG_WAIT && !is_culprit(why, kept) &&
	       !map_get(&why->explained, &kept, sizeof(kept));
}

/* The longest sleep, and those around it. */
void find_sleeps(struct why *why)
{
	const struct wait_list *sleeps = &why->inquiry->sleeps;
	const struct kept_wait **waits = arena_alloc(&why->arena, sleeps->nr * sizeof(*waits));
	struct cause *cause = NULL;
	struct roster roster = {};
	struct cast victims;
	size_t nr = 0;

	for (size_t i = 0; i < sleeps->nr; i++) {
		const struct kept_wait *kept = &sleeps->waits[i];
		uint64_t start = span_start_wall(&kept->wait);

		if (!is_news(why, kept))
			continue;
		if (!cause) {
			cause = cause_add(why, CAUSE_SLEEPS, kept->origin);
			cause->start = start;
		} else if (origin_boot(kept->origin) != origin_boot(cause->origin) ||
			   sub_sat(start, cause->end) > LONGEST_PAUSE ||
			   sub_sat(cause->start, kept->wait.wall) > LONGEST_PAUSE) {
			continue;
		}
		cause->start = min_u64(cause->start, start);
		cause->end = max_u64(cause->end, kept->wait.wall);
		cause->time = add_sat(cause->time, span_length(&kept->wait));
		roster_add_wait(&roster, &kept->wait);
		waits[nr++] = kept;
	}
	if (!cause)
		return;
	victims = roster_finish(&roster, &why->arena, "");
	cause->victim = victims.task;
	cause->weight = cause->time / DISCOUNT;
	cause->headline = arena_printf(&why->arena, "%s lost %s blocked on no traced lock%s.",
				       victims.all, time_text(why, cause->time), when_phrase(why, cause));
	describe_sleeps(why, cause, waits, nr);
	cause->report = "stalls -Y blocked -E 10";
	cause->since = cause->start;
	cause->until = cause->end;
}

void find_spinning(struct why *why)
{
	const struct report *report = &why->inquiry->parts[INQUIRY_SPINNING];
	uint64_t span = coverage_time(&report->coverage), time = report->total.time;
	struct arena *arena = &why->arena;
	struct roster roster = {};
	struct map callers = {};
	const struct group *top;
	struct cause *cause;
	struct cast victims;
	struct score score;

	if (report->total.samples < FEWEST_SAMPLES || time < NOTABLE_TIME || time < NOTABLE_RATE * span)
		return;
	for (size_t i = 0; i < report->groups.nr; i++) {
		const struct group *group = report->groups.all[i];

		roster_add(&roster, group->waiter.leader, NULL, group->stats.time);
		if (group->waiter.caller)
			tally_add_name(&callers, group->waiter.caller->name, group->stats.time, group);
	}
	victims = roster_finish(&roster, arena, "");
	score = tally_finish(&callers);
	top = score.item;

	cause = cause_add(why, CAUSE_SPINNING, report->groups.all[0]->origin);
	cause->time = time;
	cause->weight = steady_weight(time, span) / DISCOUNT;
	cause->start = report->coverage.start;
	cause->end = report->coverage.end;
	cause->victim = victims.task;
	cause->headline = arena_printf(arena, "%s spent about %s of CPU time spinning for locks, untraced%s.",
				       victims.all, time_text(why, time), when_phrase(why, cause));
	if (top)
		cause_say(cause, (double)score.time / time,
			  arena_printf(arena, "in %s; a sample does not show the holder.",
				       function_label(arena, top->waiter.caller)));
	cause->report = "spinning -E 10";
	cause->since = cause->start;
	cause->until = cause->end;
}
