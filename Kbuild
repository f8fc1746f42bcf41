# SPDX-License-Identifier: GPL-2.0

obj-m := lockmod.o
lockmod-y := kmod/main.o
lockmod-y += $(addprefix kmod/lib/, clock.o code.o object.o owner.o params.o peek.o roles.o \
	stack.o stats.o target.o task.o)
lockmod-y += $(addprefix kmod/store/, budget.o cpu.o hurry.o names.o sleepers.o stalls.o table.o \
	tally.o waits.o)
lockmod-y += $(addprefix kmod/sample/, blame.o holder.o holds.o ipi.o profile.o sampler.o \
	stacks.o watch.o)
lockmod-y += $(addprefix kmod/probe/, backlog.o booking.o oops.o probes.o queue.o sched.o \
	sightings.o sleeps.o spinning.o tracepoints.o waking.o)
lockmod-$(CONFIG_BLOCK) += kmod/probe/block.o kmod/store/disks.o
lockmod-$(CONFIG_UNWINDER_ORC) += kmod/probe/rules.o
lockmod-$(or $(CONFIG_UNWINDER_ORC),$(CONFIG_UNWINDER_FRAME_POINTER),$(CONFIG_ARM64)) += \
	kmod/probe/doubts.o kmod/probe/unwind.o
lockmod-y += $(addprefix kmod/history/, ageing.o callers.o drain.o history.o pack.o \
	workloads.o)
lockmod-y += $(addprefix kmod/serve/, blocked.o blockers.o chain.o cpus.o inspect.o log.o \
	netlink.o preload.o reply.o retire.o suspects.o symbols.o)

lockmod-version := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' $(src)/dkms.conf)
ccflags-y := -I$(src)/kmod -I$(src)/include -DLOCKMOD_VERSION='"$(lockmod-version)"'

# The probes must not call into a tracer, which may itself wait for a lock.
ccflags-remove-y := $(CC_FLAGS_FTRACE)

# As with the kernel's own unwinder, reading other functions' frames is the point.
KASAN_SANITIZE_kmod/probe/unwind.o := n
KASAN_SANITIZE_unwind.o := n

include $(src)/kmod/features.mk
ccflags-y += $(lockmod-features)
