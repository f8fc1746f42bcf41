/* SPDX-License-Identifier: GPL-2.0 */
/* Requests to the module that lockmod-read would never send. */
#ifndef REQUEST_H
#define REQUEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <linux/genetlink.h>

#include "lockmod.h"

#define PARAMETERS "/sys/module/lockmod/parameters/"

struct request {
	struct nlmsghdr netlink;
	struct genlmsghdr generic;
	struct nlattr attr;
	uint32_t value[2];
};

struct outcome {
	int error;
	bool has_text;
	unsigned int records[32];
};

struct request read_request(uint32_t flags);
/* Returns the socket, or a negative errno. */
int send_request(const struct request *request);
/* Reads the reply to its end, and closes the socket. */
struct outcome receive(int fd);
/* Likewise, and gives each record to @take. */
struct outcome receive_each(int fd, void (*take)(const struct nlmsghdr *message));

#endif
