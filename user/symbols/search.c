// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/intern.h"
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

struct wanted {
	const char *name;	/* of the module, or KERNEL_NAME */
	const char *build_id;
	/* Why the most promising file was passed over, or "". */
	char near_miss[SYMBOLS_ERROR_SIZE];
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

/* Returns the file if it has the build id and DWARF. */
static Elf *try_file(const char *path, struct wanted *wanted)
{
	char error[SYMBOLS_ERROR_SIZE];
	Elf *image = image_open(path, error);

	if (image && !strcmp(image_build_id(image) ?: "", wanted->build_id)) {
		if (image_has_dwarf(image))
			return image;
		symbols_fail(wanted->near_miss, "%s is stripped", path);
	} else if (image && !wanted->near_miss[0]) {
		symbols_fail(wanted->near_miss, "%s is from another build", path);
	} else if (!wanted->near_miss[0] && !access(path, F_OK)) {
		symbols_fail(wanted->near_miss, "%s", error);
	}
	elf_end(image);
	return NULL;
}

static Elf *search_root(struct search_root *root, struct wanted *wanted)
{
	const char *id = wanted->build_id;
	const struct candidate *candidate;
	Elf *image = try_file(arena_printf(&root->candidates.arena, "%s/.build-id/%.2s/%s.debug",
					   root->path, id, id + strnlen(id, 2)), wanted);

	if (image)
		return image;
	if (!root->indexed)
		index_directory(&root->candidates, root->path, 0);
	root->indexed = true;
	candidate = map_get(&root->candidates, wanted->name, strlen(wanted->name));
	for (; candidate && !image; candidate = candidate->next)
		image = try_file(candidate->path, wanted);
	return image;
}

static Elf *find_file(struct search *search, const char *module, const char *build_id,
		      const char *release)
{
	struct wanted wanted = { module ?: KERNEL_NAME, build_id };
	struct arena *arena = &search->objects.arena;
	Elf *image = NULL;

	if (!build_id[0]) {
		note("no source lines for %s: the capture does not have its build id", wanted.name);
		return NULL;
	}
	for (size_t i = 0; i < search->nr_roots && !image; i++)
		image = search_root(&search->roots[i], &wanted);
	/* The release comes from the capture, and must not lead elsewhere. */
	if (!image && !module && !strchr(release, '/') && release[0] != '.')
		image = try_file(arena_printf(arena, "/lib/modules/%s/build/vmlinux", release), &wanted) ?:
			try_file(arena_printf(arena, "/boot/vmlinux-%s", release), &wanted);
	if (image)
		return image;

	note("no source lines for %s: no debug file has build id %s%s%s", wanted.name, build_id,
	     wanted.near_miss[0] ? "; " : "", wanted.near_miss);
	if (!search->advised)
		note("a distribution's are in linux-image-%s-dbg (Debian), linux-image-%s-dbgsym (Ubuntu) or kernel-debuginfo (Fedora, RHEL); for others, give --debug-dir",
		     release, release);
	search->advised = true;
	return NULL;
}

struct debuginfo *search_debuginfo(struct search *search, const struct origin *origin,
				   Elf *vmlinux, const struct symbol *frame)
{
	const char *build_id = (frame->module ? frame->build_id : origin->build_id) ?: "";
	Elf *given = frame->module ? NULL : vmlinux, *image = given;
	const void *key[] = { string_intern(frame->module), string_intern(build_id), given };
	size_t nr = search->objects.nr;
	struct map_entry *entry = map_entry(&search->objects, key, sizeof(key));
	char error[SYMBOLS_ERROR_SIZE];

	if (search->objects.nr == nr)
		return entry->value;
	if (!given || !image_has_dwarf(given))
		image = find_file(search, frame->module, build_id, origin->release);
	if (!image)
		return NULL;
	entry->value = debuginfo_open(image, error);
	if (!entry->value)
		note("no source lines for %s: %s", frame->module ?: KERNEL_NAME, error);
	if (image != given)
		elf_end(image);
	return entry->value;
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
	map_for_each(entry, &search->objects)
		debuginfo_close(entry->value);
	map_free(&search->objects);
	for (size_t i = 0; i < search->nr_roots; i++)
		map_free(&search->roots[i].candidates);
	free(search->roots);
}
