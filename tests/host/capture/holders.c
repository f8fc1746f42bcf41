// SPDX-License-Identifier: GPL-2.0
/* Holders, objects, suspects and sleeps survive saving, copying and merging, but not redaction. */
#include <kselftest_harness.h>

#include "capture/capture.h"
#include "describe.h"
#include "model/intern.h"
#include "model/subject.h"

static const struct task waiter = { 11, 10, .comm = "secret waiter" };
static const struct task other = { 21, 20, .comm = "secret holder" };
static const struct process process = {
	{ 20, 20, .comm = "secret" }, 7, "/secret", .parent_tgid = 1, .parent_comm = "secret parent"
};

static const struct lock_object object = {
	5, "/secret/a b", "ext4", "secret-0", 131, true, 20, "secret owner", "/secret/memory"
};

static const struct lock lock = { .id = 9, .class = "i_rwsem", .object = &object };
static const struct sched_state throttled = { LOCKMOD_RUN_THROTTLED, true, 1, 49, 3 };

static const struct stack *stack_of(const char *name)
{
	const struct symbol *frame = symbol_intern(&(struct symbol){ name, .address = 0xdead });

	return stack_intern(&frame, 1);
}

static struct subject behind(enum lockmod_type type, enum lockmod_evidence evidence)
{
	return (struct subject){
		type, stack_of("wait"), &process, &waiter, &lock,
		.holder = { LOCKMOD_REASON_TASK, &other, stack_of("hold"), evidence, stack_of("take"),
			    .process = &process, .sched.state = LOCKMOD_RUN_IO },
	};
}

static char *describe(const struct batch *batches, size_t nr)
{
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	for (size_t i = 0; i < nr; i++) {
		describe_origin(out, batches[i].origin);
		describe_batch(out, &batches[i]);
	}
	fclose(out);
	return text;
}

/* Returns a capture, and its description in @text. */
static FILE *record(char **text)
{
	struct stats blame = { .time = 90, .samples = 3, .hold_time = 60, .hold_max = 25 };
	struct subject handover = behind(LOCKMOD_TYPE_MUTEX, 0), asleep = { .process = &process };
	struct row rows[] = {
		{ LOCKMOD_ROW_BLAME, behind(LOCKMOD_TYPE_MUTEX, LOCKMOD_EVIDENCE_OWNER), blame },
		{ LOCKMOD_ROW_BLAME, behind(LOCKMOD_TYPE_SPINLOCK, LOCKMOD_EVIDENCE_QUEUE), blame },
		{ LOCKMOD_ROW_BLAME, handover, blame },
		{ LOCKMOD_ROW_SPINNING, { LOCKMOD_TYPE_MUTEX, stack_of("spin"), &process },
		  { .count = 4, .time = 40, .samples = 4 } },
	};
	struct wait waits[] = {
		{ behind(LOCKMOD_TYPE_RWSEM_WRITE, LOCKMOD_EVIDENCE_RELEASE), .sched = throttled },
		{ handover },
		{ asleep, WAIT_SLEEP, .serial = 3 },
		{ behind(0, 0), WAIT_SLEEP, true, .serial = 1 },
		{ asleep, WAIT_SLEEP, true, .serial = 3 },
	};
	struct suspect suspect = {
		behind(LOCKMOD_TYPE_RWSEM_WRITE, LOCKMOD_EVIDENCE_LIKELY), LOCKMOD_CLUE_OBJECT, 'D'
	};
	struct snapshot snapshot = {
		.waits = waits, .nr_waits = ARRAY_SIZE(waits), .suspects = &suspect, .nr_suspects = 1,
		.has_suspects = true, .has_blocked = true, .has_sleeps = true,
		.serials[WAIT_SLEEP] = { 3, 1 },
	};
	const struct origin *origin = origin_intern(&(struct origin){
		.sleep_min = 100, .tick = 4, .blamed_types = BIT(LOCKMOD_TYPE_SPINLOCK),
	});
	struct batch batches[] = {
		{ origin, .window = &(struct window){ 1, 1, .rows = rows, .nr_rows = 4 } },
		{ origin, .snapshot = &snapshot },
	};
	FILE *file = tmpfile();
	struct capture_writer *writer = capture_writer_open(file, false);

	rows[2].subject.holder =
		(struct holder){ LOCKMOD_REASON_HANDOVER, .next = &other, .process = &process };
	suspect.subject =
		(struct subject){ suspect.subject.type, .lock = &lock, .holder = suspect.subject.holder };
	waits[1].subject.holder = rows[2].subject.holder;
	waits[1].subject.holder.sched = throttled;
	waits[4].subject.thread = &waiter;
	waits[4].subject.holder = (struct holder){ LOCKMOD_REASON_INTERRUPT, NULL, stack_of("irq") };
	waits[2].subject = waits[4].subject;
	capture_write(writer, &batches[0]);
	capture_write(writer, &batches[1]);
	capture_writer_close(writer);
	*text = describe(batches, 2);
	return file;
}

static struct source *open_file(FILE *file)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fileno(file));
	return capture_open(path, NULL);
}

/* Describes copies of the batches, once their source is gone and all else is freed. */
static char *drain(struct source *source)
{
	struct batch_store store = {};
	struct batch batches[4];
	size_t nr = 0;
	char *text;

	while (source->next(source, &batches[nr]) > 0)
		batch_copy(&store, &batches[nr++]);
	source->close(source);
	intern_collect();
	text = describe(batches, nr);
	batch_store_free(&store);
	return text;
}

static int count(const char *text, const char *word)
{
	int nr = 0;

	for (; (text = strstr(text, word)); text++)
		nr++;
	return nr;
}

FIXTURE(capture) {
	char *written, *read;
	FILE *file;
};

FIXTURE_SETUP(capture)
{
	self->file = record(&self->written);
}

FIXTURE_TEARDOWN(capture)
{
	fclose(self->file);
	free(self->written);
	free(self->read);
}

TEST_F(capture, round_trip)
{
	self->read = drain(open_file(self->file));
	EXPECT_STREQ(self->written, self->read);
}

TEST_F(capture, redaction_leaves_no_name_or_address)
{
	self->read = drain(redact_source(open_file(self->file)));
	EXPECT_EQ(NULL, strstr(self->read, "secret"));
	EXPECT_EQ(NULL, strstr(self->read, "dead"));
	EXPECT_EQ(count(self->written, "\n"), count(self->read, "\n"));
}

TEST_F(capture, repeated_sleeps_count_once)
{
	struct source *sources[] = { open_file(self->file), open_file(self->file) };

	self->read = drain(capture_merge(sources, 2));
	EXPECT_EQ(2, count(self->read, "  sleep serial"));
	EXPECT_EQ(2, count(self->read, "  blocked serial"));
}

TEST_HARNESS_MAIN
