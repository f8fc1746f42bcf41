/* SPDX-License-Identifier: GPL-2.0 */
/* The names of a spool's files. Anything else in its directory is none of our business. */
#ifndef LOCKMOD_SPOOL_FILES_H
#define LOCKMOD_SPOOL_FILES_H

#include <stdbool.h>

#include "util/macros.h"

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

#endif
