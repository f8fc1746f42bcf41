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

void printer_add_field(struct printer *printer, enum field field)
{
	for (size_t i = 0; i < printer->nr_fields; i++)
		if (printer->fields[i] == field)
			return;
	printer->fields[printer->nr_fields++] = field;
}
