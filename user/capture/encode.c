// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>

#include "capture/check.h"
#include "capture/encode.h"
#include "model/names.h"
#include "model/origin.h"
#include "model/stats.h"
#include "model/subject.h"
#include "util/msg.h"

/* A list goes on in a new line once its line is this long. */
#define LINE_TARGET 4096

static void put_fields(struct encoder *encoder, struct json_writer *json, const struct member *fields,
		       const void *object);
static void put_packed(struct encoder *encoder, struct buffer *out, const struct member *fields,
		       const void *object);

static void refuse(struct encoder *encoder, const char *what, const char *problem)
{
	if (problem && !encoder->error) {
		note("cannot save %s: %s", what, problem);
		encoder->error = -EINVAL;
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
static void append_entry(struct encoder *encoder, enum list id)
{
	struct encoded_list *list = &encoder->lists[id];

	if (++list->nr > CAPTURE_MAX_ENTRIES ||
	    list->entry.text.len > CAPTURE_MAX_LINE - 2 * LINE_TARGET)
		refuse(encoder, schema_lists[id].name, "they are too large for the format");
	if (list->lines.text.len == list->line) {
		open_record(&list->lines, schema_lists[id].name);
		put_integer(&list->lines, "from", list->nr, VALUE_COUNT);
		jw_open(&list->lines, "list", '[');
	}
	buffer_add(jw_member(&list->lines, NULL), list->entry.text.data, list->entry.text.len);
	if (list->lines.text.len - list->line >= LINE_TARGET)
		end_line(list);
}

static void put_object(struct encoder *encoder, struct json_writer *json, const struct member *fields,
		       const void *object)
{
	jw_open(json, NULL, '{');
	put_fields(encoder, json, fields, object);
	jw_close(json, '}');
}

static void encode_entry(struct encoder *encoder, enum list id, const void *object)
{
	struct json_writer *json = &encoder->lists[id].entry;

	json->text.len = 0;
	if (schema_lists[id].packed)
		put_packed(encoder, &json->text, schema_lists[id].fields, object);
	else
		put_object(encoder, json, schema_lists[id].fields, object);
}

/* Defines @object if it is new. Symbols and stacks are interned; the rest go by their text. */
static size_t number_of(struct encoder *encoder, enum list id, const void *object)
{
	struct encoded_list *list = &encoder->lists[id];
	struct map_entry *known;

	if (!object)
		return 0;
	if (id < FIRST_BATCH_LIST) {
		known = map_entry(&list->numbers, &object, sizeof(object));
		if (!known->value) {
			refuse(encoder, schema_lists[id].name, check_entry(id, object));
			pin(&encoder->pins, object);
			encode_entry(encoder, id, object);
		}
	} else {
		encode_entry(encoder, id, object);
		known = map_entry(&list->numbers, list->entry.text.data, list->entry.text.len);
	}
	if (!known->value) {
		append_entry(encoder, id);
		known->value = (void *)list->nr;
	}
	return (size_t)known->value;
}

static uint64_t integer_of(struct encoder *encoder, const struct member *field, const void *member)
{
	switch (field->type) {
	case VALUE_BOOL:
		return *(const bool *)member;
	case VALUE_U32:
	case VALUE_WORD:
		return *(const uint32_t *)member;
	case VALUE_REF:
		return number_of(encoder, field->list, *(const void *const *)member);
	default:
		return *(const uint64_t *)member;
	}
}

static void put_frames(struct encoder *encoder, struct json_writer *json, const struct member *field,
		       const struct stack *stack)
{
	if (!stack)
		return;
	if (stack->nr > CAPTURE_MAX_FRAMES)
		refuse(encoder, "a stack", "it has too many frames");
	jw_open(json, field->key, '[');
	for (size_t i = 0; i < stack->nr; i++) {
		const struct symbol *frame = stack->frames[i];

		if (field->type == VALUE_ANCHORS)
			put_object(encoder, json, schema_lists[LIST_SYMBOLS].fields, frame);
		else
			jw_number(json, NULL, number_of(encoder, LIST_SYMBOLS, frame));
	}
	jw_close(json, ']');
}

static void put_lines(struct encoder *encoder, struct json_writer *json, const char *key,
		      const struct symbol *symbol)
{
	if (!symbol->nr_lines)
		return;
	jw_open(json, key, '[');
	for (size_t i = 0; i < symbol->nr_lines; i++)
		put_object(encoder, json, schema_line, &symbol->lines[i]);
	jw_close(json, ']');
}

static void put_bits(struct json_writer *json, const struct member *field, unsigned int bits)
{
	if (field->type == VALUE_TYPES && bits == owner_types())
		return;
	jw_open(json, field->key, '[');
	for (unsigned int i = 0; i < field->words->nr; i++)
		if (bits & BIT(i))
			jw_string(json, NULL, field->words->name(i));
	jw_close(json, ']');
}

static void put_enum(struct json_writer *json, const struct member *field, unsigned int value)
{
	if (!field->words->optional || (value && value != field->implied))
		put_name(json, field->key, field->words->name(value), CAPTURE_MAX_NAME);
}

static void put_counters(struct json_writer *json, const char *key, const uint64_t *counters)
{
	jw_open(json, key, '{');
	for (int i = 0; i < LOCKMOD_NR_COUNTERS; i++)
		put_integer(json, counter_name(i), counters[i], VALUE_U64);
	jw_close(json, '}');
}

static void put_field(struct encoder *encoder, struct json_writer *json, const struct member *field,
		      const void *member)
{
	const char *key = field->key;

	switch (field->type) {
	case VALUE_U32:
	case VALUE_COUNT:
	case VALUE_U64:
	case VALUE_HEX:
	case VALUE_REF:
		put_integer(json, key, integer_of(encoder, field, member), field->type);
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
		put_enum(json, field, integer_of(encoder, field, member));
		break;
	case VALUE_BITS:
	case VALUE_TYPES:
		put_bits(json, field, *(const unsigned int *)member);
		break;
	case VALUE_COUNTERS:
		put_counters(json, key, member);
		break;
	case VALUE_FRAMES:
		put_frames(encoder, json, field, member);
		break;
	case VALUE_ANCHORS:
		put_frames(encoder, json, field, *(const struct stack *const *)member);
		break;
	case VALUE_LINES:
		put_lines(encoder, json, key, member);
		break;
	case VALUE_COMM:
	case VALUE_HISTOGRAM:
		/* Only packed entries have these. */
		break;
	}
}

static void put_fields(struct encoder *encoder, struct json_writer *json, const struct member *fields,
		       const void *object)
{
	for (const struct member *field = fields; field->key; field++)
		put_field(encoder, json, field, (const char *)object + field->offset);
}

/* Returns false, and writes nothing, for a field that is zero, false or NULL. */
static bool put_column(struct encoder *encoder, struct buffer *out, const struct member *field,
		       const void *member)
{
	const char *name = NULL;
	uint64_t number = 0;

	if (field->type == VALUE_COMM)
		name = *(const char *)member ? member : NULL;
	else if (field->type == VALUE_NAME)
		name = *(const char *const *)member;
	else
		number = integer_of(encoder, field, member);

	if (name && !strcmp(name, "-"))
		buffer_puts(out, "%2d");
	else if (name)
		put_bytes(out, name, field->type == VALUE_COMM ? COMM_SIZE - 1 : CAPTURE_MAX_NAME);
	else if (number)
		put_digits(out, number, field->type);
	return name || number;
}

static void put_packed(struct encoder *encoder, struct buffer *out, const struct member *fields,
		       const void *object)
{
	size_t end = out->len + 1;

	for (const struct member *field = fields; field->key; field++) {
		buffer_putc(out, field == fields ? '"' : ' ');
		if (put_column(encoder, out, field, (const char *)object + field->offset))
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

static void encode_row(struct encoder *encoder, const struct row *row)
{
	struct buffer *out = &encoder->lists[LIST_ROWS].entry.text;
	uint64_t numbers[ROW_COLUMNS];
	int nr = 0;

	for (int i = 0; i < ROW_COLUMNS; i++) {
		const void *member = (const char *)row + schema_row[i].offset;

		numbers[i] = integer_of(encoder, &schema_row[i], member);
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
static void encode_list(struct encoder *encoder, enum list id, const void *entries, size_t nr)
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
			if (!encoder->warned)
				note("warning: some %s are not saved; the first because %s",
				     schema_lists[id].name, problem);
			encoder->warned = true;
			continue;
		}
		if (id == LIST_ROWS)
			encode_row(encoder, entry);
		else
			encode_entry(encoder, id, entry);
		append_entry(encoder, id);
	}
}

static void forget_lists(struct encoder *encoder, enum list first)
{
	for (enum list id = first; id < NR_LISTS; id++) {
		map_clear(&encoder->lists[id].numbers);
		encoder->lists[id].nr = 0;
	}
}

static void encode_header(struct encoder *encoder, const struct origin *origin)
{
	struct json_writer *json = &encoder->json;

	encoder->origin = origin;
	forget_lists(encoder, 0);
	unpin_all(&encoder->pins);
	open_record(json, "header");
	put_name(json, "format", CAPTURE_FORMAT, CAPTURE_MAX_NAME);
	put_integer(json, "version", CAPTURE_VERSION, VALUE_COUNT);
	put_fields(encoder, json, schema_origin, origin);
	jw_open(json, "bucket_bounds", '[');
	for (int i = 0; i < LOCKMOD_NR_BUCKETS - 1; i++)
		jw_number(json, NULL, bucket_end(i));
	buffer_puts(&json->text, "]}\n");
}

static void encode_commit(struct encoder *encoder)
{
	struct json_writer *json = &encoder->json;

	for (enum list id = 0; id < NR_LISTS; id++) {
		struct encoded_list *list = &encoder->lists[id];

		end_line(list);
		buffer_add(&json->text, list->lines.text.data, list->lines.text.len);
		list->lines.text.len = 0;
		list->line = 0;
	}
	open_record(json, "commit");
	for (enum list id = FIRST_BATCH_LIST; id < NR_LISTS; id++)
		put_integer(json, schema_lists[id].name, encoder->lists[id].nr, VALUE_COUNT);
	buffer_puts(&json->text, "}\n");
	forget_lists(encoder, FIRST_BATCH_LIST);
}

void encode_batch(struct encoder *encoder, const struct batch *batch)
{
	const struct origin *origin = origin_intern(batch->origin);
	const struct snapshot *snapshot = batch->snapshot;
	const struct window *window = batch->window;
	struct json_writer *json = &encoder->json;

	if (origin != encoder->origin ||
	    encoder->lists[LIST_SYMBOLS].nr + encoder->lists[LIST_STACKS].nr > CAPTURE_HEADER_AFTER) {
		if (encoder->origin)
			encode_end(encoder);
		encode_header(encoder, origin);
	}
	if (window) {
		refuse(encoder, "a window", check_window(window));
		open_record(json, "window");
		put_fields(encoder, json, schema_window, window);
		encode_list(encoder, LIST_ROWS, window->rows, window->nr_rows);
	} else {
		open_record(json, "snapshot");
		put_fields(encoder, json, schema_snapshot, snapshot);
		for_each_wait(wait, snapshot)
			encode_list(encoder, schema_wait_lists[wait->class][wait->ended], wait, 1);
		encode_list(encoder, LIST_CALLERS, snapshot->callers, snapshot->nr_callers);
		encode_list(encoder, LIST_SUSPECTS, snapshot->suspects, snapshot->nr_suspects);
	}
	buffer_puts(&json->text, "}\n");
	encode_commit(encoder);
}

void encode_end(struct encoder *encoder)
{
	if (!encoder->origin)
		encode_header(encoder, origin_intern(&(struct origin){}));
	open_record(&encoder->json, "end");
	buffer_puts(&encoder->json.text, "}\n");
}

void encoder_free(struct encoder *encoder)
{
	for (enum list id = 0; id < NR_LISTS; id++) {
		buffer_free(&encoder->lists[id].lines.text);
		buffer_free(&encoder->lists[id].entry.text);
		map_free(&encoder->lists[id].numbers);
	}
	unpin_all(&encoder->pins);
	buffer_free(&encoder->json.text);
}
