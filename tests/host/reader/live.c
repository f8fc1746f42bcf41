// SPDX-License-Identifier: GPL-2.0
/* The parts of the live source that need no module: replies, holes and second looks. */
#include <kselftest_harness.h>
#include <netlink/genl/genl.h>
#include <sys/resource.h>

#include "live/client.h"
#include "live/deadlock.h"
#include "model/source.h"
#include "model/stats.h"

#define FAMILY	40
#define READER	77

static uint32_t bytes[4096];
static size_t nr_bytes;
static struct nl_msg *message;
static struct reply reply;

static void flush(void)
{
	if (!message)
		return;
	memcpy((char *)bytes + nr_bytes, nlmsg_hdr(message), nlmsg_hdr(message)->nlmsg_len);
	nr_bytes += NLMSG_ALIGN(nlmsg_hdr(message)->nlmsg_len);
	nlmsg_free(message);
	message = NULL;
}

static void record(int kind)
{
	flush();
	message = nlmsg_alloc();
	genlmsg_put(message, 0, 0, FAMILY, 0, NLM_F_MULTI, kind, LOCKMOD_GENL_VERSION);
}

static void finish(int error, const char *text)
{
	flush();
	message = nlmsg_alloc_simple(NLMSG_DONE, text ? NLM_F_ACK_TLVS : 0);
	nlmsg_append(message, &error, sizeof(error), NLMSG_ALIGNTO);
	if (text)
		nla_put_string(message, NLMSGERR_ATTR_MSG, text);
	flush();
}

static void status(void)
{
	record(LOCKMOD_REC_STATUS);
	nla_put_u64(message, LOCKMOD_A_INSTANCE, 1);
	nla_put_u32(message, LOCKMOD_A_READER, READER);
}

static void symbol(uint64_t id, const char *name)
{
	record(LOCKMOD_REC_SYMBOL);
	nla_put_u64(message, LOCKMOD_A_ID, id);
	nla_put_string(message, LOCKMOD_A_NAME, name);
}

static void process(uint32_t ref, uint32_t reaper)
{
	struct nlattr *nest;

	record(LOCKMOD_REC_PROCESS);
	nla_put_u32(message, LOCKMOD_A_REF, ref);
	nest = nla_nest_start(message, LOCKMOD_A_PROCESS);
	nla_put_string(message, LOCKMOD_TASK_COMM, "a name that is far too long");
	nla_put(message, LOCKMOD_TASK_REAPERS, 8, (uint32_t[]){ 5, reaper });
	nla_nest_end(message, nest);
}

static void row(int kind, uint32_t stack, uint32_t process_ref)
{
	record(LOCKMOD_REC_ROW);
	nla_put_u8(message, LOCKMOD_A_ROW_KIND, kind);
	nla_put_u8(message, LOCKMOD_A_TYPE, LOCKMOD_TYPE_SPINLOCK);
	nla_put_u32(message, LOCKMOD_A_STACK_REF, stack);
	nla_put_u32(message, LOCKMOD_A_PROCESS_REF, process_ref);
	nla_put_u64(message, LOCKMOD_A_LOCK, 9);
	nla_put_u64(message, LOCKMOD_A_COUNT, 3);
	nla_put_u64(message, LOCKMOD_A_MIN, 300);
	nla_put(message, LOCKMOD_A_HISTOGRAM, 16, (uint64_t[]){ 1, 2 });
	nla_put_string(message, 1000, "from a later module");
}

/* A window that is never committed, then one that is, with things of the future in it. */
static void sample(void)
{
	status();
	record(LOCKMOD_REC_WINDOW);
	row(LOCKMOD_ROW_LOCK, 0, 0);
	record(LOCKMOD_REC_WINDOW);
	symbol(1, "_raw_spin_lock");
	symbol(2, "raw_spin_rq_lock_nested");
	record(LOCKMOD_REC_STACK);
	nla_put_u32(message, LOCKMOD_A_REF, 1);
	nla_put(message, LOCKMOD_A_FRAMES, 24, (uint64_t[]){ 1, 2, 3 });
	process(1, READER);
	process(2, READER + 1);
	row(LOCKMOD_ROW_FULL, 0, 2);
	row(LOCKMOD_ROW_FULL, 1, 1);
	row(200, 1, 1);
	record(200);
	record(LOCKMOD_REC_COMMIT);
	record(LOCKMOD_REC_WAIT);
	nla_put_u64(message, LOCKMOD_A_LOCK, 4);
	nla_put_u8(message, LOCKMOD_A_TYPE, 200);
	nla_put_u8(message, LOCKMOD_A_REASON, LOCKMOD_REASON_TASK);
	record(LOCKMOD_REC_WAIT);
	nla_put_u64(message, LOCKMOD_A_LOCK, 4);
	nla_put_u8(message, LOCKMOD_A_CLASS, LOCKMOD_CLASS_MMAP_LOCK);
	finish(0, NULL);
}

/* From a copy of just that size, so that ASan sees a read beyond it. */
static enum reply_event parse_all(size_t size)
{
	void *copy = memcpy(malloc(size ?: 1), bytes, size);
	const void *data = copy;
	enum reply_event event;

	reply_begin(&reply);
	do
		event = reply_parse(&reply, &data, &size);
	while (event == REPLY_STATUS || event == REPLY_WINDOW);
	free(copy);
	return event;
}

TEST(reply_becomes_the_model)
{
	const void *data = bytes;
	const struct row *rows;

	sample();
	reply.has_command = true;
	ASSERT_EQ(REPLY_STATUS, reply_parse(&reply, &data, &nr_bytes));
	ASSERT_EQ(REPLY_WINDOW, reply_parse(&reply, &data, &nr_bytes));
	ASSERT_EQ(2, reply.window.nr_rows);
	rows = reply.window.rows;
	EXPECT_EQ(NULL, rows[0].subject.stack);
	EXPECT_FALSE(rows[0].subject.process->in_command);
	EXPECT_TRUE(rows[1].subject.process->in_command);
	EXPECT_STREQ("a name that is ", rows[1].subject.process->leader.comm);
	EXPECT_EQ(NULL, rows[1].subject.stack->frames[2]->name);
	EXPECT_EQ(2, rows[1].stats.buckets[bucket_of(512)]);

	ASSERT_EQ(REPLY_DONE, reply_parse(&reply, &data, &nr_bytes));
	ASSERT_EQ(2, reply.nr_waits);
	EXPECT_EQ(LOCKMOD_TYPE_UNKNOWN, reply.waits[0].subject.type);
	EXPECT_EQ(LOCKMOD_REASON_UNKNOWN, reply.waits[0].subject.holder.reason);
	EXPECT_STREQ("mmap_lock", reply.waits[1].subject.lock->class);
}

static int sample_next(struct source *source, struct batch *batch)
{
	static const void *data = bytes;
	static struct snapshot snapshot;
	enum reply_event event;

	do
		event = reply_parse(&reply, &data, &nr_bytes);
	while (event == REPLY_STATUS);
	snapshot = (struct snapshot){ .waits = reply.waits, .nr_waits = reply.nr_waits };
	*batch = event == REPLY_WINDOW ? (struct batch){ .window = &reply.window } :
					 (struct batch){ .snapshot = &snapshot };
	return 1;
}

TEST(locks_are_named_by_other_waits)
{
	static struct source inner = { .next = sample_next }, *source;
	struct batch batch;

	sample();
	source = lock_names_source(&inner);
	source->next(source, &batch);
	EXPECT_STREQ("rq_lock", batch.window->rows[0].subject.lock->class);
	EXPECT_EQ(NULL, reply.window.rows[0].subject.lock->class);
	source->next(source, &batch);
	EXPECT_STREQ("mmap_lock", batch.snapshot->waits[0].subject.lock->class);
}

TEST(only_the_modules_mark_makes_a_stack_brief)
{
	status();
	symbol(1, LOCKMOD_BRIEF_MARK);
	nla_put_string(message, LOCKMOD_A_MODULE, LOCKMOD_GENL_NAME);
	nla_put_u64(message, LOCKMOD_A_ADDRESS, 0x1000);
	symbol(2, LOCKMOD_BRIEF_MARK);
	for (uint64_t id = 1; id <= 2; id++) {
		record(LOCKMOD_REC_WAIT);
		nla_put_u64(message, LOCKMOD_A_FRAMES, id);
	}
	finish(0, NULL);
	ASSERT_EQ(REPLY_DONE, parse_all(nr_bytes));
	EXPECT_EQ(symbol_intern(&(struct symbol){ .not_sampled = true }),
		  reply.waits[0].subject.stack->frames[0]);
	EXPECT_FALSE(reply.waits[1].subject.stack->frames[0]->not_sampled);
}

static void object(const char *class, uint64_t id)
{
	struct nlattr *nest = nla_nest_start(message, LOCKMOD_A_OBJECT);

	nla_put_u64(message, LOCKMOD_OBJECT_ID, id);
	nla_put_string(message, LOCKMOD_OBJECT_CLASS, class);
	nla_put_string(message, LOCKMOD_OBJECT_DEVICE, "vdb");
	nla_nest_end(message, nest);
}

TEST(sleeps_and_disks_become_the_model)
{
	static struct source inner = { .next = sample_next }, *source;
	const struct wait *sleep;
	struct batch batch;

	status();
	record(LOCKMOD_REC_WINDOW);
	record(LOCKMOD_REC_OBJECT);
	nla_put_u32(message, LOCKMOD_A_REF, 1);
	object("disk", 0);
	record(LOCKMOD_REC_ROW);
	nla_put_u8(message, LOCKMOD_A_ROW_KIND, LOCKMOD_ROW_DISK);
	nla_put_u32(message, LOCKMOD_A_OBJECT_REF, 1);
	nla_put_u32(message, LOCKMOD_A_DISK, 65040);
	nla_put_u64(message, LOCKMOD_A_BUSY, 7);
	record(LOCKMOD_REC_COMMIT);
	record(LOCKMOD_REC_BLOCKED);
	nla_put_u32(message, LOCKMOD_A_DISK, 65040);
	nla_put_u8(message, LOCKMOD_A_SLEEP_KIND, LOCKMOD_SLEEP_FROZEN);
	object("folio", 5);
	record(LOCKMOD_REC_RUNNING);
	finish(0, NULL);

	source = lock_names_source(&inner);
	source->next(source, &batch);
	EXPECT_EQ(7, batch.window->rows[0].busy);
	source->next(source, &batch);
	ASSERT_EQ(1, batch.snapshot->nr_waits);
	sleep = batch.snapshot->waits;
	EXPECT_STREQ("vdb", sleep->subject.disk_name);
	EXPECT_STREQ("folio", sleep->subject.lock->class);
	EXPECT_EQ(5, sleep->subject.lock->id);
	EXPECT_EQ(LOCKMOD_SLEEP_FROZEN, sleep->sleep_kind);
	EXPECT_EQ(1, reply.nr_running);
}

TEST(refusal_keeps_its_text)
{
	finish(-EPERM, "not for you");
	EXPECT_EQ(REPLY_ERROR, parse_all(nr_bytes));
	EXPECT_EQ(EPERM, reply.error);
	EXPECT_STREQ("not for you", reply.error_text);
}

/* In an NLMSG_ERROR the text follows a copy of the request, or only of its header. */
TEST(error_keeps_its_text)
{
	struct nlmsgerr error = { -EINVAL, { .nlmsg_len = NLMSG_LENGTH(6) } };

	for (int capped = 0; capped < 2; capped++) {
		nr_bytes = 0;
		message = nlmsg_alloc_simple(NLMSG_ERROR, NLM_F_ACK_TLVS | capped * NLM_F_CAPPED);
		nlmsg_append(message, &error, sizeof(error), NLMSG_ALIGNTO);
		if (!capped)
			nlmsg_append(message, "asked", 6, NLMSG_ALIGNTO);
		nla_put_string(message, NLMSGERR_ATTR_MSG, "bad flags");
		flush();
		EXPECT_EQ(REPLY_ERROR, parse_all(nr_bytes));
		EXPECT_EQ(EINVAL, reply.error);
		EXPECT_STREQ("bad flags", reply.error_text);
	}
}

TEST(lack_of_a_socket_is_explained)
{
	struct client client = {};
	struct rlimit files;

	getrlimit(RLIMIT_NOFILE, &files);
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, files.rlim_max }));
	client_ask(&client, &(struct request){}, &reply);
	setrlimit(RLIMIT_NOFILE, &files);
	EXPECT_STREQ(strerror(EMFILE), reply.error_text);
	client_close(&client);
}

TEST(malformed_replies_are_errors)
{
	finish(0, NULL);
	EXPECT_EQ(REPLY_ERROR, parse_all(nr_bytes));

	nr_bytes = 0;
	status();
	nla_put_u32(message, LOCKMOD_A_LAST, 1);
	finish(0, NULL);
	EXPECT_EQ(REPLY_ERROR, parse_all(nr_bytes));

	nr_bytes = 0;
	status();
	record(LOCKMOD_REC_SYMBOL);
	nla_put(message, LOCKMOD_A_NAME, 4, "open");
	finish(0, NULL);
	EXPECT_EQ(REPLY_ERROR, parse_all(nr_bytes));
}

TEST(cut_or_damaged_reply_is_safe)
{
	unsigned char *byte = (unsigned char *)bytes;
	size_t errors = 0;

	sample();
	for (size_t size = 0; size < nr_bytes; size++) {
		enum reply_event event = parse_all(size);

		ASSERT_NE(REPLY_DONE, event);
	}
	for (size_t bit = 0; bit < 8 * nr_bytes; bit++) {
		byte[bit / 8] ^= 1 << bit % 8;
		errors += parse_all(nr_bytes) == REPLY_ERROR;
		byte[bit / 8] ^= 1 << bit % 8;
	}
	EXPECT_LT(0, errors);
	EXPECT_EQ(REPLY_DONE, parse_all(nr_bytes));
}

static struct stats waits_of(uint64_t count, uint64_t ns)
{
	struct stats stats = { .count = count, .time = count * ns, .min = ns, .max = ns };

	stats.buckets[bucket_of(ns)] = count;
	return stats;
}

TEST(hole_is_filled_from_the_totals)
{
	struct status now = { .last = 4, .end = 400, .totals[LOCKMOD_TYPE_MUTEX] = waits_of(9, 50) };
	struct row rows[] = {
		{ LOCKMOD_ROW_STACK, { LOCKMOD_TYPE_MUTEX }, waits_of(2, 200) },
		{ LOCKMOD_ROW_THREAD, { LOCKMOD_TYPE_MUTEX }, waits_of(2, 200) },
		{ LOCKMOD_ROW_BLAME, { LOCKMOD_TYPE_MUTEX }, waits_of(1, 300) },
	};
	struct window window = { 7, 7, 600, 700, .rows = rows, .nr_rows = ARRAY_SIZE(rows) };
	struct stats missed = waits_of(5, 3000);
	const struct window *hole;
	struct ledger ledger;

	ledger_open(&ledger, &now, false);
	ledger_add(&ledger, &window);
	now.last = 7;
	stats_add(&now.totals[LOCKMOD_TYPE_MUTEX], &rows[0].stats);
	stats_add(&now.totals[LOCKMOD_TYPE_MUTEX], &missed);

	hole = ledger_finish(&ledger, &now);
	ASSERT_NE(NULL, hole);
	EXPECT_EQ(400, hole->start);
	EXPECT_EQ(600, hole->end);
	ASSERT_EQ(3, hole->nr_rows);
	for (size_t i = 0; i < 3; i++) {
		EXPECT_EQ(LOCKMOD_ROW_STACK_OTHER + i, hole->rows[i].kind);
		EXPECT_EQ(5, hole->rows[i].stats.count);
		EXPECT_EQ(15000, hole->rows[i].stats.time);
		EXPECT_EQ(2048, hole->rows[i].stats.min);
		EXPECT_EQ(3000, hole->rows[i].stats.max);
	}
	EXPECT_EQ(NULL, ledger_finish(&ledger, &now));

	now.last = 9;
	stats_add(&now.totals[LOCKMOD_TYPE_SPINLOCK], &missed);
	hole = ledger_finish(&ledger, &now);
	ASSERT_NE(NULL, hole);
	EXPECT_EQ(LOCKMOD_TYPE_SPINLOCK, hole->rows[0].subject.type);
	EXPECT_EQ(9, ledger.cursor);
}

static const struct task tasks[] = { { .tid = 1 }, { .tid = 2 }, { .tid = 3 } };
static const struct lock locks[] = { { .id = 1 }, { .id = 2 }, { .id = 3 } };

/* Two tasks wait for each other, and a third behind them. */
struct look {
	struct wait waits[3];
	struct reply reply;
};

static void take_look(struct look *look, uint64_t now)
{
	for (int i = 0; i < 3; i++)
		look->waits[i] = (struct wait){
			.subject = { .thread = &tasks[i], .lock = &locks[i == 1],
				     .holder = { LOCKMOD_REASON_TASK, &tasks[i != 1] } },
			.start = 10,
			.state = 'D',
		};
	look->reply = (struct reply){ .status.now = now, .waits = look->waits, .nr_waits = 3 };
}

static int confirmed(struct look *first, struct look *second)
{
	int bits = 0;

	deadlock_confirm(&first->reply, &second->reply);
	for (int i = 0; i < 3; i++)
		bits |= second->waits[i].deadlocked << i;
	take_look(first, 100);
	take_look(second, 100 + DEADLOCK_DELAY);
	return bits;
}

TEST(deadlock_needs_every_link_twice)
{
	struct look first, second;

	take_look(&first, 100);
	take_look(&second, 100 + DEADLOCK_DELAY);
	EXPECT_TRUE(deadlock_suspected(&first.reply));
	EXPECT_EQ(3, confirmed(&first, &second));

	second.waits[0].start++;
	EXPECT_EQ(0, confirmed(&first, &second));
	second.waits[1].subject.lock = &locks[2];
	EXPECT_EQ(0, confirmed(&first, &second));
	first.waits[1].subject.holder.task = &tasks[2];
	EXPECT_EQ(0, confirmed(&first, &second));
	first.waits[0].state = 'R';
	EXPECT_FALSE(deadlock_suspected(&first.reply));
	EXPECT_EQ(0, confirmed(&first, &second));
	second.waits[1].state = 'R';
	EXPECT_EQ(0, confirmed(&first, &second));
	first.waits[0].start = 101;
	second.waits[0].start = 101;
	EXPECT_EQ(0, confirmed(&first, &second));
	second.reply.status.now--;
	EXPECT_EQ(0, confirmed(&first, &second));

	first.waits[0].subject.holder.task = &tasks[0];
	second.waits[0].subject.holder.task = &tasks[0];
	EXPECT_EQ(1, confirmed(&first, &second));
}

TEST(deadlock_needs_holders_that_are_facts)
{
	struct look first, second;
	struct suspect suspect;

	take_look(&first, 100);
	take_look(&second, 100 + DEADLOCK_DELAY);
	suspect = (struct suspect){ first.waits[0].subject };
	first.waits[0].subject.holder = (struct holder){ LOCKMOD_REASON_READERS };
	second.waits[0].subject.holder = first.waits[0].subject.holder;
	first.reply.suspects = &suspect;
	first.reply.nr_suspects = 1;
	second.reply.suspects = &suspect;
	second.reply.nr_suspects = 1;

	suspect.subject.holder.evidence = LOCKMOD_EVIDENCE_LIKELY;
	EXPECT_FALSE(deadlock_suspected(&first.reply));
	EXPECT_EQ(0, confirmed(&first, &second));
	suspect.subject.holder.evidence = LOCKMOD_EVIDENCE_OWNER;
	EXPECT_TRUE(deadlock_suspected(&first.reply));
	EXPECT_EQ(3, confirmed(&first, &second));
}

/* As take_look(), but the lock of the first and the third task is free. */
static void take_free_look(struct look *look, uint64_t now)
{
	take_look(look, now);
	for (int i = 0; i < 3; i += 2) {
		look->waits[i].subject.holder = (struct holder){ LOCKMOD_REASON_HANDOVER };
		look->waits[i].end = now;
		look->waits[i].switches = 5;
	}
}

static int lost(struct look *first, struct look *second)
{
	int bits = 0;

	lost_wakeup_confirm(&first->reply, &second->reply);
	for (int i = 0; i < 3; i++)
		bits |= second->waits[i].lost_wakeup << i;
	take_free_look(first, NSEC_PER_SEC);
	take_free_look(second, NSEC_PER_SEC + DEADLOCK_DELAY);
	return bits;
}

TEST(lost_wakeup_needs_every_waiter_asleep_throughout)
{
	struct look first, second;

	take_free_look(&first, NSEC_PER_SEC);
	take_free_look(&second, NSEC_PER_SEC + DEADLOCK_DELAY);
	EXPECT_TRUE(lost_wakeup_suspected(&first.reply));
	EXPECT_EQ(5, lost(&first, &second));

	second.waits[2].switches++;
	EXPECT_EQ(0, lost(&first, &second));
	second.waits[2].start++;
	EXPECT_EQ(0, lost(&first, &second));
	second.waits[2].state = 'R';
	EXPECT_EQ(0, lost(&first, &second));
	second.waits[2].subject.holder.reason = LOCKMOD_REASON_READERS;
	EXPECT_EQ(0, lost(&first, &second));
	second.reply.nr_waits--;
	EXPECT_EQ(0, lost(&first, &second));
	second.reply.status.left_out = 1;
	EXPECT_EQ(0, lost(&first, &second));
	second.reply.status.now--;
	EXPECT_EQ(0, lost(&first, &second));
	first.waits[0].switches = 0;
	second.waits[0].switches = 0;
	EXPECT_FALSE(lost_wakeup_suspected(&first.reply));
	EXPECT_EQ(0, lost(&first, &second));
}

TEST(reply_of_another_protocol_version_is_refused)
{
	status();
	genlmsg_hdr(nlmsg_hdr(message))->version = 1;
	finish(0, NULL);
	EXPECT_EQ(REPLY_ERROR, parse_all(nr_bytes));
	EXPECT_EQ(EPROTOTYPE, reply.error);
}

TEST(reply_gives_left_out_stack_time_and_switches)
{
	status();
	nla_put_u64(message, LOCKMOD_A_LEFT_OUT, 301);
	record(LOCKMOD_REC_STALL);
	nla_put_u64(message, LOCKMOD_A_HOLDER_STACK_TIME, 17);
	record(LOCKMOD_REC_WAIT);
	nla_put_u64(message, LOCKMOD_A_SWITCHES, 5);
	finish(0, NULL);
	ASSERT_EQ(REPLY_DONE, parse_all(nr_bytes));
	EXPECT_EQ(301, reply.status.left_out);
	EXPECT_EQ(17, reply.ended[0].holder_stack_time);
	EXPECT_EQ(5, reply.waits[0].switches);
}

static void holder(int kind, int reason)
{
	struct nlattr *nest;

	record(kind);
	nla_put_u64(message, LOCKMOD_A_LOCK, 9);
	nla_put_u8(message, LOCKMOD_A_REASON, reason);
	nla_put_u64(message, LOCKMOD_A_HOLDER_FRAMES, 1);
	nla_put_u64(message, LOCKMOD_A_HOLDER_SITE, 1);
	nest = nla_nest_start(message, LOCKMOD_A_HOLDER);
	nla_put_u32(message, LOCKMOD_TASK_TID, 21);
	nla_nest_end(message, nest);
	nest = nla_nest_start(message, LOCKMOD_A_HOLDER_PROCESS);
	nla_put_string(message, LOCKMOD_TASK_PARENT_COMM, "cron");
	nla_nest_end(message, nest);
	nest = nla_nest_start(message, LOCKMOD_A_HOLDER_SCHED);
	nla_put_u8(message, LOCKMOD_SCHED_RUN_STATE, LOCKMOD_RUN_THROTTLED);
	nla_put_u8(message, LOCKMOD_SCHED_PRIO, 120);
	nla_nest_end(message, nest);
}

TEST(holder_keeps_what_goes_with_its_reason)
{
	const struct holder *owner, *handover;

	status();
	holder(LOCKMOD_REC_SLEEP, LOCKMOD_REASON_TASK);
	holder(LOCKMOD_REC_SLEEP, LOCKMOD_REASON_INTERRUPT);
	holder(LOCKMOD_REC_WAIT, LOCKMOD_REASON_TASK);
	holder(LOCKMOD_REC_WAIT, LOCKMOD_REASON_HANDOVER);
	holder(LOCKMOD_REC_WAIT, LOCKMOD_REASON_TASK);
	nla_put_u8(message, LOCKMOD_A_EVIDENCE, 200);
	holder(LOCKMOD_REC_SUSPECT, 0);
	nla_put_u32(message, LOCKMOD_A_CLUES, LOCKMOD_CLUE_LOCK);
	record(LOCKMOD_REC_BLOCKED);
	finish(0, NULL);
	ASSERT_EQ(REPLY_DONE, parse_all(nr_bytes));

	owner = &reply.waits[0].subject.holder;
	EXPECT_EQ(LOCKMOD_EVIDENCE_OWNER, owner->evidence);
	EXPECT_STREQ("cron", owner->process->parent_comm);
	EXPECT_EQ(120, owner->sched.prio);
	EXPECT_NE(NULL, owner->site);
	handover = &reply.waits[1].subject.holder;
	EXPECT_EQ(NULL, handover->task);
	EXPECT_EQ(21, handover->next->tid);
	EXPECT_EQ(LOCKMOD_RUN_THROTTLED, handover->sched.state);
	EXPECT_EQ(LOCKMOD_EVIDENCE_LIKELY, reply.waits[2].subject.holder.evidence);
	EXPECT_EQ(LOCKMOD_EVIDENCE_NONE, reply.ended[0].subject.holder.evidence);
	EXPECT_EQ(NULL, reply.ended[1].subject.holder.task);
	EXPECT_NE(NULL, reply.ended[1].subject.holder.stack);
	ASSERT_EQ(1, reply.nr_suspects);
	EXPECT_EQ(LOCKMOD_EVIDENCE_LIKELY, reply.suspects->subject.holder.evidence);
	EXPECT_EQ(LOCKMOD_CLUE_LOCK, reply.suspects->clues);
	EXPECT_EQ(WAIT_SLEEP, reply.waits[3].class);
}

TEST(row_finds_its_object)
{
	struct nlattr *nest;

	status();
	record(LOCKMOD_REC_WINDOW);
	record(LOCKMOD_REC_OBJECT);
	nla_put_u32(message, LOCKMOD_A_REF, 1);
	nest = nla_nest_start(message, LOCKMOD_A_OBJECT);
	nla_put_string(message, LOCKMOD_OBJECT_CLASS, "i_rwsem");
	nla_put_string(message, LOCKMOD_OBJECT_PATH, "/spool");
	nla_nest_end(message, nest);
	row(LOCKMOD_ROW_BLAME, 0, 0);
	nla_put_u32(message, LOCKMOD_A_OBJECT_REF, 1);
	nla_put_u64(message, LOCKMOD_A_HOLD_MAX, 25);
	record(LOCKMOD_REC_COMMIT);
	finish(0, NULL);
	ASSERT_EQ(REPLY_DONE, parse_all(nr_bytes));
	EXPECT_STREQ("i_rwsem", reply.window.rows->subject.lock->class);
	EXPECT_STREQ("/spool", reply.window.rows->subject.lock->object->path);
	EXPECT_EQ(25, reply.window.rows->stats.hold_max);
}

TEST_HARNESS_MAIN
