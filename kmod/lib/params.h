/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_PARAMS_H
#define LM_PARAMS_H

#include <linux/gfp.h>

#define LM_MAX_DEPTH	64
/* Tracing and locking functions that may lie between a probe and the caller. */
#define LM_LOCK_FRAMES	6
/* What is old, in windows: an hour, unless a test speeds time up. */
#define LM_LONG_AGO	3600

/* Constant from lm_params_init() on. */
struct lm_params {
	unsigned int cpu_table_kb, fold_table_kb, history_kb, max_waits;
	unsigned int stack_depth, window_ms, sample_hz, stall_ms, log_ms, unwind_check;
	unsigned int detail_hz;
	bool unwind_cache, wake_probe, sleep_probe, tick_probe, bio_probe, dirty_probe;

	unsigned int frames;
	u64 window_ns, stall_ns, sample_ns, sleep_ns;
	u64 detail_ns;		/* between the waits that a CPU describes; 0 for all */
};

extern struct lm_params lm_params;
extern unsigned int lm_family_id;

int lm_params_init(void);

/* An allocation that fails rather than have a process killed. */
#define LM_GFP (GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN)

/* Zeroed memory that counts towards memory_kb. Free it with vfree(). */
void *lm_alloc(size_t size, int node);

#endif
