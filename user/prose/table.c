// SPDX-License-Identifier: GPL-2.0

#include "model/label.h"
#include "model/names.h"
#include "model/stats.h"
#include "prose/table.h"
#include "prose/waits.h"
#include "report/keys.h"
#include "util/units.h"

/* Fewer samples of spinning than this can be chance. */
#define NOTABLE_SAMPLES 10

const char *wait_noun(const struct view *view)
{
	if (view->measure == LOCKMOD_MEASURE_SPINNING)
		return "sample";
	return view->waits == VIEW_SLEEPS ? "sleep" : "wait";
}

static const char *amount(struct arena *arena, const struct report *report,
			  const struct stats *stats)
{
	return arena_printf(arena, "%s in %s", duration_text(arena, stats->time),
			    count_text(arena, field_value(FIELD_CONTENDED, stats), wait_noun(&report->view)));
}

const char *undecided_sentence(struct arena *arena, const struct report *report)
{
	if (stats_empty(&report->undecided))
		return NULL;
	return arena_printf(arena, "Unattributed: %s is left out, because the detail that the filters need was not kept.",
			    amount(arena, report, &report->undecided));
}

const char *unsampled_sentence(const struct report *report)
{
	pointers_for_each(origin, report->coverage.origins, report->coverage.nr_origins) {
		if (report->view.measure == LOCKMOD_MEASURE_SPINNING && !origin->tick)
			return "Spinning was not sampled, so it is missing here: the module is older, or has that probe turned off.";
		if (report->view.waits != VIEW_LOCKS && !(origin->probes & LOCKMOD_PROBE_SLEEPS))
			return "Sleeps were not counted, so they are missing here: the record is of an older module or of perf, or sleep_probe is 0. lockmod-read stalls -Y blocked may have the long ones.";
	}
	return NULL;
}

static const char *share_text(struct arena *arena, const struct report *report, uint64_t time)
{
	return figure_text(arena, FIELD_SHARE, (double)time / (report->total.time ?: 1));
}

const char *storm_sentence(struct arena *arena, const struct report *report)
{
	const char *sampled = "", *rest = "";

	if (report->nr_samples)
		sampled = arena_printf(arena, " The figures for %s of the time are estimates from %s.",
				       share_text(arena, report, report->sampled.time),
				       count_text(arena, report->nr_samples, "sample"));
	if (!stats_empty(&report->not_sampled))
		rest = arena_printf(arena, " %s of the time shows as (not sampled).",
				    share_text(arena, report, report->not_sampled.time));
	if (!*sampled && !*rest)
		return NULL;
	return arena_printf(arena, "Sampled: in a storm, not every %s has its whole stack and %s.%s%s With detail_hz=0, all do.",
			    wait_noun(&report->view),
			    report->view.waits == VIEW_SLEEPS ? "waker" : "first holder", sampled, rest);
}

struct notes *notes_new(struct arena *arena)
{
	return arena_memdup(arena, &(struct notes){ arena }, sizeof(struct notes));
}

void notes_add(struct notes *notes, const char *line)
{
	if (line && notes->nr < MAX_NOTES)
		notes->lines[notes->nr++] = line;
}

static void note_folding(struct arena *arena, const struct report *report, struct notes *notes)
{
	if (!stats_empty(&report->unattributed))
		notes_printf(notes,
			     "Folded: %s, of which %s is unattributed and shown as (other). Larger cpu_table_kb, fold_table_kb and history_kb keep more detail.",
			     amount(arena, report, &report->folded),
			     amount(arena, report, &report->unattributed));
	else if (!stats_empty(&report->folded))
		notes_printf(notes, "Folded: %s, with no loss to this view.",
			     amount(arena, report, &report->folded));
	notes_add(notes, undecided_sentence(arena, report));
}

/* A wait that finds no room counts as no_slot when it begins, and as unmatched when it ends. */
static void note_lost_waits(struct arena *arena, const struct report *report, struct notes *notes)
{
	uint64_t no_slot = report->counters[LOCKMOD_COUNTER_NO_SLOT];
	uint64_t unmatched = report->counters[LOCKMOD_COUNTER_UNMATCHED];
	bool exact = true, of_perf = true;

	for (size_t i = 0; i < report->coverage.nr_origins; i++) {
		exact &= report->coverage.origins[i]->counts_left_out;
		of_perf &= origin_is_perf(report->coverage.origins[i]);
	}
	if (no_slot && (exact || !unmatched))
		notes_printf(notes, "Lost: %s%s for lack of room; raise max_waits.",
			     exact ? "" : "up to ", count_text(arena, no_slot, "wait"));
	if (exact)
		unmatched = sub_sat(unmatched, no_slot);
	if (unmatched)
		notes_printf(notes, "Lost: %s with no known beginning, from before the %s%s.",
			     count_text(arena, unmatched, "wait"),
			     of_perf ? "recording or where it lacks events" : "load or for lack of room",
			     no_slot && !exact ? "; raise max_waits" : "");
}

/* Fewer are what it takes to fill the cache of unwinding rules. */
#define MANY_SLOW_UNWINDS 1000

static void note_losses(struct arena *arena, const struct report *report, struct notes *notes)
{
	static const struct {
		enum lockmod_counter counter;
		const char *label, *noun, *text;
	} losses[] = {
		{ LOCKMOD_COUNTER_NO_STACK, "Lost", "stack", "that could not be taken" },
		{ LOCKMOD_COUNTER_LOST_STALLS, "Lost", "stall",
		  "that could not be stored, though the table counts them; raise stall_ms" },
		{ LOCKMOD_COUNTER_WRONG_UNWINDS, "Doubtful", "cached stack",
		  "differed from the kernel's, which is used for such stacks from then on; please report it" },
		{ LOCKMOD_COUNTER_ESTIMATED, "Estimated", "wait", "in the histograms" },
	};
	uint64_t slow = report->counters[LOCKMOD_COUNTER_SLOW_UNWINDS];

	for (size_t i = 0; i < ARRAY_SIZE(losses); i++) {
		uint64_t count = report->counters[losses[i].counter];

		if (count && (losses[i].counter != LOCKMOD_COUNTER_ESTIMATED ||
			      report->view.distribution))
			notes_printf(notes, "%s: %s %s.", losses[i].label,
				     count_text(arena, count, losses[i].noun), losses[i].text);
	}
	if (slow >= MANY_SLOW_UNWINDS && slow > report->counters[LOCKMOD_COUNTER_UNWINDS] / 2)
		notes_printf(notes, "Slow: %s needed the kernel's unwinder, at many times the usual cost.",
			     count_text(arena, slow, "stack"));
}

/* Whether the module would name the holders that some open wait does not. */
static bool awaits_release(const struct report *report)
{
	for (size_t i = 0; i < report->open.nr_machines; i++) {
		for_each_kept(kept, &report->open.machines[i].list) {
			const struct subject *subject = &kept->wait.subject;

			if ((kept->origin->blamed_types & ~owner_types()) &&
			    !origin_is_perf(kept->origin) &&
			    !subject->holder.task && !lockmod_type_is(subject->type, LOCKMOD_SPINS) &&
			    subject->holder.reason != LOCKMOD_REASON_HANDOVER)
				return true;
		}
	}
	return false;
}

static void note_evidence(struct arena *arena, const struct report *report, struct notes *notes)
{
	uint64_t release = report->by_evidence[LOCKMOD_EVIDENCE_RELEASE];
	uint64_t queue = report->by_evidence[LOCKMOD_EVIDENCE_QUEUE];
	uint64_t likely = report->by_evidence[LOCKMOD_EVIDENCE_LIKELY];

	if (release)
		notes_printf(notes,
			     "Known by release: %s of the time is behind holders that were seen letting go.",
			     share_text(arena, report, release));
	if (release || awaits_release(report))
		notes_add(notes, "Time behind readers and semaphores is booked at their release; for a hang in progress, see lockmod-read waiters.");
	if (queue)
		notes_printf(notes,
			     "Known by queue order: %s of the time is behind the task that got the spinlock last.",
			     share_text(arena, report, queue));
	if (likely)
		notes_printf(notes,
			     "Probable: %s of the time is behind holders that the scheduler's tick saw with the lock. For an rwsem, that time is spinning which is not traced.",
			     share_text(arena, report, likely));
	if (report->paravirtual)
		notes_printf(notes,
			     "Less certain: %s of the time is on paravirtual spinlocks, which can be taken out of turn by a task that is not seen.",
			     share_text(arena, report, report->paravirtual));
}

static void note_sampling(struct arena *arena, const struct report *report, struct notes *notes)
{
	for (size_t i = 0; i < report->coverage.nr_origins; i++) {
		if (origin_is_perf(report->coverage.origins[i])) {
			notes_add(notes, "perf's recording shows holders only for spinlocks and rwlocks, and only if it is of the whole machine.");
			break;
		}
		if (!report->coverage.origins[i]->sample_hz) {
			notes_printf(notes,
				     "Holders were not sampled (%s), so sleeping locks are missing; --by blocker shows whom each wait found first.",
				     report->coverage.origins[i]->low_res ? "the kernel has no high-resolution timers" : "sample_hz=0");
			break;
		}
	}
	if (report->total.samples)
		notes_printf(notes, "Sampled: the time behind holders is an estimate from %s.",
			     count_text(arena, report->total.samples, "sample"));
	note_evidence(arena, report, notes);
	if (view_has_key(&report->view, KEY_CGROUP) || view_has_key(&report->view, KEY_CPU))
		notes_add(notes, "A row's cgroup or CPU is that of the waiters and not of the holder, whose cgroup is --by holder.cgroup.");
}

static void note_untraced(struct arena *arena, const struct report *report, struct notes *notes)
{
	const struct stats *spinning = &report->spinning;

	if (spinning->samples >= NOTABLE_SAMPLES && spinning->time >= report->total.time / 10)
		notes_printf(notes,
			     "Not in the table: about %s of CPU time went on spinning that is not traced (see lockmod-read spinning).",
			     duration_text(arena, spinning->time));
}

static void note_own_waits(const struct report *report, struct notes *notes)
{
	pointers_for_each(group, report->groups.all, report->groups.nr) {
		if (*group_lock_mark(group) || *own_mark(group->party->caller)) {
			notes_add(notes, "Rows with a function or lock of the module lockmod are lockmod's own doing.");
			return;
		}
	}
}

/* A blind spot misleads when the user asks about just that, or is told that all is quiet. */
static void note_blind_spots(const struct report *report, struct notes *notes)
{
	const struct filter *filter = report->view.filter;
	unsigned int spots = report->coverage.blind_spots, relevant = 0;
	bool empty = !report->groups.nr && !filter->types;

	if (!(report->types_seen & BIT(LOCKMOD_TYPE_SPINLOCK)) &&
	    (!filter->types || (filter->types & BIT(LOCKMOD_TYPE_SPINLOCK))))
		relevant |= BLIND_SPINLOCKS;
	if (empty || (filter->types & BIT(LOCKMOD_TYPE_SPINLOCK)))
		relevant |= BLIND_FIRST_SPINNER;
	if ((filter->types & BIT(LOCKMOD_TYPE_RWSEM_WRITE)) ||
	    filter_names_lock(filter, "mmap_lock"))
		relevant |= BLIND_RWSEM_SPIN;

	for (unsigned int spot = 1; spot <= relevant; spot <<= 1)
		if (spots & relevant & spot)
			notes_add(notes, blind_spot_text(spot));
}

const char *untimed_sentence(struct arena *arena, const struct report *report)
{
	if (report->view.waits == VIEW_LOCKS || !report->coverage.untimed)
		return NULL;
	return arena_printf(arena, "Lost: up to %s for lack of room.",
			    count_text(arena, report->coverage.untimed, "sleep"));
}

static void note_sleeps(struct arena *arena, const struct report *report, struct notes *notes)
{
	notes_add(notes, unsampled_sentence(report));
	if (view_is_of_holders(&report->view))
		notes_add(notes, "A waker ended the sleep, and need not have caused it; see lockmod-read why.");
	if (view_has_key(&report->view, KEY_LOCK) && report->coverage.nr_origins)
		notes_printf(notes, "Only sleeps of %s or more have their object.",
			     duration_text(arena, report->coverage.origins[0]->stall_min));
	notes_add(notes, untimed_sentence(arena, report));
}

const struct notes *report_notes(struct arena *arena, const struct report *report)
{
	const char *omissions = omissions_sentence(arena, &report->open);
	/* top shows only the first, and most intervals of a calm capture have no snapshot. */
	bool calm = open_waits_omissions(&report->open).inferred && !open_waits_count(&report->open);
	struct notes *notes = notes_new(arena);

	notes_add(notes, calm || report->view.waits == VIEW_SLEEPS ? NULL : omissions);
	if (report->view.measure == LOCKMOD_MEASURE_SPINNING) {
		notes_add(notes, unsampled_sentence(report));
		notes_printf(notes,
			     "Sampled: the times are CPU time, estimated from %s at the scheduler's tick. \"contended\" counts samples, and the max and avg are of a sample, not of a wait.",
			     count_text(arena, report->total.samples, "sample"));
		notes_add(notes, "The tick cannot see spinning where interrupts are off. Traced waits are not here; see lockmod-read contention.");
		note_folding(arena, report, notes);
		return notes;
	}
	if (report->view.waits != VIEW_LOCKS)
		note_sleeps(arena, report, notes);
	if (view_is_of_holders(&report->view) && report->view.waits != VIEW_SLEEPS)
		note_sampling(arena, report, notes);
	notes_add(notes, storm_sentence(arena, report));
	if (report->waiters)
		notes_add(notes, storm_sentence(arena, report->waiters));
	if (report->view.waits == VIEW_SLEEPS) {
		note_folding(arena, report, notes);
		return notes;
	}
	note_untraced(arena, report, notes);
	note_folding(arena, report, notes);
	note_lost_waits(arena, report, notes);
	note_losses(arena, report, notes);
	note_own_waits(report, notes);
	note_blind_spots(report, notes);
	notes_add(notes, calm ? omissions : NULL);
	return notes;
}
