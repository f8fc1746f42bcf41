#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tables of blocked sleeps: -Y blocked, --by cause and --by device.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

test_tables_of_locks_have_no_sleeps() {
	local metrics

	sleepy >data
	assert_eq "$(rows) $(rows -o)" '7 mutex pipe_read+0x8 1 mutex backup_flush+0x8'
	assert_eq "$(rows -t) $(rows -Y unknown) $(rows -o -Y unknown)" '7 101 worker  '
	assert_no_match "$(read_ -i data; read_ -i data -x,; read_ -i data --format folded)" 'blocked|folio|sleep'
	metrics=$(read_ -i data --format prometheus -Y mutex,blocked)
	assert_eq "$(grep '^lockmod_wait_seconds_sum' <<<"$metrics")" 'lockmod_wait_seconds_sum{type="mutex"} 0.007000000'
	assert_match "$metrics" '^lockmod_blocked_tasks 1$'
}

test_metrics_count_only_uninterruptible_sleeps() {
	blocked=("$(asleep 1500 2000 stack=5)" "$(asleep 100 2000 stack=5 thread=2 sleep_kind=frozen)"
		"$(asleep 200 2000 stack=5 thread=3 sleep_kind=interruptible)")
	{
		begin
		window 1000 2000
		has='"has_blocked":true' snapshot 2000 ''
		end
	} >data
	assert_eq "$(read_ -i data --format prometheus | grep '^lockmod.*blocked_task')" \
		$'lockmod_blocked_tasks 1\nlockmod_oldest_blocked_task_seconds 0.500000000'
}

test_by_caller() {
	sleepy >data
	run read_ -i data -Y blocked
	assert_eq "$(head -6 <<<"$stdout")" "\
 contended   total wait     max wait     avg wait         type   caller

      1034    650.00 ms    200.00 ms    628.63 us      blocked   folio_wait_bit_common+0x8
         1    300.00 ms    300.00 ms    300.00 ms      blocked   rpc_wait_bit_killable+0x8
         5     50.00 ms     10.00 ms     10.00 ms      blocked   backup_flush+0x8"
	assert_match "$stdout" '^  1 task has been blocked for 500.00 ms in folio_wait_bit_common'
	assert_match "$stdout" '^Longest sleep, .* 300.00 ms'
	assert_no_match "$stdout" 'Sampled|Lost|missing'
}

test_by_cause_and_device() {
	sleepy >data
	assert_eq "$(rows --by cause)" '1034 a page|1 an NFS server|5 a timer'
	assert_eq "$(rows --by device)" '1004 vdb|1 filer|30 8:0|5 (unknown)'
	assert_eq "$(json '[.rows[] | [.cause, .device]][2:]' --by cause,device)" '[["a page","8:0"],["a timer",null]]'
	assert_eq "$(rows -Y blocked,mutex --by cause)" '1034 a page|1 an NFS server|5 a timer|7 a lock'
	read_ record -q --redact -i data -o copy
	mv copy data
	assert_eq "$(rows --by device)" '1004 254:16|6 (unknown)|30 8:0'
}

test_an_unknown_cause_goes_by_its_function() {
	sleepy 'sleep type=unknown stack=7 process=1 thread=1 time=90 count=9' \
		'sleep type=unknown stack=6 process=1 thread=1 time=80 count=8' \
		'sleep type=unknown process=1 thread=1 time=70 count=7' >data
	assert_match "$(rows --by cause)" '\|9 \(in backup_flush\)\|8 \(in end_io\)\|7 \(unknown\)$'
	assert_eq "$(json '.rows[3] | [.cause, .cause_function]' --by cause)" '[null,"backup_flush"]'
}

test_other_keys_and_filters() {
	sleepy >data
	assert_eq "$(rows -Y blocked --by process)" '1005 100 db|30 200 nginx|5 300 backup'
	assert_eq "$(rows --by cause -G /system.slice/db2) $(rows --by cause --tid 102)" '30 a page 1 an NFS server'
	assert_eq "$(rows -Y blocked -S filemap_read)" '1034 blocked folio_wait_bit_common+0x8'
	assert_eq "$(json '[.total.contended, .undecided.contended]' -Y blocked -S vfs_read)" '[35,1000]'
	assert_match "$(read_ -i data -Y blocked -l)" '^ +4 .* folio of /base/orders \(ext4, vdb1, inode 12\) \(blocked\)'
	assert_match "$(read_ -i data -Y blocked -l)" '^ +1 .* rpc of server filer'
}

test_wakers() {
	sleepy >data
	assert_eq "$(rows -Y blocked -o 2>/dev/null)" '9 blocked end_io+0x8|31 blocked backup_flush+0x8|1000 blocked (not sampled)'
	assert_eq "$(rows -Y blocked -ot 2>/dev/null)" '9 -1 (interrupt)|31 300 backup|1000 -1 (not sampled)'
	assert_eq "$(json '[.side, .total.wait_total_ns, .not_sampled.wait_total_ns]' -Y blocked -o)" \
		'["wakers",1000000000,100000000]'
	assert_match "$(read_ -i data -Y blocked -ot)" 'pid   waker$'
	assert_match "$(read_ -i data -Y blocked -o)" 'need not have caused it'
	assert_eq "$(json .total.wait_total_ns -Y blocked,mutex -o)" 1006000000
}

test_folded_rows_still_count() {
	sleepy 'sleep_waker type=unknown stack=2 process=1 disk=65040 reason=interrupt time=20' \
		'sleep_stack type=unknown stack=2 process=1 disk=65040 time=300' 'sleep_other type=unknown time=4000' >data
	for expected in 'cause 4000' 'device 4000' 'process 4000' 'thread 4320' 'holder.comm 4300'; do
		assert_eq "$(json '[.total.wait_total_ns, .folded.wait_total_ns, .unattributed.wait_total_ns]' \
			-Y blocked --by "${expected% *}")" "[1000004320,4320,${expected#* }]"
	done
}

test_formats() {
	sleepy >data
	assert_eq "$(read_ -i data -Y blocked --format folded 2>notes)" "\
vfs_read;filemap_read;folio_wait_bit_common;[blocked] 550000000
vfs_read;rpc_wait_bit_killable;[blocked] 300000000
(not sampled);filemap_read;folio_wait_bit_common;[blocked] 100000000
backup_flush;[blocked] 50000000"
	assert_match "$(<notes)" '10.0% of the time shows as \(not sampled\)'
	assert_match "$(read_ -i data -Y blocked -x,)" '^# still blocked: 1 task'
	assert_match "$(read_ -i data --by device --format pprof 2>notes | gzip -d | tr -d '\0')" 'vdb'
	assert_eq "$(json '[.side, .blocked[0].tasks, .longest_sleep.wait_ns, (.total | has("p99_ns"))]' -Y blocked)" \
		'["sleepers",1,300000000,false]'
}

test_page() {
	sleepy >data
	run read_ -i data -Y blocked --format html
	assert_match "$stdout" '<h1>Blocked sleeps on db1'
	assert_match "$stdout" 'Total wait<dd>1.00 s'
	assert_match "$stdout" '<i data-type="blocked" style=height'
	assert_match "$stdout" '<h2>Top wakers</h2>'
	assert_no_match "$stdout" 'pipe_read'
	run read_ -i data --format html
	assert_match "$stdout" 'Total wait<dd>7.00 ms'
	assert_match "$(grep -A3 'Blocked sleeps by cause and device' <<<"$stdout")" '50.00%.*>a page<.*>vdb<'
}

test_the_pages_verdict_takes_no_sleep_for_a_lock() {
	{
		begin '"sleep_min":100000000,"probes":["sleeps"]'
		window 1000 2000 'full time=7000 count=7' 'sleep type=unknown stack=5 process=1 thread=1 time=500 count=5'
		has='"has_blocked":true,"has_sleeps":true' snapshot 2000 ''
		end
	} >data
	assert_match "$(read_ -i data -Y blocked,mutex --format html)" '[^0-9]7 waits for locks'
}

test_diff() {
	sleepy >old
	sleepy 'sleep type=unknown stack=2 process=1 thread=1 disk=65040 time=250000000' >new
	run read_ diff --by device old new
	assert_match "$stdout" '^Blocked time rose from 1.00 s to 1.25 s per second'
	assert_match "$stdout" 'Not counted: 1 task still blocked'
	assert_eq "$(read_ diff --by cause,device --format json old new | jq -c '.rows[0] | [.cause, .device, .change.wait_total_ns_per_s]')" \
		'["a page","vdb",250000000]'
	assert_match "$(read_ diff old new)" '^Waiting stayed at 7.00 ms'
}

test_what_is_missing_is_said() {
	assert_match "$(read_ -i data -Y blocked)" '^Sleeps were not counted'
	assert_match "$(read_ -i data -Y blocked -q 2>&1)" 'Sleeps were not counted'
	assert_match "$(read_ diff -q -Y blocked data data 2>&1)" 'old: Sleeps were not counted'
	has='"untimed":"3"' sleepy >data
	assert_match "$(read_ -i data -Y blocked)" '^Lost: up to 3 sleeps'
	assert_no_match "$(read_ -i data)" Lost
}

test_what_sleeps_lack_is_refused() {
	fails 2 'no histogram' -i data -Y blocked --histogram
	fails 2 'no p99' -i data -Y blocked,mutex -k p99
	fails 2 'no hold_avg' -i data -Y blocked -o -F hold_avg
	fails 2 'not counted by CPU' -i data -Y blocked -C 1
	fails 2 'add blocked to -Y' -i data -Y mutex --by cause
	fails 2 'does not spin' spinning -i data -Y blocked
}

test_frozen_task_of_no_known_age() {
	blocked=("$(asleep 2000 2000 stack=5 sleep_kind=frozen before_load=true)")
	{ begin; window 0 2000; has='"has_blocked":true' snapshot 2000 ''; end; } >data
	assert_match "$(json .summary why)" ' has waited an unknown time for its cgroup to be thawed'
}

tap_main "$@"
