# SPDX-License-Identifier: GPL-2.0
#
# The tests of lockmod-read top, which need no module, but need tmux. "check" runs them
# against a build with ASan and UBSan, in O=DIR, and prints TAP.

user := $(abspath $(or $(O),../../.build/tests-top))/user

all:
	@$(MAKE) -s -C ../../user O=$(user) SANITIZE=1

check: all
	@status=0; for test in views.sh replay.sh terminal.sh; do \
		LOCKMOD_READ=$(user)/lockmod-read ./$$test 2>&1 || status=1; \
	done; exit $$status

.PHONY: all check
