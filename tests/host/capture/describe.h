/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKMOD_TEST_DESCRIBE_H
#define LOCKMOD_TEST_DESCRIBE_H

#include <stdio.h>

#include "model/model.h"

/* Print every member of the model, without using the code that writes captures. */
void describe_origin(FILE *out, const struct origin *origin);
void describe_batch(FILE *out, const struct batch *batch);

#endif
