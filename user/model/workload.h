/* SPDX-License-Identifier: GPL-2.0 */
/* The names by which operators know a process: its pod, its container and its systemd unit. */
#ifndef LOCKMOD_WORKLOAD_H
#define LOCKMOD_WORKLOAD_H

#include "model/model.h"
#include "util/alloc.h"

/* The first that a process has is the name of its workload. */
enum workload_kind {
	WORKLOAD_POD,
	WORKLOAD_CONTAINER,
	WORKLOAD_UNIT,
	WORKLOAD_CGROUP,
	NR_WORKLOAD_KINDS
};

/* What a process lacks is NULL. The rest lasts as long as it does, or until intern_collect(). */
struct workload {
	enum workload_kind kind;
	const char *names[NR_WORKLOAD_KINDS];	/* a short id stands in for an unknown name */
	const char *pod_uid, *container_id;	/* as the kubelet spells them */
};

/* @process may be NULL. */
struct workload workload_of(const struct process *process);

const char *workload_kind_name(enum workload_kind kind);

/* As in captures. */
const char *account_name(unsigned int account);

/* Whether @name is that of its pod, container or unit, or 12 digits or more of the container's id. */
bool workload_is_named(const struct process *process, const char *name);

/* "pod shop/db-0, container postgres", "unit cron.service", "cgroup /batch"; NULL for the root. */
const char *workload_phrase(struct arena *arena, const struct process *process);

#endif
