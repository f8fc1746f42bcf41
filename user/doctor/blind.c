// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/utsname.h>

#include "doctor/doctor.h"
#include "util/file.h"

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>

#define HYPERVISOR_BIT		BIT(31)
#define HYPERVISOR_LEAF		0x40000000
#define KVM_PV_UNHALT		BIT(7)
#define KVM_HINTS_REALTIME	BIT(0)
#define HYPERV_GUEST_IDLE	BIT(10)
#define HYPERV_CLUSTER_IPI	BIT(10)

struct leaf {
	unsigned int eax, ebx, ecx, edx;
};

static struct leaf cpuid(unsigned int number)
{
	struct leaf leaf;

	__cpuid(number, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
	return leaf;
}

/* A hypervisor that imitates another puts its own leaves in the second block. */
static unsigned int find_hypervisor(const char *signature)
{
	for (unsigned int base = HYPERVISOR_LEAF; base <= HYPERVISOR_LEAF + 0x100; base += 0x100) {
		struct leaf leaf = cpuid(base);

		if (!strncmp((char *)&leaf + sizeof(leaf.eax), signature, 3 * sizeof(leaf.ebx)))
			return base;
	}
	return 0;
}

static void describe_hypervisor(struct platform *platform)
{
	char arguments[4096] = "";
	unsigned int base;

	if (!(cpuid(1).ecx & HYPERVISOR_BIT))
		return;
	read_line("/proc/cmdline", arguments, sizeof(arguments));
	platform->nopvspin = strstr(arguments, "nopvspin");

	base = find_hypervisor("KVMKVMKVM");
	if (base) {
		struct leaf features = cpuid(base + 1);

		platform->hypervisor = HYPERVISOR_KVM;
		platform->pv_offered = features.eax & KVM_PV_UNHALT;
		platform->dedicated = features.edx & KVM_HINTS_REALTIME;
	} else if (find_hypervisor("XenVMMXenVMM")) {
		platform->hypervisor = HYPERVISOR_XEN;
	} else {
		base = find_hypervisor("Microsoft Hv");
		platform->hypervisor = HYPERVISOR_OTHER;
		platform->pv_offered = base && (cpuid(base + 3).eax & HYPERV_GUEST_IDLE) &&
				       (cpuid(base + 4).eax & HYPERV_CLUSTER_IPI);
	}
}
#else
static void describe_hypervisor(struct platform *platform)
{
}
#endif

bool has_own_spinlocks(const char *arch)
{
	return !strncmp(arch, "ppc", 3) || !strncmp(arch, "riscv", 5) || !strncmp(arch, "s390", 4);
}

/*
 * An x86 guest chooses among three spinlocks: paravirtual ones, which are fully traced,
 * native ones, and virt_spin_lock(). It does not publish its choice, so this follows the
 * same rules.
 */
unsigned int spinlock_blind_spots(const struct platform *platform)
{
	switch (platform->hypervisor) {
	case HYPERVISOR_NONE:
		return has_own_spinlocks(platform->arch) ? BLIND_SPINLOCKS : BLIND_FIRST_SPINNER;
	case HYPERVISOR_KVM:
		/*
		 * Before 6.18, nothing turns virt_spin_lock() off without the host's offer.
		 * A backport of that change leaves no trace, so this errs towards a warning.
		 */
		if (!platform->pv_offered && strverscmp(platform->release, "6.18") < 0)
			return BLIND_SPINLOCKS;
		if (platform->nopvspin || platform->dedicated)
			return BLIND_FIRST_SPINNER;
		break;
	case HYPERVISOR_XEN:
		return platform->nopvspin ? BLIND_FIRST_SPINNER : 0;
	case HYPERVISOR_OTHER:
		break;
	}
	return platform->pv_offered && !platform->nopvspin ? 0 : BLIND_SPINLOCKS;
}

unsigned int blind_spots(void)
{
	struct utsname names;
	struct platform platform = { .arch = names.machine, .release = names.release };

	uname(&names);
	describe_hypervisor(&platform);
	return spinlock_blind_spots(&platform) |
	       (strstr(names.version, "PREEMPT_RT") ? 0 : BLIND_RWSEM_SPIN);
}
