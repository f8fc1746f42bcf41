// SPDX-License-Identifier: GPL-2.0
/* Turns records into netlink messages. The put_*() functions return false when out of room. */
#include <linux/hrtimer.h>
#include <linux/mmzone.h>

#include "compat.h"
#include "lib/code.h"
#include "lib/object.h"
#include "serve/reply.h"
#include "store/sleepers.h"
#include "store/table.h"

#define SENT_WAYS 4

/*
 * The start times of the tasks that have sent a request, indexed by tid. A later client may
 * take an earlier one's slot, which then passes for any other task.
 */
static u64 clients[1024];

void lm_reply_remember_client(void)
{
	WRITE_ONCE(clients[current->pid % ARRAY_SIZE(clients)], current->start_time);
}

static bool is_client(const struct lm_task *task)
{
	return task->start && READ_ONCE(clients[task->tid % ARRAY_SIZE(clients)]) == task->start;
}

static void *start(struct lm_reply *reply, enum lockmod_record kind)
{
	return genlmsg_put(reply->skb, NETLINK_CB(reply->cb->skb).portid, reply->cb->nlh->nlmsg_seq,
			   reply->family, NLM_F_MULTI, kind);
}

static bool finish(struct lm_reply *reply, void *header, bool whole)
{
	if (whole)
		genlmsg_end(reply->skb, header);
	else
		genlmsg_cancel(reply->skb, header);
	return whole;
}

/* Adds a record if @attributes, an expression that puts them, is true. */
#define RECORD(reply, kind, attributes) ({				\
	struct lm_reply *__reply = (reply);				\
	void *__header = start(__reply, kind);				\
									\
	finish(__reply, __header, __header && (attributes));		\
})

static bool put_u8(struct sk_buff *skb, int attr, u8 value)
{
	return !value || !nla_put_u8(skb, attr, value);
}

static bool put_u32(struct sk_buff *skb, int attr, u32 value)
{
	return !value || !nla_put_u32(skb, attr, value);
}

static bool put_u64(struct sk_buff *skb, int attr, u64 value)
{
	BUILD_BUG_ON((int)LOCKMOD_A_PAD != (int)LOCKMOD_TASK_PAD);
	return !value || !nla_put_u64_64bit(skb, attr, value, LOCKMOD_A_PAD);
}

static bool put_flag(struct sk_buff *skb, int attr, bool value)
{
	return !value || !nla_put_flag(skb, attr);
}

static bool put_string(struct sk_buff *skb, int attr, const char *value)
{
	return !value || !nla_put_string(skb, attr, value);
}

static bool put_array(struct sk_buff *skb, int attr, const u64 *values, unsigned int nr)
{
	return !nla_put_64bit(skb, attr, nr * sizeof(*values), values, LOCKMOD_A_PAD);
}

static bool put_address(struct lm_reply *reply, unsigned long address)
{
	return !reply->addresses || lm_address_retired(address) ||
	       put_u64(reply->skb, LOCKMOD_A_ADDRESS, address);
}

/* Sends the symbol that was last looked up. */
static bool send_symbol(struct lm_reply *reply, unsigned long address, bool anchor)
{
	const struct lm_symbol *symbol = &reply->symbol;
	struct sk_buff *skb = reply->skb;

	return RECORD(reply, LOCKMOD_REC_SYMBOL,
		      put_u64(skb, LOCKMOD_A_ID, lm_address_id(address)) &&
		      put_address(reply, address) &&
		      put_flag(skb, LOCKMOD_A_UNLOADED, lm_address_retired(address)) &&
		      put_flag(skb, LOCKMOD_A_ANCHOR, anchor) &&
		      (!symbol->name ||
		       (put_string(skb, LOCKMOD_A_NAME, symbol->name) &&
			put_u64(skb, LOCKMOD_A_OFFSET, symbol->offset) &&
			put_u64(skb, LOCKMOD_A_SIZE, symbol->size) &&
			put_string(skb, LOCKMOD_A_MODULE, symbol->module))));
}

static bool define(struct lm_reply *reply, unsigned long address, bool frame)
{
	unsigned int set = lm_address_id(address) % ARRAY_SIZE(reply->sent), way;
	unsigned long generation = READ_ONCE(lm_code_generation);

	if (reply->code_generation != generation) {
		reply->code_generation = generation;
		memset(reply->sent, 0, sizeof(reply->sent));
	}
	for (way = 0; way < SENT_WAYS; way++)
		if (reply->sent[set ^ way] == address)
			return true;

	lm_symbol_find(&reply->symbol, address, frame);
	if (!frame && !reply->symbol.name)
		return true;
	if (!send_symbol(reply, address, false))
		return false;
	for (way = 0; way < SENT_WAYS && reply->sent[set ^ way]; way++)
		;
	reply->sent[set ^ (way < SENT_WAYS ? way : reply->next_way++ % SENT_WAYS)] = address;
	return true;
}

static bool define_frames(struct lm_reply *reply, const unsigned long *ips, unsigned int nr)
{
	while (nr--)
		if (!define(reply, *ips++, true))
			return false;
	return true;
}

static bool define_lock(struct lm_reply *reply, unsigned long lock)
{
	return !lock || define(reply, lock, false);
}

static bool put_frames(struct sk_buff *skb, int attr, const unsigned long *ips, unsigned int nr)
{
	struct nlattr *array;
	unsigned int i;

	if (!nr)
		return true;
	array = nla_reserve_64bit(skb, attr, nr * sizeof(u64), LOCKMOD_A_PAD);
	for (i = 0; array && i < nr; i++) {
		u64 id = lm_address_id(ips[i]);

		memcpy(nla_data(array) + i * sizeof(id), &id, sizeof(id));
	}
	return array;
}

/* Zones never move, so unlike the other classes this one can be told afterwards. */
static bool is_zone_lock(unsigned long lock)
{
	unsigned long offset;
	int node;

	for_each_online_node(node) {
		offset = lock - (unsigned long)&NODE_DATA(node)->node_zones[0].lock;
		if (offset < MAX_NR_ZONES * sizeof(struct zone))
			return offset % sizeof(struct zone) == 0;
	}
	return false;
}

static bool put_subject(struct lm_reply *reply, unsigned long lock, union lm_traits traits)
{
	struct sk_buff *skb = reply->skb;

	return put_u8(skb, LOCKMOD_A_TYPE, traits.type) &&
	       put_u32(skb, LOCKMOD_A_CPU, traits.cpu) &&
	       put_u8(skb, LOCKMOD_A_REASON, traits.reason) &&
	       (!lock ||
		(put_u64(skb, LOCKMOD_A_LOCK, lm_address_id(lock)) && put_address(reply, lock) &&
		 put_u8(skb, LOCKMOD_A_CLASS,
			is_zone_lock(lock) ? LOCKMOD_CLASS_ZONE_LOCK : traits.class)));
}

static bool put_process_details(struct sk_buff *skb, const struct lm_process *process)
{
	unsigned int nr = 0;

	while (nr < LOCKMOD_MAX_REAPERS && process->reapers[nr])
		nr++;
	return put_u64(skb, LOCKMOD_TASK_CGROUP_ID, process->cgroup_id) &&
	       put_string(skb, LOCKMOD_TASK_CGROUP, process->cgroup) &&
	       put_u32(skb, LOCKMOD_TASK_PARENT_TGID, process->parent_tgid) &&
	       put_string(skb, LOCKMOD_TASK_PARENT_COMM,
			  process->parent_tgid ? process->parent_comm : NULL) &&
	       (!nr || !nla_put(skb, LOCKMOD_TASK_REAPERS, nr * sizeof(u32), process->reapers));
}

static bool put_task(struct sk_buff *skb, int attr, const struct lm_task *task,
		     const struct lm_process *process)
{
	struct nlattr *nest = nla_nest_start(skb, attr);
	char comm[LM_COMM_SIZE] = {};

	memcpy(comm, task->comm, sizeof(comm) - 1);
	if (!nest || !put_u32(skb, LOCKMOD_TASK_TID, task->tid) ||
	    !put_u32(skb, LOCKMOD_TASK_TGID, task->tgid) ||
	    !put_u64(skb, LOCKMOD_TASK_START, task->start) ||
	    !put_string(skb, LOCKMOD_TASK_COMM, comm) ||
	    !put_u32(skb, LOCKMOD_TASK_PID_NS, task->pid_ns) ||
	    !put_u32(skb, LOCKMOD_TASK_NS_TID, task->ns_tid) ||
	    !put_u32(skb, LOCKMOD_TASK_NS_TGID, task->ns_tgid) ||
	    !put_flag(skb, LOCKMOD_TASK_CLIENT, is_client(task)) ||
	    (process && !put_process_details(skb, process)))
		return false;
	nla_nest_end(skb, nest);
	return true;
}

static bool put_text(struct sk_buff *skb, int attr, const char *text)
{
	return put_string(skb, attr, *text ? text : NULL);
}

static bool put_object(struct sk_buff *skb, const struct lm_object *object)
{
	static const u8 text_attrs[] = {
		[LM_TEXT_PATH]		= LOCKMOD_OBJECT_PATH,
		[LM_TEXT_COMM]		= LOCKMOD_OBJECT_COMM,
		[LM_TEXT_CGROUP]	= LOCKMOD_OBJECT_CGROUP,
		[LM_TEXT_SERVER]	= LOCKMOD_OBJECT_SERVER,
	};
	struct nlattr *nest = nla_nest_start(skb, LOCKMOD_A_OBJECT);

	if (!nest || !put_u64(skb, LOCKMOD_OBJECT_ID, lm_address_id(object->id)) ||
	    !put_text(skb, LOCKMOD_OBJECT_CLASS, lm_object_class(object)) ||
	    !put_text(skb, text_attrs[lm_object_text(object)], object->text) ||
	    !put_text(skb, LOCKMOD_OBJECT_FS_TYPE, object->fs_type) ||
	    !put_text(skb, LOCKMOD_OBJECT_DEVICE, object->device) ||
	    !put_u64(skb, LOCKMOD_OBJECT_INODE, object->inode) ||
	    !put_u32(skb, LOCKMOD_OBJECT_FS_DEV, new_encode_dev(object->fs_dev)) ||
	    !put_u64(skb, LOCKMOD_OBJECT_CGROUP_ID, object->cgroup_id) ||
	    !put_flag(skb, LOCKMOD_OBJECT_FROZEN, object->frozen) ||
	    !put_u32(skb, LOCKMOD_OBJECT_TGID, object->tgid))
		return false;
	nla_nest_end(skb, nest);
	return true;
}

static bool put_sched(struct sk_buff *skb, int attr, const struct lm_sched *sched)
{
	struct nlattr *nest;

	if (sched->run_state == LOCKMOD_RUN_UNKNOWN)
		return true;
	nest = nla_nest_start(skb, attr);
	if (!nest || !put_u8(skb, LOCKMOD_SCHED_RUN_STATE, sched->run_state) ||
	    !put_u8(skb, LOCKMOD_SCHED_POLICY, sched->policy) ||
	    !put_u8(skb, LOCKMOD_SCHED_PRIO, sched->prio) ||
	    !put_u32(skb, LOCKMOD_SCHED_CPU, sched->cpu))
		return false;
	nla_nest_end(skb, nest);
	return true;
}

static bool put_tally(struct sk_buff *skb, const struct lm_tally *tally, bool sampled)
{
	const struct lm_stats *stats = &tally->stats;
	unsigned int first = lm_bucket(stats->min);

	if (!put_u64(skb, LOCKMOD_A_COUNT, stats->count) ||
	    !put_u64(skb, LOCKMOD_A_TIME, stats->time) ||
	    !put_u64(skb, LOCKMOD_A_MIN, stats->min) || !put_u64(skb, LOCKMOD_A_MAX, stats->max) ||
	    !put_u64(skb, LOCKMOD_A_SPIN, stats->spin))
		return false;
	if (sampled)
		return put_u64(skb, LOCKMOD_A_SAMPLES, stats->samples) &&
		       put_u64(skb, LOCKMOD_A_HOLD_TIME, tally->hold_time) &&
		       put_u64(skb, LOCKMOD_A_HOLD_MAX, tally->hold_max);
	return put_u64(skb, LOCKMOD_A_ABORTED, stats->aborted) &&
	       put_array(skb, LOCKMOD_A_HISTOGRAM, &tally->buckets[first],
			 lm_bucket(stats->max) - first + 1);
}

/* See add_row() in disks.c. */
static bool put_disk_stats(struct sk_buff *skb, const struct lm_stats *stats)
{
	return put_u64(skb, LOCKMOD_A_COUNT, stats->count) &&
	       put_u64(skb, LOCKMOD_A_TIME, stats->time - stats->samples) &&
	       put_u64(skb, LOCKMOD_A_MIN, stats->count ? stats->min : 0) &&
	       put_u64(skb, LOCKMOD_A_MAX, stats->max) && put_u64(skb, LOCKMOD_A_BUSY, stats->spin) &&
	       put_u64(skb, LOCKMOD_A_UNANSWERED, stats->samples);
}

static u32 probes(void)
{
	return (lm_params.sleep_probe ? LOCKMOD_PROBE_SLEEPS : 0) |
	       (lm_params.bio_probe ? LOCKMOD_PROBE_BIOS : 0) |
	       (lm_params.dirty_probe ? LOCKMOD_PROBE_DIRTY : 0);
}

static bool put_span(struct sk_buff *skb, const struct lm_span *span)
{
	return put_u64(skb, LOCKMOD_A_FIRST, span->first) &&
	       put_u64(skb, LOCKMOD_A_LAST, span->last) &&
	       put_u64(skb, LOCKMOD_A_START, span->start) &&
	       put_u64(skb, LOCKMOD_A_END, span->end) &&
	       put_array(skb, LOCKMOD_A_COUNTERS, span->counters, LOCKMOD_NR_COUNTERS);
}

bool lm_reply_status(struct lm_reply *reply, const struct lm_status *status)
{
	/* Without high-resolution timers, the tick is not one of them. */
	bool ticks = lm_params.tick_probe && lm_high_res_timers();
	struct sk_buff *skb = reply->skb;
	u64 now = ktime_get_ns();

	return RECORD(reply, LOCKMOD_REC_STATUS,
		      put_u64(skb, LOCKMOD_A_INSTANCE, status->instance) &&
		      put_span(skb, &status->lifetime.span) &&
		      put_u64(skb, LOCKMOD_A_START_WALL, status->start_wall) &&
		      put_u64(skb, LOCKMOD_A_NOW, now) &&
		      put_u64(skb, LOCKMOD_A_WALL, ktime_mono_to_real(now)) &&
		      put_u64(skb, LOCKMOD_A_SERIAL, status->stall_serial) &&
		      put_u32(skb, LOCKMOD_A_STACK_DEPTH, lm_params.stack_depth) &&
		      put_u32(skb, LOCKMOD_A_SAMPLE_HZ, lm_params.sample_hz) &&
		      put_u32(skb, LOCKMOD_A_DETAIL_HZ, lm_params.detail_hz) &&
		      put_u64(skb, LOCKMOD_A_STALL_MIN, lm_params.stall_ns) &&
		      put_u64(skb, LOCKMOD_A_LEFT_OUT, status->left_out) &&
		      put_u64(skb, LOCKMOD_A_SLEEP_SERIAL, status->sleep_serial) &&
		      put_u64(skb, LOCKMOD_A_SLEEP_MIN, lm_params.sleep_probe * lm_params.sleep_ns) &&
		      put_u64(skb, LOCKMOD_A_TICK, ticks ? TICK_NSEC : 0) &&
		      put_u32(skb, LOCKMOD_A_PROBES, probes()) &&
		      put_u64(skb, LOCKMOD_A_UNTIMED, lm_sleepers_untimed()) &&
		      put_u32(skb, LOCKMOD_A_READER, status->reader) &&
		      put_flag(skb, LOCKMOD_A_LOW_RES, !lm_high_res_timers()) &&
		      put_flag(skb, LOCKMOD_A_HIDDEN, !reply->addresses) &&
		      put_flag(skb, LOCKMOD_A_LATE, status->late));
}

/* @address is the start of a function. */
bool lm_reply_anchor(struct lm_reply *reply, unsigned long address)
{
	lm_symbol_find(&reply->symbol, address + 1, true);
	reply->symbol.offset--;
	return send_symbol(reply, address, true);
}

bool lm_reply_total(struct lm_reply *reply, unsigned int type, const struct lm_tally *tally)
{
	return RECORD(reply, LOCKMOD_REC_TOTAL,
		      put_u8(reply->skb, LOCKMOD_A_TYPE, type) &&
		      put_tally(reply->skb, tally, false));
}

bool lm_reply_window(struct lm_reply *reply, const struct lm_span *span)
{
	return RECORD(reply, LOCKMOD_REC_WINDOW,
		      put_span(reply->skb, span) &&
		      put_u64(reply->skb, LOCKMOD_A_WALL, span->wall));
}

static bool put_blame(struct sk_buff *skb, const struct lm_row *row)
{
	return put_u8(skb, LOCKMOD_A_EVIDENCE, row->traits.evidence) &&
	       put_u8(skb, LOCKMOD_A_HOLDER_RUN_STATE, row->traits.run_state) &&
	       put_u32(skb, LOCKMOD_A_HOLDER_PROCESS_REF, row->blame->holder_process) &&
	       put_u32(skb, LOCKMOD_A_HOLDER_SITE_REF, row->blame->holder_site);
}

static bool send_row(struct lm_reply *reply, const struct lm_row *row)
{
	enum lockmod_measure measure = lockmod_rows[row->rec.kind].measure;
	bool of_locks = lockmod_measure_is_of_locks(measure);
	unsigned long lock = of_locks ? row->lock : 0;
	struct sk_buff *skb = reply->skb;
	struct lm_tally tally;

	if (!of_locks && !reply->sleep_rows)
		return true;
	lm_row_tally(lm_history.base, row, &tally);
	return define_lock(reply, lock) &&
	       RECORD(reply, LOCKMOD_REC_ROW,
		      put_u8(skb, LOCKMOD_A_ROW_KIND, row->rec.kind) &&
		      put_subject(reply, lock, row->traits) &&
		      (of_locks || put_u32(skb, LOCKMOD_A_DISK, new_encode_dev(row->lock))) &&
		      put_u32(skb, LOCKMOD_A_STACK_REF, row->stack) &&
		      put_u32(skb, LOCKMOD_A_PROCESS_REF, row->process) &&
		      put_u32(skb, LOCKMOD_A_THREAD_REF, row->thread) &&
		      put_u32(skb, LOCKMOD_A_OBJECT_REF, row->object) &&
		      put_u32(skb, LOCKMOD_A_HOLDER_REF, row->holder) &&
		      put_u32(skb, LOCKMOD_A_HOLDER_STACK_REF, row->holder_stack) &&
		      (!lm_kind_has_blame(row->rec.kind) || put_blame(skb, row)) &&
		      (measure == LOCKMOD_MEASURE_DISK ? put_disk_stats(skb, &row->stats) :
		       put_tally(skb, &tally, measure != LOCKMOD_MEASURE_WAITS)));
}

/* @rec is in a window. */
bool lm_reply_record(struct lm_reply *reply, struct lm_rec *rec)
{
	const struct lm_process *process = container_of(rec, struct lm_process, rec);
	const struct lm_thread *thread = container_of(rec, struct lm_thread, rec);
	const struct lm_stack *stack = container_of(rec, struct lm_stack, rec);
	u32 ref = (void *)rec - lm_history.base;
	struct sk_buff *skb = reply->skb;

	switch (rec->kind) {
	case LM_REC_STACK:
		return define_frames(reply, stack->ips, lm_stack_depth(stack)) &&
		       RECORD(reply, LOCKMOD_REC_STACK,
			      put_u32(skb, LOCKMOD_A_REF, ref) &&
			      put_frames(skb, LOCKMOD_A_FRAMES, stack->ips, lm_stack_depth(stack)));
	case LM_REC_THREAD:
		return RECORD(reply, LOCKMOD_REC_THREAD,
			      put_u32(skb, LOCKMOD_A_REF, ref) &&
			      put_task(skb, LOCKMOD_A_TASK, &thread->task, NULL));
	case LM_REC_PROCESS:
		return RECORD(reply, LOCKMOD_REC_PROCESS,
			      put_u32(skb, LOCKMOD_A_REF, ref) &&
			      put_task(skb, LOCKMOD_A_PROCESS, &process->leader, process));
	case LM_REC_OBJECT:
		return RECORD(reply, LOCKMOD_REC_OBJECT,
			      put_u32(skb, LOCKMOD_A_REF, ref) &&
			      put_object(skb, container_of(rec, struct lm_object, rec)));
	case LM_REC_HISTOGRAM:
		return true;
	default:
		return send_row(reply, container_of(rec, struct lm_row, rec));
	}
}

bool lm_reply_commit(struct lm_reply *reply)
{
	return RECORD(reply, LOCKMOD_REC_COMMIT, true);
}

bool lm_reply_caller(struct lm_reply *reply, const struct lm_caller *caller)
{
	struct sk_buff *skb = reply->skb;

	return define_frames(reply, caller->ips, caller->nr) &&
	       RECORD(reply, LOCKMOD_REC_CALLER,
		      put_u64(skb, LOCKMOD_A_START, lm_callers_epoch) &&
		      put_u8(skb, LOCKMOD_A_TYPE, caller->type) &&
		      put_frames(skb, LOCKMOD_A_FRAMES, caller->ips, caller->nr) &&
		      put_u64(skb, LOCKMOD_A_COUNT, caller->count) &&
		      put_u64(skb, LOCKMOD_A_TIME, caller->time));
}

bool lm_reply_workload(struct lm_reply *reply, const struct lm_workload *workload)
{
	struct sk_buff *skb = reply->skb;

	return define_frames(reply, workload->ips, workload->nr) &&
	       RECORD(reply, LOCKMOD_REC_WORKLOAD,
		      put_frames(skb, LOCKMOD_A_FRAMES, workload->ips, workload->nr) &&
		      put_u8(skb, LOCKMOD_A_ACCOUNT, workload->account) &&
		      put_text(skb, LOCKMOD_A_NAME, workload->cgroup) &&
		      put_u64(skb, LOCKMOD_A_START, workload->epoch) &&
		      put_u64(skb, LOCKMOD_A_TIME, workload->time) &&
		      put_u64(skb, LOCKMOD_A_STALLED, workload->stalled));
}

/* The symbols that lm_reply_detail() and lm_reply_suspect() need. */
bool lm_reply_define(struct lm_reply *reply, const struct lm_detail *detail)
{
	const struct lm_holder *holder = &detail->holder;

	return define_lock(reply, detail->lock) &&
	       define_frames(reply, detail->stack.ips, lm_stack_depth(&detail->stack)) &&
	       define_frames(reply, holder->stack.ips, lm_stack_depth(&holder->stack)) &&
	       define_frames(reply, holder->site, holder->site_depth);
}

static bool put_holder(struct lm_reply *reply, const struct lm_detail *detail)
{
	const struct lm_process *process = &detail->holder_process;
	const struct lm_holder *holder = &detail->holder;
	union lm_traits traits = detail->traits;
	struct sk_buff *skb = reply->skb;

	traits.reason = holder->reason;
	return put_subject(reply, detail->lock, traits) &&
	       put_u8(skb, LOCKMOD_A_EVIDENCE, holder->evidence) &&
	       (!holder->has_thread ||
		(put_task(skb, LOCKMOD_A_HOLDER, &holder->thread.task, NULL) &&
		 put_u8(skb, LOCKMOD_A_HOLDER_STATE, detail->holder_state) &&
		 (!process->rec.size ||
		  put_task(skb, LOCKMOD_A_HOLDER_PROCESS, &process->leader, process)))) &&
	       put_sched(skb, LOCKMOD_A_HOLDER_SCHED, &holder->sched) &&
	       put_u64(skb, LOCKMOD_A_HOLDER_TIME, holder->time) &&
	       put_u64(skb, LOCKMOD_A_HOLDER_STACK_TIME, holder->stack_time) &&
	       put_frames(skb, LOCKMOD_A_HOLDER_SITE, holder->site, holder->site_depth) &&
	       put_frames(skb, LOCKMOD_A_HOLDER_FRAMES, holder->stack.ips,
			  lm_stack_depth(&holder->stack));
}

/* A STALL, SLEEP, WAIT, BLOCKED or RUNNING. */
bool lm_reply_detail(struct lm_reply *reply, enum lockmod_record kind,
		     const struct lm_detail *detail)
{
	bool blocked = kind == LOCKMOD_REC_BLOCKED, sleep = blocked || kind == LOCKMOD_REC_SLEEP;
	const struct lm_stack *stack = &detail->stack;
	struct sk_buff *skb = reply->skb;

	return RECORD(reply, kind,
		      put_u64(skb, LOCKMOD_A_SERIAL, detail->serial) &&
		      put_u64(skb, LOCKMOD_A_START, detail->start) &&
		      put_u64(skb, LOCKMOD_A_END, detail->end) &&
		      put_u64(skb, LOCKMOD_A_WALL, detail->wall) &&
		      put_task(skb, LOCKMOD_A_TASK, &detail->thread.task, NULL) &&
		      put_task(skb, LOCKMOD_A_PROCESS, &detail->process.leader, &detail->process) &&
		      put_frames(skb, LOCKMOD_A_FRAMES, stack->ips, lm_stack_depth(stack)) &&
		      (!detail->object.rec.size || put_object(skb, &detail->object)) &&
		      put_u8(skb, LOCKMOD_A_STATE, detail->state) &&
		      put_sched(skb, LOCKMOD_A_SCHED, &detail->sched) &&
		      put_u64(skb, LOCKMOD_A_SWITCHES, detail->switches) &&
		      put_u64(skb, LOCKMOD_A_ABORTED, detail->aborted) &&
		      put_flag(skb, LOCKMOD_A_BEFORE_LOAD, detail->before_load) &&
		      put_flag(skb, LOCKMOD_A_KILLABLE, blocked && detail->killable) &&
		      (!blocked || put_u8(skb, LOCKMOD_A_SLEEP_KIND, detail->sleep_kind)) &&
		      (!sleep || put_u32(skb, LOCKMOD_A_DISK, new_encode_dev(detail->disk))) &&
		      put_holder(reply, detail));
}

bool lm_reply_suspect(struct lm_reply *reply, const struct lm_detail *detail, u32 clues)
{
	return RECORD(reply, LOCKMOD_REC_SUSPECT,
		      put_u32(reply->skb, LOCKMOD_A_CLUES, clues) && put_holder(reply, detail));
}
