# SPDX-License-Identifier: GPL-2.0

obj-m := lockmod.o
lockmod-y := $(addprefix kmod/, main.o params.o probes.o cpu.o waits.o task.o owner.o \
	stack.o stats.o table.o pack.o history.o ageing.o drain.o callers.o stalls.o \
	sampler.o blame.o busy.o blocked.o inspect.o symbols.o modules.o reply.o netlink.o)
lockmod-$(CONFIG_UNWINDER_ORC) += kmod/unwind.o kmod/rules.o

lockmod-version := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' $(src)/dkms.conf)
ccflags-y := -I$(src)/include -DLOCKMOD_VERSION='"$(lockmod-version)"'

# The probes must not call into a tracer, which may itself wait for a lock.
ccflags-remove-y := $(CC_FLAGS_FTRACE)

# As with the kernel's own unwinder, reading other functions' frames is the point.
KASAN_SANITIZE_kmod/unwind.o := n
KASAN_SANITIZE_unwind.o := n

# Distributions backport, so kmod/compat.h goes by what the headers hold.
lockmod-has = $(shell grep -qsw $(2) $(srctree)/include/$(3) && echo -DLM_HAVE_$(1))
ccflags-y += $(call lockmod-has,CONTENTION,contention_begin,trace/events/lock.h)
ccflags-y += $(call lockmod-has,HRTIMER_SETUP,hrtimer_setup,linux/hrtimer.h)
ccflags-y += $(call lockmod-has,LINUX_UNALIGNED,get_unaligned,linux/unaligned.h)
ccflags-y += $(call lockmod-has,MUTEX_FIRST_WAITER,first_waiter,linux/mutex_types.h)
ccflags-y += $(call lockmod-has,RWSEM_FIRST_WAITER,first_waiter,linux/rwsem.h)
