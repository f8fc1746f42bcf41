// SPDX-License-Identifier: GPL-2.0
/*
 * usage: history INTERVALS ROWS [HOST]
 *
 * Writes what a spooler would save on a busy 64-CPU host: every two seconds a window of about
 * ROWS rows, and a snapshot. Processes, files and stacks come and go, so a longer history has
 * more of each. There are six incidents, whatever the length, and the last ends a minute before
 * the end. They take turns: "backup" holds a mutex during its I/O; the holder of that mutex waits
 * in turn behind "compactor"; a disk hangs.
 *
 * With a number for HOST, it is one of a fleet, and has at most one incident, at a time of its
 * own: of each 200 hosts, 37 have the first kind, 5 the second and 1 the third.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "capture/capture.h"
#include "model/intern.h"
#include "model/stats.h"
#include "model/subject.h"
#include "util/alloc.h"
#include "util/msg.h"

#define INTERVAL	(2 * NSEC_PER_SEC)
#define BOOT		(1700000000 * NSEC_PER_SEC)
#define STALL_MIN	(10 * NSEC_PER_MSEC)
#define SAMPLE_HZ	400
#define NR_CPUS		64
#define NR_FUNCTIONS	4000
#define NR_STACKS	30000
#define NR_FRAMES	12
#define NR_CALLERS	200
#define NR_SERVICES	100
#define NR_INCIDENTS	6
#define INCIDENT_LENGTH	10	/* intervals */
#define NR_VICTIMS	200

enum place { IN_SPINLOCK, IN_MUTEX, IN_RWSEM, IN_IO, ON_CPU, NR_PLACES };
enum incident { SLOW_HOLDER, CHAIN, DEAD_DISK, NR_INCIDENT_KINDS };

static const enum lockmod_type types[NR_PLACES] = {
	LOCKMOD_TYPE_SPINLOCK, LOCKMOD_TYPE_MUTEX, LOCKMOD_TYPE_RWSEM_WRITE, LOCKMOD_TYPE_UNKNOWN
};

static const char *const top_frames[NR_PLACES][3] = {
	[IN_SPINLOCK] = { "queued_spin_lock_slowpath", "_raw_spin_lock" },
	[IN_MUTEX] = { "__mutex_lock.constprop.0" },
	[IN_RWSEM] = { "rwsem_down_write_slowpath", "down_write" },
	[IN_IO] = { "__schedule", "io_schedule", "folio_wait_bit_common" },
};

/* The interval that is being made. */
static struct arena arena;
static long interval;
static uint64_t now, serials[NR_WAIT_CLASSES];
static struct row *rows;
static struct wait *waits;
static size_t nr_rows, nr_waits;

/* A few of anything get most of the contention. */
static size_t skewed(size_t nr)
{
	double uniform = drand48();

	return uniform * uniform * uniform * nr;
}

static uint64_t scatter(uint64_t number)
{
	return (number + 1) * 0x9e3779b97f4a7c15;
}

static const struct symbol *make_frame(const char *name)
{
	uint64_t address = 0;

	for (const char *c = name; *c; c++)
		address = scatter(address + *c) >> 48;
	return symbol_intern(&(struct symbol){
		.name = name,
		.offset = 0x4b,
		.size = 0x400,
		.address = 0xffffffff8100004b + address * 0x400,
	});
}

static const struct stack *stack_of(enum place place, size_t number)
{
	static const struct stack *stacks[NR_PLACES][NR_STACKS];
	const struct stack **stack = &stacks[place][number % NR_STACKS];
	const struct symbol *frames[NR_FRAMES];

	if (*stack)
		return *stack;
	for (size_t i = 0; i < NR_FRAMES; i++)
		frames[i] = make_frame(i < 3 && top_frames[place][i] ? top_frames[place][i] :
				       arena_printf(&arena, "kernel_function_%zu", skewed(NR_FUNCTIONS)));
	*stack = stack_intern(frames, NR_FRAMES);
	return *stack;
}

/* One wait in ten comes from a code path that is busy only for a while. */
static size_t some_stack(void)
{
	return lrand48() % 10 ? skewed(500) : interval + skewed(500);
}

static const struct process *make_process(uint32_t tgid, const char *comm, const char *cgroup)
{
	struct process process = { { tgid, tgid, .start = tgid }, 4000 + tgid, cgroup };

	snprintf(process.leader.comm, COMM_SIZE, "%s", comm);
	return arena_memdup(&arena, &process, sizeof(process));
}

static const struct task *thread_of(const struct process *process, size_t number)
{
	struct task *thread = arena_memdup(&arena, &process->leader, sizeof(*thread));

	thread->tid += number;
	return thread;
}

/* One in four is a job that lives for ten seconds. */
static const struct process *some_process(void)
{
	size_t service = skewed(NR_SERVICES), job = interval / 5 * 8 + skewed(8);

	if (lrand48() % 4)
		return make_process(10000 + 256 * service, arena_printf(&arena, "service-%zu", service),
				    arena_printf(&arena, "/system.slice/service-%zu.service", service));
	return make_process(100000 + 16 * job, "job",
			    arena_printf(&arena, "/kubepods.slice/pod-%016" PRIx64 ".slice", scatter(job / 8)));
}

static const struct lock *lock_of(enum place place, uint64_t number)
{
	struct lock lock = { scatter(number * NR_PLACES + place) };
	struct lock_object file = { lock.id, .fs_type = "ext4", .device = "dm-0", .inode = number };

	lock.address = 0xffff888100000000 + (number * NR_PLACES + place) * 0x240;
	if (place == IN_RWSEM) {
		file.path = arena_printf(&arena, "/srv/data/segment-%" PRIu64, number);
		lock.class = "i_rwsem";
		lock.object = arena_memdup(&arena, &file, sizeof(file));
	}
	return arena_memdup(&arena, &lock, sizeof(lock));
}

static struct holder holder_of(const struct process *process, size_t thread, enum place place,
			       size_t stack)
{
	return (struct holder){
		.reason = LOCKMOD_REASON_TASK,
		.evidence = LOCKMOD_EVIDENCE_OWNER,
		.task = thread_of(process, thread),
		.process = process,
		.stack = stack_of(place, stack),
		.sched.state = place == IN_IO ? LOCKMOD_RUN_IO :
			       place == ON_CPU ? LOCKMOD_RUN_RUNNING : LOCKMOD_RUN_LOCK,
	};
}

static struct subject subject_of(const struct process *process, size_t thread, enum place place,
				 size_t stack, uint64_t lock)
{
	return (struct subject){
		.type = types[place],
		.stack = stack_of(place, stack),
		.process = process,
		.thread = thread_of(process, thread),
		.lock = place == IN_IO ? NULL : lock_of(place, lock),
		.cpu = lrand48() % NR_CPUS,
		.holder.reason = place == IN_IO ? LOCKMOD_REASON_UNKNOWN : LOCKMOD_REASON_NO_OWNER,
	};
}

static struct stats one_wait(uint64_t time)
{
	struct stats stats = { .count = 1, .time = time, .min = time, .max = time };

	stats.buckets[bucket_of(time)] = 1;
	return stats;
}

static void add_blame(struct subject subject, uint64_t time)
{
	struct stats stats = { 1, time, time, time, .samples = 1 + time * SAMPLE_HZ / NSEC_PER_SEC };

	*array_push(rows, nr_rows) = (struct row){ LOCKMOD_ROW_BLAME, subject, stats };
}

static void add_waits(struct subject subject, struct stats stats)
{
	subject.holder = (struct holder){ subject.holder.reason, subject.holder.task };
	*array_push(rows, nr_rows) = (struct row){ LOCKMOD_ROW_FULL, subject, stats };
}

static struct wait *add_wait(struct subject subject, uint64_t start, uint64_t end)
{
	struct wait *wait = array_push(waits, nr_waits);

	*wait = (struct wait){
		subject, subject.lock ? WAIT_LOCK : WAIT_SLEEP, .start = start, .end = end, .wall = BOOT + end
	};
	if (subject.lock)
		add_blame(subject, end - max_u64(start, now - INTERVAL));
	return wait;
}

static void add_open(struct subject subject, uint64_t length)
{
	add_wait(subject, now - length, now)->state = 'D';
}

static void add_ended(struct subject subject, uint64_t start, uint64_t end)
{
	struct wait *wait = add_wait(subject, start, end);

	wait->ended = true;
	wait->serial = ++serials[wait->class];
	if (subject.lock) {
		add_waits(subject, one_wait(end - start));
		wait->holder_time = end - start;
		wait->holder_stack_time = end - start;
	} else {
		wait->subject.holder.reason = LOCKMOD_REASON_INTERRUPT;
	}
}

/* One lock in four belongs to something that is gone within a minute. */
static struct subject some_subject(enum place place)
{
	uint64_t lock = 100 + (lrand48() % 4 ? skewed(2000) : 2000 + 10 * interval + skewed(300));
	struct subject subject = subject_of(some_process(), skewed(16), place, some_stack(), lock);

	if (place == IN_MUTEX || place == IN_RWSEM)
		subject.holder = holder_of(some_process(), skewed(16), ON_CPU, some_stack());
	return subject;
}

static void add_noise(size_t nr)
{
	uint64_t end = now - skewed(NSEC_PER_SEC);

	while (nr_rows < nr) {
		enum place place = lrand48() % 2 ? IN_SPINLOCK : IN_MUTEX + lrand48() % 2;
		struct subject subject = some_subject(place);
		struct stats sum = {};

		for (size_t i = 1 + skewed(20); i--;) {
			struct stats wait = one_wait(200 + skewed(place == IN_SPINLOCK ? 20000 : 500000));

			stats_add(&sum, &wait);
		}
		add_waits(subject, sum);
		if (place != IN_SPINLOCK)
			add_blame(subject, sum.time);
	}
	for (size_t i = skewed(8); i--;)
		add_ended(some_subject(IN_MUTEX + lrand48() % 2), end - STALL_MIN - skewed(4 * STALL_MIN), end);
	for (size_t i = skewed(4); i--;)
		add_ended(some_subject(IN_IO), end - 10 * STALL_MIN - skewed(10 * STALL_MIN), end);
	for (size_t i = skewed(4); i--;)
		add_open(some_subject(IN_MUTEX), 1 + skewed(STALL_MIN));
}

/* The wait is in its interval number @age, and ends in the last. */
static void add_long_wait(struct subject subject, long age)
{
	uint64_t length = (age + 1) * INTERVAL - subject.thread->tid % 256 * NSEC_PER_MSEC;

	if (age < INCIDENT_LENGTH - 1)
		add_open(subject, length);
	else
		add_ended(subject, now - length, now - NSEC_PER_SEC);
}

static void add_incident(long number, long age)
{
	const struct process *victim = make_process(2048, "postgres", "/system.slice/postgresql.service");
	const struct process *backup = make_process(3072, "backup", "/system.slice/backup.service");
	enum incident kind = number % NR_INCIDENT_KINDS;
	struct subject subject;

	for (size_t i = 0; i < NR_VICTIMS; i++) {
		subject = subject_of(victim, i, kind == DEAD_DISK ? IN_IO : IN_MUTEX, i % 3, number);
		if (kind != DEAD_DISK)
			subject.holder = holder_of(backup, 0, kind == CHAIN ? IN_RWSEM : IN_IO, 3);
		add_long_wait(subject, age);
	}
	if (kind != CHAIN)
		return;
	subject = subject_of(backup, 0, IN_RWSEM, 3, number);
	subject.holder = holder_of(make_process(4096, "compactor", "/system.slice/compactor.service"), 0,
				   ON_CPU, 4);
	add_long_wait(subject, age);
}

static void write_window(struct capture_writer *writer, const struct origin *origin)
{
	struct window window = {
		interval + 1, interval + 1, now - INTERVAL, now, BOOT + now, .rows = rows, .nr_rows = nr_rows
	};

	for (size_t i = 0; i < nr_rows; i++)
		if (rows[i].kind == LOCKMOD_ROW_FULL)
			window.counters[LOCKMOD_COUNTER_SEEN] += rows[i].stats.count;
	capture_write(writer, &(struct batch){ origin, .window = &window });
}

static void write_snapshot(struct capture_writer *writer, const struct origin *origin)
{
	struct caller_total callers[NR_CALLERS];
	struct snapshot snapshot = {
		now, BOOT + now,
		.waits = waits, .nr_waits = nr_waits,
		.serials = { { serials[WAIT_LOCK] }, { serials[WAIT_SLEEP] } },
		.has_blocked = true, .has_sleeps = true,
		.callers = callers, .nr_callers = interval % 15 ? 0 : NR_CALLERS,
	};

	for (size_t i = 0; i < snapshot.nr_callers; i++)
		callers[i] = (struct caller_total){ types[IN_MUTEX], stack_of(IN_MUTEX, i), 1,
						    now / NSEC_PER_SEC / (i + 1), now / 1000 / (i + 1) };
	capture_write(writer, &(struct batch){ origin, .snapshot = &snapshot });
}

/* Returns NR_INCIDENT_KINDS for a calm host. */
static enum incident incident_of_host(long host)
{
	long rank = host * 7 % 200;

	return rank < 37 ? SLOW_HOLDER : rank < 42 ? CHAIN : rank < 43 ? DEAD_DISK : NR_INCIDENT_KINDS;
}

int main(int argc, char **argv)
{
	struct origin origin = {
		.host = "bench", .boot_id = "1", .release = "6.12.0", .instance = 1, .stack_depth = 16,
		.sample_hz = SAMPLE_HZ, .stall_min = STALL_MIN, .sleep_min = 10 * STALL_MIN,
		.blamed_types = owner_types(), .counts_left_out = true,
	};
	long host = argc == 4 ? atol(argv[3]) : -1, nr_incidents = host < 0 ? NR_INCIDENTS : 1;
	long nr_intervals = argc >= 3 ? atol(argv[1]) : 0, period = nr_intervals / nr_incidents;
	long onset = period - 30 - INCIDENT_LENGTH;
	struct capture_writer *writer = capture_writer_open(stdout, false);
	char name[32];

	if (onset < 0)
		misuse("usage: history INTERVALS ROWS [HOST], with at least %ld intervals",
		       nr_incidents * (30 + INCIDENT_LENGTH));
	if (host >= 0) {
		snprintf(name, sizeof(name), "node-%ld", host);
		origin.host = name;
		/* All hosts run the same kernel. */
		for (size_t i = 0; i < 500 * NR_PLACES; i++)
			stack_of(i % NR_PLACES, i / NR_PLACES);
		srand48(host);
		onset = lrand48() % (period - INCIDENT_LENGTH);
	}
	for (interval = 0; interval < nr_intervals; interval++) {
		long age = interval % period - onset;

		now = 1000 * NSEC_PER_SEC + (interval + 1) * INTERVAL;
		add_noise(atol(argv[2]));
		if (age >= 0 && age < INCIDENT_LENGTH && (host < 0 || incident_of_host(host) < NR_INCIDENT_KINDS))
			add_incident(host < 0 ? interval / period : incident_of_host(host), age);
		write_window(writer, &origin);
		write_snapshot(writer, &origin);
		nr_rows = 0;
		nr_waits = 0;
		arena_reset(&arena);
	}
	return capture_writer_close(writer) ? EXIT_FAILURE : EXIT_SUCCESS;
}
