// SPDX-License-Identifier: GPL-2.0
/* The JSON output, a promised interface: see docs/json.md before changing it. */
#include "format/json.h"
#include "model/label.h"
#include "model/names.h"
#include "model/stats.h"
#include "util/units.h"

#define JSON_SCHEMA 1

static void put_time(struct document *doc, const char *name, uint64_t wall)
{
	jw_string(&doc->json, name, wall_rfc3339(doc->arena, wall));
}

static void put_state(struct json_writer *json, char state)
{
	jw_string(json, "state", state ? (char[]){ state, '\0' } : NULL);
}

/* 0 is null. */
static void put_known(struct json_writer *json, const char *name, uint64_t value)
{
	if (value)
		jw_number(json, name, value);
	else
		jw_null(json, name);
}

static void put_frame(struct json_writer *json, const char *name, const struct symbol *frame)
{
	if (!jw_object_or_null(json, name, frame))
		return;
	jw_string(json, "function", frame->name);
	jw_number(json, "offset", frame->offset);
	jw_string(json, "module", frame->module);
	jw_hex(json, "address", frame->address);
	if (frame->unloaded)
		jw_bool(json, "unloaded", true);
	if (frame->nr_lines) {
		jw_open(json, "source", '[');
		for (size_t i = 0; i < frame->nr_lines; i++) {
			jw_open(json, NULL, '{');
			jw_string(json, "function", frame->lines[i].function);
			jw_string(json, "file", frame->lines[i].file);
			jw_number(json, "line", frame->lines[i].line);
			jw_close(json, '}');
		}
		jw_close(json, ']');
	}
	jw_close(json, '}');
}

static void put_stack(struct json_writer *json, const struct stack *stack)
{
	jw_open(json, "stack", '[');
	for (size_t i = 0; stack && i < stack->nr; i++)
		put_frame(json, NULL, stack->frames[i]);
	jw_close(json, ']');
}

/* A process has no tid. */
static void put_task(struct json_writer *json, const char *name, const struct task *task,
		     bool thread)
{
	if (!jw_object_or_null(json, name, task))
		return;
	jw_number(json, "pid", task->tgid);
	if (thread)
		jw_number(json, "tid", task->tid);
	jw_string(json, "comm", task->comm);
	if (jw_object_or_null(json, "namespace", task->pid_ns)) {
		jw_number(json, "inode", task->pid_ns);
		jw_number(json, "pid", task->ns_tgid);
		if (thread)
			jw_number(json, "tid", task->ns_tid);
		jw_close(json, '}');
	}
	jw_close(json, '}');
}

static void put_lock(struct document *doc, const struct lock *lock, enum lockmod_type type)
{
	struct json_writer *json = &doc->json;

	if (!jw_object_or_null(json, "lock", lock))
		return;
	jw_hex(json, "id", lock->id);
	jw_hex(json, "address", lock->address);
	jw_string(json, "name", lock_name(doc->arena, lock));
	jw_string(json, "module", lock->symbol ? lock->symbol->module : NULL);
	jw_string(json, "family", type_family(type));
	jw_close(json, '}');
}

static void put_cgroup(struct document *doc, const struct process *process)
{
	jw_string(&doc->json, "cgroup", process ? cgroup_label(doc->arena, process) : NULL);
}

static void put_holder(struct json_writer *json, const struct wait *wait)
{
	const struct holder *holder = &wait->subject.holder;

	jw_open(json, "holder", '{');
	jw_string(json, "reason", reason_name(holder->reason));
	put_task(json, "thread", holder->task, true);
	put_state(json, wait->holder_state);
	put_known(json, "wait_ns", wait->holder_time);
	put_known(json, "stack_ns", wait->holder_stack_time);
	put_stack(json, holder->stack);
	jw_close(json, '}');
}

/* The members that differ among the waits of a crowd. */
static void put_waiter(struct document *doc, const struct wait *wait, bool ended)
{
	const struct process *process = wait->subject.process;
	struct json_writer *json = &doc->json;

	jw_string(json, "status", wait_status(wait, ended));
	put_time(doc, "start", span_start_wall(wait));
	jw_number(json, "wait_ns", span_length(wait));
	jw_bool(json, "before_load", wait->before_load);
	jw_bool(json, "lost_wakeup", wait->lost_wakeup);
	put_known(json, "switches", wait->switches);
	put_task(json, "thread", wait->subject.thread, true);
	put_task(json, "process", process ? &process->leader : NULL, false);
	put_cgroup(doc, process);
	jw_number(json, "cpu", wait->subject.cpu);
	put_state(json, wait->state);
	arena_reset(doc->arena);
}

static void put_wait(struct document *doc, const char *name, const struct kept_wait *kept,
		     bool ended)
{
	const struct subject *subject;
	struct json_writer *json = &doc->json;

	if (!jw_object_or_null(json, name, kept))
		return;
	subject = &kept->wait.subject;
	put_waiter(doc, &kept->wait, ended);
	jw_string(json, "host", kept->origin->host);
	jw_string(json, "type", type_name(subject->type));
	put_lock(doc, subject->lock, subject->type);
	put_stack(json, subject->stack);
	put_holder(json, &kept->wait);
	jw_close(json, '}');
}

static void put_crowd(struct document *doc, const struct crowd *crowd)
{
	const struct subject *subject = &crowd->waits[0]->wait.subject;
	struct json_writer *json = &doc->json;

	jw_open(json, NULL, '{');
	jw_string(json, "type", type_name(subject->type));
	put_stack(json, subject->stack);
	jw_open(json, "waiters", '[');
	for (size_t i = 0; i < crowd->nr; i++) {
		jw_open(json, NULL, '{');
		put_waiter(doc, &crowd->waits[i]->wait, false);
		jw_close(json, '}');
	}
	jw_close(json, ']');
	jw_close(json, '}');
}

static void put_queue(struct document *doc, const struct chain *chain, const struct queue *queue)
{
	const struct queue *behind = queue->behind ?: chain->closes;
	struct json_writer *json = &doc->json;

	jw_open(json, NULL, '{');
	put_lock(doc, queue->lock, queue->witness->subject.type);
	put_holder(json, queue->witness);
	if (behind)
		jw_number(json, "holder_waits_for", behind->index);
	else
		jw_null(json, "holder_waits_for");
	jw_number(json, "waits", queue->nr_waits);
	jw_number(json, "wait_total_ns", queue->time);
	jw_number(json, "wait_max_ns", span_length(&queue->oldest->wait));
	jw_open(json, "groups", '[');
	for (size_t i = 0; i < queue->nr_crowds; i++)
		put_crowd(doc, &queue->crowds[i]);
	jw_close(json, ']');
	jw_close(json, '}');
}

static void put_omissions(struct json_writer *json, const struct open_waits *open)
{
	struct omissions omissions = open_waits_omissions(open);

	jw_bool(json, "incomplete", is_partial(omissions));
	jw_number(json, "left_out", omissions.left_out);
	jw_bool(json, "inferred", omissions.inferred);
}

/* A wait that is known from samples has no true start, so those go in a list of their own. */
static void put_chains(struct document *doc, const struct chains *chains, size_t nr, bool sampled)
{
	struct json_writer *json = &doc->json;

	jw_open(json, sampled ? "sampled_chains" : "chains", '[');
	for (size_t i = 0; i < nr; i++) {
		const struct chain *chain = &chains->chains[i];

		if (chain->oldest->wait.from_samples != sampled)
			continue;
		jw_open(json, NULL, '{');
		jw_string(json, "summary", chain_sentence(doc->arena, chain));
		jw_string(json, "host", chain->oldest->origin->host);
		jw_bool(json, "deadlock", chain->deadlock);
		jw_bool(json, "lost_wakeup", chain->queues[0]->witness->lost_wakeup);
		jw_number(json, "tasks", chain->nr_tasks);
		jw_number(json, "wait_max_ns", span_length(&chain->oldest->wait));
		jw_open(json, "locks", '[');
		for (size_t j = 0; j < chain->nr_queues; j++)
			put_queue(doc, chain, chain->queues[j]);
		jw_close(json, ']');
		jw_close(json, '}');
	}
	jw_close(json, ']');
}

static void put_origin(struct json_writer *json, const struct origin *origin)
{
	jw_open(json, NULL, '{');
	jw_string(json, "host", origin->host);
	jw_string(json, "boot_id", origin->boot_id);
	jw_string(json, "release", origin->release);
	jw_string(json, "arch", origin->arch);
	jw_bool(json, "addresses_hidden", origin->hidden);
	jw_bool(json, "redacted", origin->redacted);
	jw_number(json, "sample_hz", origin->sample_hz);
	jw_number(json, "stall_min_ns", origin->stall_min);
	jw_open(json, "blind_spots", '[');
	for (int i = 0; i < NR_BLIND_SPOTS; i++)
		if (origin->blind_spots & BIT(i))
			jw_string(json, NULL, blind_spot_name(BIT(i)));
	jw_close(json, ']');
	jw_close(json, '}');
}

void json_sources(struct document *doc, const struct coverage *coverage)
{
	jw_open(&doc->json, "sources", '[');
	for (size_t i = 0; i < coverage->nr_origins; i++)
		put_origin(&doc->json, coverage->origins[i]);
	jw_close(&doc->json, ']');
}

struct document json_begin(struct printer *printer, const char *kind,
			   const struct coverage *coverage)
{
	struct document doc = { { .out = printer->out }, &printer->scratch };

	jw_open(&doc.json, NULL, '{');
	jw_number(&doc.json, "schema", JSON_SCHEMA);
	jw_string(&doc.json, "report", kind);
	if (coverage)
		json_sources(&doc, coverage);
	return doc;
}

void json_end(struct document *doc)
{
	jw_close(&doc->json, '}');
	putc('\n', doc->json.out);
}

static void put_histogram(struct json_writer *json, const struct stats *stats)
{
	jw_open(json, "histogram", '[');
	for (int i = 0; i < LOCKMOD_NR_BUCKETS; i++) {
		if (!stats->buckets[i])
			continue;
		jw_open(json, NULL, '{');
		jw_number(json, "from_ns", bucket_start(i));
		if (i + 1 < LOCKMOD_NR_BUCKETS)
			jw_number(json, "to_ns", bucket_end(i));
		else
			jw_null(json, "to_ns");
		jw_number(json, "count", stats->buckets[i]);
		jw_close(json, '}');
	}
	jw_close(json, ']');
}

static void put_figures(struct document *doc, const struct report *report,
			const struct stats *stats, bool histogram)
{
	struct json_writer *json = &doc->json;

	for (int field = 0; field < NR_FIELDS; field++) {
		const struct field_info *info = &fields[field];

		if (report->view.holders && info->waits_only)
			continue;
		if (info->unit == UNIT_SHARE)
			jw_fraction(json, info->name, report_share(report, stats));
		else if (info->unit == UNIT_TIME)
			jw_number(json, arena_printf(doc->arena, "%s_ns", info->name),
				  field_value(field, stats));
		else
			jw_number(json, info->name, field_value(field, stats));
	}
	if (report->view.holders)
		jw_number(json, "samples", stats->samples);
	if (histogram)
		put_histogram(json, stats);
}

static void put_key(struct document *doc, const struct view *view, enum key key,
		    const struct group *group)
{
	struct json_writer *json = &doc->json;

	switch (key) {
	case KEY_TYPE:
		jw_string(json, "type", type_name(group->type));
		break;
	case KEY_CALLER:
	case KEY_STACK:
		put_frame(json, "caller", group->stack ? group->stack->frames[0] : NULL);
		if (key == KEY_STACK)
			put_stack(json, group->stack);
		break;
	case KEY_LOCK:
		put_lock(doc, group->lock, group->type);
		put_frame(json, "top_caller", group->top_caller);
		break;
	case KEY_THREAD:
	case KEY_NSPID:
		if (key == KEY_THREAD || !view_has_key(view, KEY_THREAD))
			put_task(json, "thread", group->thread, true);
		break;
	case KEY_PROCESS:
		put_task(json, "process", group->leader, false);
		break;
	case KEY_COMM:
		jw_string(json, "comm", group->thread ? group->thread->comm : NULL);
		break;
	case KEY_CGROUP:
		put_cgroup(doc, group->process);
		break;
	case KEY_CPU:
		if (group->other)
			jw_null(json, "cpu");
		else
			jw_number(json, "cpu", group->cpu);
		break;
	case KEY_BLOCKER:
		put_task(json, "blocker", group->holder, true);
		break;
	default:
		jw_string(json, "host", group->origin->host);
	}
}

static void put_rows(struct document *doc, const struct printer *printer, const char *name,
		     const struct report *report)
{
	const struct view *view = &report->view;
	struct json_writer *json = &doc->json;

	jw_open(json, name, '[');
	for (size_t i = 0; i < printer_limit(printer, report->groups.nr); i++) {
		const struct group *group = report->groups.all[i];

		jw_open(json, NULL, '{');
		for (size_t j = 0; j < view->nr_keys; j++)
			put_key(doc, view, view->keys[j], group);
		if (view_dimensions(view) & DIM_HOLDER)
			jw_string(json, "reason", group->other ? NULL : reason_name(group->reason));
		jw_string(json, "other", group->other ? type_family(group->type) : NULL);
		put_figures(doc, report, &group->stats, printer->histogram);
		jw_close(json, '}');
		arena_reset(doc->arena);
	}
	jw_close(json, ']');
}

static void put_amount(struct json_writer *json, const char *name, const struct stats *stats)
{
	jw_open(json, name, '{');
	jw_number(json, "contended", field_value(FIELD_CONTENDED, stats));
	jw_number(json, "wait_total_ns", stats->time);
	jw_close(json, '}');
}

void json_extent(struct document *doc, const struct report *report)
{
	const struct coverage *coverage = &report->coverage;
	struct json_writer *json = &doc->json;

	if (jw_object_or_null(json, "span", coverage->has_span)) {
		put_time(doc, "start", coverage->start);
		put_time(doc, "end", coverage->end);
		jw_number(json, "duration_ns", coverage_span(coverage));
		jw_close(json, '}');
	}
	jw_string(json, "scope", report_is_scoped(report) ? "command" : "all");
}

void json_view(struct document *doc, const struct view *view)
{
	struct json_writer *json = &doc->json;

	jw_string(json, "side", view->holders ? "holders" : "waiters");
	jw_open(json, "by", '[');
	for (size_t i = 0; i < view->nr_keys; i++)
		jw_string(json, NULL, key_names[view->keys[i]]);
	jw_close(json, ']');
	jw_string(json, "sort", fields[view->sort].name);
}

void json_caveats(struct document *doc, const struct report *report, const struct notes *notes)
{
	struct json_writer *json = &doc->json;

	put_amount(json, "folded", &report->folded);
	put_amount(json, "unattributed", &report->unattributed);
	put_amount(json, "undecided", &report->undecided);
	jw_open(json, "counters", '{');
	for (int i = 0; i < LOCKMOD_NR_COUNTERS; i++)
		jw_number(json, counter_name(i), report->counters[i]);
	jw_close(json, '}');
	jw_open(json, "notes", '[');
	for (size_t i = 0; i < notes->nr; i++)
		jw_string(json, NULL, notes->lines[i]);
	jw_close(json, ']');
}

static void json_contention(struct printer *printer, const struct report *report)
{
	struct document doc = json_begin(printer, "contention", &report->coverage);
	struct chains chains;
	struct notes notes;

	json_extent(&doc, report);
	json_view(&doc, &report->view);
	jw_open(&doc.json, "total", '{');
	put_figures(&doc, report, &report->total, printer->histogram);
	jw_close(&doc.json, '}');
	put_rows(&doc, printer, "rows", report);
	jw_number(&doc.json, "omitted",
		  report->groups.nr - printer_limit(printer, report->groups.nr));
	if (report->waiters)
		put_rows(&doc, printer, "waiter_rows", report->waiters);
	report_notes(doc.arena, report, &notes);
	json_caveats(&doc, report, &notes);

	chains_build(&chains, &report->open);
	put_omissions(&doc.json, chains.open);
	put_chains(&doc, &chains, chains.nr, false);
	put_chains(&doc, &chains, chains.nr, true);
	chains_free(&chains);
	put_wait(&doc, "longest_stall", report->longest_stall.waits, true);
	json_end(&doc);
}

static void json_waiters(struct printer *printer, const struct coverage *coverage,
			 const struct chains *chains)
{
	struct document doc = json_begin(printer, "waiters", coverage);
	size_t nr = printer_limit(printer, chains->nr);
	uint64_t wall = 0;

	for (size_t i = 0; i < chains->open->nr_machines; i++)
		wall = max_u64(wall, chains->open->machines[i].wall);
	jw_string(&doc.json, "time",
		  chains->open->nr_machines ? wall_rfc3339(doc.arena, wall) : NULL);
	jw_string(&doc.json, "summary", chains_sentence(doc.arena, chains));
	put_omissions(&doc.json, chains->open);
	put_chains(&doc, chains, nr, false);
	jw_number(&doc.json, "omitted", chains->nr - nr);
	jw_number(&doc.json, "threshold_ns", printer->threshold);
	json_end(&doc);
}

static void json_stalls(struct printer *printer, const struct coverage *coverage,
			const struct wait_list *stalls)
{
	struct document doc = json_begin(printer, "stalls", coverage);
	size_t nr = printer_limit(printer, stalls->nr);

	jw_open(&doc.json, "stalls", '[');
	for (size_t i = 0; i < nr; i++)
		put_wait(&doc, NULL, &stalls->waits[i], true);
	jw_close(&doc.json, ']');
	jw_number(&doc.json, "omitted", stalls->nr - nr);
	jw_number(&doc.json, "dropped", coverage->dropped_stalls);
	jw_number(&doc.json, "threshold_ns", printer->threshold);
	json_end(&doc);
}

static void json_event(struct printer *printer, const struct kept_wait *wait, bool ended)
{
	struct document doc = json_begin(printer, "stall", NULL);

	put_wait(&doc, "stall", wait, ended);
	json_end(&doc);
}

const struct format json_format = {
	.name = "json",
	.contention = json_contention,
	.waiters = json_waiters,
	.stalls = json_stalls,
	.event = json_event,
};
