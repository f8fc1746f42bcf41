// SPDX-License-Identifier: GPL-2.0
/* The page in words: what it covers, what stands out, and what to doubt. */
#include <inttypes.h>
#include <string.h>

#include "format/html.h"
#include "format/prose_table.h"
#include "format/prose_waits.h"
#include "model/label.h"
#include "model/stats.h"
#include "util/units.h"

void html_title(struct page *page)
{
	const struct coverage *coverage = &page->report->coverage;

	html_put(page, "Lock contention");
	if (coverage_has_many_hosts(coverage))
		html_put(page, " on several hosts");
	else if (coverage->nr_origins && *coverage->origins[0]->host)
		html_put(page, " on $", coverage->origins[0]->host);
}

/* Whoever gets the page has not seen the command line. */
static void put_filters(struct page *page)
{
	const struct filter *filter = page->report->view.filter;
	const struct {
		bool used;
		const char *name;
	} all[] = {
		{ filter->types, "type of lock" }, { filter->locks.nr, "lock" },
		{ filter->functions.nr, "function" }, { filter->pids.nr, "process" },
		{ filter->tids.nr, "thread" }, { filter->cgroups.nr, "cgroup" },
		{ filter->cpus.nr, "CPU" },
	};
	const char *list = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		if (all[i].used)
			list = list ? arena_printf(page->arena, "%s and %s", list, all[i].name) :
				      all[i].name;
	if (list)
		html_put(page, " <strong>Filtered by $.</strong>", list);
}

void html_sources(struct page *page)
{
	const struct coverage *coverage = &page->report->coverage;

	html_put(page, "$", span_sentence(page->arena, page->report));
	if (coverage->nr_origins == 1 && *coverage->origins[0]->release)
		html_put(page, " Linux $.", coverage->origins[0]->release);
	put_filters(page);
}

static void put_figure(struct page *page, const char *name, const char *value, bool alarm)
{
	html_put(page, alarm ? "<div class=alarm>" : "<div>");
	html_put(page, "<dt>$<dd>$</div>\n", name, value);
}

static void put_figures(struct page *page)
{
	const struct stats *total = &page_part(page, OVERVIEW_TYPES)->total;
	uint64_t span = coverage_time(&page->report->coverage);
	double rate = span ? (double)total->time / span * NSEC_PER_SEC : 0;
	const struct open_waits *open = &page->overview->open;
	bool partial = is_partial(open_waits_omissions(open));

	html_put(page, "<dl class=figures>\n");
	put_figure(page, "Total wait", html_duration(page, total->time), false);
	put_figure(page, "Waits", arena_printf(page->arena, "%" PRIu64, total->count), false);
	put_figure(page, "Waiting per second",
		   html_duration(page, rate < 0x1p64 ? (uint64_t)rate : UINT64_MAX), false);
	put_figure(page, "Longest wait", html_duration(page, total->max), false);
	put_figure(page, "Still waiting",
		   arena_printf(page->arena, "%s%zu", partial ? "at least " : "",
				open_waits_count(open)),
		   page->chains.nr && page->chains.chains->alarm);
	html_put(page, "</dl>\n");
}

static const char *share(struct page *page, const struct report *report, const struct group *group)
{
	double percent = 100 * report_share(report, &group->stats);

	return percent < 1 ? "Under 1%" : arena_printf(page->arena, "%.0f%%", percent);
}

static void put_top_lock(struct page *page)
{
	const struct report *report = page_part(page, OVERVIEW_LOCKS);

	for (size_t i = 0; i < report->groups.nr; i++) {
		const struct group *group = report->groups.all[i];

		if (!group->lock)
			continue;
		html_put(page, "<li><b>$</b> of the waiting was for <b>$</b>",
			 share(page, report, group),
			 lock_label(page->arena, group->lock, group->type));
		if (group->top_caller)
			html_put(page, ", longest in <code>$</code>$",
				 function_label(page->arena, group->top_caller),
				 own_mark(group->top_caller));
		html_put(page, ".\n");
		return;
	}
}

static void put_top_holder(struct page *page)
{
	const struct report *report = page_part(page, OVERVIEW_HOLDERS);

	for (size_t i = 0; i < report->groups.nr; i++) {
		const struct group *group = report->groups.all[i];

		if (!group->party->thread)
			continue;
		if (report_share(report, &group->stats) < TRIFLING_SHARE) {
			html_put(page, "<li>No known holder accounts for much of the waiting.\n");
			return;
		}
		html_put(page, "<li>Of the known holders, <b>$</b>",
			 task_label(page->arena, group->party->thread));
		if (group->party->caller)
			html_put(page, " in <code>$</code>$",
				 function_label(page->arena, group->party->caller),
				 own_mark(group->party->caller));
		html_put(page, " kept others waiting most: about <b>$</b>.\n",
			 html_duration(page, group->stats.time));
		return;
	}
}

void html_summary(struct page *page)
{
	const struct report *types = page_part(page, OVERVIEW_TYPES);
	const struct wait_list *stalls = &page->overview->stalls;
	const char *undecided = undecided_sentence(page->arena, types);
	const char *omissions = omissions_sentence(page->arena, &page->overview->open);

	put_figures(page);
	html_put(page, "<ul class=findings>\n");
	if (page->chains.nr) {
		html_put(page, page->chains.chains->alarm ? "<li class=alarm>" : "<li>");
		html_put(page, "<a href=#chains>At the end</a>: $\n",
			 chain_sentence(page->arena, page->chains.chains));
	}
	if (page->chains.nr_blocked)
		html_put(page, "<li><a href=#blocked>Blocked at the end</a>: $\n",
			 all_blocked_sentence(page->arena, &page->chains));
	if (omissions)
		html_put(page, "<li>$\n", omissions);
	if (stats_empty(&types->total))
		html_put(page, "<li>No wait for a lock ended in this time.\n");
	put_top_lock(page);
	put_top_holder(page);
	if (stalls->nr)
		html_put(page, "<li><a href=#stall-0>The longest stall</a>: $.\n",
			 wait_sentence(page->arena, &stalls->waits->wait, true));
	if (undecided)
		html_put(page, "<li>$\n", undecided);
	html_put(page, "</ul>");
}

static void put_notes(struct page *page, struct map *said, const struct report *report,
		      const char *subject)
{
	struct notes notes;

	report_notes(page->arena, report, &notes);
	for (size_t i = 0; i < notes.nr; i++) {
		size_t known = said->nr;

		map_entry(said, notes.lines[i], strlen(notes.lines[i]));
		if (said->nr > known)
			html_put(page, "<li>$$\n", subject, notes.lines[i]);
	}
}

void html_notes(struct page *page)
{
	const char *omissions = omissions_sentence(page->arena, &page->overview->open);
	struct map said = {};

	/* The summary has it. */
	if (omissions)
		map_entry(&said, omissions, strlen(omissions));
	put_notes(page, &said, page_part(page, OVERVIEW_WAITER_STACKS), "");
	put_notes(page, &said, page_part(page, OVERVIEW_LOCKS), "By lock. ");
	put_notes(page, &said, page_part(page, OVERVIEW_HOLDER_STACKS), "By holder. ");
	put_notes(page, &said, page->report, "In the last table. ");
	map_free(&said);
}
