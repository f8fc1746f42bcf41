// SPDX-License-Identifier: GPL-2.0
/* The events of why --follow, as text and as JSON. See docs/json.md before changing the latter. */
#include "format/json.h"
#include "format/text.h"
#include "prose/verdict.h"
#include "util/units.h"
#include "why/incidents.h"

static const char *summary_of(struct arena *arena, const struct incident_event *event)
{
	return event->cause ? cause_summary(arena, event->why, event->cause) :
			      "Over the whole of it, no task lost much of its time.";
}

static const char *heading_of(struct arena *arena, const struct incident_event *event)
{
	const char *length = duration_text(arena, sub_sat(event->end, event->start));

	if (event->phase == INCIDENT_BEGAN)
		return arena_printf(arena, "Incident %ju began", (uintmax_t)event->number);
	return arena_printf(arena, "Incident %ju %s after %s", (uintmax_t)event->number,
			    event->phase == INCIDENT_ENDED ? "ended" : "was still going on when last seen,", length);
}

/* With -q it is one line, since a log makes an entry of each. */
void text_incident(struct printer *printer, const struct incident_event *event)
{
	const char *heading = heading_of(&printer->scratch, event);
	const char *more = event->cause ? event->cause->more : NULL;

	if (printer->quiet || !event->cause) {
		text_line(printer, 0, "%s: %s%s%s", heading, summary_of(&printer->scratch, event),
			  more ? " More: " : "", more ?: "");
		return;
	}
	text_separate(printer);
	text_line(printer, 0, "%s:", heading);
	text_cause(printer, event->why, event->cause);
}

void json_incident(struct printer *printer, const struct incident_event *event)
{
	static const char *const phases[] = {
		[INCIDENT_BEGAN] = "began", [INCIDENT_ENDED] = "ended", [INCIDENT_UNFINISHED] = "unfinished",
	};
	struct json_writer json = json_begin(printer, "incident", &event->why->graph->report.coverage);

	jw_string(&json, "event", phases[event->phase]);
	jw_number(&json, "incident", event->number);
	jw_string(&json, "start", wall_rfc3339(json.arena, event->start));
	jw_string(&json, "end", event->phase == INCIDENT_ENDED ? wall_rfc3339(json.arena, event->end) : NULL);
	jw_string(&json, "summary", summary_of(json.arena, event));
	if (jw_object_or_null(&json, "cause", event->cause)) {
		json_cause(&json, event->why, event->cause);
		jw_close(&json, '}');
	}
	json_end(&json);
}
