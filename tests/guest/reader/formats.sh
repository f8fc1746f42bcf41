#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317
# --format prometheus against the real module, in a guest. $LOCKMOD_READ is the program.

test_dir=$(realpath "$(dirname "$0")/../..")
# shellcheck source-path=SCRIPTDIR source=../../lib/guest.sh
. "$test_dir/lib/guest.sh"
# shellcheck source-path=SCRIPTDIR source=../../lib/tap.sh
. "$test_dir/lib/tap.sh"

teardown() {
	unload
}

# The history is so small that it folds and merges between the readings.
test_counters_never_fall() {
	local round

	load history_kb=256 window_ms=10
	for round in {1..8}; do
		lmt poke rounds=3000 locks=3000 paths=$((round % 2 ? 20 : 3000)) first=$((round * 3000))
		lmt pair mutex rounds=5 hold_us=$((round * 100))
		# With the one capability that the service has.
		setpriv --bounding-set -all,+perfmon "${LOCKMOD_READ:?}" --format prometheus |
			tee last >>all
		assert_match "$(<last)" "^lockmod_wait_seconds_count\{type=\"semaphore\"\} $((round * 3000))$"
	done
	assert_eq "$(awk '$2 == "TYPE" { gauge = $4 == "gauge" }
		/^#/ || gauge { next }
		{ value = $NF; $NF = "" }
		value < seen[$0] { print $0 value, "fell from", seen[$0] }
		{ seen[$0] = value }' all)" ''
	assert_match "$(<all)" '^lockmod_caller_waits_total.*caller="lmt_poke",module="lockmod_test"'
	assert_match "$("$LOCKMOD_READ")" '^Folded:'
}

tap_main "$@"
