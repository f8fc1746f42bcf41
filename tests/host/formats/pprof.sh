#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# --format pprof, and Go's pprof.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

# show PPROF-OPTIONS OPTION...: pprof must have nothing to complain of.
show() {
	local options

	read -ra options <<<"$1"
	read_ --format pprof --output profile "${@:2}"
	run pprof "${options[@]}" profile
	assert_eq "$status $stderr" '0 '
}

same_total() {
	show '-top -unit=ns' "$@"
	assert_match "$stdout" "of $(text_total wait_total "$@")ns total"
}

test_totals_are_those_of_the_text_report() {
	each_question same_total
	show '-top -sample_index=contentions' -i data
	assert_match "$stdout" "of $(text_total contended -i data) total"
}

test_waiters() {
	show '-top -unit=ns -nodefraction=0' -i data
	assert_match "$stdout" '^ *1550000ns .* 1550000ns .* pipe_read$'
	assert_match "$stdout" '^ *0 .* 550000ns .* splice_read$'
	assert_match "$stdout" '^Duration: 1s'
	assert_match "$stdout" '^Time: .*2023'
}

test_holders() {
	show '-top -unit=ns -nodefraction=0' -i data -o
	assert_match "$stdout" '^ *1000000ns .* backup_flush$'
	assert_match "$stdout" '^2900000000ns .* \(readers\)$'
	assert_match "$stdout" 'estimate from 112 samples'
}

test_keys_become_tags() {
	show '-top -unit=ns -tagfocus=type=mutex -tagignore=thread=tid.1.2[)]$' -i data -t
	assert_match "$stdout" 'accounting for 1000000ns'
}

test_source_lines() {
	show '-top -lines' -i "$capture_tests/data/every-field.jsonl"
	assert_match "$stdout" 'pipe_lock fs/pipe.c:92 \(inline\)$'
	assert_match "$stdout" 'pipe_write fs/pipe.c:455$'
}

test_names_stay_text() {
	odd >data
	show -raw -i data --by comm
	grep -F "comm:[$odd_text]" <<<"$stdout"
	grep -F "M=1 $odd_text :0" <<<"$stdout"
}

test_empty() {
	empty >data
	show -top -i data
	assert_match "$stdout" 'of 0 total'
}

test_refusals() {
	fails 2 'one result' -i data --format pprof -I 1s
	fails 2 'cannot show' waiters -i data --format pprof
	run script -qec "$LOCKMOD_READ -i data --format pprof" /dev/null
	assert_match "$status $stdout" '^2 .*is binary'
}

tap_main "$@"
