#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Beside "perf lock contention -b", which is $PERF, on one and the same workload.

# shellcheck source-path=SCRIPTDIR source=../lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source-path=SCRIPTDIR source=../lib/guest.sh
. "$(dirname "$0")/../lib/guest.sh"

teardown() {
	unload
}

# From CSV whose rows start with the count, and end with the type and the caller.
mutex_waits() {
	awk -F ', ' 'NF > 2 && $(NF - 1) == "mutex" { sum += $1 } END { print sum + 0 }' "$1"
}

test_mutex_counts_agree() {
	local theirs ours

	load
	"$PERF" lock contention -a -b -x, -F contended --output perf.csv -- \
		lockmod-read -a -x, -F contended --output lockmod.csv -- \
		"$PERF" bench sched messaging -p -g 2 -l 300
	theirs=$(mutex_waits perf.csv) ours=$(mutex_waits lockmod.csv)
	echo "# perf counted $theirs and lockmod $ours" >&3
	assert_true "$theirs >= 1000"
	assert_true "$ours * 100 >= $theirs * 98 && $ours * 100 <= $theirs * 102"
}

tap_main "$@" 3>&1
