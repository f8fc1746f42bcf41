/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the times at which the selected tasks waited notably, for any kind of resource. */
#ifndef LOCKMOD_EPISODES_H
#define LOCKMOD_EPISODES_H

#include "why/victim.h"

/* A pause of this length ends an incident. */
#define LONGEST_PAUSE	(5 * NSEC_PER_SEC)

/* Edges of one boot. */
struct episode {
	struct edge_set edges;
	enum { EPISODE_STEADY, EPISODE_BURST, EPISODE_HANG } kind;
	enum severity severity;
};

struct episodes {
	struct episode *all;
	size_t nr;
};

struct episodes episodes_find(struct arena *arena, const struct graph *graph);

#endif
