// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "symbols/table.h"

#define MAX_UNPACKED	(UINT64_C(4) << 30)

#define XZ_MAGIC	"\3757zXZ"
#define GZIP_MAGIC	"\x1f\x8b"
#define ZSTD_MAGIC	"\x28\xb5\x2f\xfd"

static bool starts_with(ZSTD_inBuffer file, const char *magic)
{
	return file.size >= strlen(magic) && !memcmp(file.src, magic, strlen(magic));
}

/* Debian 12's libdw is built without zstd. Returns 0 or an errno value. */
static int unzstd(ZSTD_inBuffer in, int fd)
{
	ZSTD_DStream *zstd = ZSTD_createDStream();
	int error = zstd && fd >= 0 ? 0 : ENOMEM;
	char chunk[1 << 16];
	uint64_t size = 0;

	for (size_t wanted = 1; wanted && !error;) {
		ZSTD_outBuffer out = { chunk, sizeof(chunk), 0 };

		wanted = ZSTD_decompressStream(zstd, &out, &in);
		size += out.pos;
		if (ZSTD_isError(wanted) || (wanted && in.pos == in.size && !out.pos))
			error = EBADMSG;
		else if (size > MAX_UNPACKED)
			error = EFBIG;
		else if (write(fd, chunk, out.pos) != (ssize_t)out.pos)
			error = ENOMEM;
	}
	ZSTD_freeDStream(zstd);
	return error;
}

/* Closes @fd. */
static Elf *detach(Elf *elf, int fd)
{
	elf_cntl(elf, ELF_C_FDREAD);
	close(fd);
	return elf;
}

Elf *unpack_open(const char *path, char *error)
{
	/* Opening a FIFO must not wait for a writer. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), failure = 0;
	ZSTD_inBuffer file = {};
	Elf *plain, *elf;
	struct stat status;

	if (fd < 0) {
		symbols_fail(error, "%s: %s", path, strerror(errno));
		return NULL;
	}
	if (fstat(fd, &status) || !S_ISREG(status.st_mode)) {
		symbols_fail(error, "%s is not a regular file", path);
		return detach(NULL, fd);
	}
	elf_version(EV_CURRENT);
	plain = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	file.src = elf_rawfile(plain, &file.size);
	if (starts_with(file, ZSTD_MAGIC)) {
		close(fd);
		fd = memfd_create("unpacked", MFD_CLOEXEC);
		failure = unzstd(file, fd);
	} else if (!starts_with(file, XZ_MAGIC) && !starts_with(file, GZIP_MAGIC)) {
		/* libdw would also unpack a boot image, which has no symbols. */
		if (!plain)
			symbols_fail(error, "%s: %s", path, elf_errmsg(-1));
		return detach(plain, fd);
	}
	elf_end(plain);
	elf = failure ? NULL : dwelf_elf_begin(fd);
	/* libdw does not notice that gzip data is cut short. The section headers come last. */
	if (elf_kind(elf) == ELF_K_ELF && !elf_nextscn(elf, NULL)) {
		elf_end(elf);
		elf = NULL;
	}
	if (!elf)
		symbols_fail(error, "%s: cannot decompress it: %s", path,
			     !failure || failure == EBADMSG ? "it is damaged" : strerror(failure));
	return detach(elf, fd);
}

Elf *image_open(const char *path, char *error)
{
	Elf *elf = unpack_open(path, error);

	if (!elf || elf_kind(elf) == ELF_K_ELF)
		return elf;
	symbols_fail(error, "%s is not an ELF file (a boot image, vmlinuz, will not do)", path);
	elf_end(elf);
	return NULL;
}

/* dwelf_elf_gnu_build_id() misses an id that the linker did not pad to four bytes. */
const char *image_build_id(Elf *elf)
{
	Elf_Scn *section = NULL;
	const char *id = NULL;
	GElf_Shdr header;

	while (!id && (section = elf_nextscn(elf, section))) {
		bool is_note = gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE;
		Elf_Data *data = is_note ? elf_getdata(section, NULL) : NULL;

		if (data && data->d_buf)
			id = build_id_in_notes(data->d_buf, data->d_size);
	}
	return id;
}

bool image_has_dwarf(Elf *elf)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return false;
	while ((section = elf_nextscn(elf, section))) {
		const char *name;

		if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
			continue;
		name = elf_strptr(elf, names, header.sh_name) ?: "";
		if (!strcmp(name, ".debug_info") || !strcmp(name, ".zdebug_info"))
			return true;
	}
	return false;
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
