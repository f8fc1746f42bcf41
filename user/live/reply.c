// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/genetlink.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "live/reply.h"
#include "model/stats.h"

#define MAX_FRAMES 256

static const char *const classes[] = {
	[LOCKMOD_CLASS_MMAP_LOCK]	= "mmap_lock",
	[LOCKMOD_CLASS_SIGLOCK]		= "siglock",
	[LOCKMOD_CLASS_ZONE_LOCK]	= "zone_lock",
};

static const struct symbol *find_symbol(const struct reply *reply, uint64_t id)
{
	return map_get(&reply->symbols, &id, sizeof(id));
}

static const char *find_build_id(struct reply *reply, const char *module)
{
	struct map_entry *entry = map_entry(&reply->build_ids, module, strlen(module));

	if (!entry->value)
		entry->value = (void *)string_intern(reply->module_build_id(module) ?: "");
	return *(const char *)entry->value ? entry->value : NULL;
}

static void read_symbol(struct reply *reply, const struct attrs *attrs)
{
	uint64_t id = attr_u64(attrs, LOCKMOD_A_ID);
	struct symbol symbol = {
		.name = attr_string(attrs, LOCKMOD_A_NAME),
		.module = attr_string(attrs, LOCKMOD_A_MODULE),
		.offset = attr_u64(attrs, LOCKMOD_A_OFFSET),
		.size = attr_u64(attrs, LOCKMOD_A_SIZE),
		.address = attr_u64(attrs, LOCKMOD_A_ADDRESS),
		.unloaded = attr_present(attrs, LOCKMOD_A_UNLOADED),
	};
	const struct symbol *interned;

	if (symbol.name && symbol.module && !strcmp(symbol.name, LOCKMOD_BRIEF_MARK) &&
	    !strcmp(symbol.module, LOCKMOD_GENL_NAME))
		symbol = (struct symbol){ .not_sampled = true };
	if (symbol.module && !symbol.unloaded && reply->module_build_id)
		symbol.build_id = find_build_id(reply, symbol.module);
	interned = symbol_intern(&symbol);
	pin(&reply->pins, interned);
	map_entry(&reply->symbols, &id, sizeof(id))->value = (void *)interned;
	if (attr_present(attrs, LOCKMOD_A_ANCHOR))
		*array_push(reply->status.anchors, reply->status.nr_anchors) = interned;
}

static const struct stack *read_frames(struct reply *reply, const struct attrs *attrs, int type)
{
	const struct symbol *frames[MAX_FRAMES];
	const struct stack *stack;
	uint64_t ids[MAX_FRAMES];
	size_t nr = min_u64(attr_array(attrs, type, ids, MAX_FRAMES, sizeof(*ids)), MAX_FRAMES);

	for (size_t i = 0; i < nr; i++)
		frames[i] = find_symbol(reply, ids[i]) ?: symbol_intern(&(struct symbol){});
	stack = nr ? stack_intern(frames, nr) : NULL;
	pin(&reply->pins, stack);
	return stack;
}

static const char *read_name(struct arena *arena, const struct attrs *attrs, int type)
{
	const char *name = attr_string(attrs, type);

	return name ? arena_strdup(arena, name) : NULL;
}

static void read_comm(char *comm, const struct attrs *attrs, int type)
{
	snprintf(comm, COMM_SIZE, "%s", attr_string(attrs, type) ?: "");
}

static void fill_task(struct task *task, const struct attrs *attrs)
{
	task->tid = attr_u32(attrs, LOCKMOD_TASK_TID);
	task->tgid = attr_u32(attrs, LOCKMOD_TASK_TGID);
	task->start = attr_u64(attrs, LOCKMOD_TASK_START);
	task->pid_ns = attr_u32(attrs, LOCKMOD_TASK_PID_NS);
	task->ns_tid = attr_u32(attrs, LOCKMOD_TASK_NS_TID);
	task->ns_tgid = attr_u32(attrs, LOCKMOD_TASK_NS_TGID);
	task->client = attr_present(attrs, LOCKMOD_TASK_CLIENT);
	read_comm(task->comm, attrs, LOCKMOD_TASK_COMM);
}

static struct task *read_task(struct arena *arena, const struct attrs *outer, int type)
{
	struct attrs attrs;
	struct task *task;

	if (!attrs_nested(&attrs, outer, type))
		return NULL;
	task = arena_alloc(arena, sizeof(*task));
	fill_task(task, &attrs);
	return task;
}

static struct process *read_process(const struct reply *reply, struct arena *arena,
				    const struct attrs *outer, int type)
{
	uint32_t reapers[LOCKMOD_MAX_REAPERS] = {};
	struct process *process;
	struct attrs attrs;

	if (!attrs_nested(&attrs, outer, type))
		return NULL;
	process = arena_alloc(arena, sizeof(*process));
	fill_task(&process->leader, &attrs);
	process->cgroup_id = attr_u64(&attrs, LOCKMOD_TASK_CGROUP_ID);
	process->cgroup = read_name(arena, &attrs, LOCKMOD_TASK_CGROUP);
	if (reply->kubelet)
		kubelet_name(reply->kubelet, arena, process);
	process->parent_tgid = attr_u32(&attrs, LOCKMOD_TASK_PARENT_TGID);
	read_comm(process->parent_comm, &attrs, LOCKMOD_TASK_PARENT_COMM);

	attr_array(&attrs, LOCKMOD_TASK_REAPERS, reapers, ARRAY_SIZE(reapers), sizeof(*reapers));
	for (size_t i = 0; reply->has_command && i < ARRAY_SIZE(reapers) && reapers[i]; i++)
		process->in_command |= reapers[i] == reply->status.reader;
	return process;
}

/* Returns a lock that has only its class and its object. */
static const struct lock *read_object(struct arena *arena, const struct attrs *outer)
{
	struct lock_object *object;
	struct attrs attrs;
	struct lock *lock;

	if (!attrs_nested(&attrs, outer, LOCKMOD_A_OBJECT))
		return NULL;
	object = arena_alloc(arena, sizeof(*object));
	object->id = attr_u64(&attrs, LOCKMOD_OBJECT_ID);
	object->path = read_name(arena, &attrs, LOCKMOD_OBJECT_PATH);
	object->fs_type = read_name(arena, &attrs, LOCKMOD_OBJECT_FS_TYPE);
	object->device = read_name(arena, &attrs, LOCKMOD_OBJECT_DEVICE);
	object->inode = attr_u64(&attrs, LOCKMOD_OBJECT_INODE);
	object->frozen = attr_present(&attrs, LOCKMOD_OBJECT_FROZEN);
	object->tgid = attr_u32(&attrs, LOCKMOD_OBJECT_TGID);
	read_comm(object->comm, &attrs, LOCKMOD_OBJECT_COMM);
	object->cgroup = read_name(arena, &attrs, LOCKMOD_OBJECT_CGROUP);
	object->cgroup_id = attr_u64(&attrs, LOCKMOD_OBJECT_CGROUP_ID);
	object->fs_dev = attr_u32(&attrs, LOCKMOD_OBJECT_FS_DEV);
	object->server = read_name(arena, &attrs, LOCKMOD_OBJECT_SERVER);

	lock = arena_alloc(arena, sizeof(*lock));
	lock->class = read_name(arena, &attrs, LOCKMOD_OBJECT_CLASS);
	lock->object = object;
	return lock;
}

static enum lockmod_run_state read_run_state(const struct attrs *attrs, int type)
{
	uint8_t state = attr_u8(attrs, type);

	return state < LOCKMOD_NR_RUN_STATES ? state : LOCKMOD_RUN_UNKNOWN;
}

static struct sched_state read_sched(const struct attrs *outer, int type)
{
	struct attrs attrs;

	if (!attrs_nested(&attrs, outer, type))
		return (struct sched_state){};
	return (struct sched_state){
		.state = read_run_state(&attrs, LOCKMOD_SCHED_RUN_STATE),
		.has_details = attr_present(&attrs, LOCKMOD_SCHED_PRIO),
		.policy = attr_u8(&attrs, LOCKMOD_SCHED_POLICY),
		.prio = attr_u8(&attrs, LOCKMOD_SCHED_PRIO),
		.cpu = attr_u32(&attrs, LOCKMOD_SCHED_CPU),
	};
}

/* Keeps the parts of @holder that go with its reason. @implied stands for absent evidence. */
static void set_reason(struct holder *holder, uint8_t reason, const struct attrs *attrs,
		       enum lockmod_evidence implied)
{
	uint8_t evidence = attr_u8(attrs, LOCKMOD_A_EVIDENCE) ?: implied;
	struct holder sent = *holder;

	if (reason >= LOCKMOD_NR_REASONS || (reason == LOCKMOD_REASON_TASK && !sent.task))
		reason = LOCKMOD_REASON_UNKNOWN;
	*holder = (struct holder){};
	if (reason == LOCKMOD_REASON_TASK) {
		*holder = sent;
		/* Evidence that this reader does not know must not be worded as a fact. */
		holder->evidence =
			evidence < LOCKMOD_NR_EVIDENCE ? evidence : LOCKMOD_EVIDENCE_LIKELY;
	} else if (reason == LOCKMOD_REASON_HANDOVER) {
		holder->next = sent.task;
		holder->process = sent.process;
		holder->sched = sent.sched;
	} else if (reason == LOCKMOD_REASON_INTERRUPT) {
		holder->stack = sent.stack;
	}
	holder->reason = reason;
}

static enum lockmod_type read_type(const struct attrs *attrs)
{
	uint8_t type = attr_u8(attrs, LOCKMOD_A_TYPE);

	return type < LOCKMOD_NR_TYPES ? type : LOCKMOD_TYPE_UNKNOWN;
}

static void read_stats(struct stats *stats, const struct attrs *attrs)
{
	unsigned int first;

	*stats = (struct stats){
		.count = attr_u64(attrs, LOCKMOD_A_COUNT),
		.time = attr_u64(attrs, LOCKMOD_A_TIME),
		.min = attr_u64(attrs, LOCKMOD_A_MIN),
		.max = attr_u64(attrs, LOCKMOD_A_MAX),
		.spin = attr_u64(attrs, LOCKMOD_A_SPIN),
		.aborted = attr_u64(attrs, LOCKMOD_A_ABORTED),
		.samples = attr_u64(attrs, LOCKMOD_A_SAMPLES),
		.hold_time = attr_u64(attrs, LOCKMOD_A_HOLD_TIME),
		.hold_max = attr_u64(attrs, LOCKMOD_A_HOLD_MAX),
	};
	first = bucket_of(stats->min);
	attr_array(attrs, LOCKMOD_A_HISTOGRAM, stats->buckets + first, LOCKMOD_NR_BUCKETS - first,
		   sizeof(*stats->buckets));
}

/* Reads the parts that rows and waits send alike. @named is from read_object(). */
static void read_subject(struct reply *reply, struct arena *arena, struct subject *subject,
			 const struct attrs *attrs, const struct lock *named)
{
	uint8_t class = attr_u8(attrs, LOCKMOD_A_CLASS);
	struct lock lock = named ? *named : (struct lock){};

	subject->type = read_type(attrs);
	subject->cpu = attr_u32(attrs, LOCKMOD_A_CPU);
	subject->disk = attr_u32(attrs, LOCKMOD_A_DISK);
	lock.id = attr_u64(attrs, LOCKMOD_A_LOCK);
	if (!lock.id && (!named || subject->type))
		return;

	lock.address = attr_u64(attrs, LOCKMOD_A_ADDRESS);
	if (!lock.class && class < ARRAY_SIZE(classes))
		lock.class = classes[class];
	lock.symbol = find_symbol(reply, lock.id);
	if (lock.symbol && !lock.symbol->name)
		lock.symbol = NULL;
	/* A sleep or a disk has only its object. */
	lock.id = lock.id ?: named->object->id;
	subject->lock = arena_memdup(arena, &lock, sizeof(lock));
}

static struct map_entry *ref_entry(struct reply *reply, enum lockmod_record kind, uint32_t ref)
{
	return map_entry_by(&reply->refs, kind, ref);
}

static void define_ref(struct reply *reply, enum lockmod_record kind, const struct attrs *attrs,
		       const void *value)
{
	ref_entry(reply, kind, attr_u32(attrs, LOCKMOD_A_REF))->value = (void *)value;
}

static const void *use_ref(struct reply *reply, enum lockmod_record kind,
			   const struct attrs *attrs, int type)
{
	uint32_t ref = attr_u32(attrs, type);

	return ref ? ref_entry(reply, kind, ref)->value : NULL;
}

static void read_row(struct reply *reply, const struct attrs *attrs)
{
	uint8_t kind = attr_u8(attrs, LOCKMOD_A_ROW_KIND);
	struct row *row;

	if (!reply->in_window || kind >= LOCKMOD_NR_ROW_KINDS)
		return;
	row = array_push(reply->rows, reply->window.nr_rows);
	*row = (struct row){
		.kind = kind,
		.busy = attr_u64(attrs, LOCKMOD_A_BUSY),
		.unanswered = attr_u64(attrs, LOCKMOD_A_UNANSWERED),
	};
	row->subject = (struct subject){
		.stack = use_ref(reply, LOCKMOD_REC_STACK, attrs, LOCKMOD_A_STACK_REF),
		.process = use_ref(reply, LOCKMOD_REC_PROCESS, attrs, LOCKMOD_A_PROCESS_REF),
		.thread = use_ref(reply, LOCKMOD_REC_THREAD, attrs, LOCKMOD_A_THREAD_REF),
		.holder.task = use_ref(reply, LOCKMOD_REC_THREAD, attrs, LOCKMOD_A_HOLDER_REF),
		.holder.stack =
			use_ref(reply, LOCKMOD_REC_STACK, attrs, LOCKMOD_A_HOLDER_STACK_REF),
		.holder.site = use_ref(reply, LOCKMOD_REC_STACK, attrs, LOCKMOD_A_HOLDER_SITE_REF),
		.holder.process =
			use_ref(reply, LOCKMOD_REC_PROCESS, attrs, LOCKMOD_A_HOLDER_PROCESS_REF),
		.holder.sched.state = read_run_state(attrs, LOCKMOD_A_HOLDER_RUN_STATE),
	};
	set_reason(&row->subject.holder, attr_u8(attrs, LOCKMOD_A_REASON), attrs,
		   LOCKMOD_EVIDENCE_OWNER);
	read_subject(reply, &reply->refs.arena, &row->subject, attrs,
		     use_ref(reply, LOCKMOD_REC_OBJECT, attrs, LOCKMOD_A_OBJECT_REF));
	read_stats(&row->stats, attrs);
}

static char read_state(const struct attrs *attrs, int type)
{
	uint8_t state = attr_u8(attrs, type);

	return state > ' ' && state <= '~' ? state : 0;
}

/* Outside a window, the parts of a subject are in the record itself. */
static struct subject read_whole_subject(struct reply *reply, const struct attrs *attrs,
					 uint8_t reason, enum lockmod_evidence implied)
{
	struct arena *arena = &reply->arena;
	struct subject subject = {
		.stack = read_frames(reply, attrs, LOCKMOD_A_FRAMES),
		.process = read_process(reply, arena, attrs, LOCKMOD_A_PROCESS),
		.thread = read_task(arena, attrs, LOCKMOD_A_TASK),
		.holder.task = read_task(arena, attrs, LOCKMOD_A_HOLDER),
		.holder.stack = read_frames(reply, attrs, LOCKMOD_A_HOLDER_FRAMES),
		.holder.site = read_frames(reply, attrs, LOCKMOD_A_HOLDER_SITE),
		.holder.process = read_process(reply, arena, attrs, LOCKMOD_A_HOLDER_PROCESS),
		.holder.sched = read_sched(attrs, LOCKMOD_A_HOLDER_SCHED),
	};

	set_reason(&subject.holder, reason, attrs, implied);
	read_subject(reply, arena, &subject, attrs, read_object(arena, attrs));
	return subject;
}

static void read_suspect(struct reply *reply, const struct attrs *attrs)
{
	struct suspect suspect = {
		.subject = read_whole_subject(reply, attrs, LOCKMOD_REASON_TASK,
					      LOCKMOD_EVIDENCE_LIKELY),
		.clues = attr_u32(attrs, LOCKMOD_A_CLUES),
		.holder_state = read_state(attrs, LOCKMOD_A_HOLDER_STATE),
	};

	if (suspect.subject.lock && suspect.subject.holder.task)
		*array_push(reply->suspects, reply->nr_suspects) = suspect;
}

static void read_wait(struct reply *reply, struct wait *wait, const struct attrs *attrs,
		      enum wait_class class, bool ended)
{
	enum lockmod_evidence implied = class == WAIT_LOCK ? LOCKMOD_EVIDENCE_OWNER : LOCKMOD_EVIDENCE_NONE;
	uint8_t kind = attr_u8(attrs, LOCKMOD_A_SLEEP_KIND);

	*wait = (struct wait){
		.subject = read_whole_subject(reply, attrs, attr_u8(attrs, LOCKMOD_A_REASON), implied),
		.class = class,
		.ended = ended,
		.sched = read_sched(attrs, LOCKMOD_A_SCHED),
		.start = attr_u64(attrs, LOCKMOD_A_START),
		.end = attr_u64(attrs, LOCKMOD_A_END),
		.wall = attr_u64(attrs, LOCKMOD_A_WALL),
		.state = read_state(attrs, LOCKMOD_A_STATE),
		.holder_state = read_state(attrs, LOCKMOD_A_HOLDER_STATE),
		.before_load = attr_present(attrs, LOCKMOD_A_BEFORE_LOAD),
		.sleep_kind = kind < LOCKMOD_NR_SLEEP_KINDS ? kind : LOCKMOD_SLEEP_INTERRUPTIBLE,
		.killable = attr_present(attrs, LOCKMOD_A_KILLABLE),
		.switches = attr_u64(attrs, LOCKMOD_A_SWITCHES),
		.serial = attr_u64(attrs, LOCKMOD_A_SERIAL),
		.holder_time = attr_u64(attrs, LOCKMOD_A_HOLDER_TIME),
		.holder_stack_time = attr_u64(attrs, LOCKMOD_A_HOLDER_STACK_TIME),
		.aborted = attr_u64(attrs, LOCKMOD_A_ABORTED),
	};
	wait->end = max_u64(wait->end, wait->start);
}

static void read_workload(struct reply *reply, const struct attrs *attrs)
{
	struct process process = { .cgroup = read_name(&reply->arena, attrs, LOCKMOD_A_NAME) };

	if (reply->kubelet)
		kubelet_name(reply->kubelet, &reply->arena, &process);
	*array_push(reply->workloads, reply->nr_workloads) = (struct workload_total){
		.subject.process = process.cgroup ? arena_memdup(&reply->arena, &process, sizeof(process)) : NULL,
		.subject.stack = read_frames(reply, attrs, LOCKMOD_A_FRAMES),
		.account = attr_u8(attrs, LOCKMOD_A_ACCOUNT),
		.epoch = attr_u64(attrs, LOCKMOD_A_START),
		.time = attr_u64(attrs, LOCKMOD_A_TIME),
		.stalled = attr_u64(attrs, LOCKMOD_A_STALLED),
	};
}

static void read_status(struct status *status, const struct attrs *attrs)
{
	status->instance = attr_u64(attrs, LOCKMOD_A_INSTANCE);
	status->start = attr_u64(attrs, LOCKMOD_A_START);
	status->start_wall = attr_u64(attrs, LOCKMOD_A_START_WALL);
	status->end = attr_u64(attrs, LOCKMOD_A_END);
	status->now = attr_u64(attrs, LOCKMOD_A_NOW);
	status->wall = attr_u64(attrs, LOCKMOD_A_WALL);
	status->last = attr_u64(attrs, LOCKMOD_A_LAST);
	status->serial = attr_u64(attrs, LOCKMOD_A_SERIAL);
	status->settings.stall_min = attr_u64(attrs, LOCKMOD_A_STALL_MIN);
	status->sleep_serial = attr_u64(attrs, LOCKMOD_A_SLEEP_SERIAL);
	status->settings.sleep_min = attr_u64(attrs, LOCKMOD_A_SLEEP_MIN);
	status->settings.tick = attr_u64(attrs, LOCKMOD_A_TICK);
	status->settings.probes = attr_u32(attrs, LOCKMOD_A_PROBES);
	status->untimed = attr_u64(attrs, LOCKMOD_A_UNTIMED);
	status->left_out = attr_u64(attrs, LOCKMOD_A_LEFT_OUT);
	status->settings.stack_depth = attr_u32(attrs, LOCKMOD_A_STACK_DEPTH);
	status->settings.sample_hz = attr_u32(attrs, LOCKMOD_A_SAMPLE_HZ);
	status->settings.detail_hz = attr_u32(attrs, LOCKMOD_A_DETAIL_HZ);
	status->reader = attr_u32(attrs, LOCKMOD_A_READER);
	status->settings.hidden = attr_present(attrs, LOCKMOD_A_HIDDEN);
	status->settings.low_res = attr_present(attrs, LOCKMOD_A_LOW_RES);
	status->late = attr_present(attrs, LOCKMOD_A_LATE);
	attr_array(attrs, LOCKMOD_A_COUNTERS, status->counters, LOCKMOD_NR_COUNTERS,
		   sizeof(*status->counters));
}

static void begin_window(struct reply *reply, const struct attrs *attrs)
{
	struct window *window = &reply->window;

	map_clear(&reply->refs);
	*window = (struct window){
		.first = attr_u64(attrs, LOCKMOD_A_FIRST),
		.last = attr_u64(attrs, LOCKMOD_A_LAST),
		.start = attr_u64(attrs, LOCKMOD_A_START),
		.end = attr_u64(attrs, LOCKMOD_A_END),
		.wall = attr_u64(attrs, LOCKMOD_A_WALL),
	};
	attr_array(attrs, LOCKMOD_A_COUNTERS, window->counters, LOCKMOD_NR_COUNTERS,
		   sizeof(*window->counters));
	if (window->first > window->last || window->start > window->end)
		*attrs->malformed = true;
	reply->in_window = true;
}

static enum reply_event read_record(struct reply *reply, uint8_t kind, const struct attrs *attrs)
{
	struct stats total;

	switch (kind) {
	case LOCKMOD_REC_STATUS:
		read_status(&reply->status, attrs);
		reply->has_status = true;
		return REPLY_STATUS;
	case LOCKMOD_REC_TOTAL:
		read_stats(&total, attrs);
		stats_add(&reply->status.totals[read_type(attrs)], &total);
		break;
	case LOCKMOD_REC_SYMBOL:
		read_symbol(reply, attrs);
		break;
	case LOCKMOD_REC_WINDOW:
		begin_window(reply, attrs);
		break;
	case LOCKMOD_REC_STACK:
		define_ref(reply, kind, attrs, read_frames(reply, attrs, LOCKMOD_A_FRAMES));
		break;
	case LOCKMOD_REC_THREAD:
		define_ref(reply, kind, attrs,
			   read_task(&reply->refs.arena, attrs, LOCKMOD_A_TASK));
		break;
	case LOCKMOD_REC_PROCESS:
		define_ref(reply, kind, attrs,
			   read_process(reply, &reply->refs.arena, attrs, LOCKMOD_A_PROCESS));
		break;
	case LOCKMOD_REC_OBJECT:
		define_ref(reply, kind, attrs, read_object(&reply->refs.arena, attrs));
		break;
	case LOCKMOD_REC_ROW:
		read_row(reply, attrs);
		break;
	case LOCKMOD_REC_COMMIT:
		if (!reply->in_window)
			break;
		reply->in_window = false;
		reply->window.rows = reply->rows;
		return REPLY_WINDOW;
	case LOCKMOD_REC_CALLER:
		*array_push(reply->callers, reply->nr_callers) = (struct caller_total){
			.type = read_type(attrs),
			.stack = read_frames(reply, attrs, LOCKMOD_A_FRAMES),
			.epoch = attr_u64(attrs, LOCKMOD_A_START),
			.count = attr_u64(attrs, LOCKMOD_A_COUNT),
			.time = attr_u64(attrs, LOCKMOD_A_TIME),
		};
		break;
	case LOCKMOD_REC_WORKLOAD:
		read_workload(reply, attrs);
		break;
	case LOCKMOD_REC_WAIT:
	case LOCKMOD_REC_BLOCKED:
		read_wait(reply, array_push(reply->waits, reply->nr_waits), attrs,
			  kind == LOCKMOD_REC_WAIT ? WAIT_LOCK : WAIT_SLEEP, false);
		break;
	case LOCKMOD_REC_STALL:
	case LOCKMOD_REC_SLEEP:
		read_wait(reply, array_push(reply->ended, reply->nr_ended), attrs,
			  kind == LOCKMOD_REC_STALL ? WAIT_LOCK : WAIT_SLEEP, true);
		break;
	case LOCKMOD_REC_RUNNING:
		read_wait(reply, array_push(reply->running, reply->nr_running), attrs, WAIT_LOCK, false);
		break;
	case LOCKMOD_REC_SUSPECT:
		read_suspect(reply, attrs);
		break;
	}
	return REPLY_MORE;
}

enum reply_event reply_fail(struct reply *reply, int error, const char *text)
{
	reply->error = error;
	snprintf(reply->error_text, sizeof(reply->error_text), "%s", text ?: "");
	return REPLY_ERROR;
}

/* Both kinds of last message hold a code, and then maybe attributes with a text. */
static enum reply_event read_end(struct reply *reply, const struct nlmsghdr *header)
{
	size_t size = header->nlmsg_len - NLMSG_HDRLEN, fixed = sizeof(int);
	const struct nlmsgerr *end = NLMSG_DATA(header);
	bool malformed = false;
	struct attrs attrs;

	if (header->nlmsg_type == NLMSG_ERROR)
		fixed = sizeof(*end);
	if (size < fixed)
		return reply_fail(reply, EPROTO, "the end of the reply is cut short");
	if (header->nlmsg_type == NLMSG_DONE && !*(const int *)end) {
		if (!reply->has_status)
			return reply_fail(reply, EPROTO, "the reply has no status");
		return REPLY_DONE;
	}

	if (header->nlmsg_type == NLMSG_ERROR && !(header->nlmsg_flags & NLM_F_CAPPED))
		fixed = sizeof(int) + NLMSG_ALIGN(max_u64(end->msg.nlmsg_len, NLMSG_HDRLEN));
	if (!(header->nlmsg_flags & NLM_F_ACK_TLVS) || fixed > size)
		fixed = size;
	attrs_parse(&attrs, (const char *)end + fixed, size - fixed, &malformed);
	return reply_fail(reply, end->error < 0 && end->error > -4096 ? -end->error : EPROTO,
			  attr_string(&attrs, NLMSGERR_ATTR_MSG));
}

static enum reply_event read_message(struct reply *reply, const struct nlmsghdr *header)
{
	const struct genlmsghdr *record = NLMSG_DATA(header);
	bool malformed = false;
	enum reply_event event;
	struct attrs attrs;

	if (header->nlmsg_type == NLMSG_DONE || header->nlmsg_type == NLMSG_ERROR)
		return read_end(reply, header);
	if (header->nlmsg_type < NLMSG_MIN_TYPE)
		return REPLY_MORE;
	if (header->nlmsg_len < NLMSG_LENGTH(GENL_HDRLEN))
		return reply_fail(reply, EPROTO, "a record has no header");
	if (record->version != LOCKMOD_GENL_VERSION)
		return reply_fail(reply, EPROTOTYPE, "");
	if (reply->has_status == (record->cmd == LOCKMOD_REC_STATUS))
		return reply_fail(reply, EPROTO, "the reply does not begin with its one status");

	attrs_parse(&attrs, record + 1, header->nlmsg_len - NLMSG_LENGTH(GENL_HDRLEN), &malformed);
	event = read_record(reply, record->cmd, &attrs);
	return malformed ? reply_fail(reply, EPROTO, "a record is malformed") : event;
}

enum reply_event reply_parse(struct reply *reply, const void **data, size_t *size)
{
	enum reply_event event = REPLY_MORE;

	while (*size && event == REPLY_MORE) {
		const struct nlmsghdr *header = *data;
		size_t length;

		if (*size < sizeof(*header) || header->nlmsg_len < sizeof(*header) ||
		    header->nlmsg_len > min_u64(*size, INT32_MAX))
			return reply_fail(reply, EPROTO, "a message is cut short");
		length = min_u64(NLMSG_ALIGN(header->nlmsg_len), *size);
		*data = (const char *)header + length;
		*size -= length;
		event = read_message(reply, header);
	}
	return event;
}

void reply_begin(struct reply *reply)
{
	free(reply->status.anchors);
	reply->status = (struct status){};
	reply->nr_waits = 0;
	reply->nr_ended = 0;
	reply->nr_suspects = 0;
	reply->nr_running = 0;
	reply->nr_callers = 0;
	reply->nr_workloads = 0;
	reply->has_status = false;
	reply->in_window = false;
	map_clear(&reply->symbols);
	map_clear(&reply->build_ids);
	arena_reset(&reply->arena);
	unpin_all(&reply->pins);
}

void reply_free(struct reply *reply)
{
	reply_begin(reply);
	free(reply->waits);
	free(reply->ended);
	free(reply->suspects);
	free(reply->running);
	free(reply->callers);
	free(reply->workloads);
	free(reply->rows);
	map_free(&reply->symbols);
	map_free(&reply->build_ids);
	map_free(&reply->refs);
	arena_free(&reply->arena);
}
