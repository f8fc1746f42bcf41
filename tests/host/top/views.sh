#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What top shows of captures with known answers.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

# The last word of each row, in order.
names() {
	sed -n '5,22s/ *$//; 5,22s/.* //p' <<<"$screen" | paste -sd' '
}

test_each_tab_has_rates_shares_and_bars() {
	{
		begin
		window 1000 3000 'full time=6000000 count=60' \
			"full $in_mmap cpu=2 reason=readers time=2000000" \
			'blame holder_stack=5 time=5000000 count=4 min=1000 max=300000 samples=8'
		end
	} >data
	top
	see '^lockmod top  2.00 s to 2023-11-14 22:13:23  db1 ' '^Per second: 4.00 ms in 30.5 waits' \
		'^> +30 +3.00 ms +100.00 us +75.0% (█){6}   mutex +pipe_read\+0x57' \
		'^ +0.5 +1.00 ms +2.00 ms +25.0% (█){2} {7}rwsem:W +do_mmap\+0x20' 'q quit'
	press 2
	see '75.0% .* mutex +in pipe_read' '25.0% .* rwsem +mmap_lock'
	press Tab
	see '75.0% .* 101 worker' '25.0% .* 201 web \(ns tid 8\)'
	press g
	see '75.0% .* /system.slice/db *$' '25.0% .* /system.slice/db2'
	press o
	see '2.50 ms .* 100.0% .* backup_flush\+0x11' 'estimate from 8 samples'
	press BTab
	see 'share +cgroup'
	quit
}

test_holders_are_by_critical_section() {
	cp "$(dirname "$capture_tests")/../fixtures/1.0.0/rtnl.data.gz" data
	top -o -I 1h
	see '^> .* mutex +rtnetlink_rcv_msg'
	press Enter
	see 'mutex rtnetlink_rcv_msg' 'synchronize_rcu_expedited'
	quit
}

test_stacks_of_a_storm_are_from_samples() {
	{
		begin_storm
		window 1000 2000 'full stack=8 reason=not_sampled time=4000000 count=40' \
			'sample time=3000 count=3 samples=3' 'sample stack=2 time=1000'
		end
	} >data
	top
	see '^> +40 +4.00 ms .* pipe_read'
	press Enter NPage
	see 'estimates from 4 samples' '75.0% .* 3.00 ms/s' vfs_read
	quit
}

test_sleeps_in_place_of_locks() {
	sleepy >data
	top
	see '^Per second: 7.00 ms in 7 waits; 1 blocked'
	press b
	see '^Blocked, per second: 1.00 s in 1040 sleeps' '2 cause .* 5 waker' '65.0% .* blocked +folio_wait_bit_common'
	press 2
	see '^> .* 50.0% .* vdb +a page' '30.0% .* filer +an NFS server'
	press Enter
	see 'vdb a page' '^Wakers' '80.0% .* \(interrupt\)' 'folio of /base/orders'
	press 5
	see '45.0% .* backup_flush'
	press b
	see '^Behind holders, per second: 6.00 ms'
	quit
	top -Y blocked -t
	see '50.0% .* 101 worker'
	quit
}

test_sort_and_filter() {
	top
	see '\*wait/s'
	assert_eq "$(names)" 'do_mmap+0x20 pipe_read+0x57 do_exit+0x9 try_to_wake_up+0x30'
	press s
	see '\*count/s'
	assert_eq "$(names)" 'pipe_read+0x57 try_to_wake_up+0x30 do_exit+0x9 do_mmap+0x20'
	press s s s
	see '\*p99'
	press 5
	see '\*wait/s .* holder'
	press 1 / q
	see 'No row passes the filter'
	press BSpace D O _ Enter
	see ' /DO_' 'q quit'
	assert_eq "$(names)" 'do_mmap+0x20 do_exit+0x9'
	press Escape
	see pipe_read
	quit
}

test_options_choose_the_start() {
	top -l -k contended -p 200
	see '\*count/s .* lock'
	assert_eq "$(names)" 'big_struct+0x40 mmap_lock'
	quit
}

test_enter_opens_only_that_row() {
	top
	tmux_ resize-window -x 80 -y 50
	press Down Enter
	see '^mutex pipe_read\+0x57' 'count/s 11, wait/s 1.55 ms' \
		'65.54 us - 131.07 us +10 (█){40}' '524.29 us - +1.05 ms +1 (█){4} *$' \
		'95.2% .* 1.00 ms/s  backup \(pid 300\)' '4.8% .* \(handover\)' \
		'64.5% .* 1.00 ms/s' 'splice_read\+0x10' 'backup_flush\+0x22 \[backup\]'
	assert_no_match "$screen" 'do_mmap|readers|mmap_lock'
	press Escape
	see '^>.* pipe_read'
	press 5 Down Enter
	see '^mutex backup_flush' '80.0% .* 800.00 us/s' '100.0% .* backup \(pid 300\)'
	assert_no_match "$screen" 'Histogram|handover'
	quit
}

test_a_folded_row_opens_with_its_own_total() {
	{
		begin
		window 1000 2000 'thread time=7000' \
			'stack time=7000' 'lock_other time=7000'
		end
	} >data
	top -t
	press Enter
	see '^worker \(pid 100, tid 101\)' 'wait/s 7.00 us' '100.0% .* 7.00 us/s  mutex \(other\)'
	press 2
	see '7.00 us .* \(other\)' '^Folded: '
	press n
	see '^Covers 1.00 s' 'Larger cpu_table_kb'
	quit
}

test_waiters_and_deadlocks() {
	{
		begin
		window 1000 2000
		snapshot 2000 "$(
			one 500 2000
			one 900 2000 stack=2 thread=2
			one 1500 2000 "$in_mmap" holder=1 holder_stack=0
		)"
		window 2000 3000
		snapshot 3000 "$(one 500 3000 holder=1 holder_stack=0 deadlocked=true)"
		end
	} >data
	top
	press 6
	see '^DEADLOCK .* 1 open, the oldest 2.50 s'
	press Left
	see '3 open, the oldest 1.50 s' '2 +1.50 s .* mutex ffff888100000040, held by backup' \
		'1 +500.00 ms .*   mmap_lock \(rwsem\), held by worker'
	press / w e b Enter Enter
	see '^3 tasks have waited up to 1.50 s behind backup' 'splice_read'
	press Right
	see 'Nobody waits for it'
	quit
}

test_blocked_tasks() {
	blocked=("$(asleep 500 2000 stack=5)" "$(asleep 900 2000 stack=5 thread=2)")
	{ begin; window 1000 2000; has='"has_blocked":true' snapshot 2000 ''; end; } >data
	top
	press 6
	see '2 blocked, the oldest 1.50 s' '2 +1.50 s +blocked in backup_flush\+0x11, waiting for a timer'
	press Enter
	see '^2 tasks have been blocked' 'tid 102'
	quit
}

test_the_longest_sleep_is_in_the_notes() {
	sleeps=("$(asleep 1600 1900 stack=5 thread=2 serial=2)" "$(asleep 1000 1500 stack=5 serial=1)")
	{ begin; window 1000 2000; has='"has_sleeps":true' snapshot 2000 ''; end; } >data
	top
	press n
	see '^Longest sleep, from .*tid 101' '500.00 ms'
	quit
}

test_hostile_names_stay_text() {
	threads=('101 100 %1b[2J%1b]0;x%07%0a 11' '102 100 %25s%25n%ff%c2%9b 12'
		'201 200 %e2%80%aea%cc%81 21' '300 300 %e6%97%a5%e6%9c%ac 31')
	processes[0]="100 100 db 10 5 /$(printf '%%e6%%97%%a5%.0s' {1..200})/%1b[Hend"
	basic >data
	top -t
	see '101 \\x1b\[2J\\x1b\]0;x\\x07\\x0a' '102 %s%n\\xff\\xc2\\x9b' \
		'201 \\xe2\\x80\\xaea\\xcc\\x81' '300 日本' '^lockmod top'
	press Down Enter
	see '^\\x1b\[2J.* \(pid 100, tid 101\)' '日本 \(pid 300\)'
	press 4
	see '…(日)+/\\x1b\[Hend'
	quit
	launch "LC_ALL=C ${LOCKMOD_READ@Q} top -t -i data"
	see '300 \\xe6\\x97\\xa5' '99.9% #{8} '
	quit
}

test_rows_scroll_and_any_size_works() {
	local i rows=() size

	for ((i = 1; i <= 60; i++)); do
		threads[i - 1]="$i 100 task$i $i"
		rows+=("full thread=$i reason=unknown time=$((100 - i))000")
	done
	{ begin; window 1000 2000 "${rows[@]}"; end; } >data
	top -t
	see '1-18/60'
	press End
	see '^>.* task60' '43-60/60'
	tmux_ resize-window -x 140 -y 40
	see 'avg +p99' '^>.* task60' '27-60/60'
	for size in 30:8 2:2 1:1; do
		tmux_ resize-window -x "${size%:*}" -y "${size#*:}"
		press Enter NPage '?' n 4 3 PPage
	done
	tmux_ resize-window -x 80 -y 24
	press End
	see '^>.* task60' '43-60/60'
	press '?'
	see 'q +quit'
	quit
}

test_an_empty_capture() {
	{ header; end; } >data
	top
	press 2 3 4 5 6 Enter Down Left Right a S
	see 'The capture is empty' 'no interval to save'
	quit
}

tap_main "$@"
