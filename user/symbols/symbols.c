// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "model/source.h"
#include "symbols/search.h"

/* A file that the user gave to name the kernel's addresses. */
struct name_file {
	const char *path;
	struct table table;
	bool placed;		/* slide holds for the present origin */
	uint64_t slide;
};

struct symbolizer {
	struct rewriter rewriter;
	struct name_file vmlinux, kallsyms;
	Elf *image;		/* of vmlinux */
	bool same_build;	/* as the present origin */
	const struct origin *checked;
	bool noted_hidden;
	bool wants_lines;
	struct search search;
};

static struct symbolizer *symbolizer_of(struct rewriter *rewriter)
{
	return container_of(rewriter, struct symbolizer, rewriter);
}

static Elf *read_vmlinux(const char *path, struct table *table, char *error)
{
	Elf *image = image_open(path, error);

	if (!image)
		return NULL;
	elf_read_symbols(image, table);
	if (table->nr)
		return image;
	symbols_fail(error, "%s has no symbol table: it is stripped or damaged", path);
	elf_end(image);
	return NULL;
}

static int place(struct name_file *file, const struct origin *origin, char *error)
{
	file->placed = false;
	if (!file->path || origin->hidden)
		return 0;
	switch (table_slide(&file->table, origin->anchors, &file->slide)) {
	case SLIDE_TOO_FEW_ANCHORS:
		return symbols_fail(error, "%s cannot be matched to the kernel %s: it and the capture share fewer than two anchor symbols",
				    file->path, origin->release);
	case SLIDE_DISAGREES:
		return symbols_fail(error, "%s is not from the kernel %s: its symbols are laid out differently",
				    file->path, origin->release);
	default:
		file->placed = true;
		return 0;
	}
}

static int check_origin(struct rewriter *rewriter, struct origin *origin)
{
	struct symbolizer *symbolizer = symbolizer_of(rewriter);
	const char *build_id = image_build_id(symbolizer->image);
	char *error = rewriter->stage.source.error;

	if (symbolizer->checked == rewriter->origin)
		return 0;
	symbolizer->checked = rewriter->origin;
	symbolizer->same_build = build_id && origin->build_id[0];
	if (symbolizer->same_build && strcmp(build_id, origin->build_id))
		return symbols_fail(error, "%s has build id %s, but the kernel %s has %s",
				    symbolizer->vmlinux.path, build_id, origin->release,
				    origin->build_id);
	if (place(&symbolizer->vmlinux, origin, error) ||
	    place(&symbolizer->kallsyms, origin, error))
		return -1;

	if (origin->hidden && !symbolizer->noted_hidden &&
	    (symbolizer->kallsyms.path || (symbolizer->vmlinux.path && !symbolizer->wants_lines))) {
		note("addresses are hidden, so names come from the kernel and not from %s",
		     symbolizer->kallsyms.path ?: symbolizer->vmlinux.path);
		symbolizer->noted_hidden = true;
	}
	return 0;
}

static bool name_from(const struct name_file *file, bool is_code, struct symbol *symbol)
{
	uint64_t address = symbol->address - file->slide;
	/* A call can be a function's last instruction; an interrupt can come before its first. */
	bool after_call = is_code && (symbol->offset || !symbol->name);
	const struct table_symbol *found;

	if (!file->placed)
		return false;
	found = table_by_address(&file->table, address - after_call, symbol->name);
	if (!found || found->is_code != is_code)
		return false;
	if (!symbol->name || strcmp(symbol->name, found->name) ||
	    symbol->offset != address - found->address) {
		symbol->name = found->name;
		symbol->offset = address - found->address;
		symbol->size = found->size;
	}
	return true;
}

/* A file cannot say which module was at an address at the time, so those keep their names. */
static bool name_address(const struct symbolizer *symbolizer, bool is_code, struct symbol *symbol)
{
	if (!symbol->address || symbol->module || symbol->unloaded)
		return false;
	/* Of the two, only ELF has exact sizes. */
	return name_from(symbolizer->image ? &symbolizer->vmlinux : &symbolizer->kallsyms, is_code,
			 symbol);
}

static void name_frame(struct rewriter *rewriter, struct symbol *frame)
{
	struct symbolizer *symbolizer = symbolizer_of(rewriter);
	bool trusted = symbolizer->same_build || symbolizer->vmlinux.placed;
	struct debuginfo *info;

	name_address(symbolizer, true, frame);
	if (!symbolizer->wants_lines || !frame->name || frame->nr_lines ||
	    (frame->unloaded && !frame->module))
		return;
	info = search_debuginfo(&symbolizer->search, rewriter->origin,
				trusted ? symbolizer->image : NULL, frame);
	if (info)
		debuginfo_annotate(info, rewriter->origin, frame);
}

static void name_lock(struct rewriter *rewriter, struct subject *subject)
{
	struct lock *lock = (struct lock *)subject->lock;
	struct symbol symbol = lock && lock->symbol ? *lock->symbol : (struct symbol){};

	if (lock && lock->address)
		symbol.address = lock->address;
	if (name_address(symbolizer_of(rewriter), false, &symbol))
		lock->symbol = symbol_intern(&symbol);
}

static void symbolizer_free(struct rewriter *rewriter)
{
	struct symbolizer *symbolizer = symbolizer_of(rewriter);

	search_uninit(&symbolizer->search);
	elf_end(symbolizer->image);
	table_free(&symbolizer->vmlinux.table);
	table_free(&symbolizer->kallsyms.table);
}

struct source *symbols_source(struct source *source, const struct symbol_options *options)
{
	static const struct rewrite_ops ops = {
		.origin = check_origin,
		.frame = name_frame,
		.subject = name_lock,
		.free = symbolizer_free,
	};
	struct symbolizer *symbolizer;

	if (!options->kallsyms && !options->vmlinux && !options->source)
		return source;
	symbolizer = rewriter_new(sizeof(*symbolizer), source, &ops);
	source = &symbolizer->rewriter.stage.source;
	symbolizer->wants_lines = options->source;
	symbolizer->kallsyms.path = options->kallsyms;
	symbolizer->vmlinux.path = options->vmlinux;
	if (options->source)
		search_init(&symbolizer->search, options, source->error);
	if (options->kallsyms && !*source->error)
		kallsyms_read(options->kallsyms, &symbolizer->kallsyms.table, NULL, source->error);
	if (options->vmlinux && !*source->error)
		symbolizer->image = read_vmlinux(options->vmlinux, &symbolizer->vmlinux.table,
						 source->error);
	return source;
}

static int vmlinux_has(const char *path, const char *name, char *error)
{
	struct table table __cleanup(table_free) = {};
	Elf *image = read_vmlinux(path, &table, error);

	elf_end(image);
	return image ? !!table_by_name(&table, name) : -1;
}

bool symbols_exists(const struct symbol_options *options, const char *name)
{
	char error[SYMBOLS_ERROR_SIZE];
	int found = 0;

	if (options->vmlinux)
		found = vmlinux_has(options->vmlinux, name, error);
	if (!found && (options->kallsyms || !options->vmlinux))
		found = kallsyms_has(options->kallsyms ?: "/proc/kallsyms", name, error);
	if (found < 0)
		note("%s", error);
	return found > 0;
}
