# SPDX-License-Identifier: GPL-2.0
#
# Builds dump, through which the shell tests of captures and symbols see the model.

vpath %.c ../capture
export DUMP := $(build)/dump

all: $(DUMP)
$(DUMP): describe.c
