/* SPDX-License-Identifier: GPL-2.0 */
/* The sentences about open waits and stalls. They are raw bytes, in the arena. */
#ifndef LOCKMOD_PROSE_WAITS_H
#define LOCKMOD_PROSE_WAITS_H

#include "report/chains.h"
#include "report/coverage.h"

/* Whether it may have begun before its start. */
static inline bool is_older(const struct wait *wait)
{
	return wait->before_load || wait->from_samples;
}

/* Why the list of open waits is not whole, or NULL. */
const char *omissions_sentence(struct arena *arena, const struct open_waits *open);

/* Which waits --threshold leaves out, or NULL. */
const char *threshold_sentence(struct arena *arena, uint64_t threshold);

/* That the list of stalls, or of long sleeps, lacks some; or NULL. */
const char *dropped_sentence(struct arena *arena, const struct coverage *coverage,
			     enum wait_class class);

/* How many wait for the lock, for how long, where, and who holds it. */
const char *queue_sentence(struct arena *arena, const struct queue *queue);

/* About the longest stall, or the longest sleep, of a report. */
const char *longest_sentence(struct arena *arena, const struct kept_wait *kept);

const char *chain_sentence(struct arena *arena, const struct chain *chain);

/* About the first chain, or else the blocked tasks, or that there is neither. */
const char *chains_sentence(struct arena *arena, const struct chains *chains);

/* "1.20 s", or "more than 1.20 s" for a wait that is older than is known. */
const char *age_phrase(struct arena *arena, const struct wait *wait);

/* "mmap_lock (rwsem)" */
const char *queue_label(struct arena *arena, const struct queue *queue);

/* As holder_phrase(), or that a wake-up was lost. */
const char *queue_holder_phrase(struct arena *arena, const struct queue *queue);

/* Who holds it, where, and on what grounds. */
const char *queue_blame_phrase(struct arena *arena, const struct queue *queue);

/* Of a stall: "for about 3.00 s of the wait, at least 2.90 s of it in this stack", or NULL */
const char *holder_time_phrase(struct arena *arena, const struct wait *stall);

/* ", waiting for a page", or "" */
const char *cause_phrase(struct arena *arena, const struct kept_wait *kept);

/* "cat (pid 5) waited 1.20 s in ... for ..., held by ...", or "cat (pid 5) was blocked for ..." */
const char *kept_sentence(struct arena *arena, const struct kept_wait *kept);

/* About one group of blocked tasks, and about all of them, of which there must be some. */
const char *blocked_sentence(struct arena *arena, const struct crowd *crowd);
const char *all_blocked_sentence(struct arena *arena, const struct chains *chains);

/* For a format that lists blocked tasks only if @asked: why its list misleads, or NULL. */
const char *unlisted_sentence(struct arena *arena, const struct chains *chains, bool asked);

/* That a list of stalls leaves out @nr long sleeps, or NULL. */
const char *sleeps_sentence(struct arena *arena, const struct coverage *coverage, size_t nr);

/*
 * Phrases about a holder whose stacks are trimmed. They are raw bytes, constant or in the
 * arena. Those that begin with a comma or a space are empty if there is nothing to say.
 */

/* "in I/O"; NULL for a state that is not known */
/* " (SCHED_FIFO, priority 10)", or "" */
const char *policy_phrase(struct arena *arena, const struct sched_state *sched);

extern const char *const state_words[LOCKMOD_NR_RUN_STATES];

/* " in pipe_read+0x57" */
const char *where_phrase(struct arena *arena, const struct stack *stack);

/* Whether it is a task or an interrupt. */
static inline bool is_named(const struct holder *holder)
{
	return holder->task || holder->reason == LOCKMOD_REASON_INTERRUPT;
}

/* Of one that is named: "backup (pid 812)", "an interrupt on CPU 2" */
const char *holder_name(struct arena *arena, const struct holder *holder);

/* "held by backup (pid 812)", "probably held by cat (pid 5) for reading", "held by readers" */
const char *holder_phrase(struct arena *arena, const struct subject *subject, bool ended);

/* ", taken in A, now asleep in B", or only " in B" */
const char *activity_phrase(struct arena *arena, const struct holder *holder);

/* ", taken in A", unless it was sampled in that function, which is then named once. */
const char *section_phrase(struct arena *arena, const struct holder *holder);

/* ", now throttled by ...", or with @ended ", mostly throttled by ..." */
const char *run_state_phrase(struct arena *arena, const struct holder *holder, bool ended);

/* What the site of a holder is: "taken", "let go" */
const char *site_verb(const struct holder *holder);

/* " (the lock's address is on its stack)", for one that is only likely */
const char *clues_phrase(struct arena *arena, const struct suspect *suspect);

/* The name of one LOCKMOD_CLUE_* bit for programs, or NULL after the last. */
const char *clue_name(unsigned int bit);

/* "SCHED_FIFO", or NULL */
const char *policy_name(const struct sched_state *sched);

/* "in cgroup /batch, child of cron (pid 3)", or NULL */
const char *family_phrase(struct arena *arena, const struct holder *holder);

#endif
