// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "spool/store.h"

#define MIN_FILES	16
#define MAX_FILE_SIZE	(UINT64_C(4) << 20)
#define BLOCK		4096

/* A file system is nearly full with less than both of these free. */
#define RESERVE_SHARE	20
#define RESERVE_SIZE	(UINT64_C(1) << 30)

/* A hang leaves this part of the spool to the time before it, and then to the time after it. */
#define SPARED_SHARE	4

static uint64_t in_blocks(uint64_t size)
{
	return (size + BLOCK - 1) / BLOCK * BLOCK;
}

static bool is_deleted(int fd)
{
	struct stat info;

	return !fstat(fd, &info) && !info.st_nlink;
}

static int take_directory(struct store *store)
{
	bool made = !mkdir(store->path, 0700);
	int dir, parent, error;

	if (!made && errno != EEXIST)
		return -errno;
	dir = open(store->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (dir < 0)
		return -errno;
	if (faccessat(dir, ".", W_OK, AT_EACCESS) || flock(dir, LOCK_EX | LOCK_NB)) {
		error = -errno;
		close(dir);
		return error;
	}
	parent = made ? openat(dir, "..", O_RDONLY | O_CLOEXEC) : -1;
	if (parent >= 0) {
		fsync(parent);
		close(parent);
	}
	if (store->dir >= 0)
		close(store->dir);
	store->dir = dir;
	return 0;
}

int store_open(struct store *store, const char *path, uint64_t limit)
{
	*store = (struct store){
		.path = path,
		.limit = limit,
		.file_size = min_u64(limit / MIN_FILES, MAX_FILE_SIZE),
		.dir = -1,
		.fd = -1,
	};
	return take_directory(store) ?: spool_files_list(&store->list, store->dir);
}

static int begin_file(struct store *store, uint64_t wall)
{
	struct spool_files *list = &store->list;
	int error = is_deleted(store->dir) ? take_directory(store) : 0;
	struct spool_file file;

	error = error ?: spool_files_list(list, store->dir);
	if (error)
		return error;
	file = spool_file_new(list->nr ? list->files[list->nr - 1].number + 1 : 1, wall);
	store->fd = openat(store->dir, file.name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (store->fd < 0)
		return -errno;
	store->number = file.number;
	/* Some file systems cannot sync a directory, and the data matters more. */
	fsync(store->dir);
	return 0;
}

/*
 * The spool does not take the last of a disk: it stops growing. It does not shrink, though,
 * or whatever is filling the disk would wipe out the evidence.
 */
static uint64_t present_limit(struct store *store, uint64_t used)
{
	struct statvfs info;

	if (fstatvfs(store->dir, &info) || info.f_bavail >= info.f_blocks / RESERVE_SHARE ||
	    (uint64_t)info.f_bavail * info.f_frsize >= RESERVE_SIZE)
		store->ceiling = 0;
	else if (!store->ceiling)
		store->ceiling = min_u64(used + store->file_size, store->limit);
	return store->ceiling ?: store->limit;
}

/* Of the spooler's own files from the number @first on, and an open file of @size. */
static uint64_t used_from(const struct spool_files *list, uint64_t first, size_t size)
{
	uint64_t used = in_blocks(size);

	for (size_t i = 0; i < list->nr; i++)
		if (list->files[i].ours && list->files[i].number >= first)
			used += in_blocks(list->files[i].size);
	return used;
}

/*
 * Deletes files from the number @first on, until @used is within @limit. The newest goes only for
 * the real limit's sake.
 */
static int delete_from(struct store *store, uint64_t first, uint64_t used, uint64_t limit)
{
	struct spool_files *list = &store->list;

	for (size_t i = 0; i < list->nr; i++) {
		struct spool_file *file = &list->files[i];

		if (used <= (i + 1 < list->nr ? limit : store->limit))
			break;
		if (!file->ours || file->number < first)
			continue;
		if (unlinkat(store->dir, file->name, 0) && errno != ENOENT)
			return -errno;
		used -= in_blocks(file->size);
		file->ours = false;
	}
	return 0;
}

/* For an open file of @size. A hang that outgrows its share keeps its first two files. */
static int make_room(struct store *store, size_t size)
{
	const struct spool_files *list = &store->list;
	uint64_t limit = present_limit(store, used_from(list, 0, size));
	int error = 0;

	if (store->onset)
		error = delete_from(store, store->onset + 2, used_from(list, store->onset, size),
				    limit - limit / SPARED_SHARE);
	return error ?: delete_from(store, 0, used_from(list, 0, size), limit);
}

static int write_rest(struct store *store, const char *data, size_t size)
{
	while (store->written < size) {
		ssize_t done = pwrite(store->fd, data + store->written, size - store->written,
				      store->written);

		if (done <= 0)
			return done ? -errno : -EIO;
		store->written += done;
	}
	return 0;
}

int store_write(struct store *store, uint64_t wall, const char *data, size_t size, bool sync)
{
	int error;

	if (in_blocks(size) > store->limit)
		return -E2BIG;
	if (store->fd >= 0 && is_deleted(store->fd))
		store_finish(store);
	error = store->fd < 0 ? begin_file(store, wall) : 0;
	/* In steps, so that a disk that takes nothing costs no old files. */
	while (!error && store->written < size) {
		size_t step = min_u64(size, in_blocks(store->written + store->file_size / MIN_FILES));

		error = make_room(store, step) ?: write_rest(store, data, step);
	}
	if (error || !sync || store->synced == size)
		return error;
	if (fdatasync(store->fd)) {
		/* The kernel forgets pages that it failed to write. */
		store->written = store->synced;
		return -errno;
	}
	store->synced = size;
	return 0;
}

void store_finish(struct store *store)
{
	if (store->fd >= 0)
		close(store->fd);
	store->fd = -1;
	store->written = 0;
	store->synced = 0;
}

void store_close(struct store *store)
{
	store_finish(store);
	close(store->dir);
	spool_files_free(&store->list);
}
