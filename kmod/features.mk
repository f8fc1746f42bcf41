# SPDX-License-Identifier: GPL-2.0
# Distributions backport, so compat.h goes by what the headers hold and the kernel exports.
lockmod-has = $(shell grep -qsw $(2) $(srctree)/include/$(3) && echo -DLM_HAVE_$(1))
lockmod-features := $(call lockmod-has,CONTENTION,contention_begin,trace/events/lock.h)
lockmod-features += $(call lockmod-has,HRTIMER_SETUP,hrtimer_setup,linux/hrtimer.h)
lockmod-features += $(call lockmod-has,LINUX_UNALIGNED,get_unaligned,linux/unaligned.h)
lockmod-features += $(call lockmod-has,MUTEX_FIRST_WAITER,first_waiter,linux/mutex_types.h)
lockmod-features += $(call lockmod-has,RWSEM_FIRST_WAITER,first_waiter,linux/rwsem.h)
lockmod-features += $(call lockmod-has,SEMAPHORE_FIRST_WAITER,first_waiter,linux/semaphore.h)
lockmod-features += $(call lockmod-has,LARGE_KMALLOC,LargeKmalloc,linux/page-flags.h)
lockmod-features += $(call lockmod-has,RWSEM_OWNER,is_rwsem_reader_owned,linux/rwsem.h)
lockmod-features += $(call lockmod-has,D_U,d_u,linux/dcache.h)
lockmod-features += $(call lockmod-has,HRTIMER_NOW_POINTER,'ktime_t .now',trace/events/timer.h)
lockmod-features += $(call lockmod-has,SCHED_DELAYED,sched_delayed,linux/sched.h)

lockmod-exports = $(shell grep -qsw $(2) $(objtree)/Module.symvers && echo -DLM_HAVE_$(1))
lockmod-features += $(call lockmod-exports,CPUSET_ISOLATED,cpuset_cpu_is_isolated)
lockmod-features += $(call lockmod-exports,PV_OPS_LOCK,pv_ops_lock)
