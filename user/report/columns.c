// SPDX-License-Identifier: GPL-2.0
/* The columns of a group as cells, JSON and names, by way of the table of keys. */
#include <stdio.h>
#include <string.h>

#include "model/names.h"
#include "report/keys.h"

const char *column_name(struct view_column column)
{
	char name[32];

	snprintf(name, sizeof(name), "%s%s", role_prefixes[column.role], keys[column.key].name);
	return string_intern(name);
}

enum role column_role(const struct view *view, struct view_column column)
{
	return column.role ?: keys[column.key].role ?: view_measure(view)->role;
}

unsigned int view_dimensions(const struct view *view)
{
	unsigned int dimensions = 0;

	for (size_t i = 0; i < view->nr_columns; i++) {
		struct view_column column = view->columns[i];

		if (column_role(view, column) == ROLE_HOLDER && !keys[column.key].in_other)
			dimensions |= LOCKMOD_DIM_HOLDER;
		else
			dimensions |= keys[column.key].dimensions;
	}
	return dimensions;
}

bool view_shows_frames(const struct view *view, const struct origin *origin, enum role role)
{
	for (size_t i = 0; i < view->nr_columns; i++)
		if (view->columns[i].key == KEY_STACK && column_role(view, view->columns[i]) == role)
			return view_depth(view, origin) != 1;
	return false;
}

static struct key_output output(struct arena *arena, const struct view *view,
				struct view_column column, const struct group *group)
{
	enum role role = column_role(view, column);

	return (struct key_output){
		arena, view, group, &keys[column.key], role, group_party(group, role),
		column_name(column), role_prefixes[column.role],
	};
}

static void text_cell(const struct key_output *out, struct cells *cells)
{
	const char *header = out->key->name;
	int width = out->key->width;

	/* Beside a holder, it would pass for the holder's. CSV's headers are promised. */
	if (out->role == ROLE_WAITER && view_is_of_holders(out->view) && !out->plain && !*out->side &&
	    !(out->key->dimensions & LOCKMOD_DIM_DISK))
		header = arena_printf(out->arena, "waiter's %s", header);
	cells_add(cells, header, width ? max_u64(width, strlen(header)) : 0, key_text(out));
}

static void add_column(const struct key_output *out, struct cells *cells)
{
	struct cell *cell = &cells->cell[cells->nr];

	(out->key->cells ?: text_cell)(out, cells);
	for (; *out->side && cell < cells->cell + cells->nr; cell++) {
		cell->header = arena_printf(out->arena, "%s%s", out->side, cell->header);
		if (cell->width)
			cell->width = max_u64(cell->width, strlen(cell->header));
	}
}

void cells_of(struct cells *cells, struct arena *arena, const struct view *view,
	      const struct group *group, bool plain)
{
	static const struct group blank;

	cells->nr = 0;
	for (size_t i = 0; i < view->nr_columns; i++) {
		struct key_output out = output(arena, view, view->columns[i], group ?: &blank);

		out.plain = plain;
		add_column(&out, cells);
	}
	if (group && group->other && !plain && !view_has_key(view, KEY_TYPE) &&
	    !view_has_key(view, KEY_LOCK))
		cells->cell[cells->nr - 1].remark =
			arena_printf(arena, " (%s)", type_family(group->type));
	for (size_t i = 0; !group && i < cells->nr; i++) {
		cells->cell[i].text = cells->cell[i].header;
		cells->cell[i].remark = "";
	}
}

void columns_json(struct json_writer *json, const struct view *view, const struct group *group)
{
	for (size_t i = 0; i < view->nr_columns; i++) {
		struct key_output out = output(json->arena, view, view->columns[i], group);

		if (out.key->json)
			out.key->json(&out, json);
		else
			jw_string(json, out.name,
				  group->other && !out.key->in_other ? NULL : out.key->text(&out));
	}
}

const struct stack *column_stack(const struct view *view, struct view_column column,
				 const struct group *group)
{
	return column.key == KEY_STACK ? group_party(group, column_role(view, column))->stack : NULL;
}

const char *column_label(struct arena *arena, const struct view *view, struct view_column column,
			 const struct group *group)
{
	struct key_output out = output(arena, view, column, group);

	return (out.key->label ?: key_text)(&out) ?: key_text(&out);
}

const char *column_diff_name(struct arena *arena, const struct view *view,
			     struct view_column column, const struct group *group)
{
	struct key_output out = output(arena, view, column, group);

	return (out.key->diff_name ?: key_text)(&out) ?: key_text(&out);
}
