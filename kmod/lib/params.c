// SPDX-License-Identifier: GPL-2.0
/* Module parameters, and the memory that they size. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>

#include "lib/params.h"

struct lm_params lm_params __read_mostly = {
	.cpu_table_kb = 256,
	.stack_depth = 16,
	.window_ms = 1000,
	.sample_hz = 400,
	.stall_ms = 10,
	.unwind_check = 4096,
	.unwind_cache = true,
};

#define LM_PARAM(name, type, text)				\
	module_param_named(name, lm_params.name, type, 0444);	\
	MODULE_PARM_DESC(name, text)

LM_PARAM(cpu_table_kb, uint, "Tables of each CPU, in KiB (2-65536, default 256)");
LM_PARAM(fold_table_kb, uint, "Each of two shared tables, in KiB (32-262144, default by RAM)");
LM_PARAM(history_kb, uint, "History, in KiB (256-1048576, default RAM/1024 within 4-64 MiB)");
LM_PARAM(max_waits, uint, "Sleeping waits open at once (64-1048576, default by RAM)");
LM_PARAM(stack_depth, uint, "Frames kept, counting from the caller (1-64, default 16)");
LM_PARAM(window_ms, uint, "Length of a window (10-60000, default 1000)");
LM_PARAM(sample_hz, uint, "Rate at which holders are sampled (0-2000, default 400; 0 is off)");
LM_PARAM(stall_ms, uint, "Shortest wait that is kept as a stall (1-3600000, default 10)");
LM_PARAM(unwind_cache, bool, "Use the cached unwinder (default on)");
LM_PARAM(unwind_check, uint, "Check one in so many cached unwinds (1-1048576, default 4096)");

unsigned int lm_family_id;
static unsigned int memory_kb;

static int refuse(const char *value, const struct kernel_param *param)
{
	return -EPERM;
}

static const struct kernel_param_ops read_only = { .set = refuse, .get = param_get_uint };

module_param_cb(family_id, &read_only, &lm_family_id, 0444);
MODULE_PARM_DESC(family_id, "Read-only: the id of the generic netlink family");
module_param_cb(memory_kb, &read_only, &memory_kb, 0444);
MODULE_PARM_DESC(memory_kb, "Read-only: the memory allocated, in KiB");

/* Calls come from the load and from CPU hotplug, which never overlap on this counter. */
void *lm_alloc(size_t size, int node)
{
	void *memory = vzalloc_node(size, node);

	if (memory)
		memory_kb += PAGE_ALIGN(size) / SZ_1K;
	return memory;
}

static bool in_range_or_say(const char *name, unsigned int value, unsigned int min,
			    unsigned int max)
{
	if (value >= min && value <= max)
		return true;
	pr_err("%s=%u is out of range: use %u to %u\n", name, value, min, max);
	return false;
}

#define CHECK(name, min, max) in_range_or_say(#name, lm_params.name, min, max)

int lm_params_init(void)
{
	unsigned long ram_mb = totalram_pages() / (SZ_1M / PAGE_SIZE);
	struct lm_params *p = &lm_params;

	if (!p->history_kb)
		p->history_kb = clamp(ram_mb, 4096UL, 65536UL);
	if (!p->fold_table_kb)
		p->fold_table_kb = clamp(ram_mb * 3 / 4, 3072UL, 12288UL);
	if (!p->max_waits)
		p->max_waits = clamp(ram_mb / 2, 4096UL, 32768UL);

	if (!CHECK(cpu_table_kb, 2, SZ_64K) || !CHECK(fold_table_kb, 32, SZ_256K) ||
	    !CHECK(history_kb, 256, SZ_1M) || !CHECK(max_waits, 64, SZ_1M) ||
	    !CHECK(stack_depth, 1, LM_MAX_DEPTH) || !CHECK(window_ms, 10, 60000) ||
	    !CHECK(sample_hz, 0, 2000) || !CHECK(stall_ms, 1, 3600000) ||
	    !CHECK(unwind_check, 1, SZ_1M))
		return -EINVAL;

	p->max_waits = roundup_pow_of_two(p->max_waits);
	p->unwind_check = roundup_pow_of_two(p->unwind_check);
	p->frames = p->stack_depth + LM_LOCK_FRAMES;
	p->window_ns = (u64)p->window_ms * NSEC_PER_MSEC;
	p->stall_ns = (u64)p->stall_ms * NSEC_PER_MSEC;
	return 0;
}
