// SPDX-License-Identifier: GPL-2.0
/* Long runs stay flat. A module that never repeats a stack is played here; nothing is sent. */
#include <fcntl.h>
#include <kselftest_harness.h>
#include <netlink/genl/genl.h>

#include "allocator.h"
#include "cmd/commands.h"
#include "live/spawn.h"
#include "util/file.h"

#define FAMILY		40
#define PER_REPLY	128

static int64_t in_use, *peak;
static uint64_t nr_replies, last_reply, nr_stacks;
static uint32_t asked;
static unsigned int refusals;	/* a bit for each of the next requests that fails */
static char *cursor;
static struct nl_msg *message;

static void on_malloc(const void *memory, size_t size)
{
	in_use += size;
	*peak = in_use > *peak ? in_use : *peak;
}

static void on_free(const void *memory)
{
	in_use -= __sanitizer_get_allocated_size(memory);
}

bool read_line(const char *path, char *line, size_t size)
{
	return strstr(path, "family_id") && snprintf(line, size, "%d", FAMILY);
}

bool load_module(char *error, size_t size)
{
	abort();
}

int nl_send_auto(struct nl_sock *socket, struct nl_msg *request)
{
	asked = nla_get_u32(nlmsg_find_attr(nlmsg_hdr(request), GENL_HDRLEN, LOCKMOD_REQ_FLAGS));
	return 0;
}

static void flush(void)
{
	if (message)
		cursor = mempcpy(cursor, nlmsg_hdr(message), nlmsg_hdr(message)->nlmsg_len);
	nlmsg_free(message);
	message = NULL;
}

static void record(int kind)
{
	flush();
	message = nlmsg_alloc_size(512);
	genlmsg_put(message, 0, 0, FAMILY, 0, NLM_F_MULTI, kind, LOCKMOD_GENL_VERSION);
}

/* Begins a record whose stack has a function that was never seen before. */
static void with_new_stack(int kind)
{
	char name[32];

	nr_stacks++;
	snprintf(name, sizeof(name), "function_%llu", (unsigned long long)nr_stacks);
	record(LOCKMOD_REC_SYMBOL);
	nla_put_u64(message, LOCKMOD_A_ID, nr_stacks);
	nla_put_string(message, LOCKMOD_A_NAME, name);
	record(kind);
	nla_put_u64(message, LOCKMOD_A_FRAMES, nr_stacks);
}

static void put_span(uint64_t end)
{
	nla_put_u64(message, LOCKMOD_A_START, end - NSEC_PER_SEC);
	nla_put_u64(message, LOCKMOD_A_END, end);
	nla_put_u64(message, LOCKMOD_A_WALL, end);
}

static void put_window(uint64_t now)
{
	record(LOCKMOD_REC_WINDOW);
	nla_put_u64(message, LOCKMOD_A_FIRST, nr_replies);
	nla_put_u64(message, LOCKMOD_A_LAST, nr_replies);
	put_span(now);
	for (int i = 1; i <= PER_REPLY; i++) {
		with_new_stack(LOCKMOD_REC_STACK);
		nla_put_u32(message, LOCKMOD_A_REF, i);
		record(LOCKMOD_REC_PROCESS);
		nla_put_u32(message, LOCKMOD_A_REF, i);
		nla_put(message, LOCKMOD_A_PROCESS, 0, "");
		record(LOCKMOD_REC_ROW);
		nla_put_u8(message, LOCKMOD_A_ROW_KIND, LOCKMOD_ROW_STACK);
		nla_put_u32(message, LOCKMOD_A_STACK_REF, i);
		nla_put_u32(message, LOCKMOD_A_PROCESS_REF, i);
		nla_put_u64(message, LOCKMOD_A_COUNT, 1);
	}
	record(LOCKMOD_REC_COMMIT);
}

ssize_t recvfrom(int fd, void *buffer, size_t size, int flags, __SOCKADDR_ARG from, socklen_t *len)
{
	bool has_data = asked & (LOCKMOD_READ_WINDOWS | LOCKMOD_READ_STALLS);
	bool refused = refusals & 1;
	uint64_t now;

	refusals >>= 1;
	if (refused) {
		errno = ENOMEM;
		return -1;
	}
	now = ((nr_replies += has_data) + 1) * NSEC_PER_SEC;
	cursor = buffer;
	record(LOCKMOD_REC_STATUS);
	nla_put_u64(message, LOCKMOD_A_INSTANCE, 1);
	nla_put_u64(message, LOCKMOD_A_LAST, nr_replies);
	nla_put_u64(message, LOCKMOD_A_SERIAL, nr_replies);
	nla_put_u64(message, LOCKMOD_A_NOW, now);
	put_span(now);
	if (asked & LOCKMOD_READ_WINDOWS)
		put_window(now);
	for (int i = 0; (asked & LOCKMOD_READ_STALLS) && i < PER_REPLY / 4; i++) {
		with_new_stack(LOCKMOD_REC_STALL);
		nla_put_u64(message, LOCKMOD_A_SERIAL, nr_replies);
		nla_put(message, LOCKMOD_A_TASK, 0, "");
		nla_put(message, LOCKMOD_A_PROCESS, 0, "");
		put_span(now);
	}
	flush();
	message = nlmsg_alloc_simple(NLMSG_DONE, 0);
	nlmsg_append(message, &(int){ 0 }, sizeof(int), NLMSG_ALIGNTO);
	flush();
	if (has_data && nr_replies == last_reply)
		raise(SIGTERM);
	return cursor - (char *)buffer;
}

static void run_command(const struct subcommand *command, char *arguments)
{
	static struct options options;
	char *argv[16] = { (char *)command->name };
	int argc = 1;

	while ((argv[argc] = strsep(&arguments, " ")))
		argc++;
	setenv("TERM", "xterm", true);
	__sanitizer_install_malloc_and_free_hooks(on_malloc, on_free);
	options_parse(&options, (const struct subcommand *[]){ command, NULL }, command, argc, argv);
	command->run(&options);
	_exit(EXIT_SUCCESS);
}

/* The most bytes that a command has at once, on a terminal of its own; or -1 if it fails. */
static int64_t peak_of(const struct subcommand *command, const char *arguments, uint64_t replies)
{
	int terminal = posix_openpt(O_RDWR | O_NOCTTY), status, other_end;
	char text[4096];
	pid_t child;

	peak = mmap(NULL, sizeof(*peak), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	last_reply = replies;
	unlockpt(terminal);
	other_end = open(ptsname(terminal), O_RDWR | O_NOCTTY);
	child = fork();
	if (!child) {
		dup2(other_end, STDIN_FILENO);
		dup2(other_end, STDOUT_FILENO);
		run_command(command, strdupa(arguments));
	}
	close(other_end);
	while (read(terminal, text, sizeof(text)) > 0)
		;
	close(terminal);
	return waitpid(child, &status, 0) == child && !status ? *peak : -1;
}

/* Were nothing freed, three times the stacks would take about twice the bytes, or more. */
static void expect_flat(struct __test_metadata *_metadata, int64_t brief, int64_t lengthy)
{
	ASSERT_LT(0, brief);
	ASSERT_LT(0, lengthy);
	EXPECT_LT(lengthy, brief + brief / 2);
}

static void expect_flat_live(struct __test_metadata *_metadata, const struct subcommand *command,
			     const char *arguments, uint64_t replies)
{
	expect_flat(_metadata, peak_of(command, arguments, replies),
		    peak_of(command, arguments, 3 * replies));
}

TEST(intervals)
{
	expect_flat_live(_metadata, &contention_command, "-ab -I 1ms -E 1 -S function", 20);
}

TEST(follow)
{
	expect_flat_live(_metadata, &stalls_command, "--follow --threshold 1ms -S function", 20);
}

TEST(top)
{
	expect_flat_live(_metadata, &top_command, "-I 1ms --memory 1", 30);
}

TEST(record_and_read_back)
{
	int64_t writing[2], reading[2];
	char arguments[64];

	for (int i = 0; i < 2; i++) {
		int capture = memfd_create("capture", 0);

		snprintf(arguments, sizeof(arguments), "-qb -I 1ms -o /proc/self/fd/%d", capture);
		writing[i] = peak_of(&record_command, arguments, i ? 360 : 130);
		snprintf(arguments, sizeof(arguments), "-I 1s -E 1 -i /proc/self/fd/%d", capture);
		reading[i] = peak_of(&contention_command, arguments, 0);
		close(capture);
	}
	expect_flat(_metadata, writing[0], writing[1]);
	expect_flat(_metadata, reading[0], reading[1]);
}

/* Nothing restarts a spool that exits. */
TEST(only_a_spool_outlasts_failed_requests)
{
	char dir[] = "/tmp/spool.XXXXXX", text[64];

	ASSERT_NE(NULL, mkdtemp(dir));
	snprintf(text, sizeof(text), "-q -I 1ms --spool %s", dir);
	refusals = BIT(0) | BIT(3) | BIT(4);
	EXPECT_LT(0, peak_of(&record_command, text, 8));
	refusals = BIT(3);
	EXPECT_EQ(-1, peak_of(&record_command, "-qb -I 1ms -o /dev/null", 8));
	snprintf(text, sizeof(text), "rm -r %s", dir);
	EXPECT_EQ(0, system(text));
}

TEST_HARNESS_MAIN
