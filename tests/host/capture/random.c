// SPDX-License-Identifier: GPL-2.0
/* Seeded random batches survive being written and read, whole or cut at any byte. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <kselftest_harness.h>

#include "capture/capture.h"
#include "describe.h"
#include "model/intern.h"
#include "model/stats.h"
#include "model/subject.h"

#define NR_BATCHES 6

static struct arena arena;

/* Of any width, so that both ends of the range come up. */
static uint64_t any(void)
{
	return ((uint64_t)mrand48() << 32 ^ (uint32_t)mrand48()) >> lrand48() % 64;
}

static char *any_name(size_t limit)
{
	char *name = arena_alloc(&arena, limit + 1);

	for (size_t i = lrand48() % (limit + 1); i--;)
		name[i] = 1 + lrand48() % 255;
	return name;
}

static const struct stack *any_stack(void)
{
	const struct symbol *frames[3];
	size_t nr = lrand48() % 4;

	for (size_t i = 0; i < nr; i++)
		frames[i] = symbol_intern(&(struct symbol){
			.name = any_name(8), .offset = any(), .size = any(), .address = any(),
		});
	return nr ? stack_intern(frames, nr) : NULL;
}

static void any_row(struct row *row)
{
	struct process *process = arena_alloc(&arena, sizeof(*process));
	struct lock lock = { .id = any(), .address = any() };

	*process = (struct process){ { .tid = any(), .start = any() }, any(), any_name(40), false };
	memcpy(process->leader.comm, any_name(COMM_SIZE - 1), COMM_SIZE);
	row->subject = (struct subject){
		.type = lrand48() % LOCKMOD_NR_TYPES,
		.stack = any_stack(),
		.process = process,
		.thread = &process->leader,
		.lock = arena_memdup(&arena, &lock, sizeof(lock)),
	};
	for (int i = lrand48() % 4; i >= 0; i--) {
		uint64_t time = any();
		struct stats wait = { 1, time, time, time, .spin = any() % 2 * time };

		wait.aborted = lrand48() % 2;
		wait.buckets[bucket_of(time)] = 1;
		stats_add(&row->stats, &wait);
	}
}

struct recording {
	int fd;
	char *text;			/* the description of all batches */
	size_t len;
	size_t text_end[NR_BATCHES];	/* of each batch */
	off_t file_end[NR_BATCHES];
};

static int record(struct recording *recording, long seed, size_t max_rows, bool gzip)
{
	FILE *text = open_memstream(&recording->text, &recording->len), *file;
	struct capture_writer *writer;
	int error;

	srand48(seed);
	recording->fd = memfd_create("capture", 0);
	file = fdopen(dup(recording->fd), "w");
	writer = capture_writer_open(file, gzip);
	for (int i = 0; i < NR_BATCHES; i++) {
		size_t nr = lrand48() % (max_rows + 1);
		struct row *rows = arena_alloc(&arena, nr * sizeof(*rows));
		struct window window = { .end = any(), .wall = any(), .rows = rows, .nr_rows = nr };
		struct batch batch = { .origin = &(struct origin){}, .window = &window };

		for (size_t j = 0; j < nr; j++)
			any_row(&rows[j]);
		capture_write(writer, &batch);
		describe_batch(text, &batch);
		recording->text_end[i] = ftell(text);
		recording->file_end[i] = lseek(recording->fd, 0, SEEK_CUR);
	}
	error = capture_writer_close(writer);
	fclose(file);
	fclose(text);
	return error;
}

static struct source *open_descriptor(int fd)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return capture_open(path, NULL);
}

/* Returns how many batches were read, or -1 for an error or for other contents. */
static int replay(const struct recording *recording)
{
	struct source *source = open_descriptor(recording->fd);
	struct batch batch;
	char *text;
	int nr = 0, status;
	size_t len;
	FILE *out = open_memstream(&text, &len);

	for (; (status = source->next(source, &batch)) > 0; nr++)
		describe_batch(out, &batch);
	source->close(source);
	fclose(out);
	if (status || len != (nr ? recording->text_end[nr - 1] : 0) ||
	    memcmp(text, recording->text, len))
		nr = -1;
	free(text);
	return nr;
}

TEST(round_trip)
{
	for (long seed = 0; seed < 16; seed++) {
		struct recording recording;

		ASSERT_EQ(0, record(&recording, seed, 300, seed % 2));
		ASSERT_EQ(NR_BATCHES, replay(&recording)) TH_LOG("seed %ld", seed);
		free(recording.text);
	}
}

TEST(cut_at_every_byte)
{
	/* Each cut gives a warning. */
	dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
	for (int gzip = 0; gzip < 2; gzip++) {
		struct recording recording;
		int whole = NR_BATCHES;

		ASSERT_EQ(0, record(&recording, 1, 1, gzip));
		for (off_t size = lseek(recording.fd, 0, SEEK_END); size >= recording.file_end[0];
		     size--) {
			int nr;

			ASSERT_EQ(0, ftruncate(recording.fd, size));
			whole -= size < recording.file_end[whole - 1];
			nr = replay(&recording);
			/* A commit is whole before its newline, or the end of a gzip flush. */
			ASSERT_GE(nr, whole);
			ASSERT_LE(nr, whole + (whole < NR_BATCHES &&
					       recording.file_end[whole] - size < 12));
		}
		free(recording.text);
	}
}

TEST(inconsistent_rows_are_mended_or_left_out)
{
	struct row rows[200] = { { .kind = LOCKMOD_ROW_THREAD, .stats.count = 1 } };
	struct window window = { .rows = rows, .nr_rows = ARRAY_SIZE(rows) };
	struct batch batch = { .origin = &(struct origin){}, .window = &window };
	FILE *file = tmpfile();
	struct capture_writer *writer = capture_writer_open(file, false);
	struct source *source;

	for (size_t i = 1; i < ARRAY_SIZE(rows); i++) {
		rows[i].kind = LOCKMOD_ROW_LOCK;
		rows[i].stats =
			(struct stats){ any() | 1, any(), any(), any(), any(), .aborted = any() };
		for (int j = 0; j < LOCKMOD_NR_BUCKETS; j++)
			rows[i].stats.buckets[j] = lrand48() % 8 ? 0 : any();
	}
	ASSERT_EQ(0, capture_write(writer, &batch));
	ASSERT_EQ(0, capture_writer_close(writer));

	source = open_descriptor(fileno(file));
	ASSERT_EQ(1, source->next(source, &batch)) TH_LOG("%s", source->error);
	ASSERT_EQ(ARRAY_SIZE(rows) - 1, batch.window->nr_rows);
	for (size_t i = 1; i < ARRAY_SIZE(rows); i++) {
		EXPECT_EQ(rows[i].stats.count, batch.window->rows[i - 1].stats.count);
		EXPECT_EQ(rows[i].stats.time, batch.window->rows[i - 1].stats.time);
	}
	source->close(source);
	fclose(file);
}

TEST(a_closed_pipe_is_an_error)
{
	struct batch batch = { .origin = &(struct origin){}, .window = &(struct window){} };
	struct capture_writer *writer;
	FILE *file;
	int ends[2];

	signal(SIGPIPE, SIG_IGN);
	ASSERT_EQ(0, pipe(ends));
	file = fdopen(ends[1], "w");
	writer = capture_writer_open(file, false);
	EXPECT_EQ(0, capture_write(writer, &batch));
	close(ends[0]);
	EXPECT_EQ(-EPIPE, capture_write(writer, &batch));
	EXPECT_EQ(-EPIPE, capture_writer_close(writer));
	fclose(file);
}

TEST_HARNESS_MAIN
