// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "capture/decode.h"
#include "model/fact.h"
#include "model/names.h"
#include "model/stats.h"
#include "util/msg.h"

#define HEX_DIGITS	"0123456789abcdef"
#define NOT_AN_INTEGER	"not an unsigned 64-bit integer"

union entry {
	struct symbol symbol;
	struct stack stack;
	struct task task;
	struct process process;
	struct lock lock;
	struct lock_object object;
	struct row row;
	struct wait wait;
	struct suspect suspect;
	struct caller_total caller;
	struct workload_total workload;
	struct fact fact;
};

static int decode_entry(struct decoder *decoder, json_object *json, enum list id,
			union entry *entry);

static unsigned int digit_value(char c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	c |= 'a' - 'A';
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : 16;
}

/* Reads digits, and returns what follows them; or NULL if there are none, or too many. */
static const char *scan_u64(const char *text, unsigned int base, uint64_t *value)
{
	const char *at = text;
	unsigned int digit;
	uint64_t sum = 0;

	for (; (digit = digit_value(*at)) < base; at++)
		if (__builtin_mul_overflow(sum, base, &sum) ||
		    __builtin_add_overflow(sum, digit, &sum))
			return NULL;
	*value = sum;
	return at == text ? NULL : at;
}

static const char *scan_integer(const char *text, uint64_t *value)
{
	if (text[0] == '0' && text[1] == 'x')
		return scan_u64(text + 2, 16, value);
	return scan_u64(text, 10, value);
}

static const char *get_string(struct decoder *decoder, json_object *json)
{
	const char *text;

	if (!json_object_is_type(json, json_type_string)) {
		fail_in(decoder, "not a string");
		return NULL;
	}
	text = json_object_get_string(json);
	if (strlen(text) != (size_t)json_object_get_string_len(json)) {
		fail_in(decoder, "it has a NUL byte");
		return NULL;
	}
	return text;
}

static int get_u64(struct decoder *decoder, json_object *json, uint64_t *value)
{
	const char *text;

	if (json_object_is_type(json, json_type_int)) {
		*value = json_object_get_int64(json);
		if (*value > CAPTURE_MAX_NUMBER)
			return fail_in(decoder, "negative, or too large for a JSON number");
		return 0;
	}
	text = get_string(decoder, json);
	if (text)
		text = scan_integer(text, value);
	return text && !*text ? 0 : fail_in(decoder, NOT_AN_INTEGER);
}

int decode_integer(struct decoder *decoder, json_object *object, const char *key, uint64_t *value)
{
	json_object *json = json_object_object_get(object, key);

	*value = 0;
	if (json && get_u64(decoder, json, value))
		return fail_in(decoder, "%s: %s", key, decoder->error);
	return 0;
}

/* @name has room for @limit bytes and a NUL. */
static int unescape(struct decoder *decoder, const char *text, const char *end, char *name,
		    size_t limit)
{
	size_t len = 0;

	for (; text < end; text++) {
		unsigned char c = *text;

		if (c == '%') {
			if (digit_value(text[1]) > 15 || digit_value(text[2]) > 15)
				return fail_in(decoder, "no two hexadecimal digits after a %%");
			c = digit_value(text[1]) << 4 | digit_value(text[2]);
			text += 2;
		}
		if (!c)
			return fail_in(decoder, "it has a NUL byte");
		if (len == limit)
			return fail_in(decoder, "longer than the limit of %zu bytes", limit);
		name[len++] = c;
	}
	name[len] = '\0';
	return 0;
}

static int keep_name(struct decoder *decoder, const char *text, const char *end,
		     enum value_type type, const char **kept)
{
	char name[CAPTURE_MAX_NAME + 1];

	if (unescape(decoder, text, end, name,
		     type == VALUE_BUILD_ID ? CAPTURE_MAX_BUILD_ID : CAPTURE_MAX_NAME))
		return -1;
	if (type == VALUE_BUILD_ID && name[strspn(name, HEX_DIGITS)])
		return fail_in(decoder, "not lower-case hexadecimal");
	*kept = arena_strdup(&decoder->arena, name);
	decoder->memory += strlen(name);
	return 0;
}

static int set_state(struct decoder *decoder, const char *text, const char *end, char *state)
{
	char name[2];

	if (unescape(decoder, text, end, name, 1))
		return -1;
	*state = name[0];
	return *state > ' ' && *state <= '~' ? 0 : fail_in(decoder, "not a printable character");
}

/* Returns words->nr for a word from a later version. */
static unsigned int find_word(const struct vocabulary *words, const char *word, size_t len)
{
	unsigned int value = 0;

	while (value < words->nr && (strncmp(words->name(value), word, len) || words->name(value)[len]))
		value++;
	return value;
}

static unsigned int word_value(const struct vocabulary *words, const char *text, const char *end)
{
	unsigned int value = find_word(words, text, end - text);

	return value < words->nr ? value : words->unknown;
}

/* Returns the length of an array. */
static int get_length(struct decoder *decoder, json_object *json, int limit)
{
	if (!json_object_is_type(json, json_type_array))
		return fail_in(decoder, "not an array");
	if (json_object_array_length(json) > (size_t)limit)
		return fail_in(decoder, "more than the limit of %d", limit);
	return json_object_array_length(json);
}

static int get_bits(struct decoder *decoder, json_object *json, const struct vocabulary *words,
		    unsigned int *bits)
{
	int nr = get_length(decoder, json, CAPTURE_MAX_ENTRIES);

	for (int i = 0; i < nr; i++) {
		const char *word = get_string(decoder, json_object_array_get_idx(json, i));
		unsigned int bit;

		if (!word)
			return -1;
		bit = find_word(words, word, strlen(word));
		if (bit < words->nr)
			*bits |= BIT(bit);
	}
	return nr < 0 ? -1 : 0;
}

static int get_counters(struct decoder *decoder, json_object *json, uint64_t *counters)
{
	if (!json_object_is_type(json, json_type_object))
		return fail_in(decoder, "not an object");
	for (int i = 0; i < LOCKMOD_NR_COUNTERS; i++)
		if (decode_integer(decoder, json, counter_name(i), &counters[i]))
			return -1;
	return 0;
}

/* Finds an entry by its number, or NULL for 0. */
static int decode_ref(struct decoder *decoder, enum list id, uint64_t number, const void **entry)
{
	const struct decoded_list *list = &decoder->lists[id];

	if (number > list->nr)
		return fail_in(decoder, "it refers to number %" PRIu64 " of %zu %s", number,
			       list->nr, schema_lists[id].name);
	*entry = number ? ((const void **)list->items)[number - 1] : NULL;
	return 0;
}

static const struct stack *get_frames(struct decoder *decoder, json_object *json, bool in_place)
{
	const struct symbol *frames[CAPTURE_MAX_FRAMES];
	int nr = get_length(decoder, json, CAPTURE_MAX_FRAMES);

	for (int i = 0; i < nr; i++) {
		json_object *item = json_object_array_get_idx(json, i);
		const void *frame = NULL;
		union entry entry;
		uint64_t number;

		if (in_place ? decode_entry(decoder, item, LIST_SYMBOLS, &entry) :
			       get_u64(decoder, item, &number) ||
			       decode_ref(decoder, LIST_SYMBOLS, number, &frame))
			return NULL;
		frames[i] = in_place ? symbol_intern(&entry.symbol) : frame;
		if (!frames[i]) {
			fail_in(decoder, "there is no symbol 0");
			return NULL;
		}
	}
	if (nr < 0)
		return NULL;
	decoder->memory += nr * sizeof(*frames);
	return stack_intern(frames, nr);
}

static int get_lines(struct decoder *decoder, json_object *json, struct symbol *symbol)
{
	int nr = get_length(decoder, json, CAPTURE_MAX_LINES);
	struct source_line *lines;

	if (nr < 0)
		return -1;
	lines = arena_alloc(&decoder->arena, nr * sizeof(*lines));
	decoder->memory += nr * sizeof(*lines);
	for (int i = 0; i < nr; i++)
		if (decode_fields(decoder, json_object_array_get_idx(json, i), schema_line,
				  &lines[i]))
			return -1;
	symbol->lines = lines;
	symbol->nr_lines = nr;
	return 0;
}

static int set_integer(struct decoder *decoder, uint64_t number, const struct member *field,
		       void *member)
{
	switch (field->type) {
	case VALUE_BOOL:
		*(bool *)member = number;
		return number > 1 ? fail_in(decoder, "neither 0 nor 1") : 0;
	case VALUE_U32:
	case VALUE_WORD:
		*(uint32_t *)member = number;
		return number > UINT32_MAX ? fail_in(decoder, "wider than 32 bits") : 0;
	case VALUE_REF:
		return decode_ref(decoder, field->list, number, member);
	default:
		*(uint64_t *)member = number;
		return 0;
	}
}

/* For a column, or a JSON string, that ends at @end. */
static int set_text(struct decoder *decoder, const char *text, const char *end,
		    const struct member *field, void *member)
{
	uint64_t number = 0;

	if (field->type == VALUE_COMM)
		return unescape(decoder, text, end, member, COMM_SIZE - 1);
	if (field->type == VALUE_NAME || field->type == VALUE_BUILD_ID)
		return keep_name(decoder, text, end, field->type, member);
	if (field->type == VALUE_STATE)
		return set_state(decoder, text, end, member);
	if (field->type == VALUE_WORD)
		number = word_value(field->words, text, end);
	else if (scan_integer(text, &number) != end)
		return fail_in(decoder, NOT_AN_INTEGER);
	return set_integer(decoder, number, field, member);
}

static int get_field(struct decoder *decoder, json_object *json, const struct member *field,
		     void *member)
{
	const struct stack *stack;
	const char *text;
	uint64_t number;

	switch (field->type) {
	case VALUE_U32:
	case VALUE_COUNT:
	case VALUE_U64:
	case VALUE_HEX:
	case VALUE_REF:
		if (get_u64(decoder, json, &number))
			return -1;
		return set_integer(decoder, number, field, member);
	case VALUE_BOOL:
		if (!json_object_is_type(json, json_type_boolean))
			return fail_in(decoder, "neither true nor false");
		*(bool *)member = json_object_get_boolean(json);
		return 0;
	case VALUE_BITS:
	case VALUE_TYPES:
		return get_bits(decoder, json, field->words, member);
	case VALUE_COUNTERS:
		return get_counters(decoder, json, member);
	case VALUE_FRAMES:
		stack = get_frames(decoder, json, false);
		if (stack)
			*(struct stack *)member = *stack;
		return stack ? 0 : -1;
	case VALUE_ANCHORS:
		stack = get_frames(decoder, json, true);
		*(const struct stack **)member = stack;
		return stack ? 0 : -1;
	case VALUE_LINES:
		return get_lines(decoder, json, member);
	default:
		text = get_string(decoder, json);
		return text ? set_text(decoder, text, strchr(text, '\0'), field, member) : -1;
	}
}

static int decode_packed(struct decoder *decoder, const char *text, const struct member *fields,
			 void *out)
{
	if (!*text)
		return 0;
	for (const struct member *field = fields; field->key; field++) {
		const char *end = strchrnul(text, ' ');
		bool absent = text[0] == '-' && end == text + 1;

		if (!absent && set_text(decoder, text, end, field, (char *)out + field->offset))
			return fail_in(decoder, "%s: %s", field->key, decoder->error);
		if (!*end)
			break;
		text = end + 1;
	}
	return 0;
}

int decode_fields(struct decoder *decoder, json_object *object, const struct member *fields,
		  void *out)
{
	if (!json_object_is_type(object, json_type_object))
		return fail_in(decoder, "not an object");
	json_object_object_foreach(object, key, json) {
		const struct member *field = fields;

		while (field->key && strcmp(field->key, key))
			field++;
		if (field->key && json &&
		    get_field(decoder, json, field, (char *)out + field->offset))
			return fail_in(decoder, "%s: %s", key, decoder->error);
	}
	return 0;
}

/* Returns what follows the column, or NULL. */
static const char *scan_histogram(const char *text, uint64_t min, uint64_t *buckets)
{
	for (unsigned int i = bucket_of(min); i < LOCKMOD_NR_BUCKETS; i++) {
		text = scan_u64(text, 10, &buckets[i]);
		if (!text || *text != ',')
			return text;
		text++;
	}
	return NULL;
}

/* Returns 1 for a row of a kind that this version does not know. */
static int decode_row(struct decoder *decoder, const char *text, struct row *row)
{
	struct stats *stats = &row->stats;
	bool has_histogram = false;
	int nr;

	if (!strncmp(text, CAPTURE_OWNERLESS, strlen(CAPTURE_OWNERLESS)))
		text += strlen(CAPTURE_OWNERLESS);
	stats->count = 1;
	for (nr = 0; nr < ROW_COLUMNS && *text; nr++) {
		const struct member *field = &schema_row[nr];
		void *member = (char *)row + field->offset;
		uint64_t number = 0;

		if (field->type == VALUE_HISTOGRAM) {
			has_histogram = *text != '-';
			text = has_histogram ? scan_histogram(text, stats->min, member) : text + 1;
		} else if (field->words) {
			const char *end = strchrnul(text, ' ');

			number = word_value(field->words, text, end);
			text = end > text ? end : NULL;
		} else {
			text = scan_u64(text, 10, &number);
		}
		if (!text || (*text && *text++ != ' '))
			return fail_in(decoder, "column %d is malformed", nr + 1);
		/* check_entry() has the better message for a CPU that is out of range. */
		if (member == &row->subject.cpu)
			number = min_u64(number, UINT32_MAX);
		if (field->type != VALUE_HISTOGRAM && set_integer(decoder, number, field, member))
			return -1;
		if (row->kind == LOCKMOD_NR_ROW_KINDS)
			return 1;
		if (member == &stats->time)
			stats->min = stats->max = number;
	}
	if (nr < ROW_MIN_COLUMNS)
		return fail_in(decoder, "it has %d columns, and needs %d", nr, ROW_MIN_COLUMNS);
	if (!has_histogram)
		stats->buckets[bucket_of(stats->min)] = stats->count;
	row_trim(row);
	return 0;
}

/* NULL if the entries of the list have none. */
static struct subject *subject_of(enum list id, union entry *entry)
{
	if (id < LIST_ROWS || id == LIST_CALLERS || id == LIST_FACTS)
		return NULL;
	if (id == LIST_ROWS)
		return &entry->row.subject;
	if (id == LIST_WORKLOADS)
		return &entry->workload.subject;
	return id == LIST_SUSPECTS ? &entry->suspect.subject : &entry->wait.subject;
}

/* Only a task has evidence, and in a sleep that has ended not even that. */
static void imply_evidence(struct holder *holder, enum list id)
{
	if (holder->reason != LOCKMOD_REASON_TASK || id == LIST_SLEEPS)
		holder->evidence = LOCKMOD_EVIDENCE_NONE;
	else if (!holder->evidence)
		holder->evidence = id == LIST_SUSPECTS ? LOCKMOD_EVIDENCE_LIKELY : LOCKMOD_EVIDENCE_OWNER;
}

static int decode_entry(struct decoder *decoder, json_object *json, enum list id,
			union entry *entry)
{
	const struct list_schema *schema = &schema_lists[id];
	const char *text = schema->packed ? get_string(decoder, json) : "";
	const char *problem;
	int status;

	if (!text)
		return -1;
	memset(entry, 0, schema->size);
	if (id == LIST_ROWS)
		status = decode_row(decoder, text, &entry->row);
	else if (schema->packed)
		status = decode_packed(decoder, text, schema->fields, entry);
	else
		status = decode_fields(decoder, json, schema->fields, entry);
	if (status)
		return status;
	if (subject_of(id, entry))
		imply_evidence(&subject_of(id, entry)->holder, id);
	problem = check_entry(id, entry);
	return problem ? fail_in(decoder, "%s", problem) : 0;
}

static void append(struct decoded_list *list, const void *item, size_t size)
{
	list->items = array_grow(list->items, list->nr, size);
	memcpy((char *)list->items + list->nr++ * size, item, size);
}

static void keep_entry(struct decoder *decoder, enum list id, const union entry *entry)
{
	static const struct symbol *const no_frames[1];
	size_t size = schema_lists[id].size;
	const void *kept;

	if (id >= LIST_ROWS) {
		append(&decoder->lists[id], entry, size);
		return;
	}
	if (id == LIST_SYMBOLS)
		kept = symbol_intern(&entry->symbol);
	else if (id == LIST_STACKS)
		kept = stack_intern(entry->stack.frames ?: no_frames, entry->stack.nr);
	else
		kept = arena_memdup(&decoder->arena, entry, size);
	if (id < FIRST_BATCH_LIST)
		pin(&decoder->pins, kept);
	append(&decoder->lists[id], &kept, sizeof(kept));
}

#define name_size(name) strlen((name) ?: "")

static size_t process_names_size(const struct process *process)
{
	return process ? name_size(process->cgroup) + name_size(process->pod) + name_size(process->container) : 0;
}

/* Many subjects can refer to one long name, and each copy of a subject has its own. */
static size_t names_size(const struct subject *subject)
{
	const struct lock_object *object = subject->lock ? subject->lock->object : NULL;
	size_t size = process_names_size(subject->process) + process_names_size(subject->holder.process);

	if (object)
		size += name_size(object->path) + name_size(object->fs_type) +
			name_size(object->device) + name_size(object->cgroup) + name_size(object->server);
	return size;
}

static int charge_entry(struct decoder *decoder, uint64_t before, enum list id, union entry *entry)
{
	decoder->memory += schema_lists[id].size;
	if (id < FIRST_BATCH_LIST)
		decoder->stack_memory += decoder->memory - before;
	else if (subject_of(id, entry))
		decoder->memory += names_size(subject_of(id, entry));
	else if (id == LIST_FACTS && entry->fact.process)
		decoder->memory += name_size(entry->fact.process->cgroup);
	if (decoder->memory > (CAPTURE_MEMORY_MIB << 20) + CAPTURE_MEMORY_RATIO * decoder->file_size)
		return fail_in(decoder, "one batch needs more memory than the limit of %d MiB plus %d times the file's size; no real capture compresses so well",
			       CAPTURE_MEMORY_MIB, CAPTURE_MEMORY_RATIO);
	return 0;
}

int decode_list(struct decoder *decoder, json_object *record, enum list id)
{
	json_object *array = json_object_object_get(record, "list");
	int nr = get_length(decoder, array, CAPTURE_MAX_ENTRIES);
	struct decoded_list *list = &decoder->lists[id];
	size_t next = list->nr + list->nr_skipped + 1;
	const char *name = schema_lists[id].name;
	uint64_t from;

	if (nr < 0 || decode_integer(decoder, record, "from", &from))
		return fail_in(decoder, "%s: %s", name, decoder->error);
	if (from != next)
		return fail_in(decoder, "%s go on from %" PRIu64 ", not %zu: a line is missing or repeated",
			       name, from, next);
	if (next - 1 + nr > CAPTURE_MAX_ENTRIES)
		return fail_in(decoder, "more %s than the limit of %d", name, CAPTURE_MAX_ENTRIES);

	for (int i = 0; i < nr; i++) {
		uint64_t before = decoder->memory;
		union entry entry;
		int status = decode_entry(decoder, json_object_array_get_idx(array, i), id, &entry);

		if (status < 0)
			return fail_in(decoder, "entry %zu of %s: %s", next + i, name,
				       decoder->error);
		if (status) {
			list->nr_skipped++;
			continue;
		}
		if (charge_entry(decoder, before, id, &entry))
			return -1;
		keep_entry(decoder, id, &entry);
	}
	return 0;
}

void decoder_reset(struct decoder *decoder, enum list first)
{
	for (enum list id = first; id < NR_LISTS; id++) {
		decoder->lists[id].nr = 0;
		decoder->lists[id].nr_skipped = 0;
	}
	if (first < FIRST_BATCH_LIST) {
		unpin_all(&decoder->pins);
		decoder->stack_memory = 0;
	}
	arena_reset(&decoder->arena);
	decoder->memory = decoder->stack_memory;
}

void decoder_free(struct decoder *decoder)
{
	for (enum list id = 0; id < NR_LISTS; id++)
		free(decoder->lists[id].items);
	unpin_all(&decoder->pins);
	arena_free(&decoder->arena);
}
