// SPDX-License-Identifier: GPL-2.0
/* What the netlink client asks of a module, which is played here. Nothing is sent. */
#include <kselftest_harness.h>
#include <netlink/genl/genl.h>

#include "live/client.h"
#include "util/file.h"

#define FAMILY 40

static uint32_t features, asked[8];
static size_t nr_asked;
static bool has_sleep_cursor;

bool read_line(const char *path, char *line, size_t size)
{
	return snprintf(line, size, "%d", FAMILY);
}

int nl_send_auto(struct nl_sock *socket, struct nl_msg *message)
{
	struct nlattr *flags = nlmsg_find_attr(nlmsg_hdr(message), GENL_HDRLEN, LOCKMOD_REQ_FLAGS);

	has_sleep_cursor =
		nlmsg_find_attr(nlmsg_hdr(message), GENL_HDRLEN, LOCKMOD_REQ_SLEEP_CURSOR);
	asked[nr_asked++] = nla_get_u32(flags);
	return 0;
}

/* Returns the size of @message, which it frees. */
static size_t deliver(char *buffer, struct nl_msg *message)
{
	size_t size = nlmsg_hdr(message)->nlmsg_len;

	memcpy(buffer, nlmsg_hdr(message), size);
	nlmsg_free(message);
	return size;
}

ssize_t recvfrom(int fd, void *buffer, size_t size, int flags, __SOCKADDR_ARG from, socklen_t *len)
{
	struct nl_msg *status = nlmsg_alloc(), *done = nlmsg_alloc_simple(NLMSG_DONE, 0);
	int error = 0;

	genlmsg_put(status, 0, 0, FAMILY, 0, NLM_F_MULTI, LOCKMOD_REC_STATUS, LOCKMOD_GENL_VERSION);
	nla_put_u64(status, LOCKMOD_A_INSTANCE, 1);
	nla_put_u32(status, LOCKMOD_A_FEATURES, features);
	nlmsg_append(done, &error, sizeof(error), NLMSG_ALIGNTO);
	size = deliver(buffer, status);
	return size + deliver((char *)buffer + size, done);
}

static struct client client;
static struct reply reply;

static bool ask(uint32_t flags)
{
	return client_ask(&client, &(struct request){ .flags = flags }, &reply);
}

TEST(only_listed_flags_are_set)
{
	features = LOCKMOD_READ_WAITS | LOCKMOD_READ_STALLS;
	ASSERT_TRUE(ask(LOCKMOD_READ_WAITS | LOCKMOD_READ_ADDRESSES));
	ASSERT_TRUE(ask(LOCKMOD_READ_STALLS | LOCKMOD_READ_CALLERS));
	ASSERT_EQ(3, nr_asked);
	EXPECT_EQ(0, asked[0]);
	EXPECT_EQ(LOCKMOD_READ_WAITS, asked[1]);
	EXPECT_EQ(LOCKMOD_READ_STALLS, asked[2]);

	/* The next socket may reach another module. */
	client_close(&client);
	features |= LOCKMOD_READ_ADDRESSES;
	ASSERT_TRUE(ask(LOCKMOD_READ_ADDRESSES));
	EXPECT_EQ(LOCKMOD_READ_ADDRESSES, asked[nr_asked - 1]);
}

TEST(only_a_module_with_sleeps_gets_their_cursor)
{
	features = LOCKMOD_READ_WAITS;
	ASSERT_TRUE(ask(LOCKMOD_READ_WAITS | LOCKMOD_READ_SLEEPS));
	EXPECT_FALSE(has_sleep_cursor);

	client_close(&client);
	features |= LOCKMOD_READ_SLEEPS;
	ASSERT_TRUE(ask(LOCKMOD_READ_WAITS | LOCKMOD_READ_SLEEPS));
	EXPECT_TRUE(has_sleep_cursor);
}

TEST(missing_part_is_an_error_and_not_an_empty_answer)
{
	features = LOCKMOD_READ_WINDOWS;
	EXPECT_FALSE(ask(LOCKMOD_READ_WAITS));
	EXPECT_EQ(EOPNOTSUPP, reply.error);
	EXPECT_EQ(1, nr_asked);
}

TEST_HARNESS_MAIN
