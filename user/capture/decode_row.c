// SPDX-License-Identifier: GPL-2.0
/* The columns of a row. */
#include <string.h>

#include "capture/check.h"
#include "capture/decode.h"
#include "model/names.h"
#include "model/stats.h"

/* Each scan_*() returns what follows its column, or NULL. */
static const char *scan_word(const char *text, int (*parse)(const char *), int unknown,
			     uint64_t *value)
{
	size_t len = strchrnul(text, ' ') - text;
	char word[32] = "";
	int found;

	if (len < sizeof(word))
		memcpy(word, text, len);
	found = parse(word);
	*value = found < 0 ? unknown : found;
	return len ? text + len : NULL;
}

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

static int set_subject(struct decoder *decoder, const uint64_t *columns, struct subject *subject)
{
	const void *stack, *process, *thread, *lock, *holder, *holder_stack;
	const void *holder_process, *site, *next;

	if (decode_ref(decoder, LIST_STACKS, columns[COLUMN_STACK], &stack) ||
	    decode_ref(decoder, LIST_PROCESSES, columns[COLUMN_PROCESS], &process) ||
	    decode_ref(decoder, LIST_THREADS, columns[COLUMN_THREAD], &thread) ||
	    decode_ref(decoder, LIST_LOCKS, columns[COLUMN_LOCK], &lock) ||
	    decode_ref(decoder, LIST_THREADS, columns[COLUMN_HOLDER], &holder) ||
	    decode_ref(decoder, LIST_STACKS, columns[COLUMN_HOLDER_STACK], &holder_stack) ||
	    decode_ref(decoder, LIST_PROCESSES, columns[COLUMN_HOLDER_PROCESS], &holder_process) ||
	    decode_ref(decoder, LIST_STACKS, columns[COLUMN_HOLDER_SITE], &site) ||
	    decode_ref(decoder, LIST_THREADS, columns[COLUMN_NEXT], &next))
		return -1;
	*subject = (struct subject){
		.type = columns[COLUMN_TYPE],
		.stack = stack,
		.process = process,
		.thread = thread,
		.lock = lock,
		.cpu = min_u64(columns[COLUMN_CPU], UINT32_MAX),
		.holder = {
			.reason = columns[COLUMN_REASON],
			.task = holder,
			.stack = holder_stack,
			.evidence = columns[COLUMN_EVIDENCE],
			.site = site,
			.next = next,
			.process = holder_process,
			.sched.state = columns[COLUMN_HOLDER_RUN_STATE],
		},
	};
	return 0;
}

int decode_row(struct decoder *decoder, const char *text, struct row *row)
{
	uint64_t columns[NR_COLUMNS] = { [COLUMN_COUNT] = 1 };
	struct stats *stats = &row->stats;
	bool has_histogram = false;
	enum column nr;

	if (!strncmp(text, CAPTURE_OWNERLESS, strlen(CAPTURE_OWNERLESS)))
		text += strlen(CAPTURE_OWNERLESS);
	for (nr = 0; nr < NR_COLUMNS && *text; nr++) {
		uint64_t *value = &columns[nr];

		if (nr == COLUMN_KIND) {
			text = scan_word(text, row_kind_parse, LOCKMOD_NR_ROW_KINDS, value);
			if (text && *value == LOCKMOD_NR_ROW_KINDS)
				return 1;
		} else if (nr == COLUMN_TYPE) {
			text = scan_word(text, type_parse, LOCKMOD_TYPE_UNKNOWN, value);
		} else if (nr == COLUMN_REASON) {
			text = scan_word(text, reason_parse, LOCKMOD_REASON_UNKNOWN, value);
		} else if (nr == COLUMN_EVIDENCE) {
			text = scan_word(text, evidence_parse, LOCKMOD_EVIDENCE_LIKELY, value);
		} else if (nr == COLUMN_HOLDER_RUN_STATE) {
			text = scan_word(text, run_state_parse, LOCKMOD_RUN_UNKNOWN, value);
		} else if (nr == COLUMN_HISTOGRAM) {
			has_histogram = *text != '-';
			text = has_histogram ?
				       scan_histogram(text, columns[COLUMN_MIN], stats->buckets) :
				       text + 1;
		} else {
			text = scan_u64(text, 10, value);
		}
		if (!text || (*text && *text++ != ' '))
			return decode_fail(decoder, "column %d is malformed", nr + 1);
	}
	if (nr <= COLUMN_TIME)
		return decode_fail(decoder, "it has %d columns, and needs %d", nr, COLUMN_TIME + 1);
	if (set_subject(decoder, columns, &row->subject))
		return -1;

	row->kind = columns[COLUMN_KIND];
	stats->time = columns[COLUMN_TIME];
	stats->spin = columns[COLUMN_SPIN];
	stats->count = columns[COLUMN_COUNT];
	stats->min = columns[nr > COLUMN_MIN ? COLUMN_MIN : COLUMN_TIME];
	stats->max = columns[nr > COLUMN_MAX ? COLUMN_MAX : COLUMN_TIME];
	stats->aborted = columns[COLUMN_ABORTED];
	stats->samples = columns[COLUMN_SAMPLES];
	stats->hold_time = columns[COLUMN_HOLD_TIME];
	stats->hold_max = columns[COLUMN_HOLD_MAX];
	if (!has_histogram)
		stats->buckets[bucket_of(stats->min)] = stats->count;
	row_trim(row);
	return 0;
}
