/* SPDX-License-Identifier: GPL-2.0 */
/* The verdict in words, for every format. They are raw bytes, constant or in the arena. */
#ifndef LOCKMOD_PROSE_VERDICT_H
#define LOCKMOD_PROSE_VERDICT_H

#include "prose/table.h"
#include "why/verdict.h"

struct finding {
	double share;			/* of the first step's time; 0 if it is not about a part */
	const char *text;
};

struct findings {
	struct finding *all;
	size_t nr;
};

const char *severity_name(enum severity severity);

/* "server (pid 812, 4 threads)", "ip (40 processes)". @extra goes inside the parentheses. */
const char *group_phrase(struct arena *arena, const struct task_group *group, const char *extra);

/* Such extras, or "": ", pod shop/db-0, container postgres"; and for a worker, ", for cleanup_net". */
const char *workload_clause(struct arena *arena, const struct task_group *group);
const char *work_phrase(struct arena *arena, const struct task_group *group, const char *call);

/* " in fdatasync on /var/lib/postgresql", or "" */
const char *call_phrase(struct arena *arena, const struct place *place);

/* "mmap_lock of server (pid 812)", "40 different spinlock locks, taken in futex_wake", "a page" */
const char *resource_phrase(struct arena *arena, const struct step *step);

/* "dd (pid 412, cgroup /backup)" */
const char *blocker_name(struct arena *arena, const struct blocker *blocker);

/* "vdb", or "254:16" */
const char *disk_label(struct arena *arena, const struct disk *disk);

/* "request took 80.00 ms on average, against 1.00 ms at best" */
const char *latency_clause(struct arena *arena, const struct disk *disk);

/* "vdb was saturated: 93% of its load was from dd (pid 412)", or NULL. It @opens a sentence, or not. */
const char *beyond_clause(struct arena *arena, const struct cause *cause, bool opens);
const char *pressure_sentence(struct arena *arena, const struct why *why);

/* Who lost what, and when. The findings go on from there along the path. */
const char *cause_headline(struct arena *arena, const struct why *why, const struct cause *cause);
struct findings cause_findings(struct arena *arena, const struct cause *cause);

/* One sentence that stands alone, with the victim, the culprit and the reason. */
const char *cause_summary(struct arena *arena, const struct why *why, const struct cause *cause);

/* That of the first cause above minor, or that there is none. */
const char *why_summary(struct arena *arena, const struct why *why);

/* "2 more causes and 1 minor cause": those after the first @shown, of which there are some. */
const char *unshown_phrase(struct arena *arena, const struct why *why, size_t shown);

/* What the record lacks and, if there is no cause, what it cannot show. */
const struct notes *why_notes(struct arena *arena, const struct why *why);

#endif
