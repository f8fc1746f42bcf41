// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "report/chains.h"

/* The work on one machine. Queues are numbered from the one with the oldest wait. */
struct builder {
	struct arena *arena;		/* of the chains */
	const struct machine_waits *machine;
	const struct wait_list *list;
	struct queue **queues;
	size_t nr_queues;
	size_t *queue_of;		/* by wait */
};

/* Waits are seen one after another, and the lock may have changed hands in between. */
static bool names_holder_better(const struct wait *a, const struct wait *b)
{
	if (a->deadlocked != b->deadlocked)
		return a->deadlocked;
	if (!a->subject.holder.task != !b->subject.holder.task)
		return a->subject.holder.task;
	if (!a->subject.holder.stack != !b->subject.holder.stack)
		return a->subject.holder.stack;
	return a->end > b->end;
}

/* @numbers has the place of each crowd in @crowds, by @owner and stack. */
static void join_crowd(struct arena *arena, struct crowd **crowds, size_t *nr, struct map *numbers,
		       const void *owner, const struct kept_wait *kept)
{
	uint64_t key[] = { (uintptr_t)owner, kept->wait.subject.type, (uintptr_t)kept->identity };
	size_t *number = map_value(numbers, key, sizeof(key), sizeof(*number));
	struct crowd *crowd;

	if (!*number) {
		*arena_push(arena, *crowds, *nr) = (struct crowd){};
		*number = *nr;
	}
	crowd = &(*crowds)[*number - 1];
	*arena_push(arena, crowd->waits, crowd->nr) = kept;
}

static void find_queues(struct builder *builder)
{
	scoped_map queues = {}, crowds = {};

	for_each_kept(kept, builder->list) {
		const struct lock *lock = kept->wait.subject.lock;
		struct queue_key key = queue_key_of(kept);
		size_t number = map_number(&queues, &key, sizeof(key)) - 1;
		struct queue *queue;

		if (number == builder->nr_queues) {
			queue = arena_alloc(builder->arena, sizeof(*queue));
			queue->origin = kept->origin;
			queue->oldest = kept;
			queue->partial = is_partial(builder->machine->omissions);
			*arena_push(builder->arena, builder->queues, builder->nr_queues) = queue;
		}
		queue = builder->queues[number];
		builder->queue_of[kept - builder->list->waits] = number;
		if (!queue->lock || (lock->class && !queue->lock->class))
			queue->lock = lock;
		if (!queue->best || names_holder_better(&kept->wait, queue->best))
			queue->best = &kept->wait;
		queue->nr_waits++;
		queue->time = add_sat(queue->time, span_length(&kept->wait));
		join_crowd(builder->arena, &queue->crowds, &queue->nr_crowds, &crowds, queue, kept);
	}
}

static void find_suspects(struct builder *builder)
{
	const struct machine_waits *machine = builder->machine;
	scoped_map queues = {};

	for (size_t i = 0; i < builder->nr_queues; i++)
		if (lacks_holder(&builder->queues[i]->best->subject))
			lock_entry(&queues, &builder->queues[i]->best->subject)->value =
				builder->queues[i];
	for (size_t i = 0; i < machine->nr_suspects; i++) {
		struct queue *queue = lock_entry(&queues, &machine->suspects[i].subject)->value;
		struct suspect *suspect;

		if (!queue)
			continue;
		suspect = arena_push(builder->arena, queue->suspects, queue->nr_suspects);
		*suspect = machine->suspects[i];
		suspect->subject.holder.reader = queue->best->subject.holder.reason ==
						 LOCKMOD_REASON_READERS;
	}
}

/* @stuck is the task through which the chain goes on, or NULL. */
static void choose_lead(struct queue *queue, const struct task *stuck, struct map *blocked)
{
	queue->lead = (struct suspect){ queue->best->subject, 0, queue->best->holder_state };
	for (size_t i = 0; i < queue->nr_suspects; i++) {
		const struct task *task = queue->suspects[i].subject.holder.task;

		if (!i || (stuck && task && task->tid == stuck->tid))
			queue->lead = queue->suspects[i];
	}
	if (!stuck && queue->lead.subject.holder.task)
		queue->blocked = task_entry(blocked, queue->lead.subject.holder.task)->value;
}

/* Returns the number of the queue that each is behind, or NO_NODE. */
static size_t *link_queues(struct builder *builder)
{
	size_t *next __scoped = NULL;
	size_t *behind = arena_alloc(builder->arena, builder->nr_queues * sizeof(*behind));
	const struct machine_waits *machine = builder->machine;
	struct wait *waits __scoped = xcalloc(builder->list->nr, sizeof(*waits));
	scoped_map blocked = {};

	for_each_kept(kept, &machine->blocked)
		if (kept->wait.subject.thread)
			task_entry(&blocked, kept->wait.subject.thread)->value = (void *)kept;
	for (size_t i = 0; i < builder->list->nr; i++)
		waits[i] = builder->list->waits[i].wait;
	next = wait_successors(waits, builder->list->nr, machine->suspects, machine->nr_suspects);
	for (size_t i = 0; i < builder->nr_queues; i++) {
		struct queue *queue = builder->queues[i];
		size_t wait = next[container_of(queue->best, struct kept_wait, wait) - builder->list->waits];

		behind[i] = wait == NO_NODE ? NO_NODE : builder->queue_of[wait];
		choose_lead(queue, wait == NO_NODE ? NULL : waits[wait].subject.thread, &blocked);
	}
	return behind;
}

static void add_queue(struct arena *arena, struct chain *chain, struct queue *queue)
{
	/* The list is sorted. */
	if (queue->oldest < chain->oldest)
		chain->oldest = queue->oldest;
	queue->index = chain->nr_queues;
	*arena_push(arena, chain->queues, chain->nr_queues) = queue;
	for (size_t i = 0; i < queue->nr_crowds; i++)
		for (size_t j = 0; j < queue->crowds[i].nr; j++)
			*arena_push(arena, chain->waits, chain->nr_waits) = queue->crowds[i].waits[j];
}

static size_t count_tasks(const struct chain *chain)
{
	scoped_map tasks = {};
	size_t nr = 0;

	for (size_t i = 0; i < chain->nr_waits; i++) {
		const struct task *task = chain->waits[i]->wait.subject.thread;

		if (task && task->tid)
			map_entry(&tasks, &task->tid, sizeof(task->tid));
		else
			nr++;
	}
	return nr + tasks.nr;
}

/* Depth first, without recursion: a chain can be very long. */
static struct queue *next_in_tree(const struct queue *queue)
{
	if (queue->first_child)
		return queue->first_child;
	while (queue && !queue->sibling)
		queue = queue->behind;
	return queue ? queue->sibling : NULL;
}

static void add_chain(struct chains *chains, struct queue *root)
{
	struct chain *chain = arena_push(&chains->arena, chains->chains, chains->nr);

	*chain = (struct chain){ .oldest = root->oldest, .closes = root->closes };
	for (struct queue *queue = root; queue; queue = next_in_tree(queue)) {
		if (queue->behind) {
			queue->depth = queue->behind->depth + 1;
			chain->likely |= is_likely(&queue->lead.subject.holder);
		}
		add_queue(&chains->arena, chain, queue);
	}
	chain->nr_tasks = count_tasks(chain);
	chain->deadlock = chain->closes;
	for (const struct queue *queue = chain->closes; queue; queue = queue->behind)
		chain->deadlock &= queue->best->deadlocked && !is_likely(&queue->lead.subject.holder);
	chain->alarm = chain->deadlock || chain->queues[0]->best->lost_wakeup;
}

static void add_machine(struct chains *chains, const struct machine_waits *machine)
{
	struct builder builder = { &chains->arena, machine, &machine->list };
	size_t *behind, *cycles, nr_cycles;
	struct queue **queues;

	builder.queue_of = arena_alloc(&chains->arena, machine->list.nr * sizeof(size_t));
	find_queues(&builder);
	find_suspects(&builder);
	behind = link_queues(&builder);
	queues = builder.queues;

	/* A cycle has no root, so it is cut. */
	cycles = find_cycles(behind, builder.nr_queues, &nr_cycles);
	for (size_t i = 0; i < nr_cycles; i++) {
		queues[cycles[i]]->closes = queues[behind[cycles[i]]];
		behind[cycles[i]] = NO_NODE;
	}
	free(cycles);
	for (size_t i = builder.nr_queues; i--;) {
		if (behind[i] != NO_NODE) {
			queues[i]->behind = queues[behind[i]];
			queues[i]->sibling = queues[behind[i]]->first_child;
			queues[behind[i]]->first_child = queues[i];
		}
	}
	for (size_t i = 0; i < builder.nr_queues; i++)
		if (!queues[i]->behind)
			add_chain(chains, queues[i]);
}

static void add_blocked(struct chains *chains, const struct wait_list *list)
{
	scoped_map crowds = {};

	for_each_kept(kept, list) {
		if (kept->selected)
			join_crowd(&chains->arena, &chains->blocked, &chains->nr_blocked, &crowds,
				   kept->kind->words, kept);
		chains->nr_blocked_tasks += kept->selected;
	}
}

static int compare_crowds(const void *left, const void *right)
{
	const struct crowd *a = left, *b = right;

	return compare_u64(span_length(&b->waits[0]->wait), span_length(&a->waits[0]->wait)) ?:
	       compare_u64(b->nr, a->nr) ?:
	       compare_u64((uintptr_t)a->waits[0], (uintptr_t)b->waits[0]);
}

static int compare_chains(const void *left, const void *right)
{
	const struct chain *a = left, *b = right;

	return b->deadlock - a->deadlock ?: b->alarm - a->alarm ?:
	       compare_u64(span_length(&b->oldest->wait), span_length(&a->oldest->wait)) ?:
	       compare_u64(b->nr_tasks, a->nr_tasks);
}

void chains_build(struct chains *chains, const struct open_waits *open)
{
	*chains = (struct chains){ .open = open };
	for (size_t i = 0; i < open->nr_machines; i++) {
		add_machine(chains, &open->machines[i]);
		add_blocked(chains, &open->machines[i].blocked);
	}
	array_sort(chains->blocked, chains->nr_blocked, sizeof(*chains->blocked), compare_crowds);
	array_sort(chains->chains, chains->nr, sizeof(*chains->chains), compare_chains);
	for (size_t i = 0; i < chains->nr; i++)
		for (size_t j = 0; j < chains->chains[i].nr_queues; j++)
			*arena_push(&chains->arena, chains->queues, chains->nr_queues) =
				chains->chains[i].queues[j];
}

void chains_free(struct chains *chains)
{
	arena_free(&chains->arena);
	*chains = (struct chains){};
}
