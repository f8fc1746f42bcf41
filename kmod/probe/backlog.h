/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The spinning waits that have ended, and whose holders are still to be found.
 *
 * A search reads the notes of every CPU, which is too slow for an end, since that holds the lock.
 * So the end of a stall, or of a wait in which a sample fell due, only copies the wait into a stub.
 * The stubs are finished in order, by one CPU at a time, in short pieces. Any CPU that begins to
 * spin does a piece: it has to wait anyway, and no note is overwritten without such a begin. If
 * none comes, the scheduler's tick or the drain does the work.
 */
#ifndef LM_BACKLOG_H
#define LM_BACKLOG_H

#include "store/waits.h"

struct lm_backlog {
	atomic_t stubs;		/* that are claimed and not finished */
	atomic_t next;		/* to be claimed */
	unsigned long busy;	/* a bit lock, on finishing them */
} ____cacheline_aligned;

extern struct lm_backlog lm_backlog;

static __always_inline bool lm_backlog_pending(void)
{
	return atomic_read(&lm_backlog.stubs);
}

/* These two run in an update. */
void lm_backlog_add(struct lm_cpu *cpu, struct lm_buffer *buffer, struct lm_wait *wait, u64 time,
		    bool aborted);
void lm_backlog_work(struct lm_buffer *buffer);

bool lm_backlog_flush(void);

int lm_backlog_init(void);
void lm_backlog_uninit(void);

#endif
