// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "guest.h"
#include "records.h"

#define NR_ATTRS (LOCKMOD_ATTR_MAX + 1)

/* A SYMBOL by its ID, or a part of a row by its REF. */
struct definition {
	uint64_t key;
	const struct nlattr *attrs[NR_ATTRS];
};

static void *symbols, *parts;
static struct record *records;

static const void *payload(const struct nlattr *attr)
{
	return (const char *)attr + NLA_HDRLEN;
}

static size_t payload_size(const struct nlattr *attr)
{
	return attr ? attr->nla_len - NLA_HDRLEN : 0;
}

static void parse(const struct nlattr **attrs, const void *at, size_t size)
{
	memset(attrs, 0, NR_ATTRS * sizeof(*attrs));
	for (const void *end = at + size; at < end; at += NLA_ALIGN(((struct nlattr *)at)->nla_len))
		attrs[((struct nlattr *)at)->nla_type & NLA_TYPE_MASK] = at;
}

static uint64_t integer(const struct nlattr *attr)
{
	uint64_t value = attr && !payload_size(attr);

	if (attr && payload_size(attr) <= sizeof(value))
		memcpy(&value, payload(attr), payload_size(attr));
	return value;
}

static const char *string(const struct nlattr *attr)
{
	return attr ? payload(attr) : "";
}

static int compare(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(uint64_t));
}

static void define(void **tree, const struct nlattr **attrs, int key)
{
	struct definition *definition = malloc(sizeof(*definition));

	definition->key = integer(attrs[key]);
	memcpy(definition->attrs, attrs, NR_ATTRS * sizeof(*attrs));
	*(void **)tsearch(definition, tree, compare) = definition;
}

static const struct nlattr *look_up(void **tree, uint64_t key, int attr)
{
	struct definition **found = tfind(&key, tree, compare);

	if (!found)
		errx(1, "the reply uses %#lx without defining it", key);
	return (*found)->attrs[attr];
}

/* A row refers to what other records have in place. */
static const struct nlattr *part(const struct nlattr **attrs, int own, int ref, int defined_as)
{
	return attrs[ref] ? look_up(&parts, integer(attrs[ref]), defined_as) : attrs[own];
}

static const char *frames(const struct nlattr *attr)
{
	char *text;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	for (size_t at = 0; at < payload_size(attr); at += sizeof(uint64_t)) {
		uint64_t id;

		memcpy(&id, payload(attr) + at, sizeof(id));
		fprintf(stream, "%s%s ", at ? "" : " ", string(look_up(&symbols, id, LOCKMOD_A_NAME)));
	}
	fclose(stream);
	return text;
}

static uint64_t member(const struct nlattr *nest, int attr)
{
	const struct nlattr *attrs[NR_ATTRS];

	parse(attrs, nest ? payload(nest) : NULL, payload_size(nest));
	return integer(attrs[attr]);
}

static void add_record(enum lockmod_record type, const struct nlattr **attrs)
{
	const struct nlattr *object = part(attrs, LOCKMOD_A_OBJECT, LOCKMOD_A_OBJECT_REF, LOCKMOD_A_OBJECT);
	struct record *record = calloc(1, sizeof(*record));
	const struct nlattr *names[NR_ATTRS];

	record->type = type;
	for (int i = 0; i <= LOCKMOD_ATTR_MAX; i++)
		record->values[i] = integer(attrs[i]);
	record->values[LOCKMOD_A_CPU] = member(attrs[LOCKMOD_A_SCHED], LOCKMOD_SCHED_CPU);
	record->values[LOCKMOD_A_HOLDER_RUN_STATE] = member(attrs[LOCKMOD_A_HOLDER_SCHED],
							    LOCKMOD_SCHED_RUN_STATE);
	record->task.tid = member(part(attrs, LOCKMOD_A_TASK, LOCKMOD_A_THREAD_REF, LOCKMOD_A_TASK),
				  LOCKMOD_TASK_TID);
	record->task.tgid = member(part(attrs, LOCKMOD_A_PROCESS, LOCKMOD_A_PROCESS_REF, LOCKMOD_A_PROCESS),
				   LOCKMOD_TASK_TGID);
	record->holder.tid = member(part(attrs, LOCKMOD_A_HOLDER, LOCKMOD_A_HOLDER_REF, LOCKMOD_A_TASK),
				    LOCKMOD_TASK_TID);
	record->holder.tgid = member(part(attrs, LOCKMOD_A_HOLDER_PROCESS, LOCKMOD_A_HOLDER_PROCESS_REF,
					  LOCKMOD_A_PROCESS), LOCKMOD_TASK_TGID);
	record->frames = frames(part(attrs, LOCKMOD_A_FRAMES, LOCKMOD_A_STACK_REF, LOCKMOD_A_FRAMES));
	record->holder_frames = frames(part(attrs, LOCKMOD_A_HOLDER_FRAMES, LOCKMOD_A_HOLDER_STACK_REF,
					    LOCKMOD_A_FRAMES));
	record->holder_site = frames(attrs[LOCKMOD_A_HOLDER_SITE]);

	parse(names, object ? payload(object) : NULL, payload_size(object));
	record->object.class = string(names[LOCKMOD_OBJECT_CLASS]);
	record->object.path = string(names[LOCKMOD_OBJECT_PATH]);
	record->object.device = string(names[LOCKMOD_OBJECT_DEVICE]);
	record->object.cgroup = string(names[LOCKMOD_OBJECT_CGROUP]);
	record->object.server = string(names[LOCKMOD_OBJECT_SERVER]);
	record->object.fs_dev = integer(names[LOCKMOD_OBJECT_FS_DEV]);
	record->object.cgroup_id = integer(names[LOCKMOD_OBJECT_CGROUP_ID]);
	record->next = records;
	records = record;
}

static void take(const struct nlmsghdr *message)
{
	const struct genlmsghdr *header = NLMSG_DATA(message);
	size_t size = NLMSG_PAYLOAD(message, GENL_HDRLEN);
	const struct nlattr *attrs[NR_ATTRS];

	parse(attrs, memcpy(malloc(size), header + 1, size), size);
	switch (header->cmd) {
	case LOCKMOD_REC_SYMBOL:
		define(&symbols, attrs, LOCKMOD_A_ID);
		break;
	case LOCKMOD_REC_STACK:
	case LOCKMOD_REC_THREAD:
	case LOCKMOD_REC_PROCESS:
	case LOCKMOD_REC_OBJECT:
		define(&parts, attrs, LOCKMOD_A_REF);
		break;
	case LOCKMOD_REC_ROW:
	case LOCKMOD_REC_SLEEP:
	case LOCKMOD_REC_BLOCKED:
	case LOCKMOD_REC_RUNNING:
		add_record(header->cmd, attrs);
		break;
	}
}

struct record *read_records(void)
{
	struct request request = read_request(LOCKMOD_READ_DRAIN | LOCKMOD_READ_WINDOWS |
					      LOCKMOD_READ_SLEEP_ROWS | LOCKMOD_READ_SLEEPS |
					      LOCKMOD_READ_BLOCKED | LOCKMOD_READ_BLOCKERS);

	records = NULL;
	if (receive_each(send_request(&request), take).error)
		errx(1, "the module refused to be read");
	return records;
}
