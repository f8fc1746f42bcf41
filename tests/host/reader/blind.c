// SPDX-License-Identifier: GPL-2.0
/* Which spinlock waits each kind of machine traces. */
#include <kselftest_harness.h>

#include "doctor/doctor.h"

#define SPOTS(...) spinlock_blind_spots(&(struct platform){ __VA_ARGS__ })
#define GUEST(kind, ...) SPOTS(.arch = "x86_64", .hypervisor = HYPERVISOR_##kind, __VA_ARGS__)

TEST(architectures)
{
	EXPECT_EQ(BLIND_FIRST_SPINNER, SPOTS(.arch = "x86_64"));
	EXPECT_EQ(BLIND_FIRST_SPINNER, SPOTS(.arch = "aarch64"));
	EXPECT_EQ(BLIND_SPINLOCKS, SPOTS(.arch = "ppc64le"));
	EXPECT_EQ(BLIND_SPINLOCKS, SPOTS(.arch = "riscv64"));
	EXPECT_EQ(BLIND_SPINLOCKS, SPOTS(.arch = "s390x"));
}

TEST(kvm_with_paravirtual_spinlocks_on_offer)
{
	EXPECT_EQ(0, GUEST(KVM, .release = "6.1.0", .pv_offered = true));
	EXPECT_EQ(BLIND_FIRST_SPINNER,
		  GUEST(KVM, .release = "6.1.0", .pv_offered = true, .dedicated = true));
	EXPECT_EQ(BLIND_FIRST_SPINNER,
		  GUEST(KVM, .release = "6.1.0", .pv_offered = true, .nopvspin = true));
}

TEST(kvm_without_them)
{
	EXPECT_EQ(BLIND_SPINLOCKS, GUEST(KVM, .release = "6.8.0-52", .dedicated = true));
	EXPECT_EQ(BLIND_SPINLOCKS, GUEST(KVM, .release = "5.14.0-687", .nopvspin = true));
	EXPECT_EQ(BLIND_FIRST_SPINNER, GUEST(KVM, .release = "6.18.0", .dedicated = true));
	EXPECT_EQ(BLIND_FIRST_SPINNER, GUEST(KVM, .release = "7.2.6", .nopvspin = true));
	EXPECT_EQ(BLIND_SPINLOCKS, GUEST(KVM, .release = "7.2.6"));
}

TEST(other_hypervisors)
{
	EXPECT_EQ(0, GUEST(XEN));
	EXPECT_EQ(BLIND_FIRST_SPINNER, GUEST(XEN, .nopvspin = true));
	EXPECT_EQ(0, GUEST(OTHER, .pv_offered = true));
	EXPECT_EQ(BLIND_SPINLOCKS, GUEST(OTHER, .pv_offered = true, .nopvspin = true));
	EXPECT_EQ(BLIND_SPINLOCKS, GUEST(OTHER));
}

TEST_HARNESS_MAIN
