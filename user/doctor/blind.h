/* SPDX-License-Identifier: GPL-2.0 */
/* The waits for which a kernel has no tracepoint. */
#ifndef LOCKMOD_BLIND_H
#define LOCKMOD_BLIND_H

#include "model/model.h"

enum hypervisor {
	HYPERVISOR_NONE,
	HYPERVISOR_KVM,
	HYPERVISOR_XEN,
	HYPERVISOR_OTHER,
};

/* What a kernel goes by when it chooses its spinlocks. */
struct platform {
	const char *arch, *release;	/* as in uname */
	enum hypervisor hypervisor;	/* this and the rest only on x86 */
	bool pv_offered;		/* the host can halt and wake a waiting CPU */
	bool dedicated;			/* it promises never to preempt one */
	bool nopvspin;
};

/* Whether @arch does without the generic spinlocks, which are those that have tracepoints. */
bool has_own_spinlocks(const char *arch);

/* Returns BLIND_FIRST_SPINNER, BLIND_SPINLOCKS, or 0 if all waits are traced. */
unsigned int spinlock_blind_spots(const struct platform *platform);

/* Returns the BLIND_* bits of the running kernel. */
unsigned int blind_spots(void);

#endif
