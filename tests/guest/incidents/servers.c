// SPDX-License-Identifier: GPL-2.0
/* The least that a server must do, for a scene that then stops it. */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fanotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <linux/audit.h>
#include <linux/fuse.h>
#include <linux/nbd.h>
#include <linux/netlink.h>
#include <linux/userfaultfd.h>

#include "actor.h"

static int requests;

static bool receive(int fd, void *data, long size)
{
	long got = 1;

	/* Stopping the process cuts a call short. */
	for (; size && got > 0; size -= got, data += got)
		got = recv(fd, data, size, 0);
	return got > 0;
}

static void send_all(int fd, const void *data, long size)
{
	for (long sent; size; size -= sent, data += sent)
		sent = check(send(fd, data, size, 0));
}

static void audit_send(int type, const void *body, size_t size)
{
	struct {
		struct nlmsghdr header;
		char body[sizeof(struct audit_rule_data)];
	} message = { .header = { NLMSG_LENGTH(size), type, NLM_F_REQUEST, 0, 0 } };

	memcpy(message.body, body, size);
	check(send(requests, &message, message.header.nlmsg_len, 0));
}

/* audit on|off: has the kernel send it a record for each getpgid(), or no more. */
void audit_start(void)
{
	bool on = !strcmp(args[0], "on");
	struct audit_rule_data rule = { .flags = AUDIT_FILTER_EXIT, .action = AUDIT_ALWAYS };
	struct audit_status status = {
		.mask = AUDIT_STATUS_ENABLED | AUDIT_STATUS_FAILURE | (on ? AUDIT_STATUS_PID : 0),
		.enabled = on,
		.pid = getpid(),
	};

	requests = check(socket(AF_NETLINK, SOCK_RAW, NETLINK_AUDIT));
	check(setsockopt(requests, SOL_SOCKET, SO_RCVBUF, &(int){ 16384 }, sizeof(int)));
	rule.mask[AUDIT_WORD(SYS_getpgid)] = AUDIT_BIT(SYS_getpgid);
	audit_send(AUDIT_SET, &status, sizeof(status));
	audit_send(on ? AUDIT_ADD_RULE : AUDIT_DEL_RULE, &rule, sizeof(rule));
}

/* It is slow while the file "slow" exists. */
void audit_serve(void)
{
	char record[8192];

	recv(requests, record, sizeof(record), 0);
	if (!access("slow", F_OK))
		usleep(10000);
}

void userfault_start(void *memory, long size)
{
	struct uffdio_register range = { { (long)memory, size }, UFFDIO_REGISTER_MODE_MISSING, 0 };
	struct uffd_msg fault;

	requests = check(syscall(SYS_userfaultfd, 0));
	check(ioctl(requests, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }));
	check(ioctl(requests, UFFDIO_REGISTER, &range));
	if (check(fork())) {
		close(requests);
		return;
	}
	check(prctl(PR_SET_NAME, args[0]));
	check(prctl(PR_SET_PDEATHSIG, SIGKILL));
	while (check(read(requests, &fault, sizeof(fault))))
		ioctl(requests, UFFDIO_ZEROPAGE, &(struct uffdio_zeropage){ .range = { fault.arg.pagefault.address, 4096 } });
}

/* fanotify DIRECTORY MS: allows each open on that mount, after so long. */
void fanotify_start(void)
{
	requests = check(fanotify_init(FAN_CLASS_CONTENT, O_RDONLY));
	check(fanotify_mark(requests, FAN_MARK_ADD | FAN_MARK_MOUNT, FAN_OPEN_PERM, AT_FDCWD, args[0]));
}

void fanotify_serve(void)
{
	struct fanotify_event_metadata event;
	struct fanotify_response response = { .response = FAN_ALLOW };

	check(read(requests, &event, sizeof(event)));
	if (atol(args[1]))
		usleep(atol(args[1]) * 1000);
	response.fd = event.fd;
	check(write(requests, &response, sizeof(response)));
	close(event.fd);
}

/* fuse DIRECTORY MS: mounts an empty filesystem, and takes so long for each answer. */
void fuse_start(void)
{
	char options[64];

	requests = check(open("/dev/fuse", O_RDWR));
	snprintf(options, sizeof(options), "fd=%d,rootmode=40000,user_id=0,group_id=0", requests);
	check(mount("cloud", args[0], "fuse", 0, options));
}

void fuse_serve(void)
{
	static struct {
		struct fuse_in_header header;
		char body[FUSE_MIN_READ_BUFFER];
	} in;
	struct {
		struct fuse_out_header header;
		union {
			struct fuse_init_out init;
			struct fuse_attr_out attr;
		};
	} out = { .header.len = sizeof(out.header) };

	check(read(requests, &in, sizeof(in)));
	out.header.unique = in.header.unique;
	if (in.header.opcode == FUSE_INIT) {
		out.init = (struct fuse_init_out){ .major = 7, .minor = 31, .max_write = 4096 };
		out.header.len += sizeof(out.init);
	} else if (in.header.opcode == FUSE_GETATTR) {
		out.attr = (struct fuse_attr_out){ .attr = { .ino = 1, .mode = S_IFDIR | 0755, .nlink = 2 } };
		out.header.len += sizeof(out.attr);
	} else {
		out.header.error = -ENOENT;
	}
	if (atol(args[1]))
		usleep(atol(args[1]) * 1000);
	/* The request's task may have been killed. */
	if (write(requests, &out, out.header.len) < 0 && errno != ENOENT)
		check(-1);
}

static char *image;

/* nbd DEVICE IMAGE: a child gives the kernel the other end of a socket pair, as nbd-client does. */
void nbd_start(void)
{
	int device = check(open(args[0], O_RDWR)), file = check(open(args[1], O_RDWR)), pair[2];
	long size = lseek(file, 0, SEEK_END);

	image = (char *)check((long)mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
	check(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	requests = pair[0];
	if (!check(fork())) {
		check(prctl(PR_SET_NAME, "nbd-client"));
		close(requests);
		check(ioctl(device, NBD_SET_BLKSIZE, 512L));
		check(ioctl(device, NBD_SET_SIZE, size));
		check(ioctl(device, NBD_SET_SOCK, pair[1]));
		ioctl(device, NBD_DO_IT);
		_exit(0);
	}
	close(pair[1]);
	close(device);
}

void nbd_serve(void)
{
	struct nbd_reply reply = { .magic = htonl(NBD_REPLY_MAGIC) };
	struct nbd_request request;
	int command;

	if (!receive(requests, &request, sizeof(request)))
		exit(0);
	command = ntohl(request.type) & 0xffff;
	memcpy(reply.handle, request.handle, sizeof(reply.handle));
	if (command == NBD_CMD_WRITE)
		receive(requests, image + be64toh(request.from), ntohl(request.len));
	send_all(requests, &reply, sizeof(reply));
	if (command == NBD_CMD_READ)
		send_all(requests, image + be64toh(request.from), ntohl(request.len));
}

#define NFS		100003
#define MOUNT		100005
#define NOT_SUPPORTED	10004

/* The attributes of the one directory. */
static const uint32_t root[] = { 2, 0755, 2, 0, 0, 0, 4096, 0, 4096, 0, 0, 0, 1, 0, 1, 1, 0, 1, 0, 1, 0 };

/* RFC 1813. The last one is for any other procedure. */
static const struct answer {
	uint32_t program, procedure;
	uint32_t root_at;		/* where the attributes go among the words, or 0 */
	uint32_t nr, words[15];
} answers[] = {
	{ MOUNT, 0, 0, 0, {} },
	{ MOUNT, 1, 0, 5, { 0, 4, 1, 1, 1 } },
	{ NFS, 0, 0, 0, {} },
	{ NFS, 1, 1, 1, { 0 } },
	{ NFS, 18, 2, 15, { 0, 1, 0, MIB, 0, MIB, 0, MIB, 0, 9, 0, 9, 0, 9, 0 } },
	{ NFS, 19, 2, 14, { 0, 1, 4096, 4096, 4096, 4096, 4096, 4096, 4096, 1, 0, 1, 0, 0x1b } },
	{ NFS, 20, 2, 8, { 0, 1, 255, 255, 1, 1, 0, 1 } },
	{ 0, 0, 0, 2, { NOT_SUPPORTED, 0 } },
};

static void *nfs_answer(void *connection)
{
	uint32_t mark, call[1024], reply[64] = { [2] = htonl(1) };
	int fd = (long)connection;

	while (receive(fd, &mark, 4) && (ntohl(mark) & 0xffffff) <= sizeof(call) &&
	       receive(fd, call, ntohl(mark) & 0xffffff)) {
		uint32_t program = ntohl(call[3]), nr = 7;
		const struct answer *answer = answers;

		while (answer->program && (answer->program != program || answer->procedure != ntohl(call[5])))
			answer++;
		for (uint32_t i = 0; i < answer->nr; i++) {
			reply[nr++] = htonl(answer->words[i]);
			for (size_t j = 0; i + 1 == answer->root_at && j < sizeof(root) / sizeof(*root); j++)
				reply[nr++] = htonl(root[j]);
		}
		reply[0] = htonl(0x80000000 | (nr - 1) * 4);
		reply[1] = call[0];
		reply[6] = htonl(program != NFS && program != MOUNT);
		send(fd, reply, nr * 4, MSG_NOSIGNAL);
	}
	close(fd);
	return NULL;
}

/* nfs PORT: exports an empty directory on the loopback, by version 3. */
void nfs_start(void)
{
	struct sockaddr_in address = {
		.sin_family = AF_INET,
		.sin_port = htons(atoi(args[0])),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};

	requests = check(socket(AF_INET, SOCK_STREAM, 0));
	check(setsockopt(requests, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)));
	check(bind(requests, (struct sockaddr *)&address, sizeof(address)));
	check(listen(requests, 8));
}

void nfs_serve(void)
{
	pthread_t thread;

	check(-pthread_create(&thread, NULL, nfs_answer, (void *)check(accept(requests, NULL, NULL))));
}
