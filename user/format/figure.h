/* SPDX-License-Identifier: GPL-2.0 */
/* The results of report_figure(), short enough for a narrow column. */
#ifndef LOCKMOD_FIGURE_H
#define LOCKMOD_FIGURE_H

#include "report/view.h"

/* "1.55 ms", "340", "0.25", "12.5%". @value must not be negative. */
const char *figure_text(struct arena *arena, enum field_id field, double value);

#endif
