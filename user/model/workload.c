// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "model/intern.h"
#include "model/workload.h"

#define SHORT_CONTAINER_ID	12
#define SHORT_POD_UID		8
/* A longer path is shown by its last part. */
#define MAX_CGROUP		48

enum id_form { POD_UID, CONTAINER_ID, CONTAINER_NAME };

/*
 * How the runtimes name a cgroup: @before, an id, and @after. @before is a pattern for the whole
 * path up to the id. A monitor such as crio-conmon-ID is beside its container, and is none.
 */
static const struct layout {
	enum id_form form;
	const char *before, *after;
} layouts[] = {
	/* The systemd driver. */
	{ POD_UID,		"*kubepods*-pod", ".slice" },
	{ CONTAINER_ID,		"*/cri-containerd-", ".scope" },
	{ CONTAINER_ID,		"*/nerdctl-", ".scope" },
	{ CONTAINER_ID,		"*/crio-", ".scope" },
	{ CONTAINER_ID,		"*/docker-", ".scope" },
	{ CONTAINER_ID,		"*/libpod-", ".scope" },
	{ CONTAINER_ID,		"*/libpod-payload-", "" },
	/* The cgroupfs driver. Docker and containerd use the bare id. */
	{ POD_UID,		"*/kubepods*/pod", "" },
	{ CONTAINER_ID,		"*/", "" },
	{ CONTAINER_ID,		"*/crio-", "" },
	{ CONTAINER_ID,		"*/libpod-", "" },
	/* containerd with the cgroupfs driver, under a kubelet with the other. */
	{ CONTAINER_ID,		"*:cri-containerd:", "" },
	/* LXC, LXD and Incus; and Proxmox. */
	{ CONTAINER_NAME,	"*/lxc.payload.", "" },
	{ CONTAINER_NAME,	"*/lxc.payload/", "" },
	{ CONTAINER_NAME,	"/lxc/", "" },
};

static const char *intern_part(const char *text, size_t length)
{
	char part[NAME_MAX + 1];

	snprintf(part, sizeof(part), "%.*s", (int)length, text);
	return string_intern_unpinned(part);
}

/* The length of the id that @text begins with, or 0. A static pod's UID has no dashes. */
static size_t id_length(enum id_form form, const char *text)
{
	size_t length;

	if (form == CONTAINER_NAME)
		return strcspn(text, "/");
	length = strspn(text, form == POD_UID ? "0123456789abcdef-_" : "0123456789abcdef");
	return (form == POD_UID ? length == 32 || length == 36 : length == 64) ? length : 0;
}

static void set_id(struct workload *workload, enum id_form form, const char *id, size_t length)
{
	char uid[40];

	if (form != POD_UID) {
		workload->container_id = form == CONTAINER_ID ? intern_part(id, length) : NULL;
		workload->names[WORKLOAD_CONTAINER] =
			intern_part(id, form == CONTAINER_ID ? SHORT_CONTAINER_ID : length);
		return;
	}
	/* In the name of a slice, a dash would mean a parent. */
	for (size_t i = 0; i < length; i++)
		uid[i] = id[i] == '_' ? '-' : id[i];
	*workload = (struct workload){
		.names[WORKLOAD_POD] = intern_part(uid, SHORT_POD_UID),
		.pod_uid = intern_part(uid, length),
	};
}

/* Takes the id that begins at @id, within @path, if it is one. */
static void match_layouts(struct workload *workload, char *path, char *id)
{
	char first = *id;

	for (const struct layout *layout = layouts; layout < layouts + ARRAY_SIZE(layouts); layout++) {
		size_t length, end;

		if (id[-1] != layout->before[strlen(layout->before) - 1])
			continue;
		length = id_length(layout->form, id);
		end = length + strlen(layout->after);
		if (!length || strncmp(id + length, layout->after, end - length) ||
		    !strchr("/:", id[end]))
			continue;
		*id = '\0';
		if (fnmatch(layout->before, path, 0))
			length = 0;
		*id = first;
		if (length)
			set_id(workload, layout->form, id, length);
	}
}

/* As for systemd, it is the first part that is no slice. A user's manager has units of its own. */
static const char *find_unit(const char *path)
{
	const char *unit = NULL;

	for (size_t length; *path == '/'; path += length) {
		const char *part, *type;

		length = strcspn(++path, "/");
		part = intern_part(path, length);
		type = strrchr(part, '.') ?: "";
		if (!strcmp(type, ".slice"))
			continue;
		if (strcmp(type, ".service") && strcmp(type, ".scope") && strcmp(type, ".socket") &&
		    strcmp(type, ".mount") && strcmp(type, ".swap"))
			break;
		unit = part;
		if (fnmatch("user@*.service", unit, 0))
			break;
	}
	return unit;
}

/* Containers nest, and the innermost counts. */
static struct workload parse(struct arena *arena, const char *cgroup)
{
	char *path = arena_strdup(arena, cgroup);
	struct workload workload = {};

	for (char *at = path + 1; *at; at++)
		match_layouts(&workload, path, at);
	workload.names[WORKLOAD_UNIT] = find_unit(cgroup);
	workload.names[WORKLOAD_CGROUP] = string_intern_unpinned(cgroup);
	return workload;
}

struct workload workload_of(const struct process *process)
{
	static struct intern_cache cache;
	struct workload *known, workload;
	struct map *map;

	if (!process || !process->cgroup || !*process->cgroup)
		return (struct workload){ WORKLOAD_CGROUP };
	map = intern_cache(&cache);
	known = map_value(map, process->cgroup, strlen(process->cgroup), sizeof(*known));
	if (!known->names[WORKLOAD_CGROUP])
		*known = parse(&map->arena, process->cgroup);
	workload = *known;
	workload.names[WORKLOAD_POD] = process->pod ?: workload.names[WORKLOAD_POD];
	workload.names[WORKLOAD_CONTAINER] = process->container ?: workload.names[WORKLOAD_CONTAINER];
	while (!workload.names[workload.kind])
		workload.kind++;
	return workload;
}

const char *workload_kind_name(enum workload_kind kind)
{
	static const char *const names[] = { "pod", "container", "unit", "cgroup" };

	return names[kind];
}

const char *account_name(unsigned int account)
{
	static const char *const names[LOCKMOD_NR_ACCOUNTS] = {
		[LOCKMOD_ACCOUNT_LOST] = "lost",
		[LOCKMOD_ACCOUNT_CAUSED_TO_OTHERS] = "caused_to_others",
		[LOCKMOD_ACCOUNT_CAUSED_TO_ITSELF] = "caused_to_itself",
		[LOCKMOD_ACCOUNT_SLEPT] = "slept",
	};

	return account < LOCKMOD_NR_ACCOUNTS ? names[account] : "unknown";
}

bool workload_is_named(const struct process *process, const char *name)
{
	struct workload workload = workload_of(process);
	const char *unit = workload.names[WORKLOAD_UNIT];
	size_t length = strlen(name);

	for (int kind = 0; kind < WORKLOAD_CGROUP; kind++)
		if (workload.names[kind] && !strcmp(workload.names[kind], name))
			return true;
	/* As with systemctl, a service needs no suffix. */
	if (unit && !strncmp(unit, name, length) && !strcmp(unit + length, ".service"))
		return true;
	return workload.container_id && length >= SHORT_CONTAINER_ID &&
	       !strncmp(workload.container_id, name, length);
}

const char *workload_phrase(struct arena *arena, const struct process *process)
{
	struct workload workload = workload_of(process);
	const char *name = workload.names[workload.kind], *container = workload.names[WORKLOAD_CONTAINER];

	if (!name || !strcmp(name, "/"))
		return NULL;
	if (workload.kind == WORKLOAD_POD && container)
		return arena_printf(arena, "pod %s, container %s", name, container);
	if (workload.kind == WORKLOAD_CGROUP && strlen(name) > MAX_CGROUP && strrchr(name, '/'))
		return arena_printf(arena, "cgroup ...%s", strrchr(name, '/'));
	return arena_printf(arena, "%s %s", workload_kind_name(workload.kind), name);
}
