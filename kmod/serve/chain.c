// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/printk.h>

#include "lib/object.h"
#include "serve/chain.h"
#include "serve/inspect.h"

#define WAITER_FRAMES	5
#define HOLDER_FRAMES	8
/* The most bytes that are kept of a path. */
#define PATH_BYTES	96

static const char *const reasons[LOCKMOD_NR_REASONS] = {
	[LOCKMOD_REASON_NO_OWNER]	= "which does not say who holds it",
	[LOCKMOD_REASON_READERS]	= "held by readers",
	[LOCKMOD_REASON_HANDOVER]	= "which is being handed over",
	[LOCKMOD_REASON_UNKNOWN]	= "whose holder is unknown: it may have exited, or returned to user space",
	[LOCKMOD_REASON_INTERRUPT]	= "held in an interrupt",
	[LOCKMOD_REASON_NOT_SAMPLED]	= "whose holder was not sampled",
};

static const char *const run_states[LOCKMOD_NR_RUN_STATES] = {
	[LOCKMOD_RUN_UNKNOWN]	= "seen",
	[LOCKMOD_RUN_RUNNING]	= "running",
	[LOCKMOD_RUN_RUNNABLE]	= "waiting for a CPU",
	[LOCKMOD_RUN_THROTTLED]	= "throttled",
	[LOCKMOD_RUN_IO]	= "in I/O",
	[LOCKMOD_RUN_RECLAIM]	= "in reclaim",
	[LOCKMOD_RUN_LOCK]	= "waiting for a lock",
	[LOCKMOD_RUN_SLEEPING]	= "asleep",
};

static __printf(2, 3) void say(struct lm_chain *chain, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	chain->len += vscnprintf(chain->text + chain->len, sizeof(chain->text) - chain->len, format,
				 args);
	va_end(args);
}

static bool is_continuation(u8 byte)
{
	return (byte & 0xc0) == 0x80;
}

/* The length of the UTF-8 character at @text, or 0 if it is malformed or must be escaped. */
static size_t printable_length(const u8 *text, size_t left)
{
	/* A smaller code point is a control character, or has a shorter form. */
	static const u32 least[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };
	size_t len = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2, i;
	u32 code = text[0] & (0xff >> len);

	if (text[0] < 0xc0)
		return text[0] >= ' ' && text[0] <= '~' && text[0] != '\\';
	for (i = 1; i < len; i++) {
		if (i == left || !is_continuation(text[i]))
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	return code >= least[len] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? len : 0;
}

/* Anyone can choose the name of a task, a file or a cgroup. A long one keeps its end. */
static void say_name(struct lm_chain *chain, const char *before, const char *name, size_t size)
{
	const char *end = name + strnlen(name, size);
	size_t len;

	say(chain, "%s", before);
	if (end - name > PATH_BYTES) {
		say(chain, "...");
		for (name = end - PATH_BYTES; name < end && is_continuation(*name);)
			name++;
	}
	/* A full buffer must not cut a character either. */
	for (; name < end && chain->len + 4 < sizeof(chain->text); name += len ?: 1) {
		len = printable_length(name, end - name);
		if (len)
			say(chain, "%.*s", (int)len, name);
		else
			say(chain, "\\x%02x", (u8)*name);
	}
}

static void say_task(struct lm_chain *chain, const char *before, const struct lm_task *task)
{
	say_name(chain, before, task->comm, sizeof(task->comm));
	say(chain, task->tid == task->tgid ? " (pid %u)" : " (pid %u, tid %u)", task->tgid, task->tid);
}

/* The name of one that is retired would need lm_mutex. */
static const char *name_of(struct lm_chain *chain, unsigned long address, bool frame)
{
	if (lm_address_retired(address))
		return NULL;
	lm_symbol_find(&chain->symbol, address, frame);
	return chain->symbol.name;
}

static void say_frames(struct lm_chain *chain, const unsigned long *ips, unsigned int nr,
		       unsigned int most)
{
	unsigned int said = 0;
	const char *name;

	for (; nr-- && said < most; ips++) {
		name = name_of(chain, *ips, true) ?: "?";
		if (said || (!strstr(name, "schedule") && !strstr(name, "__traceiter")))
			say(chain, "%s%s", said++ ? " < " : " in ", name);
	}
}

static void say_lock(struct lm_chain *chain, const struct lm_detail *detail)
{
	const struct lm_object *object = &detail->object;
	const char *name = object->rec.size ? lm_object_class(object) :
			   detail->lock ? name_of(chain, detail->lock, false) : NULL;

	say(chain, " for %s (%s)", name ?: "a lock", lockmod_types[detail->traits.type].name);
	/* Often anyone can read the log, so it has the names of files only if it was asked for. */
	if (object->rec.size && object->text[0] &&
	    (lm_params.log_ms || lm_object_text(object) != LM_TEXT_PATH))
		say_name(chain, " of ", object->text, sizeof(object->text));
	if (object->rec.size && object->device[0])
		say_name(chain, object->frozen ? " on frozen " : " on ", object->device,
			 sizeof(object->device));
}

static void say_wait(struct lm_chain *chain, const struct lm_detail *detail, bool ended)
{
	say_task(chain, "", &detail->thread.task);
	say(chain, " %s %s%llu ms", ended ? "waited" : "has waited", detail->before_load ? "over " : "",
	    (detail->end - detail->start) / NSEC_PER_MSEC);
	say_lock(chain, detail);
	say_frames(chain, detail->stack.ips, lm_stack_depth(&detail->stack), WAITER_FRAMES);
	say(chain, "\n");
}

/* No more than the evidence shows. */
static const char *holder_verb(const struct lm_detail *detail, bool ended)
{
	const struct lm_holder *holder = &detail->holder;

	if (holder->evidence == LOCKMOD_EVIDENCE_LIKELY)
		return "  probably held by ";
	/* Any task can give a semaphore back, or thaw a filesystem. */
	if (holder->evidence == LOCKMOD_EVIDENCE_RELEASE &&
	    (detail->traits.type == LOCKMOD_TYPE_SEMAPHORE ||
	     detail->traits.type == LOCKMOD_TYPE_PERCPU_READ))
		return "  released by ";
	/* The sampler never visited the wait. */
	return ended && !holder->time ? "  first blocked by " : "  held by ";
}

static void say_holder(struct lm_chain *chain, const struct lm_detail *detail, bool ended)
{
	const struct lm_holder *holder = &detail->holder;
	unsigned int depth = lm_stack_depth(&holder->stack);

	if (holder->reason != LOCKMOD_REASON_TASK) {
		say(chain, "  %s\n", reasons[holder->reason]);
		return;
	}
	say_task(chain, holder_verb(detail, ended), &holder->thread.task);
	if (detail->holder_process.rec.size)
		say_name(chain, " of cgroup ", detail->holder_process.cgroup, LM_CGROUP_SIZE);
	say(chain, ", %s", run_states[holder->sched.run_state]);
	if (!depth && holder->site_depth)
		say(chain, ", which had it");
	say_frames(chain, depth ? holder->stack.ips : holder->site, depth ?: holder->site_depth,
		   HOLDER_FRAMES);
	say(chain, "\n");
}

/* Puts the best suspect, if there is one, in place of the holder. */
static void find_suspect(struct lm_chain *chain)
{
	struct lm_detail *detail = &chain->detail;
	enum lockmod_reason reason = detail->holder.reason;

	memset(&chain->suspects, 0, sizeof(chain->suspects));
	lm_suspects_add_wait(&chain->suspects, detail);
	if (!chain->suspects.nr)
		return;
	lm_suspects_search(&chain->suspects, &detail->stack, &chain->raw);
	if (!lm_suspects_get(&chain->suspects, 0, detail, &chain->raw))
		lm_holder_init(&detail->holder, reason);
}

/*
 * Moves on to the wait that the holder was in when it was seen to hold the lock. Returns false
 * if there is none. The holder of a spinlock is running, whatever sleeping wait it has open.
 */
static bool follow(struct lm_chain *chain, enum lm_chain_kind kind)
{
	struct lm_detail *detail = &chain->detail;
	bool spins = lockmod_type_is(detail->traits.type, LOCKMOD_SPINS);
	pid_t tid = detail->holder.thread.task.tid;
	u64 seen = detail->end;

	if (!lm_inspect_tid(tid, detail, &chain->raw) &&
	    !(kind == LM_CHAIN_OPEN && lm_inspect_preload(tid, detail, &chain->raw)))
		return false;
	return detail->start <= seen && (!spins || lockmod_type_is(detail->traits.type, LOCKMOD_SPINS));
}

static bool has_lock(const struct lm_chain *chain, unsigned long lock)
{
	unsigned int i;

	for (i = 0; i < chain->nr; i++)
		if (chain->locks[i] == lock)
			return true;
	return false;
}

void lm_chain_build(struct lm_chain *chain, enum lm_chain_kind kind)
{
	struct lm_detail *detail = &chain->detail;
	unsigned int last_type = 0;

	chain->nr = 0;
	chain->len = 0;
	chain->named = false;
	do {
		unsigned long lock = lm_chain_lock(detail);
		/* On PREEMPT_RT, readers queue behind a writer that itself waits for older readers. */
		bool same = last_type == LOCKMOD_TYPE_RT_READ && lock == chain->locks[chain->nr - 1] &&
			    detail->traits.type == LOCKMOD_TYPE_RT_WRITE;
		bool circle = !same && has_lock(chain, lock);

		if (circle || chain->nr == LM_CHAIN_LINKS) {
			say(chain, "and so on%s\n",
			    circle ? " in a circle: this looks like a deadlock" : "");
			return;
		}
		chain->locks[chain->nr++] = lock;
		last_type = detail->traits.type;
		say_wait(chain, detail, kind == LM_CHAIN_ENDED);
		if (kind == LM_CHAIN_OPEN)
			find_suspect(chain);
		say_holder(chain, detail, kind == LM_CHAIN_ENDED);
		chain->named = detail->holder.reason == LOCKMOD_REASON_TASK;
	} while (chain->named && kind != LM_CHAIN_ENDED && follow(chain, kind));
}

void lm_chain_print(const struct lm_chain *chain, const char *why)
{
	const char *line = chain->text, *end;

	pr_warn("%s:\n", why);
	for (; line < chain->text + chain->len; line = end + 1) {
		end = strchrnul(line, '\n');
		pr_warn("  %.*s\n", (int)(end - line), line);
	}
}
