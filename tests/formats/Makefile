# SPDX-License-Identifier: GPL-2.0
#
# Gives each format to its real consumer. "check" runs the tests against a build with
# ASan and UBSan, in O=DIR, and prints TAP. They need no module.

user := $(abspath $(or $(O),../../.build/tests-formats))/user
scripts := folded.sh pprof.sh prometheus.sh html.sh

all:
	@$(MAKE) -s -C ../../user O=$(user) SANITIZE=1

check: all
	@../vm/need chromium curl jq perl
	@tools=$$(./tools) || exit; status=0; for test in $(scripts); do \
		PATH=$$tools:$$PATH LOCKMOD_READ=$(user)/lockmod-read ./$$test 2>&1 || status=1; \
	done; exit $$status

.PHONY: all check
