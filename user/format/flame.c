// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "format/format.h"
#include "model/label.h"
#include "model/names.h"
#include "report/keys.h"
#include "util/escape.h"

struct builder {
	struct flame *flame;
	struct arena arena;
	uint32_t *path;
	size_t length;
};

void flame_shape(struct view *view)
{
	view_add_key(view, KEY_STACK);
	view->with_waiters = false;
}

static void push_name(struct builder *builder, const char *name)
{
	struct flame *flame = builder->flame;
	size_t number = map_number(&flame->by_name, name, strlen(name) + 1);

	if (number > flame->nr_names)
		*array_push(flame->names, flame->nr_names) = flame->by_name.last->key;
	*array_push(builder->path, builder->length) = number - 1;
}

/* The function, and then those that are inlined in it, outermost first. */
static void push_frame(struct builder *builder, const struct symbol *frame)
{
	const char *name = function_label(&builder->arena, frame);

	push_name(builder, frame->module ? arena_printf(&builder->arena, "%s [%s]", name, frame->module) : name);
	for (size_t i = sub_sat(frame->nr_lines, 1); i--;)
		push_name(builder, frame->lines[i].function ?: "(unknown)");
}

static void trace_path(struct builder *builder, const struct view *view, const struct group *group)
{
	const struct view_column caller = { KEY_STACK };
	struct arena *arena = &builder->arena;

	builder->length = 0;
	for (size_t i = 0; !group->other && i < view->nr_columns; i++)
		if (view->columns[i].role ||
		    (view->columns[i].key != KEY_TYPE && view->columns[i].key != KEY_STACK))
			push_name(builder, column_label(arena, view, view->columns[i], group));
	if (!group->party->stack)
		push_name(builder, column_label(arena, view, caller, group));
	for (size_t i = group->party->stack ? group->party->stack->nr : 0; i--;)
		push_frame(builder, group->party->stack->frames[i]);
	push_name(builder, arena_printf(arena, "[%s]", type_name(group->type)));
	arena_reset(arena);
}

void flame_build(struct flame *flame, const struct report *report, size_t nr)
{
	struct builder builder = { flame };

	*flame = (struct flame){};
	pointers_for_each(group, report->groups.all, nr) {
		struct map_entry *entry;
		struct flame_path *path;

		trace_path(&builder, &report->view, group);
		entry = map_entry(&flame->by_path, builder.path, builder.length * sizeof(uint32_t));
		path = entry->value;
		if (!path) {
			path = arena_alloc(&flame->by_path.arena, sizeof(*path));
			path->names = (const uint32_t *)entry->key;
			path->nr = builder.length;
			entry->value = path;
			*array_push(flame->paths, flame->nr_paths) = path;
		}
		path->count = add_sat(path->count, group->stats.count);
		path->time = add_sat(path->time, group->stats.time);
	}
	free(builder.path);
	arena_free(&builder.arena);
}

void flame_free(struct flame *flame)
{
	free(flame->names);
	free(flame->paths);
	map_free(&flame->by_name);
	map_free(&flame->by_path);
}

/* Folded stacks, the input of flamegraph.pl, in nanoseconds. */
static void folded_contention(struct printer *printer, const struct report *report)
{
	struct flame flame;

	flame_build(&flame, report, printer_limit(printer, report->groups.nr));
	pointers_for_each(path, flame.paths, flame.nr_paths) {
		for (size_t i = 0; i < path->nr; i++) {
			put_escaped(printer->out, flame.names[path->names[i]], ";");
			putc(i + 1 < path->nr ? ';' : ' ', printer->out);
		}
		fprintf(printer->out, "%" PRIu64 "\n", path->time);
	}
	flame_free(&flame);
}

const struct format folded_format = {
	.name = "folded",
	.traits = FORMAT_NO_NOTES | FORMAT_FOR_TOOLS,
	.shape = flame_shape,
	.contention = folded_contention,
};
