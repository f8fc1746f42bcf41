// SPDX-License-Identifier: GPL-2.0
/*
 * Tasks that were already waiting when the module was loaded, and so had no begin.
 *
 * They are known by the locking function on top of their stacks. The lock is some word
 * saved on that stack: the one whose queue of waiters leads back into the same stack.
 * None of this memory is locked, so every read is fault-safe and every walk bounded.
 */
#include <linux/kallsyms.h>
#include <linux/mm.h>
#include <linux/pid_namespace.h>
#include <linux/vmalloc.h>

#include "compat.h"
#include "lib/stack.h"
#include "lib/task.h"
#include "serve/preload.h"
#include "store/waits.h"

#define TOP_FRAMES	8
#define STACK_WORDS	192
#define MAX_QUEUE	4096
#define MAX_TREE_DEPTH	64

/* Written at the load, and afterwards under lm_mutex. */
static struct blocked {
	pid_t tid;
	u8 type;		/* 0 once the wait is over */
	u64 start_time;
	unsigned long switches, lock;
} *blocked;
static unsigned int nr_blocked;

/* The first prefix that matches the innermost frame wins. */
static const struct {
	const char *prefix;
	u8 type;
} lock_functions[] = {
#ifdef CONFIG_PREEMPT_RT
	{ "__mutex_lock", LOCKMOD_TYPE_RT_MUTEX },
	{ "mutex_lock", LOCKMOD_TYPE_RT_MUTEX },
	{ "schedule_rtlock", LOCKMOD_TYPE_RT_MUTEX },
	{ "rwbase_write_lock", LOCKMOD_TYPE_RT_WRITE },
#else
	{ "__mutex_lock", LOCKMOD_TYPE_MUTEX },
	{ "__ww_mutex_lock", LOCKMOD_TYPE_MUTEX },
	{ "rwsem_down_read_slowpath", LOCKMOD_TYPE_RWSEM_READ },
	{ "rwsem_down_write_slowpath", LOCKMOD_TYPE_RWSEM_WRITE },
#endif
	{ "__rt_mutex_slowlock", LOCKMOD_TYPE_RT_MUTEX },
	{ "rt_mutex_slowlock+", LOCKMOD_TYPE_RT_MUTEX },
	{ "rt_mutex_slowlock.", LOCKMOD_TYPE_RT_MUTEX },
	{ "__down_common", LOCKMOD_TYPE_SEMAPHORE },
	{ "___down_common", LOCKMOD_TYPE_SEMAPHORE },
	{ "__down+", LOCKMOD_TYPE_SEMAPHORE },
	{ "__down_interruptible", LOCKMOD_TYPE_SEMAPHORE },
	{ "__down_killable", LOCKMOD_TYPE_SEMAPHORE },
	{ "__down_timeout", LOCKMOD_TYPE_SEMAPHORE },
	{ "__percpu_down_read", LOCKMOD_TYPE_PERCPU_READ },
	{ "percpu_down_write", LOCKMOD_TYPE_PERCPU_WRITE },
};

static unsigned int type_from_stack(const struct lm_stack *stack)
{
	static char name[KSYM_SYMBOL_LEN];
	unsigned int frame, i;

	for (frame = 0; frame < min_t(unsigned int, lm_stack_depth(stack), TOP_FRAMES); frame++) {
		sprint_symbol(name, stack->ips[frame] - 1);
		if (strchr(name, '['))
			break;
		for (i = 0; i < ARRAY_SIZE(lock_functions); i++)
			if (str_has_prefix(name, lock_functions[i].prefix))
				return lock_functions[i].type;
	}
	return LOCKMOD_TYPE_UNKNOWN;
}

static bool is_ram(void *address)
{
	struct page *page;

	if (!is_vmalloc_addr(address))
		return virt_addr_valid(address) || lm_in_module_area(address);
	page = vmalloc_to_page(address);
	return page && lm_pfn_is_ram(page_to_pfn(page));
}

/* A word on a stack may point at a device's registers, which a read could disturb. */
static bool peek_ram(unsigned long *word, unsigned long address)
{
	return is_ram((void *)address) && lm_peek(word, address);
}

static bool on_stack_of(unsigned long task, unsigned long address)
{
	unsigned long stack;

	return peek_ram(&stack, task + offsetof(struct task_struct, stack)) &&
	       address - stack < THREAD_SIZE;
}

/* The task whose waiter is at @node, or 0 if that is no waiter. */
static unsigned long waiter_at(unsigned long node)
{
	unsigned long task;

	return peek_ram(&task, node + offsetof(struct lm_waiter_head, task)) &&
	       on_stack_of(task, node) && lm_task_alive((void *)task) ? task : 0;
}

static bool queue_reaches(unsigned long queue, struct task_struct *task)
{
	unsigned long first, node, waiter;
	unsigned int i;

	/* The links of another waiter lead there too. */
	if (waiter_at(queue) || waiter_at(queue - sizeof(long)) || !peek_ram(&first, queue))
		return false;
	for (node = first, i = 0; i < MAX_QUEUE; i++) {
		waiter = waiter_at(node);
		if (waiter == (unsigned long)task)
			return true;
		if (!waiter || !peek_ram(&node, node) || node == first)
			break;
	}
	return false;
}

static bool tree_reaches(unsigned long lock, struct task_struct *task)
{
	unsigned long node = lm_task_rt_waiter(task), root, parent;
	unsigned int i;

	if (!node || !peek_ram(&root, lock + offsetof(struct rt_mutex_base, waiters)))
		return false;
	for (i = 0; i < MAX_TREE_DEPTH && peek_ram(&parent, node); i++) {
		if (!(parent & ~3UL))
			return node == root;
		node = parent & ~3UL;
	}
	return false;
}

static bool has_flag(unsigned long address, unsigned long flag)
{
	unsigned long word;

	return peek_ram(&word, address) && word & flag;
}

static bool is_lock_of(struct task_struct *task, unsigned int type, unsigned long lock)
{
	switch (type) {
	case LOCKMOD_TYPE_MUTEX:
		return has_flag(lock + LM_MUTEX_OWNER, LM_MUTEX_WAITERS) &&
		       queue_reaches(lock + LM_MUTEX_QUEUE, task);
	case LOCKMOD_TYPE_RWSEM_READ:
	case LOCKMOD_TYPE_RWSEM_WRITE:
		return has_flag(lock + LM_RWSEM_COUNT, LM_RWSEM_WAITERS) &&
		       queue_reaches(lock + LM_RWSEM_QUEUE, task);
	case LOCKMOD_TYPE_RT_MUTEX:
		return has_flag(lock + offsetof(struct rt_mutex_base, owner), LM_RT_MUTEX_FLAGS) &&
		       tree_reaches(lock, task);
	default:
		return false;
	}
}

/* Returns 0 unless exactly one address fits. */
static unsigned long find_lock(struct task_struct *task, unsigned int type)
{
	unsigned long sp = lm_arch_task_sp(task), stack = (unsigned long)READ_ONCE(task->stack);
	unsigned long found = 0, word;
	unsigned int i;

	for (i = 0; i < STACK_WORDS && sp - stack < THREAD_SIZE; i++, sp += sizeof(long)) {
		if (!peek_ram(&word, sp) || word == found || word % sizeof(long) ||
		    word - stack < THREAD_SIZE || !is_lock_of(task, type, word))
			continue;
		if (found)
			return 0;
		found = word;
	}
	return found;
}

/* In an RCU section. Returns whether @task is waiting for a lock, unseen by the probes. */
static bool examine(struct task_struct *task, struct blocked *entry, struct lm_stack *stack)
{
	unsigned long switches = lm_task_switches(task);

	if (task_is_running(task) || lm_waits_has(task) ||
	    !lm_stack_save_task(stack, task, switches))
		return false;
	if (entry->type && entry->switches == switches)
		return true;
	entry->type = type_from_stack(stack);
	entry->switches = switches;
	entry->lock = entry->type ? find_lock(task, entry->type) : 0;
	return entry->type && lm_task_stayed_out(task, switches);
}

unsigned int lm_preload_count(void)
{
	return nr_blocked;
}

/*
 * Under lm_mutex, in an RCU section. Returns the task if it is still in that wait, and
 * fills in the lock, the type and the stack. They hold while lm_task_stayed_out().
 */
struct task_struct *lm_preload_get(unsigned int index, struct lm_detail *detail,
				   unsigned long *switches)
{
	struct blocked *entry = &blocked[index];
	struct task_struct *task;

	if (!entry->type)
		return NULL;
	task = pid_task(find_pid_ns(entry->tid, &init_pid_ns), PIDTYPE_PID);
	if (!task || task->start_time != entry->start_time || lm_waits_has(task)) {
		entry->type = LOCKMOD_TYPE_UNKNOWN;
		return NULL;
	}
	/* One that is awake for a moment keeps its type, and may go back to the same wait. */
	if (!examine(task, entry, &detail->stack))
		return NULL;
	detail->lock = entry->lock;
	detail->traits = (union lm_traits){ .type = entry->type, .cpu = task_cpu(task) };
	*switches = entry->switches;
	return task;
}

/* The probes are attached, so a wait is either seen by them or found here. */
int lm_preload_init(void)
{
	static struct lm_stack stack;
	struct task_struct *task;
	struct pid *pid;
	pid_t tid;

	blocked = lm_alloc(lm_params.max_waits * sizeof(*blocked), NUMA_NO_NODE);
	if (!blocked)
		return -ENOMEM;

	for (tid = 1; nr_blocked < lm_params.max_waits; tid++) {
		struct blocked entry = {};

		rcu_read_lock();
		pid = find_ge_pid(tid, &init_pid_ns);
		task = pid_task(pid, PIDTYPE_PID);
		tid = pid_nr(pid);
		if (task && examine(task, &entry, &stack)) {
			entry.tid = tid;
			entry.start_time = task->start_time;
			blocked[nr_blocked++] = entry;
		}
		rcu_read_unlock();
		if (!pid)
			break;
		cond_resched();
	}
	return 0;
}

void lm_preload_uninit(void)
{
	vfree(blocked);
}
