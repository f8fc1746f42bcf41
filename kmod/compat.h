/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Everything that differs between kernel versions, configurations and
 * architectures. Kbuild finds the LM_HAVE_* features.
 */
#ifndef LM_COMPAT_H
#define LM_COMPAT_H

#if !defined(LM_HAVE_CONTENTION) || !defined(CONFIG_TRACEPOINTS)
#error "lockmod needs the lock contention tracepoints: Linux 6.1 or later, with CONFIG_TRACEPOINTS"
#endif
#if !defined(CONFIG_64BIT) || !defined(CONFIG_SMP) || !defined(CONFIG_STACKTRACE) || \
	!defined(CONFIG_NET)
#error "lockmod needs a 64-bit kernel with CONFIG_SMP, CONFIG_STACKTRACE and CONFIG_NET"
#endif

#include <linux/cgroup.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/rtmutex.h>
#include <linux/rwbase_rt.h>
#include <linux/rwsem.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>
#include <linux/uaccess.h>
#include <asm/irq_regs.h>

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

/* Reads a word that may have been freed, or may not be memory at all. */
static inline bool lm_peek(unsigned long *word, unsigned long address)
{
	return !copy_from_kernel_nofault(word, (void *)address, sizeof(*word));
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
#ifdef MODULES_VADDR
	return (unsigned long)address >= MODULES_VADDR && (unsigned long)address < MODULES_END;
#else
	return false;
#endif
}

/* For a page that is mapped in the vmalloc area. */
static inline bool lm_pfn_is_ram(unsigned long pfn)
{
#ifdef CONFIG_ARM64
	/* The kernel's image is there too, and its pages are reserved. */
	return pfn_is_map_memory(pfn);
#else
	return pfn_valid(pfn) && !PageReserved(pfn_to_page(pfn));
#endif
}

/* The flags in the locks' words, which the kernel keeps private. */
#define LM_MUTEX_WAITERS	0x1UL
#define LM_MUTEX_PICKUP		0x4UL
#define LM_MUTEX_FLAGS		0x7UL
#define LM_RWSEM_OWNER_FLAGS	0x3UL
#define LM_RWSEM_WRITER		0x1UL
#define LM_RWSEM_WAITERS	0x2UL
#define LM_RWSEM_READERS	(~0xffUL)
#define LM_RT_MUTEX_FLAGS	0x1UL

/* From the owner word. A successor that has been chosen and has not run yet is nobody. */
static __always_inline unsigned long lm_mutex_holder(unsigned long word)
{
	return word & LM_MUTEX_PICKUP ? 0 : word & ~LM_MUTEX_FLAGS;
}

/* Both struct mutex_waiter and struct rwsem_waiter start like this. */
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

/* The waiter starts with its node in the lock's tree. */
static inline unsigned long lm_task_rt_waiter(struct task_struct *task)
{
#ifdef CONFIG_RT_MUTEXES
	return (unsigned long)READ_ONCE(task->pi_blocked_on);
#else
	return 0;
#endif
}

/* The task that claims what may be an mm_struct, or 0. */
static inline unsigned long lm_mm_owner(unsigned long mm)
{
	unsigned long owner = 0;

#ifdef CONFIG_MEMCG
	if (!lm_peek(&owner, mm + offsetof(struct mm_struct, owner)))
		return 0;
#endif
	return owner;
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

/*
 * lm_arch_unwind_task() walks the stack of a task that is switched out. The task
 * may run or exit meanwhile: the caller is in an RCU section, which keeps the
 * stack mapped, and afterwards checks that it did not. stack_trace_save_tsk()
 * would not do: 6.1 does not export it, and it drops the locking functions.
 *
 * lm_arch_unwind_interrupt() runs in an interrupt or an NMI, and if it can, stays out of
 * what was interrupted. The frame-pointer unwinder dumps the stack to the log when it
 * finds a task switch there.
 *
 * lm_arch_interrupted_ip() runs in an interrupt. It returns the instruction that was
 * interrupted or, if that is in a @softirq, the one that the softirq interrupted.
 * It returns 0 if it cannot tell.
 */
#if defined(CONFIG_X86_64)
#include <asm/unwind.h>

/* The frame that follows an exception's entry is the interrupted instruction. */
#define LM_EXACT_IP_AFTER_ENTRY true

static inline unsigned long lm_arch_task_sp(struct task_struct *task)
{
	return READ_ONCE(task->thread.sp);
}

static inline unsigned int lm_arch_unwind_task(struct task_struct *task, unsigned long *ips,
					       unsigned int max)
{
	struct unwind_state state;
	unsigned int nr = 0;

	for (unwind_start(&state, task, NULL, NULL); nr < max && !unwind_done(&state);
	     unwind_next_frame(&state)) {
		unsigned long ip = unwind_get_return_address(&state);

		if (!ip)
			break;
		ips[nr++] = ip + !!unwind_get_entry_regs(&state, NULL);
	}
	return nr;
}

static inline unsigned int lm_arch_unwind_interrupt(unsigned long *ips, unsigned int max)
{
	struct unwind_state state;
	unsigned int nr = 0;

	for (unwind_start(&state, current, NULL, NULL);
	     nr < max && !unwind_done(&state) && !unwind_get_entry_regs(&state, NULL);
	     unwind_next_frame(&state)) {
		ips[nr] = unwind_get_return_address(&state);
		if (!ips[nr])
			break;
		nr++;
	}
	return nr;
}

/* An IPI does not set get_irq_regs(), and FRED's entry is not in the kernel's entry text. */
static inline unsigned long lm_arch_interrupted_ip(bool softirq)
{
	struct unwind_state state;
	unsigned long ip = 0;

	for (unwind_start(&state, current, NULL, NULL); !unwind_done(&state);
	     unwind_next_frame(&state)) {
		struct pt_regs *regs = unwind_get_entry_regs(&state, NULL);

		if (!regs)
			continue;
		/* In a system call, the task ran the softirq itself, from local_bh_enable(). */
		if (user_mode(regs))
			return (long)regs->orig_ax < 0 ? 0 : ip;
		if (ip || !softirq)
			return regs->ip;
		ip = regs->ip;
	}
	return unwind_error(&state) ? 0 : ip;
}
#else
#define LM_EXACT_IP_AFTER_ENTRY false

#if defined(CONFIG_ARM64)
static inline unsigned long lm_arch_task_sp(struct task_struct *task)
{
	return READ_ONCE(task->thread.cpu_context.sp);
}

static inline unsigned int lm_arch_unwind_task(struct task_struct *task, unsigned long *ips,
					       unsigned int max)
{
	unsigned long fp = READ_ONCE(task->thread.cpu_context.fp), low = lm_arch_task_sp(task);
	unsigned long top = (unsigned long)task_pt_regs(task), ip;
	unsigned int nr = 0;

	while (nr < max && fp >= low && fp < top && lm_peek(&ip, fp + 8)) {
		/* Setting the top bits strips the pointer authentication code. */
		ips[nr++] = ip | GENMASK_ULL(63, vabits_actual);
		low = fp + 16;
		if (!lm_peek(&fp, fp))
			break;
	}
	return nr;
}
#else
static inline unsigned long lm_arch_task_sp(struct task_struct *task)
{
	return 0;
}

static inline unsigned int lm_arch_unwind_task(struct task_struct *task, unsigned long *ips,
					       unsigned int max)
{
	return 0;
}
#endif

static inline unsigned int lm_arch_unwind_interrupt(unsigned long *ips, unsigned int max)
{
	return stack_trace_save(ips, max, 0);
}

static inline unsigned long lm_arch_interrupted_ip(bool softirq)
{
	struct pt_regs *regs = get_irq_regs();

	return regs && !softirq ? instruction_pointer(regs) : 0;
}
#endif

#endif
