// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "lockmod_kinds.h"
#include "perf/pairing.h"

/* What perf calls the workload until every CPU is recording, when it lets it go. */
#define WORKLOAD "perf-exec"

struct cpu_state {
	struct nest spinning;
	uint64_t losses;
};

static enum lockmod_type type_of(uint32_t flags)
{
	static const enum lockmod_type types[] = {
		[0]				= LOCKMOD_TYPE_SEMAPHORE,
		[LCB_F_SPIN]			= LOCKMOD_TYPE_SPINLOCK,
		[LCB_F_SPIN | LCB_F_READ]	= LOCKMOD_TYPE_RWLOCK_READ,
		[LCB_F_SPIN | LCB_F_WRITE]	= LOCKMOD_TYPE_RWLOCK_WRITE,
		[LCB_F_READ]			= LOCKMOD_TYPE_RWSEM_READ,
		[LCB_F_WRITE]			= LOCKMOD_TYPE_RWSEM_WRITE,
		[LCB_F_RT]			= LOCKMOD_TYPE_RT_MUTEX,
		[LCB_F_RT | LCB_F_READ]		= LOCKMOD_TYPE_RT_READ,
		[LCB_F_RT | LCB_F_WRITE]	= LOCKMOD_TYPE_RT_WRITE,
		[LCB_F_PERCPU | LCB_F_READ]	= LOCKMOD_TYPE_PERCPU_READ,
		[LCB_F_PERCPU | LCB_F_WRITE]	= LOCKMOD_TYPE_PERCPU_WRITE,
		[LCB_F_MUTEX]			= LOCKMOD_TYPE_MUTEX,
		[LCB_F_MUTEX | LCB_F_SPIN]	= LOCKMOD_TYPE_MUTEX,
	};

	return flags < ARRAY_SIZE(types) ? types[flags] : LOCKMOD_TYPE_UNKNOWN;
}

static struct cpu_state *cpu_of(struct pairing *pairing, uint32_t cpu)
{
	while (pairing->nr_cpus <= cpu)
		*array_push(pairing->cpus, pairing->nr_cpus) = (struct cpu_state){};
	return &pairing->cpus[cpu];
}

static void close_wait(struct pairing *pairing, struct open_wait *wait)
{
	TAILQ_REMOVE(&pairing->all, wait, in_all);
	free(wait);
}

/* The waits from @depth inwards have ended unseen. */
static void give_up(struct pairing *pairing, struct nest *nest, unsigned int depth)
{
	while (nest->nr > depth) {
		struct open_wait *wait = nest->waits[--nest->nr];

		queue_forget(&pairing->queues, wait);
		close_wait(pairing, wait);
		pairing->given_up++;
	}
}

/* Returns nest->nr if there is none. */
static unsigned int find(const struct nest *nest, const struct event *event)
{
	unsigned int depth = 0;

	while (depth < nest->nr && nest->waits[depth]->lock != event->lock)
		depth++;
	return depth;
}

/* A task that spins keeps its CPU. */
static struct nest *spinning_on(struct pairing *pairing, const struct event *event)
{
	struct nest *nest = &cpu_of(pairing, event->cpu)->spinning;

	if (nest->nr && nest->waits[0]->pid != event->pid)
		give_up(pairing, nest, 0);
	return nest;
}

static struct party party_of(struct pairing *pairing, const struct thread *thread,
			     const struct event *event)
{
	const char *cgroup = map_get(&pairing->recording->cgroups, &event->cgroup, sizeof(event->cgroup));

	return (struct party){
		.thread = thread->task,
		.process = { thread->leader->task, event->cgroup, event->cgroup ? cgroup : "(unknown)" },
		.stack = names_stack(pairing->tally->names, event->frames, event->nr_frames),
		.versions = { thread->version, thread->leader->version },
		.cpu = event->cpu,
	};
}

static void end_phase(struct open_wait *wait, uint64_t now)
{
	if (wait->spinning)
		wait->spin = add_sat(wait->spin, sub_sat(now, wait->spin_start));
	wait->spin_start = now;
}

/* A mutex's waiter spins and sleeps by turns. Any other repeated begin is a new wait. */
static bool is_next_phase(const struct open_wait *wait, const struct event *event)
{
	return wait->type == LOCKMOD_TYPE_MUTEX && type_of(event->value) == LOCKMOD_TYPE_MUTEX &&
	       wait->spinning != !!(event->value & LCB_F_SPIN) && (wait->spinning || !wait->early);
}

static void begin(struct pairing *pairing, const struct event *event)
{
	struct thread *thread = threads_current(&pairing->threads, event);
	bool spins = (event->value & (LCB_F_SPIN | LCB_F_MUTEX)) == LCB_F_SPIN;
	struct nest *spinning = spinning_on(pairing, event), *nest = spins ? spinning : &thread->sleeping;
	unsigned int depth = find(nest, event);
	struct open_wait *wait;

	if (!spins)
		give_up(pairing, spinning, 0);
	if (depth < nest->nr && is_next_phase(nest->waits[depth], event)) {
		wait = nest->waits[depth];
		end_phase(wait, event->time);
		wait->spinning = !wait->spinning;
		wait->slept = true;
		return;
	}
	give_up(pairing, nest, depth == MAX_NESTED ? 0 : depth);

	wait = xmalloc(sizeof(*wait));
	*wait = (struct open_wait){
		.type = type_of(event->value),
		.lock = event->lock,
		.start = event->time,
		.party = party_of(pairing, thread, event),
		.pid = event->pid,
		.spin_start = event->time,
		.losses = cpu_of(pairing, event->cpu)->losses,
		.spinning = event->value & LCB_F_SPIN,
		.slept = !(event->value & LCB_F_SPIN),
	};
	if (lockmod_type_is(wait->type, LOCKMOD_SPINS))
		queue_join(&pairing->queues, wait, nest->nr ? nest->waits[nest->nr - 1] : NULL);
	TAILQ_INSERT_TAIL(&pairing->all, wait, in_all);
	nest->waits[nest->nr++] = wait;
}

/* Whether its end, and the begin of another wait, may be among the events that were lost. */
static bool spans_loss(struct pairing *pairing, const struct open_wait *wait, uint32_t cpu,
		       uint64_t now)
{
	if (cpu_of(pairing, wait->party.cpu)->losses != wait->losses)
		return true;
	if (cpu == wait->party.cpu && !wait->slept && !pairing->recording->header.per_thread)
		return false;
	/* A cut can take all of a CPU's events. What is left may not invent a stall. */
	if (now > pairing->queues.complete && sub_sat(now, wait->start) >= STALL_MIN)
		return true;
	return gaps_overlap(&pairing->recording->gaps, wait->start, now);
}

/* The spinlock inside a semaphore or an rt_mutex has the same address, so it goes first. */
static void end(struct pairing *pairing, const struct event *event)
{
	struct nest *nest = spinning_on(pairing, event);
	uint64_t *counters = pairing->tally->counters;
	unsigned int depth = find(nest, event);
	struct open_wait *wait;

	if (depth == nest->nr) {
		nest = &threads_current(&pairing->threads, event)->sleeping;
		depth = find(nest, event);
	}
	counters[LOCKMOD_COUNTER_SEEN]++;
	if (depth == nest->nr || spans_loss(pairing, nest->waits[depth], event->cpu, event->time)) {
		give_up(pairing, nest, depth);
		counters[LOCKMOD_COUNTER_UNMATCHED]++;
		return;
	}
	give_up(pairing, nest, depth + 1);
	wait = nest->waits[--nest->nr];
	end_phase(wait, event->time);
	queue_leave(&pairing->queues, wait, event->time, event->value ? LEFT_WITHOUT_LOCK :
		    event->in_interrupt ? LEFT_WITH_LOCK_IN_INTERRUPT : LEFT_WITH_LOCK);
	tally_ended(pairing->tally, wait, event->time, event->value);
	close_wait(pairing, wait);
}

static void follow_task(struct pairing *pairing, const struct event *event)
{
	struct thread *thread = threads_current(&pairing->threads, event);
	struct open_wait *wait;

	if (event->kind == EVENT_EXEC && !strcmp(thread->task.comm, WORKLOAD)) {
		TAILQ_FOREACH(wait, &pairing->all, in_all) {
			wait->early = true;
			queue_forget(&pairing->queues, wait);
		}
	}
	if (event->kind != EVENT_COMM)
		give_up(pairing, &thread->sleeping, 0);
	threads_follow(&pairing->threads, event);
}

void pairing_add(struct pairing *pairing, const struct event *event)
{
	if (event->kind == EVENT_BEGIN) {
		begin(pairing, event);
	} else if (event->kind == EVENT_END) {
		end(pairing, event);
	} else if (event->kind == EVENT_LOSS) {
		give_up(pairing, &cpu_of(pairing, event->cpu)->spinning, 0);
		cpu_of(pairing, event->cpu)->losses++;
	} else {
		follow_task(pairing, event);
	}
}

void pairing_pin(const struct pairing *pairing, struct pins *pins)
{
	const struct open_wait *wait;

	TAILQ_FOREACH(wait, &pairing->all, in_all) {
		pin(pins, wait->party.stack);
		pin(pins, wait->main_hold.party.stack);
		pin(pins, queue_hold(&pairing->queues, wait, 0)->party.stack);
	}
}

void pairing_list(struct pairing *pairing, uint64_t now)
{
	struct open_wait *wait;

	TAILQ_FOREACH(wait, &pairing->all, in_all)
		if (!wait->early && now <= pairing->queues.complete &&
		    !spans_loss(pairing, wait, wait->party.cpu, now))
			tally_open(pairing->tally, wait, queue_hold(&pairing->queues, wait, now), now);
}

void pairing_finish(struct pairing *pairing, uint64_t now)
{
	struct open_wait *wait;

	TAILQ_FOREACH(wait, &pairing->all, in_all)
		if (now <= pairing->queues.complete)
			queue_charge(&pairing->queues, wait, now);
}

void pairing_init(struct pairing *pairing, const struct recording *recording, struct tally *tally)
{
	*pairing = (struct pairing){ recording, tally, .queues = { tally, &recording->gaps, UINT64_MAX } };
	threads_init(&pairing->threads);
	TAILQ_INIT(&pairing->all);
}

void pairing_uninit(struct pairing *pairing)
{
	struct open_wait *wait;

	while ((wait = TAILQ_FIRST(&pairing->all))) {
		queue_forget(&pairing->queues, wait);
		close_wait(pairing, wait);
	}
	threads_uninit(&pairing->threads);
	free(pairing->cpus);
}
