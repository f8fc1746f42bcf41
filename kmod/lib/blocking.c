// SPDX-License-Identifier: GPL-2.0
/*
 * The cache of the places that call the scheduler. Naming an address is slow, and this is asked
 * under the run queue's lock, so no entry is evicted and each place is named only once. A kernel
 * has a few hundred such places.
 */
#include <linux/kallsyms.h>

#include "lib/blocking.h"
#include "lib/code.h"

#define WAYS 16

unsigned long lm_sites[BIT(LM_SITE_BITS)] __read_mostly;

static const char *const scheduler_functions[] = {
	"__traceiter_*", "trace_sched_switch", "__trace_sched_switch", "__do_trace_sched_switch",
	"__schedule", "__schedule_loop", "schedule", "schedule_timeout", "rt_mutex_schedule",
	NULL
};

/* Each is followed by the functions that it may be inlined in. */
static const char *const blocking_functions[] = {
	"request_wait_answer", "__fuse_request_send", "fuse_chan_send", "fuse_simple_request",
	"__fuse_simple_request",
	"handle_userfault",
	"flock_lock_inode_wait", "posix_lock_inode_wait", "locks_lock_inode_wait",
	"do_lock_file_wait", "fcntl_setlk",
	"__break_lease",
	"rt_mutex_slowlock_block", "rt_mutex_wait_proxy_lock",
	"netlink_attachskb",
	NULL
};

static noinline enum lm_site name_site(unsigned long ip)
{
	char name[KSYM_SYMBOL_LEN];

	lm_sprint_symbol(name, ip - 1);
	if (lm_name_is_among(scheduler_functions, name))
		return LM_SITE_SCHEDULER;
	return lm_name_is_among(blocking_functions, name) ? LM_SITE_BLOCKS : LM_SITE_IDLES;
}

enum lm_site lm_site_look_up(unsigned long ip)
{
	unsigned long *slot, entry;
	enum lm_site site;
	unsigned int i;

	for (i = 0; i < WAYS; i++) {
		slot = &lm_sites[hash_32(ip, LM_SITE_BITS) ^ i];
		entry = READ_ONCE(*slot);
		if ((entry ^ ip << 2) <= LM_SITE_BLOCKS)
			return entry ^ ip << 2;
		if (entry)
			continue;
		site = name_site(ip);
		cmpxchg_relaxed(slot, 0, ip << 2 | site);
		return site;
	}
	return LM_SITE_IDLES;
}

void lm_sites_flush(void)
{
	long entry;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(lm_sites); i++) {
		entry = READ_ONCE(lm_sites[i]);
		if (lm_in_module_area((void *)(entry >> 2)))
			WRITE_ONCE(lm_sites[i], 0);
	}
}
