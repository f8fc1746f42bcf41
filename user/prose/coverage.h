/* SPDX-License-Identifier: GPL-2.0 */
/* Says which time a report covers, and which it does not. */
#ifndef LOCKMOD_PROSE_COVERAGE_H
#define LOCKMOD_PROSE_COVERAGE_H

#include "report/coverage.h"

/* "1.80 h was not recorded, from ... to ...", or NULL if the record is whole. */
const char *gaps_sentence(struct arena *arena, const struct coverage *coverage);

/* "Covers 5.00 s from ... on db1", then @scope, a full stop and any gaps_sentence(). */
const char *coverage_sentence(struct arena *arena, const struct coverage *coverage,
			      const char *scope);

#endif
