// SPDX-License-Identifier: GPL-2.0
/* A dynamic lock is named by its object, and never by an earlier one at the same address. */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>

#include "fixture.h"

#define FILES 40

static const char *dump(json_object *json)
{
	return json_object_to_json_string_ext(json, JSON_C_TO_STRING_NOSLASHESCAPE);
}

GUEST_TEST(a_storms_locks_have_names)
{
	static const char *const names[] = { "pipe_mutex", "i_rwsem", "mmap_lock" };
	uint64_t total, named = 0;
	json_object *json, *row;

	load("");
	shell("storm 2");
	json = report("-l -Y mutex,rwsem,rt-mutex,rwlock-rt");
	total = number(json, "/total/wait_total_ns");
	for_each_item(row, json, "/rows")
		named += *text_if_any(row, "/lock/name") ? number(row, "/wait_total_ns") : 0;
	TH_LOG("%lu%% is named", named * 100 / total);
	EXPECT_GE(named, total / 10 * 9);
	for (size_t i = 0; i < ARRAY_LEN(names); i++) {
		EXPECT_GT(number(report("-L %s", names[i]), "/total/contended"), 0)
			TH_LOG("%s", names[i]);
	}
	EXPECT_NE(NULL, strstr(shell("lockmod-read -l -L mmap_lock"), "storm (pid"));
}

static void *hold_files(void *pipe_fds)
{
	int fd;

	while (read(*(int *)pipe_fds, &fd, sizeof(fd)) > 0)
		lmt("take rwsem-write fd=%d hold_us=-1", fd);
	return NULL;
}

static void *release_waiter(void *unused)
{
	await_stack(getpid(), "lmt_site_b");
	lmt("release");
	return NULL;
}

/* Waits for the i_rwsem of @fd, behind the thread that runs hold_files() on @pipe_fds. */
static void wait_for_file(int *pipe_fds, int fd)
{
	pthread_t releaser;

	if (write(pipe_fds[1], &fd, sizeof(fd)) < 0)
		err(1, "write");
	AWAIT(lmt("holders").count == 1);
	pthread_create(&releaser, NULL, release_waiter, NULL);
	lmt("take rwsem-read site=b fd=%d", fd);
	pthread_join(releaser, NULL);
}

/* Every wait has the same tasks, stack and CPU, so only the object tells their rows apart. */
GUEST_TEST(a_reused_address_takes_no_old_name)
{
	json_object *json, *row, *addresses = json_object_new_object();
	pthread_t holder;
	char path[64];
	int fds[2];

	use_cpus(1);
	load("window_ms=60000");
	shell("mkdir -p /dev/shm/churn");
	ASSERT_EQ(0, pipe(fds));
	pthread_create(&holder, NULL, hold_files, fds);
	for (int i = 0; i < FILES; i++) {
		int fd;

		snprintf(path, sizeof(path), "/dev/shm/churn/file%d", i);
		fd = open(path, O_CREAT | O_RDWR, 0600);
		wait_for_file(fds, fd);
		unlink(path);
		close(fd);
		/* An inode is freed after a grace period. */
		sleep_ms(30);
	}

	json = report("-l -S lmt_site_b -Y rwsem:R,rwlock-rt:R -L i_rwsem");
	EXPECT_EQ(FILES, length(json, "/rows"));
	for_each_item(row, json, "/rows") {
		EXPECT_EQ(1, number(row, "/contended"));
		json_object_object_add(addresses, text(row, "/lock/address"), NULL);
	}
	for (int i = 0; i < FILES; i++) {
		snprintf(path, sizeof(path), "\"/churn/file%d\"", i);
		EXPECT_NE(NULL, strstr(dump(json), path)) TH_LOG("%s", path);
	}
	/* KASAN keeps freed memory from being reused. */
	if (!kernel_has("KASAN"))
		EXPECT_LT(json_object_object_length(addresses), FILES);
}

/* The waits are in one window, and only the name tells their rows apart. */
GUEST_TEST(a_file_that_is_renamed_or_deleted_takes_its_new_name)
{
	int fd = open("/dev/shm/log", O_CREAT | O_RDWR, 0600), fds[2];
	const char *capture;
	pthread_t holder;

	use_cpus(1);
	load("window_ms=60000 sample_hz=0 stall_ms=60000");
	ASSERT_EQ(0, pipe(fds));
	pthread_create(&holder, NULL, hold_files, fds);
	wait_for_file(fds, fd);
	shell("mv /dev/shm/log /dev/shm/log.1");
	wait_for_file(fds, fd);
	shell("rm /dev/shm/log.1; : >/dev/shm/log.1");
	wait_for_file(fds, fd);

	capture = shell("lockmod-read record -q -o /run/names.data; zcat -f /run/names.data");
	EXPECT_NE(NULL, strstr(capture, "/log "));
	EXPECT_NE(NULL, strstr(capture, "/log.1 "));
	EXPECT_NE(NULL, strstr(capture, "/log.1%20(deleted) "));
	EXPECT_EQ(3, number(report("-l -S lmt_site_b -Y rwsem:R,rwlock-rt:R"), "/rows/0/contended"));
}

GUEST_TEST(a_long_or_hostile_path_is_cut_and_stays_text)
{
	const char *output;
	pid_t waiter;
	int fd;

	load("");
	output = shell("d=/dev/shm/$(printf %%0100d 1)/$(printf %%0100d 2) && mkdir -p $d && %s",
		       "printf $d/'a\\033[2J\\n<b>'");
	fd = open(output, O_CREAT | O_RDWR, 0600);
	lmt_hold("holder", "rwsem-write fd=%d", fd);
	waiter = lmt_block("waiter", "rwsem-read fd=%d", fd);
	output = shell("lockmod-read waiters -p %d", waiter);
	EXPECT_NE(NULL, strstr(output, "i_rwsem of .../000")) TH_LOG("%s", output);
	EXPECT_NE(NULL, strstr(output, "(tmpfs, "));
	EXPECT_EQ(NULL, strchr(output, '\033'));
}

TEST_HARNESS_MAIN
