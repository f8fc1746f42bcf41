// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/intern.h"
#include "symbols/table.h"

#define BLANKS		" \t\r\n"
#define BOM		"\xef\xbb\xbf"
#define DEBIAN_STUB	"The real System.map is in"

struct kallsyms {
	const char *path;
	FILE *file;
	unsigned long number;
	char line[2048];

	uint64_t address;
	char type;
	const char *name;
	const char *module;	/* or NULL */
};

static int kallsyms_open(struct kallsyms *in, const char *path, char *error)
{
	*in = (struct kallsyms){ .path = path, .file = fopen(path, "re") };
	return in->file ? 0 : symbols_fail(error, "%s: %s", path, strerror(errno));
}

/* Returns 0 for a line that defines nothing. */
static int parse_line(struct kallsyms *in, char *line)
{
	char *rest, *words[5];
	size_t nr = 0;

	if (!strncmp(line, BOM, strlen(BOM)))
		line += strlen(BOM);
	for (; nr < ARRAY_SIZE(words); nr++) {
		words[nr] = strtok_r(nr ? NULL : line, BLANKS, &rest);
		if (!words[nr])
			break;
	}
	/* nm gives an undefined symbol no address. */
	if (!nr || (nr == 2 && strlen(words[0]) == 1 && strchr("Uwv", words[0][0])))
		return 0;
	if (nr < 3 || (nr > 3 && words[3][0] != '[') || strlen(words[1]) != 1 ||
	    strlen(words[0]) > 16 || words[0][strspn(words[0], "0123456789abcdefABCDEF")])
		return -1;
	in->address = strtoull(words[0], NULL, 16);
	in->type = words[1][0];
	in->name = words[2];
	in->module = nr > 3 ? strtok_r(words[3], "[]", &rest) ?: "" : NULL;
	return 1;
}

static int kallsyms_next(struct kallsyms *in, char *error)
{
	while (fgets(in->line, sizeof(in->line), in->file)) {
		int status = -1;

		in->number++;
		if (in->number == 1 && strstr(in->line, DEBIAN_STUB))
			return symbols_fail(error, "%s is only a stub: the real one is in the linux-image-*-dbg package, below /usr/lib/debug/boot",
					    in->path);
		if (in->number == 1 && !strncmp(in->line, "\177ELF", 4))
			return symbols_fail(error, "%s is an ELF file: give it with --vmlinux", in->path);
		if (strchr(in->line, '\n') || feof(in->file))
			status = parse_line(in, in->line);
		if (status < 0)
			return symbols_fail(error, "%s:%lu: not a line of kallsyms or System.map",
					    in->path, in->number);
		if (status)
			return 1;
	}
	return ferror(in->file) ? symbols_fail(error, "%s: %s", in->path, strerror(errno)) : 0;
}

int kallsyms_read(const char *path, struct table *table, struct table *modules, char *error)
{
	bool has_symbols = false, has_addresses = false;
	struct kallsyms in;
	int status;

	if (kallsyms_open(&in, path, error))
		return -1;
	while ((status = kallsyms_next(&in, error)) > 0) {
		/* An absolute symbol is a constant, which KASLR does not move. */
		if ((in.module && !modules) || in.type == 'A' || in.type == 'a')
			continue;
		has_symbols |= !in.module;
		has_addresses |= !in.module && in.address;
		table_add(in.module ? modules : table, &(struct table_symbol){
			.name = in.name,
			.module = string_intern(in.module),
			.address = in.address,
			.is_code = strchr("TtWw", in.type),
		});
	}
	fclose(in.file);
	if (status)
		return -1;
	if (!has_symbols)
		return symbols_fail(error, "%s has no kernel symbols", path);
	if (!has_addresses)
		return symbols_fail(error, "%s: every address is zero; copy it as root, with kernel.kptr_restrict below 2",
				    path);
	table_finish(table);
	if (modules)
		table_finish(modules);
	return 0;
}

int kallsyms_has(const char *path, const char *name, char *error)
{
	struct kallsyms in;
	int status;

	if (kallsyms_open(&in, path, error))
		return -1;
	do {
		status = kallsyms_next(&in, error);
	} while (status > 0 && strcmp(in.name, name));
	fclose(in.file);
	return status;
}
