/* SPDX-License-Identifier: GPL-2.0 */
/* Who signed a module. The signature itself is left for the kernel to verify. */
#ifndef LOCKMOD_DOCTOR_SIGNER_H
#define LOCKMOD_DOCTOR_SIGNER_H

#include "doctor/host.h"

/* A certificate is known by its issuer and serial number, here as whole DER values. */
struct signer {
	struct bytes issuer, serial;
	struct bytes name;	/* the issuer's common name, if it has one */
};

bool image_is_signed(struct bytes image);
/* Fails if the signature is damaged, or names its key in another way. */
bool signer_of_image(struct bytes image, struct signer *signer);

/* Whether DER certificates, or an EFI list of them, include the signer's. */
bool signer_listed(const struct signer *signer, struct bytes certificates);
/* Whether they include any from the signer's issuer. */
bool signer_issuer_listed(const struct signer *signer, struct bytes certificates);

#endif
