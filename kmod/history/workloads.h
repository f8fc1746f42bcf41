/* SPDX-License-Identifier: GPL-2.0 */
/* All of this is under lm_mutex. */
#ifndef LM_WORKLOADS_H
#define LM_WORKLOADS_H

#include <linux/list.h>

#include "store/table.h"

#define LM_WORKLOADS		256
/* Enough for a reader to tell what a sleep waited for. A brief stack has as many. */
#define LM_WORKLOAD_FRAMES	8

/* One account of one cgroup. See LOCKMOD_REC_WORKLOAD. */
struct lm_workload {
	u64 epoch;			/* 0 if the entry is free */
	u64 time, stalled;
	unsigned long ips[LM_WORKLOAD_FRAMES];
	u8 nr;
	u8 account;			/* enum lockmod_account */
	char cgroup[LM_CGROUP_SIZE];	/* empty in the entry for all other cgroups */
	u64 digest;

	/* Private. */
	struct hlist_node node;
	u64 window_time, window_stalled;
	u64 active_at;			/* when it last gained enough to keep its place */
	u64 stalled_until;		/* the end of its last stall of over a window */
};

extern struct lm_workload lm_workloads[LM_WORKLOADS];

/* @table holds the window from @start to @now. */
void lm_workloads_add(struct lm_table *table, u64 start, u64 now);
void lm_workloads_init(u64 now);

#endif
