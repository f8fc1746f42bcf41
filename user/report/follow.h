/* SPDX-License-Identifier: GPL-2.0 */
/* Picks out each long wait once, whether it is first seen open or as a stall. */
#ifndef LOCKMOD_FOLLOW_H
#define LOCKMOD_FOLLOW_H

#include "report/waits.h"

/* Begins as all zeroes. */
struct follower {
	struct wait_list open, ended;	/* what is new in the last snapshot */

	/* Private: the open waits that were picked, in two generations. */
	struct map recent, older;
	uint64_t generation_start;
};

void follower_update(struct follower *follower, const struct view *view, const struct batch *batch);
void follower_free(struct follower *follower);

#endif
