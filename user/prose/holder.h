/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Phrases about a holder whose stacks are trimmed. They are raw bytes, constant or in the
 * arena. Those that begin with a comma or a space are empty if there is nothing to say.
 */
#ifndef LOCKMOD_PROSE_HOLDER_H
#define LOCKMOD_PROSE_HOLDER_H

#include "report/chains.h"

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
