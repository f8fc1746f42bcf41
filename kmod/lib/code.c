// SPDX-License-Identifier: GPL-2.0
/* Kernel addresses: the module and the function that hold one, and its opaque id. */
#include <linux/hash.h>
#include <linux/jiffies.h>
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/random.h>
#include <linux/sched/task.h>
#include <linux/siphash.h>

#include "compat.h"
#include "lib/code.h"
#include "lib/peek.h"
#include "lib/record.h"
#include "lockmod.h"
#include "lockmod_functions.h"

#define MAX_MODULES	4096
#define MAX_LOCK_COPIES	64
#define FUNCTION_BLOCK	512
#define FUNCTION_SETS	1024
#define FUNCTION_WAYS	4

unsigned long lm_code_generation __read_mostly;

/* Any context, in an RCU section. Neither __module_address() nor the list is exported. */
static __always_inline struct module *find_module_if(bool (*test)(struct module *, unsigned long),
						     unsigned long argument)
{
	struct list_head *node = &THIS_MODULE->list;
	unsigned long self;
	unsigned int i;

	for (i = 0; i < MAX_MODULES; i++) {
		struct module *mod = list_entry(node, struct module, list);

		/* The head of the list is not a module, so it does not point at itself. */
		if (lm_reread_word(&self, (unsigned long)&mod->mkobj.mod) &&
		    self == (unsigned long)mod && READ_ONCE(mod->state) != MODULE_STATE_UNFORMED &&
		    test(mod, argument))
			return mod;
		node = rcu_dereference_raw(list_next_rcu(node));
		if (node == &THIS_MODULE->list)
			break;
	}
	return NULL;
}

static bool holds_address(struct module *mod, unsigned long address)
{
	return data_race(within_module(address, mod));	/* its init part may be going */
}

/* Any context, in an RCU section. */
struct module *lm_module_at(unsigned long address)
{
	return find_module_if(holds_address, address);
}

/* Any context. The kernel reads a module's name after its lookup has stopped protecting it. */
void lm_sprint_symbol(char *text, unsigned long address)
{
	rcu_read_lock();
	sprint_symbol(text, address);
	rcu_read_unlock();
}

#define WAITS(type) (LM_ROLE_WAITS + LOCKMOD_TYPE_##type)

/* The first prefix that matches "name+offset" wins. */
static const struct {
	const char *prefix;
	u8 role;
} functions[] = {
	{ "return_to_handler", LM_ROLE_TRAMPOLINE },
	{ "arch_rethook_trampoline", LM_ROLE_TRAMPOLINE },
	{ "__kretprobe_trampoline", LM_ROLE_TRAMPOLINE },
	{ "futex_wait", LM_ROLE_IDLES },
	{ "__futex_wait", LM_ROLE_IDLES },
	{ "do_futex", LM_ROLE_IDLES },
	{ "do_poll", LM_ROLE_IDLES },
	{ "do_sys_poll", LM_ROLE_IDLES },
	{ "do_select", LM_ROLE_IDLES },
	{ "ep_poll", LM_ROLE_IDLES },
	{ "do_epoll_wait", LM_ROLE_IDLES },
	{ "do_nanosleep", LM_ROLE_IDLES },
	{ "do_wait+", LM_ROLE_IDLES },
	{ "do_wait.", LM_ROLE_IDLES },
	{ "do_sigtimedwait", LM_ROLE_IDLES },
	{ "sigsuspend", LM_ROLE_IDLES },
	{ "__do_sys_pause", LM_ROLE_IDLES },
	{ "__x64_sys_pause", LM_ROLE_IDLES },
	{ "__arm64_sys_pause", LM_ROLE_IDLES },
	{ "get_signal", LM_ROLE_IDLES },
	{ "ptrace_stop", LM_ROLE_IDLES },
	{ "pipe_read", LM_ROLE_IDLES },
	{ "anon_pipe_read", LM_ROLE_IDLES },
	{ "n_tty_read", LM_ROLE_IDLES },
	{ "unix_stream_read_generic", LM_ROLE_IDLES },
	{ "sk_wait_data", LM_ROLE_IDLES },
	{ "__skb_wait_for_more_packets", LM_ROLE_IDLES },
	{ "inet_csk_accept", LM_ROLE_IDLES },
	{ "read_events", LM_ROLE_IDLES },
	{ "io_cqring_wait", LM_ROLE_IDLES },
	{ "schedule_hrtimeout_range", LM_ROLE_SLEEPS_TIMED },
	{ "worker_thread", LM_ROLE_WORKER },
	{ "queued_spin_lock_slowpath", LM_ROLE_SPINS },
	{ "native_queued_spin_lock_slowpath", LM_ROLE_SPINS },
	{ "__pv_queued_spin_lock_slowpath", LM_ROLE_SPINS },
	{ "queued_read_lock_slowpath", LM_ROLE_SPINS_READING },
	{ "osq_lock", LM_ROLE_SPINS_ON_OWNER },
	{ "osq_wait_next", LM_ROLE_SPINS_ON_OWNER },
	{ "rwsem_optimistic_spin", LM_ROLE_SPINS_ON_OWNER },
	{ "rwsem_spin_on_owner", LM_ROLE_SPINS_ON_OWNER },
	{ "do_syscall_64+", LM_ROLE_SYSCALL },
	{ "tick_sched_timer", LM_ROLE_TICK },
	{ "tick_nohz_highres_handler", LM_ROLE_TICK },
	{ "tick_nohz_handler", LM_ROLE_TICK },
	{ "wake_page_function", LM_ROLE_WAKES_PAGE },
	{ "wq_barrier_func", LM_ROLE_WORK_BARRIER },
	{ "mem_cgroup_handle_over_high", LM_ROLE_OVER_HIGH },
	{ "__mem_cgroup_handle_over_high", LM_ROLE_OVER_HIGH },
	{ "up+", LM_ROLE_UP },
	{ "__up+", LM_ROLE_UP },
	{ "__up.", LM_ROLE_UP },
	{ "percpu_up_write", LM_ROLE_UP },
	{ "rcuwait_wake_up", LM_ROLE_UP },
	{ "up_read", LM_ROLE_UP_READ },
	{ "__up_read", LM_ROLE_UP_READ },
	{ "rt_read_unlock", LM_ROLE_UP_READ },
	{ "__rwbase_read_unlock", LM_ROLE_UP_READ },
	{ "up_write", LM_ROLE_UP_WRITE },
	{ "downgrade_write", LM_ROLE_UP_WRITE },
	{ "rwsem_wake", LM_ROLE_RWSEM_WAKE },
	{ "percpu_rwsem_wait", LM_ROLE_TRIES_PERCPU },
	{ "percpu_rwsem_wake_function", LM_ROLE_TRIES_PERCPU },
	{ "__percpu_rwsem_trylock", LM_ROLE_TRIES_PERCPU },
#ifdef CONFIG_PREEMPT_RT
	{ "__mutex_lock", WAITS(RT_MUTEX) },
	{ "mutex_lock", WAITS(RT_MUTEX) },
	{ "schedule_rtlock", WAITS(RT_MUTEX) },
	{ "rwbase_write_lock", WAITS(RT_WRITE) },
#else
	{ "__mutex_lock", WAITS(MUTEX) },
	{ "__ww_mutex_lock", WAITS(MUTEX) },
	{ "rwsem_down_read_slowpath", WAITS(RWSEM_READ) },
	{ "rwsem_down_write_slowpath", WAITS(RWSEM_WRITE) },
#endif
	{ "__rt_mutex_slowlock", WAITS(RT_MUTEX) },
	{ "rt_mutex_slowlock+", WAITS(RT_MUTEX) },
	{ "rt_mutex_slowlock.", WAITS(RT_MUTEX) },
	{ "__down_common", WAITS(SEMAPHORE) },
	{ "___down_common", WAITS(SEMAPHORE) },
	{ "__down+", WAITS(SEMAPHORE) },
	{ "__down_interruptible", WAITS(SEMAPHORE) },
	{ "__down_killable", WAITS(SEMAPHORE) },
	{ "__down_timeout", WAITS(SEMAPHORE) },
	{ "__percpu_down_read", WAITS(PERCPU_READ) },
	{ "percpu_down_write", WAITS(PERCPU_WRITE) },
};

unsigned long lm_roles[BIT(LM_ROLE_BITS)];

/* @name may have an offset. The compiler's suffixes, such as .isra.0, begin with a dot. */
bool lm_name_is_among(const char *const *list, const char *name)
{
	const char *pattern, *rest;

	for (; *list; list++) {
		for (pattern = *list, rest = name; *pattern && *pattern == *rest; pattern++)
			rest++;
		if (*pattern == '*' || (!*pattern && (!*rest || *rest == '+' || *rest == '.')))
			return true;
	}
	return false;
}

static unsigned int role_of(const char *name)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(functions); i++)
		if (str_has_prefix(name, functions[i].prefix))
			return functions[i].role;
	return LM_ROLE_NONE;
}

/*
 * The copies that modules have of inline locking functions. A module's symbols are too slow for a
 * probe to search, so these are found as it is loaded. An entry changes only while its code is
 * on no stack, and one that is free has size 0.
 */
static struct lock_copy {
	unsigned long start, size;
} lock_copies[MAX_LOCK_COPIES];
static unsigned int lock_copies_used;	/* those from here on have always been free */

static bool add_lock_copies(struct module *mod, unsigned long unused)
{
	const struct mod_kallsyms *table = lm_module_symbols(mod);
	struct lock_copy *copy = lock_copies;
	const Elf_Sym *symbol;

	/* Nothing would take out the entries of one that is going. */
	if (!table || READ_ONCE(mod->state) == MODULE_STATE_GOING)
		return false;
	for (symbol = table->symtab; symbol < table->symtab + table->num_symtab; symbol++) {
		if (ELF_ST_TYPE(symbol->st_info) != STT_FUNC ||
		    !lm_name_is_among(lockmod_inline_lock_functions, table->strtab + symbol->st_name))
			continue;
		while (copy < lock_copies + MAX_LOCK_COPIES && copy->size)
			copy++;
		if (copy == lock_copies + MAX_LOCK_COPIES)
			break;
		if (copy == lock_copies + lock_copies_used)
			WRITE_ONCE(lock_copies_used, lock_copies_used + 1);
		WRITE_ONCE(copy->start, kallsyms_symbol_value(symbol));
		/* Pairs with the acquire in is_lock_copy(). */
		smp_store_release(&copy->size, symbol->st_size);
	}
	return false;
}

static bool is_lock_copy(unsigned long address)
{
	const struct lock_copy *copy;
	unsigned long size;

	for (copy = lock_copies; copy < lock_copies + READ_ONCE(lock_copies_used); copy++) {
		/* Pairs with the release in add_lock_copies(). */
		size = smp_load_acquire(&copy->size);
		if (size && address - READ_ONCE(copy->start) < size)
			return true;
	}
	return false;
}

/* Under lm_mutex, as @mod comes or goes. If it is NULL, this takes in all that are loaded. */
void lm_code_change(struct module *mod, bool coming)
{
	struct lock_copy *copy;
	unsigned int i;

	/* It has been taken in as it came, and its code is running. */
	if (mod && mod->state == MODULE_STATE_LIVE)
		return;
	for (copy = lock_copies; mod && copy < lock_copies + MAX_LOCK_COPIES; copy++)
		if (within_module(copy->start, mod))
			WRITE_ONCE(copy->size, 0);
	rcu_read_lock();
	if (!mod)
		find_module_if(add_lock_copies, 0);
	else if (coming)
		add_lock_copies(mod, 0);
	rcu_read_unlock();
	for (i = 0; i < ARRAY_SIZE(lm_roles); i++)
		WRITE_ONCE(lm_roles[i], 0);
}

/* The extent and the facts of a function, in one word. */
union function {
	struct {
		s32 start;	/* from init_task, which is in the image */
		u32 size : 24, facts : 8;
	};
	u64 word;
};

/* A function is kept in the set of each block of text in which it has been asked about. */
static u64 known[FUNCTION_SETS][FUNCTION_WAYS] __aligned(FUNCTION_WAYS * sizeof(u64));

/* Any context: kallsyms takes no lock. */
static noinline union function find_function(unsigned long address, s32 place)
{
	union function function = { .start = place, .size = 1 };
	unsigned int offset, size;
	char name[KSYM_SYMBOL_LEN];
	const char *plus;

	lm_sprint_symbol(name, address);
	plus = strchr(name, '+');
	if (!plus || strchr(plus, '[') || sscanf(plus, "+%x/%x", &offset, &size) != 2)
		return function;
	if (offset < size && size < BIT(24)) {
		function.start -= offset;
		function.size = size;
	}
	function.facts = role_of(name);
	if (lm_name_is_among(lockmod_lock_functions, name) ||
	    lm_name_is_among(lockmod_rq_lock_functions, name))
		function.facts |= LM_FUNCTION_LOCKS;
	return function;
}

/* Only the image's functions have roles. */
static unsigned int facts_at(unsigned long address)
{
	u64 *set = known[address / FUNCTION_BLOCK % FUNCTION_SETS];
	long place = address - (unsigned long)&init_task;
	union function function;
	unsigned int way;

	for (way = 0; way < FUNCTION_WAYS && (function.word = READ_ONCE(set[way])); way++)
		if ((unsigned long)(place - function.start) < function.size)
			return function.facts;
	if (lm_is_loaded_code((void *)address) || place != (s32)place)
		return is_lock_copy(address) ? LM_FUNCTION_LOCKS : LM_ROLE_NONE;
	function = find_function(address, place);
	if (way == FUNCTION_WAYS)
		way = lm_mix(address, jiffies) % FUNCTION_WAYS;
	WRITE_ONCE(set[way], function.word);
	return function.facts;
}

/* Any context. As lm_function_role(), for an address that is unlikely to come again. */
unsigned int lm_interrupted_role(unsigned long ip)
{
	return facts_at(ip) & ~LM_FUNCTION_LOCKS;
}

/* Any context. Two busy addresses with one slot must not keep taking its line from every CPU. */
unsigned int lm_function_look_up(unsigned long address)
{
	unsigned long *slot = &lm_roles[hash_long(address, LM_ROLE_BITS)], now = jiffies;
	static unsigned long last_eviction ____cacheline_aligned;
	unsigned int facts = facts_at(address);

	if (READ_ONCE(*slot)) {
		if (READ_ONCE(last_eviction) == now)
			return facts;
		WRITE_ONCE(last_eviction, now);
	}
	WRITE_ONCE(*slot, address << BITS_PER_BYTE | facts);
	return facts;
}

static siphash_key_t id_key;

u64 lm_address_id(unsigned long address)
{
	return siphash_1u64(address, &id_key) ?: 1;
}

void lm_code_init(void)
{
	get_random_bytes(&id_key, sizeof(id_key));
}
