# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

# Of the numbers on stdin.
median() {
	sort -n | awk '{ all[NR] = $1 } END { print all[int((NR + 1) / 2)] }'
}
