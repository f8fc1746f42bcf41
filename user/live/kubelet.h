/* SPDX-License-Identifier: GPL-2.0 */
/* The names of this machine's pods and their containers. */
#ifndef LOCKMOD_KUBELET_H
#define LOCKMOD_KUBELET_H

#include "model/model.h"
#include "util/detached.h"
#include "util/map.h"

/* Begins as all zeroes. */
struct kubelet {
	struct map pods, containers;	/* names, by UID and by id */
	struct detached scan;
	size_t parsed;			/* of the scan's output */
	uint64_t next_scan;
};

/* Sets the names that can be found for @process, as copies in @arena. It never waits long. */
void kubelet_name(struct kubelet *kubelet, struct arena *arena, struct process *process);
void kubelet_free(struct kubelet *kubelet);

#endif
