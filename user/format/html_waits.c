// SPDX-License-Identifier: GPL-2.0
/* Stalls, long sleeps and wait chains on the page. */
#include "format/html.h"
#include "model/label.h"
#include "prose/waits.h"
#include "util/units.h"

#define USUAL_CHAINS		15
#define USUAL_QUEUES		50
#define USUAL_CROWDS		6
#define USUAL_WAITERS		6
#define MAX_INDENTED_DEPTH	8

static void put_host(struct page *page, const struct origin *origin)
{
	if (coverage_has_many_hosts(&page->report->coverage))
		html_put(page, "$: ", origin->host);
}

static void put_family(struct page *page, const struct holder *holder)
{
	const char *family = family_phrase(page->arena, holder);

	if (family)
		html_put(page, "<p>$", family);
}

static void put_holder(struct page *page, const struct wait *wait, const char *heading)
{
	const struct holder *holder = &wait->subject.holder;

	if (!is_named(holder))
		return;
	html_put(page, "<div><h3>$</h3><p>$", heading, holder_name(page->arena, holder));
	if (wait->holder_state)
		html_put(page, ", state $", (char[]){ wait->holder_state, '\0' });
	if (wait->holder_time)
		html_put(page, ", $", holder_time_phrase(page->arena, wait));
	if (!holder->stack && holder->site)
		html_put(page, ", where the lock was $", site_verb(holder));
	html_stack(page, holder->stack ?: holder->site);
	put_family(page, holder);
	html_put(page, "</div>\n");
}

static void put_suspect(struct page *page, const struct suspect *suspect)
{
	const struct holder *holder = &suspect->subject.holder;

	html_put(page, "<div><h3>$</h3><p>$$$", is_likely(holder) ? "Probable holder" : "Holder",
		 holder_name(page->arena, holder), clues_phrase(page->arena, suspect),
		 activity_phrase(page->arena, holder));
	html_stack(page, holder->stack);
	put_family(page, holder);
	html_put(page, "</div>\n");
}

void html_ended(struct page *page, int class)
{
	const char *caveat = dropped_sentence(page->arena, &page->report->coverage, class);
	const struct wait_list *list = &page->overview->ended[class];
	const char *noun = ended_noun(class);
	size_t nr = page_limit(page, list->nr, USUAL_STALLS), shown = 0;

	if (caveat)
		html_put(page, "<p class=hint>$</p>\n", caveat);
	else if (!list->nr)
		html_put(page, "<p class=empty>No $ were recorded for this time.",
			 class == WAIT_LOCK ? "stalls" : "long sleeps");
	for (size_t i = 0; i < list->nr; i++) {
		const struct kept_wait *kept = &list->waits[i];
		const struct wait *wait = &kept->wait;

		if (i >= nr && !html_is_linked(page, kept))
			continue;
		shown++;
		html_put(page, "<details><summary id=$-@><time>$</time><span>", noun, i,
			 wall_text(page->arena, span_start_wall(wait)));
		html_anchor(page, kept);
		put_host(page, kept->origin);
		html_put(page, "$</span></summary>\n<div class=sides><div><h3>Waiter ($)</h3><p>$",
			 kept_sentence(page->arena, kept), kept_type_name(kept),
			 task_label(page->arena, wait->subject.thread));
		html_stack(page, wait->subject.stack);
		html_put(page, "</div>\n");
		put_holder(page, wait, is_sleep(&kept->wait) ? "Waker" : "Holder");
		html_put(page, "</div></details>\n");
		arena_reset(page->arena);
	}
	html_not_shown(page, shown, list->nr + list->nr_dropped, arena_printf(page->arena, "shorter %s", noun));
}

static void put_crowd(struct page *page, const struct crowd *crowd)
{
	const struct subject *subject = &crowd->waits[0]->wait.subject;
	size_t named = page_limit(page, crowd->nr, USUAL_WAITERS);

	html_put(page, "<div><h3>$ ($)</h3>", count_text(page->arena, crowd->nr, "waiter"),
		 kept_type_name(crowd->waits[0]));
	pointers_for_each(wait, crowd->waits, named)
		html_put(page, "<p>$, for $", task_label(page->arena, wait->wait.subject.thread),
			 age_phrase(page->arena, &wait->wait));
	html_not_shown(page, named, crowd->nr, "more waiter");
	html_stack(page, subject->stack);
	html_put(page, "</div>\n");
}

static void put_queue(struct page *page, const struct chain *chain, const struct queue *queue)
{
	const struct queue *behind = queue->behind ?: chain->closes;
	size_t nr = page_limit(page, queue->nr_crowds, USUAL_CROWDS);

	html_put(page, "<details class=queue style=--depth:@$><summary><span>$",
		 (size_t)min_u64(queue->depth, MAX_INDENTED_DEPTH),
		 chain == page->chains->chains && !queue->behind ? " open" : "",
		 queue_sentence(page->arena, queue));
	html_anchor(page, queue);
	if (behind)
		html_put(page, "; the holder waits for $", queue_label(page->arena, behind));
	html_put(page, "</span></summary>\n<div class=sides>");
	for (size_t i = 0; i < nr; i++)
		put_crowd(page, &queue->crowds[i]);
	put_holder(page, queue->best, "Holder");
	for (size_t i = 0; i < queue->nr_suspects; i++)
		put_suspect(page, &queue->suspects[i]);
	html_not_shown(page, nr, queue->nr_crowds, "more stack");
	html_put(page, "</div></details>\n");
	arena_reset(page->arena);
}

static void put_blocked(struct page *page, const struct chains *chains)
{
	size_t nr = page_limit(page, chains->nr_blocked, USUAL_CHAINS), shown = 0;

	if (nr)
		html_put(page, "<p class=chain id=blocked>$</p>\n", all_blocked_sentence(page->arena, chains));
	for (size_t i = 0; i < chains->nr_blocked; i++) {
		const struct crowd *crowd = &chains->blocked[i];

		if (i >= nr && !html_is_linked(page, crowd))
			continue;
		shown++;
		html_put(page, "<details class=queue><summary><span>");
		html_anchor(page, crowd);
		put_host(page, crowd->waits[0]->origin);
		html_put(page, "$$: $</span></summary>\n<div class=sides>",
			 task_label(page->arena, crowd->waits[0]->wait.subject.thread),
			 crowd->nr > 1 ? " and others" : "", blocked_sentence(page->arena, crowd));
		put_crowd(page, crowd);
		html_put(page, "</div></details>\n");
	}
	html_not_shown(page, shown, chains->nr_blocked, "more stack");
}

/* Returns whether it shows any of @chain: its first @nr queues, and those that are linked to. */
static bool put_chain(struct page *page, const struct chain *chain, size_t nr)
{
	size_t shown = 0;

	for (size_t i = 0; i < chain->nr_queues; i++) {
		if (i >= nr && !html_is_linked(page, chain->queues[i]))
			continue;
		if (!shown++) {
			html_put(page, "<p class=\"chain$\">", chain->alarm ? " alarm" : "");
			put_host(page, chain->oldest->origin);
			html_put(page, "$</p>\n", chain_sentence(page->arena, chain));
		}
		put_queue(page, chain, chain->queues[i]);
	}
	if (shown)
		html_not_shown(page, shown, chain->nr_queues, "more lock");
	return shown;
}

void html_chains(struct page *page)
{
	const struct chains *chains = page->chains;
	size_t nr = page_limit(page, chains->nr, USUAL_CHAINS), shown = 0;

	if (!nr && !chains->nr_blocked)
		html_put(page, "<p class=empty>$", chains_sentence(page->arena, chains));
	for (size_t i = 0; i < chains->nr; i++)
		shown += put_chain(page, &chains->chains[i], i < nr ? page->printer->entries ?: USUAL_QUEUES : 0);
	html_not_shown(page, shown, chains->nr, "more chain");
	put_blocked(page, chains);
}
