// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "util/msg.h"
#include "util/output.h"

gzFile gzip_open(FILE *out)
{
	int fd = fcntl(fileno(out), F_DUPFD_CLOEXEC, 0);
	gzFile file = fd < 0 ? NULL : gzdopen(fd, "w");

	if (!file)
		die("cannot write gzip: %s", strerror(errno));
	return file;
}
