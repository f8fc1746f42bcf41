// SPDX-License-Identifier: GPL-2.0
/* The verdict as text and as JSON. See docs/json.md before changing the latter. */
#include <string.h>

#include "format/json.h"
#include "format/text.h"
#include "model/label.h"
#include "model/names.h"
#include "prose/verdict.h"
#include "util/escape.h"
#include "util/units.h"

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
			text_headline(screen->printer, line, headline_of->severity == SEVERITY_HANG);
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

static void put_cause(struct screen *screen, const struct why *why, const struct cause *cause)
{
	struct findings findings = cause_findings(screen->arena, cause);

	put_wrapped(screen, cause->severity ? "" : "Minor: ", cause_headline(screen->arena, why, cause),
		    cause);
	for (const struct finding *each = findings.all; each < findings.all + findings.nr; each++)
		put_wrapped(screen, !each->share ? "  " :
			    arena_printf(screen->arena, "%*.0f%% ", SHARE_WIDTH - 1, 100 * each->share),
			    each->text, NULL);
	if (cause->more)
		put_line(screen, INDENT, arena_printf(screen->arena, "More: %s", cause->more));
}

void text_cause(struct printer *printer, const struct why *why, const struct cause *cause)
{
	put_cause(&(struct screen){ printer, &printer->scratch }, why, cause);
}

static const char *unshown_sentence(struct arena *arena, const struct why *why, size_t shown)
{
	return arena_printf(arena, "-v shows %s.", unshown_phrase(arena, why, shown));
}

static void put_footer(struct screen *screen, const struct why *why, size_t shown)
{
	put_line(screen, 0, "");
	if (shown < why->nr)
		put_line(screen, 0, unshown_sentence(screen->arena, why, shown));
	for_each_note(line, why_notes(screen->arena, why))
		put_wrapped(screen, "", line, NULL);
	put_wrapped(screen, "", span_sentence(screen->arena, &why->graph->report), NULL);
}

static size_t nr_fitting(struct printer *printer, const struct why *why)
{
	struct screen screen = { NULL, &printer->scratch };

	if (printer->entries || printer->verbose)
		return printer_limit(printer, why->nr);
	put_footer(&screen, why, 0);
	for (size_t i = 0; i < why->nr_notable; i++) {
		put_cause(&screen, why, &why->causes[i]);
		if (i && ++screen.rows > ROWS)
			return i;
	}
	return why->nr_notable;
}

void text_why(struct printer *printer, const struct why *why)
{
	struct screen screen = { printer, &printer->scratch };
	size_t nr = nr_fitting(printer, why);

	text_separate(printer);
	if (!why->nr_notable)
		put_wrapped(&screen, "", why_summary(screen.arena, why), NULL);
	for (size_t i = 0; i < nr; i++) {
		if (screen.rows)
			put_line(&screen, 0, "");
		put_cause(&screen, why, &why->causes[i]);
		arena_reset(screen.arena);
	}
	if (!printer->quiet)
		put_footer(&screen, why, nr);
	else if (nr < why->nr_notable)
		printer_note(unshown_sentence(screen.arena, why, nr));
}

static void put_share(struct json_writer *json, double share)
{
	if (share)
		jw_fraction(json, "share", share);
	else
		jw_string(json, "share", NULL);
}

static const char *blocker_evidence(const struct blocker *blocker)
{
	if (!blocker)
		return NULL;
	if (edge_is_of_disk(blocker->edge))
		return "load";
	if (blocker->edge->kind == &resource_cpu)
		return "running";
	return blocker->edge->subject.holder.evidence ?
	       evidence_name(blocker->edge->subject.holder.evidence) : "waker";
}

static void json_culprit(struct json_writer *json, const struct path *path)
{
	const struct blocker *culprit = path->culprit ?: &(struct blocker){};
	const struct process *process = culprit->tasks.process, limited = { .cgroup = path->limit.cgroup };
	const struct disk *disk = path->disk && (path->disk->reason || path->limit.name) ? path->disk : NULL;

	if (!jw_object_or_null(json, "culprit", path->culprit || disk || path->server || path->limit.name))
		return;
	json_task(json, "thread", culprit->tasks.task, true);
	if (path->limit.cgroup && !(process && process->cgroup && !strcmp(process->cgroup, path->limit.cgroup)))
		process = &limited;
	jw_string(json, "cgroup", process ? cgroup_label(json->arena, process) : NULL);
	json_workload(json, "workload", process);
	jw_string(json, "parent", culprit->parent);
	json_frame(json, "section", culprit->section);
	jw_string(json, "run_state", run_state_name(culprit->state));
	jw_string(json, "evidence", blocker_evidence(path->culprit));
	jw_string(json, "device", disk ? disk_label(json->arena, disk) : NULL);
	jw_string(json, "server", path->server);
	jw_string(json, "limit", path->limit.name);
	jw_string(json, "setting", path->limit.setting);
	jw_close(json, '}');
}

static void json_step_lock(struct json_writer *json, const struct step *step)
{
	const struct subject *subject = &step->edge->subject;

	json_lock(json, step->nr_locks == 1 ? subject->lock : NULL, subject->type);
}

static void json_place(struct json_writer *json, const struct place *place)
{
	jw_string(json, "call", place->call);
	jw_string(json, "mount", place->mount);
	jw_string(json, "file", place->file ? place->file->path : NULL);
	jw_string(json, "device", place->disk);
}

static void json_step(struct json_writer *json, const struct step *step)
{
	json_task(json, "task", step->waiters.task, true);
	jw_number(json, "tasks", step->waiters.nr_tasks);
	jw_string(json, "resource", resource_phrase(json->arena, step));
	json_step_lock(json, step);
	json_place(json, &step->place);
	jw_number(json, "wait_total_ns", step->edges.time);
	json_task(json, "blocker", step->main ? step->main->tasks.task : NULL, true);
	put_share(json, step->main ? step->main->share : 0);
	jw_string(json, "evidence", blocker_evidence(step->main));
}

void json_cause(struct json_writer *json, const struct why *why, const struct cause *cause)
{
	static const char *const kinds[] = {
		[CAUSE_HANG] = "hang", [CAUSE_BLOCKED] = "blocked", [CAUSE_BURST] = "burst",
		[CAUSE_STEADY] = "steady", [CAUSE_SLEEPS] = "sleeps", [CAUSE_SPINNING] = "spinning",
	}, *const reasons[] = {
		[REASON_UNKNOWN] = "unknown", [REASON_DEADLOCK] = "deadlock",
		[REASON_LOST_WAKEUP] = "lost_wakeup", [REASON_FROZEN] = "frozen",
		[REASON_SLOW_HOLDER] = "slow_holder", [REASON_SLOW_WAKER] = "slow_waker",
		[REASON_CPU_SHORTAGE] = "cpu_shortage", [REASON_VOLUME] = "volume",
		[REASON_CPU_HOG] = "cpu_hog", [REASON_LIMIT] = "limit", [REASON_SERVER] = "server",
		[REASON_SATURATED] = "saturated", [REASON_NOT_ANSWERING] = "not_answering",
		[REASON_SUSPENDED] = "suspended", [REASON_SLOW_DEVICE] = "slow_device",
	};
	struct findings findings = cause_findings(json->arena, cause);

	jw_string(json, "kind", kinds[cause->kind]);
	jw_string(json, "severity", severity_name(cause->severity));
	jw_string(json, "reason", reasons[cause->path.reason]);
	jw_string(json, "host", cause->origin->host);
	jw_strings(json, "other_hosts", cause->other_hosts, cause->nr_other_hosts);
	jw_bool(json, "earlier_boot", cause->earlier_boot);
	jw_string(json, "start", wall_rfc3339(json->arena, cause->start));
	jw_string(json, "end", wall_rfc3339(json->arena, cause->end));
	jw_number(json, "wait_total_ns", cause->time);
	put_share(json, cause->victim.share);
	json_task(json, "victim", cause->victim.tasks.task, true);
	json_workload(json, "victim_workload", cause->victim.tasks.process);
	json_step_lock(json, cause->path.steps[0]);
	json_culprit(json, &cause->path);
	jw_for_each(json, "path", i, cause->path.nr)
		json_step(json, cause->path.steps[i]);
	jw_string(json, "summary", cause_summary(json->arena, why, cause));
	jw_for_each(json, "findings", i, findings.nr) {
		put_share(json, findings.all[i].share);
		jw_string(json, "text", findings.all[i].text);
	}
	jw_string(json, "more", cause->more);
	arena_reset(json->arena);
}

static void json_pressure(struct json_writer *json, const struct why *why)
{
	const struct known_fact *pressure = why->pressure;

	if (!jw_object_or_null(json, "pressure", pressure))
		return;
	jw_string(json, "resource", pressure->fact.name);
	jw_fraction(json, "share", pressure->fact.value / 10000.0);
	jw_string(json, "host", pressure->origin->host);
	jw_string(json, "time", wall_rfc3339(json->arena, pressure->seen.wall));
	jw_string(json, "cgroup", pressure->fact.cgroup);
	jw_string(json, "limit", why->pressure_limit.name);
	jw_close(json, '}');
}

void json_why(struct printer *printer, const struct why *why)
{
	const struct report *report = &why->graph->report;
	struct json_writer json = json_begin(printer, "why", &report->coverage);
	size_t nr = printer_limit(printer, why->nr);
	const struct notes *notes;

	json_extent(&json, report);
	jw_bool(&json, "calm", why->calm);
	json_pressure(&json, why);
	jw_string(&json, "summary", why_summary(json.arena, why));
	jw_for_each(&json, "causes", i, nr)
		json_cause(&json, why, &why->causes[i]);
	jw_number(&json, "omitted", why->nr - nr + why->nr_not_kept);
	notes = why_notes(json.arena, why);
	jw_strings(&json, "notes", notes->lines, notes->nr);
	json_end(&json);
}
