/* SPDX-License-Identifier: GPL-2.0 */
/* Loading the module on demand. */
#ifndef LOCKMOD_MODPROBE_H
#define LOCKMOD_MODPROBE_H

#include <stdbool.h>
#include <stddef.h>

/* Failure sets @error, to the cause and the fix. */
bool load_module(char *error, size_t size);

#endif
