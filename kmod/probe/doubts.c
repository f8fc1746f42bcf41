// SPDX-License-Identifier: GPL-2.0
#include <linux/cache.h>

#include "probe/doubts.h"

#define MAX_DOUBTS 8

atomic_t lm_nr_doubts __read_mostly;
static unsigned long doubts[MAX_DOUBTS] __read_mostly;

/* The step that went wrong is that from the last frame on which the two agree. */
void lm_doubts_add(const struct lm_stack *walked, const struct lm_stack *truth)
{
	unsigned int nr = min(lm_stack_depth(walked), lm_stack_depth(truth)), last = 0, slot;

	while (last + 1 < nr && walked->ips[last + 1] == truth->ips[last + 1])
		last++;
	slot = atomic_fetch_inc(&lm_nr_doubts);
	if (slot < MAX_DOUBTS)
		WRITE_ONCE(doubts[slot], walked->ips[last]);
}

bool __lm_is_doubted(const struct lm_stack *walked)
{
	unsigned int nr = atomic_read(&lm_nr_doubts), i;

	if (nr > MAX_DOUBTS)
		return true;
	while (nr--) {
		unsigned long doubt = READ_ONCE(doubts[nr]);

		for (i = 0; i < lm_stack_depth(walked); i++)
			if (walked->ips[i] == doubt)
				return true;
	}
	return false;
}
