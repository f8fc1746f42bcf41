/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of doctor share. */
#ifndef LOCKMOD_DOCTOR_CHECKS_H
#define LOCKMOD_DOCTOR_CHECKS_H

#include <libelf.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "util/alloc.h"
#include "util/cursor.h"

/* Facts about this machine. They come from files alone: nothing is run or loaded. */

/* Whatever the functions below return lasts until host_uninit(). */
struct host {
	struct arena arena;
	struct utsname uts;
	const char *config;	/* the kernel's, or NULL */
	const char *lockdown;	/* its mode, or NULL if the kernel does not show one */
	const char *module;	/* the file that modprobe would load, or NULL */
	struct cursor image;	/* what it holds, uncompressed, if it can be read */
	Elf *elf;		/* owns the image */
	bool loaded;
};

void host_init(struct host *host);
void host_uninit(struct host *host);

/* A whole file, with a NUL after it. It is all zeroes on failure. */
struct cursor host_read(struct host *host, const char *path);
/* A file's text without its last newline, or "" if it cannot be read. */
const char *host_text(struct host *host, const char *path);
bool host_has(const char *path);

/* The rest of the last line of @text that starts with @prefix, or NULL. */
char *host_line(struct host *host, const char *text, const char *prefix);
/* A setting of DKMS, such as mok_certificate. */
const char *host_dkms_setting(struct host *host, const char *name, const char *fallback);

/* The distribution's command to install a package, or the running kernel's headers. */
const char *host_install(struct host *host, const char *package);
const char *host_install_headers(struct host *host);

/* Who signed a module. The signature itself is left for the kernel to verify. */

/* A certificate is known by its issuer and serial number, here as whole DER values. */
struct signer {
	struct cursor issuer, serial;
	struct cursor name;	/* the issuer's common name, if it has one */
};

bool image_is_signed(struct cursor image);
/* For a signed image. Fails if the signature is damaged, or names its key in another way. */
bool signer_of_image(struct cursor image, struct signer *signer);

/* Whether DER certificates, or an EFI list of them, include the signer's. */
bool signer_listed(const struct signer *signer, struct cursor certificates);
/* Whether they include any from the signer's issuer. */
bool signer_issuer_listed(const struct signer *signer, struct cursor certificates);

/* The checks, and what they find: a grade each, and the steps that put it right. */
enum grade {
	GRADE_OK,
	GRADE_NOTE,	/* worth knowing, and nothing is wrong */
	GRADE_WARN,	/* it works, but badly or not for long */
	GRADE_FAIL,	/* it does not work */
};

/* Each finding is printed as it is added. */
struct findings {
	FILE *file;		/* NULL to make messages on stderr of them */
	enum grade least;	/* of those that are printed */
	enum grade latest;
	unsigned int nr_fixes;	/* of the latest */
	bool failed;
};

/* finding.c */
__printf(4, 5) void finding_add(struct findings *findings, enum grade grade, const char *topic,
				const char *format, ...);
/* Adds a step to the latest finding. */
__printf(2, 3) void finding_fix(struct findings *findings, const char *format, ...);

/* kernel.c */
void check_kernel(struct host *host, struct findings *out);
void check_cgroup_version(struct host *host, struct findings *out);
void check_clocksource(struct host *host, struct findings *out);

/* install.c */
void check_install(struct host *host, struct findings *out);

/* signing.c */
void check_signature(struct host *host, struct findings *out);

/* policy.c */
void check_loading(struct host *host, struct findings *out);
void check_access(struct host *host, struct findings *out);

/* What stops the module from loading matters only later if it is loaded now. */
static inline enum grade grade_unloadable(const struct host *host)
{
	return host->loaded ? GRADE_WARN : GRADE_FAIL;
}

#endif
