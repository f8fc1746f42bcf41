// SPDX-License-Identifier: GPL-2.0
/* Chooses the waits that are described: see budget.h. */
#include "store/budget.h"

/* How far a CPU may be ahead of its budget before a storm, and as much again within one. */
#define BURST_SHIFT	30
#define BURST_NS	BIT_ULL(BURST_SHIFT)
/* Across the second of those, the quantum doubles 32 times, from 1 << QUANTUM_SHIFT ns. */
#define DOUBLING_SHIFT	(BURST_SHIFT - 5)
#define QUANTUM_SHIFT	7
#define MAX_WEIGHT	BIT(20)

/* Each countdown takes its next wait, so that every window has samples of every busy caller. */
static void restart_countdowns(struct lm_budget *budget)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(budget->countdowns); i++) {
		budget->countdowns[i].left = 0;
		budget->countdowns[i].weight = 1;
	}
}

/* Without room in @table for descriptions, a CPU is in a storm whatever its budget. */
bool lm_budget_review(struct lm_budget *budget, struct lm_table *table)
{
	budget->now = ktime_get_mono_fast_ns();
	if (!lm_params.detail_ns ||
	    (lm_table_takes_descriptions(table) &&
	     lm_rate_take(&budget->detail, budget->now, lm_params.detail_ns, BURST_NS))) {
		budget->storm = false;
		return true;
	}
	if (budget->generation != table->generation)
		restart_countdowns(budget);
	budget->generation = table->generation;
	budget->storm = true;
	return false;
}

/* The waiting that one sample is to stand for. */
static u64 quantum(struct lm_budget *budget)
{
	u64 over = min(lm_elapsed(budget->now + BURST_NS, budget->detail.paid_at), BURST_NS);
	u64 fraction = over % BIT(DOUBLING_SHIFT) >> (DOUBLING_SHIFT - QUANTUM_SHIFT);

	return (BIT(QUANTUM_SHIFT) + fraction) << (over >> DOUBLING_SHIFT);
}

/*
 * The waits before the next sample, if each has one chance in @weight. A geometric gap has no
 * memory, so a window may end anywhere in it. The logarithm is linear between powers of two,
 * which gives it a mean of 3/2.
 */
static u32 draw_gap(u32 weight)
{
	u32 random = lm_random_below(U32_MAX) + 1;
	u64 logarithm = ((32 - __fls(random)) << 16) - (((u64)random << 16 >> __fls(random)) - BIT(16));

	return weight > 1 ? logarithm * (2 * weight - 1) / 3 >> 16 : 0;
}

/* Restarts a @countdown that has run out. Returns the weight of this wait, or 0 if it is refused. */
u32 lm_budget_take_sample(struct lm_budget *budget, struct lm_countdown *countdown)
{
	u64 next = countdown->typical ? div64_u64(quantum(budget), countdown->typical) : 1;
	u32 weight = countdown->weight;

	countdown->weight = clamp_t(u64, next, 1, MAX_WEIGHT);
	countdown->left = draw_gap(countdown->weight);
	return lm_rate_take(&budget->detail, budget->now, lm_params.detail_ns, 2 * BURST_NS) ?
	       weight : 0;
}

/* A sample has ended, after @time. */
void lm_budget_sampled(struct lm_budget *budget, unsigned int countdown, u64 time)
{
	struct lm_countdown *count = &budget->countdowns[countdown];

	count->typical = count->typical ? (3 * count->typical + time) / 4 ?: 1 : time;
}
