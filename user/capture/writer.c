// SPDX-License-Identifier: GPL-2.0
/* Turns the model into the lines of a capture. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "capture/capture.h"
#include "capture/schema.h"
#include "model/names.h"
#include "model/stats.h"
#include "model/subject.h"
#include "util/json_writer.h"
#include "util/msg.h"
#include "util/output.h"

/* A list goes on in a new line once its line is this long. */
#define LINE_TARGET 4096

struct encoded_list {
	struct json_writer lines;	/* those that are not in the output yet */
	size_t line;			/* where the last of them starts */
	struct json_writer entry;	/* the one being encoded */
	struct map numbers;		/* of the entries that can be referred to */
	size_t nr;
};

struct capture_writer {
	FILE *out;
	gzFile gzip;			/* NULL for plain text */
	struct json_writer json;	/* what put_encoded() will write */
	int error;			/* -errno once something could not be encoded or written */
	bool warned;
	const struct origin *origin;
	struct encoded_list lists[NR_LISTS];
	struct pins pins;		/* the symbols and stacks that have numbers */
};

static void put_fields(struct capture_writer *writer, struct json_writer *json,
		       const struct member *fields, const void *object);
static void put_packed(struct capture_writer *writer, struct buffer *out,
		       const struct member *fields, const void *object);

static void refuse(struct capture_writer *writer, const char *what, const char *problem)
{
	if (problem && !writer->error) {
		note("cannot save %s: %s", what, problem);
		writer->error = -EINVAL;
	}
}

static void open_record(struct json_writer *json, const char *kind)
{
	jw_open(json, NULL, '{');
	jw_string(json, "record", kind);
}

static void put_digits(struct buffer *out, uint64_t value, enum value_type type)
{
	buffer_puts(out, type == VALUE_HEX ? "0x" : "");
	buffer_put_number(out, value, type == VALUE_HEX ? 16 : 10);
}

static void put_integer(struct json_writer *json, const char *key, uint64_t value,
			enum value_type type)
{
	if (!value)
		return;
	if (type != VALUE_U64 && type != VALUE_HEX && value <= CAPTURE_MAX_NUMBER) {
		jw_number(json, key, value);
		return;
	}
	jw_open(json, key, '"');
	put_digits(&json->text, value, type);
	jw_close(json, '"');
}

static void put_bytes(struct buffer *out, const char *name, size_t limit)
{
	for (size_t i = 0; i < limit && name[i]; i++) {
		unsigned char c = name[i];

		if (c <= ' ' || c > '~' || c == '%') {
			buffer_puts(out, c < 0x10 ? "%0" : "%");
			buffer_put_number(out, c, 16);
			continue;
		}
		if (c == '"' || c == '\\')
			buffer_putc(out, '\\');
		buffer_putc(out, c);
	}
}

static void put_name(struct json_writer *json, const char *key, const char *name, size_t limit)
{
	if (!name)
		return;
	jw_open(json, key, '"');
	put_bytes(&json->text, name, limit);
	jw_close(json, '"');
}

static void end_line(struct encoded_list *list)
{
	if (list->lines.text.len > list->line)
		buffer_puts(&list->lines.text, "]}\n");
	list->line = list->lines.text.len;
}

/* Adds the entry that was last encoded to its list. */
static void append_entry(struct capture_writer *writer, enum list id)
{
	struct encoded_list *list = &writer->lists[id];

	if (++list->nr > CAPTURE_MAX_ENTRIES ||
	    list->entry.text.len > CAPTURE_MAX_LINE - 2 * LINE_TARGET)
		refuse(writer, schema_lists[id].name, "they are too large for the format");
	if (list->lines.text.len == list->line) {
		open_record(&list->lines, schema_lists[id].name);
		put_integer(&list->lines, "from", list->nr, VALUE_COUNT);
		jw_open(&list->lines, "list", '[');
	}
	buffer_add(jw_member(&list->lines, NULL), list->entry.text.data, list->entry.text.len);
	if (list->lines.text.len - list->line >= LINE_TARGET)
		end_line(list);
}

static void put_object(struct capture_writer *writer, struct json_writer *json,
		       const struct member *fields, const void *object)
{
	jw_open(json, NULL, '{');
	put_fields(writer, json, fields, object);
	jw_close(json, '}');
}

static void encode_entry(struct capture_writer *writer, enum list id, const void *object)
{
	struct json_writer *json = &writer->lists[id].entry;

	json->text.len = 0;
	if (schema_lists[id].packed)
		put_packed(writer, &json->text, schema_lists[id].fields, object);
	else
		put_object(writer, json, schema_lists[id].fields, object);
}

/* Defines @object if it is new. Symbols and stacks are interned; the rest go by their text. */
static size_t number_of(struct capture_writer *writer, enum list id, const void *object)
{
	struct encoded_list *list = &writer->lists[id];
	struct map_entry *known;

	if (!object)
		return 0;
	if (id < FIRST_BATCH_LIST) {
		known = map_entry(&list->numbers, &object, sizeof(object));
		if (!known->value) {
			refuse(writer, schema_lists[id].name, check_entry(id, object));
			pin(&writer->pins, object);
			encode_entry(writer, id, object);
		}
	} else {
		encode_entry(writer, id, object);
		known = map_entry(&list->numbers, list->entry.text.data, list->entry.text.len);
	}
	if (!known->value) {
		append_entry(writer, id);
		known->value = (void *)list->nr;
	}
	return (size_t)known->value;
}

static uint64_t integer_of(struct capture_writer *writer, const struct member *field,
			   const void *member)
{
	switch (field->type) {
	case VALUE_BOOL:
		return *(const bool *)member;
	case VALUE_U32:
	case VALUE_WORD:
		return *(const uint32_t *)member;
	case VALUE_REF:
		return number_of(writer, field->list, *(const void *const *)member);
	default:
		return *(const uint64_t *)member;
	}
}

static void put_frames(struct capture_writer *writer, struct json_writer *json,
		       const struct member *field, const struct stack *stack)
{
	if (!stack)
		return;
	if (stack->nr > CAPTURE_MAX_FRAMES)
		refuse(writer, "a stack", "it has too many frames");
	jw_open(json, field->key, '[');
	pointers_for_each(frame, stack->frames, stack->nr) {
		if (field->type == VALUE_ANCHORS)
			put_object(writer, json, schema_lists[LIST_SYMBOLS].fields, frame);
		else
			jw_number(json, NULL, number_of(writer, LIST_SYMBOLS, frame));
	}
	jw_close(json, ']');
}

static void put_lines(struct capture_writer *writer, struct json_writer *json, const char *key,
		      const struct symbol *symbol)
{
	if (!symbol->nr_lines)
		return;
	jw_open(json, key, '[');
	for (size_t i = 0; i < symbol->nr_lines; i++)
		put_object(writer, json, schema_line, &symbol->lines[i]);
	jw_close(json, ']');
}

static void put_bits(struct json_writer *json, const struct member *field, unsigned int bits)
{
	if (field->type == VALUE_TYPES ? bits == owner_types() : field->words->optional && !bits)
		return;
	jw_open(json, field->key, '[');
	for (unsigned int i = 0; i < field->words->nr; i++)
		if (bits & BIT(i))
			jw_string(json, NULL, field->words->name(i));
	jw_close(json, ']');
}

static void put_field(struct capture_writer *writer, struct json_writer *json,
		      const struct member *field, const void *member)
{
	const char *key = field->key;
	unsigned int value;

	switch (field->type) {
	case VALUE_U32:
	case VALUE_COUNT:
	case VALUE_U64:
	case VALUE_HEX:
	case VALUE_REF:
		put_integer(json, key, integer_of(writer, field, member), field->type);
		break;
	case VALUE_BOOL:
		if (*(const bool *)member)
			jw_bool(json, key, true);
		break;
	case VALUE_STATE:
		put_name(json, key, *(const char *)member ? member : NULL, 1);
		break;
	case VALUE_NAME:
		put_name(json, key, *(const char *const *)member, CAPTURE_MAX_NAME);
		break;
	case VALUE_BUILD_ID:
		put_name(json, key, *(const char *const *)member, CAPTURE_MAX_BUILD_ID);
		break;
	case VALUE_WORD:
		value = integer_of(writer, field, member);
		if (!field->words->optional || (value && value != field->implied))
			put_name(json, key, field->words->name(value), CAPTURE_MAX_NAME);
		break;
	case VALUE_BITS:
	case VALUE_TYPES:
		put_bits(json, field, *(const unsigned int *)member);
		break;
	case VALUE_COUNTERS:
		jw_open(json, key, '{');
		for (int i = 0; i < LOCKMOD_NR_COUNTERS; i++)
			put_integer(json, counter_name(i), ((const uint64_t *)member)[i], VALUE_U64);
		jw_close(json, '}');
		break;
	case VALUE_FRAMES:
		put_frames(writer, json, field, member);
		break;
	case VALUE_ANCHORS:
		put_frames(writer, json, field, *(const struct stack *const *)member);
		break;
	case VALUE_LINES:
		put_lines(writer, json, key, member);
		break;
	case VALUE_COMM:
	case VALUE_HISTOGRAM:
		/* Only packed entries have these. */
		break;
	}
}

static void put_fields(struct capture_writer *writer, struct json_writer *json,
		       const struct member *fields, const void *object)
{
	for (const struct member *field = fields; field->key; field++)
		put_field(writer, json, field, (const char *)object + field->offset);
}

/* Returns false, and writes nothing, for a field that is zero, false or NULL. */
static bool put_column(struct capture_writer *writer, struct buffer *out,
		       const struct member *field, const void *member)
{
	const char *name = NULL;
	uint64_t number = 0;

	if (field->type == VALUE_COMM)
		name = *(const char *)member ? member : NULL;
	else if (field->type == VALUE_NAME)
		name = *(const char *const *)member;
	else
		number = integer_of(writer, field, member);

	if (name && !strcmp(name, "-"))
		buffer_puts(out, "%2d");
	else if (name)
		put_bytes(out, name, field->type == VALUE_COMM ? COMM_SIZE - 1 : CAPTURE_MAX_NAME);
	else if (number)
		put_digits(out, number, field->type);
	return name || number;
}

static void put_packed(struct capture_writer *writer, struct buffer *out,
		       const struct member *fields, const void *object)
{
	size_t end = out->len + 1;

	for (const struct member *field = fields; field->key; field++) {
		buffer_putc(out, field == fields ? '"' : ' ');
		if (put_column(writer, out, field, (const char *)object + field->offset))
			end = out->len;
		else
			buffer_putc(out, '-');
	}
	out->len = end;
	buffer_putc(out, '"');
}

static void put_histogram(struct buffer *out, const struct stats *stats)
{
	unsigned int first = bucket_of(stats->min), end = LOCKMOD_NR_BUCKETS;

	while (end > first && !stats->buckets[end - 1])
		end--;
	if (end <= first + 1) {
		buffer_putc(out, '-');
		return;
	}
	for (unsigned int i = first; i < end; i++) {
		if (i > first)
			buffer_putc(out, ',');
		buffer_put_number(out, stats->buckets[i], 10);
	}
}

/* Whether @row cannot stop before this column, because a reader would assume another value. */
static bool is_needed(const struct row *row, const void *member, uint64_t number)
{
	const struct stats *stats = &row->stats;

	if (member == stats->buckets)
		return stats->count != 1 || stats->min != stats->time || stats->max != stats->time;
	if (member == &stats->count || member == &stats->min || member == &stats->max)
		return false;
	if (member == &row->subject.holder.evidence)
		return number && number != LOCKMOD_EVIDENCE_OWNER;
	return number;
}

static void encode_row(struct capture_writer *writer, const struct row *row)
{
	struct buffer *out = &writer->lists[LIST_ROWS].entry.text;
	uint64_t numbers[ROW_COLUMNS];
	int nr = 0;

	for (int i = 0; i < ROW_COLUMNS; i++) {
		const void *member = (const char *)row + schema_row[i].offset;

		numbers[i] = integer_of(writer, &schema_row[i], member);
		if (i < ROW_MIN_COLUMNS || is_needed(row, member, numbers[i]))
			nr = i + 1;
	}
	out->len = 0;
	for (int i = 0; i < nr; i++) {
		buffer_putc(out, i ? ' ' : '"');
		if (schema_row[i].words)
			buffer_puts(out, schema_row[i].words->name(numbers[i]));
		else if (schema_row[i].type == VALUE_HISTOGRAM)
			put_histogram(out, &row->stats);
		else
			buffer_put_number(out, numbers[i], 10);
	}
	buffer_putc(out, '"');
}

/* One bad entry must not cost the recording of an incident. */
static void encode_list(struct capture_writer *writer, enum list id, const void *entries, size_t nr)
{
	for (size_t i = 0; i < nr; i++) {
		const void *entry = (const char *)entries + i * schema_lists[id].size;
		const char *problem = check_entry(id, entry);
		struct row mended;

		if (problem && id == LIST_ROWS) {
			mended = *(const struct row *)entry;
			row_mend(&mended);
			entry = &mended;
			problem = check_entry(id, entry);
		}
		if (problem) {
			if (!writer->warned)
				note("warning: some %s are not saved; the first because %s",
				     schema_lists[id].name, problem);
			writer->warned = true;
			continue;
		}
		if (id == LIST_ROWS)
			encode_row(writer, entry);
		else
			encode_entry(writer, id, entry);
		append_entry(writer, id);
	}
}

static void forget_lists(struct capture_writer *writer, enum list first)
{
	for (enum list id = first; id < NR_LISTS; id++) {
		map_clear(&writer->lists[id].numbers);
		writer->lists[id].nr = 0;
	}
}

static void encode_header(struct capture_writer *writer, const struct origin *origin)
{
	struct json_writer *json = &writer->json;

	writer->origin = origin;
	forget_lists(writer, 0);
	unpin_all(&writer->pins);
	open_record(json, "header");
	put_name(json, "format", CAPTURE_FORMAT, CAPTURE_MAX_NAME);
	put_integer(json, "version", CAPTURE_VERSION, VALUE_COUNT);
	put_fields(writer, json, schema_origin, origin);
	jw_open(json, "bucket_bounds", '[');
	for (int i = 0; i < LOCKMOD_NR_BUCKETS - 1; i++)
		jw_number(json, NULL, bucket_end(i));
	buffer_puts(&json->text, "]}\n");
}

static void encode_commit(struct capture_writer *writer)
{
	struct json_writer *json = &writer->json;

	for (enum list id = 0; id < NR_LISTS; id++) {
		struct encoded_list *list = &writer->lists[id];

		end_line(list);
		buffer_add(&json->text, list->lines.text.data, list->lines.text.len);
		list->lines.text.len = 0;
		list->line = 0;
	}
	open_record(json, "commit");
	for (enum list id = FIRST_BATCH_LIST; id < NR_LISTS; id++)
		put_integer(json, schema_lists[id].name, writer->lists[id].nr, VALUE_COUNT);
	buffer_puts(&json->text, "}\n");
	forget_lists(writer, FIRST_BATCH_LIST);
}

static void encode_end(struct capture_writer *writer)
{
	open_record(&writer->json, "end");
	buffer_puts(&writer->json.text, "}\n");
}

static bool put_text(struct capture_writer *writer, const struct buffer *text, int flush)
{
	if (writer->gzip)
		return gzfwrite(text->data, 1, text->len, writer->gzip) == text->len &&
		       gzflush(writer->gzip, flush) == Z_OK;
	return fwrite(text->data, 1, text->len, writer->out) == text->len && !fflush(writer->out);
}

static int put_encoded(struct capture_writer *writer, int flush)
{
	errno = 0;
	if (!writer->error && !put_text(writer, &writer->json.text, flush))
		writer->error = errno ? -errno : -EIO;
	writer->json.text.len = 0;
	return writer->error;
}

struct capture_writer *capture_writer_open(FILE *out, bool gzip)
{
	struct capture_writer *writer = xcalloc(1, sizeof(*writer));

	writer->out = out;
	writer->gzip = gzip ? gzip_open(out) : NULL;
	return writer;
}

int capture_write(struct capture_writer *writer, const struct batch *batch)
{
	const struct origin *origin = origin_intern(batch->origin);
	const struct snapshot *snapshot = batch->snapshot;
	const struct window *window = batch->window;
	struct json_writer *json = &writer->json;

	if (writer->error)
		return writer->error;
	if (origin != writer->origin ||
	    writer->lists[LIST_SYMBOLS].nr + writer->lists[LIST_STACKS].nr > CAPTURE_HEADER_AFTER) {
		if (writer->origin)
			encode_end(writer);
		encode_header(writer, origin);
	}
	if (window) {
		refuse(writer, "a window", check_window(window));
		open_record(json, "window");
		put_fields(writer, json, schema_window, window);
		encode_list(writer, LIST_ROWS, window->rows, window->nr_rows);
	} else {
		open_record(json, "snapshot");
		put_fields(writer, json, schema_snapshot, snapshot);
		for_each_wait(wait, snapshot)
			encode_list(writer, schema_wait_lists[wait->class][wait->ended], wait, 1);
		encode_list(writer, LIST_CALLERS, snapshot->callers, snapshot->nr_callers);
		encode_list(writer, LIST_WORKLOADS, snapshot->workloads, snapshot->nr_workloads);
		encode_list(writer, LIST_SUSPECTS, snapshot->suspects, snapshot->nr_suspects);
		encode_list(writer, LIST_RUNNING, snapshot->running, snapshot->nr_running);
		encode_list(writer, LIST_FACTS, snapshot->facts, snapshot->nr_facts);
	}
	buffer_puts(&json->text, "}\n");
	encode_commit(writer);
	return put_encoded(writer, Z_SYNC_FLUSH);
}

int capture_writer_close(struct capture_writer *writer)
{
	int error;

	if (!writer->origin)
		encode_header(writer, origin_intern(&(struct origin){}));
	encode_end(writer);
	error = put_encoded(writer, Z_FINISH);
	if (writer->gzip && gzclose(writer->gzip) != Z_OK && !error)
		error = -errno;

	for (enum list id = 0; id < NR_LISTS; id++) {
		buffer_free(&writer->lists[id].lines.text);
		buffer_free(&writer->lists[id].entry.text);
		map_free(&writer->lists[id].numbers);
	}
	unpin_all(&writer->pins);
	buffer_free(&writer->json.text);
	free(writer);
	return error;
}
