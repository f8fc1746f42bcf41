// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "model/label.h"
#include "model/names.h"
#include "model/resource.h"
#include "model/workload.h"
#include "report/keys.h"

const char *key_text(const struct key_output *out)
{
	if (out->group->other && !out->key->in_other)
		return "(other)";
	return out->key->text(out) ?:
	       reason_label(out->role == ROLE_HOLDER ? out->group->reason : LOCKMOD_REASON_UNKNOWN);
}

struct cell *cells_add(struct cells *cells, const char *header, int width, const char *text)
{
	cells->cell[cells->nr] = (struct cell){ header, text, "", width };
	return &cells->cell[cells->nr++];
}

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

/* Adds @time to the call site where @trimmed starts. Returns the one with most. */
static const struct symbol *call_sites_add(struct groups *groups, struct call_sites **sites,
					   const struct trimmed_stack *trimmed, uint64_t time)
{
	struct call_site *all, *site;

	if (!trimmed->stack)
		return *sites ? (*sites)->all[(*sites)->top].frame : NULL;
	*sites = *sites ?: arena_alloc(&groups->by_key.arena, sizeof(**sites));
	all = site = (*sites)->all;
	for (struct call_site *each = all; each < all + NR_SITES; each++) {
		if (!each->frame || each->identity == trimmed->caller_identity) {
			site = each;
			break;
		}
		if (each->time < site->time)
			site = each;
	}
	if (site->frame != trimmed->stack->frames[0]) {
		site->identity = trimmed->caller_identity;
		site->frame = trimmed->stack->frames[0];
		pin(&groups->pins, site->identity);
		pin(&groups->pins, site->frame);
	}
	site->time = add_sat(site->time, time);
	if (site->time > all[(*sites)->top].time)
		(*sites)->top = site - all;
	return all[(*sites)->top].frame;
}

/* From the innermost function that matters. */
static const struct trimmed_stack *trimmed(const struct key_input *in, unsigned int depth)
{
	bool spins = in->view->measure == LOCKMOD_MEASURE_SPINNING;

	if (in->role == ROLE_HOLDER)
		return holder_trim(&in->subject->holder, depth);
	if (in->subject->type == TYPE_BLOCKED)
		return stack_trim(in->subject->stack, STACK_HOLDER, depth);
	return stack_trim(in->subject->stack, spins ? STACK_SPINNER : STACK_WAITER, depth);
}

static const struct trimmed_stack *trimmed_caller(const struct key_input *in)
{
	if (in->role == ROLE_HOLDER && in->subject->holder.section)
		return stack_trim(in->subject->holder.section, STACK_TRIMMED, 1);
	return trimmed(in, 1);
}

/* A running holder is sampled all over its function. */
static void caller_identify(struct key_input *in)
{
	const struct trimmed_stack *caller = trimmed_caller(in);

	put_pointer(in, in->role == ROLE_HOLDER ? caller->function_identity : caller->caller_identity);
}

static void caller_keep(const struct key_input *in, struct group *group, struct party *party)
{
	if (in->role == ROLE_HOLDER)
		party->caller = call_sites_add(in->groups, &party->callers, trimmed_caller(in),
					       in->time);
	else if (!party->caller && trimmed_caller(in)->stack)
		party->caller = trimmed_caller(in)->stack->frames[0];
}

static void stack_identify(struct key_input *in)
{
	put_pointer(in, trimmed(in, view_depth(in->view, in->groups->origin))->identity);
}

static void stack_keep(const struct key_input *in, struct group *group, struct party *party)
{
	caller_keep(in, group, party);
	if (!party->stack)
		party->stack = trimmed(in, view_depth(in->view, in->groups->origin))->stack;
}

static void leaf_identify(struct key_input *in)
{
	put_pointer(in, trimmed(in, 1)->function_identity);
}

static void leaf_keep(const struct key_input *in, struct group *group, struct party *party)
{
	party->leaf = call_sites_add(in->groups, &party->leaves, trimmed(in, 1), in->time);
}

static const struct symbol *frame_of(const struct key_output *out)
{
	return out->key == &keys[KEY_LEAF] ? out->party->leaf : out->party->caller;
}

static bool is_held_by(const struct key_output *out, enum lockmod_reason reason)
{
	return out->role == ROLE_HOLDER && out->group->reason == reason;
}

static const char *frame_text(const struct key_output *out)
{
	if (frame_of(out) && (out->role == ROLE_WAITER || is_held_by(out, LOCKMOD_REASON_TASK) ||
			      is_held_by(out, LOCKMOD_REASON_INTERRUPT)))
		return symbol_label(out->arena, frame_of(out));
	if (out->role == ROLE_WAITER || is_held_by(out, LOCKMOD_REASON_TASK))
		return caller_label(out->arena, NULL);
	return NULL;
}

static void frame_cells(const struct key_output *out, struct cells *cells)
{
	const char *header = out->key == &keys[KEY_LEAF] ? "leaf" : "caller", *source;
	struct cell *cell = cells_add(cells, header, 0, key_text(out));
	const struct symbol *frame = frame_of(out);

	if (!frame || out->plain)
		return;
	cell->remark = own_mark(frame);
	if (is_held_by(out, LOCKMOD_REASON_INTERRUPT))
		cell->remark = arena_printf(out->arena, " %s%s", reason_label(out->group->reason),
					    cell->remark);
	source = source_label(out->arena, frame);
	if (*source && out->key != &keys[KEY_STACK])
		cell->remark = arena_printf(out->arena, " at %s%s", source, cell->remark);
}

static void frame_json(const struct key_output *out, struct json_writer *json)
{
	json_frame(json, out->name, frame_of(out));
}

static void stack_json(const struct key_output *out, struct json_writer *json)
{
	json_frame(json, arena_printf(out->arena, "%scaller", out->side), frame_of(out));
	json_frames(json, out->name, out->party->stack);
}

static const char *frame_diff_name(const struct key_output *out)
{
	return frame_of(out) && frame_text(out) ? base_name(out->arena, frame_of(out)) : NULL;
}

/* A format that shows one stack has only a name for that of a side. */
static const char *stack_name(const struct key_output *out)
{
	const struct stack *stack = *out->side ? out->party->stack : NULL;
	const char *name = NULL;

	for (size_t i = 0; stack && i < stack->nr; i++)
		name = arena_printf(out->arena, "%s%s%s", name ?: "", i ? " < " : "",
				    base_name(out->arena, stack->frames[i]));
	return name;
}

static const char *stack_diff_name(const struct key_output *out)
{
	return stack_name(out) ?: frame_diff_name(out);
}

/* Addresses are reused, so the object around a lock counts too. */
static void lock_identify(struct key_input *in)
{
	const struct lock *lock = in->subject->lock;
	struct lock_key key = lock_key(in->subject);

	put(in, key.family);
	put(in, key.id);
	put_pointer(in, lock ? in->groups->boot : NULL);
	put(in, lock ? in->groups->origin->instance : 0);
	put(in, lock && lock->object ? lock->object->id : 0);
}

/* Rows come in order of time, and a file may have been renamed or deleted since @known. */
static bool is_newer_name(const struct lock_object *object, const struct lock_object *known)
{
	return !known || object->frozen > known->frozen ||
	       (object->path && strcmp(object->path, known->path ?: ""));
}

/* Its name may come from any of its rows. */
static void lock_keep(const struct key_input *in, struct group *group, struct party *party)
{
	const struct lock *lock = in->subject->lock;

	if (!lock)
		return;
	group->lock = keep_space(in, group->lock, sizeof(*lock));
	group->lock->id = lock->id;
	group->lock->address = group->lock->address ?: lock->address;
	group->lock->symbol = group->lock->symbol ?: lock->symbol;
	group->lock->class = group->lock->class ?: string_intern(lock->class);
	if (lock->object && is_newer_name(lock->object, group->lock->object))
		group->lock->object = lock_object_copy(&in->groups->by_key.arena, lock->object);
	group->top_caller = call_sites_add(in->groups, &party->callers, trimmed(in, 1), in->time);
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

	cells_add(cells, "address", 16,
		  arena_printf(arena, "%016" PRIx64, group->lock ? lock_number(group->lock) : 0));
	cell = cells_add(cells, "symbol", 0, key_text(out));
	if (out->plain) {
		if (!view_has_key(out->view, KEY_TYPE))
			cells_add(cells, "type", 10, type_family(group->type));
		return;
	}
	cell->remark = arena_printf(arena, "%s (%s%s)", object_phrase(arena, group->lock),
				    type_family(group->type),
				    frozen_label(arena, group->lock) ? ", frozen" : "");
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

static void member_identify(struct key_input *in)
{
	put(in, *(const uint32_t *)((const char *)in->subject + in->key->member));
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

static const struct task *task_of(const struct key_output *out)
{
	return out->key == &keys[KEY_PROCESS] ? out->party->leader : out->party->thread;
}

static const char *task_text(const struct key_output *out)
{
	return task_of(out) ? task_of(out)->comm : NULL;
}

static void task_cells(const struct key_output *out, struct cells *cells)
{
	const char *holder = out->view->waits == VIEW_SLEEPS ? "waker" : "owner";
	const char *header = out->role == ROLE_HOLDER ? holder : "comm";
	bool process = out->key == &keys[KEY_PROCESS];
	const struct task *task = task_of(out);
	struct cell *cell;

	if (process || out->key->role || *out->side)
		header = out->key->name;
	cells_add(cells, process ? "tgid" : "pid", 10,
		  task ? arena_printf(out->arena, "%u", process ? task->tgid : task->tid) : "-1");
	cell = cells_add(cells, header, 0, key_text(out));
	if (task && task->pid_ns && !out->plain)
		cell->remark = arena_printf(out->arena, " (ns %s %u)",
					    process || task->tid == task->tgid ? "pid" : "tid",
					    process ? task->ns_tgid : task->ns_tid);
}

static void task_json(const struct key_output *out, struct json_writer *json)
{
	json_task(json, out->name, task_of(out), out->key != &keys[KEY_PROCESS]);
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
	cells_add(cells, "ns pid", 10, nspid_label(out));
}

static void nspid_json(const struct key_output *out, struct json_writer *json)
{
	if (!view_has_key(out->view, KEY_THREAD))
		json_task(json, "thread", out->party->thread, true);
}

/* A holder may be known only as a thread, whose start is not its process's. */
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

static const char *process_label(const struct key_output *out)
{
	const struct task *leader = out->party->leader;

	return leader ? arena_printf(out->arena, "%s (pid %u)", leader->comm, leader->tgid) : NULL;
}

static const char *parent_of(const struct process *process)
{
	return process && *process->parent_comm ? process->parent_comm : NULL;
}

static void parent_identify(struct key_input *in)
{
	put_pointer(in, string_intern_unpinned(parent_of(in->process)));
}

static void parent_keep(const struct key_input *in, struct group *group, struct party *party)
{
	party->parent = string_intern_unpinned(parent_of(in->process));
}

static const char *parent_text(const struct key_output *out)
{
	return out->party->parent;
}

static void cgroup_identify(struct key_input *in)
{
	const struct process *process = in->process;

	put_pointer(in, process ? string_intern_unpinned(process->cgroup ?: "") : NULL);
	put(in, process && !*(process->cgroup ?: "") ? process->cgroup_id : 0);
}

static void cgroup_keep(const struct key_input *in, struct group *group, struct party *party)
{
	struct arena *arena = &in->groups->by_key.arena;

	if (in->process && !party->cgroup)
		party->cgroup = arena_strdup(arena, cgroup_label(arena, in->process));
}

static const char *cgroup_text(const struct key_output *out)
{
	return out->party->cgroup;
}

static const char *workload_name(const struct key_input *in)
{
	struct workload workload = workload_of(in->process);
	enum key key = in->key - keys;

	if (!workload.names[WORKLOAD_CGROUP])
		return NULL;
	return string_intern_unpinned(workload.names[key == KEY_WORKLOAD ? workload.kind : key - KEY_POD] ?: "");
}

static void workload_identify(struct key_input *in)
{
	put_pointer(in, workload_name(in));
}

static void workload_keep(const struct key_input *in, struct group *group, struct party *party)
{
	const char **name = &party->workloads[in->key - &keys[KEY_POD]];

	*name = *name ?: workload_name(in);
}

static const char *workload_text(const struct key_output *out)
{
	const char *name = out->party->workloads[out->key - &keys[KEY_POD]];

	return name && !*name ? "(none)" : name;
}

static void workload_json(const struct key_output *out, struct json_writer *json)
{
	const char *name = out->party->workloads[out->key - &keys[KEY_POD]];

	jw_string(json, out->name, name && *name ? name : NULL);
}

#define WORKLOAD_KEY(name) {									\
	name, .sided = true, .dimensions = LOCKMOD_DIM_PROCESS, .identify = workload_identify,	\
	.keep = workload_keep, .text = workload_text, .json = workload_json,			\
}

static const char *cpu_text(const struct key_output *out)
{
	return arena_printf(out->arena, "%u", out->group->cpu);
}

static void cpu_json(const struct key_output *out, struct json_writer *json)
{
	jw_number_or_null(json, out->key->name, !out->group->other, out->group->cpu);
}

static const char *state_text(const struct key_output *out)
{
	return run_state_name(out->group->state);
}

static const char *evidence_text(const struct key_output *out)
{
	return evidence_name(out->group->evidence);
}

/* "runnable (handover)": the reason tells rows apart, and may have no other column. */
static const char *label_with_reason(const struct key_output *out)
{
	if (out->group->other || is_held_by(out, LOCKMOD_REASON_TASK))
		return key_text(out);
	return arena_printf(out->arena, "%s %s", key_text(out), reason_label(out->group->reason));
}

static void cells_with_reason(const struct key_output *out, struct cells *cells)
{
	cells_add(cells, out->name, 0, label_with_reason(out));
}

static const char *cause_of(const struct subject *subject)
{
	return string_intern(subject->type == TYPE_BLOCKED ? resource_of_sleep(subject->stack)->words :
							     "a lock");
}

/* Sleeps that are not recognised go by the function that slept. */
static const struct symbol *cause_function(const struct key_input *in)
{
	return cause_of(in->subject) ? NULL : trimmed(in, 1)->function_identity;
}

static void cause_identify(struct key_input *in)
{
	put_pointer(in, cause_of(in->subject));
	put_pointer(in, cause_function(in));
}

static void cause_keep(const struct key_input *in, struct group *group, struct party *party)
{
	group->cause = cause_of(in->subject);
	group->cause_function = cause_function(in);
}

static const char *cause_text(const struct key_output *out)
{
	const struct symbol *function = out->group->cause_function;

	return function && function->name ?
	       arena_printf(out->arena, "(in %s)", base_name(out->arena, function)) : out->group->cause;
}

static void cause_json(const struct key_output *out, struct json_writer *json)
{
	const struct symbol *function = out->group->cause_function;

	jw_string(json, "cause", out->group->cause);
	jw_string(json, "cause_function", function ? function->name : NULL);
}

static const char *server_of(const struct subject *subject)
{
	const struct lock_object *object = subject->lock ? subject->lock->object : NULL;

	return object && !subject->disk ? string_intern_unpinned(object->server) : NULL;
}

static void device_identify(struct key_input *in)
{
	put_pointer(in, in->subject->disk ? in->groups->boot : server_of(in->subject));
	put(in, in->subject->disk);
}

/* A disk goes by its number until some row has its name. */
static void device_keep(const struct key_input *in, struct group *group, struct party *party)
{
	const struct subject *subject = in->subject;
	char number[32];

	group->device = subject->disk_name ?: group->device ?: server_of(subject);
	if (group->device || !subject->disk)
		return;
	snprintf(number, sizeof(number), "%u:%u", major(subject->disk), minor(subject->disk));
	group->device = string_intern(number);
}

static const char *device_text(const struct key_output *out)
{
	return out->group->device;
}

static void host_identify(struct key_input *in)
{
	put_pointer(in, in->groups->host);
}

static const char *host_text(const struct key_output *out)
{
	return out->group->origin ? out->group->origin->host : NULL;
}

/* For a key that is a 32-bit member of the subject. */
#define BY_MEMBER(name) .identify = member_identify, .member = offsetof(struct subject, name)

const struct key_info keys[NR_KEYS] = {
	[KEY_CALLER] = {
		"caller", .sided = true, .dimensions = LOCKMOD_DIM_STACK,
		.identify = caller_identify, .keep = caller_keep, .text = frame_text,
		.cells = frame_cells, .json = frame_json, .diff_name = frame_diff_name,
	},
	[KEY_STACK] = {
		"stack", .sided = true, .dimensions = LOCKMOD_DIM_STACK,
		.identify = stack_identify, .keep = stack_keep, .text = frame_text,
		.cells = frame_cells, .json = stack_json, .label = stack_name,
		.diff_name = stack_diff_name,
	},
	[KEY_LEAF] = {
		"leaf", ROLE_HOLDER, .identify = leaf_identify, .keep = leaf_keep, .text = frame_text,
		.cells = frame_cells, .json = frame_json, .diff_name = frame_diff_name,
	},
	[KEY_LOCK] = {
		"lock", ROLE_WAITER, .dimensions = LOCKMOD_DIM_LOCK,
		.identify = lock_identify, .keep = lock_keep, .text = lock_text, .cells = lock_cells,
		.json = lock_json, .label = lock_key_label, .diff_name = lock_diff_name,
	},
	[KEY_TYPE] = {
		"type", .in_other = true, .width = 10, BY_MEMBER(type), .text = type_text,
	},
	[KEY_THREAD] = {
		"thread", .sided = true, .dimensions = LOCKMOD_DIM_THREAD,
		.identify = thread_identify, .keep = thread_keep, .text = task_text,
		.cells = task_cells, .json = task_json, .label = thread_label,
	},
	[KEY_NSPID] = {
		"nspid", .dimensions = LOCKMOD_DIM_THREAD,
		.identify = thread_identify, .keep = thread_keep, .text = nspid_label,
		.cells = nspid_cells, .json = nspid_json, .label = nspid_label, .no_diff = true,
	},
	[KEY_PROCESS] = {
		"process", .sided = true, .dimensions = LOCKMOD_DIM_PROCESS,
		.identify = process_identify, .keep = process_keep, .text = task_text,
		.cells = task_cells, .json = task_json, .label = process_label,
	},
	[KEY_COMM] = {
		"comm", .sided = true, .dimensions = LOCKMOD_DIM_THREAD,
		.identify = comm_identify, .keep = thread_keep, .text = task_text,
	},
	[KEY_PARENT] = {
		"parent", .sided = true, .dimensions = LOCKMOD_DIM_PROCESS,
		.identify = parent_identify, .keep = parent_keep, .text = parent_text,
	},
	[KEY_POD] = WORKLOAD_KEY("pod"),
	[KEY_CONTAINER] = WORKLOAD_KEY("container"),
	[KEY_UNIT] = WORKLOAD_KEY("unit"),
	[KEY_WORKLOAD] = WORKLOAD_KEY("workload"),
	[KEY_CGROUP] = {
		"cgroup", ROLE_WAITER, .sided = true, .dimensions = LOCKMOD_DIM_PROCESS,
		.identify = cgroup_identify, .keep = cgroup_keep, .text = cgroup_text,
	},
	[KEY_CPU] = {
		"cpu", ROLE_WAITER, .dimensions = LOCKMOD_DIM_CPU, .width = 7,
		BY_MEMBER(cpu), .text = cpu_text, .json = cpu_json,
	},
	[KEY_STATE] = {
		"state", ROLE_HOLDER, BY_MEMBER(holder.sched.state), .text = state_text,
		.cells = cells_with_reason, .label = label_with_reason, .diff_name = label_with_reason,
	},
	[KEY_EVIDENCE] = {
		"evidence", ROLE_HOLDER, BY_MEMBER(holder.evidence), .text = evidence_text,
		.cells = cells_with_reason, .label = label_with_reason, .diff_name = label_with_reason,
	},
	[KEY_BLOCKER] = {
		"blocker", ROLE_HOLDER,
		.identify = thread_identify, .keep = thread_keep, .text = task_text,
		.cells = task_cells, .json = task_json, .label = thread_label,
	},
	[KEY_CAUSE] = {
		"cause", ROLE_WAITER, .dimensions = LOCKMOD_DIM_STACK | LOCKMOD_DIM_DISK,
		.identify = cause_identify, .keep = cause_keep, .text = cause_text, .json = cause_json,
	},
	[KEY_DEVICE] = {
		"device", ROLE_WAITER, .dimensions = LOCKMOD_DIM_DISK,
		.identify = device_identify, .keep = device_keep, .text = device_text,
	},
	[KEY_HOST] = { "host", .in_other = true, .identify = host_identify, .text = host_text },
};
