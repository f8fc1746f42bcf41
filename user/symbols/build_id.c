// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "model/intern.h"
#include "symbols/symbols.h"
#include "util/map.h"

#define MAX_BUILD_ID 64

static uint64_t padded(uint64_t size)
{
	return (size + 3) & ~UINT64_C(3);
}

const char *build_id_text(const unsigned char *id, size_t size)
{
	char hex[2 * MAX_BUILD_ID + 1];

	if (!size || size > MAX_BUILD_ID)
		return NULL;
	for (size_t i = 0; i < size; i++)
		sprintf(hex + 2 * i, "%02x", id[i]);
	return string_intern(hex);
}

const char *build_id_in_notes(const void *notes, size_t size)
{
	const unsigned char *bytes = notes;
	Elf64_Nhdr header;

	for (uint64_t at = 0; at + sizeof(header) <= size;) {
		uint64_t name = at + sizeof(header), id;

		memcpy(&header, bytes + at, sizeof(header));
		id = name + padded(header.n_namesz);
		if (id + header.n_descsz > size)
			break;
		if (header.n_type == NT_GNU_BUILD_ID && header.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(bytes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)))
			return build_id_text(bytes + id, header.n_descsz);
		at = id + padded(header.n_descsz);
	}
	return NULL;
}

static const char *read_notes(int fd)
{
	char notes[4096];
	ssize_t size = fd < 0 ? -1 : pread(fd, notes, sizeof(notes), 0);

	return size > 0 ? build_id_in_notes(notes, size) : NULL;
}

const char *kernel_build_id(void)
{
	static const char *id;

	if (!id) {
		int fd = open("/sys/kernel/notes", O_RDONLY | O_CLOEXEC);

		id = read_notes(fd);
		if (fd >= 0)
			close(fd);
	}
	return id;
}

/*
 * The file stays open, so that asking again costs one read. That does not pin the
 * module, and the read fails once the module has been unloaded.
 */
const char *module_build_id(const char *module)
{
	static struct map files;
	struct {
		bool open;
		int fd;
	} *file = map_value(&files, module, strlen(module), sizeof(*file));
	char *path;

	if (file->open) {
		const char *id = read_notes(file->fd);

		if (id)
			return id;
		close(file->fd);
	}
	path = xasprintf("/sys/module/%s/notes/.note.gnu.build-id", module);
	file->fd = strchr(module, '/') ? -1 : open(path, O_RDONLY | O_CLOEXEC);
	file->open = file->fd >= 0;
	free(path);
	return read_notes(file->fd);
}
