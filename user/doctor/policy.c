// SPDX-License-Identifier: GPL-2.0
/* What the machine's hardening lets this user load, read and see. */
#include <glob.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "doctor/checks.h"

/* The kernel gives the initial user namespace this inode number. */
#define INITIAL_USER_NAMESPACE 0xeffffffdU

static bool capable(struct host *host, int capability)
{
	const char *mask = host_line(host, host_text(host, "/proc/self/status"), "CapEff:");

	return mask && strtoull(mask, NULL, 16) >> capability & 1;
}

static bool in_user_namespace(void)
{
	struct stat status;

	return !stat("/proc/self/ns/user", &status) && status.st_ino != INITIAL_USER_NAMESPACE;
}

static bool blacklisted(struct host *host)
{
	const char *list = strstr(host_text(host, "/proc/cmdline"), "module_blacklist=");

	if (!list)
		return false;
	list += strlen("module_blacklist=");
	return strstr(arena_printf(&host->arena, ",%.*s,", (int)strcspn(list, " "), list),
		      ",lockmod,");
}

/*
 * Returns the file that makes SUSE's modprobe refuse modules from outside, or NULL. It reads
 * files in the order of their names, and of those with one name only the first listed here.
 */
static const char *unsupported_refused_by(struct host *host)
{
	static const char *const roots[] = { "/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib" };
	const char *last = "", *refuser = NULL;
	glob_t files = {};

	if (!host_has("/proc/sys/kernel/unsupported"))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(roots); i++)
		glob(arena_printf(&host->arena, "%s/modprobe.d/*.conf", roots[i]),
		     i ? GLOB_APPEND : 0, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		const char *path = files.gl_pathv[i], *name = strrchr(path, '/'), *value;
		size_t first = 0;

		while (strcmp(strrchr(files.gl_pathv[first], '/'), name))
			first++;
		value = host_line(host, host_text(host, path), "allow_unsupported_modules");
		if (first < i || !value || strcmp(name, last) < 0)
			continue;
		last = name;
		value += strspn(value, " \t");
		refuser = *value == '0' || *value == 'n' ? arena_strdup(&host->arena, path) : NULL;
	}
	globfree(&files);
	return refuser;
}

void check_loading(struct host *host, struct findings *out)
{
	const char *refuser;

	if (host->loaded)
		return;
	if (!strcmp(host_text(host, "/proc/sys/kernel/modules_disabled"), "1")) {
		finding_add(out, GRADE_FAIL, "loading",
			    "kernel.modules_disabled=1 forbids it until the next boot");
		finding_fix(out, "echo lockmod >/etc/modules-load.d/lockmod.conf, and reboot");
	}
	if (blacklisted(host)) {
		finding_add(out, GRADE_FAIL, "loading", "the kernel's command line forbids it");
		finding_fix(out, "take lockmod out of module_blacklist=, and reboot");
	}
	refuser = unsupported_refused_by(host);
	if (refuser) {
		finding_add(out, GRADE_FAIL, "loading", "allow_unsupported_modules is off in %s",
			    refuser);
		finding_fix(out, "modprobe --allow-unsupported-modules lockmod, or for good: echo allow_unsupported_modules 1 >>/etc/modprobe.d%s",
			    strrchr(refuser, '/'));
	}
}

static void check_permissions(struct host *host, struct findings *out)
{
	if (in_user_namespace()) {
		finding_add(out, GRADE_FAIL, "permissions",
			    "capabilities in a user namespace do not count");
		finding_fix(out, "run on the host, or in a container with its user namespace");
	} else if (!capable(host, CAP_PERFMON) && !capable(host, CAP_SYS_ADMIN)) {
		finding_add(out, GRADE_FAIL, "permissions",
			    "reading needs CAP_PERFMON or CAP_SYS_ADMIN");
		finding_fix(out, "run as root, or with AmbientCapabilities=CAP_PERFMON");
	} else if (!host->loaded && !capable(host, CAP_SYS_MODULE)) {
		finding_add(out, GRADE_FAIL, "permissions",
			    "may read, but loading needs CAP_SYS_MODULE");
		finding_fix(out, "as root on the host: modprobe lockmod");
	} else {
		finding_add(out, GRADE_OK, "permissions", "may read");
	}
}

/* Returns what keeps kernel addresses from this process, or NULL. */
static const char *address_hider(struct host *host)
{
	if (host->lockdown && !strcmp(host->lockdown, "confidentiality"))
		return "confidentiality lockdown";
	if (!strcmp(host_text(host, "/proc/sys/kernel/kptr_restrict"), "2"))
		return "kptr_restrict=2";
	return capable(host, CAP_SYSLOG) && !in_user_namespace() ? NULL : "the lack of CAP_SYSLOG";
}

void check_access(struct host *host, struct findings *out)
{
	const char *hider = address_hider(host);

	if (host->lockdown)
		finding_add(out, GRADE_OK, "lockdown", "%s", host->lockdown);
	else
		finding_add(out, GRADE_NOTE, "lockdown",
			    "not in this kernel, or securityfs is not mounted");
	check_permissions(host, out);
	if (hider)
		finding_add(out, GRADE_NOTE, "addresses",
			    "hidden by %s; reports use names and lock ids", hider);
	else
		finding_add(out, GRADE_OK, "addresses", "visible");
}
