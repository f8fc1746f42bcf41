// SPDX-License-Identifier: GPL-2.0
/*
 * Tests of parts of lockmod that no lock can be made to reach, which are compiled into this
 * module. They run at the load, which fails if one does.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/delay.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "lib/peek.c"
#include "lib/task.c"
#include "probe/doubts.c"

#define MAGIC 0x5eed5eedUL

static unsigned int failures;

#define CHECK(condition) do {						\
	if (!(condition)) {						\
		pr_err("line %d: %s\n", __LINE__, #condition);		\
		failures++;						\
	}								\
} while (0)

static bool reads(const void *address)
{
	unsigned long word = 0;

	return lm_peek_word(&word, (unsigned long)address) && word == MAGIC;
}

static bool refuses(const void *address)
{
	unsigned long word;

	return !lm_peek_word(&word, (unsigned long)address);
}

static void memory_in_use_is_read(void)
{
	unsigned long *small = kmalloc(64, GFP_KERNEL), *large = kmalloc(SZ_64K, GFP_KERNEL);
	unsigned long *mapped = vmalloc(PAGE_SIZE), on_stack = MAGIC, word;
	static unsigned long in_module = MAGIC;

	CHECK(small && large && mapped);
	if (small && large && mapped) {
		*small = MAGIC;
		large[SZ_4K] = MAGIC;
		*mapped = MAGIC;
		CHECK(reads(small) && reads(&large[SZ_4K]) && reads(mapped));
		CHECK(lm_peek_slab(&word, (unsigned long)small, sizeof(word)));
		CHECK(!lm_peek_slab(&word, (unsigned long)large, sizeof(word)));
		/* It reaches into the guard page. */
		CHECK(refuses((void *)mapped + PAGE_SIZE - 1));
	}
	CHECK(lm_peek_stack(&word, (unsigned long)&on_stack, sizeof(word)) && word == MAGIC);
	CHECK(reads(&in_module));
	CHECK(!refuses(&init_task));
	CHECK(refuses(NULL) && refuses((void *)-PAGE_SIZE) && refuses((void *)BIT(62)));
	vfree(mapped);
	kfree(large);
	kfree(small);
}

static void other_pages_are_refused(void)
{
	struct page *page = alloc_page(GFP_KERNEL);
	unsigned long *word;

	CHECK(page);
	if (!page)
		return;
	word = page_address(page);
	*word = MAGIC;
	CHECK(reads(word));

	/* As a balloon driver marks it. */
	__SetPageOffline(page);
	CHECK(refuses(word));
	__ClearPageOffline(page);
	SetPageReserved(page);
	CHECK(refuses(word));
	ClearPageReserved(page);
#ifdef CONFIG_MEMORY_FAILURE
	SetPageHWPoison(page);
	CHECK(refuses(word));
	ClearPageHWPoison(page);
#endif
	CHECK(reads(word));

	/* Anything may be given a page once it is free, and then it is rightly read. */
	__free_page(page);
	CHECK(refuses(word) || page_ref_count(compound_head(page)) || PageSlab(compound_head(page)));
}

static void describe_if_idle(void *process)
{
	if (!current->pid)
		lm_process_describe(process, sizeof(struct lm_process), current);
}

/* PID 1 forked the idle tasks of all CPUs but the first, and nothing updates their pointers to it. */
static void an_idle_task_has_no_parent(void)
{
	static struct lm_process process;
	unsigned int tries;

	set_cpus_allowed_ptr(current, cpumask_of(0));
	for (tries = 0; !process.rec.size && tries < 1000; tries++) {
		msleep(20);
		smp_call_function_single(1, describe_if_idle, &process, true);
	}
	CHECK(process.rec.size && !process.parent_tgid && !process.parent_comm[0]);
}

static struct lm_stack *stack_of(struct lm_stack *stack, unsigned long first, unsigned long second,
				 unsigned long third)
{
	stack->ips[0] = first;
	stack->ips[1] = second;
	stack->ips[2] = third;
	lm_stack_seal(stack, third ? 3 : 2);
	return stack;
}

static void a_wrong_walk_costs_only_the_stacks_with_its_frame(void)
{
	static struct lm_stack walked, truth;
	unsigned long frame;

	CHECK(!lm_is_doubted(stack_of(&walked, 1, 2, 3)));
	lm_doubts_add(&walked, stack_of(&truth, 1, 2, 4));
	CHECK(lm_is_doubted(&walked) && lm_is_doubted(stack_of(&walked, 5, 6, 2)));
	CHECK(!lm_is_doubted(stack_of(&walked, 1, 3, 4)));

	/* Walks that end too soon, each at another frame. */
	for (frame = 100; frame < 100 + MAX_DOUBTS; frame++) {
		CHECK(!lm_is_doubted(stack_of(&walked, 1, frame, 0)));
		lm_doubts_add(&walked, stack_of(&truth, 1, frame, 4));
		CHECK(lm_is_doubted(&walked));
	}
	CHECK(lm_is_doubted(stack_of(&walked, 7, 8, 9)));
}

#ifdef CONFIG_UNWINDER_ORC
#include "probe/rules.c"

struct task_struct lm_bystander;
struct lm_params lm_params;
static unsigned int module_walks;

struct module *lm_module_at(unsigned long address)
{
	module_walks++;
	return NULL;
}

unsigned long lm_roles[BIT(LM_ROLE_BITS)];

unsigned int lm_function_look_up(unsigned long address)
{
	return LM_ROLE_NONE;
}

bool lm_ip_is_entry(unsigned long ip)
{
	return false;
}

/* Such as a BPF program, which lies among the modules and in none of them. */
static void generated_code_is_looked_up_once(void)
{
	unsigned long ip = MODULES_VADDR + 0x1235;

	lm_rules_init();
	lm_rules_learn(&ip, 1);
	lm_rules_learn(&ip, 1);
	CHECK(module_walks == 1);
	CHECK(FIELD_GET(LM_RULE_KIND, lm_rule_find(ip)) == LM_RULE_UNUSABLE);
	lm_rules_flush();
	CHECK(!lm_rule_find(ip));
}
#else
static void generated_code_is_looked_up_once(void) { }
#endif

static int __init parts_init(void)
{
	memory_in_use_is_read();
	other_pages_are_refused();
	an_idle_task_has_no_parent();
	a_wrong_walk_costs_only_the_stacks_with_its_frame();
	generated_code_is_looked_up_once();
	return failures ? -EDOM : 0;
}
module_init(parts_init);

static void __exit parts_exit(void)
{
}
module_exit(parts_exit);

MODULE_DESCRIPTION("Tests of lockmod's checked reader, tasks and unwinding rules");
MODULE_LICENSE("GPL");
