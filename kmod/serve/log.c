// SPDX-License-Identifier: GPL-2.0
/*
 * Writes the chain behind a wait to the kernel's log: when khungtaskd finds it, at a panic and,
 * with log_ms, when it has lasted that long. Each is done once for an incident, which is a lock
 * for as long as it has long waits that overlap.
 */
#include "compat.h"

#include <linux/kfifo.h>
#include <linux/kthread.h>
#include <linux/panic_notifier.h>
#include <linux/vmalloc.h>
#include <trace/events/sched.h>

#include "lib/task.h"
#include "probe/tracepoints.h"
#include "serve/chain.h"
#include "serve/inspect.h"
#include "serve/log.h"
#include "store/stalls.h"
#include "store/waits.h"

#define INCIDENTS	64
/* The most chains that one look, or a panic, builds. Debian's pstore keeps 10 KiB. */
#define CHAINS		3
#define REPORTS_A_MINUTE 6
/* Printed or not. Each may take a search of every task. */
#define BUILDS_A_MINUTE	24
/* A shorter wait did not cause the panic, and would only push its cause out of pstore. */
#define PANIC_WAIT_NS	(500 * NSEC_PER_MSEC)

struct incident {
	unsigned long lock;
	u64 seen;		/* when it last had a long wait */
};

/* The thread's own. */
static struct incident long_waits[INCIDENTS], hangs[INCIDENTS];
static unsigned int reports, builds;	/* since minute_began */
static u64 minute_began;
static u64 stall_cursor;

/* One for the thread, one that it printed last, and one for a panic. */
static struct lm_chain *chains;
#define WORK	(&chains[0])
#define LAST	(&chains[1])
#define PANIC	(&chains[2])
static bool last_is_whole;

static struct task_struct *thread;
/* From khungtaskd to the thread. */
static DEFINE_KFIFO(hung_tids, pid_t, 1024);

static u64 threshold(void)
{
	return (u64)lm_params.log_ms * NSEC_PER_MSEC;
}

/* Whether a wait that began at @start is part of a known incident, which then goes on. */
static bool is_known(struct incident *incidents, unsigned long lock, u64 start, u64 end)
{
	struct incident *incident;

	for (incident = incidents; incident < incidents + INCIDENTS; incident++) {
		if (incident->seen && incident->lock == lock && incident->seen >= start) {
			incident->seen = max(incident->seen, end);
			return true;
		}
	}
	return false;
}

static void add_incident(struct incident *incidents, unsigned long lock, u64 now)
{
	struct incident *oldest = incidents, *incident;

	for (incident = incidents; incident < incidents + INCIDENTS; incident++)
		if (incident->seen < oldest->seen)
			oldest = incident;
	*oldest = (struct incident){ lock, now };
}

/* WORK's detail is the wait. It is not printed if its root is among @incidents. */
static void report(struct incident *incidents, enum lm_chain_kind kind, const char *why)
{
	u64 start = WORK->detail.start, end = WORK->detail.end;
	unsigned int i;
	bool print;

	/* Building is what costs. One that is over the limit gets its turn if it lasts. */
	if (ktime_get_ns() - minute_began >= 60 * NSEC_PER_SEC) {
		minute_began = ktime_get_ns();
		reports = 0;
		builds = 0;
	}
	if (reports == REPORTS_A_MINUTE || builds == BUILDS_A_MINUTE)
		return;
	builds++;
	lm_chain_build(WORK, kind);
	print = !is_known(incidents, WORK->locks[WORK->nr - 1], start, end);
	for (i = 0; i < WORK->nr; i++)
		if (!is_known(incidents, WORK->locks[i], start, end))
			add_incident(incidents, WORK->locks[i], end);
	if (!print)
		return;
	reports++;
	lm_chain_print(WORK, why);
	if (kind != LM_CHAIN_OPEN)
		return;
	WRITE_ONCE(last_is_whole, false);
	/* A panic stops this CPU before it looks, so only the compiler could reorder these. */
	barrier();
	*LAST = *WORK;
	barrier();
	WRITE_ONCE(last_is_whole, true);
}

/* Returns the wait in that slot, if it is open. */
static struct lm_wait *read_slot(unsigned int index, struct lm_wait_snapshot *seen)
{
	struct lm_wait *wait = lm_inspect_slot(index);
	unsigned long flags;
	bool open;

	if (!wait)
		return NULL;
	local_irq_save(flags);
	open = lm_wait_read(wait, seen);
	local_irq_restore(flags);
	return open ? wait : NULL;
}

static void report_open_waits(u64 now)
{
	struct lm_wait_snapshot seen;
	unsigned int index, nr = 0;

	for (index = 0; index < lm_inspect_slots(); index++) {
		struct lm_wait *wait = read_slot(index, &seen);

		if (wait && lm_elapsed(seen.start, now) >= threshold() &&
		    !is_known(long_waits, seen.lock, seen.start, now) && nr++ < CHAINS &&
		    lm_inspect_wait(wait, &WORK->detail, &WORK->raw))
			report(long_waits, LM_CHAIN_OPEN, "a long wait");
		cond_resched();
	}
}

/* They all pass the threshold together, and their locks are known only from a close look. */
static void report_older_waits(void)
{
	unsigned int index = lm_inspect_slots(), nr = 0;
	struct lm_detail *detail = &WORK->detail;

	for (; nr < CHAINS && lm_inspect_next(&index, detail, &WORK->raw); index++) {
		if (is_known(long_waits, lm_chain_lock(detail), detail->start, detail->end))
			continue;
		report(long_waits, LM_CHAIN_OPEN, "a long wait");
		nr++;
	}
}

/* Those that passed the threshold and ended between two looks. */
static void report_stalls(void)
{
	u64 last = lm_stalls_serial(&lm_stalls);
	struct lm_detail *stall = &WORK->detail;
	unsigned int index;

	for (index = 0; last > stall_cursor && index < LM_STALLS; index++)
		if (lm_stalls_read(&lm_stalls, index, stall_cursor, stall) && stall->serial <= last &&
		    stall->end - stall->start >= threshold() &&
		    !is_known(long_waits, stall->lock, stall->start, stall->end))
			report(long_waits, LM_CHAIN_ENDED, "a long wait has ended");
	stall_cursor = max(stall_cursor, last);
}

/* Of a task that waits for no lock, khungtaskd has said all that is known. */
static void report_hung_tasks(void)
{
	struct lm_detail *detail = &WORK->detail;
	pid_t tid;

	while (!kthread_should_stop() && kfifo_get(&hung_tids, &tid)) {
		if ((lm_inspect_tid(tid, detail, &WORK->raw) ||
		     lm_inspect_preload(tid, detail, &WORK->raw)) &&
		    !is_known(hangs, lm_chain_lock(detail), detail->start, detail->end))
			report(hangs, LM_CHAIN_OPEN, "a hung task");
		cond_resched();
	}
}

/* Without log_ms, it sleeps until khungtaskd finds something. */
static int log_thread(void *unused)
{
	long period = msecs_to_jiffies(clamp(lm_params.log_ms / 2, 50U, 1000U));
	u64 older_at = ktime_get_ns() + threshold(), now;

	for (;;) {
		set_current_state(TASK_IDLE);
		if (kthread_should_stop())
			break;
		if (kfifo_is_empty(&hung_tids))
			schedule_timeout(lm_params.log_ms ? period : MAX_SCHEDULE_TIMEOUT);
		__set_current_state(TASK_RUNNING);
		report_hung_tasks();
		if (!lm_params.log_ms)
			continue;
		now = ktime_get_ns();
		if (now >= older_at) {
			report_older_waits();
			older_at = U64_MAX;
		}
		report_open_waits(now);
		report_stalls();
	}
	__set_current_state(TASK_RUNNING);
	return 0;
}

#ifdef CONFIG_DETECT_HUNG_TASK
/* Only khungtaskd calls this, and with no lock held, so unlike other probes it may wake a task. */
static void probe_hang(void *data, struct task_struct *task)
{
	check_trace_callback_type_sched_process_hang(probe_hang);
	kfifo_put(&hung_tids, task->pid);
	wake_up_process(thread);
}
#endif

static const struct lm_probe probes[] = {
#ifdef CONFIG_DETECT_HUNG_TASK
	{ "sched_process_hang", probe_hang },
#endif
	{}
};

/*
 * The oldest long open wait whose lock is none of the @nr in @locks. Semaphores come last, because
 * some drivers' threads idle on one.
 */
static struct lm_wait *oldest_but(const unsigned long *locks, unsigned int nr)
{
	struct lm_wait *oldest = NULL;
	struct lm_wait_snapshot seen;
	unsigned int index, i;
	u64 now = ktime_get_mono_fast_ns(), start = U64_MAX;

	for (index = 0; index < lm_inspect_slots(); index++) {
		struct lm_wait *wait = read_slot(index, &seen);

		if (!wait || lm_elapsed(seen.start, now) < PANIC_WAIT_NS)
			continue;
		if (seen.traits.type == LOCKMOD_TYPE_SEMAPHORE)
			seen.start |= BIT_ULL(63);
		if (seen.start >= start)
			continue;
		for (i = 0; i < nr && locks[i] != seen.lock; i++)
			;
		if (i == nr) {
			oldest = wait;
			start = seen.start;
		}
	}
	return oldest;
}

/* Interrupts are off. */
static bool still_waits(const struct lm_detail *detail)
{
	struct task_struct *task = lm_task_find(detail->thread.task.tid);

	return task && lm_task_switches(task) == detail->switches;
}

/* The other CPUs have been stopped wherever they were, so this takes no lock and never waits. */
static int on_panic(struct notifier_block *block, unsigned long event, void *message)
{
	unsigned long locks[CHAINS * LM_CHAIN_LINKS];
	unsigned int nr = 0, i;
	struct lm_wait *wait;
	bool named = false;
	char why[64];

	for (i = 0; i < CHAINS && (wait = oldest_but(locks, nr)); i++) {
		if (!lm_inspect_wait(wait, &PANIC->detail, &PANIC->raw))
			break;
		lm_chain_build(PANIC, LM_CHAIN_PANIC);
		lm_chain_print(PANIC, "waiting at the panic");
		memcpy(locks + nr, PANIC->locks, PANIC->nr * sizeof(*locks));
		nr += PANIC->nr;
		named |= !i && PANIC->named;
	}
	/* Readers, and waits older than the module, take a search that cannot be made now. */
	if (!named && READ_ONCE(last_is_whole) && still_waits(&LAST->detail)) {
		snprintf(why, sizeof(why), "the last report before the panic, %llu s ago",
			 lm_elapsed(LAST->detail.end, ktime_get_mono_fast_ns()) / NSEC_PER_SEC);
		lm_chain_print(LAST, why);
	}
	return NOTIFY_DONE;
}

static struct notifier_block panic_notifier = { .notifier_call = on_panic };

int lm_log_init(void)
{
	int err;

	chains = lm_alloc(3 * sizeof(*chains), NUMA_NO_NODE);
	if (!chains)
		return -ENOMEM;
	thread = kthread_run(log_thread, NULL, "lockmod-log");
	err = PTR_ERR_OR_ZERO(thread);
	if (err)
		goto free;
	err = lm_tracepoints_attach(probes);
	if (err)
		goto stop;
	atomic_notifier_chain_register(&panic_notifier_list, &panic_notifier);
	return 0;

stop:
	kthread_stop(thread);
free:
	vfree(chains);
	return err;
}

void lm_log_uninit(void)
{
	atomic_notifier_chain_unregister(&panic_notifier_list, &panic_notifier);
	lm_tracepoints_detach(probes);
	kthread_stop(thread);
	vfree(chains);
}
