/* SPDX-License-Identifier: GPL-2.0 */
/* The sentences about open waits and stalls. They are raw bytes, in the arena. */
#ifndef LOCKMOD_PROSE_WAITS_H
#define LOCKMOD_PROSE_WAITS_H

#include "report/chains.h"
#include "report/coverage.h"

/* Nobody is accused for less than this part of a time. */
#define TRIFLING_SHARE 0.1

/* Why the list of open waits is not whole, or NULL. */
const char *omissions_sentence(struct arena *arena, const struct open_waits *open);

/* Which waits --threshold leaves out, or NULL. */
const char *threshold_sentence(struct arena *arena, uint64_t threshold);

/* That the list of stalls lacks some, or NULL. */
const char *dropped_sentence(struct arena *arena, const struct coverage *coverage);

/* How many wait for the lock, for how long, where, and who holds it. */
const char *queue_sentence(struct arena *arena, const struct queue *queue);

/* About the longest stall of a report. */
const char *stall_sentence(struct arena *arena, const struct wait *stall);

const char *chain_sentence(struct arena *arena, const struct chain *chain);

/* About the first chain, or that there is none. */
const char *chains_sentence(struct arena *arena, const struct chains *chains);

/* "1.20 s", or "more than 1.20 s" for a wait that is older than is known. */
const char *age_phrase(struct arena *arena, const struct wait *wait);

/* "mmap_lock (rwsem)" */
const char *queue_label(struct arena *arena, const struct queue *queue);

/* "held by backup (pid 812)", "held by readers" */
const char *holder_phrase(struct arena *arena, const struct wait *wait);

/* Of a stall: "for about 3.00 s of the wait, at least 2.90 s of it in this stack", or NULL */
const char *holder_time_phrase(struct arena *arena, const struct wait *stall);

/* "cat (pid 5) waited 1.20 s for ... in ..., held by ... in ... for 1.10 s of it" */
const char *wait_sentence(struct arena *arena, const struct wait *wait, bool ended);

#endif
