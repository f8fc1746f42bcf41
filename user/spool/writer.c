// SPDX-License-Identifier: GPL-2.0
/*
 * Each file is made in memory, and stays there until all of it is on the disk. So reading the
 * module never waits for the disk, and a write that failed can be repeated.
 */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "model/label.h"
#include "model/subject.h"
#include "spool/spool.h"
#include "spool/store.h"
#include "util/msg.h"
#include "util/units.h"

#define MAX_BACKLOG	(UINT64_C(32) << 20)
#define SYNC_DELAY	NSEC_PER_SEC
#define NEWSWORTHY_SLEEP (250 * NSEC_PER_MSEC)
/* A hang of this many tasks has an onset of its own, even if a few were stuck before. */
#define CROWD		64

struct part {
	struct part *next;
	const struct origin *origin;
	uint64_t wall;
	struct capture_writer *capture;	/* NULL once it is finished */
	struct buffer bytes;
};

struct spool_writer {
	struct store store;
	struct resume resume;
	struct part *oldest, *newest;
	struct part *onset;		/* where the present hang began, if that is still in memory */
	size_t nr_hung;			/* the tasks in that hang */
	FILE *scratch;			/* in memory; zlib writes one batch at a time there */
	uint64_t backlog;		/* the size of the finished parts */
	bool abandoned;			/* the store's open file is that of a part that is gone */
	uint64_t sync_at;		/* UINT64_MAX if nothing is worth it */
	int error;			/* of the last flush */
	bool dropped;			/* a part, and that has not been noted yet */
};

struct spool_writer *spool_writer_open(const char *path, uint64_t limit)
{
	struct spool_writer *writer;
	struct store store;
	int error = store_open(&store, path, limit);

	if (error == -EWOULDBLOCK)
		die("%s: another lockmod-read is spooling there", path);
	if (error)
		die("cannot spool in %s: %s", path, strerror(-error));
	/* A limit on the size of files is one more way for a disk to be full. */
	signal(SIGXFSZ, SIG_IGN);
	writer = xcalloc(1, sizeof(*writer));
	writer->store = store;
	writer->scratch = fdopen(memfd_create("lockmod-spool", MFD_CLOEXEC), "w");
	if (!writer->scratch)
		die("cannot spool in %s: %s", path, strerror(errno));
	writer->sync_at = UINT64_MAX;
	resume_find(&writer->resume, store.dir, &store.list);
	return writer;
}

static void begin_part(struct spool_writer *writer, const struct batch *batch)
{
	struct part *part = xcalloc(1, sizeof(*part));

	part->origin = batch->origin;
	part->wall = batch_reading(batch).wall;
	part->capture = capture_writer_open(writer->scratch, true);
	*(writer->oldest ? &writer->newest->next : &writer->oldest) = part;
	writer->newest = part;
}

/* Moves what was just compressed to the newest part. @error is that of the compression. */
static void take_scratch(struct spool_writer *writer, int error)
{
	int fd = fileno(writer->scratch);
	off_t size = lseek(fd, 0, SEEK_CUR);
	char chunk[1 << 14];
	ssize_t got;

	if (error)
		note("warning: one window or snapshot is left out: %s", strerror(-error));
	for (off_t at = 0; !error && (got = pread(fd, chunk, min_u64(sizeof(chunk), size - at), at)) > 0;
	     at += got)
		buffer_add(&writer->newest->bytes, chunk, got);
	lseek(fd, 0, SEEK_SET);
}

static void finish_part(struct spool_writer *writer)
{
	struct part *part = writer->newest;

	if (!part || !part->capture)
		return;
	/* After an error the file stops at its last whole batch, which a reader copes with. */
	take_scratch(writer, capture_writer_close(part->capture));
	part->capture = NULL;
	writer->backlog += part->bytes.len;
}

/* @link is that to the oldest part, or to any other but the newest. */
static void free_part(struct spool_writer *writer, struct part **link)
{
	struct part *part = *link;

	writer->abandoned |= part == writer->oldest;
	*link = part->next;
	if (!writer->oldest)
		writer->newest = NULL;
	if (writer->onset == part)
		writer->onset = NULL;
	writer->backlog -= part->bytes.len;
	buffer_free(&part->bytes);
	free(part);
}

/* A task that was stuck before the module was loaded has no onset to keep. */
static void track_hang(struct spool_writer *writer, const struct snapshot *snapshot)
{
	size_t nr = 0;

	for_each_wait(wait, snapshot)
		nr += wait_is_long(wait) && !wait->before_load;
	if (!nr) {
		writer->onset = NULL;
		writer->store.onset = 0;
	} else if (!writer->nr_hung || (nr >= CROWD && writer->nr_hung < CROWD)) {
		writer->onset = writer->newest;
	}
	/* A crowd that merely wavers is still the same one. */
	if (nr >= CROWD || nr < CROWD / 4 || !writer->nr_hung)
		writer->nr_hung = nr;
}

/* While the disk takes nothing, the oldest data goes, but not the onset of a hang. */
static void limit_backlog(struct spool_writer *writer)
{
	while (writer->backlog > min_u64(writer->store.limit, MAX_BACKLOG)) {
		struct part **link = writer->oldest == writer->onset ? &writer->onset->next :
								       &writer->oldest;

		if (!*link || *link == writer->newest)
			break;
		free_part(writer, link);
		writer->dropped = true;
	}
}

/* Each sync makes short sleeps and I/O of its own, which must not call for the next. */
static bool is_news(const struct row *row)
{
	enum lockmod_measure measure = lockmod_rows[row->kind].measure;

	if (measure == LOCKMOD_MEASURE_SLEEPS)
		return row->stats.time >= NEWSWORTHY_SLEEP && !task_is_own(row->subject.thread);
	return lockmod_measure_is_of_locks(measure);
}

/* A machine in a hang may be reset at any moment. Time that merely passes is no news. */
static uint64_t sync_deadline(const struct batch *batch)
{
	const struct snapshot *snapshot = batch->snapshot;
	bool has_news = false;

	for (size_t i = 0; !snapshot && i < batch->window->nr_rows; i++)
		has_news |= is_news(&batch->window->rows[i]);
	if (snapshot && snapshot_has_long_wait(snapshot))
		return 0;
	for (size_t i = 0; snapshot && i < snapshot->nr_waits; i++)
		has_news |= snapshot->waits[i].ended;
	return has_news ? clock_ns(CLOCK_MONOTONIC) + SYNC_DELAY : UINT64_MAX;
}

void spool_add(struct spool_writer *writer, const struct batch *whole)
{
	struct batch batch = *whole;
	int error;

	if (!resume_apply(&writer->resume, &batch))
		return;
	if (writer->newest && writer->newest->origin != batch.origin)
		finish_part(writer);
	if (!writer->newest || !writer->newest->capture)
		begin_part(writer, &batch);
	error = capture_write(writer->newest->capture, &batch);
	if (!error)
		take_scratch(writer, 0);
	if (error || writer->newest->bytes.len >= writer->store.file_size)
		finish_part(writer);
	writer->sync_at = min_u64(writer->sync_at, sync_deadline(&batch));
	if (batch.snapshot)
		track_hang(writer, batch.snapshot);
	limit_backlog(writer);
}

static int write_parts(struct spool_writer *writer)
{
	bool sync = clock_ns(CLOCK_MONOTONIC) >= writer->sync_at;
	struct part *part;

	while ((part = writer->oldest)) {
		int error;

		if (writer->abandoned)
			store_finish(&writer->store);
		writer->abandoned = false;
		error = store_write(&writer->store, part->wall, part->bytes.data, part->bytes.len,
				    sync || !part->capture);
		if (error == -E2BIG && !part->capture)
			note("warning: one window or snapshot is larger than --spool-size, and is left out");
		else if (error)
			return error;
		else if (part == writer->onset)
			writer->store.onset = writer->store.number;
		if (part->capture)
			break;
		free_part(writer, &writer->oldest);
	}
	if (sync)
		writer->sync_at = UINT64_MAX;
	return 0;
}

void spool_flush(struct spool_writer *writer)
{
	const char *path = writer->store.path;
	int error = write_parts(writer);

	if (error && error != writer->error)
		note("cannot write in %s: %s; the newest data waits in memory", path, strerror(-error));
	if (!error && writer->error)
		note("%s can be written again", path);
	writer->error = error;
	if (!error && writer->dropped) {
		note("warning: the oldest of the data that waited for the disk was dropped");
		writer->dropped = false;
	}
	if (writer->resume.lost)
		note("warning: the module has merged the end of %s with later waits, which are left out",
		     path);
	writer->resume.lost = false;
}

int spool_writer_close(struct spool_writer *writer)
{
	int error;

	finish_part(writer);
	spool_flush(writer);
	error = writer->error;
	while (writer->oldest)
		free_part(writer, &writer->oldest);
	store_close(&writer->store);
	fclose(writer->scratch);
	resume_free(&writer->resume);
	free(writer);
	return error;
}
