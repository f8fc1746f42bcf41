// SPDX-License-Identifier: GPL-2.0
/* Reads a capture: the order of its records, and what to do when it is cut or damaged. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tar.h>
#include <unistd.h>

#include "capture/capture.h"
#include "capture/decode.h"
#include "model/stats.h"
#include "model/subject.h"
#include "util/file.h"
#include "util/msg.h"
#include "util/units.h"

#define NOT_A_CAPTURE "this is not a lockmod capture; 'lockmod-read record' makes one"
#define TAR_MAGIC_AT 257

enum state {
	AT_START,
	BETWEEN_BATCHES,
	IN_WINDOW,
	IN_SNAPSHOT,
	AFTER_END,
};

enum mode {
	READ_CAPTURE,
	READ_PART,	/* a file of a spool */
	READ_TIMES,	/* batches without their lists, and no warnings: the real pass gives those */
};

struct reader {
	struct source source;
	char *name;
	enum mode mode;
	bool done;
	struct time_filter *filter;	/* or NULL */
	bool skipping;			/* the filter does not want this batch */
	enum state state;
	struct lines lines;
	json_tokener *tokener;
	struct decoder decoder;
	const struct origin *origin;
	struct batch batch;		/* points to one of the next two */
	struct window window;
	struct snapshot snapshot;
	struct wait *waits;		/* of the snapshot */
	size_t nr_skipped_rows;
};

static int fail(struct reader *reader, const char *message)
{
	char *error = reader->source.error;
	size_t size = sizeof(reader->source.error);
	/* A long path loses its start, so that the line and the cause always fit. */
	const char *name = reader->name + sub_sat(strlen(reader->name), 200);

	if (reader->lines.number)
		snprintf(error, size, "%.200s:%lu: %.256s", name, reader->lines.number, message);
	else
		snprintf(error, size, "%.200s: %.256s", name, message);
	return -1;
}

static json_object *parse_line(struct reader *reader, const char *line, size_t len)
{
	enum json_tokener_error error;
	json_object *record;

	reader->decoder.file_size = reader->lines.bytes_read;
	json_tokener_reset(reader->tokener);
	record = json_tokener_parse_ex(reader->tokener, line, len);
	error = json_tokener_get_error(reader->tokener);
	if (error == json_tokener_error_depth)
		fail_in(&reader->decoder, "nested deeper than the limit of %d", CAPTURE_MAX_DEPTH);
	else if (error == json_tokener_continue)
		fail_in(&reader->decoder, "damaged: the line stops in the middle of its record");
	else if (error != json_tokener_success)
		fail_in(&reader->decoder, "damaged JSON at byte %zu: %s",
			json_tokener_get_parse_end(reader->tokener) + 1,
			json_tokener_error_desc(error));
	else if (json_tokener_get_parse_end(reader->tokener) != len)
		fail_in(&reader->decoder, "damaged: something follows the record");
	else if (!json_object_is_type(json_object_object_get(record, "record"), json_type_string))
		fail_in(&reader->decoder, "damaged: not an object with a \"record\"");
	else
		return record;
	json_object_put(record);
	return NULL;
}

static bool has_our_buckets(json_object *header)
{
	json_object *bounds = json_object_object_get(header, "bucket_bounds");

	if (!json_object_is_type(bounds, json_type_array) ||
	    json_object_array_length(bounds) != LOCKMOD_NR_BUCKETS - 1)
		return false;
	for (int i = 0; i < LOCKMOD_NR_BUCKETS - 1; i++)
		if (json_object_get_uint64(json_object_array_get_idx(bounds, i)) != bucket_end(i))
			return false;
	return true;
}

static void warn_cut(const struct reader *reader)
{
	if (reader->mode != READ_TIMES)
		note("%s:%lu: warning: the capture is cut short; only its whole windows are used",
		     reader->name, reader->lines.number);
}

static int read_header(struct reader *reader, json_object *record)
{
	struct decoder *decoder = &reader->decoder;
	const char *format = json_object_get_string(json_object_object_get(record, "format"));
	struct origin origin = {};
	uint64_t version;

	if (!format || strcmp(format, CAPTURE_FORMAT))
		return fail_in(decoder, NOT_A_CAPTURE);
	if (decode_integer(decoder, record, "version", &version))
		return -1;
	if (!version)
		return fail_in(decoder, "the header has no version");
	if (version > CAPTURE_VERSION)
		return fail_in(decoder, "capture format version %" PRIu64 " needs a newer lockmod-read; this one reads version %d",
			       version, CAPTURE_VERSION);
	if (!has_our_buckets(record))
		return fail_in(decoder, "bucket_bounds: not those of format version 1");
	if (reader->state != AT_START && reader->state != AFTER_END)
		warn_cut(reader);

	decoder_reset(decoder, 0);
	if (decode_fields(decoder, record, schema_origin, &origin))
		return -1;
	reader->origin = origin_intern(&origin);
	reader->state = BETWEEN_BATCHES;
	return 0;
}

/* Reads the record that begins a window or a snapshot. */
static int begin_batch(struct reader *reader, json_object *record, enum state state)
{
	struct decoder *decoder = &reader->decoder;
	struct time_filter *filter = reader->filter;
	const char *problem = NULL;

	reader->state = state;
	reader->batch = (struct batch){ .origin = reader->origin };
	if (state == IN_WINDOW) {
		reader->window = (struct window){};
		reader->batch.window = &reader->window;
		if (decode_fields(decoder, record, schema_window, &reader->window))
			return -1;
		problem = check_window(&reader->window);
	} else {
		reader->snapshot = (struct snapshot){};
		reader->batch.snapshot = &reader->snapshot;
		if (decode_fields(decoder, record, schema_snapshot, &reader->snapshot))
			return -1;
	}
	reader->skipping = filter && !filter->wants(filter, origin_boot(reader->origin),
						    batch_reading(&reader->batch));
	return problem ? fail_in(decoder, "window: %s", problem) : 0;
}

/* The lists from this one on are not decoded. */
static enum list first_skipped(const struct reader *reader)
{
	if (reader->mode == READ_TIMES)
		return LIST_SYMBOLS;
	return reader->skipping ? FIRST_BATCH_LIST : NR_LISTS;
}

static void gather_waits(struct reader *reader)
{
	size_t nr = 0;

	for (enum wait_class class = 0; class < NR_WAIT_CLASSES; class++) {
		for (int ended = 0; ended < 2; ended++) {
			const struct decoded_list *list =
				&reader->decoder.lists[schema_wait_lists[class][ended]];

			for (size_t i = 0; i < list->nr; i++) {
				struct wait *wait = array_push(reader->waits, nr);

				*wait = ((const struct wait *)list->items)[i];
				wait->class = class;
				wait->ended = ended;
			}
		}
	}
	reader->snapshot.waits = reader->waits;
	reader->snapshot.nr_waits = nr;
}

static int read_commit(struct reader *reader, json_object *record, struct batch *batch)
{
	struct decoder *decoder = &reader->decoder;
	const struct decoded_list *lists = decoder->lists;

	reader->state = BETWEEN_BATCHES;
	if (reader->skipping) {
		decoder_reset(decoder, FIRST_BATCH_LIST);
		return 0;
	}
	for (enum list id = FIRST_BATCH_LIST; id < first_skipped(reader); id++) {
		size_t found = lists[id].nr + lists[id].nr_skipped;
		uint64_t promised;

		if (decode_integer(decoder, record, schema_lists[id].name, &promised))
			return -1;
		if (promised != found)
			return fail_in(decoder, "the commit counts %" PRIu64 " %s, but %zu came: a line is missing",
				       promised, schema_lists[id].name, found);
	}

	*batch = reader->batch;
	if (batch->window) {
		reader->window.rows = lists[LIST_ROWS].items;
		reader->window.nr_rows = lists[LIST_ROWS].nr;
		reader->nr_skipped_rows += lists[LIST_ROWS].nr_skipped;
	} else {
		gather_waits(reader);
		reader->snapshot.callers = lists[LIST_CALLERS].items;
		reader->snapshot.nr_callers = lists[LIST_CALLERS].nr;
		reader->snapshot.workloads = lists[LIST_WORKLOADS].items;
		reader->snapshot.nr_workloads = lists[LIST_WORKLOADS].nr;
		reader->snapshot.suspects = lists[LIST_SUSPECTS].items;
		reader->snapshot.nr_suspects = lists[LIST_SUSPECTS].nr;
		reader->snapshot.running = lists[LIST_RUNNING].items;
		reader->snapshot.nr_running = lists[LIST_RUNNING].nr;
		reader->snapshot.facts = lists[LIST_FACTS].items;
		reader->snapshot.nr_facts = lists[LIST_FACTS].nr;
	}
	return 1;
}

static bool list_fits(enum list id, enum state state)
{
	if (id < FIRST_BATCH_LIST)
		return state != AFTER_END;
	if (id < LIST_ROWS)
		return state == IN_WINDOW || state == IN_SNAPSHOT;
	return state == (id == LIST_ROWS ? IN_WINDOW : IN_SNAPSHOT);
}

static bool in_batch(const struct reader *reader)
{
	return reader->state == IN_WINDOW || reader->state == IN_SNAPSHOT;
}

static int unexpected(struct reader *reader, const char *kind)
{
	return fail_in(&reader->decoder, "\"%s\" is out of place: a line is missing or repeated",
		       kind);
}

/* Returns 1 if the record completes @batch. */
static int read_record(struct reader *reader, json_object *record, struct batch *batch)
{
	const char *kind = json_object_get_string(json_object_object_get(record, "record"));
	bool between = reader->state == BETWEEN_BATCHES;

	if (!strcmp(kind, "header"))
		return read_header(reader, record);
	if (reader->state == AT_START)
		return fail_in(&reader->decoder, "the capture's header is missing");
	if (!strcmp(kind, "window"))
		return between ? begin_batch(reader, record, IN_WINDOW) : unexpected(reader, kind);
	if (!strcmp(kind, "snapshot"))
		return between ? begin_batch(reader, record, IN_SNAPSHOT) : unexpected(reader, kind);
	if (!strcmp(kind, "commit"))
		return in_batch(reader) ? read_commit(reader, record, batch) : unexpected(reader, kind);
	if (!strcmp(kind, "end")) {
		reader->state = AFTER_END;
		return between ? 0 : unexpected(reader, kind);
	}
	for (enum list id = 0; id < first_skipped(reader); id++)
		if (!strcmp(kind, schema_lists[id].name))
			return list_fits(id, reader->state) ?
				       decode_list(&reader->decoder, record, id) :
				       unexpected(reader, kind);
	return 0;
}

static int finish(struct reader *reader, bool cut)
{
	if (reader->state == AT_START)
		return fail(reader, cut ? "the capture is cut short inside its header" :
					  "it is empty, so it is not a lockmod capture");
	if (reader->mode == READ_PART ? reader->lines.unterminated || in_batch(reader) :
					cut || reader->state != AFTER_END)
		warn_cut(reader);
	if (reader->nr_skipped_rows)
		note("%s: warning: left out %s of a kind that needs a newer lockmod-read",
		     reader->name,
		     count_text(&reader->decoder.arena, reader->nr_skipped_rows, "row"));
	reader->done = true;
	return 0;
}

static int bad_line(struct reader *reader, const char *line, size_t len)
{
	static const char start[] = "{\"record\":\"header\"";

	if (reader->state == AT_START && len > TAR_MAGIC_AT + strlen(TMAGIC) &&
	    !memcmp(line + TAR_MAGIC_AT, TMAGIC, strlen(TMAGIC)))
		return fail(reader, "this is a tar archive; unpack it, and give -i the capture or the spool's directory");
	if (reader->state == AT_START && memcmp(line, start, min_u64(len, strlen(start))))
		return fail(reader, NOT_A_CAPTURE);
	/* After a crash, a file can end in zeroes. */
	if (reader->lines.unterminated &&
	    (json_tokener_get_error(reader->tokener) == json_tokener_continue || !line[len - 1]))
		return finish(reader, true);
	if (memmem(line, len, "}\r{", 3))
		return fail(reader, "lines end in a bare CR; convert it with: tr '\\r' '\\n'");
	return fail(reader, reader->decoder.error);
}

/* Whether @line is a list from @first on, spelt as the writer does. It saves parsing the line. */
static bool is_list_line(const char *line, size_t len, enum list first)
{
	static const char start[] = "{\"record\":\"";
	const char *name = line + strlen(start), *end;

	if (len <= strlen(start) || memcmp(line, start, strlen(start)))
		return false;
	end = memchr(name, '"', len - strlen(start));
	for (enum list id = first; end && id < NR_LISTS; id++)
		if (strlen(schema_lists[id].name) == (size_t)(end - name) &&
		    !memcmp(schema_lists[id].name, name, end - name))
			return true;
	return false;
}

static int reader_next(struct source *source, struct batch *batch)
{
	struct reader *reader = container_of(source, struct reader, source);
	int status;

	if (source->error[0])
		return -1;
	if (reader->done)
		return 0;
	if (!reader->lines.again)
		decoder_reset(&reader->decoder, FIRST_BATCH_LIST);
	do {
		json_object *record;
		const char *line;
		size_t len;

		status = lines_next(&reader->lines, &line, &len);
		if (reader->lines.again) {
			batch->retry = (struct retry){ reader->lines.fd, UINT64_MAX };
			return SOURCE_AGAIN;
		}
		if (status < 0)
			return fail(reader, reader->lines.error);
		if (!status)
			return finish(reader, reader->lines.cut);
		status = 0;
		if (is_list_line(line, len, first_skipped(reader)))
			continue;
		record = parse_line(reader, line, len);
		if (!record)
			return bad_line(reader, line, len);
		status = read_record(reader, record, batch);
		json_object_put(record);
	} while (!status);
	return status < 0 ? fail(reader, reader->decoder.error) : 1;
}

static void reader_close(struct source *source)
{
	struct reader *reader = container_of(source, struct reader, source);

	if (reader->tokener)
		json_tokener_free(reader->tokener);
	decoder_free(&reader->decoder);
	lines_uninit(&reader->lines);
	free(reader->waits);
	free(reader->name);
	free(reader);
}

/* If @fd is -1, the cause is in errno. */
static struct reader *reader_new(int fd, const char *name, enum mode mode)
{
	int error = fd < 0 ? errno : 0;
	struct reader *reader = xcalloc(1, sizeof(*reader));

	reader->source.next = reader_next;
	reader->source.close = reader_close;
	reader->name = xstrdup(name);
	reader->mode = mode;
	reader->tokener = json_tokener_new_ex(CAPTURE_MAX_DEPTH);
	lines_init(&reader->lines, fd);
	if (error || !reader->tokener)
		fail(reader, strerror(error ?: ENOMEM));
	else
		json_tokener_set_flags(reader->tokener, JSON_TOKENER_STRICT);
	return reader;
}

struct source *capture_open_part(int fd, const char *name, struct time_filter *filter)
{
	struct reader *reader = reader_new(fd, name, READ_PART);

	reader->filter = filter;
	return &reader->source;
}

void capture_find_ends(int fd, struct clocks *clocks)
{
	struct source *source = &reader_new(fd, "", READ_TIMES)->source;
	struct batch batch;

	while (reader_next(source, &batch) > 0)
		clocks_add(clocks, origin_boot(batch.origin), batch_reading(&batch));
	reader_close(source);
}

const char *capture_find_first(int fd, struct reading *first)
{
	struct source *source = &reader_new(fd, "", READ_TIMES)->source;
	const char *boot = NULL;
	struct batch batch;

	if (reader_next(source, &batch) > 0) {
		boot = origin_boot(batch.origin);
		*first = batch_reading(&batch);
	}
	reader_close(source);
	return boot;
}

/* Finds the ends before the first line is read. A pipe is copied to a temporary file for that. */
static int look_ahead(struct lines *lines, struct clocks *clocks)
{
	off_t start = lseek(lines->fd, 0, SEEK_CUR);
	int copy;

	if (start < 0) {
		start = 0;
		lines->fd = copy_to_temporary(lines->fd, lines->error, sizeof(lines->error));
		if (lines->fd < 0)
			return -1;
	}
	copy = fcntl(lines->fd, F_DUPFD_CLOEXEC, 0);
	if (copy >= 0)
		capture_find_ends(copy, clocks);
	if (copy < 0 || lseek(lines->fd, start, SEEK_SET) < 0)
		return fail_in(lines, "%s", strerror(errno));
	return 0;
}

struct source *capture_open_fd(int fd, const char *name, struct clocks *clocks)
{
	struct reader *reader = reader_new(fd, name, READ_CAPTURE);
	struct source *source = &reader->source;

	if (clocks && !source->error[0] && look_ahead(&reader->lines, clocks))
		fail(reader, reader->lines.error);
	reader->lines.nonblocking = true;
	/* Concatenated captures can overlap just as separate ones do. */
	return capture_merge(&source, 1);
}

struct source *capture_open(const char *path, struct clocks *clocks)
{
	if (!strcmp(path, "-"))
		return capture_open_fd(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "standard input", clocks);
	return capture_open_fd(open(path, O_RDONLY | O_CLOEXEC), path, clocks);
}

bool capture_recognise(const char *path)
{
	struct lines lines;
	struct stat info;
	const char *line;
	size_t len;
	bool found;

	if (stat(path, &info) || !S_ISREG(info.st_mode) || !info.st_size)
		return false;
	lines_init(&lines, open(path, O_RDONLY | O_CLOEXEC));
	/* A capture is private, so one that somebody else made is known only by its name. */
	if (lines.fd < 0)
		found = strstr(path, ".data");
	else
		found = lines_next(&lines, &line, &len) > 0 && *line == '{' &&
			memmem(line, len, CAPTURE_FORMAT, strlen(CAPTURE_FORMAT));
	lines_uninit(&lines);
	return found;
}
