/* SPDX-License-Identifier: GPL-2.0 */
/* Who waits for whom. Each node has at most one successor, given as an index. */
#ifndef LOCKMOD_GRAPH_H
#define LOCKMOD_GRAPH_H

#include "model/model.h"

#define NO_NODE SIZE_MAX

/* For each open wait, the one in which its holder is stuck. The caller frees the array. */
size_t *graph_of_waits(const struct wait *waits, size_t nr);

/* Returns one node of each cycle, and their number. The caller frees the array. */
size_t *graph_cycles(const size_t *next, size_t nr, size_t *nr_cycles);

#endif
