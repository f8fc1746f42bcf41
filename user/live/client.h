/* SPDX-License-Identifier: GPL-2.0 */
/* The netlink socket to the module. */
#ifndef LOCKMOD_CLIENT_H
#define LOCKMOD_CLIENT_H

#include "live/reply.h"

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

#endif
