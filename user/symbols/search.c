// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "symbols/error.h"
#include "symbols/search.h"

#define KERNEL_NAME	"vmlinux"
#define MAX_DEPTH	24

struct candidate {
	const char *path;
	struct candidate *next;
};

struct search_root {
	const char *path;
	bool indexed;
	struct map candidates;	/* by the name of the module, or KERNEL_NAME */
};

/* Turns a file's name into that of what it may hold, and returns the length; or 0. */
static size_t subject_of(char *name)
{
	static const char *const endings[] = { ".ko", ".ko.xz", ".ko.zst", ".ko.gz", ".ko.debug" };
	size_t len = strcspn(name, ".");

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		if (strcmp(name + len, endings[i]))
			continue;
		for (char *dash = name; (dash = strchr(dash, '-'));)
			*dash = '_';
		return len;
	}
	return strncmp(name, KERNEL_NAME, strlen(KERNEL_NAME)) ? 0 : strlen(KERNEL_NAME);
}

static void add_candidate(struct map *candidates, const char *path, char *name)
{
	size_t len = subject_of(name);
	struct candidate *candidate;
	struct map_entry *entry;

	if (!len)
		return;
	entry = map_entry(candidates, name, len);
	candidate = arena_alloc(&candidates->arena, sizeof(*candidate));
	candidate->path = arena_strdup(&candidates->arena, path);
	candidate->next = entry->value;
	entry->value = candidate;
}

/* Links to directories are not followed: those in /lib/modules lead to whole source trees. */
static void index_directory(struct map *candidates, const char *path, int depth)
{
	DIR *dir = depth < MAX_DEPTH ? opendir(path) : NULL;
	struct dirent *entry;

	if (!dir)
		return;
	while ((entry = readdir(dir))) {
		struct stat status;
		char *child;

		if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..") ||
		    !strcmp(entry->d_name, ".build-id") || !strcmp(entry->d_name, ".git"))
			continue;
		child = xasprintf("%s/%s", path, entry->d_name);
		if (entry->d_type == DT_DIR || (entry->d_type == DT_UNKNOWN &&
						!lstat(child, &status) && S_ISDIR(status.st_mode)))
			index_directory(candidates, child, depth + 1);
		else
			add_candidate(candidates, child, entry->d_name);
		free(child);
	}
	closedir(dir);
}

static struct image *try_file(const char *path, struct wanted *wanted)
{
	char error[SYMBOLS_ERROR_SIZE];
	struct image *image = image_open(path, error);
	struct stat status;

	if (!image) {
		if (!wanted->near_miss[0] && !stat(path, &status))
			snprintf(wanted->near_miss, sizeof(wanted->near_miss), "%s", error);
		return NULL;
	}
	if (!image->build_id || strcmp(image->build_id, wanted->build_id)) {
		if (!wanted->near_miss[0])
			snprintf(wanted->near_miss, sizeof(wanted->near_miss),
				 "%s is from another build", path);
	} else if (!image->has_dwarf) {
		snprintf(wanted->near_miss, sizeof(wanted->near_miss), "%s is stripped", path);
	} else {
		return image;
	}
	image_close(image);
	return NULL;
}

static struct image *try_and_free(char *path, struct wanted *wanted)
{
	struct image *image = try_file(path, wanted);

	free(path);
	return image;
}

static struct image *search_root(struct search_root *root, struct wanted *wanted)
{
	const char *name = wanted->module ?: KERNEL_NAME, *id = wanted->build_id;
	const struct candidate *candidate;
	struct image *image;

	image = try_and_free(xasprintf("%s/.build-id/%.2s/%s.debug", root->path, id,
				       id + strnlen(id, 2)), wanted);
	if (image)
		return image;
	if (!root->indexed)
		index_directory(&root->candidates, root->path, 0);
	root->indexed = true;
	candidate = map_get(&root->candidates, name, strlen(name));
	for (; candidate && !image; candidate = candidate->next)
		image = try_file(candidate->path, wanted);
	return image;
}

struct image *search_find(struct search *search, struct wanted *wanted)
{
	struct image *image = NULL;

	for (size_t i = 0; i < search->nr_roots && !image; i++)
		image = search_root(&search->roots[i], wanted);
	/* The release comes from the capture, and must not lead elsewhere. */
	if (image || wanted->module || strchr(wanted->release, '/') || wanted->release[0] == '.')
		return image;
	return try_and_free(xasprintf("/lib/modules/%s/build/vmlinux", wanted->release), wanted) ?:
	       try_and_free(xasprintf("/boot/vmlinux-%s", wanted->release), wanted);
}

static void add_root(struct search *search, const char *path)
{
	*array_push(search->roots, search->nr_roots) = (struct search_root){ .path = path };
}

int search_init(struct search *search, const struct symbol_options *options, char *error)
{
	for (size_t i = 0; i < options->nr_debug_dirs; i++) {
		const char *path = options->debug_dirs[i];
		DIR *dir = opendir(path);

		if (!dir)
			return symbols_fail(error, "%s: %s", path, strerror(errno));
		closedir(dir);
		add_root(search, path);
	}
	add_root(search, "/usr/lib/debug");
	add_root(search, "/lib/modules");
	return 0;
}

void search_uninit(struct search *search)
{
	for (size_t i = 0; i < search->nr_roots; i++)
		map_free(&search->roots[i].candidates);
	free(search->roots);
}
