// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <string.h>

#include "lockmod_functions.h"
#include "model/frames.h"
#include "model/intern.h"

enum frame_kind {
	FRAME_OTHER,
	FRAME_PROBE,
	FRAME_SCHEDULER,
	FRAME_LOCK,
	FRAME_RQ_LOCK,
	FRAME_RQ_USER,
	FRAME_HELPER,
};

/* In these lists a * stands for any text. */

/* These take no other spinlock, and the compiler may put the functions above inside them. */
static const char *const rq_lock_users[] = {
	"sched_tick", "scheduler_tick", "hrtick", "sched_ttwu_pending", "double_rq_lock",
	"__task_rq_lock", "___task_rq_lock",
	NULL
};

/* What is on top of any task that is off its CPU. */
static const char *const scheduler_functions[] = {
	"__switch_to", "__switch_to_asm", "context_switch", "finish_task_switch", "__schedule",
	"__schedule_loop", "schedule", "schedule_preempt_disabled", "schedule_rtlock",
	"rt_mutex_schedule", "schedule_timeout*", "preempt_schedule*",
	NULL
};

/* What says how a holder passes its time, but not on whose behalf. */
static const char *const helper_functions[] = {
	"io_schedule*", "schedule_hrtimeout*", "yield", "do_sched_yield", "__cond_resched*",
	"_cond_resched", "dynamic_cond_resched", "dynamic_might_resched",
	"dynamic_preempt_schedule*", "__might_resched", "__might_sleep", "rcu_all_qs",
	"preempt_count_add", "preempt_count_sub", "migrate_disable", "migrate_enable",

	"msleep", "msleep_interruptible", "ssleep", "fsleep", "usleep_range*", "do_nanosleep",
	"hrtimer_nanosleep", "wait_for_completion*", "wait_for_common*", "__wait_for_common",
	"do_wait_for_common", "wait_woken", "bit_wait*", "__wait_on_bit*",
	"out_of_line_wait_on_bit*",

	"try_to_wake_up", "wake_up_process", "wake_up_state", "wake_up_q", "__wake_up*",
	"*_wake_function", "wake_bit_function", "wake_page_function", "wake_up_bit", "wake_up_var",
	"folio_wake_bit", "swake_up_*", "complete", "complete_all",

	"__delay", "__udelay", "__ndelay", "__const_udelay", "delay_tsc", "delay_loop",
	"delay_halt*", "cpu_relax", "kvm_wait", "pv_native_safe_halt", "native_safe_halt",

	"ktime_get*", "timekeeping_get_ns", "sched_clock", "sched_clock_cpu",
	"sched_clock_noinstr", "native_sched_clock", "local_clock", "local_clock_noinstr",
	"read_tsc", "read_hpet", "acpi_pm_read*", "jiffies_read", "kvm_clock_get_cycles",
	"kvm_clock_read", "kvm_sched_clock_read", "pvclock_clocksource_read*",
	"xen_clocksource_get_cycles", "xen_clocksource_read", "read_hv_clock_tsc*",
	"arch_counter_read", "arch_counter_get_cnt*",

	"__x86_indirect_*", "__x86_return_thunk", "srso_*", "retbleed_return_thunk",
	"its_return_thunk", "__fentry__", "__SCT__*", "__pfx_*",

	"__asan_*", "__hwasan_*", "__kasan_*", "kasan_*", "__tsan_*", "__kcsan_*", "kcsan_*",
	"__msan_*", "kmsan_*", "__sanitizer_cov_*",

	"asm_sysvec_*", "sysvec_*", "__sysvec_*", "instr_sysvec_*", "asm_common_interrupt",
	"common_interrupt", "__common_interrupt", "irqentry_*", "raw_irqentry_exit_cond_resched",
	"dynamic_irqentry_exit_cond_resched", "irq_exit_rcu", "__irq_exit_rcu",
	"asm_fred_entrypoint_kernel", "fred_entry_from_kernel", "fred_extint",
	"el1h_64_irq*", "el1_interrupt", "__el1_irq", "arm64_preempt_schedule_irq",
	"arm64_exit_to_kernel_mode", "exit_to_kernel_mode", "do_interrupt_handler",
	"call_on_irq_stack",

	"osq_unlock", "__mutex_trylock*", "__mutex_remove_waiter", "rwsem_mark_wake",
	"try_to_take_rt_mutex",
	"mutex_unlock", "__mutex_unlock_slowpath", "up_write", "rwsem_wake", "rt_mutex_unlock",
	"rt_mutex_slowunlock", "rt_spin_unlock", "_raw_spin_unlock*", "lock_acquire",
	"lock_release", "lock_acquired", "lock_is_held_type",
	NULL
};

/* These return with a lock held, or release their caller's. They may be in a module. */
static const char *const wrappers[] = {
	"*_lock", "*_lock_irq*", "*_lock_bh", "*_lock_nested", "*_lock_killable",
	"*_lock_interruptible", "*_lock_shared", "*_unlock", "*_unlock_irq*", "*_unlock_bh",
	"*_unlock_shared", "*_unlock_slowpath", "*_unlock_non_owner",
	"__lock_task_sighand", "lock_task_sighand", "lock_timer_base", "lock_hrtimer_base",
	"__pte_offset_map_lock", "folio_lruvec_relock*", "finish_lock_switch",
	NULL
};

/* Likewise, but any spinlock that they take they also release. */
static const char *const sleeping_wrappers[] = {
	"up", "up_read*", "__up_read", "up_write", "__up_write", "downgrade_write", "rwsem_wake",
	"percpu_up_read", "percpu_up_write",
	"lock_mm_and_find_vma", "get_mmap_lock_carefully", "upgrade_mmap_lock_carefully",
	"mmap_read_lock_maybe_expand", "mmap_write_downgrade", "__vma_start_write",
	"netdev_run_todo", "rtnl_net_dev_lock", "rtnl_nets_lock",
	"cgroup_kn_lock_live", "cgroup_lock_and_drain_offline", "cgroup_procs_write_start",
	"cgroup_procs_write_finish", "cgroup_threadgroup_change_*", "cgroup_css_set_fork",
	"cgroup_can_fork", "cgroup_css_set_put_fork", "cgroup_post_fork", "cgroup_cancel_fork",
	"lock_rename*", "unlock_rename", "lock_two_*", "unlock_two_*", "lock_mount", "do_lock_mount",
	"unlock_mount", "xfs_ilock", "xfs_iunlock", "fuse_lock_inode", "fuse_unlock_inode",
	"__sb_start_write", "sb_start_*", "__sb_end_write", "sb_end_*", "mnt_want_write*",
	"mnt_drop_write*", "fdget_pos", "__fdget_pos", "__f_unlock_pos",
	NULL
};

/* Where system calls, faults, threads and deferred work begin. */
static const char *const entry_functions[] = {
	"entry_*", "do_syscall_*", "*do_fast_syscall_32", "do_int80_*", "x64_sys_call",
	"ia32_sys_call", "invoke_syscall", "el0*", "do_el0_*", "asm_*", "*exit_to_user_mode*",
	"ret_from_fork*", "kthread", "kthread_worker_fn", "smpboot_thread_fn", "worker_thread",
	"process_one_work", "process_scheduled_works", "task_work_run", "handle_softirqs",
	"__do_softirq", "call_timer_fn", "__hrtimer_run_queues", "rcu_do_batch", "do_one_initcall",
	NULL
};

static const char *const *const functions[] = {
	[FRAME_SCHEDULER]	= scheduler_functions,
	[FRAME_LOCK]		= lockmod_lock_functions,
	[FRAME_RQ_LOCK]		= lockmod_rq_lock_functions,
	[FRAME_RQ_USER]		= rq_lock_users,
	[FRAME_HELPER]		= helper_functions,
};

/* The compiler's suffixes, such as .isra.0 and .llvm.123, all begin with a dot. */
bool name_is_among(const char *const *list, const char *name)
{
	char *base __scoped = xasprintf("%.*s", (int)strcspn(name, "."), name);

	while (*list && ((**list != '*' && **list != *base) || fnmatch(*list, base, 0)))
		list++;
	return *list;
}

bool frame_is_among(const char *const *list, const struct symbol *frame)
{
	static struct intern_cache cache;
	const void *key[] = { list, frame->name };
	struct map_entry *entry = map_entry(intern_cache(&cache), key, sizeof(key));

	if (!entry->value) {
		bool found = frame->name && name_is_among(list, frame->name);

		entry->value = arena_memdup(&cache.map.arena, &found, sizeof(found));
	}
	return *(bool *)entry->value;
}

bool stack_has_frame(const struct stack *stack, const char *const *list)
{
	for (size_t i = 0; stack && i < stack->nr; i++)
		if (frame_is_among(list, stack->frames[i]))
			return true;
	return false;
}

bool frame_is_entry(const struct symbol *frame)
{
	return frame_is_among(entry_functions, frame);
}

static enum frame_kind frame_kind(const struct symbol *frame)
{
	static struct intern_cache kinds;
	struct map_entry *entry;
	enum frame_kind kind;

	if (frame->module && !strcmp(frame->module, LOCKMOD_GENL_NAME))
		return FRAME_PROBE;
	if (!frame->name)
		return FRAME_OTHER;
	if (frame->module)
		return frame_is_among(lockmod_inline_lock_functions, frame) ? FRAME_LOCK : FRAME_OTHER;

	entry = map_entry(intern_cache(&kinds), &frame->name, sizeof(frame->name));
	if (!entry->value) {
		for (kind = FRAME_HELPER; kind != FRAME_OTHER; kind--)
			if (functions[kind] && name_is_among(functions[kind], frame->name))
				break;
		entry->value = arena_memdup(&kinds.map.arena, &kind, sizeof(kind));
	}
	return *(enum frame_kind *)entry->value;
}

/* Returns the first index from @i on whose frame is of none of the @kinds. */
static size_t skip(const struct stack *stack, size_t i, unsigned int kinds)
{
	while (i < stack->nr && (kinds & BIT(frame_kind(stack->frames[i]))))
		i++;
	return i;
}

/* The module's functions are a probe only if locking or waking code called them. */
static size_t skip_probe(const struct stack *stack, size_t i)
{
	size_t end = skip(stack, i, BIT(FRAME_PROBE));

	return skip(stack, end, BIT(FRAME_LOCK) | BIT(FRAME_HELPER)) > end ? end : i;
}

/* A spin loop calls small functions, which differ with the hypervisor and the configuration. */
static size_t skip_spin_helpers(const struct stack *stack)
{
	size_t i = skip(stack, 0, BIT(FRAME_OTHER) | BIT(FRAME_HELPER));

	return i < stack->nr && frame_kind(stack->frames[i]) == FRAME_LOCK ? i : 0;
}

static size_t skip_wrappers(const struct stack *stack, size_t i, enum stack_role role)
{
	while (i + 1 < stack->nr && !frame_is_entry(stack->frames[i + 1]) &&
	       (frame_is_among(wrappers, stack->frames[i]) ||
		(role == STACK_SITE && frame_is_among(sleeping_wrappers, stack->frames[i]))))
		i++;
	return i;
}

static size_t find_caller(const struct stack *stack, enum stack_role role)
{
	unsigned int kinds = BIT(FRAME_LOCK) | BIT(FRAME_RQ_LOCK);
	size_t i;

	/* Below a locking function, the scheduler is a waiter like any other. */
	if (role == STACK_HOLDER) {
		kinds |= BIT(FRAME_SCHEDULER) | BIT(FRAME_HELPER);
		i = skip(stack, 0, kinds);
	} else if (role == STACK_SPINNER) {
		i = skip_spin_helpers(stack);
	} else {
		i = skip(stack, 0, BIT(FRAME_SCHEDULER));
	}
	i = skip(stack, skip_probe(stack, i), kinds);
	return role == STACK_SITE || role == STACK_SPIN_SITE ? skip_wrappers(stack, i, role) : i;
}

static const struct symbol *identity(const struct symbol *frame, bool with_offset)
{
	return symbol_intern(&(struct symbol){
		.name = frame->name,
		.module = frame->module,
		.offset = with_offset || !frame->name ? frame->offset : 0,
		.address = frame->name ? 0 : frame->address,
		.not_sampled = frame->not_sampled,
	});
}

static void trim(struct trimmed_stack *trimmed, const struct stack *stack, enum stack_role role,
		 unsigned int depth)
{
	size_t first = role == STACK_TRIMMED ? 0 : find_caller(stack, role);
	size_t nr = min_u64(stack->nr - first, depth ?: SIZE_MAX);
	const struct symbol **frames __scoped = xcalloc(nr, sizeof(*frames));

	if (!nr || stack->frames[first]->not_sampled)
		return;
	for (size_t i = 0; i < nr; i++)
		frames[i] = identity(stack->frames[first + i], true);
	trimmed->stack = stack_intern(stack->frames + first, nr);
	trimmed->identity = stack_intern(frames, nr);
	trimmed->caller_identity = frames[0];
	trimmed->function_identity = identity(frames[0], false);
}

const struct trimmed_stack *stack_trim(const struct stack *stack, enum stack_role role,
				       unsigned int depth)
{
	static struct intern_cache cache;
	uint64_t key[] = { (uintptr_t)stack, (uint64_t)role << 32 | depth };
	struct map_entry *entry = map_entry(intern_cache(&cache), key, sizeof(key));

	if (!entry->value) {
		entry->value = arena_alloc(&cache.map.arena, sizeof(struct trimmed_stack));
		if (stack)
			trim(entry->value, stack, role, depth);
	}
	return entry->value;
}

const struct trimmed_stack *holder_trim(const struct holder *holder, unsigned int depth)
{
	const struct trimmed_stack *sampled = stack_trim(holder->stack, STACK_HOLDER, depth);

	return sampled->stack ? sampled : stack_trim(holder->site, STACK_WAITER, depth);
}

bool stack_is_paravirtual(const struct stack *stack)
{
	static const char *const slow_paths[] = { "*pv_queued_spin_lock_slowpath", NULL };

	for (size_t i = stack ? find_caller(stack, STACK_WAITER) : 0; i--;)
		if (frame_is_among(slow_paths, stack->frames[i]))
			return true;
	return false;
}

bool stack_takes_rq_lock(const struct stack *stack)
{
	size_t i = skip(stack, skip_probe(stack, 0), BIT(FRAME_LOCK));

	return skip(stack, i, BIT(FRAME_RQ_LOCK) | BIT(FRAME_RQ_USER)) > i;
}
