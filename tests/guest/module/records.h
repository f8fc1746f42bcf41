/* SPDX-License-Identifier: GPL-2.0 */
/* The module's own records of sleeps and disks, with no reader in between. */
#ifndef RECORDS_H
#define RECORDS_H

#include "request.h"

/* A ROW, SLEEP, BLOCKED or RUNNING. A stack is its functions' names, each between spaces. */
struct record {
	enum lockmod_record type;
	uint64_t values[LOCKMOD_ATTR_MAX + 1];	/* of the integers, and 1 for a flag */
	struct { uint32_t tid, tgid; } task, holder;
	const char *frames, *holder_frames, *holder_site;
	struct {
		const char *class, *path, *device, *cgroup, *server;
		uint64_t fs_dev, cgroup_id;
	} object;
	struct record *next;
};

#define VALUE(record, name) ((record)->values[LOCKMOD_A_##name])

/* Everything since the load. Strings are never NULL, and nothing is freed. */
struct record *read_records(void);

#define for_each_record(at, list) for (struct record *at = (list); at; at = at->next)

#endif
