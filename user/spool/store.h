/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the spool share. */
#ifndef LOCKMOD_SPOOL_STORE_H
#define LOCKMOD_SPOOL_STORE_H

#include "model/model.h"

/* The names of a spool's files. Anything else in its directory is none of our business. */
struct spool_file {
	char name[64];
	uint64_t number;	/* gives the order, since the clock may go back */
	uint64_t size;
	bool ours;		/* this user's, and as the spooler left it */
};

/* Oldest first. Begins as all zeroes. */
struct spool_files {
	struct spool_file *files;
	size_t nr;
};

/* A file that begins at the time @wall. */
struct spool_file spool_file_new(uint64_t number, uint64_t wall);

/* Replaces @list with what is in the directory @dir. Returns 0 or -errno. */
int spool_files_list(struct spool_files *list, int dir);
void spool_files_free(struct spool_files *list);

/* The spooler's directory: its lock, its limit, and the file that is being written. */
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

/* A spooler begins with the module's history, part of which an earlier one may have saved. */

/* How far the spool goes. Begins as all zeroes. */
struct resume {
	const struct origin *origin;	/* of its last batch, or NULL */
	uint64_t covered, now;		/* the last window's end, and the last snapshot */
	uint64_t serials[NR_WAIT_CLASSES];	/* of the last stall and sleep */
	bool lost;			/* a window was partly saved, so the rest of it is not */

	/* Private: the parts of the last batch. */
	struct window window;
	struct snapshot snapshot;
	struct wait *waits;
};

void resume_find(struct resume *resume, int dir, const struct spool_files *list);

/* Takes out of @batch what the spool has. Returns false if that is all of it. */
bool resume_apply(struct resume *resume, struct batch *batch);
void resume_free(struct resume *resume);

#endif
