// SPDX-License-Identifier: GPL-2.0
#include "format/csv.h"
#include "format/json.h"
#include "format/text.h"

const struct format text_format = {
	.name = "text",
	.contention = text_contention,
	.waiters = text_waiters,
	.stalls = text_stalls,
	.event = text_event,
	.why = text_why,
	.incident = text_incident,
};

const struct format csv_format = {
	.name = "csv",
	.traits = FORMAT_FOR_TOOLS,
	.contention = csv_contention,
	.waiters = csv_waiters,
	.stalls = csv_stalls,
	.event = csv_event,
};

const struct format json_format = {
	.name = "json",
	.contention = json_contention,
	.waiters = json_waiters,
	.stalls = json_stalls,
	.event = json_event,
	.why = json_why,
	.incident = json_incident,
};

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
