// SPDX-License-Identifier: GPL-2.0
/* The verdict as text and as JSON. See docs/json.md before changing the latter. */
#include <string.h>

#include "format/json.h"
#include "format/text.h"
#include "model/json.h"
#include "model/names.h"
#include "util/escape.h"
#include "util/units.h"
#include "util/wrap.h"
#include "why/verdict.h"

#define COLUMNS		80
#define ROWS		23
#define INDENT		2
#define SHARE_WIDTH	5

/* Without a printer, it only counts the rows. */
struct screen {
	struct printer *printer;
	struct arena *arena;
	size_t rows;
};

/* Breaks @raw at blanks. Its first line follows @lead, and the others as many blanks. */
static void put_wrapped(struct screen *screen, const char *lead, const char *raw,
			const struct cause *headline_of)
{
	const char *text = escape_copy(screen->arena, raw);
	int indent = strlen(lead), width = COLUMNS - 1 - indent;

	for (; *text; lead = "", screen->rows++) {
		const char *line = arena_printf(screen->arena, "%*s%s", indent, lead,
						wrap_next(screen->arena, &text, width, false));

		if (screen->printer && headline_of)
			text_headline(screen->printer, line, headline_of->urgency >= URGENCY_BLOCKED);
		else if (screen->printer)
			text_line(screen->printer, 0, "%s", line);
	}
}

/* It stays whole, to be pasted. */
static void put_line(struct screen *screen, int indent, const char *text)
{
	screen->rows += 1 + (indent + strlen(text)) / COLUMNS;
	if (screen->printer)
		text_line(screen->printer, indent, "%s", text);
}

static void put_cause(struct screen *screen, const struct cause *cause)
{
	put_wrapped(screen, "", cause->headline, cause);
	for (size_t i = 0; i < cause->nr_findings; i++) {
		const struct finding *finding = &cause->findings[i];

		put_wrapped(screen, !finding->share ? "  " :
			    arena_printf(screen->arena, "%*.0f%% ", SHARE_WIDTH - 1, 100 * finding->share),
			    finding->text, NULL);
	}
	if (cause->more)
		put_line(screen, INDENT, arena_printf(screen->arena, "More: %s", cause->more));
}

static void put_footer(struct screen *screen, const struct why *why, size_t shown)
{
	put_line(screen, 0, "");
	if (shown < why->nr)
		put_line(screen, 0, arena_printf(screen->arena, "-v shows %s.",
						 count_text(screen->arena, why->nr - shown, "lesser cause")));
	for (size_t i = 0; i < why->notes.nr; i++)
		put_wrapped(screen, "", why->notes.lines[i], NULL);
	put_wrapped(screen, "", span_sentence(screen->arena, why->inquiry->parts), NULL);
}

static size_t nr_fitting(struct printer *printer, const struct why *why)
{
	struct screen screen = { NULL, &printer->scratch };

	if (printer->entries || printer->verbose)
		return printer_limit(printer, why->nr);
	put_footer(&screen, why, 0);
	for (size_t i = 0; i < why->nr; i++) {
		put_cause(&screen, &why->causes[i]);
		if (i && ++screen.rows > ROWS)
			return i;
	}
	return why->nr;
}

void text_why(struct printer *printer, const struct why *why)
{
	struct screen screen = { printer, &printer->scratch };
	size_t nr = nr_fitting(printer, why);

	text_separate(printer);
	if (!nr)
		put_wrapped(&screen, "", why->summary, NULL);
	for (size_t i = 0; i < nr; i++) {
		if (i)
			put_line(&screen, 0, "");
		put_cause(&screen, &why->causes[i]);
	}
	if (!printer->quiet)
		put_footer(&screen, why, nr);
}

static void json_culprit(struct json_writer *json, const struct culprit *culprit)
{
	if (!jw_object_or_null(json, "culprit", culprit->task))
		return;
	json_task(json, "thread", culprit->task, true);
	jw_string(json, "cgroup", culprit->cgroup);
	jw_string(json, "parent", culprit->parent);
	json_frame(json, "section", culprit->section);
	jw_string(json, "run_state", run_state_name(culprit->state));
	jw_string(json, "evidence", evidence_name(culprit->evidence));
	jw_close(json, '}');
}

static void json_cause(struct json_writer *json, const struct cause *cause)
{
	static const char *const kinds[] = {
		[CAUSE_HANG] = "hang", [CAUSE_BLOCKED] = "blocked", [CAUSE_BURST] = "burst",
		[CAUSE_STEADY] = "steady", [CAUSE_SLEEPS] = "sleeps", [CAUSE_SPINNING] = "spinning",
	};

	jw_open(json, NULL, '{');
	jw_string(json, "kind", kinds[cause->kind]);
	jw_string(json, "reason", cause->reason);
	jw_string(json, "host", cause->origin->host);
	jw_bool(json, "earlier_boot", cause->urgency == URGENCY_EARLIER_BOOT);
	jw_string(json, "start", wall_rfc3339(json->arena, cause->start));
	jw_string(json, "end", wall_rfc3339(json->arena, cause->end));
	jw_number(json, "wait_total_ns", cause->time);
	json_task(json, "victim", cause->victim, true);
	json_lock(json, cause->lock, cause->type);
	json_culprit(json, &cause->culprit);
	jw_string(json, "summary", cause->headline);
	jw_open(json, "findings", '[');
	for (size_t i = 0; i < cause->nr_findings; i++) {
		jw_open(json, NULL, '{');
		if (cause->findings[i].share)
			jw_fraction(json, "share", cause->findings[i].share);
		else
			jw_string(json, "share", NULL);
		jw_string(json, "text", cause->findings[i].text);
		jw_close(json, '}');
	}
	jw_close(json, ']');
	jw_string(json, "more", cause->more);
	jw_close(json, '}');
}

void json_why(struct printer *printer, const struct why *why)
{
	const struct report *locks = &why->inquiry->parts[INQUIRY_LOCKS];
	struct json_writer json = json_begin(printer, "why", &locks->coverage);
	size_t nr = printer_limit(printer, why->nr);

	json_extent(&json, locks);
	jw_bool(&json, "calm", why->calm);
	jw_string(&json, "summary", why->summary);
	jw_open(&json, "causes", '[');
	for (size_t i = 0; i < nr; i++)
		json_cause(&json, &why->causes[i]);
	jw_close(&json, ']');
	jw_number(&json, "omitted", why->nr - nr + why->nr_minor);
	jw_open(&json, "notes", '[');
	for (size_t i = 0; i < why->notes.nr; i++)
		jw_string(&json, NULL, why->notes.lines[i]);
	jw_close(&json, ']');
	json_end(&json);
}
