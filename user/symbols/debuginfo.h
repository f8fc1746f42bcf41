/* SPDX-License-Identifier: GPL-2.0 */
/* Source lines from the DWARF of one ELF file. */
#ifndef LOCKMOD_SYMBOLS_DEBUGINFO_H
#define LOCKMOD_SYMBOLS_DEBUGINFO_H

#include "symbols/image.h"

struct debuginfo;

/* Returns NULL with @error set. The result may outlast @image. */
struct debuginfo *debuginfo_open(Elf *image, char *error);
void debuginfo_close(struct debuginfo *info);

/* The lines last until the next call. A frame whose place is not certain stays as it is. */
void debuginfo_annotate(struct debuginfo *info, const struct origin *origin, struct symbol *frame);

#endif
