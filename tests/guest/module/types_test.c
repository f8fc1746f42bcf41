// SPDX-License-Identifier: GPL-2.0
/* Each type of lock, in each context, gets the right count, time, caller and name. */
#include "fixture.h"

#define ROUNDS 20

static const struct kind {
	const char *name, *type, *rt_type;
} kinds[] = {
	{ "mutex", "mutex", "rt-mutex" },
	{ "rwsem-read", "rwsem:R", "rwlock-rt:R" },
	{ "rwsem-write", "rwsem:W", "rt-mutex" },
	{ "semaphore", "semaphore", "semaphore" },
	{ "percpu-read", "pcpu-sem:R", "pcpu-sem:R" },
	{ "percpu-write", "pcpu-sem:W", "pcpu-sem:W" },
	{ "rt-mutex", "rt-mutex", "rt-mutex" },
	{ "spinlock", "spinlock", "rt-mutex" },
	{ "rwlock-read", "rwlock:R", "rwlock-rt:R" },
	{ "rwlock-write", "rwlock:W", "rt-mutex" },
	{ "raw-spinlock", "spinlock", "spinlock" },
};

static const char *type_of(const struct kind *kind)
{
	return kernel_is_rt() ? kind->rt_type : kind->type;
}

/* The heaviest row of the test's own waiter, which leaves out the waits nested in it. */
static json_object *row_of(json_object *json, pid_t tid, const char *type)
{
	json_object *row;

	for_each_item(row, json, "/rows")
		if (!strcmp(text(row, "/type"), type) && number(row, "/thread/tid") == (size_t)tid &&
		    !strncmp(text_if_any(row, "/lock/name"), "lmt_locks", strlen("lmt_locks")))
			return row;
	return NULL;
}

struct trial {
	pid_t tid;
	struct truth truth;
};

/* In a thread of its own, so that one report can tell the kinds apart. */
static struct trial run_pair(const struct kind *kind)
{
	struct trial *trial = mmap(NULL, sizeof(*trial), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t child = fork();

	if (!child) {
		trial->truth = lmt("pair %s rounds=%d hold_us=15000", kind->name, ROUNDS);
		_exit(0);
	}
	finish(child);
	trial->tid = child;
	return *trial;
}

static void check_all_kinds(struct __test_metadata *_metadata)
{
	struct trial trials[ARRAY_LEN(kinds)];
	json_object *json, *row;

	for (size_t i = 0; i < ARRAY_LEN(kinds); i++) {
		/* The emulator translates code on first use, which only the outer clock sees. */
		lmt("pair %s rounds=3", kinds[i].name);
		trials[i] = run_pair(&kinds[i]);
	}
	json = report("--by thread,type,caller,lock");
	EXPECT_TRUE(adds_up(json));
	for (size_t i = 0; i < ARRAY_LEN(kinds); i++) {
		row = row_of(json, trials[i].tid, type_of(&kinds[i]));
		ASSERT_NE(NULL, row) TH_LOG("no row for %s", kinds[i].name);
		EXPECT_STREQ("lmt_pair_wait", text(row, "/caller/function"));
		EXPECT_EQ(trials[i].truth.count, number(row, "/contended"))
			TH_LOG("%s", kinds[i].name);
		EXPECT_WITHIN(number(row, "/wait_total_ns"), trials[i].truth.time, 10);
		EXPECT_EQ(0, number(row, "/aborted"));
	}
}

GUEST_TEST(match_the_truth)
{
	load("");
	check_all_kinds(_metadata);
}

/* A second probe puts the tracepoint's iterator on the stack. */
GUEST_TEST(match_beside_another_tracer)
{
	load("");
	shell("echo 1 >/sys/kernel/tracing/events/lock/contention_begin/enable");
	check_all_kinds(_metadata);
	shell("echo 0 >/sys/kernel/tracing/events/lock/contention_begin/enable");
}

/* On PREEMPT_RT a reader also waits, inside that, for the rt_mutex of the writer. */
GUEST_TEST(nested_waits_are_rows_of_their_own)
{
	const char *kind = kernel_is_rt() ? "rwsem-read" : "rwlock-write";
	json_object *json;
	struct truth truth;

	load("");
	if (kernel_is_rt()) {
		truth = lmt("pair %s rounds=%d hold_us=15000", kind, ROUNDS);
		json = report("-S lmt_pair_wait --by type");
		EXPECT_EQ(ROUNDS, sum_rows(json, "/contended", "/type", "rwlock-rt:R"));
		EXPECT_EQ(ROUNDS, sum_rows(json, "/contended", "/type", "rt-mutex"));
		EXPECT_WITHIN(sum_rows(json, "/wait_total_ns", "/type", "rt-mutex"), truth.time, 15);
		return;
	}
	/* Writers queue on a spinlock inside the rwlock. */
	for (int i = 0; i < 4; i++)
		lmt_start("writer", "take %s rounds=-1 hold_us=1000", kind);
	AWAIT(sum_rows(json = report("-S lmt_site_a --by type"), "/contended", "/type", "spinlock"));
	EXPECT_GE(sum_rows(json, "/contended", "/type", "rwlock:W") + 4,
		  sum_rows(json, "/contended", "/type", "spinlock"));
}

GUEST_TEST(given_up_waits_are_counted)
{
	json_object *json;

	load("");
	lmt("poke rounds=7");
	lmt_hold("holder", "mutex");
	stop(lmt_block("waiter", "mutex"));

	json = report("-S lmt_");
	EXPECT_EQ(7, sum_callers(json, "/aborted", "lmt_poke"));
	EXPECT_EQ(1, sum_callers(json, "/aborted", "lmt_site_b"));
}

/* A mutex begins again each time that it changes between spinning and sleeping. */
GUEST_TEST(a_mutex_is_one_wait_split_into_spin_and_sleep)
{
	json_object *json;
	struct truth truth;

	load("");
	truth = lmt("pair mutex rounds=%d hold_us=20000", ROUNDS);
	json = report("-S lmt_pair_wait -Y mutex,rt-mutex");
	EXPECT_EQ(ROUNDS, number(json, "/total/contended"));
	EXPECT_LT(number(json, "/total/spin_ns"), truth.time / 2);
	if (kernel_is_rt())
		return;

	lmt_start("busy", "take mutex lock=1 site=a busy=1 hold_us=3000 gap_us=500 rounds=-1");
	lmt_start("spinner", "take mutex lock=1 site=b gap_us=500 rounds=-1");
	AWAIT(number(json = report("-S lmt_site_b -Y mutex"), "/total/wait_total_ns") > 100 * MS);
	EXPECT_GT(number(json, "/total/spin_ns"), number(json, "/total/wait_total_ns") / 4);
	EXPECT_LE(number(json, "/total/spin_ns"), number(json, "/total/wait_total_ns"));
}

static const char *last_frame(json_object *row)
{
	return text(json_object_array_get_idx(at(row, "/stack"), length(row, "/stack") - 1),
		    "/function");
}

GUEST_TEST(waits_in_interrupts)
{
	bool nmis = kernel_has("X86");
	json_object *json, *row;

	load("");
	lmt_start("pokes", "poke rounds=-1");
	lmt_start("irqs", "irqs rounds=-1 hold_us=2000 gap_us=20000");
	AWAIT(sum_callers(json = report("-v -S lmt_in_"), "/contended", "lmt_in_hardirq") &&
	      sum_callers(json, "/contended", "lmt_in_softirq") &&
	      (!nmis || sum_callers(json, "/contended", "lmt_in_nmi")));

	/* What was interrupted is not part of the stack. */
	for_each_item(row, json, "/rows") {
		const char *whole = json_object_to_json_string(row);

		if (strstr(whole, "lmt_in_nmi")) {
			EXPECT_TRUE(strstr(last_frame(row), "nmi"))
				TH_LOG("ends in %s", last_frame(row));
			continue;
		}
		if (!strstr(whole, "lmt_in_hardirq") || strstr(whole, "lmt_irqs") ||
		    strstr(whole, "\"flush_smp_call"))
			continue;
		EXPECT_TRUE(strstr(last_frame(row), "asm_sysvec_") ||
			    strstr(last_frame(row), "gic_handle_irq"))
			TH_LOG("ends in %s", last_frame(row));
	}
	EXPECT_TRUE(adds_up(report("--by type")));
}

GUEST_TEST(locks_without_symbols_have_names)
{
	json_object *json;

	load("");
	lmt("pair spinlock siglock=1 rounds=2");
	lmt("pair spinlock zone=1 rounds=3");
	json = report("-l -S lmt_pair_wait");
	EXPECT_EQ(2, sum_rows(json, "/contended", "/lock/name", "siglock"));
	EXPECT_EQ(3, sum_rows(json, "/contended", "/lock/name", "zone_lock"));

	shell_start("exec storm 0");
	lmt_start("irqs", "irqs rounds=-1 gap_us=1000");
	AWAIT(sum_rows(json = report("-l"), "/contended", "/lock/name", "mmap_lock") &&
	      sum_rows(json, "/contended", "/lock/name", "rq_lock"));
}

GUEST_TEST(the_spinlock_inside_mmap_lock_is_not_mmap_lock)
{
	json_object *json;

	if (kernel_is_rt())
		SKIP(return, "expected: here an rwsem is built on an rt_mutex");
	load("");
	lmt("pair raw-spinlock mmap=1 rounds=3");
	json = report("-l -S lmt_pair_wait");
	EXPECT_EQ(3, sum_rows(json, "/contended", "/lock/name", "mmap_lock.wait_lock"));
	EXPECT_EQ(0, length(report("-L mmap_lock -S lmt_pair_wait"), "/rows"));
}

GUEST_TEST(stacks_have_the_depth_that_was_asked_for)
{
	load("stack_depth=5");
	lmt("poke paths=16384");
	EXPECT_EQ(5, length(report("-v -S lmt_poke"), "/rows/0/stack"));
	unload("lockmod");
	load("");
	lmt("poke paths=16384");
	EXPECT_EQ(16, length(report("-v -S lmt_poke"), "/rows/0/stack"));
}

TEST_HARNESS_MAIN
