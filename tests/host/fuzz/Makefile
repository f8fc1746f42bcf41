# SPDX-License-Identifier: GPL-2.0
#
# libFuzzer targets, under ASan and UBSan. Needs clang and its runtime.
#
#   make check                    a short run, the same each time; prints TAP
#   make check FUZZ_SECONDS=600   that long on each target, keeping what it learns
#   FUZZ_TARGETS=capture          only that target
#   O=DIR                         where to build, and to leave the inputs that fail

O ?= ../../../.build/fuzz
CLANG ?= clang
FUZZ_TARGETS ?= capture netlink symbols options perf

out := $(abspath $(O))
archive := $(out)/user/liblockmod.a
compile = $(CLANG) -I../../../include -I../../../user
flags = $$(cat $(out)/user/flags)
shared := fuzz.c ../capture/describe.c $(out)/user/reader_main.o

all: $(FUZZ_TARGETS:%=$(out)/%) $(out)/seeds

check: all
	@./check $(out) $(FUZZ_TARGETS)

$(archive): FORCE
	@$(MAKE) -s -C ../../../user O=$(out)/user CC=$(CLANG) SANITIZE=1 WERROR=1 \
		CFLAGS='-O1 -gline-tables-only -fsanitize=fuzzer-no-link -Wno-unused-command-line-argument' \
		$@ $(out)/user/main.o >/dev/null

$(out)/user/reader_main.o: $(archive) ../../../user/main.c
	@objcopy --redefine-sym main=reader_main $(out)/user/main.o $@

$(out)/options: wrap := -Wl,--wrap=exit

$(FUZZ_TARGETS:%=$(out)/%): $(out)/%: %.c fuzz.h $(shared) $(archive)
	@$(compile) -o $@ $(filter-out %.h,$^) $(flags) -fsanitize=fuzzer $(wrap)

# The seeds that are binary, or are copies of other tests' files.
$(out)/seeds: netlink_seed.c $(wildcard seeds/*/* ../capture/data/*.jsonl) ../perf/generate.c ../perf/sample.txt | $(archive)
	@rm -rf $@ && cp -r seeds $@ && mkdir $@/capture $@/netlink $@/perf
	@cp $(addprefix ../capture/data/,every-field.jsonl sleeps.jsonl storm.jsonl) $@/capture
	@gzip -n <../capture/data/every-field.jsonl >$@/capture/gzip
	@$(compile) -o $(out)/netlink_seed $< $(flags)
	@$(out)/netlink_seed >$@/netlink/reply
	@$(CLANG) -O1 -fno-inline -r -nostdlib -Wl,--build-id -o $@/symbols/elf ../symbols/kernel.c ../symbols/twin.c
	@$(CLANG) -D_GNU_SOURCE -o $(out)/perf_seed ../perf/generate.c -lzstd
	@for form in file pipe zstd; do $(out)/perf_seed $$form <../perf/sample.txt >$@/perf/$$form || exit; done
	@for packer in xz zstd gzip; do $$packer <$@/symbols/elf >$@/symbols/$$packer || exit; done

.PHONY: all check FORCE
.DELETE_ON_ERROR:
