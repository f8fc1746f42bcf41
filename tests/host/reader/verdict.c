// SPDX-License-Identifier: GPL-2.0
/* Seeded wait-for forests, in which the root behind every task is known. */
#include <kselftest_harness.h>

#include "model/intern.h"
#include "why/verdict.h"

#define NR_SEEDS	300
#define NR_TASKS	12
#define NR_WINDOWS	4
#define START		(1000 * NSEC_PER_SEC)

/* How the module learns whom a task waits behind. */
enum link { BY_OWNER, BY_RELEASE, BY_WAKER, NR_LINKS };

/* Each task waits from the start to the end behind an earlier one, or else runs. */
static struct actor {
	struct process process;
	struct lock lock;		/* the one that it holds */
	const struct actor *blocker;
	enum link link;
} actors[NR_TASKS];

static bool in_progress;

static void make_forest(unsigned int seed)
{
	srand(seed);
	in_progress = rand() % 2;
	for (unsigned int i = 0; i < NR_TASKS; i++) {
		struct actor *actor = &actors[i];

		*actor = (struct actor){ { { 100 + i, 100 + i }, .cgroup = "/" }, { 1 + i } };
		snprintf(actor->process.leader.comm, COMM_SIZE, "task%u", i);
		actor->blocker = i && rand() % 5 ? &actors[rand() % i] : NULL;
		actor->link = in_progress ? BY_OWNER : rand() % NR_LINKS;
	}
}

static const struct task *root_of(const struct actor *actor)
{
	return actor->blocker ? root_of(actor->blocker) : &actor->process.leader;
}

static struct subject subject_of(const struct actor *actor)
{
	const struct actor *blocker = actor->blocker;
	struct subject subject = {
		.process = &actor->process,
		.thread = &actor->process.leader,
		.holder = { LOCKMOD_REASON_TASK, &blocker->process.leader, .process = &blocker->process },
	};

	if (actor->link == BY_WAKER)
		return subject;
	subject.type = actor->link == BY_OWNER ? LOCKMOD_TYPE_MUTEX : LOCKMOD_TYPE_RWSEM_WRITE;
	subject.lock = &blocker->lock;
	subject.holder.evidence = actor->link == BY_OWNER ? LOCKMOD_EVIDENCE_OWNER : LOCKMOD_EVIDENCE_RELEASE;
	if (actor->link == BY_OWNER)
		subject.holder.sched.state = !blocker->blocker ? LOCKMOD_RUN_RUNNING :
			blocker->link == BY_WAKER ? LOCKMOD_RUN_SLEEPING : LOCKMOD_RUN_LOCK;
	return subject;
}

static void add_row(struct row *rows, size_t *nr, enum lockmod_row_kind kind, struct subject subject,
		    uint64_t time)
{
	rows[(*nr)++] = (struct row){ kind, subject, { 1, time, time, time } };
}

/* Each of @nr other threads loses 3% of its time, on a lock of its own. */
static void add_noise(struct graph *graph, const struct origin *origin, uint64_t end, unsigned int nr)
{
	for (unsigned int i = 0; i < nr; i++) {
		struct process process = { { 1000 + i, 1000 + i } };
		struct row row = {
			LOCKMOD_ROW_FULL,
			{ LOCKMOD_TYPE_MUTEX, NULL, &process, &process.leader, &(struct lock){ 1000 + i } },
			{ 30, 30 * NSEC_PER_MSEC, NSEC_PER_MSEC, NSEC_PER_MSEC },
		};

		snprintf(process.leader.comm, COMM_SIZE, "noise%u", i);
		graph_add(graph, &(struct batch){ origin, &(struct window){
			.start = end - NSEC_PER_SEC, .end = end, .wall = end, .rows = &row, .nr_rows = 1,
		} });
	}
}

static void record(struct graph *graph, unsigned int noise)
{
	const struct origin *origin = origin_intern(&(struct origin){ .host = "host" });
	const uint64_t whole = NR_WINDOWS * NSEC_PER_SEC, end = START + whole;
	struct wait waits[NR_TASKS];
	struct snapshot snapshot = { end, end, waits, .has_blocked = true, .has_sleeps = true };

	for (uint64_t now = START + NSEC_PER_SEC; now <= end; now += NSEC_PER_SEC) {
		struct row rows[2 * NR_TASKS];
		struct window window = { .start = now - NSEC_PER_SEC, .end = now, .wall = now, .rows = rows };

		for (const struct actor *actor = actors; actor < actors + NR_TASKS; actor++) {
			if (!actor->blocker || actor->link == BY_WAKER)
				continue;
			if (actor->link == BY_OWNER || now == end)
				add_row(rows, &window.nr_rows, LOCKMOD_ROW_BLAME, subject_of(actor),
					actor->link == BY_OWNER ? NSEC_PER_SEC : whole);
			if (now == end && !in_progress)
				add_row(rows, &window.nr_rows, LOCKMOD_ROW_FULL, subject_of(actor), whole);
		}
		graph_add(graph, &(struct batch){ origin, &window });
		add_noise(graph, origin, now, noise);
	}
	for (const struct actor *actor = actors; actor < actors + NR_TASKS; actor++)
		if (actor->blocker)
			waits[snapshot.nr_waits++] = (struct wait){
				subject_of(actor), actor->link == BY_WAKER ? WAIT_SLEEP : WAIT_LOCK,
				!in_progress, START, end, end, .holder_time = in_progress ? 0 : whole,
			};
	graph_add(graph, &(struct batch){ origin, .snapshot = &snapshot });
	graph_finish(graph);
}

/* Checks each cause's culprit against its victim's root, and returns the number of causes. */
static size_t check(struct __test_metadata *_metadata, unsigned int seed, const struct actor *only,
		    unsigned int noise)
{
	struct id_range pid = { only ? only->process.leader.tgid : 0, only ? only->process.leader.tgid : 0 };
	struct filter filter = { .pids = { &pid, !!only } };
	struct graph graph;
	struct why why;
	size_t nr;

	graph_init(&graph, &(struct view){ .filter = &filter });
	record(&graph, noise);
	EXPECT_EQ(!!noise, graph.folded);
	why_build(&why, &graph);
	nr = why.nr_notable;
	for (size_t i = 0; i < nr; i++) {
		const struct blocker *culprit = why.causes[i].path.culprit;
		const struct actor *victim = &actors[why.causes[i].victim.tasks.task->tid - 100];

		EXPECT_TRUE(!only || victim == only);
		EXPECT_STREQ(root_of(victim)->comm, culprit ? culprit->tasks.task->comm : "nobody")
			TH_LOG("seed %u, behind %s", seed, victim->process.leader.comm);
	}
	why_free(&why);
	graph_free(&graph);
	return nr;
}

static size_t count_roots(void)
{
	unsigned int roots = 0;

	for (const struct actor *actor = actors; actor < actors + NR_TASKS; actor++)
		if (actor->blocker)
			roots |= BIT(root_of(actor)->tid - 100);
	return __builtin_popcount(roots);
}

TEST(each_root_is_one_cause_and_no_culprit_waits)
{
	for (unsigned int seed = 1; seed <= NR_SEEDS; seed++) {
		make_forest(seed);
		EXPECT_EQ(count_roots(), check(_metadata, seed, NULL, 0))
			TH_LOG("seed %u", seed);
	}
}

TEST(no_filter_on_the_victim_changes_the_root)
{
	for (unsigned int seed = 1; seed <= NR_SEEDS; seed++) {
		make_forest(seed);
		for (const struct actor *actor = actors; actor < actors + NR_TASKS; actor++)
			EXPECT_EQ(!!actor->blocker, check(_metadata, seed, actor, 0))
				TH_LOG("seed %u", seed);
	}
}

TEST(roots_survive_folding)
{
	for (unsigned int seed = 1; seed <= 3; seed++) {
		make_forest(seed);
		EXPECT_EQ(count_roots(), check(_metadata, seed, NULL, 5000));
	}
}

TEST_HARNESS_MAIN
