/* SPDX-License-Identifier: GPL-2.0 */
/* Every @error in this folder is a buffer of the size of a source's. */
#ifndef LOCKMOD_SYMBOLS_ERROR_H
#define LOCKMOD_SYMBOLS_ERROR_H

#include "model/model.h"
#include "util/msg.h"

#define SYMBOLS_ERROR_SIZE sizeof(((struct source *)0)->error)

/* Sets @error and yields -1. */
#define symbols_fail(error, ...) set_error(error, SYMBOLS_ERROR_SIZE, __VA_ARGS__)

#endif
