// SPDX-License-Identifier: GPL-2.0
#include "model/frames.h"
#include "report/sleeps.h"
#include "util/macros.h"

/* A function that is further than this from the sleep says little about it. */
#define REACH 3

enum rank {
	SPECIFIC,
	DIRECT,		/* only if it is what called for the sleep */
	GENERIC,	/* only if nothing above it says more */
};

#define FUNCTIONS(...) ((const char *const []){ __VA_ARGS__, NULL })

static const struct cause {
	const char *words;
	const char *const *functions;
	enum rank rank;
} causes[] = {
	{ "a page", FUNCTIONS("folio_wait_bit*", "__folio_lock*", "folio_wait_writeback*",
			      "wait_on_page_*", "__lock_page*", "migration_entry_wait*") },
	{ "a buffer", FUNCTIONS("__wait_on_buffer", "__lock_buffer", "xfs_buf_iowait") },
	{ "the journal",
	  FUNCTIONS("jbd2_log_wait_commit", "__jbd2_log_wait_for_space", "jbd2_journal_lock_updates",
		    "jbd2_journal_wait_updates", "wait_transaction_*", "xlog_wait*",
		    "xlog_grant_head_wait", "xlog_cil_force_seq", "wait_current_trans",
		    "wait_for_commit", "wait_log_commit") },
	{ "the journal",
	  FUNCTIONS("start_this_handle", "add_transaction_credits", "do_get_write_access",
		    "btrfs_commit_transaction"), DIRECT },
	{ "a socket's lock", FUNCTIONS("__lock_sock") },
	{ "disk I/O", FUNCTIONS("submit_bio_wait", "blk_wait_io", "blk_io_schedule", "blk_execute_rq") },
	{ "disk I/O", FUNCTIONS("__iomap_dio_rw", "__blkdev_direct_IO*", "blkdev_direct_IO",
				"inode_dio_wait*"), DIRECT },
	{ "room in a disk's queue", FUNCTIONS("blk_mq_get_tag", "rq_qos_wait") },
	{ "a frozen disk queue", FUNCTIONS("__bio_queue_enter", "blk_queue_enter") },
	{ "a disk's queue to drain", FUNCTIONS("blk_mq_freeze_queue_wait") },
	{ "writeback", FUNCTIONS("balance_dirty_pages", "wb_wait_for_completion",
				 "inode_wait_for_writeback", "inode_sleep_on_writeback") },
	{ "an inode to be freed", FUNCTIONS("__wait_on_freeing_inode") },
	{ "another task's lookup of a name", FUNCTIONS("d_alloc_parallel"), DIRECT },
	{ "a FUSE server", FUNCTIONS("request_wait_answer") },
	{ "an NFS server", FUNCTIONS("rpc_wait_bit_killable", "nfs_wait_bit_killable") },
	{ "memory", FUNCTIONS("reclaim_throttle", "throttle_direct_reclaim", "mempool_alloc*",
			      "mem_cgroup_handle_over_high", "__mem_cgroup_handle_over_high"), DIRECT },
	{ "readers of a percpu rwsem", FUNCTIONS("percpu_down_write"), DIRECT },
	{ "an RCU grace period",
	  FUNCTIONS("__wait_rcu_gp", "synchronize_rcu*", "__synchronize_srcu", "synchronize_srcu*",
		    "rcu_barrier*", "exp_funnel_lock", "rcu_sync_enter") },
	{ "a vfork child", FUNCTIONS("wait_for_vfork_done", "kernel_clone"), DIRECT },
	{ "a work item", FUNCTIONS("__flush_work", "flush_work", "__flush_workqueue") },
	{ "a core dump", FUNCTIONS("coredump_wait", "coredump_task_exit"), DIRECT },
	{ "a user-mode helper", FUNCTIONS("call_usermodehelper_exec"), DIRECT },
	{ "a lock", FUNCTIONS("__mutex_lock*", "rwsem_down_*", "__down_common", "___down_common",
			      "percpu_rwsem_wait", "rt_mutex_slowlock*", "__rt_mutex_slowlock*",
			      "rtlock_slowlock*") },
	{ "a completion", FUNCTIONS("wait_for_completion*", "wait_for_common*", "__wait_for_common"),
	  GENERIC },
	{ "I/O", FUNCTIONS("io_schedule*"), GENERIC },
	{ "a timer", FUNCTIONS("msleep", "usleep_range*", "schedule_timeout_uninterruptible"), GENERIC },
};

const char *sleep_cause(const struct stack *stack)
{
	const struct stack *trimmed = stack_trim(stack, STACK_HOLDER, 0)->stack;
	const char *generic = NULL;
	size_t caller;

	if (!stack)
		return NULL;
	caller = stack->nr - (trimmed ? trimmed->nr : 0);
	for (size_t i = 0; i < min_u64(stack->nr, caller + REACH); i++) {
		for (const struct cause *cause = causes; cause < causes + ARRAY_SIZE(causes); cause++) {
			if ((i > caller && cause->rank != SPECIFIC) ||
			    !frame_is_among(cause->functions, stack->frames[i]))
				continue;
			if (cause->rank != GENERIC)
				return cause->words;
			generic = generic ?: cause->words;
		}
	}
	return generic;
}
