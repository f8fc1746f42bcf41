#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# --format folded, and flamegraph.pl.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

lines() {
	read_ --format folded "$@"
}

same_total() {
	lines "$@" | flamegraph.pl --countname ns >graph.svg
	assert_match "$(tr -d , <graph.svg)" "<title>all \($(text_total wait_total "$@") ns"
}

test_totals_are_those_of_the_text_report() {
	each_question same_total
}

test_waiters() {
	assert_eq "$(lines -i data)" 'do_mmap;[rwsem:W] 3000000000
vfs_read;pipe_read;[mutex] 1000000
splice_read;pipe_read;[mutex] 550000
do_exit;[rwsem:R] 2000
try_to_wake_up;[spinlock] 900'
	assert_eq "$(lines -i data -E 1)" 'do_mmap;[rwsem:W] 3000000000'
	assert_eq "$(lines -i data -Y mutex --max-stack 1)" 'pipe_read;[mutex] 1550000'
}

test_holders_merge_offsets_and_name_what_has_no_stack() {
	assert_eq "$(lines -i data -o)" '(readers);[rwsem:W] 2900000000
vfs_read;backup_flush [backup];[mutex] 1000000
(handover);[mutex] 50000
(no stack);[rwsem:R] 1500
(no owner);[spinlock] 900'
}

test_keys_become_roots() {
	assert_eq "$(lines -i data -Y rwsem:W --by host,cgroup,process,lock,blocker)" \
		'db1;/system.slice/db2;nginx (pid 200);mmap_lock (rwsem);(readers);do_mmap;[rwsem:W] 3000000000'
}

test_inlined_functions_are_frames() {
	assert_match "$(lines -i "$capture_tests/data/every-field.jsonl")" '^pipe_write;pipe_lock;\[mutex\] 6200$'
}

test_says_what_a_filter_left_out() {
	folded >data
	run lines -i data -C 0
	assert_match "$stderr" 'Unattributed: 300.04 us'
}

test_names_stay_text() {
	local name=${odd_text//;/\\x3b}

	odd >data
	lines -i data --by comm >stacks
	assert_eq "$(<stacks)" "$name;</script><!--{{title}};$name;[mutex] 5000"
	assert_match "$(flamegraph.pl stacks)" '<title>all \(5,000 '
}

test_empty() {
	empty >data
	run lines -i data
	assert_eq "$status $stdout$stderr" '0 '
}

tap_main "$@"
