/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The names of enum values in captures and JSON. They never change.
 *
 * Each *_name() gives "unknown" for a value out of range.
 */
#ifndef LOCKMOD_NAMES_H
#define LOCKMOD_NAMES_H

#include "model/model.h"

#define NR_BLIND_SPOTS 3
#define NR_PROBES 3

/* As in perf's type column: "rwsem:R". */
const char *type_name(unsigned int type);

/* The lock itself, however it was taken: "rwsem". */
const char *type_family(enum lockmod_type type);

/* Returns a bit for each type that @name covers, in any spelling that perf documents. */
unsigned int type_mask_parse(const char *name);

const char *row_kind_name(unsigned int kind);
const char *reason_name(unsigned int reason);
const char *evidence_name(unsigned int evidence);
const char *run_state_name(unsigned int state);
const char *counter_name(enum lockmod_counter counter);
const char *sleep_kind_name(unsigned int kind);
const char *fact_kind_name(unsigned int kind);

/* By the number of the LOCKMOD_PROBE_* bit. */
const char *probe_name(unsigned int bit);

/* By the number of the BLIND_* bit. */
const char *blind_spot_name(unsigned int bit);
/* A sentence about one, which may change. */
const char *blind_spot_text(enum blind_spot spot);

#endif
