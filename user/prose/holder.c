// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "model/label.h"
#include "model/workload.h"
#include "prose/waits.h"

#define MAX_RT_PRIO	100
#define DEFAULT_PRIO	120
#define POLICY_DEADLINE	6

/* By the number of the bit. */
static const struct {
	const char *name, *words;
} clues[] = {
	{ "lock", "the lock's address is on its stack" },
	{ "object", "the object around the lock is on its stack" },
	{ "last_reader", "it was the last reader to take it" },
	{ "function", "it is in a function that takes this lock" },
	{ "atomic", "it was not preemptible on two looks" },
	{ "silent", "its CPU does not answer interrupts" },
};

const char *clue_name(unsigned int bit)
{
	return bit < ARRAY_SIZE(clues) ? clues[bit].name : NULL;
}

const char *clues_phrase(struct arena *arena, const struct suspect *suspect)
{
	uint32_t shown = suspect->clues;
	const char *text = NULL;

	if (shown & LOCKMOD_CLUE_LOCK)
		shown &= ~LOCKMOD_CLUE_OBJECT;
	if (!is_likely(&suspect->subject.holder))
		return "";
	for (size_t i = 0; i < ARRAY_SIZE(clues); i++)
		if (shown & BIT(i))
			text = text ? arena_printf(arena, "%s; %s", text, clues[i].words) :
				      clues[i].words;
	return text ? arena_printf(arena, " (%s)", text) : "";
}

const char *where_phrase(struct arena *arena, const struct stack *stack)
{
	return stack ? arena_printf(arena, " in %s%s", caller_label(arena, stack),
				    own_mark(stack->frames[0])) : "";
}

static const char *cpu_phrase(struct arena *arena, const struct sched_state *sched)
{
	return sched->has_details ? arena_printf(arena, " on CPU %u", sched->cpu) : "";
}

const char *holder_name(struct arena *arena, const struct holder *holder)
{
	if (holder->reason == LOCKMOD_REASON_INTERRUPT)
		return arena_printf(arena, "an interrupt%s", cpu_phrase(arena, &holder->sched));
	return task_label(arena, holder->task);
}

const char *policy_name(const struct sched_state *sched)
{
	static const char *const names[] = {
		"SCHED_OTHER", "SCHED_FIFO", "SCHED_RR", "SCHED_BATCH", NULL, "SCHED_IDLE",
		"SCHED_DEADLINE", "SCHED_EXT",
	};

	return sched->has_details && sched->policy < ARRAY_SIZE(names) ? names[sched->policy] : NULL;
}

const char *policy_phrase(struct arena *arena, const struct sched_state *sched)
{
	const char *name = policy_name(sched);

	if (!name)
		return "";
	if (sched->policy == POLICY_DEADLINE)
		return arena_printf(arena, " (%s)", name);
	if (sched->prio < MAX_RT_PRIO)
		return arena_printf(arena, " (%s, priority %u)", name, MAX_RT_PRIO - 1 - sched->prio);
	return arena_printf(arena, " (%s, nice %d)", name, (int)(sched->prio - DEFAULT_PRIO));
}

const char *const state_words[LOCKMOD_NR_RUN_STATES] = {
	[LOCKMOD_RUN_RUNNING]	= "running",
	[LOCKMOD_RUN_RUNNABLE]	= "waiting for a CPU",
	[LOCKMOD_RUN_THROTTLED]	= "throttled by its cgroup's CPU limit",
	[LOCKMOD_RUN_IO]	= "in I/O",
	[LOCKMOD_RUN_RECLAIM]	= "in reclaim",
	[LOCKMOD_RUN_LOCK]	= "waiting for another lock",
	[LOCKMOD_RUN_SLEEPING]	= "asleep",
};

static const char *run_state_words(struct arena *arena, const struct holder *holder)
{
	const struct sched_state *sched = &holder->sched;
	const char *cpu = holder->reason == LOCKMOD_REASON_INTERRUPT ? "" : cpu_phrase(arena, sched);

	if (sched->state == LOCKMOD_RUN_RUNNING)
		return arena_printf(arena, "running%s", cpu);
	if (sched->state == LOCKMOD_RUN_RUNNABLE)
		return arena_printf(arena, "runnable but not running%s%s", cpu,
				    policy_phrase(arena, sched));
	/* The task that is next waits for this very lock. */
	if (sched->state == LOCKMOD_RUN_LOCK && holder->next)
		return state_words[LOCKMOD_RUN_SLEEPING];
	return state_words[sched->state] ?: *cpu ? cpu + 1 : NULL;
}

const char *run_state_phrase(struct arena *arena, const struct holder *holder, bool ended)
{
	const char *words = run_state_words(arena, holder);

	return words ? arena_printf(arena, ", %s %s", ended ? "mostly" : "now", words) : "";
}

/* Of open waits that all sleep, the oldest is only the best guess at who is next. */
static const char *handover_phrase(struct arena *arena, const struct holder *holder, bool ended)
{
	if (!holder->next)
		return "free and being handed over";
	return arena_printf(arena, "free and being handed over%s to %s%s",
			    ended || is_awake(&holder->sched) ? "" : ", probably",
			    task_label(arena, holder->next), run_state_phrase(arena, holder, ended));
}

const char *holder_phrase(struct arena *arena, const struct subject *subject, bool ended)
{
	const struct holder *holder = &subject->holder;

	if (is_named(holder) && subject->type == LOCKMOD_TYPE_SEMAPHORE && !is_likely(holder))
		return arena_printf(arena, "released by %s", holder_name(arena, holder));
	if (is_named(holder))
		return arena_printf(arena, "%sheld by %s%s", is_likely(holder) ? "probably " : "",
				    holder_name(arena, holder), holder->reader ? " for reading" : "");
	switch (holder->reason) {
	case LOCKMOD_REASON_FROZEN:
		if (holder->releaser)
			return arena_printf(arena, "which was frozen until %s thawed it",
					    task_label(arena, holder->releaser));
		return ended ? "which was frozen" :
		       arena_printf(arena, "because %s", frozen_label(arena, subject->lock) ?: "it is frozen");
	case LOCKMOD_REASON_IO:
		return "which was held for I/O";
	case LOCKMOD_REASON_NO_OWNER:
		return "of a type that records no owner";
	case LOCKMOD_REASON_READERS:
		return "held by readers";
	case LOCKMOD_REASON_HANDOVER:
		return handover_phrase(arena, holder, ended);
	default:
		return holder->exited ? "held by a task that exited or returned to user space without unlocking it" :
					"held by a task that is not known";
	}
}

const char *site_verb(const struct holder *holder)
{
	if (holder->evidence == LOCKMOD_EVIDENCE_QUEUE)
		return "taken";
	return holder->evidence == LOCKMOD_EVIDENCE_RELEASE ? "let go" : "taken or let go";
}

static bool section_is_leaf(const struct holder *holder)
{
	return holder->section && holder->stack &&
	       holder->section->frames[0]->name == holder->stack->frames[0]->name;
}

const char *section_phrase(struct arena *arena, const struct holder *holder)
{
	const struct stack *stack = holder->section ?: holder->site;

	if (!stack || section_is_leaf(holder))
		return "";
	return arena_printf(arena, ", %s in %s%s",
			    holder->site && !(holder->stack && holder->section) ?
			    site_verb(holder) : "taken",
			    function_label(arena, stack->frames[0]), own_mark(stack->frames[0]));
}

const char *activity_phrase(struct arena *arena, const struct holder *holder)
{
	const char *section = section_phrase(arena, holder);
	const char *state = run_state_phrase(arena, holder, false);

	if (!is_named(holder))
		return "";
	if (!*state && *section && holder->stack)
		state = ", now";
	return arena_printf(arena, "%s%s%s", section, state, where_phrase(arena, holder->stack));
}

const char *family_phrase(struct arena *arena, const struct holder *holder)
{
	const struct process *process = holder->process;
	const char *workload, *parent = NULL;

	if (!process)
		return NULL;
	if (process->parent_tgid)
		parent = arena_printf(arena, "a child of %s (pid %u)", process->parent_comm,
				      process->parent_tgid);
	/* Under cgroup v1 every task is in the root of v2, whichever cgroups limit it. */
	workload = workload_phrase(arena, process);
	if (!workload)
		return parent;
	return arena_printf(arena, "in %s%s%s", workload, parent ? ", " : "", parent ?: "");
}
