// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "doctor/doctor.h"
#include "live/client.h"
#include "util/file.h"
#include "util/units.h"

/* The kernel fills at most 32 KiB at a time. */
#define BUFFER_SIZE (64 * 1024)

#define SYSFS "/sys/module/" LOCKMOD_GENL_NAME

/* The second is the kernel's answer while the module is on its way out. */
static bool is_unloaded(int error)
{
	return error == ENOENT || error == EPROTONOSUPPORT;
}

/* Here and in send_request(), the cause of a failure is in errno. */
static bool open_socket(struct client *client)
{
	int on = 1;

	client->buffer = xmalloc(BUFFER_SIZE);
	client->socket = nl_socket_alloc();
	if (!client->socket || genl_connect(client->socket))
		return false;
	nl_socket_disable_auto_ack(client->socket);
	setsockopt(nl_socket_get_fd(client->socket), SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on));
	return true;
}

/* Returns the id, or 0 if the module is not loaded, or -errno. */
static int find_family(struct client *client)
{
	char text[64];
	uint64_t id;
	int family, error;

	if (read_line(SYSFS "/version", text, sizeof(text)) && strverscmp(text, LOCKMOD_VERSION))
		return -EPROTOTYPE;
	if (read_line(SYSFS "/parameters/family_id", text, sizeof(text)))
		return parse_number(text, 10, &id) && id <= UINT16_MAX ? id : 0;
	error = errno;
	if (!access("/sys/module", X_OK))
		return error == ENOENT || error == ENODEV ? 0 : -error;
	/* This takes the genl mutex, so it is the last resort. */
	family = genl_ctrl_resolve(client->socket, LOCKMOD_GENL_NAME);
	return family < 0 ? 0 : family;
}

static bool send_request(struct client *client, const struct request *request)
{
	struct nl_msg *message = nlmsg_alloc();
	bool sent = message &&
		    genlmsg_put(message, NL_AUTO_PORT, NL_AUTO_SEQ, client->family, 0, NLM_F_DUMP,
				LOCKMOD_CMD_READ, LOCKMOD_GENL_VERSION) &&
		    !nla_put_u32(message, LOCKMOD_REQ_FLAGS, request->flags) &&
		    !nla_put_u64(message, LOCKMOD_REQ_CURSOR, request->cursor) &&
		    !nla_put_u64(message, LOCKMOD_REQ_STALL_CURSOR, request->stall_cursor) &&
		    !nla_put_u64(message, LOCKMOD_REQ_SLEEP_CURSOR, request->sleep_cursor) &&
		    nl_send_auto(client->socket, message) >= 0;

	nlmsg_free(message);
	return sent;
}

/*
 * nl_recvmsgs() would hide an error in NLMSG_DONE, and its text. Sequence numbers need no
 * check, since a socket is closed if its last reply was not read to the end.
 */
enum reply_event client_next(struct client *client, struct reply *reply)
{
	enum reply_event event;

	while ((event = reply_parse(reply, &client->data, &client->size)) == REPLY_MORE) {
		struct sockaddr_nl sender = {};
		socklen_t length = sizeof(sender);
		ssize_t size = recvfrom(nl_socket_get_fd(client->socket), client->buffer,
					BUFFER_SIZE, MSG_TRUNC, (struct sockaddr *)&sender,
					&length);

		if (size < 0 && errno != EINTR)
			return reply_fail(reply, errno, "");
		if (size < 0 || sender.nl_pid)
			continue;
		if (size > BUFFER_SIZE)
			return reply_fail(reply, EMSGSIZE, "");
		client->data = client->buffer;
		client->size = size;
	}
	client->in_reply = event != REPLY_DONE;
	return event;
}

static enum reply_event exchange(struct client *client, const struct request *request,
				 struct reply *reply)
{
	/* Closing the socket is the only way to end a dump early. */
	if (client->in_reply)
		client_close(client);
	client->in_reply = true;
	reply_begin(reply);
	/* Not libnl's codes, which turn most causes into "Unspecific failure". */
	if (!client->socket && !open_socket(client))
		return reply_fail(reply, EIO, strerror(errno));
	client->family = client->family ?: find_family(client);
	if (client->family <= 0)
		return reply_fail(reply, -client->family ?: ENOENT, "");
	if (!send_request(client, request))
		return reply_fail(reply, EIO, strerror(errno));
	return client_next(client, reply);
}

enum reply_event client_request(struct client *client, const struct request *request,
				struct reply *reply)
{
	enum reply_event event = exchange(client, request, reply);

	/* After a reload the family has a new id. */
	if (event == REPLY_ERROR && client->family > 0 && is_unloaded(reply->error))
		event = exchange(client, request, reply);
	if (event == REPLY_ERROR && is_unloaded(reply->error))
		reply->error = ENOENT;
	return event;
}

bool client_ask(struct client *client, const struct request *request, struct reply *reply)
{
	enum reply_event event = client_request(client, request, reply);

	while (event != REPLY_DONE && event != REPLY_ERROR)
		event = client_next(client, reply);
	return event == REPLY_DONE;
}

bool client_read_clocks(uint64_t *now, uint64_t *wall)
{
	struct client client __cleanup(client_close) = {};
	struct reply reply __cleanup(reply_free) = {};
	bool answered = client_ask(&client, &(struct request){}, &reply);

	*now = reply.status.now;
	*wall = reply.status.wall;
	return answered;
}

void client_close(struct client *client)
{
	nl_socket_free(client->socket);
	free(client->buffer);
	*client = (struct client){};
}

void client_explain(const struct reply *reply, char *text, size_t size)
{
	const char *cause = *reply->error_text ? reply->error_text : strerror(reply->error);
	char version[64];

	if (reply->error == EPROTOTYPE)
		snprintf(text, size, "the loaded lockmod module is version %s, and this reader needs %s; replace it with: sudo modprobe -r lockmod && sudo modprobe lockmod; that discards its history, so first save it with the reader of its own version: lockmod-read record",
			 read_line(SYSFS "/version", version, sizeof(version)) ? version : "unknown",
			 LOCKMOD_VERSION);
	else if (reply->error == ENOENT)
		snprintf(text, size, "the lockmod module is not loaded, so there is no history; use perf in its place (%s), or load it with: sudo modprobe lockmod",
			 WITHOUT_MODULE);
	else if (reply->error == EPERM)
		snprintf(text, size,
			 "permission denied: reading needs CAP_PERFMON or CAP_SYS_ADMIN in the initial user namespace; run it with sudo, outside any user namespace");
	else
		snprintf(text, size, "cannot read from the lockmod module: %s", cause);
}
