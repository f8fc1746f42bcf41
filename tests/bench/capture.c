// SPDX-License-Identifier: GPL-2.0
/*
 * usage: capture WINDOWS ROWS
 *
 * Writes the capture of a busy 64-CPU host, with ROWS rows in each window. A longer
 * capture has the same stacks, tasks and locks, and so the same groups.
 */
#include <stdlib.h>

#include "capture/capture.h"
#include "model/intern.h"
#include "model/stats.h"
#include "util/alloc.h"
#include "util/msg.h"

#define NR_CPUS		64
#define NR_FUNCTIONS	600
#define NR_STACKS	2000
#define NR_FRAMES	12
#define NR_PROCESSES	100
#define NR_THREADS	1000
#define NR_LOCKS	5000

static const struct stack *stacks[NR_STACKS];
static struct process processes[NR_PROCESSES];
static struct task threads[NR_THREADS];
static struct lock locks[NR_LOCKS];

/* A few of anything get most of the contention. */
static size_t skewed(size_t nr)
{
	double uniform = drand48();

	return uniform * uniform * uniform * nr;
}

static const struct symbol *make_frame(size_t function)
{
	char name[32];

	snprintf(name, sizeof(name), "kernel_function_%zu", function);
	return symbol_intern(&(struct symbol){
		.name = name,
		.offset = 0x4b,
		.size = 0x400,
		.address = 0xffffffff8100004b + function * 0x400,
	});
}

static void make_host(void)
{
	static char cgroups[NR_PROCESSES][64];

	for (size_t i = 0; i < NR_STACKS; i++) {
		const struct symbol *frames[NR_FRAMES];

		for (size_t j = 0; j < NR_FRAMES; j++)
			frames[j] = make_frame(lrand48() % NR_FUNCTIONS);
		stacks[i] = stack_intern(frames, NR_FRAMES);
	}
	for (size_t i = 0; i < NR_THREADS; i++) {
		threads[i].tid = 10000 + i;
		threads[i].tgid = 10000 + i % NR_PROCESSES;
		threads[i].start = 1000 * NSEC_PER_SEC + i;
		snprintf(threads[i].comm, COMM_SIZE, "worker-%zu", i);
	}
	for (size_t i = 0; i < NR_PROCESSES; i++) {
		snprintf(cgroups[i], sizeof(cgroups[i]), "/system.slice/service-%zu.service", i);
		processes[i] = (struct process){ threads[i], 4000 + i, cgroups[i], false };
	}
	for (size_t i = 0; i < NR_LOCKS; i++) {
		locks[i].id = (i + 1) * 0x9e3779b97f4a7c15;
		locks[i].address = 0xffff888100000000 + i * 0x240;
	}
}

static void make_row(struct row *row)
{
	size_t stack = skewed(NR_STACKS), thread = skewed(NR_THREADS);
	bool sleeps = stack % 3 == 0;

	*row = (struct row){ .kind = LOCKMOD_ROW_FULL };
	row->subject = (struct subject){
		.type = sleeps ? LOCKMOD_TYPE_MUTEX : LOCKMOD_TYPE_SPINLOCK,
		.stack = stacks[stack],
		.process = &processes[thread % NR_PROCESSES],
		.thread = &threads[thread],
		.lock = &locks[skewed(NR_LOCKS)],
		.cpu = lrand48() % NR_CPUS,
	};
	if (sleeps) {
		row->subject.holder.reason = LOCKMOD_REASON_TASK;
		row->subject.holder.task = &threads[skewed(NR_THREADS)];
	}
	for (size_t i = 0, nr = 1 + skewed(20); i < nr; i++) {
		uint64_t time = 200 + skewed(sleeps ? 2000000 : 20000);
		struct stats wait = { .count = 1, .time = time, .min = time, .max = time };

		wait.spin = sleeps ? time / 8 : time;
		wait.buckets[bucket_of(time)] = 1;
		stats_add(&row->stats, &wait);
	}
}

int main(int argc, char **argv)
{
	struct origin origin = { .host = "bench", .release = "6.12.0", .instance = 1 };
	struct capture_writer *writer;
	struct window window = {};
	struct row *rows;

	if (argc != 3)
		misuse("usage: capture WINDOWS ROWS");
	make_host();
	window.nr_rows = atol(argv[2]);
	rows = xcalloc(window.nr_rows, sizeof(*rows));
	window.rows = rows;
	writer = capture_writer_open(stdout, false);
	for (long i = 1; i <= atol(argv[1]); i++) {
		window.first = i;
		window.last = i;
		window.start = (2000 + i) * NSEC_PER_SEC;
		window.end = window.start + NSEC_PER_SEC;
		window.wall = 1700000000 * NSEC_PER_SEC + window.end;
		window.counters[LOCKMOD_COUNTER_SEEN] = 0;
		for (size_t j = 0; j < window.nr_rows; j++) {
			make_row(&rows[j]);
			window.counters[LOCKMOD_COUNTER_SEEN] += rows[j].stats.count;
		}
		capture_write(writer, &(struct batch){ .origin = &origin, .window = &window });
	}
	free(rows);
	return capture_writer_close(writer) ? EXIT_FAILURE : EXIT_SUCCESS;
}
