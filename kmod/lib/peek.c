// SPDX-License-Identifier: GPL-2.0
/* The one checked reader of guessed addresses. */
#include <linux/magic.h>
#include <linux/memory_hotplug.h>
#include <linux/vmalloc.h>

#include "compat.h"
#include "lib/peek.h"

enum memory { ANY, SLAB, STACK };

static struct page *online_page_at(const void *address)
{
	struct page *page;

	if (is_vmalloc_addr(address) || lm_in_module_area(address)) {
		page = vmalloc_to_page(address);
		return page ? pfn_to_online_page(page_to_pfn(page)) : NULL;
	}
	return virt_addr_valid(address) ? pfn_to_online_page(PHYS_PFN(__pa(address))) : NULL;
}

/*
 * A stack that is not virtual is several pages, of which only the first is counted. Wait queues
 * lead into stacks, so any pointer may, and then the stack is known by the mark at its end.
 */
static bool is_in_stack(struct page *page, enum memory memory)
{
	struct page *first = pfn_to_page(ALIGN_DOWN(page_to_pfn(page), THREAD_SIZE / PAGE_SIZE));
	unsigned long mark;

	if (IS_ENABLED(CONFIG_VMAP_STACK) || !page_ref_count(first))
		return false;
	return memory == STACK ||
	       (!PageHWPoison(first) && !PageOffline(first) &&
		lm_reread_word(&mark, (unsigned long)page_address(first)) && mark == STACK_END_MAGIC);
}

/* Memory that has not been accepted is always free. */
static bool may_read(const void *address, struct page *page, enum memory memory)
{
	struct page *head = compound_head(page);

	if (PageHWPoison(page) || PageHWPoison(head))
		return false;
	if (PageSlab(head))
		return true;
	if (memory == SLAB)
		return false;
	if (PageReserved(page))
		return lm_in_kernel_image(address, page);
	return !PageOffline(page) && (page_ref_count(head) || lm_page_is_large_kmalloc(head) ||
				      is_in_stack(page, memory));
}

static bool peek(void *to, const void *from, size_t size, enum memory memory)
{
	while (size) {
		size_t part = min(size, PAGE_SIZE - offset_in_page(from));
		struct page *page = online_page_at(from);

		/* A page that is freed after the check has been in use, and is safe to read. */
		if (!page || !data_race(may_read(from, page, memory)) ||
		    copy_from_kernel_nofault(to, from, part))
			return false;
		to += part;
		from += part;
		size -= part;
	}
	return true;
}

bool lm_peek(void *to, unsigned long address, size_t size)
{
	return peek(to, (void *)address, size, ANY);
}

bool lm_peek_slab(void *to, unsigned long address, size_t size)
{
	return lm_in_direct_map((void *)address) && peek(to, (void *)address, size, SLAB);
}

bool lm_peek_stack(void *to, unsigned long address, size_t size)
{
	return peek(to, (void *)address, size, STACK);
}

/* The memory map is itself in reserved pages. Only a virtual one can be searched by arithmetic. */
bool lm_peek_folio(unsigned long *word, const struct folio *folio, size_t offset)
{
	struct page *page = (struct page *)folio;

	return IS_ENABLED(CONFIG_SPARSEMEM_VMEMMAP) && page && pfn_to_online_page(page_to_pfn(page)) == page &&
	       lm_reread_word(word, (unsigned long)page + offset);
}

/* It stops at the string's end, which may be that of a page. */
void lm_peek_string(char *to, const char *from, size_t size)
{
	size_t head = min(size - 1, PAGE_SIZE - offset_in_page(from));

	if (!lm_peek(to, (unsigned long)from, head))
		to[0] = '\0';
	else if (strnlen(to, head) == head)
		lm_peek(to + head, (unsigned long)from + head, size - 1 - head);
	head = strnlen(to, size - 1);
	memset(to + head, 0, size - head);
}
