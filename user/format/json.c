// SPDX-License-Identifier: GPL-2.0
/* The JSON output, a promised interface: see docs/json.md before changing it. */
#include "format/json.h"
#include "model/names.h"

#define JSON_SCHEMA 1

static void put_origin(struct json_writer *json, const struct origin *origin)
{
	jw_string(json, "host", origin->host);
	jw_string(json, "boot_id", origin->boot_id);
	jw_string(json, "release", origin->release);
	jw_string(json, "arch", origin->arch);
	jw_bool(json, "addresses_hidden", origin->hidden);
	jw_bool(json, "redacted", origin->redacted);
	jw_number(json, "sample_hz", origin->sample_hz);
	jw_number(json, "detail_hz", origin->detail_hz);
	jw_number(json, "stall_min_ns", origin->stall_min);
	jw_number(json, "sleep_min_ns", origin->sleep_min);
	jw_open(json, "blind_spots", '[');
	for (int i = 0; i < NR_BLIND_SPOTS; i++)
		if (origin->blind_spots & BIT(i))
			jw_string(json, NULL, blind_spot_name(i));
	jw_close(json, ']');
}

void json_sources(struct json_writer *json, const struct coverage *coverage)
{
	jw_for_each(json, "sources", i, coverage->nr_origins)
		put_origin(json, coverage->origins[i]);
}

struct json_writer json_begin(struct printer *printer, const char *kind,
			      const struct coverage *coverage)
{
	struct json_writer json = { printer->out, &printer->scratch };

	jw_open(&json, NULL, '{');
	jw_number(&json, "schema", JSON_SCHEMA);
	jw_string(&json, "report", kind);
	if (coverage)
		json_sources(&json, coverage);
	return json;
}

void json_end(struct json_writer *json)
{
	jw_close(json, '}');
	buffer_putc(&json->text, '\n');
	fwrite(json->text.data, 1, json->text.len, json->out);
	buffer_free(&json->text);
}
