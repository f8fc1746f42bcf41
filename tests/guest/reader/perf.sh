#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Beside "perf lock contention -b", which is $PERF, on one and the same workload,
# and in its place in perf's own test, which is $PERF_TEST.

# shellcheck source-path=SCRIPTDIR source=../../lib/tap.sh
. "$(dirname "$0")/../../lib/tap.sh"
# shellcheck source-path=SCRIPTDIR source=../../lib/guest.sh
. "$(dirname "$0")/../../lib/guest.sh"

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

# Makes "perf lock" mean lockmod-read, which reports to stdout where perf uses stderr. The
# script of 6.12 says -g for --lock-cgroup, an option that perf does not have either.
swap_names() {
	mkdir bin
	cat >bin/perf <<-'END'
		#!/bin/bash
		case "$1 $2" in
		'lock record') exec lockmod-read "${@:2}" ;;
		'lock con'*) words=("${@:3}"); exec lockmod-read "$2" --output /dev/stderr "${words[@]/#-g/--lock-cgroup}" ;;
		'bench sched') exec "$PERF" "$@" $LOCKMOD_PERF_BENCH ;;
		*) exec "$PERF" "$@" ;;
		esac
	END
	chmod +x bin/perf
	PATH=$PWD/bin:$PATH
}

test_perfs_own_test_passes() {
	local round

	load
	swap_names
	# It also exits with 0 when a command fails, so it must be seen to reach its end.
	# It deletes the report that it finds fault with, so it must show that first.
	# shellcheck disable=SC2016
	sed -e 's/^exit /echo Finished; &/' -e 's/err=1$/cat "$result"; &/' "$PERF_TEST" >script
	for ((round = 1; round <= ${LOCKMOD_PERF_ROUNDS:-10}; round++)); do
		sh script >log 2>&1 || fail "round $round:" "$(<log)"
		assert_match "$(<log)" '^Finished$'
		# Whether the benchmark contends for these is up to chance.
		assert_eq "$(grep -vE "^Testing|^.Skip. Could not find '(tasklist_lock|unix_stream)'" log)" Finished
		echo "# round $round passed, with $(grep -c Skip log) of its steps skipped" >&3
	done
}

tap_main "$@" 3>&1
