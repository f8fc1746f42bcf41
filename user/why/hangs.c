// SPDX-License-Identifier: GPL-2.0
/* The causes that are still in progress, or were when a boot ended. */
#include "why/causes.h"

/* Fewer, in a sleep of no known kind, may be a driver's thread at rest or a parent in vfork(). */
#define FEWEST_BLOCKED 3

/* One from before the load may be of any age. */
static bool is_long(const struct wait *wait)
{
	return wait->before_load || span_length(wait) >= LONG_WAIT;
}

static struct cause *open_cause(struct why *why, enum cause_kind kind, enum urgency urgency,
				const struct kept_wait *oldest, const struct cast *victims)
{
	struct cause *cause = cause_add(why, kind, oldest->origin);
	const uint64_t *until = why->inquiry->parts->view.until;

	cause->urgency = open_waits_rebooted(&why->inquiry->open, oldest->origin) ?
			 URGENCY_EARLIER_BOOT : urgency;
	cause->start = span_start_wall(&oldest->wait);
	cause->end = oldest->wait.wall;
	cause->victim = victims->task;
	cause->report = "waiters";
	cause->until = until && *until != UINT64_MAX ? *until : 0;
	return cause;
}

/* "Stuck at 09:31:36: cat (pid 5) has waited 3.00 s" */
static const char *opening(struct why *why, const struct cause *cause, const struct cast *victims,
			   const struct wait *oldest, bool partial, const char *verb)
{
	bool one = victims->nr_tasks == 1 && !partial, exact = !is_older(oldest);
	bool earlier = cause->urgency == URGENCY_EARLIER_BOOT;
	struct cause moment = *cause;

	moment.start = moment.end;
	return arena_printf(&why->arena, "%s%s: %s%s %s %s %s%s",
			    earlier ? "Stuck when an earlier boot was last seen" : "Still stuck",
			    when_phrase(why, &moment), victims->all, partial ? ", and maybe more," : "",
			    earlier ? "had" : one ? "has" : "have", verb, exact && !one ? "up to " : "",
			    age_phrase(&why->arena, oldest));
}

static const char *root_reason(const struct chain *chain)
{
	const struct queue *root = chain->queues[0];
	const struct holder *holder = &root->lead.subject.holder;

	if (chain->deadlock)
		return "deadlock";
	if (root->best->lost_wakeup)
		return "lost_wakeup";
	if (root->lock && root->lock->object && root->lock->object->frozen && !holder->task)
		return "frozen";
	if (holder->sched.state == LOCKMOD_RUN_RUNNABLE)
		return "cpu_shortage";
	return is_named(holder) ? "slow_holder" : "unknown";
}

static void describe_root(struct why *why, struct cause *cause, const struct chain *chain,
			  const struct queue *queue)
{
	const struct queue *root = chain->queues[0];
	const struct holder *holder = &root->lead.subject.holder;
	const char *text = queue_blame_phrase(&why->arena, root), *family;
	struct arena *arena = &why->arena;

	if (queue != root)
		text = arena_printf(arena, "at the root is %s, %s", queue_label(arena, root), text);
	cause_say(cause, 0, arena_printf(arena, "%s.", text));
	if (!holder->task)
		return;
	family = family_phrase(arena, holder);
	text = !root->blocked ? NULL :
	       arena_printf(arena, "has been blocked for %s%s", age_phrase(arena, &root->blocked->wait),
			    cause_phrase(arena, root->blocked));
	if (text || family)
		cause_say(cause, 0, arena_printf(arena, "%s %s%s%s%s.", holder->task->comm, text ?: "",
						 !family ? "" : text ? "; it is " : "is ", family ?: "",
						 root->nr_suspects < 2 ? "" : "; others may hold it too"));
	cause->culprit = (struct culprit){
		holder->task, holder->process ? cgroup_label(arena, holder->process) : NULL,
		holder->process && holder->process->parent_tgid ? holder->process->parent_comm : NULL,
		holder->section ? holder->section->frames[0] : NULL, holder->sched.state, holder->evidence,
	};
}

static void describe_path(struct why *why, struct cause *cause, const struct queue *queue)
{
	const char *text = "The first lock is";
	struct arena *arena = &why->arena;

	for (int links = 0; queue->behind; queue = queue->behind) {
		if (links++ == MAX_FINDINGS) {
			text = arena_printf(arena, "%s, and so on", text);
			break;
		}
		text = arena_printf(arena, "%s%s %s, which waits for %s", text, links > 1 ? "," : "",
				    queue_holder_phrase(arena, queue), queue_label(arena, queue->behind));
	}
	cause_say(cause, 0, arena_printf(arena, "%s.", text));
}

static bool is_own(const struct kept_wait *kept)
{
	const struct subject *subject = &kept->wait.subject;

	return (subject->lock && *own_mark(subject->lock->symbol)) ||
	       (subject->stack && *own_mark(subject->stack->frames[0]));
}

static void add_chain(struct why *why, const struct chain *chain)
{
	const struct queue *queue = chain->queues[0];
	const struct kept_wait *oldest;
	struct roster roster = {};
	struct cause *cause;
	struct cast victims;
	uint64_t time = 0;

	for (size_t i = 0; i < chain->nr_queues; i++) {
		time = add_sat(time, chain->queues[i]->time);
		if (chain->queues[i]->nr_waits >= queue->nr_waits)
			queue = chain->queues[i];
	}
	oldest = queue->oldest;
	if (is_own(oldest) && queue == chain->queues[0] && !chain->alarm) {
		why->own = true;
		return;
	}
	for (size_t i = 0; i < queue->nr_crowds; i++)
		for (size_t j = 0; j < queue->crowds[i].nr; j++)
			roster_add_wait(&roster, &queue->crowds[i].waits[j]->wait);
	victims = roster_finish(&roster, &why->arena, "");

	cause = open_cause(why, CAUSE_HANG, chain->alarm ? URGENCY_ALARM : URGENCY_HANG, oldest, &victims);
	cause->weight = time;
	cause->time = time;
	cause->lock = queue->lock;
	cause->type = queue->best->subject.type;
	cause->reason = root_reason(chain);
	cause->headline = arena_printf(&why->arena, "%s for %s,",
				       opening(why, cause, &victims, &oldest->wait, queue->partial, "waited"),
				       queue_label(&why->arena, queue));
	if (chain->closes) {
		cause_say(cause, 0, arena_printf(&why->arena, "%s. %s", queue_holder_phrase(&why->arena, queue),
						 chain_sentence(&why->arena, chain)));
		return;
	}
	describe_root(why, cause, chain, queue);
	if (queue->behind)
		describe_path(why, cause, queue);
}

bool is_culprit(const struct why *why, const struct kept_wait *kept)
{
	for (size_t i = 0; kept->wait.subject.thread && i < why->nr; i++)
		if (why->causes[i].kind == CAUSE_HANG && why->causes[i].culprit.task &&
		    why->causes[i].origin == kept->origin && why->causes[i].start < kept->wait.wall &&
		    why->causes[i].culprit.task->tid == kept->wait.subject.thread->tid)
			return true;
	return false;
}

static void add_blocked(struct why *why, const struct machine_waits *machine)
{
	const struct kept_wait **waits = arena_alloc(&why->arena, machine->blocked.nr * sizeof(*waits));
	struct roster roster = {};
	struct cause *cause;
	struct cast victims;
	bool known = false;
	uint64_t time = 0;
	size_t nr = 0;

	for (size_t i = 0; i < machine->blocked.nr; i++) {
		const struct kept_wait *kept = &machine->blocked.waits[i];

		if (!is_long(&kept->wait) || is_culprit(why, kept) || is_own(kept))
			continue;
		waits[nr++] = kept;
		roster_add_wait(&roster, &kept->wait);
		time = add_sat(time, span_length(&kept->wait));
		known |= !!kept->cause;
	}
	if (!nr)
		return;
	victims = roster_finish(&roster, &why->arena, "");
	known |= nr >= FEWEST_BLOCKED;
	cause = open_cause(why, CAUSE_BLOCKED, known ? URGENCY_BLOCKED : URGENCY_PAST, waits[0], &victims);
	cause->time = time;
	cause->weight = known ? time : NOTABLE_TIME;
	cause->headline = arena_printf(&why->arena, "%s, on no traced lock.",
				       opening(why, cause, &victims, &waits[0]->wait, false,
					       "been blocked for"));
	describe_sleeps(why, cause, waits, nr);
}

void find_hangs(struct why *why)
{
	const struct open_waits *open = &why->inquiry->open;

	for (size_t i = 0; i < why->chains.nr; i++) {
		const struct chain *chain = &why->chains.chains[i];

		if (chain->alarm || is_long(&chain->oldest->wait))
			add_chain(why, chain);
	}
	for (size_t i = 0; i < open->nr_machines; i++)
		add_blocked(why, &open->machines[i]);
}
