// SPDX-License-Identifier: GPL-2.0
/* Inputs from many hosts. */
#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

#include "cmd/commands.h"
#include "spool/spool.h"

bool input_can_be_reread(const char *path)
{
	struct stat info;

	return strcmp(path, "-") && !stat(path, &info) && (S_ISREG(info.st_mode) || S_ISDIR(info.st_mode));
}

static int is_visible(const struct dirent *entry)
{
	return *entry->d_name != '.';
}

/* Returns false, and adds nothing, unless @dir is no spool and has captures or spools in it. */
static bool add_members(struct options *options, const char *dir)
{
	struct dirent **entries __scoped = NULL;
	int nr = spool_recognise(dir) ? 0 : scandir(dir, &entries, is_visible, versionsort);
	size_t before = options->nr_inputs, nr_others = 0;
	const char *other = NULL;

	for (int i = 0; i < nr; i++) {
		const char *path = arena_printf(&options->arena, "%s%s%s", dir,
						dir[strlen(dir) - 1] == '/' ? "" : "/", entries[i]->d_name);

		if (capture_recognise(path) || spool_recognise(path))
			*array_push(options->inputs, options->nr_inputs) = path;
		else if (!nr_others++)
			other = path;
		free(entries[i]);
	}
	if (other && options->nr_inputs > before)
		note("warning: left out what is neither a capture nor a spool: %s%s", other, nr_others == 1 ? "" :
		     arena_printf(&options->arena, " and %zu more", nr_others - 1));
	return options->nr_inputs > before;
}

void inputs_expand(struct options *options)
{
	const char **given __scoped = options->inputs;
	size_t nr = options->nr_inputs;

	options->inputs = NULL;
	options->nr_inputs = 0;
	for (size_t i = 0; i < nr; i++)
		if (!strcmp(given[i], "-") || !add_members(options, given[i]))
			*array_push(options->inputs, options->nr_inputs) = given[i];
}

size_t inputs_by_host(struct options *options, struct host_inputs **hosts)
{
	scoped_map numbers = {};
	size_t nr = 0;

	*hosts = NULL;
	for (size_t i = 0; i < options->nr_inputs; i++)
		if (options->nr_inputs == 1 || !input_can_be_reread(options->inputs[i]))
			return 0;
	for (size_t i = 0; i < options->nr_inputs; i++) {
		const char *name = input_survey(options, options->inputs[i]);
		size_t number = map_number(&numbers, name, strlen(name));
		struct host_inputs *host;

		if (number > nr)
			*arena_push(&options->arena, *hosts, nr) = (struct host_inputs){};
		host = &(*hosts)[number - 1];
		*arena_push(&options->arena, host->inputs, host->nr) = options->inputs[i];
		intern_collect();
	}
	return nr;
}
