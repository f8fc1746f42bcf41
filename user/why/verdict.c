// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "model/names.h"
#include "model/stats.h"
#include "why/causes.h"

/* What ended this long before the rest is seldom what somebody was paged for. */
#define STALE		(15 * NSEC_PER_MINUTE)
#define STALE_DISCOUNT	10

struct cause *cause_add(struct why *why, enum cause_kind kind, const struct origin *origin)
{
	struct cause *cause = array_push(why->causes, why->nr);

	*cause = (struct cause){
		.kind = kind, .origin = origin, .type = LOCKMOD_TYPE_UNKNOWN, .reason = "unknown",
	};
	return cause;
}

void cause_say(struct cause *cause, double share, const char *text)
{
	*array_push(cause->findings, cause->nr_findings) = (struct finding){ share, text };
}

static const char *clock_text(struct arena *arena, uint64_t wall, bool day)
{
	time_t seconds = wall / NSEC_PER_SEC;
	char text[32] = "";
	struct tm tm;

	if (localtime_r(&seconds, &tm))
		strftime(text, sizeof(text), day ? "%F %T" : "%T", &tm);
	return arena_strdup(arena, text);
}

const char *when_phrase(struct why *why, const struct cause *cause)
{
	const struct coverage *coverage = &why->inquiry->parts->coverage;
	struct arena *arena = &why->arena;
	bool day = !coverage->has_span || strncmp(wall_text(arena, coverage->start),
						  wall_text(arena, coverage->end), strlen("2025-03-01"));
	const char *start = clock_text(arena, cause->start, day), *end = clock_text(arena, cause->end, day);
	const char *host = !coverage_has_many_hosts(coverage) ? "" :
			   arena_printf(arena, " on %s", cause->origin->host);

	if (!strcmp(start, end))
		return arena_printf(arena, " at %s%s", start, host);
	return arena_printf(arena, ", %s to %s%s", start, end, host);
}

uint64_t steady_weight(uint64_t time, uint64_t span)
{
	return span < USUAL_SPAN ? time : time / (span / NSEC_PER_SEC);
}

static int compare_causes(const void *left, const void *right)
{
	const struct cause *a = left, *b = right;

	return compare_u64(b->urgency, a->urgency) ?: compare_u64(b->weight, a->weight) ?:
	       strcmp(a->headline, b->headline);
}

static void rank(struct why *why)
{
	uint64_t end = why->inquiry->parts->coverage.end;

	for (size_t i = 0; i < why->nr; i++)
		if (!why->causes[i].urgency && sub_sat(end, why->causes[i].end) > STALE)
			why->causes[i].weight /= STALE_DISCOUNT;
	array_sort(why->causes, why->nr, sizeof(*why->causes), compare_causes);
	while (why->nr > 1) {
		struct cause *last = &why->causes[why->nr - 1];

		if (last->urgency ||
		    max_u64(last->weight, last->time) >= TRIFLING_SHARE * why->causes->time)
			break;
		free(last->findings);
		why->nr--;
		why->nr_minor++;
	}
}

static const char *quiet_summary(struct why *why, bool doubtful)
{
	const struct report *locks = &why->inquiry->parts[INQUIRY_LOCKS];
	const struct stats *total = &locks->total;
	const char *opening = "Calm: no lock held anything up for long.";

	if (!locks->coverage.has_span)
		return "Nothing was recorded for this time.";
	if (doubtful)
		opening = "No cause was found, but the record is incomplete.";
	else if (!why->own && total->time >= NOTABLE_TIME &&
		 total->time >= NOTABLE_RATE * coverage_time(&locks->coverage))
		opening = "No one lock stands out.";
	else
		why->calm = true;
	if (stats_empty(total))
		return arena_printf(&why->arena, "%s No wait for a lock ended in this time.", opening);
	return arena_printf(&why->arena, "%s %s took %s in all, and the longest %s.", opening,
			    count_text(&why->arena, total->count, "wait"), time_text(why, total->time),
			    time_text(why, total->max));
}

static void note_unseen(struct why *why)
{
	const struct inquiry *inquiry = why->inquiry;
	const struct coverage *coverage = &inquiry->parts->coverage;

	if (why->chains.nr || why->chains.nr_blocked || !inquiry->open.nr_machines)
		notes_add(&why->notes, arena_printf(&why->arena, "At the end: %s",
						    chains_sentence(&why->arena, &why->chains)));
	notes_add(&why->notes, "Not seen: flock and other file locks, user space's own locks, loops on a trylock, bit spinlocks, and whatever is slow without a lock.");
	if (open_waits_omissions(&inquiry->open).blocked_unknown || coverage->sleeps_unknown)
		notes_add(&why->notes, "Tasks that are blocked on I/O, pages or the journal may be missing: the module did not look.");
	notes_add(&why->notes, unsampled_sentence(&inquiry->parts[INQUIRY_SPINNING]));
	if (coverage->blind_spots & BLIND_SPINLOCKS)
		notes_add(&why->notes, blind_spot_text(BLIND_SPINLOCKS));
}

void why_build(struct why *why, const struct inquiry *inquiry)
{
	const struct report *locks = &inquiry->parts[INQUIRY_LOCKS];
	uint64_t lost = locks->counters[LOCKMOD_COUNTER_NO_SLOT];
	const char *omissions;

	*why = (struct why){ inquiry };
	chains_build(&why->chains, &inquiry->open);
	find_hangs(why);
	find_bursts(why);
	find_sleeps(why);
	find_spinning(why);
	rank(why);

	omissions = omissions_sentence(&why->arena, &inquiry->open);
	notes_add(&why->notes, omissions);
	if (lost && !omissions)
		notes_add(&why->notes, "Incomplete: the module had no room for some waits; raise max_waits.");
	notes_add(&why->notes, undecided_sentence(&why->arena, locks));
	if (inquiry->dropped)
		notes_add(&why->notes, "The lightest rows of so long a record are left out, so times and shares are too low; choose a shorter time.");
	/* Without a snapshot, a hang may have left no trace yet. */
	why->summary = why->nr ? why->causes->headline :
				 quiet_summary(why, why->notes.nr || !inquiry->open.nr_machines);
	if (why->nr)
		return;
	if (why->own)
		notes_add(&why->notes, "Waits of lockmod's own reader and locks are no cause.");
	note_unseen(why);
}

void why_free(struct why *why)
{
	for (size_t i = 0; i < why->nr; i++)
		free(why->causes[i].findings);
	free(why->causes);
	chains_free(&why->chains);
	map_free(&why->explained);
	arena_free(&why->arena);
}
