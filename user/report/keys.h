/* SPDX-License-Identifier: GPL-2.0 */
/* Each key of a view: how it tells rows apart, what a group keeps of it, and how that shows. */
#ifndef LOCKMOD_KEYS_H
#define LOCKMOD_KEYS_H

#include "report/groups.h"
#include "util/json_writer.h"

#define WORDS_PER_KEY	6
#define MAX_CELLS	(3 * MAX_COLUMNS)

/* A row, on its way into one column of a group. */
struct key_input {
	const struct view *view;
	struct groups *groups;
	const struct subject *subject;
	uint64_t time;

	/* The column, and the side of the row that it is about. */
	const struct key_info *key;
	enum role role;
	const struct task *thread, *leader;
	const struct process *process;

	size_t nr_words;
	uint64_t words[1 + MAX_COLUMNS * WORDS_PER_KEY];
};

struct cell {
	const char *header;
	const char *text;		/* raw bytes */
	const char *remark;		/* to follow it for a person to read; may be empty */
	int width;			/* for aligning it to the right; 0 for a name */
};

struct cells {
	struct cell cell[MAX_CELLS];
	size_t nr;
};

/* One column of a group, on its way out. */
struct key_output {
	struct arena *arena;
	const struct view *view;
	const struct group *group;
	const struct key_info *key;
	enum role role;
	const struct party *party;
	const char *name;		/* see column_name() */
	const char *side;		/* its prefix */
	bool plain;
};

struct key_info {
	const char *name;
	enum role role;			/* whose it is, unless the column says */
	unsigned int dimensions;	/* what it needs of a waiter; a holder is one dimension */
	bool sided;			/* a column may say */
	bool in_other;			/* every row has it, and so an (other) group too */
	bool no_diff;			/* nothing of it outlasts a boot */
	int width;			/* of its cell */

	/* Adds up to WORDS_PER_KEY words, which are equal for the rows of one group. */
	void (*identify)(struct key_input *in);
	size_t member;			/* for identify(): an offset in struct subject */
	/* Copies what is shown, unless every group has it. */
	void (*keep)(const struct key_input *in, struct group *group, struct party *party);
	/* Raw bytes, or NULL if it is not known. */
	const char *(*text)(const struct key_output *out);

	/* Where one of these is NULL or returns NULL, the text serves. */
	void (*cells)(const struct key_output *out, struct cells *cells);
	void (*json)(const struct key_output *out, struct json_writer *json);
	const char *(*label)(const struct key_output *out);
	const char *(*diff_name)(const struct key_output *out);
};

extern const struct key_info keys[NR_KEYS];

/* The key's text, or what stands for it in a group that does not have it. */
const char *key_text(const struct key_output *out);

struct cell *cells_add(struct cells *cells, const char *header, int width, const char *text);

/*
 * The cells depend only on the view, and a NULL @group gives their headers. With
 * @plain there are no remarks, and a lock's type has a cell of its own.
 */
void cells_of(struct cells *cells, struct arena *arena, const struct view *view,
	      const struct group *group, bool plain);

/* A member or two for each column. */
void columns_json(struct json_writer *json, const struct view *view, const struct group *group);

/* The cells of one column, as a single name. */
const char *column_label(struct arena *arena, const struct view *view, struct view_column column,
			 const struct group *group);

/* Likewise, but the same from one boot or build to the next. */
const char *column_diff_name(struct arena *arena, const struct view *view,
			     struct view_column column, const struct group *group);

/* The stack that @column shows of @group, or NULL. */
const struct stack *column_stack(const struct view *view, struct view_column column,
				 const struct group *group);

/* own_mark() for the group's lock. One without a symbol is known by its caller. */
const char *group_lock_mark(const struct group *group);

#endif
