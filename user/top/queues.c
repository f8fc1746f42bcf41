// SPDX-License-Identifier: GPL-2.0
/* The open waits: a row for each lock, under the one that its holder waits for. */
#include "format/prose_waits.h"
#include "format/text.h"
#include "model/names.h"
#include "top/top.h"
#include "util/units.h"

#define MAX_INDENTED_DEPTH 4
#define ROW_FORMAT "%7s %10s %s %*s%s"

static struct group_key queue_key(struct arena *arena, const struct queue *queue)
{
	uint64_t words[] = {
		(uintptr_t)origin_boot(queue->origin),
		queue->lock ? queue->lock->id : (uintptr_t)queue->oldest->caller_identity,
		(uintptr_t)type_family(queue->best->subject.type),
	};

	return (struct group_key){ arena_memdup(arena, words, sizeof(words)), sizeof(words) };
}

/* A search finds a lock by any of its waiters too. */
static bool is_found(const struct top *top, struct arena *arena, const struct queue *queue)
{
	for (size_t i = 0; *top->choices.search && i < queue->nr_crowds; i++)
		for (size_t j = 0; j < queue->crowds[i].nr; j++)
			if (top_finds(top, wait_sentence(arena, &queue->crowds[i].waits[j]->wait, false)))
				return true;
	return !*top->choices.search;
}

static void add_queue(struct page *page, const struct queue *queue, double total)
{
	const struct wait *oldest = &queue->oldest->wait;
	struct arena *arena = &page->arena;
	const char *title = arena_printf(arena, "%s, %s", queue_label(arena, queue),
					 holder_phrase(arena, queue->best));
	const char *age = arena_printf(arena, "%s%s",
				       oldest->before_load || oldest->from_samples ? ">" : "",
				       duration_text(arena, span_length(oldest), false));
	const char *count = arena_printf(arena, "%zu%s", queue->nr_waits, queue->partial ? "+" : "");
	bool alarm = queue->best->deadlocked || queue->best->lost_wakeup;
	struct page_line *line;

	line = page_add(page, alarm ? STYLE_ALARM : STYLE_PLAIN,
			arena_printf(arena, ROW_FORMAT, count, age,
				     bar_text(arena, total ? queue->time / total : 0, 8),
				     2 * (int)min_u64(queue->depth, MAX_INDENTED_DEPTH), "",
				     safe_text(arena, title)));
	line->title = title;
	line->key = queue_key(arena, queue);
}

void queues_page(struct top *top, const struct chains *chains)
{
	struct page *page = &top->page;
	double total = 0;

	page->header = arena_printf(&page->arena, ROW_FORMAT, "waiters", "longest", "share   ", 0, "",
				    "lock and holder");
	for (size_t i = 0; i < chains->nr_queues; i++)
		total += chains->queues[i]->time;
	for (size_t i = 0; i < chains->nr_queues; i++)
		if (is_found(top, &page->arena, chains->queues[i]))
			add_queue(page, chains->queues[i], total);
	if (!page->nr)
		page_say(page, STYLE_PLAIN, "%s", chains->nr ? "No row passes the filter." :
							       chains_sentence(&page->arena, chains));
}

static struct chain *find_chain(struct top *top, const struct chains *chains)
{
	for (size_t i = 0; i < chains->nr; i++) {
		for (size_t j = 0; j < chains->chains[i].nr_queues; j++) {
			struct group_key key = queue_key(&top->page.arena, chains->chains[i].queues[j]);

			if (group_key_equal(&key, &top->selected.key))
				return &chains->chains[i];
		}
	}
	return NULL;
}

void chain_page(struct top *top, const struct chains *chains)
{
	struct chains one = { .chains = find_chain(top, chains), .nr = 1, .open = chains->open };
	struct page_printer text;

	if (!one.chains) {
		page_say(&top->page, STYLE_HEADING, "%s", top->selected.title);
		page_say(&top->page, STYLE_PLAIN, "  Nobody waits for it at this time.");
		return;
	}
	page_print_begin(&text);
	text_waiters(&text.printer, NULL, &one);
	page_print_end(&text, &top->page);
	for (size_t i = 0; i < top->page.nr && *top->page.rows[i].text; i++)
		top->page.rows[i].style = one.chains->alarm ? STYLE_ALARM : STYLE_HEADING;
}
