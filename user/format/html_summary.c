// SPDX-License-Identifier: GPL-2.0
/* The page in words: what it covers, what stands out, and what to doubt. */
#include <string.h>

#include "format/html.h"
#include "prose/verdict.h"
#include "prose/waits.h"
#include "util/units.h"

#define USUAL_CAUSES 3

void html_title(struct page *page)
{
	const char *host = coverage_host(&page->report->coverage);

	html_put(page, "Lock contention$$", *host ? " on " : "", host);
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

static void put_figure(struct page *page, const char *name, const char *value, const char *scope,
		       bool alarm)
{
	html_put(page, "<div$><dt>$<dd>$<dd class=hint>$</div>\n", alarm ? " class=alarm" : "", name,
		 value, scope);
}

static uint64_t longest_in(const struct wait_list *list, uint64_t longest)
{
	for (size_t i = 0; i < list->nr; i++)
		longest = max_u64(longest, span_length(&list->waits[i].wait));
	return longest;
}

static void put_figures(struct page *page)
{
	const struct stats *total = &page_part(page, OVERVIEW_TYPES)->total;
	uint64_t span = coverage_time(&page->report->coverage);
	double rate = span ? (double)total->time / span * NSEC_PER_SEC : 0;
	const struct open_waits *open = &page->overview->graph.report.open;
	size_t on_locks = open_waits_count(open), blocked = page->chains.nr_blocked_tasks;
	uint64_t ended = longest_in(&page->overview->ended[WAIT_SLEEP], total->max), oldest = 0;

	for (size_t i = 0; i < open->nr_machines; i++)
		oldest = longest_in(&open->machines[i].list, longest_in(&open->machines[i].blocked, oldest));

	html_put(page, "<dl class=figures>\n");
	put_figure(page, "Still waiting",
		   arena_printf(page->arena, "%s%zu",
				is_partial(open_waits_omissions(open)) ? "at least " : "",
				on_locks + blocked),
		   arena_printf(page->arena, "%zu for locks, %zu blocked", on_locks, blocked),
		   page->chains.nr && page->chains.chains->alarm);
	put_figure(page, "Longest wait", html_duration(page, max_u64(ended, oldest)),
		   oldest > ended ? "so far" : ended > total->max ? "for no traced lock" : "for a lock",
		   false);
	put_figure(page, "Total wait", html_duration(page, total->time),
		   arena_printf(page->arena, "in %s for locks", count_text(page->arena, total->count, "ended wait")),
		   false);
	put_figure(page, "Waiting per second",
		   html_duration(page, rate < 0x1p64 ? (uint64_t)rate : UINT64_MAX), "in those waits", false);
	html_put(page, "</dl>\n");
}

static void put_verdict(struct page *page)
{
	struct why why;

	why_build(&why, &page->overview->graph);
	html_put(page, "<div class=verdict>\n");
	if (!why.nr_notable)
		html_put(page, "<p><b>$</b>\n", why_summary(page->arena, &why));
	for (size_t i = 0; i < page_limit(page, why.nr_notable, USUAL_CAUSES); i++) {
		const struct cause *cause = &why.causes[i];
		struct findings findings = cause_findings(page->arena, cause);

		html_put(page, cause->severity == SEVERITY_HANG ? "<p class=alarm>" : "<p>");
		html_put(page, "<b>$</b>\n", cause_headline(page->arena, &why, cause));
		for (size_t j = 0; j < findings.nr; j++) {
			const struct finding *finding = &findings.all[j];

			html_put(page, "<br>$$\n", !finding->share ? "" :
				 arena_printf(page->arena, "%.0f%% ", 100 * finding->share), finding->text);
		}
	}
	html_put(page, "</div>\n");
	why_free(&why);
}

void html_summary(struct page *page)
{
	const struct report *types = page_part(page, OVERVIEW_TYPES);
	const struct wait_list *stalls = &page->overview->ended[WAIT_LOCK];
	const struct wait_list *sleeps = &page->overview->ended[WAIT_SLEEP];
	const char *undecided = undecided_sentence(page->arena, types);
	const char *omissions = omissions_sentence(page->arena, &page->overview->graph.report.open);

	put_verdict(page);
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
	if (stalls->nr)
		html_put(page, "<li><a href=#stall-0>The longest stall</a>: $.\n",
			 wait_sentence(page->arena, &stalls->waits->wait));
	if (sleeps->nr)
		html_put(page, "<li><a href=#sleep-0>The longest sleep</a>: $.\n",
			 kept_sentence(page->arena, sleeps->waits));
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
	const char *omissions = omissions_sentence(page->arena, &page->overview->graph.report.open);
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
