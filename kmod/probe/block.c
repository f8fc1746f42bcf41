// SPDX-License-Identifier: GPL-2.0
/*
 * Who loads each disk: the probes on the submission of a bio, and on the dirtying of a folio,
 * whose bio the flusher will submit. They run in any context but an NMI.
 */
#include <linux/backing-dev.h>
#include <linux/blk-cgroup.h>
#include <linux/blkdev.h>
#include <linux/kthread.h>
#include <linux/workqueue.h>

#include "compat.h"

#include <trace/events/block.h>
#include <trace/events/writeback.h>

#include "lib/object.h"
#include "lib/peek.h"
#include "lib/task.h"
#include "probe/block.h"
#include "probe/tracepoints.h"
#include "store/cpu.h"
#include "store/disks.h"

/* Whose bytes they are. Any of these may be 0. */
struct load {
	struct task_struct *task;
	struct gendisk *disk;
	struct cgroup *cgroup;
	unsigned long function;
};

static noinline struct lm_row *get_row(struct lm_cpu *cpu, struct lm_buffer *buffer, unsigned int kind,
				       const struct load *load)
{
	struct lm_key key = { .task = load->task, .stack = &cpu->stack };
	struct lm_object object = {};

	cpu->stack.ips[0] = load->function + 1;
	lm_stack_seal(&cpu->stack, !!load->function);
	if (load->cgroup) {
		object.cgroup_id = lm_cgroup_id(load->cgroup);
		lm_cgroup_path(load->cgroup, object.text, sizeof(object.text));
	}
	if (load->disk) {
		lm_object_name_disk(&object, load->disk, LM_CLASS_DISK);
		key.object = &object;
		key.lock = load->disk->part0->bd_dev;
	}
	if (kind == LOCKMOD_ROW_LOAD)
		lm_disks_watch(load->disk);
	return lm_table_get_shared(buffer->shared, kind, &key);
}

static __always_inline void count(struct lm_update up, unsigned int kind, const struct load *load,
				  u64 bytes)
{
	u64 digest = lm_context_digest(load->task ? lm_process_digest(load->task) : 0,
				       load->function + (load->cgroup ? lm_cgroup_id(load->cgroup) << 32 : 0),
				       (load->disk ? load->disk->diskseq << BITS_PER_BYTE : 0) + kind);

	if (!lm_tally_count(up.buffer->tallies, digest, bytes))
		lm_tallies_count_in(up.buffer->tallies, digest, get_row(up.cpu, up.buffer, kind, load), bytes);
}

/* The cgroup in version 2 that @bio is charged to, unless that is the root. */
static struct cgroup *cgroup_of(struct bio *bio)
{
#ifdef CONFIG_BLK_CGROUP
	struct cgroup_subsys_state *css = bio_blkcg_css(bio);

	if (css && css->parent && css->cgroup->root == lm_task_cgroup(current)->root)
		return css->cgroup;
#endif
	return NULL;
}

/* An item may free itself as it runs, so its function must be the one that the worker noted. */
static noinline unsigned long work_function(void)
{
	const unsigned long *worker = kthread_data(current);
	struct work_struct *work = current_work();
	unsigned long function;
	unsigned int i;

	if (!work || !lm_reread_word(&function, (unsigned long)&work->func) || lm_in_direct_map((void *)function))
		return 0;
	for (i = 0; i < LM_WORKER_WORDS - 1; i++)
		if (READ_ONCE(worker[i]) == (unsigned long)work)
			return READ_ONCE(worker[i + 1]) == function ? function : 0;
	return 0;
}

static void probe_bio(void *data, struct bio *bio)
{
	struct lm_update up = lm_update_begin();
	struct load load = { .disk = bio->bi_bdev->bd_disk };

	if (unlikely(!up.cpu))
		return;
	load.cgroup = cgroup_of(bio);
	if (likely(in_task())) {
		load.task = current;
		if (current->flags & PF_WQ_WORKER)
			load.function = work_function();
		up.cpu->last_bio = (struct lm_last_bio){
			current->pid, load.disk->part0->bd_dev, current->nvcsw, jiffies
		};
	}
	count(up, LOCKMOD_ROW_LOAD, &load, bio_has_data(bio) ? bio->bi_iter.bi_size : 0);
	lm_update_end(up);
}

static void probe_dirty(void *data, struct folio *folio, struct address_space *mapping)
{
	struct inode *inode = mapping ? mapping->host : NULL;
	struct load load = { .task = in_task() ? current : NULL };
	struct block_device *bdev = NULL;
	struct lm_update up;

	if (unlikely(!inode || !mapping_can_writeback(mapping)))
		return;
	if (S_ISBLK(inode->i_mode))
		bdev = I_BDEV(inode);
	else if (lm_filesystem_keeps_bdev(inode->i_sb->s_magic))
		bdev = inode->i_sb->s_bdev;
	load.disk = bdev ? bdev->bd_disk : NULL;
	up = lm_update_begin();
	if (unlikely(!up.cpu))
		return;
	/* It may be throttled next, and that has nothing to do with what it has read. */
	if (load.task && up.cpu->last_bio.pid == current->pid && !current->bio_list)
		up.cpu->last_bio.disk = 0;
	count(up, LOCKMOD_ROW_DIRTIED, &load, folio_size(folio));
	lm_update_end(up);
}

static const struct lm_probe probes[] = {
	{ "block_bio_queue", probe_bio, &lm_params.bio_probe },
	{ "writeback_dirty_folio", probe_dirty, &lm_params.dirty_probe },
	{}
};

int lm_block_init(void)
{
	check_trace_callback_type_block_bio_queue(probe_bio);
	check_trace_callback_type_writeback_dirty_folio(probe_dirty);
	return lm_tracepoints_attach(probes);
}

void lm_block_uninit(void)
{
	lm_tracepoints_detach(probes);
}
