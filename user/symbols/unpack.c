// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <lzma.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "symbols/error.h"
#include "symbols/unpack.h"
#include "util/macros.h"

#define CHUNK		(1 << 16)
#define MAX_UNPACKED	(UINT64_C(4) << 30)
#define MAX_XZ_MEMORY	(1 << 30)

struct sink {
	int fd;
	uint64_t size;
	unsigned char chunk[CHUNK];
};

/* Functions here return 0, or -errno: -EBADMSG for damaged data. */
static int sink_write(struct sink *sink, size_t size)
{
	sink->size += size;
	if (sink->size > MAX_UNPACKED)
		return -EFBIG;
	return write(sink->fd, sink->chunk, size) == (ssize_t)size ? 0 : -ENOMEM;
}

static int unpack_xz(const void *data, size_t size, struct sink *sink)
{
	lzma_stream xz = LZMA_STREAM_INIT;
	lzma_ret status = lzma_stream_decoder(&xz, MAX_XZ_MEMORY, 0);
	int error = 0;

	xz.next_in = data;
	xz.avail_in = size;
	while (status == LZMA_OK && !error) {
		xz.next_out = sink->chunk;
		xz.avail_out = CHUNK;
		status = lzma_code(&xz, LZMA_FINISH);
		error = sink_write(sink, CHUNK - xz.avail_out);
	}
	lzma_end(&xz);
	return error ?: status == LZMA_STREAM_END ? 0 : -EBADMSG;
}

static int unpack_zstd(const void *data, size_t size, struct sink *sink)
{
	ZSTD_DStream *zstd = ZSTD_createDStream();
	ZSTD_inBuffer in = { data, size, 0 };
	int error = zstd ? 0 : -ENOMEM;

	for (size_t wanted = 1; wanted && !error;) {
		ZSTD_outBuffer out = { sink->chunk, CHUNK, 0 };

		wanted = ZSTD_decompressStream(zstd, &out, &in);
		if (ZSTD_isError(wanted) || (wanted && in.pos == size && !out.pos))
			error = -EBADMSG;
		else
			error = sink_write(sink, out.pos);
	}
	ZSTD_freeDStream(zstd);
	return error;
}

static int unpack_gzip(const void *data, size_t size, struct sink *sink)
{
	z_stream zlib = { .next_in = (unsigned char *)data, .avail_in = min_u64(size, UINT_MAX) };
	int status = inflateInit2(&zlib, 16 + MAX_WBITS), error = 0;

	while (status == Z_OK && !error) {
		zlib.next_out = sink->chunk;
		zlib.avail_out = CHUNK;
		status = inflate(&zlib, Z_NO_FLUSH);
		error = sink_write(sink, CHUNK - zlib.avail_out);
	}
	inflateEnd(&zlib);
	return error ?: status == Z_STREAM_END ? 0 : -EBADMSG;
}

static const struct packing {
	const char *magic;
	int (*unpack)(const void *data, size_t size, struct sink *sink);
} packings[] = {
	{ "\3757zXZ", unpack_xz },
	{ "\x28\xb5\x2f\xfd", unpack_zstd },
	{ "\x1f\x8b", unpack_gzip },
};

static const struct packing *packing_of(int fd)
{
	char magic[8];

	if (pread(fd, magic, sizeof(magic), 0) != sizeof(magic))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(packings); i++)
		if (!memcmp(magic, packings[i].magic, strlen(packings[i].magic)))
			return &packings[i];
	return NULL;
}

/* Returns a descriptor, or -errno. */
static int unpack(const struct packing *packing, int fd, size_t size)
{
	void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	struct sink sink = {};
	int error;

	if (data == MAP_FAILED)
		return -errno;
	sink.fd = memfd_create("unpacked", MFD_CLOEXEC);
	error = sink.fd < 0 ? -errno : packing->unpack(data, size, &sink);
	munmap(data, size);
	if (error && sink.fd >= 0)
		close(sink.fd);
	return error ?: sink.fd;
}

int unpack_open(const char *path, char *error)
{
	/* Opening a FIFO must not wait for a writer. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), unpacked;
	const struct packing *packing;
	struct stat status;

	if (fd < 0)
		return symbols_fail(error, "%s: %s", path, strerror(errno));
	if (fstat(fd, &status) || !S_ISREG(status.st_mode)) {
		close(fd);
		return symbols_fail(error, "%s is not a regular file", path);
	}
	packing = packing_of(fd);
	if (!packing)
		return fd;
	unpacked = unpack(packing, fd, status.st_size);
	close(fd);
	if (unpacked < 0)
		return symbols_fail(error, "%s: cannot decompress it: %s", path,
				    unpacked == -EBADMSG ? "it is damaged" : strerror(-unpacked));
	return unpacked;
}
