// SPDX-License-Identifier: GPL-2.0
/*
 * Totals by caller for monitoring, which must never go down. The history cannot give
 * them, since it folds as it ages.
 *
 * Evicting one entry would lower the sum of its function, so none ever is. Instead a
 * full table starts over as a new epoch, though not more often than LM_LONG_AGO.
 */
#include <linux/ktime.h>

#include "history/callers.h"
#include "lib/code.h"

#define MAX_USED (LM_CALLERS * 3 / 4)

struct lm_caller lm_callers[LM_CALLERS];
u64 lm_callers_epoch;

static unsigned int used;

void lm_callers_reset(void)
{
	memset(lm_callers, 0, sizeof(lm_callers));
	lm_callers_epoch = ktime_get_ns();
	used = 0;
}

/* The entry with @digest, or the free one for it. Readers see the order, so it is keyed. */
static struct lm_caller *find(u64 digest)
{
	unsigned int i = lm_address_id(digest) % LM_CALLERS;

	while (lm_callers[i].digest && lm_callers[i].digest != digest)
		i = (i + 1) % LM_CALLERS;
	return &lm_callers[i];
}

void lm_callers_add(unsigned int type, const struct lm_stack *stack, const struct lm_stats *stats)
{
	struct lm_caller *caller;
	unsigned int nr, i;
	u64 digest = type;

	if (!stack)
		return;
	nr = min_t(unsigned int, lm_stack_depth(stack), LM_CALLER_FRAMES);
	for (i = 0; i < nr; i++)
		digest = lm_mix_frame(digest, stack->ips[i]);
	digest |= 1;

	caller = find(digest);
	if (!caller->digest) {
		if (used == MAX_USED) {
			if (ktime_get_ns() - lm_callers_epoch < LM_LONG_AGO * lm_params.window_ns)
				return;
			lm_callers_reset();
			caller = find(digest);
		}
		used++;
		*caller = (struct lm_caller){ .digest = digest, .type = type, .nr = nr };
		memcpy(caller->ips, stack->ips, nr * sizeof(caller->ips[0]));
	}
	caller->count += stats->count;
	caller->time = lm_add_saturating(caller->time, stats->time);
}
