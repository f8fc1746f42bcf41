// SPDX-License-Identifier: GPL-2.0
/* The way from the sources to a module for this kernel: headers, DKMS, the file. */
#include <glob.h>
#include <string.h>

#include "doctor/checks.h"

/* Returns the newest version that DKMS has sources of, or NULL. */
static const char *dkms_version(struct host *host, const char *tree)
{
	const char *newest = NULL;
	glob_t found;

	if (glob(arena_printf(&host->arena, "%s/[0-9]*/source/dkms.conf", tree), 0, NULL, &found))
		return NULL;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char *version = found.gl_pathv[i] + strlen(tree) + 1;

		*strchrnul(version, '/') = '\0';
		if (!newest || strverscmp(version, newest) > 0)
			newest = arena_strdup(&host->arena, version);
	}
	globfree(&found);
	return newest;
}

static bool have_dkms(void)
{
	return host_has("/usr/sbin/dkms") || host_has("/usr/bin/dkms") || host_has("/sbin/dkms");
}

static void check_headers(struct host *host, struct findings *out)
{
	const char *release = host->uts.release;

	if (host_has(arena_printf(&host->arena, "/lib/modules/%s/build/Makefile", release))) {
		finding_add(out, GRADE_OK, "headers", "/lib/modules/%s/build", release);
	} else if (host->module || host->loaded) {
		finding_add(out, GRADE_NOTE, "headers",
			    "not installed, so the module cannot be built again here");
	} else {
		finding_add(out, GRADE_FAIL, "headers", "not installed for this kernel");
		finding_fix(out, "%s", host_install_headers(host));
	}
}

static void check_dkms(struct host *host, struct findings *out, const char *tree,
		       const char *version)
{
	const char *release = host->uts.release, *log;

	if (!version) {
		finding_add(out, GRADE_NOTE, "dkms", "%s, so a new kernel gets no module",
			    have_dkms() ? "does not have lockmod" : "not installed");
		return;
	}
	if (host_has(arena_printf(&host->arena, "%s/kernel-%s-%s", tree, release,
				  host->uts.machine))) {
		finding_add(out, GRADE_OK, "dkms", "lockmod/%s is installed for this kernel",
			    version);
		return;
	}
	/* DKMS moves the log away after a build that succeeds. */
	log = arena_printf(&host->arena, "%s/%s/build/make.log", tree, version);
	if (strstr(host_text(host, log), release)) {
		finding_add(out, host->module ? GRADE_WARN : grade_unloadable(host), "dkms",
			    "the build of lockmod/%s for this kernel failed", version);
		finding_fix(out, "see why in %s", log);
	} else {
		finding_add(out, GRADE_WARN, "dkms", "lockmod/%s is not installed for this kernel",
			    version);
	}
}

static void fix_missing(struct host *host, struct findings *out, const char *version)
{
	if (version) {
		finding_fix(out, "dkms install --force lockmod/%s -k %s", version,
			    host->uts.release);
		return;
	}
	if (!have_dkms())
		finding_fix(out, "%s", host_install(host, "dkms"));
	finding_fix(out, "install the package lockmod-dkms, or \"make install\" the sources");
}

static void check_loaded(struct host *host, struct findings *out)
{
	const char *version = host_text(host, "/sys/module/lockmod/version");

	if (!*version || !strcmp(version, LOCKMOD_VERSION)) {
		finding_add(out, GRADE_OK, "module", "loaded and collecting");
		return;
	}
	finding_add(out, GRADE_FAIL, "module", "version %s is loaded, and this reader is %s",
		    version, LOCKMOD_VERSION);
	finding_fix(out, "save the history, which unloading discards, with the reader of that version: lockmod-read record");
	finding_fix(out, "modprobe -r lockmod && modprobe lockmod");
}

/* Returns the kernel that the module was built for, unless it is this one. */
static const char *foreign_release(struct host *host)
{
	const char *image = host->image.at;
	size_t size = host->image.left;
	char *release;

	if (!image)
		return NULL;
	release = memmem(image, size, "vermagic=", strlen("vermagic="));
	/* Such links share a module between kernels that have the same ABI. */
	if (!release || strstr(host->module, "/weak-updates/"))
		return NULL;
	release += strlen("vermagic=");
	release = arena_printf(&host->arena, "%.*s", (int)(image + size - release), release);
	*strchrnul(release, ' ') = '\0';
	return strcmp(release, host->uts.release) ? release : NULL;
}

void check_install(struct host *host, struct findings *out)
{
	const char *tree = arena_printf(&host->arena, "%s/lockmod",
					host_dkms_setting(host, "dkms_tree", "/var/lib/dkms"));
	const char *version = dkms_version(host, tree), *built_for;

	check_headers(host, out);
	check_dkms(host, out, tree, version);
	if (host->loaded)
		check_loaded(host, out);

	if (!host->module || !host_has(host->module)) {
		finding_add(out, grade_unloadable(host), "module",
			    "not built and installed for %s", host->uts.release);
		fix_missing(host, out, version);
		return;
	}
	built_for = foreign_release(host);
	if (built_for) {
		finding_add(out, grade_unloadable(host), "module", "%s was built for %s",
			    host->module, built_for);
		fix_missing(host, out, version);
	} else if (!host->loaded) {
		finding_add(out, GRADE_NOTE, "module", "installed, and not loaded: %s",
			    host->module);
		finding_fix(out, "modprobe lockmod");
	}
}
