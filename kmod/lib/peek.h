/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads of memory that nothing pins. Any context.
 *
 * copy_from_kernel_nofault() survives a missing mapping, and nothing else. A read of a
 * page that a confidential VM has not accepted, that is poisoned or ballooned out, or that
 * is a device's, can end the machine. So a guessed address is read only in a page that is
 * online and allocated, or in the kernel's image.
 */
#ifndef LM_PEEK_H
#define LM_PEEK_H

#include <linux/list.h>
#include <linux/uaccess.h>

struct folio;

bool lm_peek(void *to, unsigned long address, size_t size);
/* Likewise, for what can only be an object in a slab. */
bool lm_peek_slab(void *to, unsigned long address, size_t size);
/* Likewise, for what can only be on a task's stack. */
bool lm_peek_stack(void *to, unsigned long address, size_t size);
/* Reads the word at @offset in what may be a struct folio. */
bool lm_peek_folio(unsigned long *word, const struct folio *folio, size_t offset);
/* It fills all of @to, with an empty string if need be. */
void lm_peek_string(char *to, const char *from, size_t size);

#define LM_PEEK(to, from) lm_peek(&(to), (unsigned long)&(from), sizeof(to))

static inline bool lm_peek_word(unsigned long *word, unsigned long address)
{
	return lm_peek(word, address, sizeof(*word));
}

static inline bool lm_points_at(const void *pointer_address, const void *target)
{
	void *pointer;

	return lm_peek(&pointer, (unsigned long)pointer_address, sizeof(pointer)) && pointer == target;
}

static inline bool lm_is_list(const struct list_head *head)
{
	struct list_head *next;

	return LM_PEEK(next, head->next) && lm_points_at(&next->prev, head);
}

/* Whether @node is on a list with at least one other. */
static inline bool lm_is_linked(const struct list_head *node)
{
	struct list_head *next;

	return LM_PEEK(next, node->next) && next != node && lm_points_at(&next->prev, node);
}

/* Not for a guess: the kernel has just used @address, though it may have freed it since. */
static inline bool lm_reread_word(unsigned long *word, unsigned long address)
{
	return !copy_from_kernel_nofault(word, (void *)address, sizeof(*word));
}

#endif
