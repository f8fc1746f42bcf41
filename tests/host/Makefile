# SPDX-License-Identifier: GPL-2.0
#
# "check" runs every folder here, and the tests of tap.sh. With -j they share one pool of
# jobs, so that no core waits for the last script of a suite.

suites := $(filter-out fuzz,$(patsubst %/Makefile,%,$(wildcard */Makefile)))

MAKEFLAGS += --keep-going --output-sync=target --no-print-directory

# The fuzzers have a build of their own, and take longest.
check: fuzz suites
suites: ../lib $(suites)

fuzz:
	@$(MAKE) -C $@ $(if $(O),O=$(O)/fuzz) check

../lib $(suites): shared
	@$(MAKE) -C $@ check

# The reader and dump, which the suites must not race to build.
shared:
	@$(MAKE) -C capture all

.PHONY: check suites fuzz ../lib shared $(suites)
