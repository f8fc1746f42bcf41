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

int lm_tracepoint_attach(const char *name, void *probe)
{
	struct tracepoint *tracepoint = find(name);

	if (tracepoint)
		return tracepoint_probe_register(tracepoint, probe, NULL);
	pr_err("this kernel has no tracepoint %s\n", name);
	return -ENODEV;
}

/* Returns once no CPU is in the probe. */
void lm_tracepoint_detach(const char *name, void *probe)
{
	tracepoint_probe_unregister(find(name), probe, NULL);
	tracepoint_synchronize_unregister();
}
