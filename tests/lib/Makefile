# SPDX-License-Identifier: GPL-2.0
#
# The tests of tap.sh itself.

check:
	@./tap_test.sh

.PHONY: check
