/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The functions that lie between a probe and a lock's caller. The reader
 * drops them from a stack, and in a storm the module stops at the first frame after them.
 * A name may end in *, which stands for any text.
 */
#ifndef LOCKMOD_FUNCTIONS_H
#define LOCKMOD_FUNCTIONS_H

static const char *const lockmod_lock_functions[] = {
	"__traceiter_*", "trace_contention_*", "__trace_contention_*", "__do_trace_contention_*",

	"queued_spin_lock*", "native_queued_spin_lock_slowpath", "__pv_queued_spin_lock_slowpath",
	"pv_queued_spin_lock_slowpath", "__cna_queued_spin_lock_slowpath", "pv_wait_node",
	"pv_wait_head_or_lock", "resilient_queued_spin_lock_slowpath", "resilient_tas_spin_lock",
	"queued_read_lock*", "queued_write_lock*",
	"do_raw_spin_lock", "do_raw_read_lock", "do_raw_write_lock",
	"_raw_spin_lock*", "_raw_read_lock*", "_raw_write_lock*",
	"__raw_spin_lock*", "__raw_read_lock*", "__raw_write_lock*",
	"spin_lock", "spin_lock_bh", "spin_lock_irq",
	"_atomic_dec_and_lock*", "_atomic_dec_and_raw_lock*", "atomic_dec_and_lock",
	"atomic_dec_and_raw_lock", "atomic_dec_and_mutex_lock", "refcount_dec_and_lock*",
	"refcount_dec_and_mutex_lock",

	"mutex_lock", "mutex_lock_nested", "mutex_lock_interruptible*", "mutex_lock_killable*",
	"mutex_lock_io", "mutex_lock_io_nested", "_mutex_lock_*", "__mutex_lock*",
	"ww_mutex_lock*", "__ww_mutex_lock*", "mutex_optimistic_spin", "mutex_spin_on_owner",
	"osq_lock", "virt_spin_lock",

	"down_read", "down_read_interruptible", "down_read_killable*", "down_read_nested",
	"down_read_non_owner", "down_write", "down_write_killable*", "down_write_nested",
	"_down_write_nest_lock", "__down_read*", "__down_write*", "rwsem_down_read_slowpath",
	"rwsem_down_write_slowpath", "rwsem_optimistic_spin", "rwsem_spin_on_owner",

	"down", "down_interruptible", "down_killable", "down_timeout", "__down", "__down_common",
	"___down_common", "__down_interruptible", "__down_killable", "__down_timeout",

	"percpu_down_read*", "__percpu_down_read", "percpu_down_write", "percpu_rwsem_wait",

	"rt_mutex_lock*", "_rt_mutex_lock_nest_lock", "__rt_mutex_lock*", "rt_mutex_slowlock*",
	"__rt_mutex_slowlock*", "__ww_rt_mutex_lock", "rtmutex_spin_on_owner",
	"rt_spin_lock", "rt_spin_lock_nested", "rt_spin_lock_nest_lock", "__rt_spin_lock",
	"rt_read_lock", "rt_write_lock*", "rtlock_lock", "rtlock_slowlock*", "rwbase_read_lock",
	"__rwbase_read_lock", "rwbase_write_lock", "rwbase_rtmutex_lock_state",
	"rwbase_rtmutex_slowlock_locked",
	NULL
};

static const char *const lockmod_rq_lock_functions[] = {
	"raw_spin_rq_lock*", "_raw_spin_rq_lock_irqsave", "rq_lock", "rq_lock_irq",
	"rq_lock_irqsave",
	NULL
};

/* These are in the kernel's headers, so the compiler may leave a copy in any module. */
static const char *const lockmod_inline_lock_functions[] = {
	"spin_lock", "spin_lock_bh", "spin_lock_irq", "percpu_down_read",
	"percpu_down_read_freezable", "percpu_down_read_internal",
	NULL
};

#endif
