# SPDX-License-Identifier: GPL-2.0
#
# The tests of perf's recordings as a source, on files that generate.c makes. See suite.mk.

scripts := pairing.sh files.sh
environment = GENERATE=$(build)/perf-generate
include ../suite.mk

all: $(build)/perf-generate

$(build)/perf-generate: generate.c | $(user)/liblockmod.a
	@$(CC) -O1 -Wall -Werror -D_GNU_SOURCE -o $@ $< -lzstd
