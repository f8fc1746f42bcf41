/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The names of enum values in captures and JSON. They never change.
 *
 * Each *_name() gives "unknown" for a value out of range, and each *_parse() gives
 * the value, or -1.
 */
#ifndef LOCKMOD_NAMES_H
#define LOCKMOD_NAMES_H

#include "model/model.h"

#define NR_BLIND_SPOTS 3

/* As in perf's type column: "rwsem:R". */
const char *type_name(enum lockmod_type type);
int type_parse(const char *name);

/* The lock itself, however it was taken: "rwsem". */
const char *type_family(enum lockmod_type type);

/* Returns a bit for each type that @name covers, in any spelling that perf documents. */
unsigned int type_mask_parse(const char *name);

const char *row_kind_name(enum lockmod_row_kind kind);
int row_kind_parse(const char *name);

const char *reason_name(enum lockmod_reason reason);
int reason_parse(const char *name);

const char *evidence_name(enum lockmod_evidence evidence);
int evidence_parse(const char *name);

const char *run_state_name(enum lockmod_run_state state);
int run_state_parse(const char *name);

const char *counter_name(enum lockmod_counter counter);

/* The value is one BLIND_* bit. */
const char *blind_spot_name(enum blind_spot spot);
int blind_spot_parse(const char *name);
/* A sentence about it, which may change. */
const char *blind_spot_text(enum blind_spot spot);

#endif
