// SPDX-License-Identifier: GPL-2.0
/* When a lock was waited for more than usual, and when it always is. */
#include <stdlib.h>

#include "model/names.h"
#include "report/keys.h"
#include "why/causes.h"

/* A burst is this many times the lock's usual level. */
#define BURST_FACTOR	4
/* One such wait shows even in a window so long that it thins out the rate. */
#define NOTABLE_WAIT	(100 * NSEC_PER_MSEC)

/* One window of a track. Waits are booked when they end, and blame mostly as they go. */
struct level {
	size_t window;
	uint64_t waits, blame, max, length;
	double rate;
};

struct levels {
	struct level *all;
	size_t nr;
};

const struct entry *episode_next(const struct episode *episode, enum inquiry_part part,
				 const struct entry *last)
{
	const struct entry *entries = episode->track->entries[part];

	for (size_t i = last ? last - entries + 1 : 0; i < episode->track->nr[part]; i++)
		if (episode_has(episode, entries[i].window))
			return &entries[i];
	return NULL;
}

struct stats episode_sum(const struct episode *episode, enum inquiry_part part)
{
	struct stats sum = {};

	for_each_entry(entry, episode, part)
		entry_add(&sum, entry);
	return sum;
}

const char *track_label(struct arena *arena, const struct track *track)
{
	const struct group *group = track->group;
	const char *name = lock_name(arena, group->lock);
	const char *label = lock_label(arena, group->lock, group->type);

	if (track->nr_locks > 1)
		label = arena_printf(arena, "%zu different %s locks", track->nr_locks,
				     name ?: type_family(group->type));
	if (name || !group->top_caller)
		return label;
	return arena_printf(arena, "%s, taken in %s", label, function_label(arena, group->top_caller));
}

static int compare_windows(const void *a, const void *b)
{
	return compare_u64(((const struct level *)a)->window, ((const struct level *)b)->window);
}

static int compare_rates(const void *left, const void *right)
{
	const struct level *a = left, *b = right;

	return (a->rate < b->rate) - (a->rate > b->rate);
}

static struct levels levels_of(const struct inquiry *inquiry, const struct track *track)
{
	struct episode whole = { track, 0, SIZE_MAX };
	struct levels levels = {};
	struct map windows = {};

	for (int part = INQUIRY_LOCKS; part <= INQUIRY_HOLDERS; part += INQUIRY_HOLDERS) {
		for_each_entry(entry, &whole, part) {
			struct level *level = map_value(&windows, &entry->window, sizeof(entry->window),
							sizeof(*level));
			uint64_t *sum = part == INQUIRY_LOCKS ? &level->waits : &level->blame;

			level->window = entry->window;
			level->max = max_u64(level->max, entry->max);
			*sum = add_sat(*sum, entry->time);
		}
	}
	map_for_each(each, &windows) {
		struct level *level = each->value;

		level->length = span_length(&inquiry->windows[level->window]);
		level->rate = (double)max_u64(level->waits, level->blame) / (level->length ?: 1);
		*array_push(levels.all, levels.nr) = *level;
	}
	map_free(&windows);
	return levels;
}

/* The median over @span, in which the windows without a level are idle. */
static double usual_rate(struct levels *levels, uint64_t span)
{
	uint64_t covered = 0;

	if (span < USUAL_SPAN)
		return 0;
	array_sort(levels->all, levels->nr, sizeof(*levels->all), compare_rates);
	for (size_t i = 0; i < levels->nr; i++) {
		covered = add_sat(covered, levels->all[i].length);
		if (covered > span / 2)
			return levels->all[i].rate;
	}
	return 0;
}

/* Windows are coarse, and stalls have exact times. */
static void set_times(const struct why *why, struct cause *cause, const struct episode *episode)
{
	const struct inquiry *inquiry = why->inquiry;
	uint64_t start = UINT64_MAX, end = 0, time = 0;

	cause->since = inquiry->windows[episode->first].start;
	cause->until = inquiry->windows[episode->end - 1].end;
	for (size_t i = 0; i < inquiry->stalls.nr; i++) {
		const struct wait *stall = &inquiry->stalls.waits[i].wait;

		if (stall->wall < cause->since || stall->wall > cause->until ||
		    !track_has(episode->track, &inquiry->stalls.waits[i]))
			continue;
		start = min_u64(start, span_start_wall(stall));
		end = max_u64(end, stall->wall);
		time = add_sat(time, span_length(stall));
	}
	if (time < cause->time - cause->time / 10) {
		start = min_u64(start, cause->since);
		end = cause->until;
	}
	cause->start = start;
	cause->end = end;
}

/* Whether it is mostly the blame for a hang that is a cause already. */
static bool is_of_hang(const struct why *why, const struct episode *episode, uint64_t ended)
{
	uint64_t end = why->inquiry->windows[episode->end - 1].end;

	for (size_t i = 0; i < why->chains.nr_queues; i++) {
		const struct queue *queue = why->chains.queues[i];
		const struct wait *oldest = &queue->oldest->wait;

		if (span_length(oldest) >= LONG_WAIT && track_has(episode->track, queue->oldest) &&
		    end > span_start_wall(oldest) && ended < queue->time)
			return true;
	}
	return false;
}

static void set_report(struct why *why, struct cause *cause, const struct track *track)
{
	const struct group *group = track->group;
	const struct lock *lock = group->lock;

	cause->report = "-o --by comm,caller,state -E 10";
	cause->option = "-L";
	if (!lock || (track->nr_locks > 1 && !lock->class)) {
		bool named = group->top_caller && group->top_caller->name;

		cause->option = named ? "-S" : NULL;
		cause->value = named ? group->top_caller->name : NULL;
	} else if (track->nr_locks > 1 || (lock->symbol && lock->symbol->name && !lock->class)) {
		cause->value = lock_name(&why->arena, lock);
	} else {
		cause->value = arena_printf(&why->arena, "%llx", (unsigned long long)lock_number(lock));
	}
}

/* Returns NULL if it turns out to be nothing new. */
static struct cause *add_episode(struct why *why, enum cause_kind kind, const struct episode *episode)
{
	uint64_t ended = episode_sum(episode, INQUIRY_LOCKS).time;
	const struct track *track = episode->track;
	struct roster roster = {};
	struct cause *cause;
	struct cast victims;

	if (is_of_hang(why, episode, ended))
		return NULL;
	for_each_entry(entry, episode, INQUIRY_VICTIMS)
		roster_add(&roster, entry->group->waiter.thread, entry->group->waiter.leader, entry->time);
	victims = roster_finish(&roster, &why->arena, "");
	if (victims.own || *group_lock_mark(track->group)) {
		why->own = true;
		return NULL;
	}
	cause = cause_add(why, kind, track->group->origin);
	cause->time = max_u64(ended, episode_sum(episode, INQUIRY_HOLDERS).time);
	if (ended >= cause->time - cause->time / 10)
		cause->time = ended;
	cause->weight = cause->time;
	cause->victim = victims.task;
	cause->lock = track->nr_locks == 1 ? track->group->lock : NULL;
	cause->type = track->group->type;
	set_times(why, cause, episode);
	set_report(why, cause, track);
	cause->headline = arena_printf(&why->arena, "%s%s lost %s waiting for %s%s.",
				       kind == CAUSE_STEADY ? "Steadily: " : "", victims.all,
				       time_text(why, cause->time), track_label(&why->arena, track),
				       when_phrase(why, cause));
	explain(why, cause, episode);
	return cause;
}

struct bursts {
	struct episode worst, last;
	uint64_t worst_time, time;
	size_t nr;
};

static void end_burst(struct bursts *bursts, const struct episode *burst, const struct level *sum)
{
	uint64_t time = max_u64(sum->waits, sum->blame);

	if (time < NOTABLE_TIME)
		return;
	if (time >= bursts->worst_time) {
		bursts->worst = *burst;
		bursts->worst_time = time;
	}
	bursts->last = *burst;
	bursts->time = add_sat(bursts->time, time);
	bursts->nr++;
}

static struct bursts bursts_of(const struct inquiry *inquiry, const struct track *track,
			       struct levels *levels, double usual)
{
	struct episode burst = { track };
	struct bursts bursts = {};
	struct level sum = {};

	array_sort(levels->all, levels->nr, sizeof(*levels->all), compare_windows);
	for (size_t i = 0; i < levels->nr; i++) {
		const struct level *level = &levels->all[i];

		if (level->rate < BURST_FACTOR * usual ||
		    (level->rate < NOTABLE_RATE && level->max < NOTABLE_WAIT))
			continue;
		if (!burst.end || sub_sat(inquiry->windows[level->window].start,
					  inquiry->windows[burst.end - 1].end) > LONGEST_PAUSE) {
			end_burst(&bursts, &burst, &sum);
			burst.first = level->window;
			sum = (struct level){};
		}
		burst.end = level->window + 1;
		sum.waits = add_sat(sum.waits, level->waits);
		sum.blame = add_sat(sum.blame, level->blame);
	}
	end_burst(&bursts, &burst, &sum);
	return bursts;
}

/* The worst burst, the last one, and what is usual. Returns whether there was any. */
static bool search_track(struct why *why, const struct track *track, uint64_t span)
{
	struct levels levels = levels_of(why->inquiry, track);
	double usual = usual_rate(&levels, span);
	struct bursts bursts = bursts_of(why->inquiry, track, &levels, usual);
	struct episode rest = { track, .skip = bursts.worst.first, .resume = bursts.worst.end };
	struct cause *cause;
	uint64_t time;

	if (levels.nr) {
		rest.first = levels.all[0].window;
		rest.end = levels.all[levels.nr - 1].window + 1;
	}
	free(levels.all);
	cause = bursts.nr ? add_episode(why, CAUSE_BURST, &bursts.worst) : NULL;
	if (cause && bursts.nr > 1)
		cause_say(cause, 0, arena_printf(&why->arena, "It is the worst of %zu bursts on this lock, which cost %s in all.",
						 bursts.nr, time_text(why, bursts.time)));
	if (bursts.last.first != bursts.worst.first)
		add_episode(why, CAUSE_BURST, &bursts.last);

	time = episode_sum(&rest, INQUIRY_LOCKS).time;
	if (time < NOTABLE_TIME || (bursts.nr ? usual < NOTABLE_RATE : time < NOTABLE_RATE * span))
		return bursts.nr;
	cause = add_episode(why, CAUSE_STEADY, &rest);
	if (cause)
		cause->weight = steady_weight(cause->time, span);
	return true;
}

/* Locks that are too light one by one may add up: those of a class, or that one function takes. */
static void pool_add(struct map *pools, const struct track *track)
{
	const struct group *group = track->group;
	const char *name = group->lock ? group->lock->class : NULL;
	const void *key[] = {
		origin_boot(group->origin), type_family(group->type),
		name ?: group->top_caller ? group->top_caller->name : NULL,
	};
	struct track *pool;

	if (!key[2] || (!name && group->lock->symbol))
		return;
	pool = map_value(pools, key, sizeof(key), sizeof(*pool));
	pool->group = pool->group ?: group;
	pool->nr_locks++;
	for (int part = 0; part < NR_TRACKED_PARTS; part++)
		for (size_t i = 0; i < track->nr[part]; i++)
			*array_push(pool->entries[part], pool->nr[part]) = track->entries[part][i];
}

static uint64_t *span_of(struct map *spans, const char *boot)
{
	return map_value(spans, &boot, sizeof(boot), sizeof(uint64_t));
}

void find_bursts(struct why *why)
{
	const struct inquiry *inquiry = why->inquiry;
	struct map pools = {}, spans = {};

	for (size_t i = 0; i < inquiry->nr_windows; i++) {
		uint64_t *span = span_of(&spans, inquiry->windows[i].boot);

		*span = add_sat(*span, span_length(&inquiry->windows[i]));
	}
	map_for_each(each, &inquiry->tracks) {
		const struct track *track = each->value;

		if (!search_track(why, track, *span_of(&spans, origin_boot(track->group->origin))))
			pool_add(&pools, track);
	}
	map_for_each(each, &pools) {
		struct track *pool = each->value;

		search_track(why, pool, *span_of(&spans, origin_boot(pool->group->origin)));
		track_free(pool);
	}
	map_free(&pools);
	map_free(&spans);
}
