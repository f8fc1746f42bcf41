#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Recordings by Debian's perf, with lockmod not loaded. $PERFS lists the versions of
# tests/vm/debian-perf, which must be cached. With $LOCKMOD_ALL_FORMS, it tries every form.

# shellcheck source-path=SCRIPTDIR source=../../lib/tap.sh
. "$(dirname "$0")/../../lib/tap.sh"
# shellcheck source-path=SCRIPTDIR source=../../lib/guest.sh
. "$(dirname "$0")/../../lib/guest.sh"

debian_perf=$(realpath "$(dirname "$0")/../../vm/debian-perf")
events=(-g -e lock:contention_begin -e lock:contention_end)
read -ra versions <<<"${PERFS:?}"

setup() {
	unload
	[[ -e /dev/lockmod_test ]] || insmod "$LOCKMOD_KO/lockmod_test.ko"
	perf=$("$debian_perf" "${versions[0]}")
}

# Reports on the recording that its arguments name, with a row for each thread and caller.
ours() {
	"$LOCKMOD_READ" "$@" --by thread,caller -F contended,wait_total -x, >ours
	assert_match "$(<ours)" 'pipe_(read|write)\+'
}

# agrees PERFS-INPUT: each of the storm's threads has the same count and time in "ours" as
# perf finds in the file "data", within 1%. perf rounds, and is spared the reading of symbols.
agrees() {
	"$perf" lock contention -i "$1" -t -F contended,wait_total --kallsyms /dev/null <data >theirs 2>&1
	awk 'function off(a, b) { return (a - b) ^ 2 > (b / 100) ^ 2 }
	NR == FNR { count[$3] += $1; total[$3] += $2; next }
	$NF ~ /^(pipe|mmap|directory)$/ {
		time = $2 * ($3 == "s" ? 1e9 : $3 == "ms" ? 1e6 : $3 == "us" ? 1e3 : 1)
		wrong += off(count[$4], $1) || off(total[$4], time)
		threads++
		waits += $1
	}
	END { exit wrong || threads < 4 || waits < 100 }' FS=', ' ours FS=' ' theirs || fail "$(cat theirs ours)"
}

# record ARG...: runs perf for three known waits and a second of a storm. That outlasts the
# recording, because perf takes all reaped threads for one.
record() {
	local storm

	storm 0 >/dev/null &
	storm=$!
	# shellcheck disable=SC2064
	trap "kill -KILL $storm 2>/dev/null || :" EXIT
	kill -STOP $storm
	"$perf" "$@" --no-bpf-event -- sh -c "echo pair mutex rounds=3 hold_us=20000 >/dev/lockmod_test
		kill -CONT $storm; sleep 1; kill -STOP $storm
		while grep -q '^[^)]*) [^T]' /proc/$storm/task/*/stat; do sleep 0.1; done"
	kill -KILL $storm
}

test_a_pipe_needs_no_module_and_agrees_with_perf() {
	local version

	for version in "${versions[@]}"; do
		perf=$("$debian_perf" "$version")
		record lock record -a -o- | tee data | ours -i-
		assert_match "$(<ours)" '^3, [0-9]{8,}, .*lmt_pair_wait\+'
		# perf 6.1 cannot read its own pipe.
		[[ $version != 6.1 ]] || perf=$("$debian_perf" 6.12)
		agrees -
	done
	[[ ! -d /sys/module/lockmod ]]
}

test_the_route_is_offered() {
	run "$LOCKMOD_READ"
	assert_match "$stderr" 'not loaded.*perf lock record -a -o-'
	assert_match "$("$LOCKMOD_READ" doctor || :)" 'without the module: .*perf lock record'
}

all_forms() {
	[[ ${LOCKMOD_ALL_FORMS:-} ]] || skip 'expected: it runs with --all'
}

test_other_forms_agree_with_perf() {
	local version form

	all_forms
	for version in "${versions[@]}"; do
		perf=$("$debian_perf" "$version")
		for form in 'lock record' 'lock record -z' "record ${events[*]} -m 1024 -k mono --all-cgroups"; do
			# shellcheck disable=SC2086
			record $form -a -N -o data
			ours -i data
			agrees data
		done
		assert_match "$("$LOCKMOD_READ" -i data --lock-cgroup)" 's +/$'
		# perf cannot read this one itself.
		record lock record -a -z -o- | ours -i-
	done
}

test_lost_events_are_said() {
	all_forms
	# shellcheck disable=SC2016
	"$perf" record -a -B "${events[@]}" -m 2 -o data -- sh -c 'kill -STOP $PPID; storm 1; kill -CONT $PPID'
	run "$LOCKMOD_READ" -i data
	assert_match "$status $stderr" 'perf lost [0-9]+ events'
}

# Site a holds for a hundred times as long as the others.
test_the_holder_of_a_spinlock() {
	all_forms
	# shellcheck disable=SC2016
	"$perf" lock record -a -B -o data -- bash -c '
		for site in a b c c; do
			[[ $site == a ]] && hold=20000 || hold=200
			echo take raw-spinlock site=$site rounds=40 hold_us=$hold >/dev/lockmod_test &
		done
		wait'
	run "$LOCKMOD_READ" -i data -o -x, -Y spinlock -S lmt_site
	assert_match "$(grep -m 1 lmt_site <<<"$stdout")" lmt_site_a
}

tap_main "$@"
