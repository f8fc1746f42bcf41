// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "model/graph.h"
#include "report/chains.h"

/* The work on one machine. Queues are numbered from the one with the oldest wait. */
struct builder {
	struct chains *chains;
	struct arena *arena;		/* theirs */
	const struct machine_waits *machine;
	const struct wait_list *list;
	bool partial;
	struct queue **queues;
	size_t nr_queues;
	size_t *queue_of;		/* by wait */
	size_t *best, *behind;	/* by queue */
	size_t *first_child, *sibling;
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
	struct map queues = {}, crowds = {};

	for (size_t i = 0; i < builder->list->nr; i++) {
		const struct kept_wait *kept = &builder->list->waits[i];
		const struct lock *lock = kept->wait.subject.lock;
		struct queue_key key = queue_key_of(kept);
		size_t number = map_number(&queues, &key, sizeof(key)) - 1;
		struct queue *queue;

		if (number == builder->nr_queues) {
			queue = arena_alloc(builder->arena, sizeof(*queue));
			queue->origin = kept->origin;
			queue->oldest = kept;
			queue->partial = builder->partial;
			*arena_push(builder->arena, builder->queues, builder->nr_queues) = queue;
		}
		queue = builder->queues[number];
		builder->queue_of[i] = number;
		if (!queue->lock || (lock->class && !queue->lock->class))
			queue->lock = lock;
		if (!queue->best || names_holder_better(&kept->wait, queue->best)) {
			queue->best = &kept->wait;
			builder->best[number] = i;
		}
		queue->nr_waits++;
		queue->time = add_sat(queue->time, span_length(&kept->wait));
		join_crowd(builder->arena, &queue->crowds, &queue->nr_crowds, &crowds, queue, kept);
	}
	map_free(&queues);
	map_free(&crowds);
}

static void find_suspects(struct builder *builder)
{
	const struct machine_waits *machine = builder->machine;
	struct map queues = {};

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
	map_free(&queues);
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

static void link_queues(struct builder *builder)
{
	const struct machine_waits *machine = builder->machine;
	struct wait *waits = xcalloc(builder->list->nr, sizeof(*waits));
	struct map blocked = {};
	size_t *next;

	for (size_t i = 0; i < machine->blocked_holders.nr; i++) {
		struct kept_wait *kept = &machine->blocked_holders.waits[i];

		task_entry(&blocked, kept->wait.subject.thread)->value = kept;
	}
	for (size_t i = 0; i < builder->list->nr; i++)
		waits[i] = builder->list->waits[i].wait;
	next = graph_of_waits(waits, builder->list->nr, machine->suspects, machine->nr_suspects);
	for (size_t i = 0; i < builder->nr_queues; i++) {
		size_t wait = next[builder->best[i]];

		builder->behind[i] = wait == NO_NODE ? NO_NODE : builder->queue_of[wait];
		choose_lead(builder->queues[i], wait == NO_NODE ? NULL : waits[wait].subject.thread,
			    &blocked);
	}
	map_free(&blocked);
	free(next);
	free(waits);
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
	struct map tasks = {};
	size_t nr = 0;

	for (size_t i = 0; i < chain->nr_waits; i++) {
		const struct task *task = chain->waits[i]->wait.subject.thread;

		if (task && task->tid)
			map_entry(&tasks, &task->tid, sizeof(task->tid));
		else
			nr++;
	}
	nr += tasks.nr;
	map_free(&tasks);
	return nr;
}

/* Walks the tree below @root depth first, without recursion: a chain can be very long. */
static void add_chain(struct builder *builder, size_t root, size_t closes)
{
	struct chain *chain = arena_push(builder->arena, builder->chains->chains, builder->chains->nr);
	size_t at = root;

	*chain = (struct chain){ .oldest = builder->queues[root]->oldest };
	do {
		struct queue *queue = builder->queues[at];

		if (at != root) {
			queue->behind = builder->queues[builder->behind[at]];
			queue->depth = queue->behind->depth + 1;
			chain->likely |= is_likely(&queue->lead.subject.holder);
		}
		add_queue(builder->arena, chain, queue);

		if (builder->first_child[at] != NO_NODE) {
			at = builder->first_child[at];
			continue;
		}
		while (at != root && builder->sibling[at] == NO_NODE)
			at = builder->behind[at];
		if (at != root)
			at = builder->sibling[at];
	} while (at != root);

	chain->nr_tasks = count_tasks(chain);
	chain->closes = closes == NO_NODE ? NULL : builder->queues[closes];
	chain->deadlock = chain->closes;
	for (const struct queue *queue = chain->closes; queue; queue = queue->behind)
		chain->deadlock &= queue->best->deadlocked && !is_likely(&queue->lead.subject.holder);
	chain->alarm = chain->deadlock || chain->queues[0]->best->lost_wakeup;
}

static void add_chains(struct builder *builder)
{
	size_t nr = builder->nr_queues, nr_cycles;
	size_t *cycles = graph_cycles(builder->behind, nr, &nr_cycles);
	size_t *closes = xcalloc(nr, sizeof(*closes));

	for (size_t i = 0; i < nr; i++) {
		closes[i] = NO_NODE;
		builder->first_child[i] = NO_NODE;
	}
	/* A cycle has no root, so it is cut. */
	for (size_t i = 0; i < nr_cycles; i++) {
		closes[cycles[i]] = builder->behind[cycles[i]];
		builder->behind[cycles[i]] = NO_NODE;
	}
	for (size_t i = nr; i--;) {
		if (builder->behind[i] != NO_NODE) {
			builder->sibling[i] = builder->first_child[builder->behind[i]];
			builder->first_child[builder->behind[i]] = i;
		}
	}
	for (size_t i = 0; i < nr; i++)
		if (builder->behind[i] == NO_NODE)
			add_chain(builder, i, closes[i]);
	free(closes);
	free(cycles);
}

static void add_machine(struct chains *chains, const struct machine_waits *machine)
{
	const struct wait_list *list = &machine->list;
	struct builder builder = { chains, &chains->arena, machine, list, is_partial(machine->omissions) };
	size_t **arrays[] = {
		&builder.queue_of, &builder.best, &builder.behind, &builder.first_child,
		&builder.sibling,
	};

	for (size_t i = 0; i < ARRAY_SIZE(arrays); i++)
		*arrays[i] = arena_alloc(&chains->arena, list->nr * sizeof(size_t));
	find_queues(&builder);
	find_suspects(&builder);
	link_queues(&builder);
	add_chains(&builder);
}

static void add_blocked(struct chains *chains, const struct wait_list *list)
{
	struct map crowds = {};

	for (size_t i = 0; i < list->nr; i++)
		join_crowd(&chains->arena, &chains->blocked, &chains->nr_blocked, &crowds,
			   list->waits[i].cause, &list->waits[i]);
	chains->nr_blocked_tasks += list->nr;
	map_free(&crowds);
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
