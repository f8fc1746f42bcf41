// SPDX-License-Identifier: GPL-2.0
/* The open waits: a row for each lock, under the one that its holder waits for; then the blocked. */
#include "format/text.h"
#include "prose/waits.h"
#include "top/top.h"
#include "util/units.h"

#define MAX_INDENTED_DEPTH 4
#define ROW_FORMAT "%7s %10s %s %*s%s"

static struct group_key queue_key(struct arena *arena, const struct queue *queue)
{
	struct queue_key key = queue_key_of(queue->oldest);

	return (struct group_key){ arena_memdup(arena, &key, sizeof(key)), sizeof(key) };
}

static struct group_key crowd_key(struct arena *arena, const struct crowd *crowd)
{
	const struct kept_wait *first = crowd->waits[0];
	uint64_t words[] = {
		(uintptr_t)origin_boot(first->origin), (uintptr_t)first->identity,
		(uintptr_t)first->kind->words,
	};

	return (struct group_key){ arena_memdup(arena, words, sizeof(words)), sizeof(words) };
}

/* A search finds a row by any of its waiters too. */
static bool is_found(const struct top *top, struct arena *arena, const char *title,
		     const struct crowd *crowds, size_t nr)
{
	if (matches_search(top, title))
		return true;
	for (const struct crowd *crowd = crowds; crowd < crowds + nr; crowd++)
		for (size_t i = 0; i < crowd->nr; i++)
			if (matches_search(top, kept_sentence(arena, crowd->waits[i])))
				return true;
	return false;
}

static struct page_line *add_row(struct page *page, const char *count, const struct wait *oldest,
				 double share, size_t depth, const char *title)
{
	struct arena *arena = &page->arena;
	const char *age = arena_printf(arena, "%s%s", is_older(oldest) ? ">" : "",
				       duration_text(arena, span_length(oldest)));
	struct page_line *line;

	line = page_add(page, STYLE_PLAIN,
			arena_printf(arena, ROW_FORMAT, count, age, bar_text(arena, share, 8),
				     2 * (int)min_u64(depth, MAX_INDENTED_DEPTH), "",
				     safe_text(arena, title)));
	line->title = title;
	return line;
}

static void add_queue(struct top *top, const struct queue *queue, double total)
{
	struct arena *arena = &top->page.arena;
	const char *title = arena_printf(arena, "%s, %s", queue_label(arena, queue),
					 queue_holder_phrase(arena, queue));
	struct page_line *line;

	if (!is_found(top, arena, title, queue->crowds, queue->nr_crowds))
		return;
	line = add_row(&top->page,
		       arena_printf(arena, "%zu%s", queue->nr_waits, queue->partial ? "+" : ""),
		       &queue->oldest->wait, total ? queue->time / total : 0, queue->depth, title);
	line->key = queue_key(arena, queue);
	if (queue->best->deadlocked || queue->best->lost_wakeup)
		line->style = STYLE_ALARM;
}

/* The shares are of the time spent waiting for locks, so these have none. */
static void add_blocked(struct top *top, const struct crowd *crowd)
{
	const struct kept_wait *oldest = crowd->waits[0];
	struct arena *arena = &top->page.arena;
	const char *title = arena_printf(arena, "blocked%s%s",
					 where_phrase(arena, oldest->wait.subject.stack),
					 cause_phrase(arena, oldest));

	if (is_found(top, arena, title, crowd, 1))
		add_row(&top->page, arena_printf(arena, "%zu", crowd->nr), &oldest->wait, 0, 0,
			title)->key = crowd_key(arena, crowd);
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
		add_queue(top, chains->queues[i], total);
	for (size_t i = 0; i < chains->nr_blocked; i++)
		add_blocked(top, &chains->blocked[i]);
	if (!page->nr)
		page_say(page, STYLE_PLAIN, "%s", chains->nr || chains->nr_blocked ?
			 "No row passes the filter." : chains_sentence(&page->arena, chains));
}

static bool is_selected(const struct top *top, struct group_key key)
{
	return group_key_equal(&key, &top->selected.key);
}

void chain_page(struct top *top, const struct chains *chains)
{
	struct chains one = { .open = chains->open };
	struct page_printer text;

	for (size_t i = 0; i < chains->nr; i++)
		for (size_t j = 0; j < chains->chains[i].nr_queues; j++)
			if (is_selected(top, queue_key(&top->page.arena, chains->chains[i].queues[j])))
				one.chains = &chains->chains[i];
	for (size_t i = 0; !one.chains && i < chains->nr_blocked; i++)
		if (is_selected(top, crowd_key(&top->page.arena, &chains->blocked[i])))
			one.blocked = &chains->blocked[i];
	one.nr = !!one.chains;
	one.nr_blocked = !!one.blocked;
	if (!one.nr && !one.nr_blocked) {
		page_say(&top->page, STYLE_HEADING, "%s", top->selected.title);
		page_say(&top->page, STYLE_PLAIN, "  Nobody waits for it at this time.");
		return;
	}
	page_print_begin(&text);
	text_waiters(&text.printer, NULL, &one);
	page_print_end(&text, &top->page);
	for (size_t i = 0; i < top->page.nr && *top->page.rows[i].text; i++)
		top->page.rows[i].style = one.nr && one.chains->alarm ? STYLE_ALARM : STYLE_HEADING;
}
