/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The records that tables and windows are made of.
 *
 * Records lie end to end in one piece of memory, and name each other by "refs":
 * byte offsets from its base, with 0 for none. A table and a window each hold all
 * that their rows refer to, so nothing is counted or collected: they go as a whole.
 *
 * A record is identified by a 64-bit digest of its contents. Looking one up is
 * then a single comparison, whatever the depth of the stack, and rows move between
 * tables without their parts being compared. Two of a window's n records collide
 * with a probability of about n^2 / 2^65.
 */
#ifndef LM_RECORD_H
#define LM_RECORD_H

#include <linux/string.h>

#include "lib/params.h"
#include "lib/stats.h"

/* The kinds below LOCKMOD_NR_ROW_KINDS are rows. */
enum {
	LM_REC_STACK = LOCKMOD_NR_ROW_KINDS,
	LM_REC_THREAD,
	LM_REC_PROCESS,
	LM_REC_HISTOGRAM,
	LM_REC_OBJECT,
	/* These two never leave their table. */
	LM_REC_CONTEXT,
	LM_REC_NAME,
};

struct lm_rec {
	u64 digest;
	u16 size;	/* a multiple of 8; 0 ends the records */
	u8 kind;
	u32 packed;	/* for pack.c: the ref of its copy */
};

/* The kernel's unwinder starts with our own frames. */
#define LM_OWN_FRAMES	6
#define LM_MAX_FRAMES	(LM_MAX_DEPTH + LM_LOCK_FRAMES + LM_OWN_FRAMES)

/*
 * Return addresses, innermost first. An interrupted instruction is stored plus one,
 * so that the byte before each address is in the right function. Where there are
 * many of these, only lm_stack_room() bytes of each are allocated.
 */
struct lm_stack {
	struct lm_rec rec;
	unsigned long ips[LM_MAX_FRAMES];
};

#define LM_COMM_SIZE	16

struct lm_task {
	u64 start;
	union {
		char comm[LM_COMM_SIZE];
		u64 comm_words[2];
	};
	u32 tid, tgid, pid_ns, ns_tid, ns_tgid;
};

struct lm_thread {
	struct lm_rec rec;
	struct lm_task task;
};

#define LM_CGROUP_SIZE	384

/* A process, as far as it is in one cgroup. The record ends with the path. */
struct lm_process {
	struct lm_rec rec;
	struct lm_task leader;
	u64 cgroup_id;
	u32 reapers[LOCKMOD_MAX_REAPERS];
	char parent_comm[LM_COMM_SIZE];
	u32 parent_tgid, unused;
	char cgroup[LM_CGROUP_SIZE];
};

#define LM_OBJECT_TEXT 192

/* The object that a lock is part of. The record ends with the text. */
struct lm_object {
	struct lm_rec rec;
	/* Two words that change if the memory is reused, one if a path does, and what they held. */
	const u32 *guards[3];
	u32 values[3];
	u32 tgid;
	u64 id, inode, cgroup_id;
	u32 fs_dev;
	u8 class;		/* its line in lockmod_classes.h, or an enum lm_object_class */
	bool frozen;
	char fs_type[26], device[32];
	char text[LM_OBJECT_TEXT];	/* a path, or the name of a process or of a cgroup */
};

/* A record of any other size would misalign the rows after it, to which CPUs add atomically. */
static_assert(offsetof(struct lm_process, cgroup) % sizeof(u64) == 0);
static_assert(offsetof(struct lm_object, text) % sizeof(u64) == 0);

/* Who waits, where, and behind whom at first: the parts of a row that are not about its lock. */
struct lm_context {
	struct lm_rec rec;
	u32 stack, process, thread, holder;
	u32 rows[2];	/* for the drain: the STACK and the THREAD row that it last folded into */
	bool brief;	/* the stack ends at the caller */
};

/* In a window, only the buckets from that of the row's min to that of its max. */
struct lm_histogram {
	struct lm_rec rec;
	u64 buckets[LOCKMOD_NR_BUCKETS];
};

/* The small dimensions of a wait, which hash as one word. */
union lm_traits {
	struct {
		u8 type, class, reason;
		u8 evidence : 4, run_state : 4;	/* in blame only */
		u32 cpu;
	};
	u64 word;
};

/* What only rows of blame and of sleeps have. */
struct lm_row_blame {
	u32 holder_process, holder_site;
	u64 hold_time, hold_max;
};

struct lm_row {
	struct lm_rec rec;
	unsigned long lock;	/* or the dev_t of a disk */
	union lm_traits traits;
	u32 stack, process, thread, holder, holder_stack, object;
	u32 histogram;	/* if none, lm_stats_spread() stands in */
	struct lm_stats stats;
	struct lm_row_blame blame[];
};

static inline bool lm_rec_is_row(const struct lm_rec *rec)
{
	return rec->kind < LOCKMOD_NR_ROW_KINDS;
}

static inline bool lm_kind_is(unsigned int kind, enum lockmod_measure measure)
{
	return lockmod_rows[kind].measure == measure;
}

static inline bool lm_kind_has_blame(unsigned int kind)
{
	return lm_kind_is(kind, LOCKMOD_MEASURE_BLAME) || kind == LOCKMOD_ROW_SLEEP ||
	       kind == LOCKMOD_ROW_SLEEP_WAKER;
}

static inline size_t lm_row_size(unsigned int kind)
{
	return sizeof(struct lm_row) + (lm_kind_has_blame(kind) ? sizeof(struct lm_row_blame) : 0);
}

static inline void *lm_deref(void *base, u32 ref)
{
	return ref ? base + ref : NULL;
}

#define LM_MIX_A	0x9e3779b97f4a7c15ULL
#define LM_MIX_B	0xc2b2ae3d27d4eb4fULL
#define LM_MIX_C	0x165667b19e3779f9ULL

/* Folding the full product lets each bit of either word reach every bit. */
static __always_inline u64 lm_mix(u64 a, u64 b)
{
	unsigned __int128 product = (unsigned __int128)(a ^ LM_MIX_A) * (b ^ LM_MIX_B);

	return (u64)product ^ (u64)(product >> 64);
}

/* Return addresses differ in their low bits, so one multiplication mixes them. */
static __always_inline u64 lm_mix_frame(u64 digest, unsigned long ip)
{
	return (digest + ip) * LM_MIX_A;
}

static __always_inline u64 lm_row_digest(unsigned int kind, union lm_traits traits,
					 unsigned long lock, u64 stack, u64 waiter, u64 holder,
					 u64 holder_stack)
{
	return lm_mix(lock ^ stack, traits.word ^ waiter) + holder +
	       (holder_stack + kind) * LM_MIX_C;
}

/* A time, less an earlier one. The fast clock can step back a little. */
static __always_inline u64 lm_elapsed(u64 from, u64 to)
{
	return (s64)(to - from) > 0 ? to - from : 0;
}

static inline unsigned int lm_stack_depth(const struct lm_stack *stack)
{
	return (stack->rec.size - sizeof(stack->rec)) / sizeof(stack->ips[0]);
}

static inline size_t lm_stack_room(void)
{
	return sizeof(struct lm_rec) + (lm_params.frames + LM_OWN_FRAMES) * sizeof(long);
}

/* Completes a stack whose first @nr addresses are in place. An empty one has digest 0. */
static inline void lm_stack_seal(struct lm_stack *stack, unsigned int nr)
{
	u64 digest = 0;
	unsigned int i;

	for (i = 0; i < nr; i++)
		digest = lm_mix_frame(digest, stack->ips[i]);
	stack->rec.digest = digest;
	stack->rec.size = sizeof(stack->rec) + nr * sizeof(stack->ips[0]);
	stack->rec.kind = LM_REC_STACK;
}

/* It is never called. An address in it is the last frame of a stack that ends at the caller. */
void lm_frames_not_sampled(void);

#define LM_BRIEF_MARK ((unsigned long)lm_frames_not_sampled + 1)

/* The most frames that come before the mark. Every stack has room for them. */
#define LM_BRIEF_FRAMES (LM_LOCK_FRAMES + LM_OWN_FRAMES)

/* Completes a stack whose frames up to @end are in place, and have @digest. */
static __always_inline void lm_stack_end_brief(struct lm_stack *stack, unsigned long *end, u64 digest)
{
	*end++ = LM_BRIEF_MARK;
	stack->rec.digest = lm_mix_frame(digest, LM_BRIEF_MARK);
	stack->rec.size = (void *)end - (void *)stack;
	stack->rec.kind = LM_REC_STACK;
}

static inline bool lm_stack_is_brief(const struct lm_stack *stack)
{
	return stack->rec.digest && stack->ips[lm_stack_depth(stack) - 1] == LM_BRIEF_MARK;
}

static inline void lm_stack_copy(struct lm_stack *to, const struct lm_stack *from)
{
	/* If @from may be changing, the caller checks for that and discards the copy. */
	data_race(memcpy(to, from, lm_stack_room()));
}

#endif
