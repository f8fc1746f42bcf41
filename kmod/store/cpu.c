// SPDX-License-Identifier: GPL-2.0
/* The state of each CPU, the shared tables, and the flip between their two halves. */
#include <linux/cpuhotplug.h>
#include <linux/random.h>
#include <linux/sizes.h>
#include <linux/topology.h>
#include <linux/vmalloc.h>

#include "store/cpu.h"
#include "store/waits.h"

DEFINE_PER_CPU(struct lm_cpu *, lm_cpus);
unsigned int lm_half __read_mostly;
size_t lm_wait_size __read_mostly;
struct lm_table lm_shared_tables[2];

/* An NMI's waits are few, and the rest of them are spilled. */
#define NESTED_TALLIES 8

static struct lm_spill_pool pools[2];
static atomic64_t unprepared_waits;
static int hotplug_state;

struct lm_cpu *lm_cpu_next(struct lm_cpu *cpu)
{
	unsigned int id;

	for (id = cpu ? cpu->id + 1 : 0; id < nr_cpu_ids; id++)
		if (cpu_possible(id) && lm_cpu_get(id))
			return lm_cpu_get(id);
	return NULL;
}

/* Any context: a wait ended where lm_update_begin() fails. */
void lm_cpus_count_unprepared(void)
{
	atomic64_inc(&unprepared_waits);
}

/* About how many bytes of a window the waits since the last flip will take. */
size_t lm_cpus_used(void)
{
	size_t rows = lm_pool_used(&pools[lm_half]) * LM_SPILLS_PER_BLOCK;
	struct lm_cpu *cpu;

	/* A tally's row has a histogram. */
	lm_for_each_cpu(cpu)
		rows += 2 * data_race(cpu->buffers[lm_half].tallies[0].used);	/* only a guide */
	return lm_table_used(&lm_shared_tables[lm_half]) + rows * sizeof(struct lm_row);
}

void lm_cpus_flip(void)
{
	struct lm_cpu *cpu;

	lm_for_each_cpu(cpu)
		cpu->buffers[!lm_half].generation = lm_retired_table()->generation;
	/* Pairs with the acquire in lm_update_begin(). */
	smp_store_release(&lm_half, !lm_half);
	/* Pairs with lm_update_begin(): it sees the flip, or we see it inside. */
	smp_mb();
	lm_for_each_cpu(cpu)
		cpu->awaited = true;
	WRITE_ONCE(lm_tables_filling, false);
}

/* Whether every update that may have missed the flip has ended. */
bool lm_cpus_left(void)
{
	struct lm_cpu *cpu;
	bool left = true;

	lm_for_each_cpu(cpu) {
		/* Pairs with the release in lm_update_end(). */
		if (cpu->awaited && atomic_read_acquire(&cpu->updates))
			left = false;
		else
			cpu->awaited = false;
	}
	return left;
}

static void collect_buffer(struct lm_buffer *buffer, u64 *counters, u64 total)
{
	unsigned int i;

	for (i = 0; i < LOCKMOD_NR_COUNTERS; i++) {
		counters[i] += local_read(&buffer->counters[i]);
		local_set(&buffer->counters[i], 0);
	}
	for (i = 0; i < ARRAY_SIZE(buffer->tallies); i++)
		lm_tallies_collect(&buffer->tallies[i], total);
}

/* Empties the CPUs' old buffers into the retired table, once lm_cpus_left(). */
void lm_cpus_collect(u64 *counters)
{
	u64 lost = atomic64_xchg(&unprepared_waits, 0), total = lm_pool_time(&pools[!lm_half]);
	struct lm_cpu *cpu;

	lm_for_each_cpu(cpu) {
		total = lm_add_saturating(total, lm_tallies_time(cpu->buffers[!lm_half].tallies));
		cond_resched();
	}
	counters[LOCKMOD_COUNTER_SEEN] += lost;
	counters[LOCKMOD_COUNTER_UNMATCHED] += lost;
	lm_for_each_cpu(cpu) {
		collect_buffer(&cpu->buffers[!lm_half], counters, total);
		cond_resched();
	}
	lm_pool_collect(&pools[!lm_half], lm_retired_table(), total);
}

/* A CPU keeps its memory when it goes offline, since that holds waits not yet drained. */
static struct lm_cpu *alloc_cpu(unsigned int id)
{
	size_t nr = lm_params.cpu_table_kb * SZ_1K / 2 / (sizeof(struct lm_cpu_tally) + 16);
	size_t own = L1_CACHE_ALIGN(lm_tallies_memory(nr));
	size_t half = own + L1_CACHE_ALIGN(lm_tallies_memory(NESTED_TALLIES));
	size_t head = L1_CACHE_ALIGN(sizeof(struct lm_cpu));
	size_t waits = LM_SPIN_WAITS * lm_wait_size;
	void *memory = lm_alloc(head + waits + 2 * half, cpu_to_node(id));
	struct lm_cpu *cpu = memory;
	unsigned int i;

	if (!cpu)
		return NULL;
	cpu->id = id;
	cpu->spin_credit = get_random_u64() % lm_spin_quantum();
	cpu->spin_waits = memory + head;
	for (i = 0, memory += head + waits; i < 2; i++, memory += half) {
		struct lm_buffer *buffer = &cpu->buffers[i];

		/* Until the next flip, it matches no table and no other buffer. */
		buffer->generation = ~(2ULL * id + i);
		buffer->shared = &lm_shared_tables[i];
		lm_tallies_init(&buffer->tallies[0], memory, nr, buffer->shared, &pools[i]);
		lm_tallies_init(&buffer->tallies[1], memory + own, NESTED_TALLIES, buffer->shared,
				&pools[i]);
		cpu->halves[i] = buffer;
	}
	return cpu;
}

/* Never keeps a CPU from coming online: without memory, its waits count as lost. */
static int prepare_cpu(unsigned int id)
{
	if (lm_cpu_get(id))
		return 0;
	/* Pairs with the acquire in lm_cpu_get(). */
	smp_store_release(per_cpu_ptr(&lm_cpus, id), alloc_cpu(id));
	return 0;
}

static void free_all(void)
{
	unsigned int id;

	for_each_possible_cpu(id)
		vfree(lm_cpu_get(id));
	vfree(lm_shared_tables[0].base);
}

int lm_cpus_init(void)
{
	size_t arena = lm_params.fold_table_kb * SZ_1K, table = lm_table_memory(arena);
	size_t pool = arena / 16 * 5, half = table + pool;
	void *memory = lm_alloc(2 * half, NUMA_NO_NODE);
	bool prepared = true;
	unsigned int id, i;

	if (!memory)
		return -ENOMEM;
	for (i = 0; i < 2; i++, memory += half) {
		lm_table_init(&lm_shared_tables[i], memory, arena);
		pools[i].blocks = memory + table;
		pools[i].size = pool / sizeof(struct lm_spill_block);
	}

	hotplug_state = cpuhp_setup_state(CPUHP_BP_PREPARE_DYN, "lockmod:prepare", prepare_cpu,
					  NULL);
	if (hotplug_state < 0) {
		free_all();
		return hotplug_state;
	}
	for_each_online_cpu(id)
		prepared = prepared && lm_cpu_get(id);
	if (!prepared) {
		lm_cpus_uninit();
		return -ENOMEM;
	}
	return 0;
}

void lm_cpus_uninit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
	free_all();
}
