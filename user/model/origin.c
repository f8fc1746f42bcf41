// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "model/intern.h"
#include "model/subject.h"
#include "util/map.h"

static struct map origins;
static struct pins anchors;

const struct origin *origin_intern(const struct origin *origin)
{
	struct origin key;

	memset(&key, 0, sizeof(key));
	key.host = string_intern(origin->host ?: "");
	key.boot_id = string_intern(origin->boot_id ?: "");
	key.release = string_intern(origin->release ?: "");
	key.arch = string_intern(origin->arch ?: "");
	key.build_id = string_intern(origin->build_id ?: "");
	key.instance = origin->instance;
	key.counted_since = origin->counted_since;
	key.pid_ns = origin->pid_ns;
	key.stack_depth = origin->stack_depth;
	key.sample_hz = origin->sample_hz;
	key.stall_min = origin->stall_min;
	key.sleep_min = origin->sleep_min;
	key.tick = origin->tick;
	key.blamed_types = origin->blamed_types ?: owner_types();
	key.blind_spots = origin->blind_spots;
	key.hidden = origin->hidden;
	key.low_res = origin->low_res;
	key.redacted = origin->redacted;
	key.counts_left_out = origin->counts_left_out;
	key.has_command = origin->has_command;
	key.anchors = origin->anchors;
	pin(&anchors, key.anchors);
	return (const struct origin *)map_entry(&origins, &key, sizeof(key))->key;
}
