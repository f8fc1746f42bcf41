// SPDX-License-Identifier: GPL-2.0
/* How a store that is filling up asks the drain to close the window early. */
#include <linux/cache.h>
#include <linux/irq_work.h>

#include "store/hurry.h"

bool lm_tables_filling __read_mostly;
struct irq_work lm_filling_work;

/* Any context. */
void lm_tables_hurry(void)
{
	if (READ_ONCE(lm_tables_filling))
		return;
	WRITE_ONCE(lm_tables_filling, true);
	irq_work_queue(&lm_filling_work);
}
