/* SPDX-License-Identifier: GPL-2.0 */
/* What is wrong, worst first. Its texts are raw bytes. */
#ifndef LOCKMOD_VERDICT_H
#define LOCKMOD_VERDICT_H

#include "prose/table.h"
#include "report/chains.h"
#include "report/inquiry.h"

enum cause_kind {
	CAUSE_HANG,		/* waits for a lock, in progress */
	CAUSE_BLOCKED,		/* other uninterruptible sleeps, in progress */
	CAUSE_BURST,
	CAUSE_STEADY,
	CAUSE_SLEEPS,
	CAUSE_SPINNING,
};

/* The order of causes, before their weight. */
enum urgency { URGENCY_PAST, URGENCY_EARLIER_BOOT, URGENCY_BLOCKED, URGENCY_HANG, URGENCY_ALARM };

struct culprit {
	const struct task *task;	/* NULL if nobody is accused */
	const char *cgroup, *parent;
	const struct symbol *section;
	enum lockmod_run_state state;
	enum lockmod_evidence evidence;
};

struct finding {
	double share;			/* of the cause's time; 0 if it is not about a part */
	const char *text;
};

struct cause {
	enum cause_kind kind;
	enum urgency urgency;
	uint64_t weight;
	const struct origin *origin;
	uint64_t time, start, end;	/* what was lost, and between which wall times */
	const struct task *victim;	/* the one that lost most, or NULL */
	const struct lock *lock;	/* or NULL */
	enum lockmod_type type;
	struct culprit culprit;		/* at the root */
	const char *reason;		/* for programs: see docs/json.md */
	const char *headline;
	struct finding *findings;
	size_t nr_findings;

	/* The report that says more: its subcommand and options, and its wall times or 0. */
	const char *report, *option, *value;
	uint64_t since, until;
	const char *more;		/* all that as a command, if the caller sets it */
};

struct why {
	const struct inquiry *inquiry;
	struct cause *causes;
	size_t nr;
	size_t nr_minor;		/* left out as trifling beside the first */
	bool calm;
	const char *summary;		/* the first headline, or that there is no cause */
	struct notes notes;

	/* Private. */
	struct chains chains;
	struct map explained;		/* the sleeps that a cause has mentioned */
	bool own;			/* a cause was left out as lockmod's own doing */
	struct arena arena;
};

/* The result points into @inquiry, which must be sorted. */
void why_build(struct why *why, const struct inquiry *inquiry);
void why_free(struct why *why);

#endif
