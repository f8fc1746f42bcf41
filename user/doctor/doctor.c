// SPDX-License-Identifier: GPL-2.0
#include "doctor/checks.h"
#include "doctor/doctor.h"
#include "model/names.h"
#include "util/output.h"

static void check_module(struct host *host, struct findings *out)
{
	check_kernel(host, out);
	/* Advice on building would be no use for a kernel that cannot have the module. */
	if (out->failed)
		return;
	check_install(host, out);
	check_signature(host, out);
	check_loading(host, out);
	if (!host->loaded)
		finding_add(out, GRADE_NOTE, "perf", "without the module: " WITHOUT_MODULE);
}

static void check_blind_spots(struct host *host, struct findings *out)
{
	unsigned int spots = blind_spots();

	for (int i = 0; i < NR_BLIND_SPOTS; i++) {
		if (!(spots & BIT(i)))
			continue;
		if (BIT(i) != BLIND_SPINLOCKS) {
			finding_add(out, GRADE_NOTE, "blind spot", "%s", blind_spot_text(BIT(i)));
		} else if (has_own_spinlocks(host->uts.machine)) {
			finding_add(out, GRADE_WARN, "blind spot",
				    "On %s the kernel's spinlocks are not traced, at least up to Linux 6.12, so expect no spinlock waits.",
				    host->uts.machine);
		} else {
			finding_add(out, GRADE_WARN, "blind spot", "%s", blind_spot_text(BIT(i)));
			finding_fix(out, "on the host, turn on paravirtual spinlocks (kvm-pv-unhalt)");
		}
	}
	if (spots)
		finding_add(out, GRADE_NOTE, "blind spot",
			    "lockmod-read spinning estimates untraced spinning from the scheduler's tick, except where interrupts are off.");
	finding_add(out, GRADE_NOTE, "blind spot",
		    "Sleeps for pages, buffers, the journal, file locks and the like are in a table only with -Y blocked. Most interruptible sleeps, such as on user-space futexes and sockets, do not show at all, nor do bit spinlocks and trylock loops.");
}

bool doctor_report(bool quiet)
{
	struct findings findings = { output_open(NULL, 0, false), quiet ? GRADE_WARN : GRADE_OK };
	struct host host;

	host_init(&host);
	check_module(&host, &findings);
	check_access(&host, &findings);
	check_cgroup_version(&host, &findings);
	check_clocksource(&host, &findings);
	check_blind_spots(&host, &findings);
	host_uninit(&host);
	output_close(findings.file);
	return !findings.failed;
}

bool doctor_explain_refusal(void)
{
	struct findings findings = { .least = GRADE_FAIL };
	struct host host;

	host_init(&host);
	check_module(&host, &findings);
	host_uninit(&host);
	return findings.failed;
}
