// SPDX-License-Identifier: GPL-2.0
/* The names of a window's locks: see names.h. */
#include <linux/sched.h>

#include "compat.h"
#include "lib/object.h"
#include "store/names.h"

/* It is one word, so that it can be replaced while others read it. */
union finding {
	struct {
		u32 object;
		u8 class;
	};
	u64 word;
};

struct name {
	struct lm_rec rec;
	union finding finding;
};

/*
 * Some objects are found only through the waiter, so a search that fails answers for one
 * process. @tgid is -1 for a name that holds for all.
 */
static u64 digest_of(const struct lm_subject *subject, int tgid)
{
	return lm_mix(subject->lock, (u64)tgid << BITS_PER_BYTE | subject->traits.type);
}

/* Returns false if only a search can tell. */
bool lm_name_recall(struct lm_table *table, struct lm_subject *subject, struct task_struct *waiter)
{
	union finding finding;
	struct name *name;

	subject->refs.object = 0;
	subject->traits.class = LOCKMOD_CLASS_NONE;
	/* A static lock has its symbol. */
	if (!lm_in_direct_map((void *)subject->lock))
		return true;
	name = lm_table_find(table, LM_REC_NAME, digest_of(subject, -1));
	if (name) {
		/* Pairs with the release in lm_name_search(). */
		finding.word = smp_load_acquire(&name->finding.word);
		if (finding.object && lm_object_unchanged(table->base + finding.object)) {
			subject->refs.object = finding.object;
			subject->traits.class = finding.class;
			return true;
		}
	}
	name = lm_table_find(table, LM_REC_NAME, digest_of(subject, waiter->tgid));
	if (name)
		subject->traits.class = data_race(name->finding.class);	/* it rarely changes */
	return name;
}

/* The last of the table's room is for @heavy waits. */
void lm_name_search(struct lm_table *table, struct lm_subject *subject, struct task_struct *waiter,
		    bool heavy)
{
	struct name *kept, name = { .rec = { .size = sizeof(name), .kind = LM_REC_NAME } };
	const struct lm_object *found;
	struct lm_object object;

	subject->refs.object = 0;
	if (!lm_table_takes_parts(table, heavy))
		return;
	found = lm_object_find(&object, &subject->traits, subject->lock, waiter);
	subject->refs.object = lm_table_intern(table, found);
	name.finding.object = subject->refs.object;
	name.finding.class = subject->traits.class;
	name.rec.digest = digest_of(subject, found ? -1 : waiter->tgid);
	kept = lm_deref(table->base, lm_table_intern(table, &name));
	if (!kept)
		return;
	/* The address may have had another name. Pairs with the acquire in lm_name_recall(). */
	smp_store_release(&kept->finding.word, name.finding.word);
}
