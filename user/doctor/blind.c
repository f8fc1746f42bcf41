// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/utsname.h>

#include "doctor/blind.h"
#include "util/file.h"
#include "util/macros.h"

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

/*
 * A guest kernel chooses among three spinlocks: paravirtual ones, which are fully
 * traced, native ones, and virt_spin_lock(). It does not publish its choice, so this
 * follows the same rules.
 */
static unsigned int spinlock_blind_spots(void)
{
	char arguments[4096] = "";
	unsigned int base;
	bool paravirt;

	if (!(cpuid(1).ecx & HYPERVISOR_BIT))
		return BLIND_FIRST_SPINNER;
	read_line("/proc/cmdline", arguments, sizeof(arguments));
	paravirt = !strstr(arguments, "nopvspin");

	base = find_hypervisor("KVMKVMKVM");
	if (base) {
		struct leaf features = cpuid(base + 1);

		if (!paravirt || (features.edx & KVM_HINTS_REALTIME))
			return BLIND_FIRST_SPINNER;
		return features.eax & KVM_PV_UNHALT ? 0 : BLIND_SPINLOCKS;
	}
	if (find_hypervisor("XenVMMXenVMM"))
		return paravirt ? 0 : BLIND_FIRST_SPINNER;
	base = find_hypervisor("Microsoft Hv");
	if (base && paravirt && (cpuid(base + 3).eax & HYPERV_GUEST_IDLE) &&
	    (cpuid(base + 4).eax & HYPERV_CLUSTER_IPI))
		return 0;
	return BLIND_SPINLOCKS;
}
#else
static unsigned int spinlock_blind_spots(void)
{
	return BLIND_FIRST_SPINNER;
}
#endif

unsigned int blind_spots(void)
{
	struct utsname names;

	uname(&names);
	return spinlock_blind_spots() |
	       (strstr(names.version, "PREEMPT_RT") ? 0 : BLIND_RWSEM_SPIN);
}
