// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "model/names.h"
#include "model/stats.h"
#include "report/keys.h"

static void select_column(struct key_input *in, size_t i)
{
	const struct subject *subject = in->subject;

	in->key = &keys[in->view->columns[i].key];
	in->role = column_role(in->view, in->view->columns[i]);
	if (in->role == ROLE_HOLDER) {
		in->thread = subject->holder.task;
		/* In a hand-over it is that of the next task, which has held nobody up. */
		in->process = in->thread ? subject->holder.process : NULL;
		in->leader = in->process ? &in->process->leader : in->thread;
	} else {
		in->thread = subject->thread;
		in->process = subject->process;
		in->leader = in->process ? &in->process->leader : NULL;
	}
}

static struct group_key make_key(struct key_input *in, struct groups *groups,
				 const struct view *view, const struct origin *origin,
				 const struct subject *subject, bool other)
{
	if (origin != groups->origin) {
		groups->origin = origin;
		groups->boot = origin_boot(origin);
		groups->host = string_intern(origin->host);
	}

	in->view = view;
	in->groups = groups;
	in->subject = subject;
	in->nr_words = 1;
	if (other)
		in->words[0] = (uintptr_t)type_family(subject->type);
	else
		in->words[0] = view_dimensions(view) & LOCKMOD_DIM_HOLDER ? subject->holder.reason : 0;
	for (size_t i = 0; i < view->nr_columns; i++) {
		select_column(in, i);
		if (!other || in->key->in_other)
			in->key->identify(in);
	}
	return (struct group_key){ in->words, in->nr_words * sizeof(*in->words) };
}

bool group_key_equal(const struct group_key *a, const struct group_key *b)
{
	return a->size == b->size && !memcmp(a->bytes, b->bytes, a->size);
}

bool groups_in_focus(struct groups *groups, const struct focus *focus, const struct origin *origin,
		     const struct subject *subject, bool other)
{
	struct key_input in;
	struct group_key key = make_key(&in, groups, focus->view, origin, subject, other);

	return group_key_equal(&key, &focus->key);
}

struct group *groups_find(const struct groups *groups, const struct view *view,
			  const struct origin *origin, const struct subject *subject)
{
	struct groups scratch = {};
	struct key_input in;
	struct group_key key = make_key(&in, &scratch, view, origin, subject, false);

	return map_get(&groups->by_key, key.bytes, key.size);
}

/* Makes a copy of @from the last of the groups. */
static struct group *insert_group(struct groups *groups, const struct view *view,
				  const struct group *from)
{
	struct map_entry *entry = map_entry(&groups->by_key, from->key.bytes, from->key.size);
	struct group *group = arena_memdup(&groups->by_key.arena, from, sizeof(*from));

	entry->value = group;
	group->key.bytes = entry->key;
	group->party = group_party(group, view_measure(view)->role);
	group->serial = groups->nr;
	*array_push(groups->all, groups->nr) = group;
	for (size_t i = 0; i < entry->size / sizeof(void *); i++)
		pin(&groups->pins, ((const void *const *)entry->key)[i]);
	return group;
}

static void pin_group(struct groups *groups, const struct group *group)
{
	pin(&groups->pins, group->lock ? group->lock->symbol : NULL);
	for (enum role role = ROLE_WAITER; role <= ROLE_HOLDER; role++) {
		pin(&groups->pins, group_party(group, role)->stack);
		pin(&groups->pins, group_party(group, role)->caller);
	}
}

#define copy_part(groups, part) \
	((part) = (part) ? arena_memdup(&(groups)->by_key.arena, part, sizeof(*(part))) : NULL)

static void copy_call_sites(struct groups *groups, struct call_sites **sites)
{
	copy_part(groups, *sites);
	for (size_t i = 0; *sites && i < NR_SITES; i++) {
		pin(&groups->pins, (*sites)->all[i].identity);
		pin(&groups->pins, (*sites)->all[i].frame);
	}
}

/* Copies @from, which belongs to other groups, with all that it points to. */
static void copy_group(struct groups *groups, const struct view *view, const struct group *from)
{
	struct group *group = insert_group(groups, view, from);
	struct arena *arena = &groups->by_key.arena;

	if (copy_part(groups, group->lock))
		group->lock->object = lock_object_copy(arena, group->lock->object);
	for (enum role role = ROLE_WAITER; role <= ROLE_HOLDER; role++) {
		struct party *party = group_party(group, role);

		copy_part(groups, party->thread);
		copy_part(groups, party->leader);
		party->cgroup = party->cgroup ? arena_strdup(arena, party->cgroup) : NULL;
		copy_call_sites(groups, &party->callers);
		copy_call_sites(groups, &party->leaves);
	}
	pin_group(groups, group);
}

struct group *groups_add(struct groups *groups, const struct view *view, const struct origin *origin,
			 const struct subject *subject, const struct stats *stats, bool other)
{
	struct key_input in;
	struct group_key key = make_key(&in, groups, view, origin, subject, other);
	struct group *known = map_get(&groups->by_key, key.bytes, key.size);
	struct group *group = known ?: insert_group(groups, view, &(struct group){
		.key = key,
		.origin = origin,
		.other = other,
		.type = subject->type,
		.cpu = subject->cpu,
		.reason = subject->holder.reason,
		.state = subject->holder.sched.state,
		.evidence = subject->holder.evidence,
		.max_error = groups->max_error,
	});

	stats_add(&group->stats, stats);
	in.time = stats->time;
	for (size_t i = 0; !other && i < view->nr_columns; i++) {
		select_column(&in, i);
		if (in.key->keep)
			in.key->keep(&in, group, group_party(group, in.role));
	}
	if (!known || (group->lock && group->lock->symbol))
		pin_group(groups, group);
	return group;
}

static int compare_groups(const void *left, const void *right)
{
	const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;

	return compare_u64(b->rank, a->rank) ?: compare_u64(b->stats.time, a->stats.time) ?:
	       compare_u64(a->serial, b->serial);
}

void groups_sort(struct groups *groups, enum field_id field)
{
	for (size_t i = 0; i < groups->nr; i++)
		groups->all[i]->rank = field_value(field, &groups->all[i]->stats);
	array_sort(groups->all, groups->nr, sizeof(*groups->all), compare_groups);
}

/*
 * This is the Space-Saving algorithm. A group is ranked by the most time that it can have had,
 * including what was folded before it came back, so one that grows slowly is kept in the end.
 */
void groups_fold(struct groups *groups, const struct view *view)
{
	struct groups old;

	if (!view->max_groups || groups->nr <= view->max_groups)
		return;
	old = *groups;
	for (size_t i = 0; i < old.nr; i++)
		old.all[i]->rank = old.all[i]->other ? UINT64_MAX :
				   add_sat(old.all[i]->stats.time, old.all[i]->max_error);
	array_sort(old.all, old.nr, sizeof(*old.all), compare_groups);

	*groups = (struct groups){ .max_error = old.max_error };
	for (size_t i = 0; i < old.nr; i++) {
		const struct group *group = old.all[i];

		if (i < view->max_groups / 2 || group->other) {
			copy_group(groups, view, group);
			continue;
		}
		groups->max_error = max_u64(groups->max_error, group->rank);
		groups_add(groups, view, group->origin, &(struct subject){ group->type },
			   &group->stats, true);
	}
	groups_free(&old);
}

void groups_free(struct groups *groups)
{
	unpin_all(&groups->pins);
	free(groups->all);
	map_free(&groups->by_key);
	*groups = (struct groups){};
}
