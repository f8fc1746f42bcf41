/* SPDX-License-Identifier: GPL-2.0 */
/* The netlink socket to the module. */
#ifndef LOCKMOD_CLIENT_H
#define LOCKMOD_CLIENT_H

#include "live/reply.h"
#include "lockmod_kinds.h"

struct request {
	uint32_t flags;			/* LOCKMOD_READ_* */
	uint64_t cursor, stall_cursor, sleep_cursor;
};

/* Begins as all zeroes. */
struct client {
	struct nl_sock *socket;
	int family;			/* 0 until it is looked up */
	bool in_reply;			/* the last one has not been read to its end */
	void *buffer;
	const void *data;		/* what is left of it to parse */
	size_t size;
};

/*
 * Sends @request, dropping what is left of any earlier reply, and reads up to the
 * status. Returns REPLY_STATUS or REPLY_ERROR. The error is ENOENT if the module is
 * not loaded, and EPROTOTYPE if it is of another version.
 */
enum reply_event client_request(struct client *client, const struct request *request,
				struct reply *reply);

/* Returns REPLY_WINDOW, REPLY_DONE or REPLY_ERROR. */
enum reply_event client_next(struct client *client, struct reply *reply);

/* Sends @request and reads the whole reply, without keeping any windows. */
bool client_ask(struct client *client, const struct request *request, struct reply *reply);

/* The module's clocks. Ours will not do, since they may be those of a time namespace. */
bool client_read_clocks(uint64_t *now, uint64_t *wall);

/* The client may be used again afterwards. */
void client_close(struct client *client);

/* Describes the error in @reply, and the fix if there is one. */
void client_explain(const struct reply *reply, char *text, size_t size);

/*
 * Keeps a reader's totals exact. A window that the module merged across the cursor
 * never arrives; what it held is the module's totals less all that did.
 */
struct ledger {
	uint64_t cursor;		/* the last window accounted for */
	uint64_t end;			/* and when it ended */
	struct stats totals[LOCKMOD_NR_TYPES];
	uint64_t counters[LOCKMOD_NR_COUNTERS];

	bool has_hole;
	struct window hole;
	struct row rows[LOCKMOD_NR_PROJECTIONS * LOCKMOD_NR_TYPES];
};

/* Starts after all that @status counts or, with @from_load, before it. */
void ledger_open(struct ledger *ledger, const struct status *status, bool from_load);

void ledger_add(struct ledger *ledger, const struct window *window);

/* Ends a reply. Returns a window with the waits that it left out, or NULL. */
const struct window *ledger_finish(struct ledger *ledger, const struct status *status);

static inline uint64_t status_wall_at(const struct status *status, uint64_t time)
{
	return status->wall - status->now + time;
}

#endif
