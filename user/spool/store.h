/* SPDX-License-Identifier: GPL-2.0 */
/* The spooler's directory: its lock, its limit, and the file that is being written. */
#ifndef LOCKMOD_SPOOL_STORE_H
#define LOCKMOD_SPOOL_STORE_H

#include "spool/files.h"

struct store {
	const char *path;
	uint64_t limit;
	uint64_t file_size;		/* at which a file should be finished */
	int dir;
	struct spool_files list;	/* without the open file */
	uint64_t number;		/* of the file that was last begun */
	uint64_t onset;			/* that of the file where a hang began, while it lasts; or 0 */

	/* Private. */
	int fd;				/* -1 between files */
	size_t written, synced;
	uint64_t ceiling;		/* the limit while the file system is nearly full; else 0 */
};

/* These return 0 or -errno. -EWOULDBLOCK means that another spooler has the directory. */
int store_open(struct store *store, const char *path, uint64_t limit);

/*
 * Makes the open file, or a new one for the time @wall, hold @data, which may only have grown
 * since the last call. It can be called again after any error but -E2BIG.
 */
int store_write(struct store *store, uint64_t wall, const char *data, size_t size, bool sync);

/* The next write begins a new file. */
void store_finish(struct store *store);
void store_close(struct store *store);

#endif
