// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "model/names.h"
#include "model/stats.h"
#include "report/inquiry.h"

#define MAX_ENTRIES BIT(19)

static const struct view views[NR_INQUIRY_PARTS] = {
	[INQUIRY_LOCKS]	   = { { { KEY_LOCK } }, 1 },
	[INQUIRY_VICTIMS]  = { { { KEY_LOCK }, { KEY_THREAD }, { KEY_PROCESS } }, 3 },
	[INQUIRY_HOLDERS]  = { { { KEY_LOCK }, { KEY_TYPE }, { KEY_THREAD }, { KEY_PROCESS },
				 { KEY_CGROUP, ROLE_HOLDER }, { KEY_PARENT }, { KEY_CALLER },
				 { KEY_STATE }, { KEY_EVIDENCE } }, 9, LOCKMOD_MEASURE_BLAME },
	[INQUIRY_SPINNING] = { { { KEY_CALLER }, { KEY_PROCESS } }, 2, LOCKMOD_MEASURE_SPINNING },
};

static uint64_t object_of(const struct lock *lock)
{
	return lock && lock->object ? lock->object->id : 0;
}

/* Not every row of a lock has its object, so only two different ones tell locks apart. */
static bool objects_agree(const struct lock *a, const struct lock *b)
{
	return !object_of(a) || !object_of(b) || object_of(a) == object_of(b);
}

static struct track *find_track(struct inquiry *inquiry, const struct group *group)
{
	uint64_t key[] = {
		0, (uintptr_t)origin_boot(group->origin), group->origin->instance,
		(uintptr_t)type_family(group->type), group->lock ? group->lock->id : 0,
	};
	struct track *track = map_value(&inquiry->tracks, key, sizeof(key), sizeof(*track));

	if (track->group && !objects_agree(track->group->lock, group->lock)) {
		key[0] = object_of(group->lock);
		track = map_value(&inquiry->tracks, key, sizeof(key), sizeof(*track));
	}
	track->nr_locks = 1;
	return track;
}

bool track_has(const struct track *track, const struct kept_wait *kept)
{
	const struct subject *subject = &kept->wait.subject;
	const struct group *group = track->group;

	return track->nr_locks == 1 && group->lock && subject->lock &&
	       group->lock->id == subject->lock->id && objects_agree(group->lock, subject->lock) &&
	       type_family(group->type) == type_family(subject->type) &&
	       origin_boot(group->origin) == origin_boot(kept->origin);
}

void entry_add(struct stats *sum, const struct entry *entry)
{
	stats_add(sum, &(struct stats){
		.time = entry->time, .count = entry->count, .max = entry->max,
		.hold_time = entry->hold_time, .hold_samples = entry->hold_samples,
		.hold_max = entry->hold_max,
	});
}

static bool names_better(const struct group *a, const struct group *b, enum inquiry_part part)
{
	if (!b)
		return true;
	if (!object_of(a->lock) != !object_of(b->lock))
		return object_of(a->lock);
	return part == INQUIRY_LOCKS && a->top_caller;
}

static void observe(struct report *report, const struct group *group, const struct stats *stats)
{
	struct inquiry *inquiry = report->observer;
	enum inquiry_part part = report - inquiry->parts;
	struct {
		struct track *track;
		size_t index;
	} *place;
	struct entry *entry;

	if (group->other && part != INQUIRY_LOCKS)
		return;
	place = map_value(&inquiry->in_window, &group, sizeof(group), sizeof(*place));
	if (!place->track) {
		struct track *track = find_track(inquiry, group);

		if (names_better(group, track->group, part))
			track->group = group;
		place->track = track;
		place->index = track->nr[part];
		*array_push(track->entries[part], track->nr[part]) =
			(struct entry){ group, inquiry->nr_windows - 1 };
		inquiry->nr_entries++;
	}
	entry = &place->track->entries[part][place->index];
	entry->time = add_sat(entry->time, stats->time);
	entry->count = add_sat(entry->count, stats->count);
	entry->max = max_u64(entry->max, stats->max);
	entry->hold_time = add_sat(entry->hold_time, stats->hold_time);
	entry->hold_samples = add_sat(entry->hold_samples, stats_hold_samples(stats));
	entry->hold_max = max_u64(entry->hold_max, stats->hold_max);
}

void inquiry_init(struct inquiry *inquiry, const struct view *view)
{
	*inquiry = (struct inquiry){};
	for (int i = 0; i < NR_INQUIRY_PARTS; i++) {
		report_init_part(&inquiry->parts[i], &views[i], view);
		inquiry->parts[i].observe = i < NR_TRACKED_PARTS ? observe : NULL;
		inquiry->parts[i].observer = inquiry;
	}
}

static void drop_lightest(struct inquiry *inquiry)
{
	inquiry->dropped = add_sat(inquiry->dropped, inquiry->dropped) ?: NSEC_PER_USEC;
	inquiry->nr_entries = 0;
	map_for_each(each, &inquiry->tracks) {
		struct track *track = each->value;

		for (int part = 0; part < NR_TRACKED_PARTS; part++) {
			struct entry *kept = NULL;
			size_t nr = 0;

			for (size_t i = 0; i < track->nr[part]; i++)
				if (track->entries[part][i].time > inquiry->dropped)
					*array_push(kept, nr) = track->entries[part][i];
			free(track->entries[part]);
			track->entries[part] = kept;
			track->nr[part] = nr;
			inquiry->nr_entries += nr;
		}
	}
}

void inquiry_add(struct inquiry *inquiry, const struct batch *batch)
{
	struct report *locks = &inquiry->parts[INQUIRY_LOCKS];

	if (batch->snapshot) {
		coverage_add(&locks->coverage, batch);
		wait_list_add_ended(&inquiry->stalls, &locks->view, batch, WAIT_LOCK);
		wait_list_add_ended(&inquiry->sleeps, &locks->view, batch, WAIT_SLEEP);
		open_waits_update(&inquiry->open, &locks->view, batch, true);
		return;
	}
	*array_push(inquiry->windows, inquiry->nr_windows) = (struct period){
		origin_boot(batch->origin), span_start_wall(batch->window), batch->window->wall,
	};
	for (int i = 0; i < NR_INQUIRY_PARTS; i++)
		report_add(&inquiry->parts[i], batch);
	map_clear(&inquiry->in_window);
	while (inquiry->nr_entries > MAX_ENTRIES)
		drop_lightest(inquiry);
}

void inquiry_sort(struct inquiry *inquiry)
{
	wait_list_sort(&inquiry->stalls);
	wait_list_sort(&inquiry->sleeps);
}

void track_free(struct track *track)
{
	for (int part = 0; part < NR_TRACKED_PARTS; part++)
		free(track->entries[part]);
}

void inquiry_free(struct inquiry *inquiry)
{
	for (int i = 0; i < NR_INQUIRY_PARTS; i++)
		report_free(&inquiry->parts[i]);
	map_for_each(each, &inquiry->tracks)
		track_free(each->value);
	map_free(&inquiry->tracks);
	map_free(&inquiry->in_window);
	free(inquiry->windows);
	wait_list_free(&inquiry->stalls);
	wait_list_free(&inquiry->sleeps);
	open_waits_free(&inquiry->open);
}
