// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "model/intern.h"
#include "symbols/symbols.h"
#include "util/cursor.h"

#define MAX_BUILD_ID 64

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
	for (struct cursor in = { notes, size }; in.left;) {
		uint32_t name_size = take_u32(&in), id_size = take_u32(&in), type = take_u32(&in);
		struct cursor name = take(&in, name_size + (-name_size & UINT64_C(3)));
		struct cursor id = take(&in, id_size);

		if (!in.overrun && type == NT_GNU_BUILD_ID && name_size == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(name.at, ELF_NOTE_GNU, name_size))
			return build_id_text((const unsigned char *)id.at, id_size);
		take(&in, -id_size & 3);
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
	char *path __scoped = xasprintf("/sys/module/%s/notes/.note.gnu.build-id", module);

	if (file->open) {
		const char *id = read_notes(file->fd);

		if (id)
			return id;
		close(file->fd);
	}
	file->fd = strchr(module, '/') ? -1 : open(path, O_RDONLY | O_CLOEXEC);
	file->open = file->fd >= 0;
	return read_notes(file->fd);
}
