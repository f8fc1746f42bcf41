// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <string.h>

#include "doctor/signer.h"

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

static void advance(struct bytes *bytes, size_t by)
{
	bytes->data += by;
	bytes->size -= by;
}

/* Takes the first value off @in if it has @tag, and gives its content. */
static bool der_take(struct bytes *in, unsigned char tag, struct bytes *content)
{
	size_t header = 2, length;

	if (in->size < header || (tag != DER_ANY && in->data[0] != tag))
		return false;
	length = in->data[1];
	if (length & 0x80) {
		header += length & 0x7f;
		if (header > 5 || header > in->size)
			return false;
		length = 0;
		for (size_t i = 2; i < header; i++)
			length = length << 8 | in->data[i];
	}
	if (length > in->size - header)
		return false;
	*content = (struct bytes){ in->data + header, length };
	advance(in, header + length);
	return true;
}

/* As der_take(), but gives the value with its header. */
static bool der_whole(struct bytes *in, unsigned char tag, struct bytes *value)
{
	const unsigned char *start = in->data;

	if (!der_take(in, tag, value))
		return false;
	*value = (struct bytes){ start, in->data - start };
	return true;
}

static bool der_skip(struct bytes *in, unsigned char tag)
{
	struct bytes content;

	return der_take(in, tag, &content);
}

static bool der_enter(struct bytes *in, unsigned char tag)
{
	struct bytes outer = *in;

	return der_take(&outer, tag, in);
}

/* Moves @in past the first occurrence of @wanted. */
static bool skip_past(struct bytes *in, struct bytes wanted)
{
	const unsigned char *at;

	at = in->data ? memmem(in->data, in->size, wanted.data, wanted.size) : NULL;
	if (at)
		advance(in, at - in->data + wanted.size);
	return at;
}

bool image_is_signed(struct bytes image)
{
	return image.size >= TRAILER_SIZE + MAGIC_SIZE &&
	       !memcmp(image.data + image.size - MAGIC_SIZE, MAGIC, MAGIC_SIZE);
}

/* Goes from ContentInfo to the first SignerInfo of its SignedData: see RFC 5652. */
static bool enter_signer_info(struct bytes *in)
{
	if (!der_enter(in, DER_SEQUENCE) || !der_skip(in, DER_OID) ||
	    !der_enter(in, DER_FIELD_0) || !der_enter(in, DER_SEQUENCE) ||
	    !der_skip(in, DER_INTEGER) || !der_skip(in, DER_SET) || !der_skip(in, DER_SEQUENCE))
		return false;
	/* Certificates and revocation lists are optional. */
	der_skip(in, DER_FIELD_0);
	der_skip(in, DER_FIELD_1);
	return der_enter(in, DER_SET) && der_enter(in, DER_SEQUENCE);
}

bool signer_of_image(struct bytes image, struct signer *signer)
{
	static const unsigned char common_name[] = { DER_OID, 3, 0x55, 4, 3 };
	struct bytes in;
	uint32_t length;
	size_t end;

	*signer = (struct signer){ 0 };
	if (!image_is_signed(image))
		return false;
	end = image.size - MAGIC_SIZE - TRAILER_SIZE;
	memcpy(&length, image.data + end + TRAILER_SIZE - sizeof(length), sizeof(length));
	length = be32toh(length);
	if (length > end)
		return false;

	in = (struct bytes){ image.data + end - length, length };
	if (!enter_signer_info(&in) || !der_skip(&in, DER_INTEGER) ||
	    !der_enter(&in, DER_SEQUENCE) || !der_whole(&in, DER_SEQUENCE, &signer->issuer) ||
	    !der_whole(&in, DER_INTEGER, &signer->serial))
		return false;

	in = signer->issuer;
	if (skip_past(&in, (struct bytes){ common_name, sizeof(common_name) }))
		der_take(&in, DER_ANY, &signer->name);
	return true;
}

/* In a certificate, only the algorithm lies between the serial number and the issuer. */
bool signer_listed(const struct signer *signer, struct bytes certificates)
{
	while (skip_past(&certificates, signer->serial)) {
		struct bytes rest = certificates;

		if (der_skip(&rest, DER_SEQUENCE) && rest.size >= signer->issuer.size &&
		    !memcmp(rest.data, signer->issuer.data, signer->issuer.size))
			return true;
	}
	return false;
}

bool signer_issuer_listed(const struct signer *signer, struct bytes certificates)
{
	return skip_past(&certificates, signer->issuer);
}
