// SPDX-License-Identifier: GPL-2.0
#include <endian.h>

#include "doctor/checks.h"

/* A signed module ends in a PKCS#7 message, a trailer that ends in its length, and this. */
#define MAGIC		"~Module signature appended~\n"
#define MAGIC_SIZE	(sizeof(MAGIC) - 1)
#define TRAILER_SIZE	12

#define DER_INTEGER	0x02
#define DER_OID		0x06
#define DER_SEQUENCE	0x30
#define DER_SET		0x31
#define DER_FIELD_0	0xa0
#define DER_FIELD_1	0xa1
#define DER_ANY		0

/* Takes the first value off @in, and returns its content. Another tag than @tag is an overrun. */
static struct cursor der_take(struct cursor *in, uint8_t tag)
{
	uint8_t found = take_as(uint8_t, in);
	uint64_t length = take_as(uint8_t, in);

	if (length & 0x80) {
		struct cursor digits = take(in, length & 0x7f);

		in->overrun |= digits.left > 3;
		for (length = 0; digits.left;)
			length = length << 8 | take_as(uint8_t, &digits);
	}
	in->overrun |= tag != DER_ANY && found != tag;
	return take(in, length);
}

/* As der_take(), but returns the value with its header. */
static struct cursor der_whole(struct cursor *in, uint8_t tag)
{
	const char *start = in->at;

	der_take(in, tag);
	return (struct cursor){ start, in->at - start };
}

/* Moves @in past the first occurrence of @wanted. */
static bool skip_past(struct cursor *in, struct cursor wanted)
{
	const char *at = in->at ? memmem(in->at, in->left, wanted.at, wanted.left) : NULL;

	if (at)
		take(in, at - in->at + wanted.left);
	return at;
}

bool image_is_signed(struct cursor image)
{
	return image.left >= TRAILER_SIZE + MAGIC_SIZE &&
	       !memcmp(image.at + image.left - MAGIC_SIZE, MAGIC, MAGIC_SIZE);
}

/* Goes from ContentInfo to the first SignerInfo of its SignedData: see RFC 5652. */
static struct cursor first_signer_info(struct cursor in)
{
	in = der_take(&in, DER_SEQUENCE);
	der_take(&in, DER_OID);
	in = der_take(&in, DER_FIELD_0);
	in = der_take(&in, DER_SEQUENCE);
	der_take(&in, DER_INTEGER);
	der_take(&in, DER_SET);
	der_take(&in, DER_SEQUENCE);
	/* Certificates and revocation lists are optional. */
	for (uint8_t tag = DER_FIELD_0; tag <= DER_FIELD_1; tag++)
		if (in.left && (uint8_t)*in.at == tag)
			der_take(&in, tag);
	in = der_take(&in, DER_SET);
	return der_take(&in, DER_SEQUENCE);
}

bool signer_of_image(struct cursor image, struct signer *signer)
{
	static const char common_name[] = { DER_OID, 3, 0x55, 4, 3 };
	struct cursor trailer = take_last(&image, TRAILER_SIZE + MAGIC_SIZE), in, issuer;

	take(&trailer, TRAILER_SIZE - sizeof(uint32_t));
	in = first_signer_info(take_last(&image, be32toh(take_u32(&trailer))));
	der_take(&in, DER_INTEGER);
	in = der_take(&in, DER_SEQUENCE);
	issuer = der_whole(&in, DER_SEQUENCE);
	*signer = (struct signer){ .issuer = issuer, .serial = der_whole(&in, DER_INTEGER) };
	if (skip_past(&issuer, (struct cursor){ common_name, sizeof(common_name) }))
		signer->name = der_take(&issuer, DER_ANY);
	return !in.overrun;
}

/* In a certificate, only the algorithm lies between the serial number and the issuer. */
bool signer_listed(const struct signer *signer, struct cursor certificates)
{
	while (skip_past(&certificates, signer->serial)) {
		struct cursor rest = certificates;

		der_take(&rest, DER_SEQUENCE);
		if (rest.left >= signer->issuer.left &&
		    !memcmp(rest.at, signer->issuer.at, signer->issuer.left))
			return true;
	}
	return false;
}

bool signer_issuer_listed(const struct signer *signer, struct cursor certificates)
{
	return skip_past(&certificates, signer->issuer);
}
