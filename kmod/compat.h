/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What differs between kernel versions, configurations and architectures. Kbuild finds the
 * LM_HAVE_* features. compat_stack.h has the differences in walking a stack.
 */
#ifndef LM_COMPAT_H
#define LM_COMPAT_H

#if !defined(LM_HAVE_CONTENTION) || !defined(CONFIG_TRACEPOINTS)
#error "lockmod needs the lock contention tracepoints: Linux 6.1 or later, with CONFIG_TRACEPOINTS"
#endif
#if !defined(CONFIG_64BIT) || !defined(CONFIG_SMP) || !defined(CONFIG_STACKTRACE) || \
	!defined(CONFIG_NET) || !defined(CONFIG_RT_MUTEXES)
#error "lockmod needs a 64-bit kernel with CONFIG_SMP, STACKTRACE, NET and RT_MUTEXES"
#endif

#include <linux/cgroup.h>
#include <linux/compat.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/rtmutex.h>
#include <linux/rwbase_rt.h>
#include <linux/rwsem.h>
#include <linux/sched/clock.h>
#include <linux/sched/isolation.h>
#include <linux/sched/task_stack.h>
#include <linux/semaphore.h>
#include <linux/stacktrace.h>
#include <linux/uaccess.h>
#include <asm/irq_regs.h>

#ifdef LM_HAVE_LINUX_FILELOCK
#include <linux/filelock.h>
#endif
#ifdef LM_HAVE_LINUX_UNALIGNED
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

#ifndef LM_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

static inline bool lm_high_res_timers(void)
{
	return hrtimer_resolution == 1;
}

/* Where tasks are allocated. Unlike virt_addr_valid(), this does not promise a mapping. */
static __always_inline bool lm_in_direct_map(const void *address)
{
#ifdef CONFIG_ARM64
	/* Here high_memory leaves out what was hot-added, and a pointer may have a tag. */
	return __is_lm_address(__tag_reset(address));
#else
	return (unsigned long)address >= PAGE_OFFSET && address < high_memory;
#endif
}

static inline bool lm_in_module_area(const void *address)
{
#if defined(CONFIG_X86_64) || defined(CONFIG_ARM64)
	return (unsigned long)address >= MODULES_VADDR && (unsigned long)address < MODULES_END;
#else
	return false;
#endif
}

/* Whether code at @address is a module's or is generated, rather than the image's. */
static inline bool lm_is_loaded_code(const void *address)
{
#ifdef CONFIG_ARM64
	/* With KASLR all three lie in vmalloc space, where only the image is at a fixed offset. */
	struct page *page = is_vmalloc_addr(address) ? vmalloc_to_page(address) : NULL;

	return !page || page_to_pfn(page) != PHYS_PFN(__kimg_to_phys((unsigned long)address));
#else
	return lm_in_module_area(address);
#endif
}

/* Whether the reserved @page, which is mapped at @address, belongs to the kernel's image. */
static inline bool lm_in_kernel_image(const void *address, struct page *page)
{
#if defined(CONFIG_X86_64)
	return (unsigned long)address >= __START_KERNEL_map && !lm_in_module_area(address);
#elif defined(CONFIG_ARM64)
	return is_vmalloc_addr(address) && pfn_is_map_memory(page_to_pfn(page));
#else
	return false;
#endif
}

/* Newer kernels keep no reference to such a page. */
static inline bool lm_page_is_large_kmalloc(struct page *head)
{
#ifdef LM_HAVE_LARGE_KMALLOC
	return PageLargeKmalloc(head);
#else
	return false;
#endif
}

/* In an RCU section. Around 6.12, the housekeeping masks leave out cpuset partitions. */
static inline bool lm_cpu_keeps_house(unsigned int cpu)
{
#ifdef LM_HAVE_CPUSET_ISOLATED
	return !cpu_is_isolated(cpu);
#else
	return housekeeping_cpu(cpu, HK_TYPE_DOMAIN) && housekeeping_cpu(cpu, HK_TYPE_TICK);
#endif
}

/* Whether a tracer may have put trampolines in place of return addresses on @task's stack. */
static inline bool lm_task_has_trampolines(struct task_struct *task)
{
#ifdef CONFIG_FUNCTION_GRAPH_TRACER
	if (READ_ONCE(task->ret_stack) && READ_ONCE(task->curr_ret_depth) >= 0)
		return true;
#endif
#ifdef CONFIG_KRETPROBES
	if (READ_ONCE(task->kretprobe_instances.first))
		return true;
#endif
#ifdef CONFIG_RETHOOK
	if (READ_ONCE(task->rethooks.first))
		return true;
#endif
	return false;
}

/* The flags in the locks' words, which the kernel keeps private. */
#define LM_MUTEX_WAITERS	0x1UL
#define LM_MUTEX_PICKUP		0x4UL
#define LM_MUTEX_FLAGS		0x7UL
#define LM_RWSEM_OWNER_FLAGS	0x3UL
#define LM_RWSEM_READER_OWNED	0x1UL
#define LM_RWSEM_WRITER		0x1UL
#define LM_RWSEM_WAITERS	0x2UL
#define LM_RWSEM_READERS	(~0xffUL)
#define LM_RWSEM_READER_SHIFT	8
#define LM_RT_MUTEX_FLAGS	0x1UL

/* With lock debugging a mutex has no fast path, so a free one fires the tracepoints too. */
#define LM_FREE_MUTEXES_TRACED	IS_ENABLED(CONFIG_DEBUG_LOCK_ALLOC)

/* From the owner word. A successor that has been chosen and has not run yet is nobody. */
static __always_inline unsigned long lm_mutex_holder(unsigned long word)
{
	return word & LM_MUTEX_PICKUP ? 0 : word & ~LM_MUTEX_FLAGS;
}

/* Whether the last reader to come takes its name out of an rwsem as it leaves. */
#ifdef LM_HAVE_RWSEM_OWNER
#define LM_READERS_SIGN_OUT	IS_ENABLED(CONFIG_DETECT_HUNG_TASK_BLOCKER)
#else
#define LM_READERS_SIGN_OUT	false
#endif

/* Whether @task, which is on a run queue, is under a cgroup that has been taken off it. */
static inline bool lm_task_throttled(struct task_struct *task)
{
#ifdef CONFIG_CFS_BANDWIDTH
	struct sched_entity *se = &task->se;

	/* Groups are freed after a grace period. A real-time task's entity is not queued. */
	while (READ_ONCE(task->se.on_rq) && (se = READ_ONCE(se->parent)))
		if (!READ_ONCE(se->on_rq))
			return true;
#endif
	return false;
}

/* Whether @task is asleep, though it is still on a run queue. */
static inline bool lm_task_dequeue_delayed(struct task_struct *task)
{
#ifdef CONFIG_SCHED_PROXY_EXEC
	if (READ_ONCE(task->blocked_on))
		return true;
#endif
#ifdef LM_HAVE_SCHED_DELAYED
	return READ_ONCE(task->se.sched_delayed);
#else
	return false;
#endif
}

/* The state in which @task sleeps. One that was preempted after it set a state is running. */
static inline unsigned int lm_task_sleep_state(struct task_struct *task)
{
	if (!lm_task_dequeue_delayed(task) && READ_ONCE(task->on_rq))
		return TASK_RUNNING;
	return READ_ONCE(task->__state);
}

/* Up to RHEL 9.4, a frozen task is in uninterruptible sleep and has a flag. */
#ifndef TASK_FROZEN
#define TASK_FROZEN		0
#define LM_PF_FROZEN		PF_FROZEN
#else
#define LM_PF_FROZEN		0
#endif

/* Whether either version of the freezer has @task, which sleeps in @state. */
static __always_inline bool lm_task_frozen(struct task_struct *task, unsigned int state)
{
#ifdef CONFIG_CGROUPS
	/* A parent in vfork() has this flag too. */
	if (state & TASK_INTERRUPTIBLE)
		return data_race(!!task->frozen);	/* other flags share its word */
#endif
	return state & TASK_FROZEN || (LM_PF_FROZEN && READ_ONCE(task->flags) & LM_PF_FROZEN);
}

/* For how long @task, which is on a CPU, has had it. 0 if that is not known. */
static inline u64 lm_task_time_on_cpu(struct task_struct *task)
{
#ifdef CONFIG_SCHED_INFO
	/* The task may be switched in again meanwhile. */
	s64 time = cpu_clock(task_cpu(task)) - data_race(task->sched_info.last_arrival);

	return max_t(s64, time, 0);
#else
	return 0;
#endif
}

/* Whether s_bdev means anything. bcachefs sets it to one of its members, and may let that go. */
static inline bool lm_filesystem_keeps_bdev(unsigned long magic)
{
	return magic != 0xca451a4e;	/* BCACHEFS_SUPER_MAGIC, which few kernels' headers have */
}

/* A member of the part of a struct file_lock that all kinds of lock have. */
#ifdef LM_HAVE_FILE_LOCK_CORE
#define LM_FILE_LOCK(member)	offsetof(struct file_lock, c.flc_##member)
#else
#define LM_FILE_LOCK(member)	offsetof(struct file_lock, fl_##member)
#endif

/* The bits of a queued work item's data that point at its queue. */
#ifdef WORK_STRUCT_PWQ_MASK
#define LM_WORK_QUEUE_MASK	WORK_STRUCT_PWQ_MASK
#else
#define LM_WORK_QUEUE_MASK	((unsigned long)WORK_STRUCT_WQ_DATA_MASK)
#endif

/* The start of a worker's private structure, which has its item, its lists and its queues. */
#define LM_WORKER_WORDS		16

/* Where pt_regs has the number of a system call, and its first argument. */
#if defined(CONFIG_X86_64)
#define LM_SYSCALL_NR		offsetof(struct pt_regs, orig_ax)
#define LM_SYSCALL_ARG		offsetof(struct pt_regs, di)
#elif defined(CONFIG_ARM64)
#define LM_SYSCALL_NR		offsetof(struct pt_regs, syscallno)
#define LM_SYSCALL_ARG		offsetof(struct pt_regs, orig_x0)
#else
#define LM_SYSCALL_NR		0
#define LM_SYSCALL_ARG		0
#endif

/* Whether that number is one of the native ABI. */
static inline bool lm_task_is_native(struct task_struct *task)
{
#if defined(CONFIG_X86_64)
	return !(READ_ONCE(task_thread_info(task)->status) & TS_COMPAT);
#elif defined(CONFIG_ARM64)
	return !is_compat_thread(task_thread_info(task));
#else
	return false;
#endif
}

static inline bool lm_task_reclaiming(struct task_struct *task)
{
#ifdef CONFIG_PSI
	/* Other flags share its word. */
	if (data_race(!!task->in_memstall))
		return true;
#endif
	return READ_ONCE(task->flags) & PF_MEMALLOC;
}

/* The waiter of a mutex, an rwsem or a semaphore starts like this. */
struct lm_waiter_head {
	struct list_head list;
	struct task_struct *task;
};

/*
 * Where a lock keeps its owner, and the pointer to its first waiter. PREEMPT_RT
 * builds these locks on rt_mutex, and never reports a wait of their types.
 */
#ifdef CONFIG_PREEMPT_RT
#define LM_MUTEX_OWNER		0
#define LM_MUTEX_QUEUE		0
#define LM_RWSEM_COUNT		0
#define LM_RWSEM_OWNER		0
#define LM_RWSEM_QUEUE		0
#else
#define LM_MUTEX_OWNER		offsetof(struct mutex, owner)
#define LM_RWSEM_COUNT		offsetof(struct rw_semaphore, count)
#define LM_RWSEM_OWNER		offsetof(struct rw_semaphore, owner)
#ifdef LM_HAVE_MUTEX_FIRST_WAITER
#define LM_MUTEX_QUEUE		offsetof(struct mutex, first_waiter)
#else
#define LM_MUTEX_QUEUE		offsetof(struct mutex, wait_list.next)
#endif
#ifdef LM_HAVE_RWSEM_FIRST_WAITER
#define LM_RWSEM_QUEUE		offsetof(struct rw_semaphore, first_waiter)
#else
#define LM_RWSEM_QUEUE		offsetof(struct rw_semaphore, wait_list.next)
#endif
#endif

#ifdef LM_HAVE_SEMAPHORE_FIRST_WAITER
#define LM_SEMAPHORE_QUEUE	offsetof(struct semaphore, first_waiter)
#else
#define LM_SEMAPHORE_QUEUE	offsetof(struct semaphore, wait_list.next)
#endif

#if defined(CONFIG_RWSEM_SPIN_ON_OWNER) && !defined(CONFIG_PREEMPT_RT)
#define LM_RWSEM_SPINNERS	offsetof(struct rw_semaphore, osq)
#else
#define LM_RWSEM_SPINNERS	0
#endif

/* The owner field of a copy of what may be an rwsem, if a writer has it and others spin. */
static inline struct task_struct *lm_rwsem_spun_on_writer(struct rw_semaphore *sem)
{
#if defined(CONFIG_RWSEM_SPIN_ON_OWNER) && !defined(CONFIG_PREEMPT_RT)
	unsigned long owner = atomic_long_read(&sem->owner);
	unsigned int last_spinner = atomic_read(&sem->osq.tail);

	/* A CPU is in the queue by its number plus one. */
	if (atomic_long_read(&sem->count) & LM_RWSEM_WRITER && !(owner & LM_RWSEM_OWNER_FLAGS) &&
	    last_spinner && last_spinner <= nr_cpu_ids)
		return (struct task_struct *)owner;
#endif
	return NULL;
}

/* A guest with dedicated CPUs, or with "nopvspin", has native spinlocks. */
static __always_inline bool lm_spinlocks_are_paravirtual(void)
{
#if !defined(CONFIG_X86) || !defined(CONFIG_PARAVIRT_SPINLOCKS)
	return false;
#elif defined(LM_HAVE_PV_OPS_LOCK)
	return pv_ops_lock.wait != paravirt_nop;
#else
	return pv_ops.lock.queued_spin_lock_slowpath == __pv_queued_spin_lock_slowpath;
#endif
}

/* Whether a spinlock, which may have been freed, has a first waiter that is not traced. */
static inline bool lm_spinlock_has_pending(const void *lock)
{
#ifdef _Q_PENDING_MASK
	u32 word;

	return !lm_spinlocks_are_paravirtual() &&
	       !copy_from_kernel_nofault(&word, lock, sizeof(word)) && word & _Q_PENDING_MASK;
#else
	return false;
#endif
}

/* The word that shows the queue of a spinlock, or of an @rwlock, which the caller holds. */
static __always_inline u32 lm_queue_word(const void *lock, bool rwlock)
{
#ifdef CONFIG_QUEUED_RWLOCKS
	if (unlikely(rwlock))
		return READ_ONCE(*(const u32 *)(lock + offsetof(arch_rwlock_t, wait_lock)));
#endif
#ifdef _Q_TAIL_MASK
	return READ_ONCE(*(const u32 *)lock);
#else
	return 0;
#endif
}

/* Whether that word says that the next to get the lock has been traced and has queued. */
static inline bool lm_queue_has_waiter(u32 word, bool rwlock)
{
#ifdef _Q_TAIL_MASK
	/* In a paravirtual spinlock, it is the head of the queue that sets the pending bit. */
	if (!rwlock)
		return word & _Q_TAIL_MASK &&
		       (!(word & _Q_PENDING_MASK) || lm_spinlocks_are_paravirtual());
#endif
	/* An rwlock's waiters are all traced before they queue. */
	return word;
}

/* The member that is the spinlock inside a lock, or else one that no such wait is for. */
#ifdef CONFIG_PREEMPT_RT
#define LM_RWSEM_WAIT_LOCK	rwbase
#define LM_RWLOCK_WAIT_LOCK	rwbase
#else
#define LM_RWSEM_WAIT_LOCK	wait_lock
#ifdef CONFIG_QUEUED_RWLOCKS
#define LM_RWLOCK_WAIT_LOCK	raw_lock.wait_lock
#else
#define LM_RWLOCK_WAIT_LOCK	raw_lock
#endif
#endif

/* Whether the first waiter of a queue links back to the lock. */
#if defined(LM_HAVE_MUTEX_FIRST_WAITER) || defined(LM_HAVE_RWSEM_FIRST_WAITER)
#define LM_QUEUE_HAS_HEAD	false
#else
#define LM_QUEUE_HAS_HEAD	true
#endif

#ifdef LM_HAVE_D_U
#define LM_DENTRY_ALIAS		offsetof(struct dentry, d_u.d_alias)
#else
#define LM_DENTRY_ALIAS		offsetof(struct dentry, d_alias)
#endif

/* The second argument of the tracepoint hrtimer_expire_entry. */
#ifdef LM_HAVE_HRTIMER_NOW_POINTER
#define LM_HRTIMER_NOW		ktime_t *
#else
#define LM_HRTIMER_NOW		ktime_t
#endif

/*
 * In a probe on a hard interrupt's tracepoint: whether the interrupted code had preemption or
 * softirqs off. Before 7.0 the tracepoint adds to the count itself. Without a count, it is false.
 */
static inline bool lm_interrupted_atomic(void)
{
	unsigned int count = preempt_count();

#ifndef LM_HAVE_SRCU_TRACEPOINTS
	count -= PREEMPT_DISABLE_OFFSET;
#endif
	return IS_ENABLED(CONFIG_PREEMPT_COUNT) && count & (PREEMPT_MASK | SOFTIRQ_MASK);
}

static inline unsigned long lm_hrtimer_function(struct hrtimer *timer)
{
	return (unsigned long)ACCESS_PRIVATE(timer, function);
}

/* Where an mm_struct names the task that claims it. */
#ifdef CONFIG_MEMCG
#define LM_MM_OWNER		offsetof(struct mm_struct, owner)
#else
#define LM_MM_OWNER		0
#endif

/* The CPU's own counter, and whether a clocksource reads just that. */
#ifdef CONFIG_X86_64
#define LM_READS_CYCLES			true
#define lm_arch_cycles()		rdtsc_ordered()
#define lm_arch_clock_is_cycles(clock)	((clock)->vdso_clock_mode == VDSO_CLOCKMODE_TSC)
#else
#define LM_READS_CYCLES			false
#define lm_arch_cycles()		0
#define lm_arch_clock_is_cycles(clock)	((void)(clock), false)
#endif

/* The symbols of @mod that outlast its initialisation, or NULL. */
static inline const struct mod_kallsyms *lm_module_symbols(struct module *mod)
{
#ifdef CONFIG_KALLSYMS
	return &mod->core_kallsyms;
#else
	return NULL;
#endif
}

/* In an RCU section. The name of the object in @mod that holds @address, or NULL. */
static inline const char *lm_module_object(struct module *mod, unsigned long address,
					   const Elf_Sym **found)
{
#ifdef CONFIG_KALLSYMS
	struct mod_kallsyms *table = rcu_dereference_raw(mod->kallsyms);

	for (*found = table->symtab; *found < table->symtab + table->num_symtab; ++*found)
		if (address - (*found)->st_value < (*found)->st_size)
			return table->strtab + (*found)->st_name;
#endif
	return NULL;
}

/* The cgroup functions need interrupts off, which holds off RCU. */
#ifdef CONFIG_CGROUPS
static __always_inline struct cgroup *lm_task_cgroup(struct task_struct *task)
{
	return rcu_dereference_raw(task->cgroups)->dfl_cgrp;
}

static __always_inline u64 lm_cgroup_id(struct cgroup *cgroup)
{
	return cgroup_id(cgroup);
}

/* The name of the ancestor at @level, or NULL below @cgroup. Names never change in v2. */
static inline const char *lm_cgroup_name(struct cgroup *cgroup, int level)
{
	if (level > cgroup->level)
		return NULL;
	return (const char __force *)READ_ONCE(cgroup->ancestors[level]->kn->name);
}
#else
static inline struct cgroup *lm_task_cgroup(struct task_struct *task) { return NULL; }
static inline u64 lm_cgroup_id(struct cgroup *cgroup) { return 0; }
static inline const char *lm_cgroup_name(struct cgroup *cgroup, int level) { return NULL; }
#endif

#endif
