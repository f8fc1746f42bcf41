// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "spool/spool.h"
#include "spool/store.h"
#include "util/units.h"

struct spool_file spool_file_new(uint64_t number, uint64_t wall)
{
	struct spool_file file = { .number = number, .ours = true };
	scoped_arena arena = {};

	snprintf(file.name, sizeof(file.name), "lockmod-%08" PRIu64 "-%s.jsonl.gz", number,
		 wall_format(&arena, wall, "%Y%m%dT%H%M%SZ", gmtime_r));
	return file;
}

/* A file that somebody has unpacked is still read, but is theirs. */
static bool recognise(struct spool_file *file, int dir, const char *name)
{
	char number[19], day[9], hour[7];
	struct stat info;
	int end = 0;

	if (sscanf(name, "lockmod-%18[0-9]-%8[0-9]T%6[0-9]Z.jsonl%n", number, day, hour, &end) != 3 ||
	    !end || (name[end] && strcmp(name + end, ".gz")) ||
	    fstatat(dir, name, &info, AT_SYMLINK_NOFOLLOW) || !S_ISREG(info.st_mode))
		return false;
	*file = (struct spool_file){ .size = info.st_size,
				     .ours = name[end] && info.st_uid == geteuid() };
	memcpy(file->name, name, strlen(name));
	return parse_number(number, 10, &file->number);
}

static int compare_files(const void *left, const void *right)
{
	const struct spool_file *a = left, *b = right;

	return compare_u64(a->number, b->number) ?: strcmp(a->name, b->name);
}

int spool_files_list(struct spool_files *list, int dir)
{
	int fd = openat(dir, ".", O_RDONLY | O_CLOEXEC), error;
	DIR *stream = fd < 0 ? NULL : fdopendir(fd);
	struct spool_file file;
	struct dirent *entry;

	if (!stream) {
		error = -errno;
		if (fd >= 0)
			close(fd);
		return error;
	}
	spool_files_free(list);
	for (errno = 0; (entry = readdir(stream)); errno = 0)
		if (recognise(&file, dir, entry->d_name))
			*array_push(list->files, list->nr) = file;
	error = -errno;
	closedir(stream);
	array_sort(list->files, list->nr, sizeof(*list->files), compare_files);
	return error;
}

void spool_files_free(struct spool_files *list)
{
	free(list->files);
	*list = (struct spool_files){};
}

bool spool_recognise(const char *path)
{
	struct spool_files list __cleanup(spool_files_free) = {};
	int dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (dir < 0)
		return false;
	spool_files_list(&list, dir);
	close(dir);
	return list.nr;
}
