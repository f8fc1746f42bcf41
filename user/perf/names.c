// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/utsname.h>

#include "model/frames.h"
#include "perf/tally.h"

#define MAX_CACHED	65536
#define SMALLEST_PAGE	4096
#define PROBE		"perf_trace_contention_begin"

static bool starts_with(const char *name, const char *prefix)
{
	return name && !strncmp(name, prefix, strlen(prefix));
}

static const struct kernel_map *module_of(const struct names *names, const struct table_symbol *symbol)
{
	return map_get(&names->same_modules, symbol->module, strlen(symbol->module) + 1);
}

/* A module's parts are scattered, so its last symbol in each seems to reach to some other's. */
static bool is_inside(const struct names *names, const struct table_symbol *symbol, uint64_t address)
{
	const struct table_symbol *next = symbol, *end = names->modules.symbols + names->modules.nr;
	const struct kernel_map *map = module_of(names, symbol);

	while (next < end && next->address <= address)
		next++;
	return map && address - symbol->address < map->size &&
	       (address / SMALLEST_PAGE == symbol->address / SMALLEST_PAGE ||
		(next < end && next->module == symbol->module));
}

/* A call can be a function's last instruction. */
static struct symbol look_up(const struct names *names, uint64_t address, bool is_code)
{
	const struct table_symbol *found;
	uint64_t place = address - names->slide;

	found = table_by_address(&names->kernel, place - is_code, NULL);
	if (!found) {
		place = address;
		found = table_by_address(&names->modules, place - is_code, NULL);
	}
	if (!found || found->is_code != is_code ||
	    (found->module && !is_inside(names, found, place - is_code)))
		return (struct symbol){ .address = address };
	return (struct symbol){
		.name = found->name,
		.module = found->module,
		.build_id = found->module ? module_of(names, found)->build_id : NULL,
		.offset = place - found->address,
		.size = found->module ? 0 : found->size,
		.address = address,
	};
}

const struct symbol *names_lock(const struct names *names, uint64_t address)
{
	struct symbol symbol = look_up(names, address, false);

	return symbol.name ? symbol_intern(&symbol) : NULL;
}

static struct map_entry *cached(struct intern_cache *cache, const void *key, size_t size)
{
	struct map *map = intern_cache(cache);

	if (map->nr == MAX_CACHED)
		map_clear(map);
	return map_entry(map, key, size);
}

static const struct symbol *frame_at(struct names *names, uint64_t address)
{
	struct map_entry *entry = cached(&names->frames, &address, sizeof(address));

	if (!entry->value) {
		struct symbol symbol = look_up(names, address, true);

		entry->value = (void *)symbol_intern(&symbol);
	}
	return entry->value;
}

const struct stack *names_stack(struct names *names, const uint64_t *addresses, size_t nr)
{
	struct map_entry *entry = cached(&names->stacks, addresses, nr * sizeof(*addresses));
	const struct symbol *frames[MAX_FRAMES];
	bool interrupted = false;
	size_t kept = 0;

	if (entry->value)
		return entry->value;
	for (size_t i = 0; i < nr; i++) {
		/* As in the module, an interrupted instruction is made to look like a return address. */
		const struct symbol *frame = frame_at(names, addresses[i] + interrupted);

		interrupted = starts_with(frame->name, "asm_") || starts_with(frame->name, "el1h_64_");
		if (kept || !starts_with(frame->name, PROBE))
			frames[kept++] = frame;
	}
	entry->value = kept ? (void *)stack_intern(frames, kept) : NULL;
	return entry->value;
}

const struct stack *names_anchors(const struct names *names)
{
	static const char *const others[] = { "schedule", "sprint_symbol" };
	const struct header *header = names->header;
	const struct symbol *anchors[ARRAY_SIZE(others) + 1];
	size_t nr = 0;

	if (header->anchor)
		anchors[nr++] = symbol_intern(&(struct symbol){
			.name = header->anchor, .address = header->anchor_address });
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		const struct table_symbol *symbol = table_by_name(&names->kernel, others[i]);

		if (symbol)
			anchors[nr++] = symbol_intern(&(struct symbol){
				.name = others[i], .address = symbol->address + names->slide });
	}
	return nr ? stack_intern(anchors, nr) : NULL;
}

/* perf ends the kernel's map at one of these, or else at the first module. */
static bool ends_agree(const struct names *names)
{
	const struct table_symbol *text = table_by_name(&names->kernel, "_etext");
	const struct table_symbol *data = table_by_name(&names->kernel, "_edata");
	uint64_t end = names->header->kernel.start + names->header->kernel.size - names->slide;

	if (!text || text->address == end || names->header->kernel.size > (512 << 20))
		return true;
	return data ? data->address == end : end > text->address;
}

/* The events come from locking functions, though one may have a name that is not yet known. */
static bool sites_agree(const struct names *names, const struct recording *recording)
{
	const struct kernel_map *kernel = &recording->header.kernel;
	size_t nr = 0, odd = 0;

	for (size_t i = 0; i < recording->nr_sites; i++) {
		struct symbol symbol = look_up(names, recording->sites[i], true);
		const struct symbol *frame = symbol_intern(&symbol);

		if (symbol.address - kernel->start >= kernel->size)
			continue;
		nr++;
		odd += !starts_with(symbol.name, PROBE) &&
		       stack_trim(stack_intern(&frame, 1), STACK_WAITER, 0)->stack;
	}
	return 4 * odd <= nr;
}

/* Returns why the table is not of the recorded kernel, or NULL. */
static const char *place(struct names *names, const struct recording *recording, bool same_build)
{
	const struct header *header = &recording->header;
	const struct table_symbol *anchor;

	if (!header->anchor)
		return "the recording does not say where its kernel was; record as root, with kernel.kptr_restrict below 2";
	anchor = table_by_name(&names->kernel, header->anchor);
	if (!anchor)
		return "it lacks the symbol at which the kernel starts";
	names->slide = header->anchor_address - anchor->address;
	if (!same_build && (!ends_agree(names) || !sites_agree(names, recording)))
		return "its symbols are laid out differently";
	return NULL;
}

/* A module counts only if its code starts where the recording has it. */
static void match_modules(struct names *names, bool running)
{
	scoped_map seen = {};

	for (size_t i = 0; i < names->modules.nr && !names->slide; i++) {
		const struct table_symbol *symbol = &names->modules.symbols[i];
		size_t size = strlen(symbol->module) + 1;
		struct kernel_map *map = map_get(&names->header->modules, symbol->module, size);

		if (!map || !symbol->is_code || map_get(&seen, &map, sizeof(map)))
			continue;
		map_entry(&seen, &map, sizeof(map))->value = map;
		if (symbol->address - map->start >= SMALLEST_PAGE)
			continue;
		if (!running || !map->build_id ||
		    !strcmp(map->build_id, module_build_id(symbol->module) ?: ""))
			map_entry(&names->same_modules, symbol->module, size)->value = map;
	}
}

static void forget(struct names *names)
{
	table_free(&names->kernel);
	table_free(&names->modules);
}

static int read_vmlinux(struct names *names, const char *path, bool *same_build, char *error)
{
	const char *wanted = names->header->kernel.build_id;
	Elf *image = image_open(path, error);
	const char *build_id = image_build_id(image);

	if (!image)
		return -1;
	elf_read_symbols(image, &names->kernel);
	elf_end(image);
	*same_build = build_id && wanted;
	if (*same_build && strcmp(build_id, wanted))
		return symbols_fail(error, "%s has build id %s, but the recorded kernel has %s", path,
				    build_id, wanted);
	return 0;
}

/* A file that cannot be read, or is not of the recorded kernel, leaves no symbols behind. */
static int load(struct names *names, const struct recording *recording, const char *path,
		bool is_elf, bool same_build, char *error)
{
	int status = is_elf ? read_vmlinux(names, path, &same_build, error) :
			      kallsyms_read(path, &names->kernel, &names->modules, error);
	const char *problem = status ? NULL : place(names, recording, same_build);

	if (problem)
		status = symbols_fail(error, "%s cannot be matched to the recorded kernel: %s",
				      path, problem);
	if (status)
		forget(names);
	return status;
}

/* A pipe may have no build id. Then the host, the release and the addresses must all agree. */
static bool use_running(struct names *names, const struct recording *recording)
{
	const struct header *header = &recording->header;
	const char *build_id = header->kernel.build_id;
	char error[SYMBOLS_ERROR_SIZE];
	struct utsname host;
	bool same_host = !uname(&host) && !strcmp(host.nodename, header->host ?: "") &&
			 !strcmp(host.release, header->release ?: "");

	if (build_id ? strcmp(build_id, kernel_build_id() ?: "") : !same_host)
		return false;
	if (load(names, recording, "/proc/kallsyms", false, build_id, error) ||
	    (names->slide && !build_id)) {
		forget(names);
		return false;
	}
	names->is_running = same_host && !names->slide;
	if (names->is_running)
		match_modules(names, true);
	return true;
}

/* The cache keeps the first kallsyms that it saw of each build, with the modules of that day. */
static void use_cache(struct names *names, const struct recording *recording)
{
	char *home __scoped = xasprintf("%s/.debug", getenv("HOME") ?: "");
	const char *build_id = recording->header.kernel.build_id, *dir = getenv("PERF_BUILDID_DIR");
	char error[SYMBOLS_ERROR_SIZE];

	for (int is_elf = 0; build_id && !names->kernel.nr && is_elf < 2; is_elf++) {
		char *path __scoped = xasprintf("%s/.build-id/%.2s/%s/%s", dir ?: home, build_id,
						build_id + 2, is_elf ? "elf" : "kallsyms");

		load(names, recording, path, is_elf, false, error);
	}
	table_free(&names->modules);
}

int names_init(struct names *names, struct recording *recording, const struct symbol_options *options)
{
	const char *given = options->kallsyms ?: options->vmlinux;
	char error[SYMBOLS_ERROR_SIZE];

	names->header = &recording->header;
	if (given && load(names, recording, given, !options->kallsyms, false, error))
		return fail_in(&recording->stream, "%s", error);
	if (given)
		match_modules(names, false);
	else if (!use_running(names, recording))
		use_cache(names, recording);
	return 0;
}

void names_uninit(struct names *names)
{
	forget(names);
	map_free(&names->same_modules);
	map_free(&names->stacks.map);
	map_free(&names->frames.map);
}
