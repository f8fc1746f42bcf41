// SPDX-License-Identifier: GPL-2.0
#include <netlink/attr.h>
#include <string.h>

#include "live/reply.h"

void attrs_parse(struct attrs *attrs, const void *data, size_t size, bool *malformed)
{
	struct nlattr *attr;
	int rest;

	*attrs = (struct attrs){ .malformed = malformed };
	nla_for_each_attr(attr, (struct nlattr *)data, (int)size, rest)
		if (nla_type(attr) < NR_ATTRS)
			attrs->by_type[nla_type(attr)] = attr;
	if (rest > 0)
		*malformed = true;
}

bool attrs_nested(struct attrs *inner, const struct attrs *outer, int type)
{
	const struct nlattr *nest = outer->by_type[type];

	if (nest)
		attrs_parse(inner, nla_data(nest), nla_len(nest), outer->malformed);
	return nest;
}

size_t attr_array(const struct attrs *attrs, int type, void *array, size_t max, size_t size)
{
	const struct nlattr *attr = attrs->by_type[type];
	size_t length = attr ? nla_len(attr) : 0;

	if (length % size) {
		*attrs->malformed = true;
		return 0;
	}
	if (length && max)
		memcpy(array, nla_data(attr), min_u64(length, max * size));
	return length / size;
}

void *attr_scalar(const struct attrs *attrs, int type, void *value, size_t size)
{
	if (attr_array(attrs, type, NULL, 0, size) == 1)
		attr_array(attrs, type, value, 1, size);
	else if (attr_present(attrs, type))
		*attrs->malformed = true;
	return value;
}

const char *attr_string(const struct attrs *attrs, int type)
{
	const struct nlattr *attr = attrs->by_type[type];

	if (!attr)
		return NULL;
	if (memchr(nla_data(attr), '\0', nla_len(attr)))
		return nla_data(attr);
	*attrs->malformed = true;
	return NULL;
}
