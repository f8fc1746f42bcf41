// SPDX-License-Identifier: GPL-2.0
/* Prometheus's text format. The names are a promised interface: see docs/formats.md. */
#include <inttypes.h>
#include <string.h>

#include "format/format.h"
#include "model/names.h"
#include "model/resource.h"
#include "model/stats.h"
#include "model/workload.h"
#include "util/escape.h"

#define DEFAULT_CALLERS	100

/* Every second bound of the module's, since each is a series for each type and host. */
#define BUCKET_STEP	2

struct exposition {
	FILE *out;
	struct arena *arena;
	const struct report *report;
	const char *metric;		/* the one being written */
	struct caller_sum *sums;	/* the most time first */
	size_t nr_sums;
	uint64_t epoch;			/* of the sums */
};

/* The module's counters by caller, summed by function. See LOCKMOD_REC_CALLER. */
struct caller_sum {
	enum lockmod_type type;
	const struct symbol *function;	/* it has a name */
	uint64_t count, time;
};

struct type_state {
	struct stats ended;
	uint64_t open, oldest, deadlocked, lost_wakeup;
};

static const struct {
	const char *name, *kind, *help;
	size_t offset;
	bool is_time;
} type_metrics[] = {
	{ "spin_seconds_total", "counter", "The part of the waiting that was spent spinning.",
	  offsetof(struct type_state, ended.spin), true },
	{ "aborted_waits_total", "counter", "Waits that ended without the lock.",
	  offsetof(struct type_state, ended.aborted), false },
	{ "open_waits", "gauge", "Waits in progress.",
	  offsetof(struct type_state, open), false },
	{ "oldest_open_wait_seconds", "gauge", "The age of the oldest wait in progress, or 0.",
	  offsetof(struct type_state, oldest), true },
	{ "deadlocked_waits", "gauge", "Waits in progress that are on a confirmed cycle.",
	  offsetof(struct type_state, deadlocked), false },
	{ "lost_wakeup_waits", "gauge", "Waits in progress that sleep on though the lock is free.",
	  offsetof(struct type_state, lost_wakeup), false },
};

static const enum lockmod_counter losses[] = {
	LOCKMOD_COUNTER_UNMATCHED, LOCKMOD_COUNTER_NO_SLOT, LOCKMOD_COUNTER_NO_STACK,
	LOCKMOD_COUNTER_ESTIMATED, LOCKMOD_COUNTER_LOST_STALLS, LOCKMOD_COUNTER_WRONG_UNWINDS,
};

static void begin(struct exposition *ex, const char *name, const char *kind, const char *help)
{
	ex->metric = name;
	fprintf(ex->out, "# HELP lockmod_%s %s\n# TYPE lockmod_%s %s\n", name, help, name, kind);
}

static const char *seconds(struct arena *arena, uint64_t ns)
{
	return arena_printf(arena, "%" PRIu64 ".%09" PRIu64, ns / NSEC_PER_SEC, ns % NSEC_PER_SEC);
}

/* Returns @labels, which may be empty, with one more. */
static const char *label(struct arena *arena, const char *labels, const char *name, const char *raw)
{
	const char *text = escape_copy(arena, raw);
	char *quoted = arena_alloc(arena, 2 * strlen(text) + 1);

	for (char *to = quoted; *text; text++) {
		if (*text == '\\' || *text == '"')
			*to++ = '\\';
		*to++ = *text;
	}
	return arena_printf(arena, "%s%s%s=\"%s\"", labels, *labels ? "," : "", name, quoted);
}

static void put(struct exposition *ex, const char *suffix, const char *labels, uint64_t value,
		bool is_time)
{
	fprintf(ex->out, *labels ? "lockmod_%s%s{%s} " : "lockmod_%s%s%s ", ex->metric, suffix, labels);
	if (is_time)
		fprintf(ex->out, "%s\n", seconds(ex->arena, value));
	else
		fprintf(ex->out, "%" PRIu64 "\n", value);
}

/* A series that began above 0 would hide its first rise, so quiet types are written too. */
static bool has_series(const struct exposition *ex, enum lockmod_type type)
{
	return ex->report->coverage.has_span && filter_takes_type(ex->report->view.filter, type);
}

static void put_histogram(struct exposition *ex, enum lockmod_type type, const struct stats *stats)
{
	const char *labels = label(ex->arena, "", "type", type_name(type));
	uint64_t count = 0;

	for (int i = 0; i + 1 < LOCKMOD_NR_BUCKETS; i++) {
		count = add_sat(count, stats->buckets[i]);
		if (i % BUCKET_STEP == BUCKET_STEP - 1)
			put(ex, "_bucket",
			    label(ex->arena, labels, "le", seconds(ex->arena, bucket_end(i))), count,
			    false);
	}
	put(ex, "_bucket", label(ex->arena, labels, "le", "+Inf"), stats->count, false);
	put(ex, "_sum", labels, stats->time, true);
	put(ex, "_count", labels, stats->count, false);
}

static void sum_types(const struct report *report, struct type_state *states)
{
	for (size_t i = 0; i < report->groups.nr; i++)
		stats_add(&states[report->groups.all[i]->type].ended, &report->groups.all[i]->stats);
	for (size_t i = 0; i < report->open.nr_machines; i++) {
		for_each_kept(kept, &report->open.machines[i].list) {
			const struct wait *wait = &kept->wait;
			struct type_state *state = &states[wait->subject.type];

			state->open++;
			state->oldest = max_u64(state->oldest, span_length(wait));
			state->deadlocked += wait->deadlocked;
			state->lost_wakeup += wait->lost_wakeup;
		}
	}
}

static void put_types(struct exposition *ex)
{
	struct type_state states[LOCKMOD_NR_TYPES] = {};

	sum_types(ex->report, states);
	begin(ex, "wait_seconds", "histogram", "Waits for kernel locks that have ended.");
	for (int type = 0; type < LOCKMOD_NR_TYPES; type++)
		if (has_series(ex, type))
			put_histogram(ex, type, &states[type].ended);

	for (size_t i = 0; i < ARRAY_SIZE(type_metrics); i++) {
		begin(ex, type_metrics[i].name, type_metrics[i].kind, type_metrics[i].help);
		for (int type = 0; type < LOCKMOD_NR_TYPES; type++)
			if (has_series(ex, type))
				put(ex, "", label(ex->arena, "", "type", type_name(type)),
				    *(uint64_t *)((char *)&states[type] + type_metrics[i].offset),
				    type_metrics[i].is_time);
	}
}

static int compare_sums(const void *left, const void *right)
{
	const struct caller_sum *a = left, *b = right;

	return compare_u64(b->time, a->time) ?: strcmp(a->function->name, b->function->name) ?:
	       compare_u64(a->type, b->type);
}

static void sum_callers(struct exposition *ex)
{
	const struct caller_total *totals = ex->report->monitored.callers;
	scoped_map sums = {};

	/* If an epoch began during the reply, only a part of the old one arrived. */
	for (size_t i = 0; i < ex->report->monitored.nr_callers; i++)
		ex->epoch = max_u64(ex->epoch, totals[i].epoch);
	array_for_each(total, totals, ex->report->monitored.nr_callers) {
		const struct symbol *function = stack_trim(total->stack, STACK_WAITER, 1)->function_identity;
		struct caller_sum *sum;

		/* Callers without a name come and go, so a sum of them could fall. */
		if (!function || !function->name || total->epoch != ex->epoch ||
		    !filter_takes_type(ex->report->view.filter, total->type))
			continue;
		sum = map_value_by(&sums, sizeof(*sum), total->type, (uintptr_t)function);
		*sum = (struct caller_sum){ total->type, function, add_sat(sum->count, total->count),
					    add_sat(sum->time, total->time) };
	}
	map_for_each(entry, &sums)
		*arena_push(ex->arena, ex->sums, ex->nr_sums) = *(struct caller_sum *)entry->value;
	array_sort(ex->sums, ex->nr_sums, sizeof(*ex->sums), compare_sums);
}

/* A new epoch restarts the counters, so it is a label and starts new series. */
static void put_callers(struct exposition *ex, size_t limit, bool times)
{
	const char *epoch = arena_printf(ex->arena, "%" PRIu64, ex->epoch);

	array_for_each(sum, ex->sums, min_u64(ex->nr_sums, limit)) {
		const char *labels = label(ex->arena, "", "type", type_name(sum->type));

		labels = label(ex->arena, labels, "caller", sum->function->name);
		labels = label(ex->arena, labels, "module", sum->function->module ?: "");
		put(ex, "", label(ex->arena, labels, "epoch", epoch), times ? sum->time : sum->count,
		    times);
	}
}

/* node_exporter's own pod may be in the labels "pod" and "container", so these are others. */
static const char *workload_labels(struct arena *arena, const struct workload_total *total)
{
	struct workload workload = workload_of(total->subject.process);
	const char *name = workload.names[workload.kind], *container = workload.names[WORKLOAD_CONTAINER];
	const char *labels = label(arena, "", "kind", name ? workload_kind_name(workload.kind) : "other");

	labels = label(arena, labels, "workload", name ?: "(other)");
	if (workload.kind == WORKLOAD_POD && container)
		labels = label(arena, labels, "container_name", container);
	if (total->account == LOCKMOD_ACCOUNT_LOST)
		labels = label(arena, labels, "cause", "a lock");
	else if (total->account == LOCKMOD_ACCOUNT_SLEPT)
		labels = label(arena, labels, "cause", !name ? "any sleep" :
			       resource_of_sleep(total->subject.stack)->words ?: "an event");
	else
		labels = label(arena, labels, "to",
			       total->account == LOCKMOD_ACCOUNT_CAUSED_TO_ITSELF ? "itself" : "others");
	return label(arena, labels, "epoch", arena_printf(arena, "%" PRIu64, total->epoch));
}

/* A sum of the module's entries would fall as one of them goes, so each is a series. */
static void put_workloads(struct exposition *ex)
{
	static const struct {
		const char *name, *help;
		unsigned int accounts;
		bool stalled;
	} metrics[] = {
		{ "workload_lost_seconds_total", "Waiting, by the workload that waited.",
		  BIT(LOCKMOD_ACCOUNT_LOST) | BIT(LOCKMOD_ACCOUNT_SLEPT) },
		{ "workload_stalled_seconds_total",
		  "The waiting of its worst thread, in each second of which that lost much.",
		  BIT(LOCKMOD_ACCOUNT_LOST) | BIT(LOCKMOD_ACCOUNT_SLEPT), true },
		{ "workload_caused_seconds_total", "Waiting for locks, by the workload that held them; sampled.",
		  BIT(LOCKMOD_ACCOUNT_CAUSED_TO_OTHERS) | BIT(LOCKMOD_ACCOUNT_CAUSED_TO_ITSELF) },
	};
	const struct snapshot *monitored = &ex->report->monitored;

	/* They are not kept by type. */
	if (ex->report->view.filter->types)
		return;
	array_for_each(metric, metrics, ARRAY_SIZE(metrics)) {
		begin(ex, metric->name, "counter", metric->help);
		array_for_each(total, monitored->workloads, monitored->nr_workloads)
			if (total->account < LOCKMOD_NR_ACCOUNTS && (metric->accounts & BIT(total->account)))
				put(ex, "", workload_labels(ex->arena, total),
				    metric->stalled ? total->stalled : total->time, true);
	}
}

/*
 * The kernel's hung-task check skips killable sleeps, since one such as a parent's in vfork()
 * may rightly last for ever. A wait for I/O or for a file server may not, though it is killable.
 */
static bool may_last_for_ever(const struct wait *sleep)
{
	static const char *const io[] = {
		"io_schedule*", "folio_wait_*", "rpc_*", "nfs*", "fuse_*", "request_wait_answer",
		"cifs_*", "smb*", "ceph_*", "p9_*", "afs_*", "netfs_*", "autofs_wait", NULL
	};

	if (sleep->sleep_kind != LOCKMOD_SLEEP_UNINTERRUPTIBLE)
		return true;
	return sleep->killable && sleep->sched.state != LOCKMOD_RUN_IO &&
	       !stack_has_frame(sleep->subject.stack, io);
}

/* There is no series if nobody looked, since 0 would be an all-clear. */
static void put_blocked(struct exposition *ex)
{
	const struct open_waits *open = &ex->report->open;
	bool known = open->nr_machines && has_series(ex, TYPE_BLOCKED) &&
		     !open_waits_omissions(open).blocked_unknown;
	uint64_t oldest = 0, tasks = 0;

	array_for_each(crowd, ex->report->chains.blocked, ex->report->chains.nr_blocked)
		pointers_for_each(kept, crowd->waits, crowd->nr)
			tasks += kept->wait.sleep_kind == LOCKMOD_SLEEP_UNINTERRUPTIBLE;
	for (size_t i = 0; i < open->nr_machines; i++)
		for_each_kept(kept, &open->machines[i].blocked)
			if (kept->selected && !may_last_for_ever(&kept->wait))
				oldest = max_u64(oldest, span_length(&kept->wait));
	begin(ex, "blocked_tasks", "gauge", "Tasks in uninterruptible sleep that have no open wait.");
	if (known)
		put(ex, "", "", tasks, false);
	begin(ex, "oldest_blocked_task_seconds", "gauge",
	      "The age of the oldest such sleep, or 0. Killable ones count only in I/O or a remote filesystem.");
	if (known)
		put(ex, "", "", oldest, true);

	begin(ex, "long_sleeps_total", "counter", "Such sleeps that were long, and have ended.");
	if (known && !ex->report->coverage.sleeps_unknown)
		put(ex, "", "", ex->report->coverage.serials[WAIT_SLEEP].last, false);
}

static void put_health(struct exposition *ex)
{
	const struct coverage *coverage = &ex->report->coverage;
	struct omissions omissions = open_waits_omissions(&ex->report->open);
	bool any = coverage->has_span;

	begin(ex, "left_out_waits", "gauge", "Waits in progress that the module had no room to list.");
	if (any)
		put(ex, "", "", omissions.left_out, false);
	begin(ex, "open_waits_incomplete", "gauge", "1 if there may be more open waits than are counted.");
	if (any)
		put(ex, "", "", is_partial(omissions), false);

	begin(ex, "losses_total", "counter", "Events of which something was lost or is in doubt.");
	for (size_t i = 0; any && i < ARRAY_SIZE(losses); i++)
		put(ex, "", label(ex->arena, "", "kind", counter_name(losses[i])),
		    ex->report->counters[losses[i]], false);

	begin(ex, "blind_spot", "gauge", "1 if the machine cannot see this kind of wait.");
	for (int i = 0; any && i < NR_BLIND_SPOTS; i++)
		put(ex, "", label(ex->arena, "", "kind", blind_spot_name(i)),
		    !!(coverage->origins[0]->blind_spots & BIT(i)), false);

	begin(ex, "start_time_seconds", "gauge", "When counting began, in Unix time.");
	if (any)
		put(ex, "", "", coverage->origins[0]->counted_since ?: coverage->start, true);
	begin(ex, "read_time_seconds", "gauge", "When these figures were read, in Unix time.");
	if (any)
		put(ex, "", "", coverage->end, true);
}

static void prometheus_contention(struct printer *printer, const struct report *report)
{
	struct exposition ex = { printer->out, &printer->scratch, report };
	size_t limit = printer->entries ?: DEFAULT_CALLERS;

	if (coverage_has_many_hosts(&report->coverage))
		die("--format prometheus describes one host, and the input has several");
	put_types(&ex);
	sum_callers(&ex);
	begin(&ex, "caller_waits_total", "counter", "Waits, by the function that asked for the lock.");
	put_callers(&ex, limit, false);
	begin(&ex, "caller_wait_seconds_total", "counter",
	      "Waiting, by the function that asked for the lock.");
	put_callers(&ex, limit, true);
	put_workloads(&ex);
	put_blocked(&ex);
	put_health(&ex);
}

static void prometheus_shape(struct view *view)
{
	view->nr_columns = 0;
	view_add_key(view, KEY_TYPE);
	view->filter->all = true;
}

const struct format prometheus_format = {
	.name = "prometheus",
	.parts = LOCKMOD_READ_CALLERS | LOCKMOD_READ_BLOCKED | LOCKMOD_READ_SLEEPS,
	.traits = FORMAT_SINGLE | FORMAT_COUNTERS,
	.shape = prometheus_shape,
	.contention = prometheus_contention,
};
