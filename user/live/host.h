/* SPDX-License-Identifier: GPL-2.0 */
/* Facts about this machine, from places that cannot block when it is sick. */
#ifndef LOCKMOD_HOST_H
#define LOCKMOD_HOST_H

#include "model/model.h"

/* Reads the first line of a small file, without the newline. Sets errno on failure. */
bool read_line(const char *path, char *line, size_t size);

/* Fills in the parts of an origin that do not come from the module. */
void host_describe(struct origin *origin);

#endif
