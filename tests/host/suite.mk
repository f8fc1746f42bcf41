# SPDX-License-Identifier: GPL-2.0
#
# The rules of every host suite of the reader. "check" runs $(programs), each built from a
# C file of that name, and $(scripts) against a build with ASan and UBSan, and prints TAP.
# They need no module. O=DIR is where to build, and with -j they run side by side.

top := $(abspath ../../..)
build := $(abspath $(or $(O),$(top)/.build/host))
user := $(build)/user
harness = $(shell ../../vm/source)/tools/testing/selftests
runs := $(addprefix run-,$(programs) $(scripts))

MAKEFLAGS += --keep-going --output-sync=target --no-print-directory
export LOCKMOD_READ := $(user)/lockmod-read

all: $(user)/liblockmod.a $(programs:%=$(build)/%)

$(user)/liblockmod.a: FORCE
	@$(MAKE) -s -C $(top)/user O=$(user) SANITIZE=1 WERROR=1 CFLAGS='-O1 -g1'

# The harness's macros do not pass the reader's warnings.
$(build)/%: %.c $(user)/liblockmod.a
	@$(CC) -I$(top)/include -I$(top)/user -isystem $(harness) -o $@ $^ $$(cat $(user)/flags) \
		-Wno-missing-prototypes -Wno-shadow -Wno-sign-compare

check: $(runs)

$(runs): run-%: all
	@echo '# $(notdir $(CURDIR))/$*'
	@start=$$(date +%s); $(environment) $(if $(filter $*,$(programs)),$(build),.)/$* 2>&1 && \
		echo "# $(notdir $(CURDIR))/$* took $$(($$(date +%s) - start)) s"

.PHONY: all check $(runs) FORCE
