// SPDX-License-Identifier: GPL-2.0
/* One self-contained page. All of it but the flame graphs can be read without scripts. */
#include <inttypes.h>
#include <string.h>

#include "format/html.h"

#define MAX_GROUPS 1024

asm(".pushsection .rodata\n"
	".macro embed name, file\n"
	".globl \\name\n"
	"\\name: .incbin \"\\file\"\n"
	".byte 0\n"
	".endm\n"
	"embed html_template, format/html/page.html\n"
	"embed html_style, format/html/page.css\n"
	"embed html_script, format/html/page.js\n"
	".popsection\n");

/* Names are lines of text and paths only numbers, so no name is ever inside a script. */
static void put_flame(struct page *page, int part)
{
	const struct report *report = page_part(page, part);
	struct flame flame;

	flame_build(&flame, report, report->groups.nr);
	html_put(page, "<div class=names hidden>");
	for (size_t i = 0; i < flame.nr_names; i++)
		html_put(page, "$\n", flame.names[i]);
	html_put(page, "</div>\n<script class=paths type=application/json>[");
	for (size_t i = 0; i < flame.nr_paths; i++) {
		const struct flame_path *path = flame.paths[i];

		fprintf(page->out, "%s[%" PRIu64 ",%" PRIu64, i ? ",\n" : "", path->time,
			path->count);
		for (size_t j = 0; j < path->nr; j++)
			fprintf(page->out, ",%u", path->names[j]);
		putc(']', page->out);
	}
	html_put(page, "]</script>");
	html_caveats(page, report, "stack");
	flame_free(&flame);
}

static void put_holders_title(struct page *page)
{
	if (page->report->view.waits == VIEW_SLEEPS)
		html_put(page, "Wakers <small>Where each sleep was ended. Width is the sleepers' time.</small>");
	else
		html_put(page, "Holders <small>What the holder was doing meanwhile. Width is the others' time, sampled.</small>");
}

static void put_sleeps_total(struct page *page)
{
	if (page->report->view.waits == VIEW_LOCKS)
		html_put(page, " Not in the total wait.");
}

static const struct slot {
	const char *name, *text;
	void (*fill)(struct page *page);
	void (*fill_with)(struct page *page, int which);
	int which;
} slots[] = {
	{ "{{style}}", html_style },
	{ "{{script}}", html_script },
	{ "{{version}}", LOCKMOD_VERSION },
	{ "{{title}}", .fill = html_title },
	{ "{{sources}}", .fill = html_sources },
	{ "{{verdict}}", .fill = html_verdict },
	{ "{{summary}}", .fill = html_summary },
	{ "{{timeline}}", .fill = html_timeline },
	{ "{{waiters}}", .fill_with = put_flame, OVERVIEW_WAITER_STACKS },
	{ "{{holders title}}", .fill = put_holders_title },
	{ "{{holders}}", .fill_with = put_flame, OVERVIEW_HOLDER_STACKS },
	{ "{{tables}}", .fill = html_tables },
	{ "{{stalls}}", .fill_with = html_ended, WAIT_LOCK },
	{ "{{sleeps total}}", .fill = put_sleeps_total },
	{ "{{sleeps}}", .fill_with = html_ended, WAIT_SLEEP },
	{ "{{chains}}", .fill = html_chains },
	{ "{{notes}}", .fill = html_notes },
};

static void html_contention(struct printer *printer, const struct report *report)
{
	struct page page = { printer->out, &printer->scratch, printer, report, printer->overview,
			     &printer->overview->graph.report.chains };
	const char *at = html_template, *name;

	why_build(&page.why, &page.overview->graph);
	while ((name = strstr(at, "{{"))) {
		const struct slot *slot = slots;

		while (strncmp(name, slot->name, strlen(slot->name)))
			slot++;
		fprintf(page.out, "%.*s%s", (int)(name - at), at, slot->text ?: "");
		if (slot->fill)
			slot->fill(&page);
		if (slot->fill_with)
			slot->fill_with(&page, slot->which);
		arena_reset(page.arena);
		at = name + strlen(slot->name);
	}
	fputs(at, page.out);
	why_free(&page.why);
	map_free(&page.links);
	map_free(&page.notes);
}

static void html_shape(struct view *view)
{
	view->overview = true;
	view->max_groups = MAX_GROUPS;
	view->with_waiters = false;
}

const struct format html_format = {
	.name = "html",
	.parts = READ_VERDICT,
	.traits = FORMAT_SINGLE,
	.shape = html_shape,
	.contention = html_contention,
};
