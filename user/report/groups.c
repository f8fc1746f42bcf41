// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "model/frames.h"
#include "model/intern.h"
#include "model/names.h"
#include "model/stats.h"
#include "report/keys.h"

#define NR_SITES 8

/*
 * Exact for up to NR_SITES sites. Beyond that a new one takes over from the least, with its
 * time, so the error is at most that fraction of the time.
 */
struct call_sites {
	struct call_site {
		const struct trimmed_stack *trimmed;
		uint64_t time;
	} all[NR_SITES];
	unsigned int top;
};

const struct symbol *call_sites_add(struct groups *groups, struct call_sites **sites,
				    const struct trimmed_stack *trimmed, uint64_t time)
{
	struct call_site *all, *site;

	if (!trimmed->stack)
		return *sites ? (*sites)->all[(*sites)->top].trimmed->stack->frames[0] : NULL;
	*sites = *sites ?: arena_alloc(&groups->by_key.arena, sizeof(**sites));
	all = site = (*sites)->all;
	for (struct call_site *each = all; each < all + NR_SITES; each++) {
		if (!each->trimmed || each->trimmed->caller_identity == trimmed->caller_identity) {
			site = each;
			break;
		}
		if (each->time < site->time)
			site = each;
	}
	site->trimmed = trimmed;
	site->time = add_sat(site->time, time);
	if (site->time > all[(*sites)->top].time)
		(*sites)->top = site - all;
	return all[(*sites)->top].trimmed->stack->frames[0];
}

static const struct key_info *select_column(struct key_input *in, size_t i)
{
	const struct subject *subject = in->subject;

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
	return &keys[in->view->columns[i].key];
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
		const struct key_info *key = select_column(in, i);

		if (!other || key->in_other)
			key->identify(in);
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

struct group *groups_add(struct groups *groups, const struct view *view, const struct origin *origin,
			 const struct subject *subject, const struct stats *stats, bool other)
{
	struct key_input in;
	struct group_key key = make_key(&in, groups, view, origin, subject, other);
	struct map_entry *entry = map_entry(&groups->by_key, key.bytes, key.size);
	struct group *group = entry->value;

	if (!group) {
		group = arena_alloc(&groups->by_key.arena, sizeof(*group));
		entry->value = group;
		group->key = (struct group_key){ entry->key, key.size };
		group->origin = origin;
		group->other = other;
		group->type = subject->type;
		group->cpu = subject->cpu;
		group->reason = subject->holder.reason;
		group->state = subject->holder.sched.state;
		group->evidence = subject->holder.evidence;
		group->party = group_party(group, measures[view->measure].role);
		group->serial = groups->nr;
		*array_push(groups->all, groups->nr) = group;
	}
	stats_add(&group->stats, stats);
	in.time = stats->time;
	for (size_t i = 0; !other && i < view->nr_columns; i++) {
		const struct key_info *info = select_column(&in, i);

		if (info->keep)
			info->keep(&in, group, group_party(group, in.role));
	}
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

void groups_free(struct groups *groups)
{
	free(groups->all);
	map_free(&groups->by_key);
	*groups = (struct groups){};
}
