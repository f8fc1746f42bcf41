#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The options and exit statuses of the releases.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

sample=$fixtures/1.0.0/stuck-reader.data.gz

# options SUBCOMMAND: its lines of expected/options, without the first column.
options() {
	awk -v name="$1" 'index("," $1 ",", "," name ",") { $1 = ""; print }' "$here/expected/options"
}

test_every_option_is_accepted() {
	local command short long value words

	for command in contention waiters stalls record top diff doctor why spinning; do
		options "$command" >list
		[[ -s list ]]
		while read -r short long value _; do
			[[ $value != - ]] || value=
			for words in ${short#.} "$long"; do
				# shellcheck disable=SC2086
				read_ "$command" "$words" $value --help >help
				[[ -s help ]]
			done
		done <list
	done
}

test_short_and_long_options_agree_on_a_capture() {
	local short long value mark

	options contention >list
	while read -r short long value mark; do
		[[ ! $mark && $short != . ]] || continue
		[[ $value != - ]] || value=
		assert_eq "$(read_ -i "$sample" "$long${value:+=$value}")" "$(read_ -i "$sample" "$short$value")"
	done <list
}

test_every_format_and_name_is_accepted() {
	local format

	for format in text csv json html folded pprof prometheus; do
		read_ con -i "$sample" --format "$format" --output "$format"
		[[ -s $format ]]
	done
	read_ -i "$sample" -L mmap_lock,siglock,rq_lock,zone_lock \
		-Y spinlock,rwlock:R,mutex,rwsem:W,semaphore,percpu-rwsem,rt-mutex,rwlock-rt,rtmutex,pcpu-sem
}

# exits STATUS ARGUMENT...
exits() {
	run read_ "${@:2}"
	assert_eq "${*:2}: $status" "${*:2}: $1"
}

test_exit_statuses() {
	echo junk >junk
	exits 0 --version
	exits 0 -i "$sample" -S matches_nothing
	exits 0 waiters -i "$sample"
	exits 0 stalls -i "$sample"
	exits 0 diff "$fixtures/1.0.0/rtnl.data.gz" "$sample"
	exits 1 -i missing
	exits 1 -i junk
	exits 1 -i "$sample" --output /dev/full
	exits 2 --no-such-option
	exits 2 -i "$sample" -Y no-such-type
	exits 2 -i "$sample" -E many
	exits 2 -i "$sample" -d 1s
	exits 2 diff "$sample"
}

tap_main "$@"
