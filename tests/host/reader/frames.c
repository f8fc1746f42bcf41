// SPDX-License-Identifier: GPL-2.0
/* Which frame is the caller, in the stacks of different kernels. */
#include <kselftest_harness.h>

#include "model/frames.h"
#include "model/intern.h"

/* "function function@module ..." */
static const struct stack *stack_of(const char *names)
{
	char *copy = strdupa(names), *name;
	const struct symbol *frames[16];
	size_t nr = 0;

	while ((name = strsep(&copy, " "))) {
		char *module = name;

		strsep(&module, "@");
		frames[nr++] = symbol_intern(&(struct symbol){ .name = name, .module = module });
	}
	return stack_intern(frames, nr);
}

static const char *top(const char *names, enum stack_role role)
{
	const struct stack *stack = stack_trim(stack_of(names), role, 0)->stack;

	return stack ? stack->frames[0]->name : "";
}

#define WAITER(names) top(names, STACK_WAITER)
#define HOLDER(names) top(names, STACK_HOLDER)

TEST(locking_functions_are_dropped)
{
	static const char *const stacks[] = {
		"__mutex_lock.constprop.0 f",
		"__traceiter_contention_begin __mutex_lock.isra.0 __mutex_lock_slowpath mutex_lock f",
		"probe@lockmod trace_contention_begin __mutex_lock.llvm.123 mutex_lock_nested f",
		"__ww_mutex_lock.constprop.0.cold ww_mutex_lock f",
		"__percpu_down_read percpu_down_read.isra.0@xfs f@xfs",
		"native_queued_spin_lock_slowpath do_raw_spin_lock _raw_spin_lock_irqsave f",
		"__pv_queued_spin_lock_slowpath _raw_spin_lock raw_spin_rq_lock_nested f",
		"queued_spin_lock_slowpath queued_write_lock_slowpath _raw_write_lock_irq f",
		"queued_spin_lock_slowpath _raw_spin_lock _atomic_dec_and_lock f",
		"rwsem_down_read_slowpath __down_read_common down_read_killable f",
		"__down_common __down_timeout down_timeout f",
		"__percpu_down_read f",
		"rt_mutex_slowlock.constprop.0 mutex_lock f",
		"rtlock_slowlock_locked rt_spin_lock f",
		"__rt_mutex_slowlock_locked __rwbase_read_lock.isra.0 down_read f",
		"__switch_to __schedule schedule schedule_preempt_disabled __mutex_lock f",
		"__schedule schedule schedule_timeout __down_common down f",
	};

	for (size_t i = 0; i < ARRAY_SIZE(stacks); i++) {
		EXPECT_STREQ("f", WAITER(stacks[i]))
			TH_LOG("%s", stacks[i]);
	}
}

TEST(similar_names_are_kept)
{
	EXPECT_STREQ("down_convert", WAITER("__mutex_lock down_convert f"));
	EXPECT_STREQ("down_read_fifo", WAITER("down_read down_read_fifo f"));
	EXPECT_STREQ("mutex_lock", WAITER("__mutex_lock mutex_lock@driver f"));
	EXPECT_STREQ("schedule_work", HOLDER("__schedule schedule_work f"));
	EXPECT_STREQ("msleep", HOLDER("__schedule msleep@driver f"));
}

TEST(scheduler_and_module_can_be_callers)
{
	EXPECT_STREQ("__schedule", WAITER("_raw_spin_lock raw_spin_rq_lock_nested __schedule f"));
	EXPECT_STREQ("wait_for_completion", WAITER("_raw_spin_lock_irq wait_for_completion f"));
	EXPECT_STREQ("dump", WAITER("__mutex_lock dump@lockmod netlink_dump"));
	EXPECT_STREQ("dump", HOLDER("dump@lockmod netlink_dump"));
}

TEST(holder_is_its_own_function)
{
	static const char *const stacks[] = {
		"__schedule schedule schedule_timeout msleep f",
		"__schedule schedule schedule_hrtimeout_range_clock usleep_range_state f",
		"osq_unlock __mutex_lock.constprop.0 f",
		"delay_tsc __const_udelay f",
		"read_tsc ktime_get_mono_fast_ns f",
		"__x86_indirect_thunk_rax ktime_get f",
		"kasan_check_range __kasan_check_read f",
		"__asan_load8 ktime_get_mono_fast_ns f",
		"delay_tsc __udelay kcsan_setup_watchpoint __tsan_volatile_read4 f",
		"kcsan_setup_watchpoint __kcsan_check_access f",
		"__schedule preempt_schedule_irq irqentry_exit asm_sysvec_apic_timer_interrupt f",
		"__switch_to __schedule preempt_schedule_irq el1_interrupt el1h_64_irq f",
		"__schedule schedule schedule_preempt_disabled rwsem_down_write_slowpath down_write f",
		"ktime_get_mono_fast_ns probe@lockmod __mutex_lock f",
	};

	for (size_t i = 0; i < ARRAY_SIZE(stacks); i++) {
		EXPECT_STREQ("f", HOLDER(stacks[i]))
			TH_LOG("%s", stacks[i]);
	}
}

TEST(waker_is_its_own_function)
{
	static const char *const stacks[] = {
		"waking_slowly@lockmod try_to_wake_up f",
		"keep@lockmod waking_slowly@lockmod __traceiter_sched_waking try_to_wake_up wake_up_q f",
		"waking_slowly@lockmod try_to_wake_up swake_up_locked complete f",
		"waking_slowly@lockmod try_to_wake_up autoremove_wake_function __wake_up_common __wake_up f",
		"waking_slowly@lockmod try_to_wake_up wake_page_function __wake_up_common folio_wake_bit f",
	};

	for (size_t i = 0; i < ARRAY_SIZE(stacks); i++) {
		EXPECT_STREQ("f", HOLDER(stacks[i]))
			TH_LOG("%s", stacks[i]);
	}
}

TEST(depth_counts_from_the_caller)
{
	const struct trimmed_stack *a = stack_trim(stack_of("down f g h"), STACK_WAITER, 2);
	const struct trimmed_stack *b = stack_trim(stack_of("__down down f g i"), STACK_WAITER, 2);

	EXPECT_EQ(stack_of("f g"), a->stack);
	EXPECT_EQ(a->identity, b->identity);
	EXPECT_STREQ("", WAITER("__down down"));
	EXPECT_EQ(NULL, stack_trim(NULL, STACK_WAITER, 2)->stack);
}

TEST(run_queue_lock)
{
	EXPECT_TRUE(stack_takes_rq_lock(stack_of("_raw_spin_lock raw_spin_rq_lock_nested f")));
	EXPECT_TRUE(stack_takes_rq_lock(stack_of("_raw_spin_lock sched_tick f")));
	EXPECT_FALSE(stack_takes_rq_lock(stack_of("_raw_spin_lock f raw_spin_rq_lock_nested")));
	EXPECT_FALSE(stack_takes_rq_lock(stack_of("_raw_spin_lock")));
}

TEST_HARNESS_MAIN
