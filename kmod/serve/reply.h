/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Encodes the records of lockmod.h. Those from the history need lm_mutex.
 *
 * Each lm_reply_*() adds one record, after the symbols that it needs. It returns false
 * if the buffer is full, and can then be repeated on the next one.
 */
#ifndef LM_REPLY_H
#define LM_REPLY_H

#include <net/genetlink.h>

#include "history/callers.h"
#include "history/drain.h"
#include "history/workloads.h"
#include "lib/detail.h"
#include "serve/symbols.h"

struct lm_reply {
	struct sk_buff *skb;
	struct netlink_callback *cb;
	const struct genl_family *family;
	bool addresses, sleep_rows;

	/* Symbols sent so far. Forgetting one only means sending it again. */
	unsigned long code_generation;
	unsigned int next_way;
	unsigned long sent[2048];
	struct lm_symbol symbol;
};

struct lm_status {
	struct lm_lifetime lifetime;
	u64 instance, start_wall, stall_serial, sleep_serial, left_out;
	pid_t reader;
	bool late;
};

/* Later replies give the current task LOCKMOD_TASK_CLIENT. */
void lm_reply_remember_client(void);

bool lm_reply_status(struct lm_reply *reply, const struct lm_status *status);
bool lm_reply_anchor(struct lm_reply *reply, unsigned long address);
bool lm_reply_total(struct lm_reply *reply, unsigned int type, const struct lm_tally *tally);
bool lm_reply_window(struct lm_reply *reply, const struct lm_span *span);
bool lm_reply_record(struct lm_reply *reply, struct lm_rec *rec);
bool lm_reply_commit(struct lm_reply *reply);
bool lm_reply_caller(struct lm_reply *reply, const struct lm_caller *caller);
bool lm_reply_workload(struct lm_reply *reply, const struct lm_workload *workload);
bool lm_reply_define(struct lm_reply *reply, const struct lm_detail *detail);
bool lm_reply_detail(struct lm_reply *reply, enum lockmod_record kind,
		     const struct lm_detail *detail);
bool lm_reply_suspect(struct lm_reply *reply, const struct lm_detail *detail, u32 clues);

#endif
