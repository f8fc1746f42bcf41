/* SPDX-License-Identifier: GPL-2.0 */
/* What this machine lets lockmod do and see. */
#ifndef LOCKMOD_DOCTOR_H
#define LOCKMOD_DOCTOR_H

#include "model/model.h"

#define WITHOUT_MODULE "sudo perf lock record -a -o- -- sleep 10 | sudo lockmod-read -i-"

/* Prints every finding, or if @quiet the warnings and failures. False if any is a failure. */
bool doctor_report(bool quiet);

/* Says on stderr what keeps the module from loading, and what to do, if it can tell. */
bool doctor_explain_refusal(void);

/* The waits for which a kernel has no tracepoint. */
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
