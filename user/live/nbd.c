// SPDX-License-Identifier: GPL-2.0
/* The server behind an NBD device. */
#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <linux/sockios.h>

#include "live/lookup.h"

/* What the descriptors of the process that connected an NBD device show. */
struct nbd_client {
	uint32_t pid;
	bool has_device, has_remote;
	int *sockets;			/* its Unix ones */
	size_t nr_sockets;
};

static void read_descriptors(struct nbd_client *client, const char *device)
{
	char path[PATH_MAX];
	struct dirent *entry;
	DIR *dir;

	snprintf(path, sizeof(path), "/proc/%u/fd", client->pid);
	dir = opendir(path);
	while (dir && (entry = readdir(dir))) {
		char link[64] = "", protocol[32] = "";

		snprintf(path, sizeof(path), "/proc/%u/fd/%s", client->pid, entry->d_name);
		if (readlink(path, link, sizeof(link) - 1) < 0)
			continue;
		client->has_device |= !strcmp(link, device);
		if (strncmp(link, "socket:", strlen("socket:")) ||
		    getxattr(path, "system.sockprotoname", protocol, sizeof(protocol) - 1) < 0)
			continue;
		client->has_remote |= !!strstr(protocol, "TCP");
		if (!strncmp(protocol, "UNIX", strlen("UNIX")))
			*array_push(client->sockets, client->nr_sockets) = atoi(entry->d_name);
	}
	if (dir)
		closedir(dir);
}

/* The process at the other end of a Unix socket, if it has not read all that it was sent; or 0. */
static uint32_t peer_with_backlog(int pidfd, int fd)
{
	int copy = syscall(SYS_pidfd_getfd, pidfd, fd, 0), unread = 0;
	socklen_t size = sizeof(struct ucred);
	struct ucred peer = {};

	if (copy < 0)
		return 0;
	if (!ioctl(copy, SIOCOUTQ, &unread) && unread)
		getsockopt(copy, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	close(copy);
	return peer.pid;
}

/*
 * An NBD device records only the thread that connected it. That may have exited, and has sockets
 * to others too. So a server is named only if it is the one stopped peer that has data to read.
 */
void lookup_nbd_server(FILE *out, uint32_t disk)
{
	uint32_t tid = atol(lookup_line("/sys/dev/block/%u:%u/pid", major(disk), minor(disk)));
	uint32_t server = 0, nr_servers = 0;
	struct nbd_client client = {};
	char device[64];
	int pidfd;

	if (!tid)
		return;
	client.pid = atol(lookup_key("Tgid:", "/proc/%u/status", tid));
	snprintf(device, sizeof(device), "/dev/%s",
		 lookup_key("DEVNAME=", "/sys/dev/block/%u:%u/uevent", major(disk), minor(disk)));
	pidfd = syscall(SYS_pidfd_open, client.pid, 0);
	if (pidfd < 0)
		return;
	read_descriptors(&client, device);
	for (size_t i = 0; client.has_device && !client.has_remote && i < client.nr_sockets; i++) {
		uint32_t peer = peer_with_backlog(pidfd, client.sockets[i]);

		if (peer && peer != server && lookup_is_stopped(peer)) {
			server = peer;
			nr_servers++;
		}
	}
	if (nr_servers == 1)
		lookup_report_process(out, (struct fact){ FACT_SERVER, disk, 0, "nbd", "T" }, server);
	close(pidfd);
	free(client.sockets);
}
