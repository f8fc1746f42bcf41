// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <linux/major.h>

#include "model/frames.h"
#include "report/open.h"

/* A window that adds less than this may have no sample even in a hang. */
#define SHORTEST_SAMPLED (100 * NSEC_PER_MSEC)
/* Fewer samples than this can make a short wait look much longer. */
#define LEAST_SAMPLES 4

static struct machine_waits *find_machine(struct open_waits *open, const struct origin *origin)
{
	const char *boot = origin_boot(origin);
	struct machine_waits *machine;

	for (size_t i = 0; i < open->nr_machines; i++)
		if (open->machines[i].boot == boot)
			return &open->machines[i];
	machine = array_push(open->machines, open->nr_machines);
	*machine = (struct machine_waits){ .boot = boot };
	return machine;
}

static bool goes_first(const struct wait *a, const struct wait *b)
{
	if (is_awake(&a->sched) != is_awake(&b->sched))
		return is_awake(&a->sched);
	return a->start < b->start;
}

/* The waiter whose turn it is may be one that the view does not cover. */
static void name_next(struct wait_list *list, const struct snapshot *snapshot)
{
	scoped_map firsts = {};

	for_each_wait(wait, snapshot) {
		struct map_entry *entry;

		if (wait->ended || !wait->subject.lock || !wait->sched.state)
			continue;
		entry = lock_entry(&firsts, &wait->subject);
		if (!entry->value || goes_first(wait, entry->value))
			entry->value = (void *)wait;
	}
	for (size_t i = 0; i < list->nr; i++) {
		struct subject *subject = &list->waits[i].wait.subject, copy;
		const struct wait *first;

		if (!subject->lock || subject->holder.reason != LOCKMOD_REASON_HANDOVER)
			continue;
		first = lock_entry(&firsts, subject)->value;
		if (!first || subject->holder.next)
			continue;
		subject_copy(&list->arena, &copy, &first->subject);
		subject->holder.next = copy.thread;
		subject->holder.process = copy.process;
		subject->holder.sched = first->sched;
	}
}

static void keep_suspects(struct machine_waits *machine, const struct view *view,
			  const struct snapshot *snapshot)
{
	struct arena *arena = &machine->list.arena;

	machine->nr_suspects = snapshot->nr_suspects;
	machine->suspects = arena_memdup(arena, snapshot->suspects,
					 snapshot->nr_suspects * sizeof(*snapshot->suspects));
	for (size_t i = 0; i < snapshot->nr_suspects; i++) {
		struct subject *subject = &machine->suspects[i].subject;

		subject_copy(arena, subject, &snapshot->suspects[i].subject);
		holder_keep(subject, view_depth(view, machine->origin));
		subject_pin(&machine->list.pins, subject);
	}
}

/* The tasks that those in a view are stuck behind. */
struct blockers {
	struct map marked;
	struct map waits;		/* the open one of any task */
};

static bool is_marked(struct blockers *blockers, const struct task *task)
{
	return task && task_entry(&blockers->marked, task)->value;
}

/* Marks the holder in @subject, the one that it waits behind, and so on. */
static void mark_holders(struct blockers *blockers, const struct subject *subject)
{
	while (subject && subject->holder.task && !is_marked(blockers, subject->holder.task)) {
		const struct wait *wait = task_entry(&blockers->waits, subject->holder.task)->value;

		task_entry(&blockers->marked, subject->holder.task)->value = blockers;
		subject = wait ? &wait->subject : NULL;
	}
}

static void find_blockers(struct blockers *blockers, const struct view *view,
			  const struct origin *origin, const struct snapshot *snapshot)
{
	bool on_loop = false;

	for_each_wait(wait, snapshot)
		if (!wait->ended && wait->subject.thread)
			task_entry(&blockers->waits, wait->subject.thread)->value = (void *)wait;
	for_each_wait(wait, snapshot) {
		if (!wait->ended && is_sleep(wait) && view_covers(view, origin, wait)) {
			mark_holders(blockers, &wait->subject);
			on_loop |= major(wait->subject.disk) == LOOP_MAJOR;
		}
	}
	/* The workers of a loop device wait on behalf of its users. */
	for_each_wait(wait, snapshot)
		if (on_loop && !wait->ended && stack_serves_loop(wait->subject.stack))
			mark_holders(blockers, &(struct subject){ .holder.task = wait->subject.thread });
}

static void keep_blocked(struct machine_waits *machine, const struct view *view,
			 const struct snapshot *snapshot, struct blockers *blockers)
{
	for_each_kept(kept, &machine->list)
		mark_holders(blockers, &kept->wait.subject);
	array_for_each(suspect, machine->suspects, machine->nr_suspects)
		mark_holders(blockers, &suspect->subject);
	for_each_wait(wait, snapshot) {
		bool covered;

		if (wait->ended || !is_sleep(wait))
			continue;
		covered = view_covers(view, machine->origin, wait);
		machine->omissions.filtered_blocked += !covered;
		if (covered || is_marked(blockers, wait->subject.thread))
			wait_list_add(&machine->blocked, view, machine->origin, wait);
	}
	wait_list_sort(&machine->blocked);
}

static void forget(struct machine_waits *machine)
{
	wait_list_free(&machine->list);
	wait_list_free(&machine->blocked);
}

static void replace(struct machine_waits *machine, const struct view *view,
		    const struct origin *origin, const struct snapshot *snapshot, bool chains)
{
	size_t *next __scoped = wait_successors(snapshot->waits, snapshot->nr_waits,
						snapshot->suspects, snapshot->nr_suspects);
	bool *kept __scoped = xcalloc(snapshot->nr_waits, sizeof(*kept));
	struct blockers blockers = {};
	size_t nr_open = 0;

	machine->origin = origin;
	machine->wall = snapshot->wall;
	forget(machine);
	if (chains)
		find_blockers(&blockers, view, origin, snapshot);
	for (size_t i = 0; i < snapshot->nr_waits; i++) {
		const struct wait *wait = &snapshot->waits[i];

		nr_open += is_open_lock_wait(wait);
		if (!is_open_lock_wait(wait) ||
		    !(view_covers(view, origin, wait) || is_marked(&blockers, wait->subject.thread)))
			continue;
		for (size_t at = i; at != NO_NODE && !kept[at]; at = chains ? next[at] : NO_NODE) {
			kept[at] = true;
			wait_list_add(&machine->list, view, origin, &snapshot->waits[at]);
		}
	}
	wait_list_sort(&machine->list);
	name_next(&machine->list, snapshot);
	keep_suspects(machine, view, snapshot);
	machine->omissions = (struct omissions){
		.left_out = snapshot->left_out,
		.maybe_left_out = snapshot->maybe_left_out,
		.filtered = nr_open - machine->list.nr,
		.blocked_unknown = !snapshot->has_blocked &&
				   filter_takes_type(view->filter, TYPE_BLOCKED),
	};
	keep_blocked(machine, view, snapshot, &blockers);
	map_free(&blockers.marked);
	map_free(&blockers.waits);
}

/*
 * Adds @wait, from a later snapshot, to @waits as it was at @wall, if it was open then.
 * A holder is named only if its time is too long to fit wholly before or after the moment,
 * which an open wait never proves. The same goes for its stack, and never for its state.
 */
static void cut_at(struct wait **waits, size_t *nr, const struct wait *wait, uint64_t wall)
{
	uint64_t after = sub_sat(wait->wall, wall), before = sub_sat(span_length(wait), after);
	uint64_t longer = max_u64(before, after), nearly_all = span_length(wait) / 10 * 9;
	uint64_t enough = max_u64(min_u64(longer, nearly_all), 1);
	struct subject subject = wait->subject;

	if (!after || !before)
		return;
	if (wait->holder_stack_time < enough)
		subject.holder.stack = NULL;
	subject.holder.sched = (struct sched_state){};
	if (wait->holder_time < enough && (lockmod_type_is(subject.type, LOCKMOD_HAS_OWNER) ||
					   subject.holder.reason != LOCKMOD_REASON_NO_OWNER))
		subject.holder = (struct holder){ .reason = LOCKMOD_REASON_UNKNOWN };
	*array_push(*waits, *nr) = (struct wait){
		.subject = subject,
		.class = wait->class,
		.start = wait->start,
		.end = wait->start + before,
		.wall = wall,
		.before_load = wait->before_load,
		.earlier_sleeps = wait->earlier_sleeps,
	};
}

/* One thread in one window. */
struct waiter {
	const struct row *blame;	/* with its longest stretch behind one holder */
	uint64_t ended;			/* its longest wait that ended */
};

/*
 * Returns some of the waits that were open at the end of @window, for the caller to free.
 * A stretch that is far longer than every wait that ended belongs to one that goes on.
 */
static struct wait *infer_from_blame(const struct origin *origin, const struct window *window,
				     size_t *nr)
{
	uint64_t least = max_u64(origin->stall_min,
				 LEAST_SAMPLES * NSEC_PER_SEC / (origin->sample_hz ?: 1));
	uint64_t nameless[LOCKMOD_NR_TYPES] = {};
	struct wait *waits = NULL;
	scoped_map waiters = {};

	array_for_each(row, window->rows, window->nr_rows) {
		const struct subject *subject = &row->subject;
		struct waiter *waiter;

		if (row->kind == LOCKMOD_ROW_THREAD_OTHER)
			nameless[subject->type] = max_u64(nameless[subject->type], row->stats.max);
		if (!subject->thread || !lockmod_measure_is_of_locks(lockmod_rows[row->kind].measure))
			continue;
		waiter = map_value(&waiters, &subject->thread->tid, sizeof(uint32_t), sizeof(*waiter));
		if (lockmod_rows[row->kind].measure != LOCKMOD_MEASURE_BLAME)
			waiter->ended = max_u64(waiter->ended, row->stats.max);
		else if (!waiter->blame || row->stats.max > waiter->blame->stats.max)
			waiter->blame = row;
	}

	map_for_each(entry, &waiters) {
		const struct waiter *waiter = entry->value;
		const struct row *blame = waiter->blame;

		if (!blame || blame->stats.max < least ||
		    blame->stats.max / 2 <= max_u64(waiter->ended, nameless[blame->subject.type]))
			continue;
		*array_push(waits, *nr) = (struct wait){
			.subject = blame->subject,
			.start = sub_sat(window->end, blame->stats.max),
			.end = window->end,
			.wall = window->wall,
			.from_samples = true,
		};
	}
	return waits;
}

/* A snapshot that was really taken is better, unless it came before the trouble. */
static bool is_outdated(const struct machine_waits *machine, const struct batch *batch,
			const struct wait *inferred, size_t nr)
{
	if (!machine->origin)
		return true;
	if (machine->omissions.inferred)
		return nr || (batch->window &&
			      sub_sat(batch->window->wall, machine->wall) >= SHORTEST_SAMPLED);
	if (batch->window)
		return nr && !machine->list.nr;
	for (size_t i = 0; i < nr; i++)
		if (span_start_wall(&inferred[i]) > machine->wall)
			return true;
	return false;
}

/* A redacted capture has only placeholders. */
static bool is_same_host(const struct origin *a, const struct origin *b)
{
	return a && !a->redacted && *a->host && !strcmp(a->host, b->host);
}

/* Whether the snapshot is of a boot that began after @until, and followed a known one. */
static bool booted_later(const struct open_waits *open, const struct batch *batch, uint64_t until)
{
	return batch->snapshot->now && sub_sat(batch->snapshot->wall, batch->snapshot->now) > until &&
	       open_waits_rebooted(open, batch->origin);
}

bool open_waits_update(struct open_waits *open, const struct view *view,
		       const struct batch *batch, bool chains)
{
	uint64_t until = view->until ? *view->until : UINT64_MAX;
	struct snapshot moment = { .wall = batch->window ? batch->window->wall : until };
	struct machine_waits *machine;
	struct wait *waits __scoped = NULL;
	bool outdated;

	if (batch->window && (!view->replays_intervals || moment.wall > until))
		return false;
	if (batch->snapshot && booted_later(open, batch, until))
		return false;
	machine = find_machine(open, batch->origin);
	if (batch->snapshot && batch->snapshot->wall <= until) {
		replace(machine, view, batch->origin, batch->snapshot, chains);
		return true;
	}
	if (machine->final)
		return false;
	machine->final = batch->snapshot;

	if (batch->window)
		waits = infer_from_blame(batch->origin, batch->window, &moment.nr_waits);
	else
		for_each_wait(wait, batch->snapshot)
			cut_at(&waits, &moment.nr_waits, wait, until);
	moment.waits = waits;
	moment.has_blocked = batch->snapshot && batch->snapshot->has_blocked;
	outdated = is_outdated(machine, batch, waits, moment.nr_waits);
	if (outdated) {
		replace(machine, view, batch->origin, &moment, chains);
		machine->omissions.inferred = true;
	}
	return outdated;
}

bool open_waits_rebooted(const struct open_waits *open, const struct origin *origin)
{
	for (size_t i = open->nr_machines; i--;)
		if (is_same_host(open->machines[i].origin, origin))
			return strcmp(open->machines[i].origin->boot_id, origin->boot_id);
	return false;
}

size_t open_waits_count(const struct open_waits *open)
{
	size_t nr = 0;

	for (size_t i = 0; i < open->nr_machines; i++)
		nr += open->machines[i].list.nr;
	return nr;
}

struct omissions open_waits_omissions(const struct open_waits *open)
{
	struct omissions sum = {};

	for (size_t i = 0; i < open->nr_machines; i++) {
		const struct omissions *omissions = &open->machines[i].omissions;

		sum.left_out = add_sat(sum.left_out, omissions->left_out);
		sum.maybe_left_out |= omissions->maybe_left_out;
		sum.inferred |= omissions->inferred;
		sum.filtered += omissions->filtered;
		sum.filtered_blocked += omissions->filtered_blocked;
		sum.blocked_unknown |= omissions->blocked_unknown;
	}
	return sum;
}

void open_waits_free(struct open_waits *open)
{
	for (size_t i = 0; i < open->nr_machines; i++)
		forget(&open->machines[i]);
	free(open->machines);
	*open = (struct open_waits){};
}
