# SPDX-License-Identifier: GPL-2.0
#
# The module's tables and history, compiled for the host with shim.h in place of the
# kernel's headers.

programs := properties
include ../suite.mk

headers := $(patsubst %,$(build)/shim/linux/%.h,atomic bitops cache container_of gfp ktime list \
	log2 minmax rtmutex sched sizes string vmalloc)

$(build)/properties: properties.c shim.h $(headers) $(wildcard $(top)/include/* $(top)/kmod/*/*.[ch])
	@$(CC) -std=gnu11 -O1 -g -Wall -Werror -fno-strict-aliasing -fsanitize=address,undefined \
		-fno-sanitize-recover=all -I$(build)/shim -I$(top)/include -I$(top)/kmod \
		-isystem $(harness) -o $@ $<

$(headers):
	@mkdir -p $(@D) && touch $@
