// SPDX-License-Identifier: GPL-2.0
#include "model/label.h"
#include "model/names.h"
#include "model/workload.h"

void json_frame(struct json_writer *json, const char *name, const struct symbol *frame)
{
	if (!jw_object_or_null(json, name, frame))
		return;
	jw_string(json, "function", frame->name);
	jw_number(json, "offset", frame->offset);
	jw_string(json, "module", frame->module);
	jw_hex(json, "address", frame->address);
	if (frame->unloaded)
		jw_bool(json, "unloaded", true);
	if (frame->not_sampled)
		jw_bool(json, "not_sampled", true);
	if (frame->nr_lines) {
		jw_for_each(json, "source", i, frame->nr_lines) {
			jw_string(json, "function", frame->lines[i].function);
			jw_string(json, "file", frame->lines[i].file);
			jw_number(json, "line", frame->lines[i].line);
		}
	}
	jw_close(json, '}');
}

void json_frames(struct json_writer *json, const char *name, const struct stack *stack)
{
	jw_open(json, name, '[');
	for (size_t i = 0; stack && i < stack->nr; i++)
		json_frame(json, NULL, stack->frames[i]);
	jw_close(json, ']');
}

void json_task(struct json_writer *json, const char *name, const struct task *task, bool thread)
{
	if (!jw_object_or_null(json, name, task))
		return;
	jw_number(json, "pid", task->tgid);
	if (thread)
		jw_number(json, "tid", task->tid);
	jw_string(json, "comm", task->comm);
	if (jw_object_or_null(json, "namespace", task->pid_ns)) {
		jw_number(json, "inode", task->pid_ns);
		jw_number(json, "pid", task->ns_tgid);
		if (thread)
			jw_number(json, "tid", task->ns_tid);
		jw_close(json, '}');
	}
	jw_close(json, '}');
}

static void put_object(struct json_writer *json, const struct lock_object *object)
{
	if (!jw_object_or_null(json, "object", object))
		return;
	jw_hex(json, "id", object->id);
	jw_string(json, "path", object->path);
	jw_string(json, "fs_type", object->fs_type);
	jw_string(json, "device", object->device);
	jw_number_or_null(json, "inode", object->inode, object->inode);
	jw_bool(json, "frozen", object->frozen);
	jw_number_or_null(json, "pid", object->tgid, object->tgid);
	jw_string(json, "comm", *object->comm ? object->comm : NULL);
	jw_string(json, "cgroup", object->cgroup);
	jw_close(json, '}');
}

void json_lock(struct json_writer *json, const struct lock *lock, enum lockmod_type type)
{
	if (!jw_object_or_null(json, "lock", lock))
		return;
	jw_hex(json, "id", lock->id);
	jw_hex(json, "address", lock->address);
	jw_string(json, "name", lock_name(json->arena, lock));
	jw_string(json, "module", lock->symbol ? lock->symbol->module : NULL);
	jw_string(json, "family", type_family(type));
	put_object(json, lock->object);
	jw_close(json, '}');
}

void json_workload(struct json_writer *json, const char *name, const struct process *process)
{
	struct workload workload = workload_of(process);

	if (!jw_object_or_null(json, name, workload.names[workload.kind]))
		return;
	jw_string(json, "name", workload.names[workload.kind]);
	for (int kind = 0; kind < NR_WORKLOAD_KINDS; kind++)
		jw_string(json, workload_kind_name(kind), workload.names[kind]);
	jw_close(json, '}');
}
