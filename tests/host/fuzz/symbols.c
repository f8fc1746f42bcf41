// SPDX-License-Identifier: GPL-2.0
/* Reads the input as ELF notes, as kallsyms and as an ELF file, and checks the look-ups. */
#include <assert.h>
#include <string.h>

#include "fuzz.h"
#include "symbols/symbols.h"
#include "symbols/table.h"

#define MAX_PROBES 64

static void probe(const struct table *table, const struct table_symbol *symbol, uint64_t slide)
{
	struct symbol frame = {
		.name = symbol->name,
		.offset = symbol->size / 2,
		.size = symbol->size,
		.address = symbol->address + symbol->size / 2 + slide,
	};
	uint64_t address = frame.address - slide;
	const struct table_symbol *found = table_by_address(table, address, symbol->name);

	assert(!found || address - found->address < found->size);
	assert(!strcmp(table_by_name(table, symbol->name)->name, symbol->name));
	found = table_by_frame(table, &frame, NULL);
	assert(!found || (found->is_code && !strcmp(found->name, symbol->name)));
	found = table_by_frame(table, &frame, &slide);
	assert(!found || !frame.address || found->address == symbol->address);
}

static void check_and_free(struct table *table)
{
	const uint64_t slide = 0x1a200000;
	struct symbol anchors[2];
	uint64_t found;

	for (size_t i = 0; i < table->nr && i < MAX_PROBES; i++)
		probe(table, &table->symbols[i], slide);
	for (size_t i = 0; table->nr && i < ARRAY_SIZE(anchors); i++) {
		const struct table_symbol *symbol = &table->symbols[i * (table->nr - 1)];

		anchors[i] =
			(struct symbol){ .name = symbol->name, .address = symbol->address + slide };
	}
	if (table->nr) {
		struct stack stack = { 2, (const struct symbol *[]){ &anchors[0], &anchors[1] } };
		enum slide_result result = table_slide(table, &stack, &found);

		assert(result == SLIDE_TOO_FEW_ANCHORS ||
		       (result == SLIDE_FOUND && found == slide));
	}
	table_free(table);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct scratch input;
	const char *path = scratch_fill(&input, data, size);
	char error[SYMBOLS_ERROR_SIZE];
	struct table table = {};
	Elf *image;

	build_id_in_notes(data, size);
	if (!kallsyms_read(path, &table, NULL, error)) {
		assert(kallsyms_has(path, table.symbols[0].name, error) == 1);
		check_and_free(&table);
	}
	table_free(&table);

	image = image_open(path, error);
	if (image) {
		image_build_id(image);
		image_has_dwarf(image);
		elf_read_symbols(image, &table);
		check_and_free(&table);
	}
	elf_end(image);
	return 0;
}
