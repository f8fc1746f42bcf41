// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "describe.h"
#include "model/fact.h"
#include "model/names.h"
#include "model/subject.h"

/* Members that are zero are left out. */
#define NUMBER(owner, member)	number(out, " " #member "=%" PRIu64, (owner)->member)
#define HEX(owner, member)	number(out, " " #member "=%#" PRIx64, (owner)->member)
#define TEXT(owner, member)	text(out, " " #member "=", (owner)->member)

static void number(FILE *out, const char *format, uint64_t value)
{
	if (value)
		fprintf(out, format, value);
}

static void text(FILE *out, const char *label, const char *value)
{
	if (!value)
		return;
	fputs(label, out);
	for (const unsigned char *c = (const unsigned char *)value; *c; c++)
		fprintf(out, *c < ' ' || *c > '~' || *c == '<' ? "<%02x>" : "%c", *c);
}

static void describe_symbol(FILE *out, const char *label, const struct symbol *symbol)
{
	text(out, label, symbol->name ?: "?");
	fprintf(out, "+%#" PRIx64 "/%#" PRIx64, symbol->offset, symbol->size);
	TEXT(symbol, module);
	TEXT(symbol, build_id);
	HEX(symbol, address);
	NUMBER(symbol, unloaded);
	NUMBER(symbol, not_sampled);
	for (size_t i = 0; i < symbol->nr_lines; i++) {
		text(out, " (", symbol->lines[i].function);
		text(out, " ", symbol->lines[i].file);
		fprintf(out, ":%u)", symbol->lines[i].line);
	}
	fputc('\n', out);
}

static void describe_stack(FILE *out, const char *label, const struct stack *stack)
{
	if (stack && !stack->nr)
		fprintf(out, "%s(none)\n", label);
	for (size_t i = 0; stack && i < stack->nr; i++)
		describe_symbol(out, label, stack->frames[i]);
}

static void describe_task(FILE *out, const char *label, const struct task *task,
			  const struct process *process)
{
	if (!task)
		return;
	fprintf(out, "    %s %u/%u", label, task->tgid, task->tid);
	TEXT(task, comm);
	NUMBER(task, start);
	NUMBER(task, pid_ns);
	NUMBER(task, ns_tid);
	NUMBER(task, ns_tgid);
	if (process) {
		NUMBER(process, cgroup_id);
		TEXT(process, cgroup);
		NUMBER(process, in_command);
		NUMBER(process, parent_tgid);
		if (*process->parent_comm)
			TEXT(process, parent_comm);
	}
	fputc('\n', out);
}

static void describe_object(FILE *out, const struct lock_object *object)
{
	fputs("    object", out);
	HEX(object, id);
	TEXT(object, path);
	TEXT(object, fs_type);
	TEXT(object, device);
	NUMBER(object, inode);
	NUMBER(object, frozen);
	NUMBER(object, tgid);
	TEXT(object, comm);
	TEXT(object, cgroup);
	NUMBER(object, cgroup_id);
	NUMBER(object, fs_dev);
	TEXT(object, server);
	fputc('\n', out);
}

static void describe_sched(FILE *out, const char *label, const struct sched_state *sched)
{
	if (!sched->state && !sched->has_details)
		return;
	fprintf(out, "    %s %s", label, run_state_name(sched->state));
	NUMBER(sched, has_details);
	NUMBER(sched, policy);
	NUMBER(sched, prio);
	NUMBER(sched, cpu);
	fputc('\n', out);
}

static void describe_holder(FILE *out, const struct holder *holder)
{
	bool is_task = holder->reason == LOCKMOD_REASON_TASK;

	describe_task(out, "holder", holder->task, NULL);
	describe_stack(out, "    holder's frame ", holder->stack);
	if (holder->evidence != (is_task ? LOCKMOD_EVIDENCE_OWNER : LOCKMOD_EVIDENCE_NONE))
		fprintf(out, "    evidence %s\n", evidence_name(holder->evidence));
	describe_stack(out, "    holder's site ", holder->site);
	describe_task(out, "next", holder->next, NULL);
	if (holder->process)
		describe_task(out, "holder's process", &holder->process->leader, holder->process);
	describe_sched(out, "holder's sched", &holder->sched);
}

static void describe_subject(FILE *out, const struct subject *subject)
{
	NUMBER(subject, disk);
	fprintf(out, " type=%s cpu=%u reason=%s\n", type_name(subject->type), subject->cpu,
		reason_name(subject->holder.reason));
	describe_stack(out, "    frame ", subject->stack);
	if (subject->process)
		describe_task(out, "process", &subject->process->leader, subject->process);
	describe_task(out, "thread", subject->thread, NULL);
	if (subject->lock) {
		fputs("    lock", out);
		HEX(subject->lock, id);
		HEX(subject->lock, address);
		TEXT(subject->lock, class);
		if (subject->lock->symbol)
			describe_symbol(out, " symbol=", subject->lock->symbol);
		else
			fputc('\n', out);
		if (subject->lock->object)
			describe_object(out, subject->lock->object);
	}
	describe_holder(out, &subject->holder);
}

static void describe_row(FILE *out, const struct row *row)
{
	const struct stats *stats = &row->stats;

	fprintf(out, "  row %s", row_kind_name(row->kind));
	NUMBER(stats, count);
	NUMBER(stats, time);
	NUMBER(stats, min);
	NUMBER(stats, max);
	NUMBER(stats, spin);
	NUMBER(stats, aborted);
	NUMBER(stats, samples);
	NUMBER(stats, hold_time);
	NUMBER(stats, hold_max);
	NUMBER(row, busy);
	NUMBER(row, unanswered);
	for (int i = 0; i < LOCKMOD_NR_BUCKETS; i++)
		if (stats->buckets[i])
			fprintf(out, " [%d]=%" PRIu64, i, stats->buckets[i]);
	describe_subject(out, &row->subject);
}

static void describe_window(FILE *out, const struct window *window)
{
	fprintf(out, "window %" PRIu64 "-%" PRIu64, window->first, window->last);
	NUMBER(window, start);
	NUMBER(window, end);
	NUMBER(window, wall);
	for (int i = 0; i < LOCKMOD_NR_COUNTERS; i++)
		if (window->counters[i])
			fprintf(out, " %s=%" PRIu64, counter_name(i), window->counters[i]);
	fputc('\n', out);
	for (size_t i = 0; i < window->nr_rows; i++)
		describe_row(out, &window->rows[i]);
}

static void describe_waits(FILE *out, const struct snapshot *snapshot)
{
	static const char *const labels[][2] = { { "wait", "stall" }, { "blocked", "sleep" } };

	for_each_wait(wait, snapshot) {
		fprintf(out, "  %s", labels[wait->class][wait->ended]);
		NUMBER(wait, serial);
		NUMBER(wait, start);
		NUMBER(wait, end);
		NUMBER(wait, wall);
		if (wait->state || wait->holder_state)
			fprintf(out, " states=%c%c", wait->state ?: '-', wait->holder_state ?: '-');
		NUMBER(wait, before_load);
		NUMBER(wait, deadlocked);
		NUMBER(wait, holder_time);
		NUMBER(wait, aborted);
		NUMBER(wait, sleep_kind);
		describe_subject(out, &wait->subject);
		describe_sched(out, "sched", &wait->sched);
	}
}

static void describe_snapshot(FILE *out, const struct snapshot *snapshot)
{
	fputs("snapshot", out);
	NUMBER(snapshot, now);
	NUMBER(snapshot, wall);
	NUMBER(snapshot, has_suspects);
	NUMBER(snapshot, has_blocked);
	NUMBER(snapshot, has_sleeps);
	NUMBER(snapshot, has_blockers);
	NUMBER(snapshot, untimed);
	NUMBER(snapshot, serials[WAIT_SLEEP].last);
	NUMBER(snapshot, serials[WAIT_SLEEP].dropped);
	fputc('\n', out);
	describe_waits(out, snapshot);
	array_for_each(task, snapshot->running, snapshot->nr_running) {
		fputs("  running", out);
		NUMBER(task, start);
		describe_subject(out, &task->subject);
		describe_sched(out, "sched", &task->sched);
	}
	for_each_fact(fact, snapshot) {
		fprintf(out, "  fact %s", fact_kind_name(fact->kind));
		NUMBER(fact, device);
		NUMBER(fact, value);
		TEXT(fact, name);
		TEXT(fact, text);
		TEXT(fact, cgroup);
		fputc('\n', out);
		if (fact->process)
			describe_task(out, "process", &fact->process->leader, fact->process);
	}
	for (size_t i = 0; i < snapshot->nr_suspects; i++) {
		const struct suspect *suspect = &snapshot->suspects[i];

		fprintf(out, "  suspect state=%c", suspect->holder_state ?: '-');
		HEX(suspect, clues);
		describe_subject(out, &suspect->subject);
	}
	for (size_t i = 0; i < snapshot->nr_callers; i++) {
		const struct caller_total *caller = &snapshot->callers[i];

		fprintf(out, "  caller type=%s", type_name(caller->type));
		NUMBER(caller, epoch);
		NUMBER(caller, count);
		NUMBER(caller, time);
		fputc('\n', out);
		describe_stack(out, "    frame ", caller->stack);
	}
}

void describe_origin(FILE *out, const struct origin *origin)
{
	fputs("origin", out);
	TEXT(origin, host);
	TEXT(origin, boot_id);
	TEXT(origin, release);
	TEXT(origin, arch);
	TEXT(origin, build_id);
	HEX(origin, instance);
	NUMBER(origin, pid_ns);
	NUMBER(origin, stack_depth);
	NUMBER(origin, sample_hz);
	NUMBER(origin, detail_hz);
	NUMBER(origin, stall_min);
	NUMBER(origin, sleep_min);
	NUMBER(origin, tick);
	NUMBER(origin, probes);
	if (origin->blamed_types != owner_types())
		HEX(origin, blamed_types);
	NUMBER(origin, blind_spots);
	NUMBER(origin, hidden);
	NUMBER(origin, redacted);
	NUMBER(origin, has_command);
	fputc('\n', out);
	describe_stack(out, "  anchor ", origin->anchors);
}

void describe_batch(FILE *out, const struct batch *batch)
{
	if (batch->window)
		describe_window(out, batch->window);
	else
		describe_snapshot(out, batch->snapshot);
}
