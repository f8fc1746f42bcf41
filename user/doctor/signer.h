/* SPDX-License-Identifier: GPL-2.0 */
/* Who signed a module. The signature itself is left for the kernel to verify. */
#ifndef LOCKMOD_DOCTOR_SIGNER_H
#define LOCKMOD_DOCTOR_SIGNER_H

#include "doctor/host.h"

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
