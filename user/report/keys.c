// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>

#include "model/intern.h"
#include "model/json.h"
#include "model/label.h"
#include "model/names.h"
#include "report/keys.h"

/* One column of a group, on its way out. */
struct key_output {
	struct arena *arena;
	const struct view *view;
	const struct group *group;
	const struct key_info *key;
	enum role role;
	const struct party *party;
	bool plain;
};

static void put(struct key_input *in, uint64_t word)
{
	in->words[in->nr_words++] = word;
}

static void put_pointer(struct key_input *in, const void *pointer)
{
	put(in, (uintptr_t)pointer);
}

static void *keep_space(const struct key_input *in, void *space, size_t size)
{
	return space ?: arena_alloc(&in->groups->by_key.arena, size);
}

/* A task shows under the last name that it had. */
static void keep_task(const struct key_input *in, struct task **copy, const struct task *task)
{
	if (!task)
		return;
	*copy = keep_space(in, *copy, sizeof(*task));
	**copy = *task;
}

/* The key's text, or what stands for it in a group that does not have it. */
static const char *text_of(const struct key_output *out)
{
	if (out->group->other && !out->key->in_other)
		return "(other)";
	return out->key->text(out) ?:
	       reason_label(out->role == ROLE_HOLDER ? out->group->reason : LOCKMOD_REASON_UNKNOWN);
}

static struct cell *add_cell(struct cells *cells, const char *header, int width, const char *text)
{
	cells->cell[cells->nr] = (struct cell){ header, text, "", width };
	return &cells->cell[cells->nr++];
}

static const struct trimmed_stack *trimmed(const struct key_input *in)
{
	unsigned int depth = in->key == KEY_STACK ? view_depth(in->view, in->groups->origin) : 1;

	if (in->role == ROLE_HOLDER)
		return stack_trim(in->subject->holder.stack, STACK_HOLDER, depth);
	return stack_trim(in->subject->stack, STACK_WAITER, depth);
}

/* A running holder is sampled all over its function. */
static void caller_identify(struct key_input *in)
{
	put_pointer(in, in->role == ROLE_HOLDER ? trimmed(in)->function_identity :
						  trimmed(in)->caller_identity);
}

static void stack_identify(struct key_input *in)
{
	put_pointer(in, trimmed(in)->identity);
}

static void stack_keep(const struct key_input *in, struct group *group, struct party *party)
{
	if (in->key == KEY_CALLER && in->role == ROLE_HOLDER)
		party->stack = call_sites_add(in->groups, &party->sites, trimmed(in), in->time);
	else if (!party->stack)
		party->stack = trimmed(in)->stack;
}

static const char *caller_text(const struct key_output *out)
{
	if (out->role == ROLE_HOLDER && out->group->reason != LOCKMOD_REASON_TASK)
		return NULL;
	return caller_label(out->arena, out->party->stack);
}

static void caller_cells(const struct key_output *out, struct cells *cells)
{
	struct cell *cell = add_cell(cells, "caller", 0, text_of(out));
	const struct stack *stack = out->party->stack;
	const char *source;

	if (!stack || out->plain)
		return;
	cell->remark = own_mark(stack->frames[0]);
	source = source_label(out->arena, stack->frames[0]);
	if (*source && out->key == &keys[KEY_CALLER])
		cell->remark = arena_printf(out->arena, " at %s%s", source, cell->remark);
}

static void caller_json(const struct key_output *out, struct json_writer *json)
{
	json_frame(json, "caller", out->party->stack ? out->party->stack->frames[0] : NULL);
	if (out->key == &keys[KEY_STACK])
		json_stack(json, out->party->stack);
}

static const char *caller_diff_name(const struct key_output *out)
{
	if (!out->party->stack || !caller_text(out))
		return NULL;
	return base_name(out->arena, out->party->stack->frames[0]);
}

/* A semaphore or an rt_mutex has its own spinlock at the same address. */
static void lock_identify(struct key_input *in)
{
	const struct lock *lock = in->subject->lock;

	put_pointer(in, type_family(in->subject->type));
	put_pointer(in, lock ? in->groups->boot : NULL);
	put(in, lock ? in->groups->origin->instance : 0);
	put(in, lock ? lock->id : 0);
}

/* Its name may come from any of its rows. */
static void lock_keep(const struct key_input *in, struct group *group, struct party *party)
{
	const struct lock *lock = in->subject->lock;
	const struct stack *top;

	if (!lock)
		return;
	group->lock = keep_space(in, group->lock, sizeof(*lock));
	group->lock->id = lock->id;
	group->lock->address = group->lock->address ?: lock->address;
	group->lock->symbol = group->lock->symbol ?: lock->symbol;
	group->lock->class = group->lock->class ?: string_intern(lock->class);
	top = call_sites_add(in->groups, &party->sites, trimmed(in), in->time);
	group->top_caller = top ? top->frames[0] : NULL;
}

static const char *lock_text(const struct key_output *out)
{
	return out->group->lock ? lock_name(out->arena, out->group->lock) ?: "" : NULL;
}

const char *group_lock_mark(const struct group *group)
{
	if (!group->lock)
		return "";
	return own_mark(group->lock->class ? NULL : group->lock->symbol ?: group->top_caller);
}

static void lock_cells(const struct key_output *out, struct cells *cells)
{
	const struct group *group = out->group;
	struct arena *arena = out->arena;
	struct cell *cell;

	add_cell(cells, "address", 16,
		 arena_printf(arena, "%016" PRIx64, group->lock ? lock_number(group->lock) : 0));
	cell = add_cell(cells, "symbol", 0, text_of(out));
	if (out->plain) {
		if (!view_has_key(out->view, KEY_TYPE))
			add_cell(cells, "type", 10, type_family(group->type));
		return;
	}
	cell->remark = arena_printf(arena, " (%s)", type_family(group->type));
	if (!lock_name(arena, group->lock) && group->top_caller)
		cell->remark = arena_printf(arena, "%s taken in %s", cell->remark,
					    symbol_label(arena, group->top_caller));
	cell->remark = arena_printf(arena, "%s%s", cell->remark, group_lock_mark(group));
}

static void lock_json(const struct key_output *out, struct json_writer *json)
{
	json_lock(json, out->group->lock, out->group->type);
	json_frame(json, "top_caller", out->group->top_caller);
}

static const char *lock_key_label(const struct key_output *out)
{
	return out->group->lock ? lock_label(out->arena, out->group->lock, out->group->type) : NULL;
}

/* A lock on the heap is at a new address each time, but the same function takes it. */
static const char *lock_diff_name(const struct key_output *out)
{
	const struct symbol *caller = out->group->top_caller;
	const struct lock *lock = out->group->lock;

	if (!lock || lock->class)
		return NULL;
	if (lock->symbol && lock->symbol->name)
		return base_name(out->arena, lock->symbol);
	return caller ? arena_printf(out->arena, "(taken in %s)", base_name(out->arena, caller)) :
			"(unknown)";
}

static void type_identify(struct key_input *in)
{
	put(in, in->subject->type);
}

static const char *type_text(const struct key_output *out)
{
	return type_name(out->group->type);
}

static void comm_identify(struct key_input *in)
{
	uint64_t comm[COMM_SIZE / sizeof(uint64_t)] = {};

	if (in->thread)
		memcpy(comm, in->thread->comm, strnlen(in->thread->comm, COMM_SIZE));
	put(in, !in->thread);
	put(in, comm[0]);
	put(in, comm[1]);
}

/* A task keeps its row when it changes its name, but only names tell idle tasks apart. */
static void thread_identify(struct key_input *in)
{
	put_pointer(in, in->thread ? in->groups->boot : NULL);
	put(in, in->thread ? in->thread->tid : 0);
	put(in, in->thread ? in->thread->start : 0);
	if (in->thread && !in->thread->tid)
		comm_identify(in);
}

static void thread_keep(const struct key_input *in, struct group *group, struct party *party)
{
	keep_task(in, &party->thread, in->thread);
}

static const char *thread_text(const struct key_output *out)
{
	return out->party->thread ? out->party->thread->comm : NULL;
}

static void task_cells(const struct key_output *out, struct cells *cells, const char *header,
		       const struct task *task, bool process)
{
	struct cell *cell;

	add_cell(cells, process ? "tgid" : "pid", 10,
		 task ? arena_printf(out->arena, "%u", process ? task->tgid : task->tid) : "-1");
	cell = add_cell(cells, header, 0, text_of(out));
	if (task && task->pid_ns && !out->plain)
		cell->remark = arena_printf(out->arena, " (ns %s %u)",
					    process || task->tid == task->tgid ? "pid" : "tid",
					    process ? task->ns_tgid : task->ns_tid);
}

static void thread_cells(const struct key_output *out, struct cells *cells)
{
	const char *header = out->role == ROLE_HOLDER ? "owner" : "comm";

	task_cells(out, cells, out->key->role ? out->key->name : header, out->party->thread, false);
}

static void thread_json(const struct key_output *out, struct json_writer *json)
{
	json_task(json, out->key->name, out->party->thread, true);
}

static const char *thread_label(const struct key_output *out)
{
	return out->party->thread ? task_label(out->arena, out->party->thread) : NULL;
}

static const char *nspid_label(const struct key_output *out)
{
	const struct task *task = out->party->thread;

	return task ? arena_printf(out->arena, "%u", task->pid_ns ? task->ns_tid : task->tid) : "-1";
}

static void nspid_cells(const struct key_output *out, struct cells *cells)
{
	add_cell(cells, "ns pid", 10, nspid_label(out));
}

static void nspid_json(const struct key_output *out, struct json_writer *json)
{
	if (!view_has_key(out->view, KEY_THREAD))
		json_task(json, "thread", out->party->thread, true);
}

/* A holder is known only as a thread, whose start is not its process's. */
static void process_identify(struct key_input *in)
{
	put_pointer(in, in->leader ? in->groups->boot : NULL);
	put(in, in->leader ? in->leader->tgid : 0);
	put(in, in->leader && in->role == ROLE_WAITER ? in->leader->start : 0);
}

static void process_keep(const struct key_input *in, struct group *group, struct party *party)
{
	if (!party->leader || in->leader->tid == in->leader->tgid)
		keep_task(in, &party->leader, in->leader);
}

static const char *process_text(const struct key_output *out)
{
	return out->party->leader ? out->party->leader->comm : NULL;
}

static void process_cells(const struct key_output *out, struct cells *cells)
{
	task_cells(out, cells, "process", out->party->leader, true);
}

static void process_json(const struct key_output *out, struct json_writer *json)
{
	json_task(json, out->key->name, out->party->leader, false);
}

static const char *process_label(const struct key_output *out)
{
	const struct task *leader = out->party->leader;

	return leader ? arena_printf(out->arena, "%s (pid %u)", leader->comm, leader->tgid) : NULL;
}

static void cgroup_identify(struct key_input *in)
{
	const struct process *process = in->subject->process;

	put_pointer(in, process ? string_intern_unpinned(process->cgroup ?: "") : NULL);
	put(in, process && !*(process->cgroup ?: "") ? process->cgroup_id : 0);
}

static void cgroup_keep(const struct key_input *in, struct group *group, struct party *party)
{
	struct arena *arena = &in->groups->by_key.arena;

	if (in->subject->process && !party->cgroup)
		party->cgroup = arena_strdup(arena, cgroup_label(arena, in->subject->process));
}

static const char *cgroup_text(const struct key_output *out)
{
	return out->party->cgroup;
}

static void cpu_identify(struct key_input *in)
{
	put(in, in->subject->cpu);
}

static const char *cpu_text(const struct key_output *out)
{
	return arena_printf(out->arena, "%u", out->group->cpu);
}

static void cpu_json(const struct key_output *out, struct json_writer *json)
{
	jw_number_or_null(json, out->key->name, !out->group->other, out->group->cpu);
}

static void host_identify(struct key_input *in)
{
	put_pointer(in, in->groups->host);
}

static const char *host_text(const struct key_output *out)
{
	return out->group->origin ? out->group->origin->host : NULL;
}

const struct key_info keys[NR_KEYS] = {
	[KEY_CALLER] = {
		"caller", .dimensions = LOCKMOD_DIM_STACK,
		.identify = caller_identify, .keep = stack_keep, .text = caller_text,
		.cells = caller_cells, .json = caller_json, .diff_name = caller_diff_name,
	},
	[KEY_STACK] = {
		"stack", .dimensions = LOCKMOD_DIM_STACK,
		.identify = stack_identify, .keep = stack_keep, .text = caller_text,
		.cells = caller_cells, .json = caller_json, .diff_name = caller_diff_name,
	},
	[KEY_LOCK] = {
		"lock", ROLE_WAITER, .dimensions = LOCKMOD_DIM_LOCK,
		.identify = lock_identify, .keep = lock_keep, .text = lock_text, .cells = lock_cells,
		.json = lock_json, .label = lock_key_label, .diff_name = lock_diff_name,
	},
	[KEY_TYPE] = {
		"type", .in_other = true, .width = 10, .identify = type_identify, .text = type_text,
	},
	[KEY_THREAD] = {
		"thread", .dimensions = LOCKMOD_DIM_THREAD,
		.identify = thread_identify, .keep = thread_keep, .text = thread_text,
		.cells = thread_cells, .json = thread_json, .label = thread_label,
	},
	[KEY_NSPID] = {
		"nspid", .dimensions = LOCKMOD_DIM_THREAD,
		.identify = thread_identify, .keep = thread_keep, .text = nspid_label,
		.cells = nspid_cells, .json = nspid_json, .label = nspid_label, .no_diff = true,
	},
	[KEY_PROCESS] = {
		"process", .dimensions = LOCKMOD_DIM_PROCESS,
		.identify = process_identify, .keep = process_keep, .text = process_text,
		.cells = process_cells, .json = process_json, .label = process_label,
	},
	[KEY_COMM] = {
		"comm", .dimensions = LOCKMOD_DIM_THREAD,
		.identify = comm_identify, .keep = thread_keep, .text = thread_text,
	},
	[KEY_CGROUP] = {
		"cgroup", ROLE_WAITER, .dimensions = LOCKMOD_DIM_PROCESS,
		.identify = cgroup_identify, .keep = cgroup_keep, .text = cgroup_text,
	},
	[KEY_CPU] = {
		"cpu", ROLE_WAITER, .dimensions = LOCKMOD_DIM_CPU, .width = 7,
		.identify = cpu_identify, .text = cpu_text, .json = cpu_json,
	},
	[KEY_BLOCKER] = {
		"blocker", ROLE_HOLDER,
		.identify = thread_identify, .keep = thread_keep, .text = thread_text,
		.cells = thread_cells, .json = thread_json, .label = thread_label,
	},
	[KEY_HOST] = { "host", .in_other = true, .identify = host_identify, .text = host_text },
};

static struct key_output output(struct arena *arena, const struct view *view,
				struct view_column column, const struct group *group)
{
	enum role role = column_role(view, column);

	return (struct key_output){
		arena, view, group, &keys[column.key], role, group_party(group, role)
	};
}

static void text_cell(const struct key_output *out, struct cells *cells)
{
	const char *header = out->key->name;
	int width = out->key->width;

	/* Beside a holder, it would pass for the holder's. CSV's headers are promised. */
	if (out->role == ROLE_WAITER && view_is_of_holders(out->view) && !out->plain)
		header = arena_printf(out->arena, "waiter's %s", header);
	add_cell(cells, header, width ? max_u64(width, strlen(header)) : 0, text_of(out));
}

void cells_of(struct cells *cells, struct arena *arena, const struct view *view,
	      const struct group *group, bool plain)
{
	static const struct group blank;

	cells->nr = 0;
	for (size_t i = 0; i < view->nr_columns; i++) {
		struct key_output out = output(arena, view, view->columns[i], group ?: &blank);

		out.plain = plain;
		(out.key->cells ?: text_cell)(&out, cells);
	}
	if (group && group->other && !plain && !view_has_key(view, KEY_TYPE) &&
	    !view_has_key(view, KEY_LOCK))
		cells->cell[cells->nr - 1].remark =
			arena_printf(arena, " (%s)", type_family(group->type));
	for (size_t i = 0; !group && i < cells->nr; i++) {
		cells->cell[i].text = cells->cell[i].header;
		cells->cell[i].remark = "";
	}
}

void columns_json(struct json_writer *json, const struct view *view, const struct group *group)
{
	for (size_t i = 0; i < view->nr_columns; i++) {
		struct key_output out = output(json->arena, view, view->columns[i], group);

		if (out.key->json)
			out.key->json(&out, json);
		else
			jw_string(json, out.key->name,
				  group->other && !out.key->in_other ? NULL : out.key->text(&out));
	}
}

const char *column_label(struct arena *arena, const struct view *view, struct view_column column,
			 const struct group *group)
{
	struct key_output out = output(arena, view, column, group);

	return (out.key->label ?: text_of)(&out) ?: text_of(&out);
}

const char *column_diff_name(struct arena *arena, const struct view *view,
			     struct view_column column, const struct group *group)
{
	struct key_output out = output(arena, view, column, group);

	return (out.key->diff_name ?: text_of)(&out) ?: text_of(&out);
}
