// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the critical section of each holder: the innermost function of its stack that is known
 * to take or release that lock. That is learnt from the stacks of waiters, and from the sites
 * of holders, in this batch and earlier ones.
 */
#include "model/frames.h"
#include "model/names.h"
#include "model/source.h"

/* Locks come and go, so what has not been seen again within this many facts is forgotten. */
#define FACTS_PER_GENERATION 32768

/* The locks that a fact is about, the narrowest first. */
enum scope { SCOPE_LOCK, SCOPE_CLASS, SCOPE_FAMILY, NR_SCOPES };

enum relation {
	TAKES,		/* the function takes or releases the lock */
	CALLS_HELPER,	/* it calls one that does, and that seems to return with the lock held */
	CALLS_TAKER_AT,	/* it calls one that does, at this offset */
	NR_RELATIONS
};

/* Two functions with one caller may each take the lock for themselves, unless named like this. */
static const char *const helpers[] = {
	"lock*", "unlock*", "*_lock*", "*_unlock*", "*_start", "*_stop", "*_begin", "*_end",
	"*_enter", "*_exit", "*_acquire", "*_release", NULL
};

struct lock_fact {
	uint64_t origin, family, scope, lock;
	uint64_t relation, function, offset;
};

struct generation {
	struct map facts;
	struct pins pins;
};

struct sections {
	struct stage stage;
	bool skip_windows;
	struct generation recent, older;
	struct map done;		/* in this batch, whose rows repeat themselves */
};

/* Returns false if @subject's lock is in no such scope. */
static bool set_scope(struct lock_fact *fact, const struct origin *origin, const struct subject *subject,
		      enum scope scope)
{
	const struct lock *lock = subject->lock;

	*fact = (struct lock_fact){ (uintptr_t)origin, (uintptr_t)type_family(subject->type), scope };
	if (lock && scope == SCOPE_LOCK)
		fact->lock = lock->id;
	if (lock && scope == SCOPE_CLASS)
		fact->lock = (uintptr_t)string_intern(lock->class);
	return fact->lock || scope == SCOPE_FAMILY;
}

static void set_frame(struct lock_fact *fact, enum relation relation, const struct symbol *frame)
{
	fact->relation = relation;
	fact->function = (uintptr_t)frame->name;
	fact->offset = relation == CALLS_TAKER_AT ? frame->offset : 0;
}

static void add_fact(struct sections *sections, struct lock_fact *fact, enum relation relation,
		     const struct symbol *frame)
{
	struct map_entry *entry;

	if (!frame->name)
		return;
	set_frame(fact, relation, frame);
	entry = map_entry(&sections->recent.facts, fact, sizeof(*fact));
	if (!entry->value)
		pin(&sections->recent.pins, frame->name);
	entry->value = sections;
}

static struct map_entry *memo(struct sections *sections, const struct subject *subject,
			      const struct stack *site, const struct stack *sampled)
{
	const struct lock *lock = subject->lock;
	uint64_t key[] = { subject->type, lock ? lock->id : 0, lock ? (uintptr_t)lock->class : 0,
			   (uintptr_t)site, (uintptr_t)sampled };

	return map_entry(&sections->done, key, sizeof(key));
}

static const struct stack *from_taker(const struct subject *subject, const struct stack *site)
{
	bool spins = lockmod_type_is(subject->type, LOCKMOD_SPINS);

	return stack_trim(site, spins ? STACK_SPIN_SITE : STACK_SITE, 0)->stack;
}

/* Whether the first frame of @site seems to take or release the lock for the second. */
static bool calls_helper(const struct stack *site)
{
	return site->nr > 1 && !site->frames[1]->not_sampled && !frame_is_entry(site->frames[1]) &&
	       frame_is_among(helpers, site->frames[0]);
}

static void learn(struct sections *sections, const struct origin *origin,
		  const struct subject *subject, const struct stack *site)
{
	struct map_entry *entry = site ? memo(sections, subject, site, NULL) : NULL;
	struct lock_fact fact;

	if (!entry || entry->value)
		return;
	entry->value = sections;
	site = from_taker(subject, site);
	for (enum scope scope = 0; site && scope < NR_SCOPES; scope++) {
		if (!set_scope(&fact, origin, subject, scope))
			continue;
		add_fact(sections, &fact, TAKES, site->frames[0]);
		if (scope == SCOPE_FAMILY || site->nr < 2 || frame_is_entry(site->frames[1]))
			continue;
		if (calls_helper(site))
			add_fact(sections, &fact, CALLS_HELPER, site->frames[1]);
		add_fact(sections, &fact, CALLS_TAKER_AT, site->frames[1]);
	}
}

static const struct stack *search(const struct sections *sections, struct lock_fact *fact,
				  enum relation relation, const struct stack *stack)
{
	for (size_t i = 0; i < stack->nr; i++) {
		set_frame(fact, relation, stack->frames[i]);
		if (!map_get(&sections->recent.facts, fact, sizeof(*fact)) &&
		    !map_get(&sections->older.facts, fact, sizeof(*fact)))
			continue;
		/* The same call leads to another function, as through a table of operations. */
		if (i && relation == CALLS_TAKER_AT)
			i--;
		return stack_intern(stack->frames + i, stack->nr - i);
	}
	return NULL;
}

/* A folded row has lost its lock, and any lock of its family has to serve. */
static const struct stack *find_section(const struct sections *sections, const struct origin *origin,
					const struct subject *subject)
{
	const struct stack *stack = stack_trim(subject->holder.stack, STACK_HOLDER, 0)->stack;
	const struct stack *section = NULL;
	struct lock_fact fact;

	for (enum relation relation = TAKES; stack && relation < NR_RELATIONS; relation++)
		for (enum scope scope = 0; !section && scope < NR_SCOPES; scope++)
			if ((scope != SCOPE_FAMILY || !subject->lock) &&
			    set_scope(&fact, origin, subject, scope))
				section = search(sections, &fact, relation, stack);
	if (section)
		return section;
	section = from_taker(subject, subject->holder.site);
	/* A helper that lets go, such as m_stop(), ends the section of its caller. */
	if (section && subject->holder.evidence == LOCKMOD_EVIDENCE_RELEASE && calls_helper(section))
		return stack_intern(section->frames + 1, section->nr - 1);
	return section;
}

static void forget(struct generation *generation)
{
	map_free(&generation->facts);
	unpin_all(&generation->pins);
}

static void learn_batch(struct sections *sections, const struct batch *batch)
{
	const struct subject *subject;

	if (sections->recent.facts.nr > FACTS_PER_GENERATION) {
		forget(&sections->older);
		sections->older = sections->recent;
		sections->recent = (struct generation){};
	}
	map_clear(&sections->done);
	for (size_t i = 0; (subject = batch_subject(batch, i)); i++) {
		if (subject->type == LOCKMOD_TYPE_UNKNOWN || (!subject->lock && !subject->holder.site) ||
		    (batch->window && !(batch->origin->blamed_types & BIT(subject->type))))
			continue;
		learn(sections, batch->origin, subject, subject->stack);
		learn(sections, batch->origin, subject, subject->holder.site);
	}
}

static void sections_change(struct stage *stage, struct batch *batch)
{
	struct sections *sections = container_of(stage, struct sections, stage);
	const struct subject *subject;

	if (batch->window && sections->skip_windows)
		return;
	learn_batch(sections, batch);
	map_clear(&sections->done);
	for (size_t i = 0; (subject = batch_subject(batch, i)); i++) {
		struct map_entry *entry;

		/* A sleep has no type, and its waker no critical section. */
		if (subject->type == LOCKMOD_TYPE_UNKNOWN || (!subject->holder.stack && !subject->holder.site))
			continue;
		entry = memo(sections, subject, subject->holder.site, subject->holder.stack);
		entry->value = entry->value ?: (void *)find_section(sections, batch->origin, subject);
		if (!entry->value)
			continue;
		stage_edit(stage, batch, i)->holder.section = entry->value;
		pin(&stage->store.pins, entry->value);
	}
}

static void sections_free(struct stage *stage)
{
	struct sections *sections = container_of(stage, struct sections, stage);

	forget(&sections->recent);
	forget(&sections->older);
	map_free(&sections->done);
}

struct source *sections_source(struct source *inner, bool skip_windows)
{
	struct sections *sections = stage_new(sizeof(*sections), inner, sections_change,
					      sections_free);

	sections->skip_windows = skip_windows;
	return &sections->stage.source;
}
