/* SPDX-License-Identifier: GPL-2.0 */
/* Facts about this machine. They come from files alone: nothing is run or loaded. */
#ifndef LOCKMOD_DOCTOR_HOST_H
#define LOCKMOD_DOCTOR_HOST_H

#include <libelf.h>
#include <stdbool.h>
#include <sys/utsname.h>

#include "util/alloc.h"
#include "util/cursor.h"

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

#endif
