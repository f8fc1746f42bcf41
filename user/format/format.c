// SPDX-License-Identifier: GPL-2.0
#include "format/format.h"
#include "util/msg.h"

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

void printer_add_field(struct printer *printer, enum field_id field)
{
	for (size_t i = 0; i < printer->nr_fields; i++)
		if (printer->fields[i] == field)
			return;
	printer->fields[printer->nr_fields++] = field;
}

void printer_note(const char *sentence)
{
	if (sentence)
		note("%s", sentence);
}
