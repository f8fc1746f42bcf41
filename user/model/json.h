/* SPDX-License-Identifier: GPL-2.0 */
/* The model's objects in JSON output, a promised interface: see docs/json.md. */
#ifndef LOCKMOD_MODEL_JSON_H
#define LOCKMOD_MODEL_JSON_H

#include "model/model.h"
#include "util/json_writer.h"

/* Each takes NULL. A process has no tid, unlike a @thread. */
void json_frame(struct json_writer *json, const char *name, const struct symbol *frame);
void json_frames(struct json_writer *json, const char *name, const struct stack *stack);
void json_task(struct json_writer *json, const char *name, const struct task *task, bool thread);
void json_lock(struct json_writer *json, const struct lock *lock, enum lockmod_type type);

#endif
