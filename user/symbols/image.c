// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "symbols/build_id.h"
#include "symbols/error.h"
#include "symbols/image.h"
#include "symbols/unpack.h"

static void scan_sections(struct image *image)
{
	Elf_Scn *section = NULL;
	size_t names;

	if (elf_getshdrstrndx(image->elf, &names))
		return;
	while ((section = elf_nextscn(image->elf, section))) {
		const char *name;
		GElf_Shdr header;
		Elf_Data *data;

		if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
			continue;
		name = elf_strptr(image->elf, names, header.sh_name) ?: "";
		if (!strcmp(name, ".debug_info") || !strcmp(name, ".zdebug_info"))
			image->has_dwarf = true;
		if (header.sh_type != SHT_NOTE || image->build_id)
			continue;
		data = elf_getdata(section, NULL);
		if (data && data->d_buf)
			image->build_id = build_id_in_notes(data->d_buf, data->d_size);
	}
}

struct image *image_open(const char *path, char *error)
{
	Elf *elf = unpack_open(path, error);
	struct image *image;

	if (!elf)
		return NULL;
	image = xcalloc(1, sizeof(*image));
	image->elf = elf;
	if (elf_kind(image->elf) != ELF_K_ELF) {
		symbols_fail(error, "%s is not an ELF file (a boot image, vmlinuz, will not do)", path);
		image_close(image);
		return NULL;
	}
	scan_sections(image);
	return image;
}

void image_close(struct image *image)
{
	if (!image)
		return;
	elf_end(image->elf);
	free(image);
}

static void add_symbol(Elf *elf, bool relocatable, const GElf_Sym *symbol, const char *name,
		       struct table *table)
{
	int type = GELF_ST_TYPE(symbol->st_info);
	GElf_Shdr section;
	bool is_code;

	/* Assemblers make the last two kinds for their own use. */
	if (!name || !name[0] || name[0] == '$' || !strncmp(name, ".L", 2))
		return;
	if (type != STT_FUNC && type != STT_OBJECT && type != STT_NOTYPE)
		return;
	if (symbol->st_shndx >= SHN_LORESERVE ||
	    !gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) ||
	    !(section.sh_flags & SHF_ALLOC))
		return;
	is_code = type != STT_OBJECT && (section.sh_flags & SHF_EXECINSTR);
	/* A label in data would hide the object that it is in. */
	if (!is_code && !symbol->st_size)
		return;
	table_add(table, &(struct table_symbol){
		.name = name,
		.address = symbol->st_value + (relocatable ? section.sh_addr : 0),
		.size = symbol->st_size,
		.sized = symbol->st_size,
		.is_code = is_code,
		.is_function = type == STT_FUNC,
		.section = symbol->st_shndx,
	});
}

void elf_read_symbols(Elf *elf, struct table *table)
{
	GElf_Ehdr file;
	bool relocatable = gelf_getehdr(elf, &file) && file.e_type == ET_REL;
	Elf_Scn *section = NULL;

	while ((section = elf_nextscn(elf, section))) {
		GElf_Shdr header;
		GElf_Sym symbol;
		Elf_Data *data;

		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB)
			continue;
		data = elf_getdata(section, NULL);
		for (int i = 0; gelf_getsym(data, i, &symbol); i++)
			add_symbol(elf, relocatable, &symbol,
				   elf_strptr(elf, header.sh_link, symbol.st_name), table);
		break;
	}
	table_finish(table);
}
