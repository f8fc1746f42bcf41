/* SPDX-License-Identifier: GPL-2.0 */
/* One verdict on many hosts, whose batches come one host after the other. */
#ifndef LOCKMOD_FLEET_H
#define LOCKMOD_FLEET_H

#include "why/verdict.h"

struct fleet;

/* Takes the filter from @view. Only the worst @max_causes are kept, and the rest are counted. */
struct fleet *fleet_new(const struct view *view, size_t max_causes);
void fleet_add(struct fleet *fleet, const struct batch *batch);

/* Ends the present host. The caller may complete the causes of its verdict before the next call. */
struct why *fleet_judge_host(struct fleet *fleet);

/* No batch may follow. The result lasts as long as @fleet. */
const struct why *fleet_verdict(struct fleet *fleet);
void fleet_free(struct fleet *fleet);

#endif
