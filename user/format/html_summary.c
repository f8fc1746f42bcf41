// SPDX-License-Identifier: GPL-2.0
/* The page in words: what it covers, its main figures, and what to doubt. */
#include <string.h>

#include "format/html.h"
#include "prose/verdict.h"
#include "prose/waits.h"
#include "util/units.h"

void html_title(struct page *page)
{
	const char *host = coverage_host(&page->report->coverage);

	html_put(page, "$$$", page->report->view.waits == VIEW_SLEEPS ? "Blocked sleeps" : "Lock contention",
		 *host ? " on " : "", host);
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

static uint64_t longest_in(const struct wait_list *list, uint64_t longest)
{
	return max_u64(longest, list->nr ? span_length(&list->waits->wait) : 0);
}

static void put_figures(struct page *page)
{
	static const char *const waited_for[] = {
		[VIEW_LOCKS] = "for locks", [VIEW_SLEEPS] = "for no traced lock",
		[VIEW_BOTH] = "for locks or in sleeps",
	};
	const struct report *report = &page->overview->graph.report;
	const struct stats *total = &page_part(page, OVERVIEW_TYPES)->total;
	double rate = report_figure(report, FIELD_WAIT_TOTAL, total, coverage_time(&report->coverage));
	const struct open_waits *open = &report->open;
	size_t on_locks = open_waits_count(open), blocked = page->chains->nr_blocked_tasks;
	uint64_t ended = longest_in(&page->overview->ended[WAIT_SLEEP], total->max), oldest = 0;

	for (size_t i = 0; i < open->nr_machines; i++)
		oldest = longest_in(&open->machines[i].list, longest_in(&open->machines[i].blocked, oldest));

	html_put(page, "<dl class=figures>\n");
	html_put(page, "<div$><dt>Still waiting<dd>$@<dd class=hint>@ for locks, @ blocked</div>\n",
		 page->why.nr && page->why.causes->severity == SEVERITY_HANG ? " class=alarm" : "",
		 is_partial(open_waits_omissions(open)) ? "at least " : "", on_locks + blocked,
		 on_locks, blocked);
	html_put(page, "<div><dt>Longest wait<dd>$<dd class=hint>$</div>\n",
		 duration_text(page->arena, max_u64(ended, oldest)),
		 oldest > ended ? "so far" : ended > total->max ? "for no traced lock" :
		 page->report->view.waits == VIEW_LOCKS ? "for a lock" : "of those that ended");
	html_put(page, "<div><dt>Total wait<dd>$<dd class=hint>in $ $</div>\n",
		 duration_text(page->arena, total->time), count_text(page->arena, total->count, "ended wait"),
		 waited_for[page->report->view.waits]);
	html_put(page, "<div><dt>Waiting per second<dd>$<dd class=hint>in those waits</div>\n</dl>\n",
		 duration_text(page->arena, rate < 0x1p64 ? (uint64_t)rate : UINT64_MAX));
}

/* Several tables can have the same note, which is written once. */
static void put_notes(struct page *page, const struct notes *notes, const char *subject)
{
	for (size_t i = 0; i < notes->nr; i++) {
		size_t known = page->notes.nr;

		if (map_number(&page->notes, notes->lines[i], strlen(notes->lines[i])) > known)
			html_put(page, "<li>$$\n", subject, notes->lines[i]);
	}
}

void html_summary(struct page *page)
{
	const struct chains *chains = page->chains;

	put_figures(page);
	html_put(page, "<ul class=findings>\n");
	if (chains->nr)
		html_put(page, "<li$><a href=#chains>At the end</a>: $\n",
			 chains->chains->alarm ? " class=alarm" : "",
			 chain_sentence(page->arena, chains->chains));
	if (chains->nr_blocked)
		html_put(page, "<li><a href=#blocked>Blocked at the end</a>: $\n",
			 all_blocked_sentence(page->arena, chains));
	for (int class = 0; class < NR_WAIT_CLASSES; class++)
		if (page->overview->ended[class].nr)
			html_put(page, "<li><a href=#$-0>The longest $</a>: $.\n", ended_noun(class),
				 ended_noun(class), kept_sentence(page->arena, page->overview->ended[class].waits));
	/* If there is no cause, the notes have the first of those lines too. */
	if (chains->nr || chains->nr_blocked) {
		const char *said = arena_printf(page->arena, "At the end: %s", chains_sentence(page->arena, chains));

		map_number(&page->notes, said, strlen(said));
	}
	put_notes(page, why_notes(page->arena, &page->why), "");
	html_put(page, "</ul>");
}

void html_notes(struct page *page)
{
	const struct {
		const struct report *report;
		const char *subject;
	} sources[] = {
		{ page_part(page, OVERVIEW_WAITER_STACKS), "" },
		{ page_part(page, OVERVIEW_LOCKS), "By lock. " },
		{ page_part(page, OVERVIEW_HOLDER_STACKS), "By holder. " },
		{ page->report, "In the last table. " },
	};

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		put_notes(page, report_notes(page->arena, sources[i].report), sources[i].subject);
}
