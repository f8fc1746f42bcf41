// SPDX-License-Identifier: GPL-2.0
/* Attaches probes by name, in process context. Few of the tracepoints are exported. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/string.h>
#include <linux/tracepoint.h>

#include "probe/tracepoints.h"

struct search {
	const char *name;
	struct tracepoint *found;
};

static void compare(struct tracepoint *tracepoint, void *data)
{
	struct search *search = data;

	if (!strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

static struct tracepoint *find(const char *name)
{
	struct search search = { name };

	for_each_kernel_tracepoint(compare, &search);
	return search.found;
}

static bool is_enabled(const struct lm_probe *probe)
{
	return !probe->enabled || *probe->enabled;
}

static int attach(const struct lm_probe *probe)
{
	struct tracepoint *tracepoint = find(probe->tracepoint);

	if (tracepoint)
		return tracepoint_probe_register(tracepoint, probe->function, NULL);
	pr_err("this kernel has no tracepoint %s\n", probe->tracepoint);
	return -ENODEV;
}

static void detach_first(const struct lm_probe *probes, unsigned int nr)
{
	while (nr--) {
		if (!is_enabled(&probes[nr]))
			continue;
		tracepoint_probe_unregister(find(probes[nr].tracepoint), probes[nr].function, NULL);
		tracepoint_synchronize_unregister();
	}
}

int lm_tracepoints_attach(const struct lm_probe *probes)
{
	unsigned int nr;
	int err;

	for (nr = 0; probes[nr].function; nr++) {
		err = is_enabled(&probes[nr]) ? attach(&probes[nr]) : 0;
		if (err) {
			detach_first(probes, nr);
			return err;
		}
	}
	return 0;
}

void lm_tracepoints_detach(const struct lm_probe *probes)
{
	unsigned int nr = 0;

	while (probes[nr].function)
		nr++;
	detach_first(probes, nr);
}
