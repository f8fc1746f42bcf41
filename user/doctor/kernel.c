// SPDX-License-Identifier: GPL-2.0
/* Whether the running kernel can have the module, and how well it serves it. */
#include <stdio.h>
#include <string.h>

#include "doctor/checks.h"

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
	{ "CONFIG_KALLSYMS", .loss = "functions have no names" },
	{ "CONFIG_KALLSYMS_ALL", .loss = "static locks have no names" },
};

static void check_config(struct host *host, struct findings *out)
{
	size_t before = out->nr;

	if (!host->config) {
		finding_add(out, GRADE_NOTE, "config",
			    "not checked: it is not in /proc, /boot or /lib/modules");
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		const char *name = options[i].name;

		if (host_line(host, host->config, arena_printf(&host->arena, "%s=y", name)))
			continue;
		finding_add(out, options[i].loss ? GRADE_WARN : GRADE_FAIL, "config",
			    "%s is off, so %s", name,
			    options[i].loss ?: "lockmod cannot be built for this kernel");
		finding_fix(out, "boot a kernel built with %s=y", options[i].enable ?: name);
	}
	if (out->nr == before)
		finding_add(out, GRADE_OK, "config", "has every option that lockmod needs");
}

void check_kernel(struct host *host, struct findings *out)
{
	unsigned int major, minor;

	/* A module that is loaded has been built, whatever the release says. */
	if (!host->loaded && sscanf(host->uts.release, "%u.%u", &major, &minor) == 2 &&
	    (major < 6 || (major == 6 && minor < 1))) {
		finding_add(out, GRADE_FAIL, "kernel", "%s is too old", host->uts.release);
		finding_fix(out, "boot Linux 6.1 or later");
		return;
	}
	finding_add(out, GRADE_OK, "kernel", "%s on %s", host->uts.release, host->uts.machine);
	check_config(host, out);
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
