// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "symbols/error.h"
#include "symbols/unpack.h"

#define MAX_UNPACKED	(UINT64_C(4) << 30)

#define XZ_MAGIC	"\3757zXZ"
#define GZIP_MAGIC	"\x1f\x8b"
#define ZSTD_MAGIC	"\x28\xb5\x2f\xfd"

static bool starts_with(ZSTD_inBuffer file, const char *magic)
{
	return file.size >= strlen(magic) && !memcmp(file.src, magic, strlen(magic));
}

/* Debian 12's libdw is built without zstd. Returns 0 or an errno value. */
static int unzstd(ZSTD_inBuffer in, int fd)
{
	ZSTD_DStream *zstd = ZSTD_createDStream();
	int error = zstd && fd >= 0 ? 0 : ENOMEM;
	char chunk[1 << 16];
	uint64_t size = 0;

	for (size_t wanted = 1; wanted && !error;) {
		ZSTD_outBuffer out = { chunk, sizeof(chunk), 0 };

		wanted = ZSTD_decompressStream(zstd, &out, &in);
		size += out.pos;
		if (ZSTD_isError(wanted) || (wanted && in.pos == in.size && !out.pos))
			error = EBADMSG;
		else if (size > MAX_UNPACKED)
			error = EFBIG;
		else if (write(fd, chunk, out.pos) != (ssize_t)out.pos)
			error = ENOMEM;
	}
	ZSTD_freeDStream(zstd);
	return error;
}

/* Closes @fd. */
static Elf *detach(Elf *elf, int fd)
{
	elf_cntl(elf, ELF_C_FDREAD);
	close(fd);
	return elf;
}

struct Elf *unpack_open(const char *path, char *error)
{
	/* Opening a FIFO must not wait for a writer. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), failure = 0;
	ZSTD_inBuffer file = {};
	Elf *plain, *elf;
	struct stat status;

	if (fd < 0) {
		symbols_fail(error, "%s: %s", path, strerror(errno));
		return NULL;
	}
	if (fstat(fd, &status) || !S_ISREG(status.st_mode)) {
		symbols_fail(error, "%s is not a regular file", path);
		return detach(NULL, fd);
	}
	elf_version(EV_CURRENT);
	plain = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	file.src = elf_rawfile(plain, &file.size);
	if (starts_with(file, ZSTD_MAGIC)) {
		close(fd);
		fd = memfd_create("unpacked", MFD_CLOEXEC);
		failure = unzstd(file, fd);
	} else if (!starts_with(file, XZ_MAGIC) && !starts_with(file, GZIP_MAGIC)) {
		/* libdw would also unpack a boot image, which has no symbols. */
		if (!plain)
			symbols_fail(error, "%s: %s", path, elf_errmsg(-1));
		return detach(plain, fd);
	}
	elf_end(plain);
	elf = failure ? NULL : dwelf_elf_begin(fd);
	/* libdw does not notice that gzip data is cut short. The section headers come last. */
	if (elf_kind(elf) == ELF_K_ELF && !elf_nextscn(elf, NULL)) {
		elf_end(elf);
		elf = NULL;
	}
	if (!elf)
		symbols_fail(error, "%s: cannot decompress it: %s", path,
			     !failure || failure == EBADMSG ? "it is damaged" : strerror(failure));
	return detach(elf, fd);
}
