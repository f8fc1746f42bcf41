# SPDX-License-Identifier: GPL-2.0
# Builds the programs that run in a guest, into $(O).

O ?= ../../../.build/kernel
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O1 -g

harness := $(shell ../../vm/source)/tools/testing/selftests
programs := $(addprefix $(O)/,$(basename $(wildcard *_test.c)))
library := $(addprefix $(O)/,guest.o records.o report.o request.o)
cflags := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror -Wno-unused-parameter -pthread \
	-I../../../include -isystem $(harness) $(shell $(PKG_CONFIG) --cflags json-c) $(CFLAGS)

all: $(programs) $(O)/storm

$(O)/%.o: %.c $(wildcard *.h) ../../../include/lockmod.h
	@mkdir -p $(O)
	$(CC) $(cflags) -c -o $@ $<

$(programs): %: %.o $(library)
	$(CC) $(cflags) -o $@ $^ $(shell $(PKG_CONFIG) --libs json-c)

$(O)/storm: $(O)/storm.o
	$(CC) $(cflags) -o $@ $^

.PHONY: all
