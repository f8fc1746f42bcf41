// SPDX-License-Identifier: GPL-2.0
/*
 * The generic netlink family. A dump holds lm_mutex for one buffer at a time, and in
 * between remembers only numbers, so a reader that stops holds up nobody. What
 * is happening now is read without the mutex.
 */
#include <linux/module.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "lib/code.h"
#include "probe/backlog.h"
#include "serve/blocked.h"
#include "serve/inspect.h"
#include "serve/netlink.h"
#include "serve/reply.h"
#include "serve/suspects.h"
#include "store/stalls.h"
#include "store/waits.h"

#define READ_FLAGS (LOCKMOD_READ_DRAIN | LOCKMOD_READ_WINDOWS | LOCKMOD_READ_CALLERS | \
		    LOCKMOD_READ_STALLS | LOCKMOD_READ_WAITS | LOCKMOD_READ_ADDRESSES | \
		    LOCKMOD_READ_SUSPECTS | LOCKMOD_READ_BLOCKED | LOCKMOD_READ_SLEEPS | \
		    LOCKMOD_READ_SLEEP_ROWS | LOCKMOD_READ_BLOCKERS)

struct dump {
	u32 flags;
	u64 cursor, stall_cursor, sleep_cursor;
	struct lm_status status;

	unsigned int stage, index;
	u64 callers_epoch;
	unsigned long code_generation;
	/* The window being sent, if not 0, and its last record sent, if not NULL. */
	u64 window_id;
	struct lm_rec *rec;

	struct lm_detail detail;
	struct lm_reply reply;
	struct lm_raw_stack raw;
	struct lm_suspects suspects;
	struct lm_blockers blockers;
};

static struct genl_family family;
static u64 instance, start_wall;

static const struct nla_policy policy[LOCKMOD_REQ_MAX + 1] = {
	[LOCKMOD_REQ_FLAGS] = NLA_POLICY_MASK(NLA_U32, READ_FLAGS),
	[LOCKMOD_REQ_CURSOR] = { .type = NLA_U64 },
	[LOCKMOD_REQ_STALL_CURSOR] = { .type = NLA_U64 },
	[LOCKMOD_REQ_SLEEP_CURSOR] = { .type = NLA_U64 },
};

/* Each stage goes on from dump->index, and returns false if the buffer is full. */
static bool send_status(struct dump *dump)
{
	return lm_reply_status(&dump->reply, &dump->status);
}

static bool send_anchors(struct dump *dump)
{
	const unsigned long anchors[] = { (unsigned long)schedule, (unsigned long)sprint_symbol };

	for (; dump->reply.addresses && dump->index < ARRAY_SIZE(anchors); dump->index++)
		if (!lm_reply_anchor(&dump->reply, anchors[dump->index]))
			return false;
	return true;
}

static bool send_totals(struct dump *dump)
{
	for (; dump->index < LOCKMOD_NR_TYPES; dump->index++) {
		const struct lm_tally *total = &dump->status.lifetime.totals[dump->index];

		if (total->stats.count && !lm_reply_total(&dump->reply, dump->index, total))
			return false;
	}
	return true;
}

static bool send_window(struct dump *dump, struct lm_window *window)
{
	struct lm_rec *rec;

	if (dump->window_id != window->id) {
		if (!lm_reply_window(&dump->reply, &window->span))
			return false;
		dump->window_id = window->id;
		dump->rec = NULL;
	}
	for (; (rec = lm_window_next(window, dump->rec)); dump->rec = rec)
		if (!lm_reply_record(&dump->reply, rec))
			return false;
	return lm_reply_commit(&dump->reply);
}

static bool send_windows(struct dump *dump)
{
	struct lm_window *window;

	list_for_each_entry(window, &lm_history.windows, list) {
		if (window->span.first <= dump->cursor)
			continue;
		if (window->span.last > dump->status.lifetime.span.last)
			break;
		if (!send_window(dump, window))
			return false;
		dump->cursor = window->span.last;
		lm_history.cursor = dump->cursor;
	}
	return true;
}

static bool send_callers(struct dump *dump)
{
	/* Part of an epoch would look like counters going down, so a new one starts over. */
	if (dump->callers_epoch != lm_callers_epoch)
		dump->index = 0;
	dump->callers_epoch = lm_callers_epoch;

	for (; dump->index < LM_CALLERS; dump->index++)
		if (lm_callers[dump->index].digest &&
		    !lm_reply_caller(&dump->reply, &lm_callers[dump->index]))
			return false;
	return true;
}

static bool send_workloads(struct dump *dump)
{
	for (; dump->index < LM_WORKLOADS; dump->index++)
		if (lm_workloads[dump->index].epoch &&
		    !lm_reply_workload(&dump->reply, &lm_workloads[dump->index]))
			return false;
	return true;
}

/* Those with serials above @after, and up to @last. */
static bool send_store(struct dump *dump, enum lockmod_record kind, struct lm_stall_store *store,
		       u64 after, u64 last)
{
	struct lm_detail *detail = &dump->detail;

	for (; dump->index < LM_STALLS; dump->index++)
		if (lm_stalls_read(store, dump->index, after, detail) && detail->serial <= last &&
		    (!lm_reply_define(&dump->reply, detail) ||
		     !lm_reply_detail(&dump->reply, kind, detail)))
			return false;
	return true;
}

static bool send_stalls(struct dump *dump)
{
	return send_store(dump, LOCKMOD_REC_STALL, &lm_stalls, dump->stall_cursor,
			  dump->status.stall_serial);
}

static bool send_sleeps(struct dump *dump)
{
	return send_store(dump, LOCKMOD_REC_SLEEP, &lm_sleeps, dump->sleep_cursor,
			  dump->status.sleep_serial);
}

/*
 * Without lm_mutex, a module can come or go between a look at a task and the naming of its
 * stack. Returns whether that has happened since the last call, so that it must be redone.
 */
static bool code_changed(struct dump *dump)
{
	unsigned long before = dump->code_generation;

	/* Both pair with the unlock of lm_mutex that follows a change. */
	smp_rmb();
	dump->code_generation = READ_ONCE(lm_code_generation);
	/* The other of the two. */
	smp_rmb();
	return dump->code_generation != before;
}

static bool describe_next(struct dump *dump, enum lockmod_record kind)
{
	if (kind == LOCKMOD_REC_WAIT)
		return lm_inspect_next(&dump->index, &dump->detail, &dump->raw);
	if (kind == LOCKMOD_REC_RUNNING)
		return lm_running_next(&dump->index, &dump->detail);
	return lm_blocked_next(&dump->index, &dump->detail, &dump->raw,
			       dump->flags & LOCKMOD_READ_BLOCKERS ? &dump->blockers : NULL);
}

static bool send_tasks(struct dump *dump, enum lockmod_record kind)
{
	while (describe_next(dump, kind)) {
		if (!lm_reply_define(&dump->reply, &dump->detail))
			return false;
		if (code_changed(dump))
			continue;
		if (!lm_reply_detail(&dump->reply, kind, &dump->detail))
			return false;
		lm_suspects_add_wait(&dump->suspects, &dump->detail);
		dump->index++;
	}
	return true;
}

static bool send_waits(struct dump *dump)
{
	return send_tasks(dump, LOCKMOD_REC_WAIT);
}

static bool send_blocked(struct dump *dump)
{
	return send_tasks(dump, LOCKMOD_REC_BLOCKED);
}

static bool send_running(struct dump *dump)
{
	return send_tasks(dump, LOCKMOD_REC_RUNNING);
}

static bool send_suspects(struct dump *dump)
{
	lm_suspects_search(&dump->suspects, &dump->detail.stack, &dump->raw);
	for (; dump->index < LM_SUSPECTS; dump->index++) {
		u32 clues = lm_suspects_get(&dump->suspects, dump->index, &dump->detail, &dump->raw);

		if (clues && (!lm_reply_define(&dump->reply, &dump->detail) ||
			      (!code_changed(dump) &&
			       !lm_reply_suspect(&dump->reply, &dump->detail, clues))))
			return false;
	}
	return true;
}

static const struct {
	u32 flag;
	bool (*send)(struct dump *dump);
	bool locked;	/* it needs lm_mutex */
} stages[] = {
	{ 0, send_status },
	{ 0, send_anchors },
	{ 0, send_totals },
	{ LOCKMOD_READ_WINDOWS, send_windows, true },
	{ LOCKMOD_READ_CALLERS, send_callers, true },
	{ LOCKMOD_READ_CALLERS, send_workloads, true },
	{ LOCKMOD_READ_STALLS, send_stalls, true },
	{ LOCKMOD_READ_SLEEPS, send_sleeps, true },
	{ LOCKMOD_READ_WAITS, send_waits },
	{ LOCKMOD_READ_WAITS | LOCKMOD_READ_SUSPECTS, send_suspects },
	{ LOCKMOD_READ_BLOCKED, send_blocked },
	{ LOCKMOD_READ_BLOCKED | LOCKMOD_READ_BLOCKERS, send_running },
};

/* Returns 0 or -EINTR. */
static int take_status(struct dump *dump)
{
	struct lm_status *status = &dump->status;
	u64 asked_at = ktime_get_ns();

	if (dump->flags & (LOCKMOD_READ_DRAIN | LOCKMOD_READ_WINDOWS)) {
		if (rt_mutex_lock_killable(&lm_mutex))
			return -EINTR;
		if (dump->cursor)
			lm_history.cursor = dump->cursor;
		if (dump->flags & LOCKMOD_READ_DRAIN)
			status->late = !lm_drain_since(asked_at);
		lm_lifetime_read(&status->lifetime);
		lm_history.next_cursor = status->lifetime.span.last;
		rt_mutex_unlock(&lm_mutex);
	} else {
		lm_lifetime_read(&status->lifetime);
	}
	status->left_out = atomic_read(&lm_waits_left_out);
	status->instance = instance;
	status->start_wall = start_wall;
	lm_backlog_flush();
	status->stall_serial = lm_stalls_serial(&lm_stalls);
	status->sleep_serial = lm_stalls_serial(&lm_sleeps);
	status->reader = current->tgid;
	dump->code_generation = READ_ONCE(lm_code_generation);
	return 0;
}

/* Goes on until the dump is whole or the buffer is full. Returns 0 or -EINTR. */
static int send_stages(struct dump *dump)
{
	for (; dump->stage < ARRAY_SIZE(stages); dump->stage++, dump->index = 0) {
		u32 flag = stages[dump->stage].flag;
		bool locked = stages[dump->stage].locked, whole;

		if ((dump->flags & flag) != flag)
			continue;
		if (locked && rt_mutex_lock_killable(&lm_mutex))
			return -EINTR;
		whole = stages[dump->stage].send(dump);
		if (locked)
			rt_mutex_unlock(&lm_mutex);
		if (!whole)
			break;
	}
	return 0;
}

/* Only this is sure to run in the sender's context. On 6.1 its errors lose their text. */
static int read_start(struct netlink_callback *cb)
{
	struct nlattr *attrs[LOCKMOD_REQ_MAX + 1];
	struct dump *dump;
	int err;

	if (!netlink_capable(cb->skb, CAP_PERFMON) && !netlink_capable(cb->skb, CAP_SYS_ADMIN)) {
		NL_SET_ERR_MSG(cb->extack,
			       "reading needs CAP_PERFMON or CAP_SYS_ADMIN in the initial user namespace");
		return -EPERM;
	}
	err = nlmsg_parse(cb->nlh, GENL_HDRLEN, attrs, LOCKMOD_REQ_MAX, policy, cb->extack);
	if (err)
		return err;

	dump = kvzalloc(sizeof(*dump), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!dump) {
		NL_SET_ERR_MSG(cb->extack, "no memory for the reply");
		return -ENOMEM;
	}
	if (attrs[LOCKMOD_REQ_FLAGS])
		dump->flags = nla_get_u32(attrs[LOCKMOD_REQ_FLAGS]);
	if (attrs[LOCKMOD_REQ_CURSOR])
		dump->cursor = nla_get_u64(attrs[LOCKMOD_REQ_CURSOR]);
	if (attrs[LOCKMOD_REQ_STALL_CURSOR])
		dump->stall_cursor = nla_get_u64(attrs[LOCKMOD_REQ_STALL_CURSOR]);
	if (attrs[LOCKMOD_REQ_SLEEP_CURSOR])
		dump->sleep_cursor = nla_get_u64(attrs[LOCKMOD_REQ_SLEEP_CURSOR]);
	dump->reply.addresses = dump->flags & LOCKMOD_READ_ADDRESSES &&
				netlink_capable(cb->skb, CAP_SYSLOG);
	dump->reply.sleep_rows = dump->flags & LOCKMOD_READ_SLEEP_ROWS;
	dump->reply.cb = cb;
	dump->reply.family = &family;
	cb->args[0] = (long)dump;
	lm_reply_remember_client();
	return 0;
}

static int read_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct genlmsghdr *header = nlmsg_data(cb->nlh);
	struct dump *dump = (struct dump *)cb->args[0];

	/* This is not in read_start(), because another release's reader needs the text. */
	if (header->version != LOCKMOD_GENL_VERSION) {
		NL_SET_ERR_MSG(cb->extack,
			       "version " LOCKMOD_VERSION " is loaded, and needs the lockmod-read of that version");
		return -EPROTOTYPE;
	}
	/* The policy can tighten in the middle of a dump. */
	dump->reply.addresses = dump->reply.addresses && lm_addresses_allowed();
	dump->reply.skb = skb;

	if ((!dump->status.instance && take_status(dump)) || send_stages(dump)) {
		NL_SET_ERR_MSG(cb->extack, "killed while waiting for another reader");
		return -EINTR;
	}
	if (dump->stage == ARRAY_SIZE(stages))
		return 0;
	if (!skb->len) {
		NL_SET_ERR_MSG(cb->extack, "a record does not fit in the buffer");
		return -EMSGSIZE;
	}
	return skb->len;
}

static int read_done(struct netlink_callback *cb)
{
	kvfree((void *)cb->args[0]);
	return 0;
}

static int read_doit(struct sk_buff *skb, struct genl_info *info)
{
	GENL_SET_ERR_MSG(info, "LOCKMOD_CMD_READ needs NLM_F_DUMP");
	return -EOPNOTSUPP;
}

static const struct genl_ops ops[] = {
	{
		.cmd = LOCKMOD_CMD_READ,
		.doit = read_doit,
		.start = read_start,
		.dumpit = read_dumpit,
		.done = read_done,
	},
};

static struct genl_family family __ro_after_init = {
	.name = LOCKMOD_GENL_NAME,
	.version = LOCKMOD_GENL_VERSION,
	.maxattr = LOCKMOD_REQ_MAX,
	.policy = policy,
	.ops = ops,
	.n_ops = ARRAY_SIZE(ops),
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
};

int lm_netlink_init(void)
{
	int err;

	instance = get_random_u64() ?: 1;
	start_wall = ktime_get_real_ns();
	err = genl_register_family(&family);
	if (!err)
		lm_family_id = family.id;
	return err;
}

void lm_netlink_uninit(void)
{
	lm_family_id = 0;
	genl_unregister_family(&family);
}
