// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "format/cells.h"
#include "model/label.h"
#include "model/names.h"
#include "util/units.h"

#define OTHER "(other)"

struct maker {
	struct cells *cells;
	struct arena *arena;
	const struct view *view;
	const struct group *group;
	bool plain;
};

static struct cell *add(struct maker *maker, const char *header, int width, const char *text)
{
	struct cell *cell = &maker->cells->cell[maker->cells->nr++];

	*cell = (struct cell){ header, text, "", width };
	return cell;
}

static void add_number(struct maker *maker, const char *header, bool known, uint32_t number)
{
	add(maker, header, 10, known ? arena_printf(maker->arena, "%u", number) : "-1");
}

/* What stands for a task or a stack that the group does not have. */
static const char *absence(const struct group *group, bool of_holder)
{
	if (group->other)
		return OTHER;
	return reason_label(of_holder ? group->reason : LOCKMOD_REASON_UNKNOWN);
}

static void add_task(struct maker *maker, const char *header, const struct task *task,
		     bool process, bool of_holder)
{
	struct cell *cell;

	add_number(maker, process ? "tgid" : "pid", task,
		   !task ? 0 : process ? task->tgid : task->tid);
	cell = add(maker, header, 0, task ? task->comm : absence(maker->group, of_holder));
	if (task && task->pid_ns && !maker->plain)
		cell->remark = arena_printf(maker->arena, " (ns %s %u)",
					    process || task->tid == task->tgid ? "pid" : "tid",
					    process ? task->ns_tgid : task->ns_tid);
}

static void add_caller(struct maker *maker)
{
	const struct group *group = maker->group;
	const char *text = caller_label(maker->arena, group->stack), *source;
	struct cell *cell;

	if (group->other || (maker->view->holders && group->reason != LOCKMOD_REASON_TASK))
		text = absence(group, true);
	cell = add(maker, "caller", 0, text);
	if (!group->stack || maker->plain)
		return;
	cell->remark = own_mark(group->stack->frames[0]);
	source = source_label(maker->arena, group->stack->frames[0]);
	if (*source && !view_has_key(maker->view, KEY_STACK))
		cell->remark = arena_printf(maker->arena, " at %s%s", source, cell->remark);
}

const char *group_lock_mark(const struct group *group)
{
	if (!group->lock)
		return "";
	return own_mark(group->lock->class ? NULL : group->lock->symbol ?: group->top_caller);
}

static void add_lock(struct maker *maker)
{
	const struct group *group = maker->group;
	const char *name = lock_name(maker->arena, group->lock);
	struct cell *cell;

	add(maker, "address", 16, arena_printf(maker->arena, "%016" PRIx64,
					       group->lock ? lock_number(group->lock) : 0));
	cell = add(maker, "symbol", 0, group->lock ? name ?: "" : absence(group, false));
	if (maker->plain) {
		if (!view_has_key(maker->view, KEY_TYPE))
			add(maker, "type", 10, type_family(group->type));
		return;
	}
	cell->remark = arena_printf(maker->arena, " (%s)", type_family(group->type));
	if (!name && group->top_caller)
		cell->remark = arena_printf(maker->arena, "%s taken in %s", cell->remark,
					    symbol_label(maker->arena, group->top_caller));
	cell->remark = arena_printf(maker->arena, "%s%s", cell->remark, group_lock_mark(group));
}

static void add_key(struct maker *maker, enum key key)
{
	const struct group *group = maker->group;
	const struct task *thread = group->thread;
	bool holders = maker->view->holders;
	/* Beside a holder, these would pass for the holder's. CSV's headers are promised. */
	bool whose = holders && !maker->plain;

	switch (key) {
	case KEY_TYPE:
		add(maker, "type", 10, type_name(group->type));
		break;
	case KEY_CALLER:
	case KEY_STACK:
		add_caller(maker);
		break;
	case KEY_LOCK:
		add_lock(maker);
		break;
	case KEY_THREAD:
		add_task(maker, holders ? "owner" : "comm", thread, false, holders);
		break;
	case KEY_NSPID:
		add_number(maker, "ns pid", thread,
			   !thread ? 0 : thread->pid_ns ? thread->ns_tid : thread->tid);
		break;
	case KEY_PROCESS:
		add_task(maker, "process", group->leader, true, holders);
		break;
	case KEY_COMM:
		add(maker, "comm", 0, thread ? thread->comm : absence(group, holders));
		break;
	case KEY_CGROUP:
		add(maker, whose ? "waiter's cgroup" : "cgroup", 0,
		    group->other ? OTHER : cgroup_label(maker->arena, group->process));
		break;
	case KEY_CPU:
		add(maker, whose ? "waiter's cpu" : "cpu", whose ? 12 : 7,
		    group->other ? OTHER : arena_printf(maker->arena, "%u", group->cpu));
		break;
	case KEY_BLOCKER:
		add_task(maker, "blocker", group->holder, false, true);
		break;
	default:
		add(maker, "host", 0, group->origin ? group->origin->host : "");
	}
}

void cells_of(struct cells *cells, struct arena *arena, const struct view *view,
	      const struct group *group, bool plain)
{
	static const struct group blank;
	struct maker maker = { cells, arena, view, group ?: &blank, plain };

	cells->nr = 0;
	for (size_t i = 0; i < view->nr_keys; i++)
		add_key(&maker, view->keys[i]);

	if (maker.group->other && !plain && !view_has_key(view, KEY_TYPE) &&
	    !view_has_key(view, KEY_LOCK))
		cells->cell[cells->nr - 1].remark =
			arena_printf(arena, " (%s)", type_family(group->type));
	for (size_t i = 0; !group && i < cells->nr; i++) {
		cells->cell[i].text = cells->cell[i].header;
		cells->cell[i].remark = "";
	}
}

const char *key_label(struct arena *arena, const struct view *view, enum key key,
		      const struct group *group)
{
	struct cells cells = {};
	struct maker maker = { &cells, arena, view, group, true };

	if (key == KEY_LOCK && group->lock)
		return lock_label(arena, group->lock, group->type);
	if (key == KEY_THREAD && group->thread)
		return task_label(arena, group->thread);
	if (key == KEY_BLOCKER && group->holder)
		return task_label(arena, group->holder);
	if (key == KEY_PROCESS && group->leader)
		return arena_printf(arena, "%s (pid %u)", group->leader->comm, group->leader->tgid);
	add_key(&maker, key);
	return cells.cell[key == KEY_LOCK ? 1 : cells.nr - 1].text;
}

const char *field_text(struct arena *arena, const struct report *report, enum field field,
		       const struct stats *stats)
{
	if (fields[field].unit == UNIT_SHARE)
		return arena_printf(arena, "%.2f%%", 100 * report_share(report, stats));
	if (fields[field].unit == UNIT_TIME)
		return duration_text(arena, field_value(field, stats), true);
	return arena_printf(arena, "%" PRIu64, field_value(field, stats));
}

const char *source_label(struct arena *arena, const struct symbol *frame)
{
	const struct source_line *line;

	if (!frame->nr_lines)
		return "";
	line = &frame->lines[frame->nr_lines - 1];
	return arena_printf(arena, "%s:%u", line->file ?: "?", line->line);
}

struct failures report_failures(const struct report *report)
{
	struct failures failures = {
		.total = report->counters[LOCKMOD_COUNTER_SEEN],
		.task = report->counters[LOCKMOD_COUNTER_UNMATCHED],
		.stack = report->counters[LOCKMOD_COUNTER_NO_STACK],
	};

	failures.bad = add_sat(failures.task, failures.stack);
	return failures;
}
