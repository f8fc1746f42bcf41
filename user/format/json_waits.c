// SPDX-License-Identifier: GPL-2.0
/* Open waits and stalls as JSON. */
#include "format/json.h"
#include "model/label.h"
#include "model/names.h"
#include "prose/waits.h"
#include "util/units.h"

static void put_state(struct json_writer *json, char state)
{
	jw_string(json, "state", state ? (char[]){ state, '\0' } : NULL);
}

static void put_sched(struct json_writer *json, const struct sched_state *sched)
{
	jw_string(json, "run_state", run_state_name(sched->state));
	if (!jw_object_or_null(json, "sched", sched->has_details))
		return;
	jw_string(json, "policy", policy_name(sched));
	jw_number(json, "prio", sched->prio);
	jw_number(json, "cpu", sched->cpu);
	jw_close(json, '}');
}

/* The members of a holder. @stall has its times, and may be NULL. */
static void put_party(struct json_writer *json, const struct holder *holder, char state,
		      const struct wait *stall)
{
	const struct process *process = holder->process;
	uint64_t time = stall ? stall->holder_time : 0;
	uint64_t stack_time = stall ? stall->holder_stack_time : 0;

	jw_string(json, "reason", reason_name(holder->reason));
	json_task(json, "thread", holder->task, true);
	put_state(json, state);
	jw_number_or_null(json, "wait_ns", time, time);
	jw_number_or_null(json, "stack_ns", stack_time, stack_time);
	json_frames(json, "stack", holder->stack);
	jw_string(json, "evidence", evidence_name(holder->evidence));
	put_sched(json, &holder->sched);
	jw_string(json, "cgroup", process ? cgroup_label(json->arena, process) : NULL);
	json_workload(json, "workload", process);
	if (jw_object_or_null(json, "parent", process && process->parent_tgid)) {
		jw_number(json, "pid", process->parent_tgid);
		jw_string(json, "comm", process->parent_comm);
		jw_close(json, '}');
	}
	json_frame(json, "section", holder->section ? holder->section->frames[0] : NULL);
	json_frames(json, "site", holder->site);
	json_task(json, "next", holder->next, true);
	json_task(json, "thawed_by", holder->releaser, true);
}

static void put_holder(struct json_writer *json, const char *name, const struct wait *wait)
{
	jw_open(json, name, '{');
	put_party(json, &wait->subject.holder, wait->holder_state, wait);
	jw_close(json, '}');
}

static void put_suspect(struct json_writer *json, const struct suspect *suspect)
{
	put_party(json, &suspect->subject.holder, suspect->holder_state, NULL);
	jw_open(json, "clues", '[');
	for (unsigned int i = 0; clue_name(i); i++)
		if (suspect->clues & BIT(i))
			jw_string(json, NULL, clue_name(i));
	jw_close(json, ']');
}

/* The members that differ among the waits of a crowd. */
static void put_waiter(struct json_writer *json, const struct kept_wait *kept)
{
	const struct wait *wait = &kept->wait;
	const struct process *process = wait->subject.process;

	jw_string(json, "status", kept_status(kept));
	jw_string(json, "start", wall_rfc3339(json->arena, span_start_wall(wait)));
	jw_number(json, "wait_ns", span_length(wait));
	jw_bool(json, "before_load", wait->before_load);
	jw_bool(json, "lost_wakeup", wait->lost_wakeup);
	jw_number_or_null(json, "switches", wait->switches, wait->switches);
	json_task(json, "thread", wait->subject.thread, true);
	json_task(json, "process", process ? &process->leader : NULL, false);
	jw_string(json, "cgroup", process ? cgroup_label(json->arena, process) : NULL);
	json_workload(json, "workload", process);
	jw_number_or_null(json, "cpu", !is_sleep(&kept->wait) || wait->sched.has_details, wait->subject.cpu);
	put_state(json, wait->state);
	arena_reset(json->arena);
}

void json_wait(struct json_writer *json, const char *name, const struct kept_wait *kept)
{
	const struct subject *subject;

	if (!jw_object_or_null(json, name, kept))
		return;
	subject = &kept->wait.subject;
	put_waiter(json, kept);
	jw_string(json, "host", kept->origin->host);
	jw_string(json, "type", kept_type_name(kept));
	json_lock(json, subject->lock, subject->type);
	json_frames(json, "stack", subject->stack);
	if (is_sleep(&kept->wait)) {
		jw_object_or_null(json, "holder", false);
		jw_string(json, "waits_for", kept->kind->words);
	}
	put_holder(json, is_sleep(&kept->wait) ? "waker" : "holder", &kept->wait);
	jw_close(json, '}');
}

static void put_crowd(struct json_writer *json, const struct crowd *crowd)
{
	const struct kept_wait *first = crowd->waits[0];

	jw_string(json, "type", kept_type_name(first));
	if (is_sleep(&first->wait)) {
		jw_string(json, "summary", blocked_sentence(json->arena, crowd));
		jw_string(json, "host", first->origin->host);
		jw_string(json, "waits_for", first->kind->words);
		jw_number(json, "tasks", crowd->nr);
		jw_number(json, "wait_max_ns", span_length(&first->wait));
	}
	json_frames(json, "stack", first->wait.subject.stack);
	jw_for_each(json, "waiters", i, crowd->nr)
		put_waiter(json, crowd->waits[i]);
}

static void put_queue(struct json_writer *json, const struct chain *chain, const struct queue *queue)
{
	const struct queue *behind = queue->behind ?: chain->closes;

	json_lock(json, queue->lock, queue->best->subject.type);
	put_holder(json, "holder", queue->best);
	jw_for_each(json, "suspects", i, queue->nr_suspects)
		put_suspect(json, &queue->suspects[i]);
	if (jw_object_or_null(json, "holder_blocked", queue->blocked)) {
		jw_string(json, "waits_for", queue->blocked->kind->words);
		jw_number(json, "wait_ns", span_length(&queue->blocked->wait));
		jw_close(json, '}');
	}
	jw_number_or_null(json, "holder_waits_for", behind, behind ? behind->index : 0);
	jw_number(json, "waits", queue->nr_waits);
	jw_number(json, "wait_total_ns", queue->time);
	jw_number(json, "wait_max_ns", span_length(&queue->oldest->wait));
	jw_for_each(json, "groups", i, queue->nr_crowds)
		put_crowd(json, &queue->crowds[i]);
}

static void put_omissions(struct json_writer *json, const struct open_waits *open)
{
	struct omissions omissions = open_waits_omissions(open);

	jw_bool(json, "incomplete", is_partial(omissions));
	jw_number(json, "left_out", omissions.left_out);
	jw_bool(json, "inferred", omissions.inferred);
}

/* A wait that is known from samples has no true start, so those go in a list of their own. */
static void put_chains(struct json_writer *json, const struct chains *chains, size_t nr, bool sampled)
{
	jw_open(json, sampled ? "sampled_chains" : "chains", '[');
	array_for_each(chain, chains->chains, nr) {
		if (chain->oldest->wait.from_samples != sampled)
			continue;
		jw_open(json, NULL, '{');
		jw_string(json, "summary", chain_sentence(json->arena, chain));
		jw_string(json, "host", chain->oldest->origin->host);
		jw_bool(json, "deadlock", chain->deadlock);
		jw_bool(json, "lost_wakeup", chain->queues[0]->best->lost_wakeup);
		jw_number(json, "tasks", chain->nr_tasks);
		jw_number(json, "wait_max_ns", span_length(&chain->oldest->wait));
		jw_for_each(json, "locks", j, chain->nr_queues)
			put_queue(json, chain, chain->queues[j]);
		jw_close(json, '}');
	}
	jw_close(json, ']');
}

void json_open_waits(struct json_writer *json, const struct chains *chains)
{
	put_omissions(json, chains->open);
	put_chains(json, chains, chains->nr, false);
	put_chains(json, chains, chains->nr, true);
}

void json_blocked(struct json_writer *json, const struct chains *chains, size_t nr)
{
	jw_for_each(json, "blocked", i, nr)
		put_crowd(json, &chains->blocked[i]);
	jw_number(json, "blocked_omitted", chains->nr_blocked - nr);
	jw_bool(json, "blocked_unknown", !chains->open->nr_machines ||
		open_waits_omissions(chains->open).blocked_unknown);
}

void json_waiters(struct printer *printer, const struct coverage *coverage,
		  const struct chains *chains)
{
	struct json_writer json = json_begin(printer, "waiters", coverage);
	size_t nr = printer_limit(printer, chains->nr);
	uint64_t wall = 0;

	for (size_t i = 0; i < chains->open->nr_machines; i++)
		wall = max_u64(wall, chains->open->machines[i].wall);
	jw_string(&json, "time",
		  chains->open->nr_machines ? wall_rfc3339(json.arena, wall) : NULL);
	jw_string(&json, "summary", chains_sentence(json.arena, chains));
	put_omissions(&json, chains->open);
	put_chains(&json, chains, nr, false);
	jw_number(&json, "omitted", chains->nr - nr);
	jw_number(&json, "threshold_ns", printer->threshold);
	json_blocked(&json, chains, printer_limit(printer, chains->nr_blocked));
	json_end(&json);
}

void json_stalls(struct printer *printer, const struct coverage *coverage,
		 const struct wait_list *stalls)
{
	struct json_writer json = json_begin(printer, "stalls", coverage);
	size_t nr = printer_limit(printer, stalls->nr);

	jw_open(&json, "stalls", '[');
	for (size_t i = 0; i < nr; i++)
		json_wait(&json, NULL, &stalls->waits[i]);
	jw_close(&json, ']');
	jw_number(&json, "omitted", stalls->nr - nr);
	jw_number(&json, "dropped", coverage->serials[WAIT_LOCK].dropped);
	jw_number(&json, "unlisted_sleeps", printer->nr_sleeps);
	jw_number(&json, "dropped_sleeps", coverage->serials[WAIT_SLEEP].dropped);
	jw_bool(&json, "sleeps_unknown", coverage->sleeps_unknown);
	jw_number(&json, "threshold_ns", printer->threshold);
	json_end(&json);
}

void json_event(struct printer *printer, const struct kept_wait *wait)
{
	struct json_writer json = json_begin(printer, "stall", NULL);

	json_wait(&json, "stall", wait);
	json_end(&json);
}
