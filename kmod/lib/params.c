// SPDX-License-Identifier: GPL-2.0
/* Module parameters, and the memory that they size. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/kmemleak.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "compat.h"
#include "lib/params.h"

#define MAX_SHRINK 8

struct lm_params lm_params __read_mostly = {
	.cpu_table_kb = UINT_MAX,	/* not given */
	.stack_depth = 16,
	.window_ms = 1000,
	.sample_hz = 400,
	.detail_hz = 2000,
	.stall_ms = 10,
	.unwind_check = 4096,
	.unwind_cache = true,
	.wake_probe = true,
	.sleep_probe = true,
	.tick_probe = true,
	.bio_probe = true,
	.dirty_probe = true,
};

#define LM_PARAM(name, type, text)				\
	module_param_named(name, lm_params.name, type, 0444);	\
	MODULE_PARM_DESC(name, text)

LM_PARAM(cpu_table_kb, uint, "Tables of each CPU, in KiB (2-65536, default 384)");
LM_PARAM(fold_table_kb, uint, "Each of two shared tables, in KiB (32-262144, default by RAM)");
LM_PARAM(history_kb, uint, "History, in KiB (256-1048576, default RAM/1024 within 4-64 MiB)");
LM_PARAM(max_waits, uint, "Sleeping waits open at once (64-1048576, default by RAM)");
LM_PARAM(stack_depth, uint, "Frames kept, counting from the caller (1-64, default 16)");
LM_PARAM(window_ms, uint, "Length of a window (10-60000, default 1000)");
LM_PARAM(sample_hz, uint, "Rate at which holders are sampled (0-2000, default 400; 0 is off)");
LM_PARAM(detail_hz, uint, "Waits a second that each CPU describes in full (0-1000000, default 2000; 0 is all)");
LM_PARAM(stall_ms, uint, "Shortest wait that is kept as a stall (1-3600000, default 10)");
LM_PARAM(log_ms, uint, "Log the chain behind a wait this long (0-3600000, default 0: only hung tasks)");
LM_PARAM(wake_probe, bool, "Watch wake-ups, to name holders by their release (default on)");
LM_PARAM(sleep_probe, bool, "Count blocked sleeps; needs wake_probe (default on)");
LM_PARAM(tick_probe, bool, "Sample untraced spinning on the scheduler's tick (default on)");
LM_PARAM(bio_probe, bool, "Count who submits I/O to each disk (default on)");
LM_PARAM(dirty_probe, bool, "Count who dirties each disk's pages (default on)");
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

/*
 * Gives up before the OOM killer is called, which vzalloc_node() would not. Calls come from
 * the load and from CPU hotplug, which never overlap on the counter.
 */
void *lm_alloc(size_t size, int node)
{
	unsigned int nr = DIV_ROUND_UP(size, PAGE_SIZE), i;
	struct page **pages = kvcalloc(nr, sizeof(*pages), LM_GFP);
	void *memory = NULL;

	for (i = 0; pages && i < nr; i++) {
		pages[i] = alloc_pages_node(node, LM_GFP | __GFP_ZERO, 0);
		if (!pages[i])
			break;
		cond_resched();
	}
	if (i == nr)
		memory = vmap(pages, nr, VM_MAP | VM_MAP_PUT_PAGES, PAGE_KERNEL);
	if (memory) {
		/* The mapping has the array, and frees it with the pages. */
		kmemleak_not_leak(pages);
		memory_kb += nr * (PAGE_SIZE / SZ_1K);
		return memory;
	}
	while (i--)
		__free_page(pages[i]);
	kvfree(pages);
	return NULL;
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

/* A little more than the parameters take. */
static unsigned long needed_kb(const struct lm_params *p)
{
	unsigned long wait = 600 + 2 * sizeof(long) * p->stack_depth;

	return SZ_2K + p->history_kb + p->fold_table_kb * 10UL / 3 + p->max_waits * wait / SZ_1K +
	       (p->cpu_table_kb + 64UL) * num_online_cpus();
}

/* Each step of @shrink halves the sizes that were not @given. */
static void choose_sizes(struct lm_params *p, const struct lm_params *given, unsigned int shrink)
{
	unsigned long ram_mb = totalram_pages() / (SZ_1M / PAGE_SIZE);

	if (given->cpu_table_kb == UINT_MAX)
		p->cpu_table_kb = max(384U >> shrink, 32U);
	if (!given->history_kb)
		p->history_kb = max(clamp(ram_mb, 4096UL, 65536UL) >> shrink, 256UL);
	if (!given->fold_table_kb)
		p->fold_table_kb = max(clamp(ram_mb * 3 / 4, 3072UL, 12288UL) >> shrink, 128UL);
	if (!given->max_waits)
		p->max_waits = max(clamp(ram_mb / 2, 4096UL, 32768UL) >> shrink, 256UL);
	if (p->max_waits >= 64 && p->max_waits <= SZ_1M)
		p->max_waits = roundup_pow_of_two(p->max_waits);
}

/*
 * The machine may be sick for want of memory. The defaults leave it half of what is
 * available, and sizes that were asked for a quarter.
 */
static int fit_in_memory(struct lm_params *p, const struct lm_params *given)
{
	unsigned long available_kb = si_mem_available() * (PAGE_SIZE / SZ_1K);
	unsigned long wanted_kb = needed_kb(p);
	unsigned int shrink = 0;

	while (needed_kb(p) > available_kb / 2 && shrink < MAX_SHRINK)
		choose_sizes(p, given, ++shrink);
	if (needed_kb(p) > available_kb / 4 * 3) {
		pr_err("not enough memory: the tables need %lu KiB, and only %lu KiB are available\n",
		       needed_kb(p), available_kb);
		return -ENOMEM;
	}
	if (needed_kb(p) < wanted_kb)
		pr_notice("only %lu KiB are available, so the tables are smaller: cpu_table_kb=%u fold_table_kb=%u history_kb=%u max_waits=%u\n",
			  available_kb, p->cpu_table_kb, p->fold_table_kb, p->history_kb,
			  p->max_waits);
	return 0;
}

int lm_params_init(void)
{
	const struct lm_params given = lm_params;
	struct lm_params *p = &lm_params;

	choose_sizes(p, &given, 0);
	if (!CHECK(cpu_table_kb, 2, SZ_64K) || !CHECK(fold_table_kb, 32, SZ_256K) ||
	    !CHECK(history_kb, 256, SZ_1M) || !CHECK(max_waits, 64, SZ_1M) ||
	    !CHECK(stack_depth, 1, LM_MAX_DEPTH) || !CHECK(window_ms, 10, 60000) ||
	    !CHECK(sample_hz, 0, 2000) || !CHECK(stall_ms, 1, 3600000) ||
	    !CHECK(log_ms, 0, 3600000) || !CHECK(unwind_check, 1, SZ_1M) ||
	    !CHECK(detail_hz, 0, 1000000))
		return -EINVAL;

	/* Samples would fall on the scheduler's tick, in step with the holders that it wakes. */
	if (!lm_high_res_timers() && p->sample_hz) {
		pr_notice("holders are not sampled: this kernel runs without high-resolution timers\n");
		p->sample_hz = 0;
	}
	p->unwind_check = roundup_pow_of_two(p->unwind_check);
	p->frames = p->stack_depth + LM_LOCK_FRAMES;
	p->window_ns = (u64)p->window_ms * NSEC_PER_MSEC;
	p->sample_ns = NSEC_PER_SEC / (p->sample_hz ?: 1);
	/* Without symbols, the probes cannot tell where the caller is. */
	if (!IS_ENABLED(CONFIG_KALLSYMS))
		p->detail_hz = 0;
	p->detail_ns = p->detail_hz ? NSEC_PER_SEC / p->detail_hz : 0;
	p->stall_ns = (u64)p->stall_ms * NSEC_PER_MSEC;
	p->sleep_probe &= p->wake_probe;
	p->bio_probe &= IS_ENABLED(CONFIG_BLOCK);
	p->dirty_probe &= IS_ENABLED(CONFIG_BLOCK);
	/* Every read from a disk is a sleep, so these must be longer than stalls. */
	p->sleep_ns = max_t(u64, p->stall_ns, 100 * NSEC_PER_MSEC);
	return fit_in_memory(p, &given);
}
