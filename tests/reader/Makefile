# SPDX-License-Identifier: GPL-2.0
#
# The reader's tests, which need no module. "check" runs them against a build with ASan
# and UBSan, in O=DIR, and prints TAP.

build := $(abspath $(or $(O),../../.build/tests-reader))
user := $(build)/user
programs := $(patsubst %.c,$(build)/%,$(wildcard *.c))
scripts := $(filter-out lib.sh,$(wildcard *.sh))
harness = $(shell ../vm/source)/tools/testing/selftests

all: $(programs)

$(user)/liblockmod.a: FORCE
	@$(MAKE) -s -C ../../user O=$(user) SANITIZE=1

# The harness's macros do not pass the reader's warnings.
$(build)/%: %.c $(user)/liblockmod.a
	@$(CC) -I../../include -I../../user -isystem $(harness) -o $@ $^ $$(cat $(user)/flags) \
		-Wno-missing-prototypes -Wno-shadow -Wno-sign-compare

check: all
	@status=0; for test in $(programs) $(addprefix ./,$(scripts)); do \
		LOCKMOD_READ=$(user)/lockmod-read $$test 2>&1 || status=1; \
	done; exit $$status

.PHONY: all check FORCE
