// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>

#include "model/intern.h"
#include "symbols/search.h"

/* Inlining deeper than this loses its innermost functions. */
#define MAX_LINES	32
#define MAX_NESTING	256
/* Clear of 0, where the DWARF of discarded code points. */
#define FIRST_SECTION	(1 << 20)

struct unit_range {
	Dwarf_Addr start, end;
	Dwarf_Die unit;
};

struct debuginfo {
	Dwfl *dwfl;
	struct table table;
	struct unit_range *ranges;
	size_t nr_ranges;
	struct source_line lines[MAX_LINES];
};

/* The functions that an address is in, outermost first. */
struct scopes {
	Dwarf_Die dies[MAX_LINES + 1];
	size_t nr;
};

/*
 * libdwfl's own layout keeps the addresses that the linker left in some sections of a
 * module, so those can overlap, or be shifted in the DWARF but not in the symbols.
 */
static void lay_out_sections(Elf *elf)
{
	GElf_Addr address = FIRST_SECTION;
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(elf, section))) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC))
			continue;
		header.sh_addr = address;
		gelf_update_shdr(section, &header);
		address += header.sh_size + 1;
	}
}

/* Gives libdwfl a reference to the image in *@data, and no descriptor. */
static int share_image(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
		       char **file, Elf **elf)
{
	GElf_Ehdr header;

	*elf = elf_begin(-1, ELF_C_READ, *data);
	if (gelf_getehdr(*elf, &header) && header.e_type == ET_REL)
		lay_out_sections(*elf);
	return -1;
}

/* libdwfl's own would also ask debuginfod servers. */
static int find_nothing_else(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			     const char *file, const char *link, GElf_Word crc, char **found)
{
	return -1;
}

/* libdw's own look-up needs .debug_aranges, which clang does not write. */
static void index_units(struct debuginfo *info, Dwarf *dwarf)
{
	struct unit_range range;
	Dwarf_CU *cu = NULL;

	while (!dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &range.unit, NULL)) {
		ptrdiff_t at = 0;
		Dwarf_Addr base;

		if (!range.unit.addr)
			continue;
		while ((at = dwarf_ranges(&range.unit, at, &base, &range.start, &range.end)) > 0)
			*array_push(info->ranges, info->nr_ranges) = range;
	}
}

/* libdwfl relocates a module's DWARF to match the addresses of its sections. */
struct debuginfo *debuginfo_open(Elf *image, char *error)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = share_image,
		.find_debuginfo = find_nothing_else,
		.section_address = dwfl_offline_section_address,
	};
	struct debuginfo *info = xcalloc(1, sizeof(*info));
	Dwfl_Module *module;
	Dwarf_Addr bias;
	Dwarf *dwarf;
	void **data;

	info->dwfl = dwfl_begin(&callbacks);
	module = info->dwfl ? dwfl_report_module(info->dwfl, "", 0, 0) : NULL;
	if (module) {
		dwfl_module_info(module, &data, NULL, NULL, NULL, NULL, NULL, NULL);
		*data = image;
		dwfl_report_end(info->dwfl, NULL, NULL);
	}
	dwarf = dwfl_module_getdwarf(module, &bias);
	if (!dwarf) {
		symbols_fail(error, "its DWARF cannot be read: %s", dwfl_errmsg(-1));
		debuginfo_close(info);
		return NULL;
	}
	elf_read_symbols(dwarf_getelf(dwarf), &info->table);
	index_units(info, dwarf);
	return info;
}

void debuginfo_close(struct debuginfo *info)
{
	if (!info)
		return;
	dwfl_end(info->dwfl);
	table_free(&info->table);
	free(info->ranges);
	free(info);
}

static void find_scopes(Dwarf_Die *parent, Dwarf_Addr address, struct scopes *scopes, int depth)
{
	size_t nr = scopes->nr;
	Dwarf_Die die;

	if (depth > MAX_NESTING || nr == ARRAY_SIZE(scopes->dies) || dwarf_child(parent, &die))
		return;
	do {
		int tag = dwarf_tag(&die);
		bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;

		if (is_function && dwarf_haspc(&die, address) > 0) {
			scopes->dies[scopes->nr++] = die;
			find_scopes(&die, address, scopes, depth + 1);
		} else if (tag == DW_TAG_lexical_block || tag == DW_TAG_namespace) {
			find_scopes(&die, address, scopes, depth + 1);
		}
	} while (scopes->nr == nr && !dwarf_siblingof(&die, &die));
}

/* Relative to the directory of the build, where it is below that. */
static const char *short_path(Dwarf_Die *unit, const char *path)
{
	char *clean __scoped = NULL, *at;
	Dwarf_Attribute attribute;
	const char *dir = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	size_t len = dir ? strlen(dir) : 0;

	while (len && !strncmp(path, dir, len) && path[len] == '/')
		path += len + 1;
	while (!strncmp(path, "./", 2))
		path += 2;

	/* Tracepoint headers are included by such paths. */
	clean = xstrdup(path);
	while ((at = strstr(clean, "/./") ?: strstr(clean, "//"))) {
		const char *rest = strchr(at + 1, '/');

		memmove(at, rest, strlen(rest) + 1);
	}
	return string_intern(clean);
}

static void call_site(Dwarf_Die *unit, Dwarf_Die *inlined, const char **file, int *line)
{
	Dwarf_Attribute attribute;
	Dwarf_Word index, number;
	Dwarf_Files *files;

	*file = NULL;
	if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &index) ||
	    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &number) ||
	    dwarf_getsrcfiles(unit, &files, NULL))
		return;
	*file = dwarf_filesrc(files, index, NULL, NULL);
	*line = number;
}

/* With split DWARF the functions are in a .dwo file, which may be gone. */
static bool find_functions(Dwarf_Die *unit, Dwarf_Die *functions)
{
	uint8_t type;

	if (dwarf_cu_info(unit->cu, NULL, &type, NULL, functions, NULL, NULL, NULL))
		return false;
	if (type != DW_UT_skeleton)
		*functions = *unit;
	return functions->addr;
}

static size_t lines_in_unit(Dwarf_Die *unit, Dwarf_Addr address, struct source_line *lines)
{
	Dwarf_Line *row = dwarf_getsrc_die(unit, address);
	const char *file = dwarf_linesrc(row, NULL, NULL);
	struct scopes scopes = {};
	Dwarf_Die functions;
	size_t nr = 0;
	int line;

	if (dwarf_lineno(row, &line) || !find_functions(unit, &functions))
		return 0;
	find_scopes(&functions, address, &scopes, 0);
	if (scopes.nr > MAX_LINES)
		call_site(unit, &scopes.dies[--scopes.nr], &file, &line);
	/* Assembly has lines, but need not have functions. */
	do {
		Dwarf_Die *scope = scopes.nr ? &scopes.dies[--scopes.nr] : NULL;
		const char *function = scope ? dwarf_diename(scope) : NULL;

		if (!file || (scopes.nr && !function))
			return 0;
		lines[nr++] = (struct source_line){
			.function = function,
			.file = short_path(unit, file),
			.line = line,
		};
		if (scopes.nr)
			call_site(unit, scope, &file, &line);
	} while (scopes.nr);
	return nr;
}

/* Fills info->lines, innermost first, and returns their number. Only the last may lack a name. */
static size_t find_lines(struct debuginfo *info, uint64_t address)
{
	for (size_t i = 0; i < info->nr_ranges; i++)
		if (address >= info->ranges[i].start && address < info->ranges[i].end)
			return lines_in_unit(&info->ranges[i].unit, address, info->lines);
	return 0;
}

void debuginfo_annotate(struct debuginfo *info, const struct origin *origin, struct symbol *frame)
{
	const struct table *table = &info->table;
	const struct table_symbol *function;
	uint64_t slide;
	bool has_slide;
	size_t nr;

	has_slide = !frame->module && table_slide(table, origin->anchors, &slide) == SLIDE_FOUND;
	function = table_by_frame(table, frame, has_slide ? &slide : NULL);
	if (!function)
		return;
	/* A return address is already past its call, and may be on the next line. */
	nr = find_lines(info, function->address + sub_sat(frame->offset, 1));
	if (nr && !info->lines[nr - 1].function)
		info->lines[nr - 1].function = frame->name;
	frame->lines = info->lines;
	frame->nr_lines = nr;
}
