/* SPDX-License-Identifier: GPL-2.0 */
/* What things are called in a report. The results are raw bytes, constant or in the arena. */
#ifndef LOCKMOD_LABEL_H
#define LOCKMOD_LABEL_H

#include "model/model.h"
#include "util/json_writer.h"

/* "pipe_read+0x57", an address, or "(unknown)" */
const char *symbol_label(struct arena *arena, const struct symbol *symbol);

/* Likewise, without the offset. */
const char *function_label(struct arena *arena, const struct symbol *symbol);

/* Likewise, without an address or a suffix such as .isra.0 */
const char *base_name(struct arena *arena, const struct symbol *symbol);

/* "fs/pipe.c:262" for the line in the frame's own function, or "". */
const char *source_label(struct arena *arena, const struct symbol *frame);

/* " [lockmod's own]" for the module's functions and locks, or "". @symbol may be NULL. */
const char *own_mark(const struct symbol *symbol);

/* Whether it is lockmod's reader. Any task can take that name, so the module must vouch for it. */
bool task_is_own(const struct task *task);

/* The first frame of a trimmed stack, or "(no stack)" */
const char *caller_label(struct arena *arena, const struct stack *stack);

/* The classes that a lock can have, from 0 on; NULL after the last. */
const char *lock_class_name(size_t i);

/* "mmap_lock", "tasklist_lock", "some_struct+0x40", or NULL */
const char *lock_name(struct arena *arena, const struct lock *lock);

/* " of /spool/queue.db (ext4, dm-0, inode 131)", " of postgres (pid 812)", or "" */
const char *object_phrase(struct arena *arena, const struct lock *lock);

/* "filesystem dm-0 is frozen", or NULL */
const char *frozen_label(struct arena *arena, const struct lock *lock);

/* The address, or the opaque id where addresses are hidden. */
static inline uint64_t lock_number(const struct lock *lock)
{
	return lock->address ?: lock->id;
}

/* "mmap_lock of postgres (pid 812)", "rtnl_mutex (mutex)", "mutex ffff888004a1c300", "an unidentified mutex" */
const char *lock_label(struct arena *arena, const struct lock *lock, enum lockmod_type type);

/* "backup (pid 812)", "backup (pid 812, ns pid 7)", "worker (pid 812, tid 815)" */
const char *task_label(struct arena *arena, const struct task *task);

/* What is in those parentheses. */
const char *task_ids(struct arena *arena, const struct task *task);

/* Whether it is a workqueue's worker, and whether any kernel thread. @process may be NULL. */
bool task_is_worker(const struct task *task);
bool task_is_kernel(const struct task *task, const struct process *process);

/* "(readers)" */
const char *reason_label(enum lockmod_reason reason);

/* The path, or "cgroup:ID" */
const char *cgroup_label(struct arena *arena, const struct process *process);

/* The model's objects in JSON output, a promised interface: see docs/json.md. */

/* Each takes NULL. A process has no tid, unlike a @thread. */
void json_frame(struct json_writer *json, const char *name, const struct symbol *frame);
void json_frames(struct json_writer *json, const char *name, const struct stack *stack);
void json_workload(struct json_writer *json, const char *name, const struct process *process);
void json_task(struct json_writer *json, const char *name, const struct task *task, bool thread);
void json_lock(struct json_writer *json, const struct lock *lock, enum lockmod_type type);

#endif
