// SPDX-License-Identifier: GPL-2.0

#include "model/intern.h"
#include "symbols/annotate.h"
#include "symbols/error.h"
#include "util/msg.h"

int annotator_init(struct annotator *annotator, const struct symbol_options *options, char *error)
{
	return search_init(&annotator->search, options, error);
}

void annotator_uninit(struct annotator *annotator)
{
	map_for_each(entry, &annotator->objects)
		debuginfo_close(entry->value);
	map_free(&annotator->objects);
	search_uninit(&annotator->search);
}

static void note_missing(struct annotator *annotator, const struct wanted *wanted)
{
	const char *name = wanted->module ?: "vmlinux", *release = wanted->release;

	note("no source lines for %s: no debug file has build id %s%s%s", name, wanted->build_id,
	     wanted->near_miss[0] ? "; " : "", wanted->near_miss);
	if (!annotator->advised)
		note("a distribution's are in linux-image-%s-dbg (Debian), linux-image-%s-dbgsym (Ubuntu) or kernel-debuginfo (Fedora, RHEL); for others, give --debug-dir",
		     release, release);
	annotator->advised = true;
}

static struct debuginfo *load(struct annotator *annotator, struct wanted *wanted,
			      const struct image *given)
{
	const char *name = wanted->module ?: "vmlinux";
	char error[SYMBOLS_ERROR_SIZE];
	struct image *found = NULL;
	struct debuginfo *info;

	if (!given || !given->has_dwarf) {
		if (!wanted->build_id[0]) {
			note("no source lines for %s: the capture does not have its build id", name);
			return NULL;
		}
		found = search_find(&annotator->search, wanted);
		if (!found) {
			note_missing(annotator, wanted);
			return NULL;
		}
	}
	info = debuginfo_open(found ?: given, error);
	if (!info)
		note("no source lines for %s: %s", name, error);
	image_close(found);
	return info;
}

static struct debuginfo *debuginfo_of(struct annotator *annotator, const struct origin *origin,
				      const struct image *vmlinux, const struct symbol *frame)
{
	const char *build_id = (frame->module ? frame->build_id : origin->build_id) ?: "";
	const struct image *given = frame->module ? NULL : vmlinux;
	const void *key[] = { string_intern(frame->module), string_intern(build_id), given };
	size_t nr = annotator->objects.nr;
	struct map_entry *entry = map_entry(&annotator->objects, key, sizeof(key));

	if (annotator->objects.nr > nr) {
		struct wanted wanted = {
			.module = frame->module,
			.build_id = build_id,
			.release = origin->release,
		};

		entry->value = load(annotator, &wanted, given);
	}
	return entry->value;
}

void annotate(struct annotator *annotator, const struct origin *origin,
	      const struct image *vmlinux, struct symbol *frame)
{
	const struct table_symbol *function;
	const struct table *table;
	struct debuginfo *info;
	uint64_t slide;
	bool has_slide;
	size_t nr;

	if (!frame->name || frame->nr_lines || (frame->unloaded && !frame->module))
		return;
	info = debuginfo_of(annotator, origin, vmlinux, frame);
	if (!info)
		return;
	table = debuginfo_table(info);
	has_slide = !frame->module && table_slide(table, origin->anchors, &slide) == SLIDE_FOUND;
	function = table_by_frame(table, frame, has_slide ? &slide : NULL);
	if (!function)
		return;

	/* A return address is already past its call, and may be on the next line. */
	nr = debuginfo_lines(info, function->address + sub_sat(frame->offset, 1), annotator->lines);
	if (nr && !annotator->lines[nr - 1].function)
		annotator->lines[nr - 1].function = frame->name;
	frame->lines = annotator->lines;
	frame->nr_lines = nr;
}
