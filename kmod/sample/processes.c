// SPDX-License-Identifier: GPL-2.0
#include <linux/seqlock.h>
#include <linux/vmalloc.h>

#include "lib/task.h"
#include "sample/processes.h"

#define ENTRIES	256
#define WAYS	4

static struct entry {
	seqcount_t seq;
	u64 used;
	struct lm_process process;
} *entries;

static struct entry *way_of(u64 digest, unsigned int way)
{
	return &entries[(digest >> 32) % ENTRIES ^ way];
}

/* The entry that has @digest, or else the one that was used longest ago. */
static struct entry *use(u64 digest)
{
	struct entry *entry = way_of(digest, 0);
	static u64 uses;
	unsigned int way;

	for (way = 1; way < WAYS && entry->process.rec.digest != digest; way++)
		if (way_of(digest, way)->process.rec.digest == digest ||
		    way_of(digest, way)->used < entry->used)
			entry = way_of(digest, way);
	entry->used = ++uses;
	return entry;
}

const struct lm_process *lm_processes_of(struct task_struct *task)
{
	u64 digest = lm_process_digest(task);
	struct entry *entry = use(digest);

	if (entry->process.rec.digest != digest) {
		raw_write_seqcount_begin(&entry->seq);
		lm_process_describe(&entry->process, lm_process_size(task), task);
		raw_write_seqcount_end(&entry->seq);
	}
	return &entry->process;
}

void lm_processes_add(const struct lm_process *process)
{
	struct entry *entry = use(process->rec.digest);

	if (entry->process.rec.digest != process->rec.digest) {
		raw_write_seqcount_begin(&entry->seq);
		entry->process = *process;
		raw_write_seqcount_end(&entry->seq);
	}
}

void lm_processes_copy(struct lm_process *copy, u64 digest)
{
	unsigned int way, seq;

	for (way = 0; digest && way < WAYS; way++) {
		struct entry *entry = way_of(digest, way);

		seq = raw_seqcount_begin(&entry->seq);
		/* A torn copy is thrown away. */
		if (data_race(entry->process.rec.digest == digest))
			data_race(*copy = entry->process);	/* likewise */
		else
			copy->rec.digest = 0;
		if (!read_seqcount_retry(&entry->seq, seq) && copy->rec.digest)
			return;
	}
	copy->rec.size = 0;
}

int lm_processes_init(void)
{
	unsigned int i;

	entries = lm_alloc(ENTRIES * sizeof(*entries), NUMA_NO_NODE);
	for (i = 0; entries && i < ENTRIES; i++)
		seqcount_init(&entries[i].seq);
	return entries ? 0 : -ENOMEM;
}

void lm_processes_uninit(void)
{
	vfree(entries);
}
