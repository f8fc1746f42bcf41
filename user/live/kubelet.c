// SPDX-License-Identifier: GPL-2.0
/*
 * No daemon is asked, since it may be among the stuck. The kubelet's logs have the names:
 *
 *	/var/log/pods/NAMESPACE_POD_UID
 *	/var/log/containers/POD_NAMESPACE_CONTAINER-ID.log
 *
 * Those go with the pod, while the module's history and counters stay. So if the units have
 * made /run/lockmod, the latest of these file names are remembered there for all readers.
 */
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "live/kubelet.h"
#include "model/workload.h"
#include "util/units.h"

#define RUN_DIR		"/run/lockmod"
#define REMEMBERED	"pod-names"
#define MAX_NAMES	8192
#define PATIENCE	(250 * NSEC_PER_MSEC)
#define SCAN_PERIOD	NSEC_PER_SEC

/* Writes the terminated @name to @out, unless @seen has it. */
static void put_name(FILE *out, struct map *seen, const char *name)
{
	size_t before = seen->nr;

	if (before < MAX_NAMES && map_number(seen, name, strlen(name) + 1) > before)
		fwrite(name, strlen(name) + 1, 1, out);
}

static void put_directory(FILE *out, struct map *seen, const char *path)
{
	DIR *dir = opendir(path);
	struct dirent *entry;

	while (dir && (entry = readdir(dir)))
		if (strchr(entry->d_name, '_'))
			put_name(out, seen, entry->d_name);
	fflush(out);
}

static void put_remembered(FILE *out, struct map *seen)
{
	FILE *in = fopen(RUN_DIR "/" REMEMBERED, "re");
	char *name = NULL;
	size_t size;

	while (in && getdelim(&name, &size, '\0', in) > 0)
		put_name(out, seen, name);
	fflush(out);
}

/* The present names come first, so the ones that go are those that have been gone longest. */
static void remember(int dir, struct map *present)
{
	int fd = openat(dir, REMEMBERED ".new", O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, 0600);
	FILE *out = fd < 0 ? NULL : fdopen(fd, "w");

	if (!out)
		return;
	map_for_each(entry, present)
		fwrite(entry->key, entry->size, 1, out);
	put_remembered(out, present);
	if (!ferror(out) && !fclose(out))
		renameat(dir, REMEMBERED ".new", dir, REMEMBERED);
}

/* Runs in a process of its own, whose exit frees everything. */
static void scan(FILE *out, void *unused)
{
	int dir = open(RUN_DIR, O_RDONLY | O_DIRECTORY);
	struct map present = {};

	put_remembered(out, &(struct map){});
	/* While /var hangs, each run of the reader must not leave one more task stuck there. */
	alarm(1);
	flock(dir, LOCK_EX);
	alarm(0);
	put_directory(out, &present, "/var/log/pods");
	put_directory(out, &present, "/var/log/containers");
	if (present.nr)
		remember(dir, &present);
}

static void learn(struct map *names, const char *id, const char *first, const char *second)
{
	struct map_entry *entry = map_entry(names, id, strlen(id));

	if (!entry->value)
		entry->value = arena_printf(&names->arena, "%s%s%s", first, *second ? "/" : "", second);
}

/* No name in Kubernetes has an underscore. */
static void parse(struct kubelet *kubelet, const char *file)
{
	char first[256], second[256], last[256], *id, *suffix;

	if (sscanf(file, "%255[^_]_%255[^_]_%255[^_]", first, second, last) != 3)
		return;
	id = strrchr(last, '-');
	suffix = id ? strstr(id, ".log") : NULL;
	if (!suffix) {
		learn(&kubelet->pods, last, first, second);
	} else if (id > last) {
		*id++ = *suffix = '\0';
		learn(&kubelet->containers, id, last, "");
	}
}

static void collect(struct kubelet *kubelet, uint64_t ns)
{
	const struct buffer *output = &kubelet->scan.output;

	detached_wait(&kubelet->scan, ns);
	while (kubelet->parsed < output->len) {
		const char *file = output->data + kubelet->parsed;
		const char *end = memchr(file, '\0', output->len - kubelet->parsed);

		if (!end)
			break;
		parse(kubelet, file);
		kubelet->parsed = end + 1 - output->data;
	}
}

/* A scan that hangs is waited for only once, and none follows it until it ends. */
static void refresh(struct kubelet *kubelet)
{
	if (kubelet->scan.pid)
		collect(kubelet, 0);
	if (kubelet->scan.pid || clock_ns(CLOCK_MONOTONIC) < kubelet->next_scan)
		return;
	if (detached_start(&kubelet->scan, scan, NULL)) {
		if (kubelet->pods.nr + kubelet->containers.nr > 2 * MAX_NAMES) {
			map_clear(&kubelet->pods);
			map_clear(&kubelet->containers);
		}
		kubelet->parsed = 0;
		collect(kubelet, PATIENCE);
	}
	kubelet->next_scan = clock_ns(CLOCK_MONOTONIC) + SCAN_PERIOD;
}

static const char *find(const struct map *names, const char *id)
{
	return id ? map_get(names, id, strlen(id)) : NULL;
}

void kubelet_name(struct kubelet *kubelet, struct arena *arena, struct process *process)
{
	struct workload workload = workload_of(process);
	const char *pod, *container;

	if (!workload.pod_uid)
		return;
	if (!find(&kubelet->pods, workload.pod_uid) ||
	    (workload.container_id && !find(&kubelet->containers, workload.container_id)))
		refresh(kubelet);
	pod = find(&kubelet->pods, workload.pod_uid);
	container = find(&kubelet->containers, workload.container_id);
	process->pod = pod ? arena_strdup(arena, pod) : NULL;
	process->container = container ? arena_strdup(arena, container) : NULL;
}

void kubelet_free(struct kubelet *kubelet)
{
	detached_free(&kubelet->scan);
	map_free(&kubelet->pods);
	map_free(&kubelet->containers);
}
