// SPDX-License-Identifier: GPL-2.0
/* Books the waits that are described, new to a CPU, long, or older than their window. */
#include "lib/code.h"
#include "lib/owner.h"
#include "probe/booking.h"
#include "store/names.h"
#include "store/stalls.h"

/* The stalls that a CPU keeps: so many at once, and then one in each interval. */
#define STALL_BURST		LM_RECENT_STALLS
#define STALL_INTERVAL_NS	NSEC_PER_MSEC

/* Makes a whole stack brief. One that has no caller stays as it is. */
static void cut_at_caller(struct lm_stack *stack)
{
	unsigned int nr = min_t(unsigned int, lm_stack_depth(stack), LM_BRIEF_FRAMES), i;

	for (i = 0; i < nr; i++) {
		if (!lm_function_locks(stack->ips[i] - 1)) {
			stack->ips[i + 1] = LM_BRIEF_MARK;
			lm_stack_seal(stack, i + 2);
			return;
		}
	}
}

static struct lm_subject subject_of(const struct lm_wait *wait)
{
	return (struct lm_subject){ wait->lock, wait->traits, wait->refs };
}

static enum lockmod_reason brief_reason(unsigned int type)
{
	return lockmod_type_is(type, LOCKMOD_HAS_OWNER) ? LOCKMOD_REASON_NOT_SAMPLED :
							  LOCKMOD_REASON_NO_OWNER;
}

/* The key has no lock, and lasts as long as @thread. */
static struct lm_key context_key(struct lm_wait *wait, struct lm_thread *thread)
{
	lm_waiter_describe(thread, current);
	return (struct lm_key){
		.stack = &wait->stack,
		.thread = thread,
		.holder = wait->traits.reason == LOCKMOD_REASON_TASK ? &wait->holder : NULL,
		.task = current,
	};
}

/* Sets the wait's context from its stack and holder, and the digest that goes with them. */
static noinline void find_context(struct lm_table *table, struct lm_wait *wait, bool heavy)
{
	union lm_traits traits = { .type = wait->traits.type, .cpu = wait->traits.cpu };
	struct lm_thread thread;
	struct lm_key key = context_key(wait, &thread);

	/* The steady state does not know a brief wait's reason, which follows from its type. */
	if (!lm_stack_is_brief(&wait->stack))
		traits.reason = wait->traits.reason;
	key.heavy = heavy;
	wait->refs.context = lm_table_get_context(table, &key);
	wait->digest = lm_subject_digest(lm_context_digest(wait->stack.rec.digest, thread.rec.digest,
							   key.holder ? key.holder->rec.digest : 0),
					 wait->lock, traits);
}

/* With a @budget, the lock stays unnamed if that has no room for a search. */
static void find_name(struct lm_table *table, struct lm_wait *wait, struct lm_budget *budget,
		      bool heavy)
{
	struct lm_subject subject = subject_of(wait);

	if (!lm_name_recall(table, &subject, current) && (!budget || lm_budget_may_name(budget)))
		lm_name_search(table, &subject, current, heavy);
	wait->traits = subject.traits;
	wait->refs = subject.refs;
}

static void find_tally(struct lm_tallies *tallies, struct lm_wait *wait)
{
	struct lm_subject subject = subject_of(wait);

	wait->tally = lm_tally_get(tallies, wait->digest, &subject);
}

static void find_first_holder(struct lm_wait *wait)
{
	struct task_struct *owner;

	wait->traits.reason = lm_owner_find(wait->traits.type, wait->lock, &owner);
	if (owner)
		lm_holder_describe(&wait->holder, owner);
}

static noinline void find_sample_row(struct lm_table *table, struct lm_wait *wait)
{
	struct lm_thread thread;
	struct lm_key key = context_key(wait, &thread);

	key.lock = wait->lock;
	key.traits = wait->traits;
	key.object = lm_deref(table->base, wait->refs.object);
	wait->sample = lm_table_get_shared(table, LOCKMOD_ROW_SAMPLE, &key);
}

static __always_inline void begin_described(struct lm_cpu *cpu, struct lm_buffer *buffer,
					    struct lm_wait *wait, unsigned long frame)
{
	lm_unwind_at(cpu, buffer, &wait->stack, frame);
	find_first_holder(wait);
	find_context(buffer->shared, wait, false);
	find_name(buffer->shared, wait, NULL, false);
	find_tally(lm_own_tallies(cpu, buffer), wait);
}

static __always_inline void begin_brief(struct lm_cpu *cpu, struct lm_buffer *buffer,
					struct lm_wait *wait, u64 site, unsigned long frame)
{
	struct lm_table *table = buffer->shared;
	void *context = site ? lm_table_find(table, LM_REC_CONTEXT, site) : NULL;

	if (!site) {
		lm_unwind_at(cpu, buffer, &wait->stack, frame);
		cut_at_caller(&wait->stack);
		site = lm_context_digest(wait->stack.rec.digest, lm_waiter_digest(current), 0);
	}
	wait->traits.reason = brief_reason(wait->traits.type);
	if (context)
		wait->refs.context = context - table->base;
	else
		find_context(table, wait, false);
	wait->countdown = lm_countdown_of(site);
	wait->weight = lm_budget_sample(&cpu->budget, wait->countdown);
	find_name(table, wait, wait->weight ? NULL : &cpu->budget, false);
	find_tally(buffer->tallies, wait);
	if (!wait->weight)
		return;
	lm_unwind_at(cpu, buffer, &wait->stack, frame);
	find_first_holder(wait);
	find_sample_row(table, wait);
}

/* For a flood of locks. Returns false unless the brief @wait is to be folded if it is short. */
bool lm_booking_begin_folded(struct lm_tallies *tallies, struct lm_wait *wait, u64 site)
{
	wait->tally = lm_tally_find_folded(tallies, site, wait->traits.type);
	if (!wait->tally)
		return false;
	wait->traits.reason = brief_reason(wait->traits.type);
	wait->refs = (union lm_refs){ .context = wait->tally->subject.refs.context };
	wait->plain_ns = tallies->spill_ns;
	return true;
}

/* If @site is not 0, it is the digest of the brief stack that @wait has, and of its thread. */
void lm_booking_begin_slowly(struct lm_cpu *cpu, struct lm_buffer *buffer, struct lm_wait *wait,
			     u64 site, unsigned long frame)
{
	bool nested = lm_update_nested(cpu);

	/* A task's first wait on a CPU always comes this way. */
	if (!current->pid)
		WRITE_ONCE(cpu->idle, current);
	wait->sample = NULL;
	if (nested || lm_budget_describes(&cpu->budget, buffer->shared, site))
		begin_described(cpu, buffer, wait, frame);
	else
		begin_brief(cpu, buffer, wait, site, frame);
	wait->plain_ns = wait->tally && !wait->sample && !nested ? lm_params.stall_ns : 0;
}

static bool is_sample(const struct lm_wait *wait)
{
	return !wait->plain_ns && wait->sample;
}

/* Whether @wait, which is of this window, is counted with all that is known of it. */
static bool is_whole(struct lm_table *table, const struct lm_wait *wait)
{
	const struct lm_context *context = lm_deref(table->base, wait->refs.context);

	return context && context->thread && !context->brief;
}

/*
 * Takes the frames that a brief stack lacks. It keeps those that it has, since this walk starts
 * with our own functions. If the walk does not get to the caller, the stack stays brief.
 */
static noinline void complete_stack(struct lm_cpu *cpu, struct lm_buffer *buffer,
				    struct lm_stack *stack)
{
	unsigned int known = lm_stack_depth(stack) - 1, from = 0, nr;
	struct lm_stack whole;

	lm_unwind(cpu, buffer, &whole);
	nr = lm_stack_depth(&whole);
	while (from < nr && whole.ips[from] != stack->ips[known - 1])
		from++;
	if (from++ == nr || known > lm_params.frames)
		return;
	nr = min(nr - from, lm_params.frames - known);
	memcpy(stack->ips + known, whole.ips + from, nr * sizeof(whole.ips[0]));
	lm_stack_seal(stack, known + nr);
}

/*
 * For a wait that has outlasted its window, or has proved to be a stall. A lock is searched for
 * its name at most once in a window, and only if no later wait or sample has named it there.
 */
static noinline void place_again(struct lm_cpu *cpu, struct lm_buffer *buffer, struct lm_wait *wait,
				 bool stall)
{
	bool brief = lm_stack_is_brief(&wait->stack);

	if (stall && brief)
		complete_stack(cpu, buffer, &wait->stack);
	wait->generation = buffer->generation;
	wait->sample = NULL;
	find_context(buffer->shared, wait, stall);
	/* A brief wait was not nested, and neither is its end. */
	find_name(buffer->shared, wait, brief && !stall ? &cpu->budget : NULL, stall);
	find_tally(lm_own_tallies(cpu, buffer), wait);
}

void lm_booking_end_slowly(struct lm_cpu *cpu, struct lm_buffer *buffer, struct lm_wait *wait,
			   u64 time, u64 spin, bool aborted)
{
	struct lm_tallies *tallies = lm_own_tallies(cpu, buffer);
	bool stall = time >= lm_params.stall_ns;
	struct lm_spill booked;

	if (is_sample(wait))
		lm_budget_sampled(&cpu->budget, wait->countdown, time);
	if (unlikely(wait->generation != buffer->generation || (stall && !is_whole(buffer->shared, wait)))) {
		place_again(cpu, buffer, wait, stall);
		booked = (struct lm_spill){ subject_of(wait), time, spin, aborted };
		lm_tallies_book(tallies, wait->tally, &booked);
		return;
	}
	booked = (struct lm_spill){ subject_of(wait), time, spin, aborted };
	/* It was expected to be folded, and so was not named. */
	if (unlikely(wait->tally && wait->tally->missing))
		lm_name_recall(buffer->shared, &booked.subject, current);
	if (is_sample(wait)) {
		lm_tallies_add_sample(tallies, wait->sample, time, spin, wait->weight);
		booked.subject.traits.reason = brief_reason(wait->traits.type);
	}
	lm_tallies_book(tallies, wait->traits.cpu == cpu->id ? wait->tally :
			lm_tally_get(tallies, wait->digest, &booked.subject), &booked);
}

static void copy_part(void *to, struct lm_table *table, u32 ref)
{
	const struct lm_rec *rec = table->base + ref;

	memcpy(to, table->base + ref, rec->size);
}

static void drop_stall(struct lm_buffer *buffer)
{
	lm_stalls_drop(&lm_stalls);
	lm_count(buffer, LOCKMOD_COUNTER_LOST_STALLS);
}

/* Beyond its rate, a CPU drops a stall unless that is much longer than its last. */
bool lm_booking_admits_stall(struct lm_cpu *cpu, struct lm_buffer *buffer, struct lm_wait *wait,
			     u64 time)
{
	if (lm_update_nested(cpu) ||
	    lm_rate_take(&cpu->stalls, wait->start + time, STALL_INTERVAL_NS,
			 STALL_BURST * STALL_INTERVAL_NS) || time > 2 * cpu->last_stall) {
		cpu->last_stall = time;
		return true;
	}
	drop_stall(buffer);
	return false;
}

/* Returns a stall to fill in and commit, or NULL if it has been dropped. */
struct lm_detail *lm_booking_reserve_stall(struct lm_buffer *buffer, u64 time)
{
	struct lm_detail *detail = lm_stalls_reserve(&lm_stalls, time);

	if (!detail)
		drop_stall(buffer);
	return detail;
}

/* Copies all but the holder of a @wait that has been booked. */
void lm_booking_describe(struct lm_buffer *buffer, struct lm_wait *wait, u64 time, bool aborted,
			 struct lm_detail *detail)
{
	const struct lm_context *context = lm_deref(buffer->shared->base, wait->refs.context);

	detail->aborted = aborted;
	detail->start = wait->start;
	detail->end = wait->start + time;
	detail->wall = ktime_get_real_fast_ns();
	detail->lock = wait->lock;
	detail->traits = wait->traits;
	lm_stack_copy(&detail->stack, &wait->stack);
	detail->object.rec.size = 0;
	if (wait->refs.object)
		copy_part(&detail->object, buffer->shared, wait->refs.object);
	if (context && context->thread) {
		copy_part(&detail->thread, buffer->shared, context->thread);
		copy_part(&detail->process, buffer->shared, context->process);
	} else {
		lm_detail_set_waiter(detail, current);
	}
}
