// SPDX-License-Identifier: GPL-2.0
/* Copies what identifies a task, without locks, so that it outlives the task. */
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#include "lib/peek.h"
#include "lib/stack.h"
#include "lib/task.h"

#define MAX_ANCESTORS	256
#define CGROUP_OFFSET	offsetof(struct lm_process, cgroup)

struct task_struct *lm_task_next(pid_t *tid)
{
	struct task_struct *task = NULL;
	struct pid *pid;

	cond_resched();
	rcu_read_lock();
	for (; (pid = find_ge_pid(*tid, &init_pid_ns)); ++*tid) {
		*tid = pid_nr(pid);
		task = get_pid_task(pid, PIDTYPE_PID);
		if (task)
			break;
	}
	rcu_read_unlock();
	return task;
}

struct task_struct *lm_task_find(pid_t tid)
{
	struct task_struct *task;

	rcu_read_lock();
	task = pid_task(find_pid_ns(tid, &init_pid_ns), PIDTYPE_PID);
	rcu_read_unlock();
	return task;
}

/* @task may be any address. One that is found by its pid is safe until interrupts are on. */
bool lm_task_alive(struct task_struct *task)
{
	pid_t tid;

	return lm_peek_slab(&tid, (unsigned long)&task->pid, sizeof(tid)) && lm_task_find(tid) == task;
}

/* @task may be any address. An exiting task gives up its pid before its last few locks. */
bool lm_task_leaving(struct task_struct *task)
{
	unsigned int state;
	int exit_state;

	return lm_peek_slab(&exit_state, (unsigned long)&task->exit_state, sizeof(exit_state)) &&
	       lm_peek_slab(&state, (unsigned long)&task->__state, sizeof(state)) &&
	       exit_state == EXIT_DEAD && !(state & TASK_DEAD);
}

static u32 innermost_pid(struct pid *pid)
{
	return pid ? pid->numbers[pid->level].nr : 0;
}

/* Once a task is released, its pointers to other tasks are no longer kept valid. */
struct task_struct *lm_task_leader(struct task_struct *task)
{
	return READ_ONCE(task->thread_pid) ? READ_ONCE(task->group_leader) : task;
}

static void identify(struct lm_task *id, struct task_struct *task)
{
	struct pid *pid = READ_ONCE(task->thread_pid);

	*id = (struct lm_task){
		.start = READ_ONCE(task->start_time),
		.tid = READ_ONCE(task->pid),
		.tgid = task->tgid,
	};
	/* As elsewhere in the kernel, a rename may tear the name. */
	data_race(memcpy(id->comm, task->comm, sizeof(id->comm)));
	if (pid && pid->level) {
		id->pid_ns = pid->numbers[pid->level].ns->ns.inum;
		id->ns_tid = innermost_pid(pid);
		id->ns_tgid = innermost_pid(READ_ONCE(lm_task_leader(task)->thread_pid));
	}
}

static u64 identity_digest(const struct lm_task *id, u64 cgroup)
{
	return lm_identity_digest(id->start, id->tid, id->comm_words[0], id->comm_words[1], cgroup);
}

static void describe_thread(struct lm_thread *thread, struct task_struct *task, u64 cgroup)
{
	identify(&thread->task, task);
	thread->rec = (struct lm_rec){
		.digest = identity_digest(&thread->task, cgroup),
		.size = sizeof(*thread),
		.kind = LM_REC_THREAD,
	};
}

void lm_waiter_describe(struct lm_thread *thread, struct task_struct *task)
{
	describe_thread(thread, task, lm_cgroup_id(lm_task_cgroup(task)));
}

void lm_holder_describe(struct lm_thread *thread, struct task_struct *task)
{
	describe_thread(thread, task, 0);
}

static enum lockmod_run_state run_state(struct task_struct *task, bool in_wait)
{
	bool running = lm_task_on_cpu(task);

	if (!running && !lm_task_sleep_state(task))
		return lm_task_throttled(task) ? LOCKMOD_RUN_THROTTLED : LOCKMOD_RUN_RUNNABLE;
	if (in_wait)
		return LOCKMOD_RUN_LOCK;
	if (lm_task_reclaiming(task))
		return LOCKMOD_RUN_RECLAIM;
	if (running)
		return LOCKMOD_RUN_RUNNING;
	/* Other flags share its word. */
	return data_race(!!task->in_iowait) ? LOCKMOD_RUN_IO : LOCKMOD_RUN_SLEEPING;
}

/* With @in_wait, it is waiting for some lock other than the one in question. */
void lm_sched_describe(struct lm_sched *sched, struct task_struct *task, bool in_wait)
{
	*sched = (struct lm_sched){
		.run_state = run_state(task, in_wait),
		.policy = READ_ONCE(task->policy),
		.prio = max(READ_ONCE(task->prio), 0),
		.cpu = task_cpu(task),
	};
}

u64 lm_process_digest(struct task_struct *task)
{
	struct task_struct *leader = lm_task_leader(task);

	return ~lm_task_digest(leader, task->tgid, lm_cgroup_id(lm_task_cgroup(task)));
}

/* Returns the length of the path, or at least @size if it is longer. @path may be NULL. */
static size_t cgroup_path_of(struct cgroup *cgroup, char *path, size_t size)
{
	const char *name;
	size_t len = 0, n;
	int level;

	for (level = 1; len < size && (name = lm_cgroup_name(cgroup, level)); level++) {
		n = strnlen(name, size - len - 1);
		if (path) {
			path[len] = '/';
			memcpy(path + len + 1, name, n);
		}
		len += n + 1;
	}
	return len;
}

/* @path is all zeroes. */
void lm_cgroup_path(struct cgroup *cgroup, char *path, size_t size)
{
	path[0] = '/';
	if (cgroup_path_of(cgroup, path, size) >= size)
		memcpy(path + size - sizeof("..."), "...", sizeof("..."));
}

size_t lm_process_size(struct task_struct *task)
{
	size_t len = cgroup_path_of(lm_task_cgroup(task), NULL, LM_CGROUP_SIZE - 1);

	return CGROUP_OFFSET + ALIGN(len + 1, 8);
}

static void find_reapers(u32 *reapers, struct task_struct *task)
{
	unsigned int found = 0, i;

	for (i = 0; i < MAX_ANCESTORS && found < LOCKMOD_MAX_REAPERS; i++) {
		/* Other flags share a word with these two. */
		if (!READ_ONCE(task->thread_pid) || !data_race(!!task->signal->has_child_subreaper))
			break;
		task = rcu_dereference_raw(task->real_parent);
		if (data_race(!!task->signal->is_child_subreaper))	/* likewise */
			reapers[found++] = task->tgid;
	}
}

static void find_parent(struct lm_process *process, struct task_struct *task)
{
	struct task_struct *parent;

	/*
	 * An idle task is on no list of children, so its real_parent is left dangling when PID 1,
	 * which forked it, calls exec from another thread.
	 */
	if (!task->pid || !READ_ONCE(task->thread_pid))
		return;
	parent = lm_task_leader(rcu_dereference_raw(task->real_parent));
	process->parent_tgid = parent->tgid;
	/* A rename may tear the name. */
	data_race(memcpy(process->parent_comm, parent->comm, LM_COMM_SIZE - 1));
}

/* Writes @size bytes, which is lm_process_size() or the size of the whole struct. */
void lm_process_describe(struct lm_process *process, size_t size, struct task_struct *task)
{
	struct cgroup *cgroup = lm_task_cgroup(task);

	memset(process, 0, size);
	process->rec.size = size;
	process->rec.kind = LM_REC_PROCESS;
	identify(&process->leader, lm_task_leader(task));
	process->leader.tid = task->tgid;
	find_reapers(process->reapers, task);
	find_parent(process, task);

	process->cgroup_id = lm_cgroup_id(cgroup);
	/* From the copies, since the task may be renamed or moved meanwhile. */
	process->rec.digest = ~identity_digest(&process->leader, process->cgroup_id);
	lm_cgroup_path(cgroup, process->cgroup, size - CGROUP_OFFSET);
}

void lm_detail_set_waiter(struct lm_detail *detail, struct task_struct *task)
{
	lm_waiter_describe(&detail->thread, task);
	lm_process_describe(&detail->process, sizeof(detail->process), task);
}

void lm_detail_set_holder(struct lm_detail *detail, struct task_struct *task)
{
	detail->holder.has_thread = true;
	lm_holder_describe(&detail->holder.thread, task);
	lm_process_describe(&detail->holder_process, sizeof(detail->holder_process), task);
	lm_sched_describe(&detail->holder.sched, task, false);
}
