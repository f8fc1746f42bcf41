// SPDX-License-Identifier: GPL-2.0
/* Whether the running kernel can have the module, and how well it serves it. */
#include <stdlib.h>
#include <string.h>

#include "doctor/checks.h"
#include "symbols/table.h"
#include "util/file.h"

#define CLOCKSOURCE "/sys/devices/system/clocksource/clocksource0/"

/* A loss of NULL means that the module cannot do without the option. */
static const struct {
	const char *name, *enable, *loss;
} options[] = {
	{ "CONFIG_MODULES" },
	{ "CONFIG_64BIT" },
	{ "CONFIG_SMP" },
	{ "CONFIG_TRACEPOINTS", "CONFIG_FTRACE=y and CONFIG_ENABLE_DEFAULT_TRACERS" },
	{ "CONFIG_STACKTRACE" },
	{ "CONFIG_NET" },
	{ "CONFIG_RT_MUTEXES", "CONFIG_FUTEX" },
	{ "CONFIG_KALLSYMS", .loss = "functions have no names" },
	{ "CONFIG_KALLSYMS_ALL", .loss = "static locks have no names" },
};

static void check_config(struct host *host, struct findings *out)
{
	bool complete = true;

	if (!host->config) {
		finding_add(out, GRADE_NOTE, "config",
			    "not checked: it is not in /proc, /boot or /lib/modules");
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		const char *name = options[i].name;

		if (host_line(host, host->config, arena_printf(&host->arena, "%s=y", name)))
			continue;
		complete = false;
		finding_add(out, options[i].loss ? GRADE_WARN : GRADE_FAIL, "config",
			    "%s is off, so %s", name,
			    options[i].loss ?: "lockmod cannot be built for this kernel");
		finding_fix(out, "boot a kernel built with %s=y", options[i].enable ?: name);
	}
	if (complete)
		finding_add(out, GRADE_OK, "config", "has every option that lockmod needs");
}

/* False if there are no symbols to go by. The file is long, and this one comes early. */
static bool lacks_symbol(const char *name)
{
	char line[64], error[SYMBOLS_ERROR_SIZE];

	return read_line("/proc/kallsyms", line, sizeof(line)) && line[0] &&
	       !kallsyms_has("/proc/kallsyms", name, error);
}

/* Debian keeps the headers that its kernels share in "source". */
static bool header_has(struct host *host, const char *header, const char *word)
{
	static const char *const dirs[] = { "build", "source" };

	for (size_t i = 0; i < ARRAY_SIZE(dirs); i++)
		if (strstr(host_text(host, arena_printf(&host->arena, "/lib/modules/%s/%s/include/%s",
							host->uts.release, dirs[i], header)), word))
			return true;
	return false;
}

/* Distributions backport, so the release says nothing. dkms.conf asks for the same. */
static const char *missing_feature(struct host *host)
{
	if (host->loaded)
		return NULL;
	if (lacks_symbol("__traceiter_contention_begin"))
		return "the lock contention tracepoints";
	if (header_has(host, "linux/cgroup-defs.h", "ancestor_ids"))
		return "the cgroups of Linux 6.1";
	return NULL;
}

void check_kernel(struct host *host, struct findings *out)
{
	const char *missing = missing_feature(host);

	if (missing) {
		finding_add(out, GRADE_FAIL, "kernel", "%s lacks %s", host->uts.release, missing);
		finding_fix(out, "boot Linux 6.1 or later, or a kernel with its backports, such as RHEL 9.8's");
	} else {
		finding_add(out, GRADE_OK, "kernel", "%s on %s", host->uts.release,
			    host->uts.machine);
	}
	check_config(host, out);
}

/* Not from /proc/self/cgroup, which takes cgroup_mutex. Hierarchy 0 is that of cgroup v2. */
void check_cgroup_version(struct host *host, struct findings *out)
{
	const char *controllers = host_text(host, "/proc/cgroups");

	if (!atoi(host_line(host, controllers, "cpu\t") ?: "") &&
	    !atoi(host_line(host, controllers, "memory\t") ?: ""))
		return;
	finding_add(out, GRADE_WARN, "cgroups",
		    "this host uses cgroup v1, and lockmod names only v2 cgroups: a task shows as in /, or in a cgroup that does not set its limits");
	finding_fix(out, "boot with systemd.unified_cgroup_hierarchy=1");
}

void check_clocksource(struct host *host, struct findings *out)
{
	const char *name = host_text(host, CLOCKSOURCE "current_clocksource");
	const char *others = host_text(host, CLOCKSOURCE "available_clocksource");
	const char *trouble;

	if (!*name) {
		finding_add(out, GRADE_NOTE, "clocksource", "not checked: /sys does not show it");
		return;
	}
	if (strstr(name, "jiffies")) {
		trouble = "only moves at each tick, so short waits measure as 0";
	} else if (!strcmp(name, "hpet") || !strcmp(name, "acpi_pm") || !strcmp(name, "pit")) {
		trouble = "is slow to read, and each wait reads it with the lock held";
	} else {
		finding_add(out, GRADE_OK, "clocksource", "%s", name);
		return;
	}
	finding_add(out, GRADE_WARN, "clocksource", "%s %s", name, trouble);
	if (strstr(arena_printf(&host->arena, " %s ", others), " tsc "))
		finding_fix(out, "echo tsc >" CLOCKSOURCE "current_clocksource");
	else
		finding_fix(out, "see why there is no better one: dmesg | grep -i clocksource");
}
