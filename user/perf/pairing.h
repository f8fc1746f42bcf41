/* SPDX-License-Identifier: GPL-2.0 */
/* Makes waits of begins and ends, by the rules of the module's probes. */
#ifndef LOCKMOD_PERF_PAIRING_H
#define LOCKMOD_PERF_PAIRING_H

#include "perf/queue.h"
#include "perf/threads.h"

struct pairing {
	const struct recording *recording;
	struct tally *tally;
	struct threads threads;
	struct queues queues;
	struct cpu_state *cpus;
	size_t nr_cpus;

	TAILQ_HEAD(, open_wait) all;
	uint64_t given_up;	/* waits that were begun, and cannot be measured */
};

void pairing_init(struct pairing *pairing, const struct recording *recording, struct tally *tally);
void pairing_uninit(struct pairing *pairing);

/* Events come in order of time. */
void pairing_add(struct pairing *pairing, const struct event *event);

/* Lists the waits that are sure to be open. */
void pairing_list(struct pairing *pairing, uint64_t now);

void pairing_pin(const struct pairing *pairing, struct pins *pins);

/* Charges the time of the spinning waits that are still open. */
void pairing_finish(struct pairing *pairing, uint64_t now);

#endif
