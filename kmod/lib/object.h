/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Recognises the object around a lock, by a pointer that leads back to it, and copies its
 * name. Any context, with interrupts off, while a wait keeps the lock in being.
 */
#ifndef LM_OBJECT_H
#define LM_OBJECT_H

#include <linux/uaccess.h>

#include "lib/record.h"

struct task_struct;

/* What an object's text is. */
enum lm_object_text { LM_TEXT_PATH, LM_TEXT_COMM, LM_TEXT_CGROUP };

const struct lm_object *lm_object_find(struct lm_object *object, union lm_traits *traits,
				       unsigned long lock, struct task_struct *waiter);
unsigned long lm_object_address(const struct lm_object *object, unsigned long lock);
const char *lm_object_class(const struct lm_object *object);
enum lm_object_text lm_object_text(const struct lm_object *object);

/* Whether the object that was found earlier in this window is still there, under that name. */
static __always_inline bool lm_object_unchanged(const struct lm_object *object)
{
	u32 first, second, third;

	pagefault_disable();
	__get_kernel_nofault(&first, object->guards[0], u32, fault);
	__get_kernel_nofault(&second, object->guards[1], u32, fault);
	__get_kernel_nofault(&third, object->guards[2], u32, fault);
	pagefault_enable();
	return first == object->values[0] && second == object->values[1] && third == object->values[2];
fault:
	pagefault_enable();
	return false;
}

#endif
