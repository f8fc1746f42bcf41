// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "model/label.h"
#include "model/subject.h"
#include "util/units.h"
#include "why/tally.h"

#define MAX_PIDS 3

void tally_add(struct map *tally, const void *key, size_t size, uint64_t time, const void *item)
{
	struct score *score = map_value(tally, key, size, sizeof(*score));

	score->time = add_sat(score->time, time);
	if (!score->item || time > score->item_time) {
		score->item = item;
		score->item_time = time;
	}
}

void tally_add_name(struct map *tally, const char *name, uint64_t time, const void *item)
{
	tally_add(tally, name ?: "", strlen(name ?: ""), time, item);
}

struct score tally_take(struct map *tally)
{
	struct score *best = NULL;

	map_for_each(entry, tally) {
		struct score *score = entry->value;

		if (!score->taken && (!best || score->time > best->time))
			best = score;
	}
	if (!best)
		return (struct score){};
	best->taken = true;
	return *best;
}

struct score tally_finish(struct map *tally)
{
	struct score best = tally_take(tally);

	map_free(tally);
	return best;
}

void roster_add(struct roster *roster, const struct task *thread, const struct task *leader,
		uint64_t time)
{
	if (thread)
		*array_push(roster->members, roster->nr) =
			(struct member){ thread, (leader ?: thread)->comm, time };
}

void roster_add_wait(struct roster *roster, const struct wait *wait)
{
	const struct process *process = wait->subject.process;

	roster_add(roster, wait->subject.thread, process ? &process->leader : NULL,
		   span_length(wait));
}

static const char *pids_phrase(struct arena *arena, const struct map *pids)
{
	const char *text = NULL;

	if (pids->nr > MAX_PIDS)
		return arena_printf(arena, "%zu processes", pids->nr);
	map_for_each(entry, pids)
		text = arena_printf(arena, "%s %u", text ? arena_printf(arena, "%s and", text) :
				    pids->nr > 1 ? "pids" : "pid", *(const uint32_t *)entry->key);
	return text;
}

/* @like is one of them, if they all have one name. */
static const char *others_phrase(struct arena *arena, const struct member *like, size_t nr)
{
	if (!like)
		return count_text(arena, nr, "other task");
	return nr == 1 ? task_label(arena, like->thread) :
			 arena_printf(arena, "%s (%zu tasks)", like->name, nr);
}

struct cast roster_finish(struct roster *roster, struct arena *arena, const char *extra)
{
	struct map names = {}, pids = {}, tids = {}, others = {};
	struct cast cast = { .who = "Tasks", .all = "Tasks" };
	const struct member *top;
	bool alike = true;
	uint64_t total = 0, own = 0;
	struct score best, second;
	size_t nr_names;

	for (size_t i = 0; i < roster->nr; i++) {
		const struct member *each = &roster->members[i];

		tally_add_name(&names, each->name, each->time, each);
		total = add_sat(total, each->time);
		own = add_sat(own, task_is_own(each->thread) ? each->time : 0);
	}
	nr_names = names.nr;
	best = tally_take(&names);
	second = tally_finish(&names);
	top = best.item;
	if (!top)
		return cast;
	for (size_t i = 0; i < roster->nr; i++) {
		const struct task *thread = roster->members[i].thread;
		bool same = !strcmp(roster->members[i].name, top->name);

		map_entry(same ? &tids : &others, &thread->tid, sizeof(thread->tid));
		if (same)
			map_entry(&pids, &thread->tgid, sizeof(thread->tgid));
		alike &= !same || !strcmp(thread->comm, top->thread->comm);
	}

	if (tids.nr == 1) {
		cast.who = task_label(arena, top->thread);
		cast.who = arena_printf(arena, "%.*s%s)", (int)strlen(cast.who) - 1, cast.who, extra);
	} else {
		cast.who = arena_printf(arena, "%s (%s%s%s%s)", top->name, pids_phrase(arena, &pids),
					tids.nr > pids.nr ?
					arena_printf(arena, ", %zu threads", tids.nr) : "",
					alike && strcmp(top->name, top->thread->comm) ?
					arena_printf(arena, " named %s", top->thread->comm) : "", extra);
	}
	cast.all = !others.nr ? cast.who :
		   arena_printf(arena, "%s and %s", cast.who,
				others_phrase(arena, nr_names == 2 ? second.item : NULL, others.nr));
	cast.task = top->thread;
	cast.nr_processes = pids.nr;
	cast.nr_tasks = tids.nr + others.nr;
	cast.own = own && own >= total - total / 10;
	map_free(&pids);
	map_free(&tids);
	map_free(&others);
	free(roster->members);
	*roster = (struct roster){};
	return cast;
}
