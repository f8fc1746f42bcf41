// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <sys/utsname.h>

#include "doctor/blind.h"
#include "live/host.h"
#include "model/intern.h"
#include "symbols/build_id.h"
#include "util/file.h"

#define INITIAL_PID_NS 0xEFFFFFFC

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
