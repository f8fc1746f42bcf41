// SPDX-License-Identifier: GPL-2.0
/* What a function's name says of it. A pattern may end in *, which stands for any text. */
#include <linux/kernel.h>

#include "lib/roles.h"
#include "lockmod.h"
#include "lockmod_functions.h"

#define WAITS(type) (LM_ROLE_WAITS + LOCKMOD_TYPE_##type)

/* The first pattern that matches wins. */
static const struct {
	const char *pattern;
	u8 role;
} functions[] = {
	{ "return_to_handler*", LM_ROLE_TRAMPOLINE },
	{ "arch_rethook_trampoline*", LM_ROLE_TRAMPOLINE },
	{ "__kretprobe_trampoline*", LM_ROLE_TRAMPOLINE },
	{ "futex_wait*", LM_ROLE_IDLES },
	{ "__futex_wait*", LM_ROLE_IDLES },
	{ "do_futex*", LM_ROLE_IDLES },
	{ "do_poll*", LM_ROLE_IDLES },
	{ "do_sys_poll*", LM_ROLE_IDLES },
	{ "do_select*", LM_ROLE_IDLES },
	{ "ep_poll*", LM_ROLE_IDLES },
	{ "do_epoll_wait*", LM_ROLE_IDLES },
	{ "do_nanosleep*", LM_ROLE_IDLES },
	{ "do_wait", LM_ROLE_IDLES },
	{ "do_sigtimedwait*", LM_ROLE_IDLES },
	{ "sigsuspend*", LM_ROLE_IDLES },
	{ "__do_sys_pause*", LM_ROLE_IDLES },
	{ "__x64_sys_pause*", LM_ROLE_IDLES },
	{ "__arm64_sys_pause*", LM_ROLE_IDLES },
	{ "get_signal*", LM_ROLE_IDLES },
	{ "ptrace_stop*", LM_ROLE_IDLES },
	{ "pipe_read*", LM_ROLE_IDLES },
	{ "anon_pipe_read*", LM_ROLE_IDLES },
	{ "n_tty_read*", LM_ROLE_IDLES },
	{ "unix_stream_read_generic*", LM_ROLE_IDLES },
	{ "sk_wait_data*", LM_ROLE_IDLES },
	{ "__skb_wait_for_more_packets*", LM_ROLE_IDLES },
	{ "inet_csk_accept*", LM_ROLE_IDLES },
	{ "read_events*", LM_ROLE_IDLES },
	{ "io_cqring_wait*", LM_ROLE_IDLES },
	{ "schedule_hrtimeout_range*", LM_ROLE_SLEEPS_TIMED },
	{ "worker_thread*", LM_ROLE_WORKER },
	{ "queued_spin_lock_slowpath*", LM_ROLE_SPINS },
	{ "native_queued_spin_lock_slowpath*", LM_ROLE_SPINS },
	{ "__pv_queued_spin_lock_slowpath*", LM_ROLE_SPINS },
	{ "queued_read_lock_slowpath*", LM_ROLE_SPINS_READING },
	{ "osq_lock*", LM_ROLE_SPINS_ON_OWNER },
	{ "osq_wait_next*", LM_ROLE_SPINS_ON_OWNER },
	{ "rwsem_optimistic_spin*", LM_ROLE_SPINS_ON_OWNER },
	{ "rwsem_spin_on_owner*", LM_ROLE_SPINS_ON_OWNER },
	{ "do_syscall_64", LM_ROLE_SYSCALL },
	{ "tick_sched_timer*", LM_ROLE_TICK },
	{ "tick_nohz_highres_handler*", LM_ROLE_TICK },
	{ "tick_nohz_handler*", LM_ROLE_TICK },
	{ "wake_page_function*", LM_ROLE_WAKES_PAGE },
	{ "wq_barrier_func*", LM_ROLE_WORK_BARRIER },
	{ "mem_cgroup_handle_over_high*", LM_ROLE_OVER_HIGH },
	{ "__mem_cgroup_handle_over_high*", LM_ROLE_OVER_HIGH },
	{ "up", LM_ROLE_UP },
	{ "__up", LM_ROLE_UP },
	{ "percpu_up_write*", LM_ROLE_UP },
	{ "rcuwait_wake_up*", LM_ROLE_UP },
	{ "up_read*", LM_ROLE_UP_READ },
	{ "__up_read*", LM_ROLE_UP_READ },
	{ "rt_read_unlock*", LM_ROLE_UP_READ },
	{ "__rwbase_read_unlock*", LM_ROLE_UP_READ },
	{ "up_write*", LM_ROLE_UP_WRITE },
	{ "downgrade_write*", LM_ROLE_UP_WRITE },
	{ "rwsem_wake*", LM_ROLE_RWSEM_WAKE },
	{ "percpu_rwsem_wait*", LM_ROLE_TRIES_PERCPU },
	{ "percpu_rwsem_wake_function*", LM_ROLE_TRIES_PERCPU },
	{ "__percpu_rwsem_trylock*", LM_ROLE_TRIES_PERCPU },
#ifdef CONFIG_PREEMPT_RT
	{ "__mutex_lock*", WAITS(RT_MUTEX) },
	{ "mutex_lock*", WAITS(RT_MUTEX) },
	{ "schedule_rtlock*", WAITS(RT_MUTEX) },
	{ "rwbase_write_lock*", WAITS(RT_WRITE) },
#else
	{ "__mutex_lock*", WAITS(MUTEX) },
	{ "__ww_mutex_lock*", WAITS(MUTEX) },
	{ "rwsem_down_read_slowpath*", WAITS(RWSEM_READ) },
	{ "rwsem_down_write_slowpath*", WAITS(RWSEM_WRITE) },
#endif
	{ "__rt_mutex_slowlock*", WAITS(RT_MUTEX) },
	{ "rt_mutex_slowlock", WAITS(RT_MUTEX) },
	{ "__down_common*", WAITS(SEMAPHORE) },
	{ "___down_common*", WAITS(SEMAPHORE) },
	{ "__down", WAITS(SEMAPHORE) },
	{ "__down_interruptible*", WAITS(SEMAPHORE) },
	{ "__down_killable*", WAITS(SEMAPHORE) },
	{ "__down_timeout*", WAITS(SEMAPHORE) },
	{ "__percpu_down_read*", WAITS(PERCPU_READ) },
	{ "percpu_down_write*", WAITS(PERCPU_WRITE) },
};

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

/* @name may have an offset. The compiler's suffixes, such as .isra.0, begin with a dot. */
static __always_inline bool matches(const char *pattern, const char *name)
{
	for (; *pattern && *pattern == *name; pattern++)
		name++;
	return *pattern == '*' || (!*pattern && (!*name || *name == '+' || *name == '.'));
}

static bool is_among(const char *const *patterns, const char *name)
{
	for (; *patterns; patterns++)
		if (matches(*patterns, name))
			return true;
	return false;
}

static unsigned int role_of(const char *name)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(functions); i++)
		if (matches(functions[i].pattern, name))
			return functions[i].role;
	if (is_among(scheduler_functions, name))
		return LM_ROLE_SCHEDULES;
	return is_among(blocking_functions, name) ? LM_ROLE_BLOCKS : LM_ROLE_NONE;
}

unsigned int lm_facts_in_image(const char *name)
{
	bool locks = is_among(lockmod_lock_functions, name) || is_among(lockmod_rq_lock_functions, name);

	return role_of(name) | (locks ? LM_FUNCTION_LOCKS : 0);
}

unsigned int lm_facts_in_module(const char *name)
{
	if (is_among(lockmod_inline_lock_functions, name))
		return LM_FUNCTION_LOCKS;
	return is_among(blocking_functions, name) ? LM_ROLE_BLOCKS : LM_ROLE_NONE;
}
