#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# lockmod-read diff --old and --new.

# shellcheck source-path=SCRIPTDIR source=../reader/lib.sh
. "$(dirname "$0")/../reader/lib.sh"

# From 22:13:30: 10, 20 and 70 waits a second for ten seconds each, and then none.
day() {
	begin
	window 10000 20000 'full time=1000 count=100'
	window 20000 30000 'full time=2000 count=200'
	window 30000 40000 'full time=7000 count=700'
	window 40000 50000
	snapshot 50000 "$(one 45000 50000)"
	end
}

# rates OLD NEW [SOURCE]
rates() {
	read_ diff -i "${3:-data}" --old "$1" --new "$2" -k contended -q -x, |
		cut -d, -f1,2 | sed 's/\.0*//g'
}

test_two_ranges_of_one_source() {
	day >data
	assert_eq "$(rates ..22:13:50 22:13:50..22:14:00)" '15, 70'
	assert_eq "$(rates 40s..30s 20s..)" '10, 35'
	assert_eq "$(rates @1700000030..@1700000040 ..)" '70, 25'
	assert_eq "$(day | rates 40s..30s 20s..now -)" '10, 35'
	read_ record -q -i data --spool dir
	assert_eq "$(rates 40s..30s 20s.. dir)" '10, 35'
}

test_a_window_is_on_one_side_only() {
	day >data
	assert_eq "$(rates ..22:13:44 22:13:44..22:14:00)" '10, 45'
	assert_eq "$(rates ..22:13:46 22:13:46..22:14:00)" '15, 70'
}

test_a_hang_is_noted_on_its_own_side() {
	day >data
	assert_eq "$(json '[.old.open_waits, .new.open_waits]' diff --old ..20s --new 20s..)" '[0,1]'
	assert_eq "$(json '[.old.open_waits, .new.open_waits]' diff --old 20s.. --new ..20s)" '[1,0]'
}

test_refusals() {
	day >data
	fails 2 'give both --old and --new' diff -i data --old ..1s
	fails 2 'give both --old and --new' diff -i data
	fails 2 'name a capture with -i' diff data --old ..1s --new 1s..
	fails 2 "--old: '10m' is not a range" diff -i data --old 10m --new 1s..
	fails 2 "--new: 'soon' is not a time" diff -i data --old ..1s --new 1s..soon
	fails 2 '--new: the range must begin before it ends' diff -i data --old ..1s --new 1s..2s
	fails 1 '--old: nothing was recorded in that range' diff -i data --old 2h..1h --new 20s..
}

tap_main "$@"
