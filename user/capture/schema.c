// SPDX-License-Identifier: GPL-2.0
#include "capture/schema.h"

#define FIELD(name, how, owner, member) \
	{ .key = name, .type = how, .offset = offsetof(owner, member) }
#define REF(name, to, owner, member) \
	{ .key = name, .type = FIELD_REF, .offset = offsetof(owner, member), .list = to }

const struct field schema_origin[] = {
	FIELD("host", FIELD_NAME, struct origin, host),
	FIELD("boot_id", FIELD_NAME, struct origin, boot_id),
	FIELD("release", FIELD_NAME, struct origin, release),
	FIELD("arch", FIELD_NAME, struct origin, arch),
	FIELD("build_id", FIELD_BUILD_ID, struct origin, build_id),
	FIELD("instance", FIELD_HEX, struct origin, instance),
	FIELD("pid_ns", FIELD_U32, struct origin, pid_ns),
	FIELD("stack_depth", FIELD_U32, struct origin, stack_depth),
	FIELD("sample_hz", FIELD_U32, struct origin, sample_hz),
	FIELD("stall_min", FIELD_U64, struct origin, stall_min),
	FIELD("blind_spots", FIELD_BLIND_SPOTS, struct origin, blind_spots),
	FIELD("hidden", FIELD_BOOL, struct origin, hidden),
	FIELD("redacted", FIELD_BOOL, struct origin, redacted),
	FIELD("counts_left_out", FIELD_BOOL, struct origin, counts_left_out),
	FIELD("has_command", FIELD_BOOL, struct origin, has_command),
	FIELD("anchors", FIELD_ANCHORS, struct origin, anchors),
	{}
};

const struct field schema_window[] = {
	FIELD("first", FIELD_U64, struct window, first),
	FIELD("last", FIELD_U64, struct window, last),
	FIELD("start", FIELD_U64, struct window, start),
	FIELD("end", FIELD_U64, struct window, end),
	FIELD("wall", FIELD_U64, struct window, wall),
	FIELD("counters", FIELD_COUNTERS, struct window, counters),
	{}
};

const struct field schema_snapshot[] = {
	FIELD("now", FIELD_U64, struct snapshot, now),
	FIELD("wall", FIELD_U64, struct snapshot, wall),
	FIELD("left_out", FIELD_U64, struct snapshot, left_out),
	FIELD("maybe_left_out", FIELD_BOOL, struct snapshot, maybe_left_out),
	FIELD("last_serial", FIELD_U64, struct snapshot, last_serial),
	FIELD("dropped_stalls", FIELD_U64, struct snapshot, dropped_stalls),
	{}
};

const struct field schema_line[] = {
	FIELD("function", FIELD_NAME, struct source_line, function),
	FIELD("file", FIELD_NAME, struct source_line, file),
	FIELD("line", FIELD_U32, struct source_line, line),
	{}
};

static const struct field symbol_fields[] = {
	FIELD("name", FIELD_NAME, struct symbol, name),
	FIELD("offset", FIELD_COUNT, struct symbol, offset),
	FIELD("size", FIELD_COUNT, struct symbol, size),
	FIELD("module", FIELD_NAME, struct symbol, module),
	FIELD("build_id", FIELD_BUILD_ID, struct symbol, build_id),
	FIELD("address", FIELD_HEX, struct symbol, address),
	FIELD("unloaded", FIELD_BOOL, struct symbol, unloaded),
	{ .key = "lines", .type = FIELD_LINES },
	{}
};

static const struct field stack_fields[] = {
	{ .key = "frames", .type = FIELD_FRAMES },
	{}
};

static const struct field thread_fields[] = {
	FIELD("tid", FIELD_U32, struct task, tid),
	FIELD("tgid", FIELD_U32, struct task, tgid),
	FIELD("comm", FIELD_COMM, struct task, comm),
	FIELD("start", FIELD_U64, struct task, start),
	FIELD("pid_ns", FIELD_U32, struct task, pid_ns),
	FIELD("ns_tid", FIELD_U32, struct task, ns_tid),
	FIELD("ns_tgid", FIELD_U32, struct task, ns_tgid),
	{}
};

static const struct field process_fields[] = {
	FIELD("tid", FIELD_U32, struct process, leader.tid),
	FIELD("tgid", FIELD_U32, struct process, leader.tgid),
	FIELD("comm", FIELD_COMM, struct process, leader.comm),
	FIELD("start", FIELD_U64, struct process, leader.start),
	FIELD("cgroup_id", FIELD_U64, struct process, cgroup_id),
	FIELD("cgroup", FIELD_PATH, struct process, cgroup),
	FIELD("in_command", FIELD_BOOL, struct process, in_command),
	FIELD("pid_ns", FIELD_U32, struct process, leader.pid_ns),
	FIELD("ns_tid", FIELD_U32, struct process, leader.ns_tid),
	FIELD("ns_tgid", FIELD_U32, struct process, leader.ns_tgid),
	{}
};

static const struct field lock_fields[] = {
	FIELD("id", FIELD_HEX, struct lock, id),
	FIELD("address", FIELD_HEX, struct lock, address),
	REF("symbol", LIST_SYMBOLS, struct lock, symbol),
	FIELD("class", FIELD_NAME, struct lock, class),
	{}
};

static const struct field wait_fields[] = {
	FIELD("type", FIELD_TYPE, struct wait, subject.type),
	REF("stack", LIST_STACKS, struct wait, subject.stack),
	REF("process", LIST_PROCESSES, struct wait, subject.process),
	REF("thread", LIST_THREADS, struct wait, subject.thread),
	REF("lock", LIST_LOCKS, struct wait, subject.lock),
	FIELD("cpu", FIELD_U32, struct wait, subject.cpu),
	FIELD("reason", FIELD_REASON, struct wait, subject.holder.reason),
	REF("holder", LIST_THREADS, struct wait, subject.holder.task),
	REF("holder_stack", LIST_STACKS, struct wait, subject.holder.stack),
	FIELD("start", FIELD_U64, struct wait, start),
	FIELD("end", FIELD_U64, struct wait, end),
	FIELD("wall", FIELD_U64, struct wait, wall),
	FIELD("state", FIELD_STATE, struct wait, state),
	FIELD("holder_state", FIELD_STATE, struct wait, holder_state),
	FIELD("before_load", FIELD_BOOL, struct wait, before_load),
	FIELD("deadlocked", FIELD_BOOL, struct wait, deadlocked),
	FIELD("lost_wakeup", FIELD_BOOL, struct wait, lost_wakeup),
	FIELD("switches", FIELD_U64, struct wait, switches),
	FIELD("serial", FIELD_U64, struct wait, serial),
	FIELD("holder_time", FIELD_U64, struct wait, holder_time),
	FIELD("holder_stack_time", FIELD_U64, struct wait, holder_stack_time),
	FIELD("aborted", FIELD_BOOL, struct wait, aborted),
	{}
};

static const struct field caller_fields[] = {
	FIELD("type", FIELD_TYPE, struct caller_total, type),
	REF("stack", LIST_STACKS, struct caller_total, stack),
	FIELD("epoch", FIELD_U64, struct caller_total, epoch),
	FIELD("count", FIELD_U64, struct caller_total, count),
	FIELD("time", FIELD_U64, struct caller_total, time),
	{}
};

const struct list_schema schema_lists[NR_LISTS] = {
	[LIST_SYMBOLS] = { "symbols", symbol_fields, sizeof(struct symbol), false },
	[LIST_STACKS] = { "stacks", stack_fields, sizeof(struct stack), false },
	[LIST_THREADS] = { "threads", thread_fields, sizeof(struct task), true },
	[LIST_PROCESSES] = { "processes", process_fields, sizeof(struct process), true },
	[LIST_LOCKS] = { "locks", lock_fields, sizeof(struct lock), true },
	[LIST_ROWS] = { "rows", NULL, sizeof(struct row), true },
	[LIST_WAITS] = { "waits", wait_fields, sizeof(struct wait), false },
	[LIST_STALLS] = { "stalls", wait_fields, sizeof(struct wait), false },
	[LIST_CALLERS] = { "callers", caller_fields, sizeof(struct caller_total), false },
};
