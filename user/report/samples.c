// SPDX-License-Identifier: GPL-2.0
/*
 * Brief rows and samples are sorted into strata, and each stratum's exact totals are shared out
 * among its samples. A stratum never spans two callers, or two values of a dimension that the
 * query looks at. Within that, it is as narrow as the number of samples allows.
 */
#include <string.h>

#include "model/frames.h"
#include "model/stats.h"
#include "report/samples.h"

/*
 * A process, thread or lock whose time should get this many samples is a stratum by itself.
 * Scaling n samples to an exact time favours the short waits among them, by about 30/n points.
 */
#define MANY_SAMPLES	128
/* With fewer than this, it is mere chance which processes, threads or locks have any. */
#define FEW_SAMPLES	8

struct stratum {
	const struct row **briefs, **samples;
	size_t nr_briefs, nr_samples;
	uint64_t time;			/* of the brief rows */
	uint64_t weight;		/* the time that the samples stand for */
	uint64_t seen;			/* the waits that were sampled */
	unsigned int lacks;		/* the dimensions that some row has lost by folding */
};

struct stratum_key {
	uint64_t type, caller, decision;
	uint64_t tgid, process_start, cgroup;
	uint64_t tid, thread_start;
	uint64_t lock, object, cpu;
	char comm[COMM_SIZE];
};

struct estimator {
	struct arena *arena;
	struct sample_query *query;
	const struct origin *origin;
	unsigned int needed;		/* the dimensions of the query and its filter */
	struct stratum *strata;		/* the final ones */
	size_t nr_strata;
	/* The weight of the samples that were folded too far, and what the strata are short of. */
	uint64_t lost[LOCKMOD_NR_TYPES], shortfall[LOCKMOD_NR_TYPES];
	struct row *rows;		/* of the result */
	size_t nr_rows;
};

static bool is_sample(const struct row *row)
{
	return lockmod_rows[row->kind].measure == LOCKMOD_MEASURE_SAMPLED;
}

static void stratum_add(struct arena *arena, struct stratum *stratum, const struct row *row)
{
	stratum->lacks |= ~lockmod_rows[row->kind].dimensions;
	if (is_sample(row)) {
		*arena_push(arena, stratum->samples, stratum->nr_samples) = row;
		stratum->weight = add_sat(stratum->weight, row->stats.time);
		stratum->seen = add_sat(stratum->seen, row->stats.samples);
	} else {
		*arena_push(arena, stratum->briefs, stratum->nr_briefs) = row;
		stratum->time = add_sat(stratum->time, row->stats.time);
	}
}

static const struct row *stratum_row(const struct stratum *stratum, size_t i)
{
	if (i < stratum->nr_briefs)
		return stratum->briefs[i];
	i -= stratum->nr_briefs;
	return i < stratum->nr_samples ? stratum->samples[i] : NULL;
}

static struct stratum_key key_of(const struct subject *subject, unsigned int dimensions)
{
	struct stratum_key key = {};

	if ((dimensions & LOCKMOD_DIM_PROCESS) && subject->process) {
		key.tgid = subject->process->leader.tgid;
		key.process_start = subject->process->leader.start;
		key.cgroup = subject->process->cgroup_id;
	}
	if ((dimensions & LOCKMOD_DIM_THREAD) && subject->thread) {
		key.tid = subject->thread->tid;
		key.thread_start = subject->thread->start;
		memcpy(key.comm, subject->thread->comm, strnlen(subject->thread->comm, COMM_SIZE));
	}
	if ((dimensions & LOCKMOD_DIM_LOCK) && subject->lock) {
		key.lock = subject->lock->id;
		key.object = subject->lock->object ? subject->lock->object->id : 0;
	}
	if (dimensions & LOCKMOD_DIM_CPU)
		key.cpu = subject->cpu;
	return key;
}

static struct stratum *stratum_of(struct map *strata, const struct stratum_key *key)
{
	return map_value(strata, key, sizeof(*key), sizeof(struct stratum));
}

/* A part that should have had samples and has none takes no others. */
static bool is_minor(const struct stratum *part, const struct stratum *whole)
{
	double enough = part->nr_samples ? MANY_SAMPLES : FEW_SAMPLES;

	return (double)part->time * whole->seen < whole->time * enough;
}

/*
 * Splits @whole by each of the @dimensions in turn. The parts that are too small for many
 * samples stay together, since their samples stand for one another. Among processes, which have
 * little in common, that takes more than a few.
 */
static void stratify(struct estimator *estimator, const struct stratum *whole,
		     unsigned int dimensions)
{
	unsigned int usable = whole->nr_samples ? dimensions & ~whole->lacks : 0;
	unsigned int first = usable & -usable;
	struct stratum minor = {};
	uint64_t minor_seen = 0;
	scoped_map parts = {};
	const struct row *row;

	if (!whole->nr_briefs)
		return;
	if (!first) {
		*arena_push(estimator->arena, estimator->strata, estimator->nr_strata) = *whole;
		return;
	}
	for (size_t i = 0; (row = stratum_row(whole, i)); i++) {
		struct stratum_key key = key_of(&row->subject, first);

		stratum_add(estimator->arena, stratum_of(&parts, &key), row);
	}
	map_for_each(entry, &parts) {
		const struct stratum *part = entry->value;

		if (part->nr_briefs && is_minor(part, whole))
			minor_seen = add_sat(minor_seen, part->seen);
	}
	map_for_each(entry, &parts) {
		const struct stratum *part = entry->value;

		if (!part->nr_briefs || !is_minor(part, whole) ||
		    (first == LOCKMOD_DIM_PROCESS && minor_seen < FEW_SAMPLES)) {
			stratify(estimator, part, dimensions & ~first);
			continue;
		}
		for (size_t i = 0; (row = stratum_row(part, i)); i++)
			stratum_add(estimator->arena, &minor, row);
	}
	stratify(estimator, &minor, dimensions & ~first);
}

static void emit(struct estimator *estimator, const struct row *row)
{
	*arena_push(estimator->arena, estimator->rows, estimator->nr_rows) = *row;
}

/* Shares out the brief rows of one @kind, so that what was folded still counts as folded. */
static void estimate_kind(struct estimator *estimator, const struct stratum *stratum,
			  enum lockmod_row_kind kind, double unsampled)
{
	struct stats_part *parts __scoped = xcalloc(stratum->nr_samples + 1, sizeof(*parts));
	struct row rest = { kind };

	for (size_t i = 0; i < stratum->nr_briefs; i++) {
		if (stratum->briefs[i]->kind != kind)
			continue;
		rest.subject = stratum->briefs[i]->subject;
		stats_add(&rest.stats, &stratum->briefs[i]->stats);
	}
	for (size_t i = 0; i < stratum->nr_samples; i++)
		parts[i].sample = &stratum->samples[i]->stats;
	stats_split(&rest.stats, parts, stratum->nr_samples, unsampled);

	for (size_t i = 0; i < stratum->nr_samples; i++)
		if (!stats_empty(&parts[i].stats))
			emit(estimator, &(struct row){
				.kind = kind,
				.estimated = true,
				.subject = stratum->samples[i]->subject,
				.stats = parts[i].stats,
			});
	rest.stats = parts[stratum->nr_samples].stats;
	if (!stats_empty(&rest.stats))
		emit(estimator, &rest);
}

/*
 * Folding keeps the heavy samples, which must not take over the time of the others. Each stratum
 * leaves that time unsampled as far as its own samples fall short of its total.
 */
static double unsampled_part(const struct estimator *estimator, const struct stratum *stratum)
{
	enum lockmod_type type = stratum->briefs[0]->subject.type;
	uint64_t all = estimator->shortfall[type], own = sub_sat(stratum->time, stratum->weight);

	return own ? (double)min_u64(estimator->lost[type], all) / all * own / stratum->time : 0;
}

static void estimate(struct estimator *estimator, const struct stratum *stratum)
{
	unsigned int kinds = 0;

	for (size_t i = 0; i < stratum->nr_briefs; i++) {
		if (stratum->nr_samples)
			kinds |= BIT(stratum->briefs[i]->kind);
		else
			emit(estimator, stratum->briefs[i]);
	}
	for (; kinds; kinds &= kinds - 1)
		estimate_kind(estimator, stratum, __builtin_ctz(kinds),
			      unsampled_part(estimator, stratum));
	estimator->query->nr_samples = add_sat(estimator->query->nr_samples, stratum->seen);
}

static enum filter_result judge(const struct estimator *estimator, const struct row *row,
				unsigned int dimensions)
{
	return filter_judge(estimator->query->filter, estimator->origin, &row->subject, dimensions);
}

static bool needs_samples(const struct estimator *estimator, const struct row *row)
{
	const struct sample_query *query = estimator->query;

	if (lockmod_rows[row->kind].measure != LOCKMOD_MEASURE_WAITS)
		return false;
	if ((query->dimensions & LOCKMOD_DIM_HOLDER) &&
	    row->subject.holder.reason == LOCKMOD_REASON_NOT_SAMPLED)
		return true;
	return stack_is_brief(row->subject.stack) &&
	       (query->frames || (query->filter->functions.nr &&
				  judge(estimator, row, LOCKMOD_DIM_ALL) == FILTER_UNDECIDED));
}

/* Puts @row in its widest stratum, or else in the result. */
static void sort_row(struct estimator *estimator, struct map *strata, const struct row *row)
{
	const struct subject *subject = &row->subject;
	bool folded = estimator->needed & ~lockmod_rows[row->kind].dimensions;
	struct stratum_key key;

	if (is_sample(row) && folded) {
		estimator->lost[subject->type] = add_sat(estimator->lost[subject->type],
							 row->stats.time);
		return;
	}
	if (!is_sample(row) && (folded || !needs_samples(estimator, row))) {
		emit(estimator, row);
		return;
	}
	key = key_of(subject, estimator->query->dimensions);
	key.type = subject->type;
	key.caller = (uintptr_t)stack_trim(subject->stack, STACK_WAITER, 1)->caller_identity;
	key.decision = judge(estimator, row, LOCKMOD_DIM_ALL & ~LOCKMOD_DIM_STACK);
	if (key.decision != FILTER_NO)
		stratum_add(estimator->arena, stratum_of(strata, &key), row);
}

static bool has_samples(const struct window *window)
{
	array_for_each(row, window->rows, window->nr_rows)
		if (is_sample(row))
			return true;
	return false;
}

const struct window *samples_apply(struct arena *arena, const struct batch *batch,
				   struct sample_query *query)
{
	const unsigned int finer = LOCKMOD_DIM_PROCESS | LOCKMOD_DIM_THREAD | LOCKMOD_DIM_LOCK;
	struct estimator estimator = {
		arena, query, batch->origin,
		LOCKMOD_DIM_STACK | query->dimensions | filter_dimensions(query->filter, batch->origin),
	};
	scoped_map strata = {};
	struct window *window;

	if (!(query->frames || (query->dimensions & LOCKMOD_DIM_HOLDER) || query->filter->functions.nr) ||
	    !has_samples(batch->window))
		return batch->window;
	array_for_each(row, batch->window->rows, batch->window->nr_rows)
		sort_row(&estimator, &strata, row);
	map_for_each(entry, &strata)
		stratify(&estimator, entry->value, finer & ~query->dimensions);

	array_for_each(stratum, estimator.strata, estimator.nr_strata) {
		uint64_t *shortfall = &estimator.shortfall[stratum->briefs[0]->subject.type];

		*shortfall = add_sat(*shortfall, sub_sat(stratum->time, stratum->weight));
	}
	array_for_each(stratum, estimator.strata, estimator.nr_strata)
		estimate(&estimator, stratum);

	window = arena_memdup(arena, batch->window, sizeof(*window));
	window->rows = estimator.rows;
	window->nr_rows = estimator.nr_rows;
	return window;
}
