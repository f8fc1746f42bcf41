// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "live/blind.h"
#include "live/host.h"
#include "model/intern.h"
#include "symbols/build_id.h"

#define INITIAL_PID_NS 0xEFFFFFFC

bool read_line(const char *path, char *line, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), error;
	ssize_t length;

	if (fd < 0)
		return false;
	length = read(fd, line, size - 1);
	error = errno;
	close(fd);
	errno = error;
	if (length < 0)
		return false;
	line[length] = '\0';
	line[strcspn(line, "\n")] = '\0';
	return true;
}

void host_describe(struct origin *origin)
{
	char boot_id[64] = "";
	struct utsname names;
	struct stat ns;

	uname(&names);
	read_line("/proc/sys/kernel/random/boot_id", boot_id, sizeof(boot_id));
	origin->host = string_intern(names.nodename);
	origin->release = string_intern(names.release);
	origin->arch = string_intern(names.machine);
	origin->boot_id = string_intern(boot_id);
	origin->build_id = kernel_build_id() ?: "";
	origin->blind_spots = blind_spots();
	if (!stat("/proc/self/ns/pid", &ns) && ns.st_ino != INITIAL_PID_NS)
		origin->pid_ns = ns.st_ino;
}
