// SPDX-License-Identifier: GPL-2.0
#include "format/format.h"

const struct format *const formats[] = {
	&text_format,
	&csv_format,
	&json_format,
	&html_format,
	&folded_format,
	&pprof_format,
	&prometheus_format,
	NULL
};
