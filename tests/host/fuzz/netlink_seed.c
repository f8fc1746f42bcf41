// SPDX-License-Identifier: GPL-2.0
/* Writes a reply with every kind of record, in this machine's byte order. */
#include <netlink/genl/genl.h>
#include <stdio.h>

#include "lockmod.h"

static struct nl_msg *message;

static void finish(void)
{
	if (!message)
		return;
	fwrite(nlmsg_hdr(message), nlmsg_hdr(message)->nlmsg_len, 1, stdout);
	nlmsg_free(message);
}

static void record(enum lockmod_record kind)
{
	finish();
	message = nlmsg_alloc();
	genlmsg_put(message, 0, 1, NLMSG_MIN_TYPE, 0, NLM_F_MULTI, kind, LOCKMOD_GENL_VERSION);
}

static void span(uint64_t first, uint64_t last)
{
	const uint64_t counters[LOCKMOD_NR_COUNTERS] = { 2 * (last - first + 1) };

	nla_put_u64(message, LOCKMOD_A_FIRST, first);
	nla_put_u64(message, LOCKMOD_A_LAST, last);
	nla_put_u64(message, LOCKMOD_A_START, first * 1000000000);
	nla_put_u64(message, LOCKMOD_A_END, (last + 1) * 1000000000);
	nla_put_u64(message, LOCKMOD_A_WALL, (1700000000 + last) * 1000000000);
	nla_put(message, LOCKMOD_A_COUNTERS, sizeof(counters), counters);
}

static void statistics(uint64_t pairs)
{
	const uint64_t histogram[] = { pairs, pairs };

	nla_put_u8(message, LOCKMOD_A_TYPE, LOCKMOD_TYPE_MUTEX);
	nla_put_u64(message, LOCKMOD_A_COUNT, 2 * pairs);
	nla_put_u64(message, LOCKMOD_A_TIME, 500 * pairs);
	nla_put_u64(message, LOCKMOD_A_MIN, 200);
	nla_put_u64(message, LOCKMOD_A_MAX, 300);
	nla_put(message, LOCKMOD_A_HISTOGRAM, sizeof(histogram), histogram);
}

static void symbol(uint64_t id, const char *name)
{
	record(LOCKMOD_REC_SYMBOL);
	nla_put_u64(message, LOCKMOD_A_ID, id);
	nla_put_string(message, LOCKMOD_A_NAME, name);
	nla_put_u64(message, LOCKMOD_A_OFFSET, 16);
	nla_put_u64(message, LOCKMOD_A_ADDRESS, 0xffffffff81000000 + id * 256);
}

static void frames(int type)
{
	nla_put(message, type, 2 * sizeof(uint64_t), (uint64_t[]){ 1, 2 });
}

static void task(int type, uint32_t tid)
{
	struct nlattr *nest = nla_nest_start(message, type);

	nla_put_u32(message, LOCKMOD_TASK_TID, tid);
	nla_put_u32(message, LOCKMOD_TASK_TGID, 100);
	nla_put_string(message, LOCKMOD_TASK_COMM, "worker");
	if (type == LOCKMOD_A_PROCESS) {
		nla_put_string(message, LOCKMOD_TASK_CGROUP, "/a/b");
		nla_put_u32(message, LOCKMOD_TASK_REAPERS, 99);
	}
	nla_nest_end(message, nest);
}

static void object(void)
{
	struct nlattr *nest = nla_nest_start(message, LOCKMOD_A_OBJECT);

	nla_put_string(message, LOCKMOD_OBJECT_CLASS, "i_rwsem");
	nla_put_string(message, LOCKMOD_OBJECT_PATH, "/a/file");
	nla_put_u64(message, LOCKMOD_OBJECT_INODE, 131);
	nla_nest_end(message, nest);
}

static void window(void)
{
	static const int refs[] = {
		LOCKMOD_A_STACK_REF, LOCKMOD_A_PROCESS_REF, LOCKMOD_A_THREAD_REF,
		LOCKMOD_A_HOLDER_REF, LOCKMOD_A_HOLDER_STACK_REF, LOCKMOD_A_HOLDER_PROCESS_REF,
		LOCKMOD_A_HOLDER_SITE_REF, LOCKMOD_A_OBJECT_REF,
	};

	record(LOCKMOD_REC_WINDOW);
	span(2, 2);
	record(LOCKMOD_REC_STACK);
	nla_put_u32(message, LOCKMOD_A_REF, 1);
	frames(LOCKMOD_A_FRAMES);
	record(LOCKMOD_REC_THREAD);
	nla_put_u32(message, LOCKMOD_A_REF, 1);
	task(LOCKMOD_A_TASK, 101);
	record(LOCKMOD_REC_PROCESS);
	nla_put_u32(message, LOCKMOD_A_REF, 1);
	task(LOCKMOD_A_PROCESS, 100);
	record(LOCKMOD_REC_OBJECT);
	nla_put_u32(message, LOCKMOD_A_REF, 1);
	object();
	for (int blame = 0; blame < 2; blame++) {
		record(LOCKMOD_REC_ROW);
		nla_put_u8(message, LOCKMOD_A_ROW_KIND,
			   blame ? LOCKMOD_ROW_BLAME : LOCKMOD_ROW_FULL);
		nla_put_u8(message, LOCKMOD_A_REASON, LOCKMOD_REASON_TASK);
		nla_put_u64(message, LOCKMOD_A_LOCK, 3);
		statistics(1);
		for (size_t i = 0; i < sizeof(refs) / sizeof(*refs); i++)
			nla_put_u32(message, refs[i], 1);
	}
	record(LOCKMOD_REC_COMMIT);
}

static void one_wait(enum lockmod_record kind, uint32_t waiter, uint32_t holder)
{
	record(kind);
	span(1, 2);
	nla_put_u8(message, LOCKMOD_A_TYPE, LOCKMOD_TYPE_MUTEX);
	nla_put_u8(message, LOCKMOD_A_REASON, LOCKMOD_REASON_TASK);
	nla_put_u8(message, LOCKMOD_A_STATE, 'D');
	nla_put_u64(message, LOCKMOD_A_LOCK, holder);
	task(LOCKMOD_A_TASK, waiter);
	task(LOCKMOD_A_PROCESS, 100);
	task(LOCKMOD_A_HOLDER, holder);
	frames(LOCKMOD_A_FRAMES);
	frames(LOCKMOD_A_HOLDER_FRAMES);
	object();
}

int main(void)
{
	record(LOCKMOD_REC_STATUS);
	span(1, 2);
	nla_put_u32(message, LOCKMOD_A_READER, 99);
	record(LOCKMOD_REC_TOTAL);
	statistics(2);
	symbol(1, "mutex_lock");
	nla_put_flag(message, LOCKMOD_A_ANCHOR);
	symbol(2, "pipe_write");
	nla_put_string(message, LOCKMOD_A_MODULE, "demo");
	symbol(3, "big_lock");
	window();
	record(LOCKMOD_REC_CALLER);
	statistics(2);
	frames(LOCKMOD_A_FRAMES);
	one_wait(LOCKMOD_REC_STALL, 101, 102);
	one_wait(LOCKMOD_REC_WAIT, 101, 102);
	one_wait(LOCKMOD_REC_WAIT, 102, 101);
	one_wait(LOCKMOD_REC_SUSPECT, 103, 101);
	one_wait(LOCKMOD_REC_BLOCKED, 103, 101);
	one_wait(LOCKMOD_REC_SLEEP, 103, 101);
	finish();

	message = nlmsg_alloc_simple(NLMSG_DONE, NLM_F_MULTI);
	nlmsg_append(message, &(int){ 0 }, sizeof(int), NLMSG_ALIGNTO);
	finish();
	return 0;
}
