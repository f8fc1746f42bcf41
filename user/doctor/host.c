// SPDX-License-Identifier: GPL-2.0
#include <glob.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "doctor/checks.h"
#include "symbols/table.h"

static const struct distribution {
	const char *marker, *install, *headers;
	bool by_release;
} distributions[] = {
	{ "/etc/debian_version", "apt install", "linux-headers-", true },
	{ "/etc/redhat-release", "dnf install", "kernel-devel-", true },
	{ "/etc/zypp", "zypper install", "kernel-default-devel" },
	{ "/etc/arch-release", "pacman -S", "linux-headers" },
	{ "/", "install", "the kernel headers of ", true },
};

struct cursor host_read(struct host *host, const char *path)
{
	/* zlib passes plain files through, and unpacks /proc/config.gz. */
	gzFile file = gzopen(path, "re");
	struct cursor bytes = {};
	struct buffer text __cleanup(buffer_free) = {};
	char chunk[4096];
	int got;

	if (!file)
		return bytes;
	while ((got = gzread(file, chunk, sizeof(chunk))) > 0)
		buffer_add(&text, chunk, got);
	buffer_putc(&text, '\0');
	if (!got)
		bytes = (struct cursor){ arena_memdup(&host->arena, text.data, text.len), text.len - 1 };
	gzclose(file);
	return bytes;
}

const char *host_text(struct host *host, const char *path)
{
	struct cursor bytes = host_read(host, path);
	char *text = (char *)bytes.at;

	if (bytes.left && text[bytes.left - 1] == '\n')
		text[bytes.left - 1] = '\0';
	return text ?: "";
}

bool host_has(const char *path)
{
	return !access(path, F_OK);
}

char *host_line(struct host *host, const char *text, const char *prefix)
{
	size_t length = strlen(prefix);
	char *found = NULL;

	while (*text) {
		const char *end = strchrnul(text, '\n');

		if (!strncmp(text, prefix, length))
			found = arena_printf(&host->arena, "%.*s", (int)(end - text - length),
					     text + length);
		text = end + !!*end;
	}
	return found;
}

const char *host_dkms_setting(struct host *host, const char *name, const char *fallback)
{
	const char *prefix = arena_printf(&host->arena, "%s=", name);
	glob_t files = {};

	glob("/etc/dkms/framework.conf", 0, NULL, &files);
	glob("/etc/dkms/framework.conf.d/*.conf", GLOB_APPEND, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		char *value = host_line(host, host_text(host, files.gl_pathv[i]), prefix);

		if (!value)
			continue;
		value += strspn(value, "\"'");
		value[strcspn(value, "\"' \t")] = '\0';
		if (*value)
			fallback = value;
	}
	globfree(&files);
	return fallback;
}

static const struct distribution *distribution(void)
{
	const struct distribution *found = distributions;

	while (found < &distributions[ARRAY_SIZE(distributions) - 1] && !host_has(found->marker))
		found++;
	return found;
}

const char *host_install(struct host *host, const char *package)
{
	return arena_printf(&host->arena, "%s %s", distribution()->install, package);
}

const char *host_install_headers(struct host *host)
{
	const struct distribution *ours = distribution();
	const char *release = host->uts.release, *variant = strchr(release, '+');

	/* RHEL's 5.14.0-570.el9.x86_64+rt has its headers in kernel-rt-devel-5.14.0-570.el9.x86_64. */
	if (variant && !strcmp(ours->headers, "kernel-devel-"))
		return arena_printf(&host->arena, "%s kernel-%s-devel-%.*s", ours->install, variant + 1,
				    (int)(variant - release), release);
	return arena_printf(&host->arena, "%s %s%s", ours->install, ours->headers,
			    ours->by_release ? host->uts.release : "");
}

static const char *find_config(struct host *host)
{
	const char *release = host->uts.release;
	const char *const paths[] = {
		"/proc/config.gz",
		arena_printf(&host->arena, "/boot/config-%s", release),
		arena_printf(&host->arena, "/lib/modules/%s/config", release),
		arena_printf(&host->arena, "/lib/modules/%s/build/.config", release),
	};

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		const char *text = host_text(host, paths[i]);

		if (strstr(text, "CONFIG_"))
			return text;
	}
	return NULL;
}

static const char *find_lockdown(struct host *host)
{
	const char *mode = strchr(host_text(host, "/sys/kernel/security/lockdown"), '[');

	if (!mode)
		return NULL;
	return arena_printf(&host->arena, "%.*s", (int)strcspn(mode + 1, "]"), mode + 1);
}

/* Each line of modules.dep starts with a module's path and a colon. */
static const char *find_module(struct host *host)
{
	const char *dir = arena_printf(&host->arena, "/lib/modules/%s/", host->uts.release);
	const char *line = host_text(host, arena_printf(&host->arena, "%smodules.dep", dir));

	while (*line) {
		int length = strcspn(line, ":\n");
		const char *slash = memrchr(line, '/', length);

		if (!strncmp(slash ? slash + 1 : line, "lockmod.ko", strlen("lockmod.ko")))
			return arena_printf(&host->arena, "%s%.*s", *line == '/' ? "" : dir, length,
					    line);
		line = strchrnul(line, '\n');
		line += !!*line;
	}
	return NULL;
}

void host_init(struct host *host)
{
	char error[SYMBOLS_ERROR_SIZE];

	*host = (struct host){ .loaded = host_has("/sys/module/lockmod") };
	uname(&host->uts);
	host->config = find_config(host);
	host->lockdown = find_lockdown(host);
	host->module = find_module(host);
	host->elf = host->module ? unpack_open(host->module, error) : NULL;
	host->image.at = elf_rawfile(host->elf, &host->image.left);
}

void host_uninit(struct host *host)
{
	elf_end(host->elf);
	arena_free(&host->arena);
}
