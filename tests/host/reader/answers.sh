#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Answers that must not mislead: whom they blame, and what they admit to lacking.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

released=$(realpath "$(dirname "$0")/../../fixtures/1.0.0")

# says REGEX ARGUMENT...: the command succeeds on the capture "data", and prints a match.
says() {
	run read_ "${@:2}" -i data
	assert_eq "$status" 0
	assert_match "$stdout" "$1"
}

# with FIELD...: adds them to the snapshots on stdin.
with() {
	sed "s/\"record\":\"snapshot\"/&,$(members "$@")/"
}

# held FIELD...: a stall of 3 s, whose holder has the stack at backup_flush+0x22.
held() {
	snapshot 9000 '' "$(one 1000 4000 lock=3 holder_stack=6 serial=1 "$@")"
	end
}

test_stack_gets_only_its_own_time() {
	{ begin; held holder_time=2900000000 holder_stack_time=1700000000; } >data
	says 'for about 2.90 s of the wait, at least 1.70 s of it in:' stalls
	says '^Longest stall.* in backup_flush\+0x22 for 1.70 s of it'
	says 'longest stall.* in backup_flush\+0x22 for 1.70 s of it' --format html
	read_ record -q -i data -o copy
	mv copy data
	assert_eq "$(json '.stalls[0].holder | [.wait_ns, .stack_ns]' stalls)" '[2900000000,1700000000]'
}

test_longest_stack_is_recovered_from_blame() {
	{
		begin
		window 1000 2000 'blame lock=3 holder_stack=5 time=1000000000' \
			'blame thread=2 lock=3 holder_stack=6 time=1000000000' 'blame holder_stack=6 time=1000000000'
		window 2000 60000 'blame lock=3 holder_stack=5 time=1998000000' \
			'blame lock=3 holder_stack=6 time=2000000'
		held holder_time=3000000000
	} >data
	says 'in backup_flush\+0x11 for 3.00 s of it' stalls
	says 'in backup_flush\+0x11 for 3.00 s of it' stalls --since @1700000003
	assert_eq "$(json .longest_stall.holder.stack_ns)" 2998000000

	cp "$released/idle-holder.data.gz" data
	assert_eq "$(json '.stalls[:3] | map(.holder | [.stack[0].function, (.stack_ns / 1e8 | floor)]) | unique' stalls)" \
		'[["generic_perform_write",29]]'
}

test_stack_of_unknown_share_is_only_last_seen() {
	local window

	# No blame at all, and blame that may all belong to other waits.
	for window in '' "$(window 0 9000 'blame lock=3 holder_stack=5 time=4000000000' \
		'blame lock=3 holder_stack=6 time=3000000000')"; do
		{ begin; echo "$window"; held holder_time=3000000000; } >data
		says 'backup \(pid 300\), last seen in backup_flush\+0x22$' stalls
		says 'of the wait, last seen in' --format html
		says 'backup_flush\+0x22' stalls -x,
		assert_match "$stderr" 'last seen'
		assert_eq "$(json '.stalls[0].holder.stack_ns' stalls)" null
	done
}

test_until_never_shows_a_later_snapshot() {
	cp "$released/stuck-reader.data.gz" data
	says '^At least [0-9]+ tasks have waited up to 2.1. s for mmap_lock' waiters --until @1798363898
	assert_match "$stdout" 'no snapshot from this time'
	assert_match "$stdout" '^Inferred for 2026-12-27 09:31:38.000'
	says '^  at least [0-9]+ waits for mmap_lock' --until @1798363898
	says 'At the end</a>: At least [0-9]+ tasks' --until @1798363898 --format html
	assert_eq "$(json '[.time, .inferred]' waiters --until @1798363898)" \
		'["2026-12-27T09:31:38.000000000Z",true]'
	says '^Whether any task was waiting is not known' waiters --until @1798363895
}

test_later_holder_is_not_blamed_for_an_earlier_time() {
	{
		begin
		snapshot 500 ''
		snapshot 9000 "$(one 1000 9000 lock=3)" "$(
			one 1000 5000 thread=2 holder_time=1000000000
			one 1500 5000 "$in_mmap" holder_time=3400000000
			one 1000 1900 process=3 thread=4 lock=4 holder=1
		)"
		end
	} >data
	assert_eq "$(json '[.chains[] | [.wait_max_ns / 1e6, .locks[0].holder.thread.tid]]' waiters \
		--until @1700000002)" '[[1000,null],[1000,null],[500,300]]'
	says '^No task is waiting' waiters --until @1700000000.7
}

test_intervals_show_a_hang() {
	cp "$released/stuck-reader.data.gz" data
	says 'at least [0-9]+ waits for mmap_lock .* more than 2\.[0-9]+ s .* held by readers' -I 1s
	{
		begin
		window 1000 2000 'blame lock=3 holder_stack=5 time=500000000'
		window 2000 2999 'blame lock=3 holder_stack=5 time=999000000 count=0 min=1 max=1499000000'
		window 2999 3000
		window 3000 4000 'blame lock=3 holder_stack=5 time=500000000 count=0 min=1 max=2000000000' \
			'full lock=3 time=2000000000'
		end
	} >data
	assert_eq "$(json '[.sampled_chains[].wait_max_ns / 1e6]' -I 1s | paste -sd' ')" '[500] [1499] []'
}

test_left_out_waits_are_told_everywhere() {
	{
		begin '"counts_left_out":true'
		window 0 9000
		snapshot 9000 "$(one 1000 9000 lock=3)" | with left_out=301
		end
	} >data
	says '^At least 1 task' waiters
	assert_match "$stdout" 'left out 301 waits'
	says '^At least 301 waits' waiters -Y spinlock
	says '^  at least 1 wait for'
	assert_match "$stdout" 'left out 301 waits'
	says '^# .*left out 301 waits' -x,
	says '<dd>at least 1<' --format html
	assert_match "$stdout" 'left out 301 waits'
	says '^lockmod_left_out_waits 301$' --format prometheus
	assert_match "$stdout" '^lockmod_open_waits_incomplete 1$'
	for options in 'waiters -q' 'waiters -x,' 'stalls -f'; do
		# shellcheck disable=SC2086
		says backup $options
		assert_match "$stderr" 'left out 301 waits'
	done
	assert_eq "$(json '[.incomplete, .left_out]' waiters) $(json .left_out)" '[true,301] 301'
	assert_match "$(read_ diff data data)" 'at least 1 wait still open'
}

# crowd COUNTERS [MEMBERS]
crowd() {
	begin "${2:-}"
	counters='"unmatched":700' window 0 1000
	counters=$1 window 1000 9000
	snapshot 9000 ''
	end
}

test_old_module_may_have_left_waits_out() {
	crowd '"no_slot":602' >data
	says 'may be incomplete' waiters
	assert_no_match "$stdout" 'No task is waiting'
	says '^Lost: up to 602 waits' --since @1700000002
	crowd '"no_slot":301,"unmatched":301' >data
	says '^No task is waiting' waiters
}

test_lost_waits_count_once() {
	crowd '"no_slot":602,"unmatched":301' >data
	assert_eq "$(read_ -i data --since @1700000002 | grep -o '^Lost: [0-9]* [a-z]*')" 'Lost: 301 waits'
	crowd '"no_slot":301,"unmatched":301' '"counts_left_out":true' >data
	assert_eq "$(read_ -i data --since @1700000002 | grep '^Lost')" \
		'Lost: 301 waits for lack of room; raise max_waits.'
}

# serials NOW-MS SERIAL...: each stall ends at that many seconds.
serials() {
	local serial

	snapshot "$1" '' "$(for serial in "${@:2}"; do
		one $((serial * 1000 - 500)) $((serial * 1000)) lock=3 reason=readers serial="$serial"
	done)"
}

test_dropped_stalls_are_told() {
	{ begin; serials 9000 3 6 7; serials 20000 9 10; end; } >data
	says 'dropped 3 stalls that ended by 2023-11-14 22:13:29' stalls
	says '^No stalls among those that were kept' stalls -S nothing
	says 'dropped 3 stalls' --format html
	for options in -q '-x,' -f; do
		says readers stalls "$options"
		assert_match "$stderr" 'dropped [23] stalls'
	done
	assert_eq "$(json .dropped stalls) $(json .dropped stalls --since @1700000009.5)" '3 0'

	{ begin; window 0 9000 | sed 's/"start"/"first":1,"last":1,&/'; serials 9000 3 4; end; } >data
	assert_eq "$(json .dropped stalls)" 2
	{ begin; serials 9000 3 6 | with last_serial=6 dropped_stalls=2; end; } >data
	assert_eq "$(json .dropped stalls) $(json .dropped stalls -i data)" '2 2'
	cp "$released/smaps-agent.data.gz" data
	assert_eq "$(json .dropped stalls)" 123
	cp "$released/idle-holder.data.gz" data
	assert_eq "$(json .dropped stalls)" 0
}

test_lost_wakeup_is_called_one() {
	{
		begin
		window 0 9000
		snapshot 9000 "$(
			one 0 9000 "$in_mmap" reason=readers
			one 5000 9000 lock=3 reason=handover state=D switches=7 lost_wakeup=true
		)"
		end
	} >data
	assert_match "$(read_ waiters -i data -q | head -1)" 'tasklist_lock .* a lost wake-up'
	says 'a lost wake-up'
	says 'class=alarm>.* a lost wake-up' --format html
	says '^lockmod_lost_wakeup_waits\{type="mutex"\} 1$' --format prometheus
	assert_eq "$(json '[.chains[].lost_wakeup]' waiters)" '[true,false]'
}

test_cgroup_beside_a_holder_is_the_waiters() {
	cp "$released/throttled.data.gz" data
	says "avg wait +waiter's cgroup +comm" -o --by cgroup,comm
	says '<th>waiter&#39;s cgroup' -o --by cgroup,comm --format html
	says '^# output: .*avg wait, cgroup, comm$' -o --by cgroup,comm -x,
	assert_match "$stdout" '^# .*cgroup .* of the waiters'
}

test_average_lies_between_the_extremes() {
	local file keys

	for file in "$released"/*.data.gz; do
		cp "$file" data
		for keys in caller thread,stack; do
			assert_eq "$(json '[.rows[], .total | .wait_min_ns <= .avg_wait_ns and
				.avg_wait_ns <= .wait_max_ns] | unique' -o --by $keys)" '[true]'
		done
	done
}

test_entries_limit_both_lists() {
	cp "$released/rtnl.data.gz" data
	assert_eq "$(read_ -i data -ov -E 2 -q | grep -cE '^ +[0-9]+ ')" 4
	assert_eq "$(read_ -i data -ov -E 2 -q -x, | grep -cE '^[0-9]')" 4
}

test_threads_are_not_called_processes() {
	{ begin; snapshot 9000 "$(one 1000 9000 process=2 thread=3 lock=3 holder=1)"; end; } >data
	says 'behind worker \(pid 100, tid 101\)' waiters
	assert_match "$stdout" ' web \(pid 200, tid 201, ns tid 8\)'
}

test_own_lock_and_functions_are_marked() {
	local own="\\[lockmod's own\\]" lock

	for lock in 1 3; do
		{
			pipe_read='"module":"lockmod"' begin | sed 's/"name":"tasklist_lock"/&,"module":"lockmod"/'
			window 0 9000 "full lock=$lock time=5000"
			snapshot 9000 "$(one 1000 9000 lock=$lock)"
			end
		} >data
		says "$own" -q
		says "$own" -q -l
		says "which holds .*$own" waiters
		says "^# .*lockmod's own doing" -l -x,
		says 'At the end.*lockmod&#39;s own' --format html
	done
}

test_trifling_share_accuses_nobody() {
	cp "$released/smaps-agent.data.gz" data
	says '8[0-9]% behind readers that were not identified' --format html
	assert_no_match "$stdout" '% behind server'
	{ begin; held holder_time=3000000; } >data
	says 'held for only 3.00 ms of it by backup \(pid 300\)$' stalls -q
}

test_span_leaves_out_a_step_of_the_clock() {
	{ begin; window 1000 2000; boot=$((boot + 3600000 * ms)) window 2000 3000; end; } >data
	says '^Covers 2.00 s'
}

test_threshold_is_shown() {
	{ begin; snapshot 9000 "$(one 1000 9000 lock=3)"; end; } >data
	says 'threshold of 100 s' stalls --threshold 100
	says 'threshold of 100 s' waiters --threshold 100
	assert_match "$stdout" 'hide 1 open wait'
	assert_eq "$(json .threshold_ns stalls --threshold 100)" 100000000000
}

tap_main "$@"
