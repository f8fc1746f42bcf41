// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "model/frames.h"
#include "model/source.h"

struct namer {
	struct stage stage;
	struct map rq_locks;		/* by origin and id; a run queue is never freed */
	struct map open;		/* the named locks in this batch's open waits, by id */
	struct map disks;		/* their names, by origin and number */
};

static bool names_disk(const struct subject *subject)
{
	const struct lock *lock = subject->lock;

	return subject->disk && lock && lock->class && !strcmp(lock->class, "disk") &&
	       lock->object && lock->object->device;
}

static void learn(struct namer *namer, const struct batch *batch)
{
	const struct subject *subject;

	for (size_t i = 0; (subject = batch_subject(batch, i)); i++) {
		if (names_disk(subject))
			map_entry_by(&namer->disks, (uintptr_t)batch->origin, subject->disk)->value =
				(void *)string_intern(subject->lock->object->device);
		if (subject->type == LOCKMOD_TYPE_SPINLOCK && subject->lock && subject->stack &&
		    stack_takes_rq_lock(subject->stack)) {
			uint64_t key[] = { (uintptr_t)batch->origin, subject->lock->id };

			map_entry(&namer->rq_locks, key, sizeof(key))->value = namer;
		}
	}
	/* Only a process's own threads can tell that a lock is its mmap_lock. */
	map_clear(&namer->open);
	for (size_t i = 0; batch->snapshot && i < batch->snapshot->nr_waits; i++) {
		const struct lock *lock = batch->snapshot->waits[i].subject.lock;
		struct map_entry *entry;

		if (!lock || !lock->class || batch->snapshot->waits[i].ended)
			continue;
		entry = map_entry(&namer->open, &lock->id, sizeof(lock->id));
		if (!entry->value || lock->object)
			entry->value = (void *)lock;
	}
}

/* A wait that has ended may have been for an earlier lock at the same address. */
static const struct lock *missing_name(const struct namer *namer, const struct batch *batch,
				       const struct lock *lock, size_t index)
{
	static const struct lock rq_lock = { .class = "rq_lock" };
	bool is_open = batch->snapshot && index < batch->snapshot->nr_waits &&
		       !batch->snapshot->waits[index].ended;

	if (!lock || lock->class)
		return NULL;
	if (map_get_by(&namer->rq_locks, (uintptr_t)batch->origin, lock ? lock->id : 0))
		return &rq_lock;
	return is_open ? map_get(&namer->open, &lock->id, sizeof(lock->id)) : NULL;
}

static void namer_change(struct stage *stage, struct batch *batch)
{
	struct namer *namer = container_of(stage, struct namer, stage);
	const struct subject *subject;

	learn(namer, batch);
	for (size_t i = 0; (subject = batch_subject(batch, i)); i++) {
		const struct lock *named = missing_name(namer, batch, subject->lock, i);
		struct lock *lock;

		if (subject->disk)
			stage_edit(stage, batch, i)->disk_name =
				map_get_by(&namer->disks, (uintptr_t)batch->origin, subject->disk);
		if (!named)
			continue;
		lock = (struct lock *)stage_edit(stage, batch, i)->lock;
		lock->class = named->class;
		lock->object = named->object;
	}
}

static void namer_free(struct stage *stage)
{
	struct namer *namer = container_of(stage, struct namer, stage);

	map_free(&namer->rq_locks);
	map_free(&namer->open);
	map_free(&namer->disks);
}

struct source *lock_names_source(struct source *inner)
{
	return stage_new(sizeof(struct namer), inner, namer_change, namer_free);
}
