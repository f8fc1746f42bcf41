// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "guest.h"
#include "request.h"

struct request read_request(uint32_t flags)
{
	return (struct request){
		.netlink = {
			.nlmsg_len = offsetof(struct request, value[1]),
			.nlmsg_type = atoi(read_file(PARAMETERS "family_id")),
			.nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP,
		},
		.generic = { .cmd = LOCKMOD_CMD_READ, .version = LOCKMOD_GENL_VERSION },
		.attr = { NLA_HDRLEN + sizeof(uint32_t), LOCKMOD_REQ_FLAGS },
		.value = { flags },
	};
}

int send_request(const struct request *request)
{
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_GENERIC), on = 1;

	if (fd < 0)
		return -errno;
	setsockopt(fd, SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on));
	setsockopt(fd, SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on));
	if (send(fd, request, request->netlink.nlmsg_len, 0) < 0) {
		close(fd);
		return -errno;
	}
	return fd;
}

struct outcome receive_each(int fd, void (*take)(const struct nlmsghdr *message))
{
	static uint64_t buffer[4096];
	struct outcome outcome = { .error = fd < 0 ? -fd : 0 };

	while (fd >= 0) {
		struct nlmsghdr *message = (void *)buffer;
		ssize_t size = recv(fd, buffer, sizeof(buffer), MSG_DONTWAIT);

		if (size < 0) {
			outcome.error = errno;
			break;
		}
		for (; NLMSG_OK(message, size) && message->nlmsg_type >= NLMSG_MIN_TYPE;
		     message = NLMSG_NEXT(message, size)) {
			outcome.records[((struct genlmsghdr *)NLMSG_DATA(message))->cmd % 32]++;
			if (take)
				take(message);
		}
		if (NLMSG_OK(message, size)) {
			bool done = message->nlmsg_type == NLMSG_DONE;
			size_t fixed = done ? sizeof(int) : sizeof(struct nlmsgerr);
			struct nlattr *first = NLMSG_DATA(message) + fixed;

			outcome.error = -*(int *)NLMSG_DATA(message);
			outcome.has_text = message->nlmsg_flags & NLM_F_ACK_TLVS &&
					   first->nla_type == NLMSGERR_ATTR_MSG;
			break;
		}
	}
	close(fd);
	return outcome;
}

struct outcome receive(int fd)
{
	return receive_each(fd, NULL);
}
