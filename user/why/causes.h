/* SPDX-License-Identifier: GPL-2.0 */
/* What the finders of causes share. */
#ifndef LOCKMOD_CAUSES_H
#define LOCKMOD_CAUSES_H

#include "model/label.h"
#include "prose/waits.h"
#include "util/units.h"
#include "why/tally.h"
#include "why/verdict.h"

/* A wait in progress is a hang from this age on, and a sleep is long. */
#define LONG_WAIT	(500 * NSEC_PER_MSEC)
/* A cause has cost at least this much, and this part of one task's time while it lasted. */
#define NOTABLE_TIME	(250 * NSEC_PER_MSEC)
#define NOTABLE_RATE	0.05
/* It takes this long to tell what is usual. */
#define USUAL_SPAN	(20 * NSEC_PER_SEC)
/* A pause of this length ends an incident. */
#define LONGEST_PAUSE	(5 * NSEC_PER_SEC)

#define MAX_FINDINGS	3

/* The windows from first up to end, but for those from skip up to resume. */
struct episode {
	const struct track *track;
	size_t first, end, skip, resume;
};

static inline bool episode_has(const struct episode *episode, size_t window)
{
	return window >= episode->first && window < episode->end &&
	       !(window >= episode->skip && window < episode->resume);
}

#define for_each_entry(entry, episode, part) \
	for (const struct entry *entry = episode_next(episode, part, NULL); entry; \
	     entry = episode_next(episode, part, entry))

const struct entry *episode_next(const struct episode *episode, enum inquiry_part part,
				 const struct entry *last);
struct stats episode_sum(const struct episode *episode, enum inquiry_part part);

/* "mmap_lock of server (pid 812)", "40 spinlocks taken in futex_wake" */
const char *track_label(struct arena *arena, const struct track *track);

static inline const char *time_text(struct why *why, uint64_t ns)
{
	return duration_text(&why->arena, ns, false);
}

/* The result is valid until the next call. */
struct cause *cause_add(struct why *why, enum cause_kind kind, const struct origin *origin);
void cause_say(struct cause *cause, double share, const char *text);

/* ", 09:31:36 to 09:31:41", with the day and the host where they are not plain. */
const char *when_phrase(struct why *why, const struct cause *cause);

/* Background counts for what it costs in a second, so that a burst above it comes first. */
uint64_t steady_weight(uint64_t time, uint64_t span);

/* In the order in which they must be called. */
void find_hangs(struct why *why);
void find_bursts(struct why *why);
void find_sleeps(struct why *why);
void find_spinning(struct why *why);

/* Whether this is the sleep of a task that a hang has named. */
bool is_culprit(const struct why *why, const struct kept_wait *kept);

/* Adds what the blocked tasks or the sleeps of @cause wait for. */
void describe_sleeps(struct why *why, struct cause *cause, const struct kept_wait **waits, size_t nr);

/* Adds who held the lock during @episode, and why for so long. */
void explain(struct why *why, struct cause *cause, const struct episode *episode);

#endif
