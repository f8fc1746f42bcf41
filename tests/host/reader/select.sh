#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Filters, folded rows, and the choice of time.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

count() {
	json .total.contended "$@"
}

test_targets() {
	assert_eq "$(count -a)" 17
	assert_eq "$(count -C 0) $(count -C 1-2) $(count -C 0,3 -C 1) $(count -C 9)" '10 4 14 0'
	assert_eq "$(count -p 100) $(count -p 200,300) $(count -p 101) $(count -p 7)" '11 6 0 0'
	assert_eq "$(count --tid 102) $(count --tid 101,201) $(count --tid 100)" '1 13 0'
	assert_eq "$(count -a -p 100 -C 1,2 -Y mutex -S pipe -G system.slice -L 0xffff888100000040)" 1
}

test_pids_count_in_the_recorders_namespace() {
	basic '"pid_ns":4026532000' >data
	assert_eq "$(count -p 7) $(count --tid 8) $(count -p 200) $(count -p 100)" '3 3 0 0'
}

test_cgroups_cover_descendants() {
	assert_eq "$(count -G /) $(count -G system.slice) $(count -G /system.slice/db)" '17 14 11'
	assert_eq "$(count -G /sys/fs/cgroup/system.slice/db2/) $(count -G system.slice/db,system.slice/db2)" '3 14'
	fails 2 "'/system'" -i data -G /system
}

test_cut_cgroup_path_is_undecided() {
	processes[0]='100 100 db 10 5 /system.slice/d...'
	basic >data
	assert_eq "$(json '[.total, .undecided | .contended]' -G /system.slice/db2)" '[3,11]'
	assert_eq "$(count -G /system.slice)" 14
}

test_types() {
	local name

	assert_eq "$(count -Y rwsem) $(count -Y rwsem:R) $(count -Y rwsem:W) $(count -Y mutex,spinlock)" '3 2 1 14'
	assert_eq "$(count -Y mutex:spin) $(count -Y mutex-spin) $(count -Y 'mutex, rwsem:W')" '11 11 12'
	for name in semaphore rwlock{,:R,:W} rt-mutex rtmutex rwlock-rt{,:R,:W} {pcpu-sem,percpu-rwsem}{,:R,:W}; do
		assert_eq "$(count -Y "$name")" 0
	done
}

test_locks() {
	assert_eq "$(count -L mmap_lock) $(count -L tasklist_lock) $(count -L mmap_lock,tasklist_lock)" '1 3 4'
	assert_eq "$(count -L big_struct) $(count -L big_struct+0x40) $(count -L siglock)" '2 2 0'
	assert_eq "$(count -L ffff888100000040) $(count -L 0xa1) $(count -L 1234)" '11 11 0'
	fails 2 "'big_struc'" -i data -L tasklist_lock,big_struc
	basic '"anchors":[{"name":"schedule","address":"0xffffffff81000100"},{"name":"sprint_symbol","address":"0xffffffff81000200"}]' >data
	printf 'ffffffff8100%s\n' '0100 T schedule' '0200 T sprint_symbol' '0300 d idle_lock' >map
	assert_eq "$(count -L idle_lock --kallsyms map)" 0
}

test_stacks() {
	assert_eq "$(count -S splice) $(count -S vfs_,do_) $(count -S nothing)" '1 13 0'
	assert_eq "$(count -S vfs_read --max-stack 1) $(count -S down_write)" '10 1'
	assert_eq "$(rows -t -S splice)" '1 102 worker'
}

test_command_is_the_scope_unless_there_is_a_target() {
	basic '"has_command":true' >data
	assert_eq "$(count) $(count -a) $(count -p 200) $(count -C 3) $(count -Y spinlock)" '11 17 3 3 0'
	assert_eq "$(json .scope)" command
	assert_match "$(read_ -i data)" 'for COMMAND and its descendants'
}

# One whole wait, and eight that were folded; each projection also overflowed.
folded() {
	begin "$@"
	window 0 1000 'full reason=handover time=100' \
		'stack time=700 count=7' 'stack_other time=100' \
		'thread thread=2 time=600 count=6' 'thread_other time=200 count=2' \
		'lock lock=3 time=500 count=5' 'lock_other time=300 count=3' \
		'blame_holder holder_stack=5 time=400 count=2 min=100 samples=4' 'blame_other time=50 samples=1'
	end
}

test_each_view_takes_one_projection() {
	folded >data
	assert_eq "$(rows)" '8 mutex pipe_read+0x57|1 mutex (other)'
	assert_eq "$(rows -t)" '6 102 worker|2 -1 (other)|1 101 worker'
	assert_eq "$(rows -l)" '5 ffffffff82000000 tasklist_lock mutex|3 0000000000000000 (other) mutex|1 ffff888100000040  mutex'
	assert_eq "$(rows --by type)" '9 mutex'
	assert_eq "$(rows --by cpu)" '8 (other)|1 0'
	assert_eq "$(rows -t -l | cut -d'|' -f1)" '8 -1 (other) 0000000000000000 (other) mutex'
	assert_eq "$(rows -o)" '2 mutex backup_flush+0x11|1 mutex (other)'
	assert_match "$(read_ -i data -t)" '-1   \(other\) \(mutex\)$'
	assert_match "$(read_ -i data -t)" '^Folded: 800 ns in 8 waits, of which 200 ns in 2 waits is unattributed'
	assert_match "$(read_ -i data --by type)" '^Folded: 800 ns in 8 waits, with no loss'
}

test_what_a_filter_cannot_decide_is_stated() {
	local figures='[.total, .unattributed, .undecided | .contended]'

	folded >data
	assert_eq "$(json "$figures" -p 100)" '[8,0,1]'
	assert_eq "$(json "$figures" -p 200)" '[0,0,1]'
	assert_eq "$(json "$figures" -p 100 -t)" '[7,0,2]'
	assert_eq "$(json "$figures" -p 100 -l)" '[8,7,1]'
	assert_eq "$(json "$figures" -L tasklist_lock)" '[5,5,3]'
	assert_eq "$(json "$figures" -C 0)" '[1,0,8]'
	assert_eq "$(json "$figures" -o -p 100)" '[0,0,3]'
	assert_match "$(read_ -i data -C 0)" '^Unattributed: 800 ns in 8 waits'
	run read_ -i data -C 0 -q
	assert_match "$stderr" 'Unattributed: 800 ns'
	read_ -i data -C 0 -q --output /dev/stderr 2>both
	assert_eq "$(<both)" "$(read_ -i data -C 0 -q 2>&1)"
}

test_missing_stack_is_not_pooled_under_a_caller() {
	{
		begin
		counters='"seen":"5","unmatched":"3","no_slot":"2","no_stack":"1","estimated":"4"' window 0 1 \
			'full reason=handover time=200' 'full stack=0 reason=handover time=100'
		end
	} >data
	assert_eq "$(rows)" '1 mutex pipe_read+0x57|1 mutex (no stack)'
	assert_eq "$(json .undecided.contended -S pipe)" 1
	run read_ -i data
	assert_match "$stdout" '^Lost: 3 waits.*max_waits'
	assert_match "$stdout" '^Lost: 1 stack'
	assert_no_match "$stdout" Estimated
	assert_match "$(read_ -i data -F p50)" '^Estimated: 4 waits'
}

# unwound ALL SLOW
unwound() {
	begin
	counters="\"unwinds\":$1,\"slow_unwinds\":$2" window 0 1 'full time=200'
	end
}

test_the_kernels_unwinder_is_noted_when_most_stacks_need_it() {
	assert_match "$(unwound 1500 1200 | read_ -i -)" '^Slow: 1200 stacks'
	assert_no_match "$(unwound 9000 1200 | read_ -i -)" Slow
	assert_no_match "$(unwound 50 50 | read_ -i -)" Slow
}

test_blind_spots_are_noted_where_they_mislead() {
	basic '"blind_spots":["first_spinner","rwsem_spin"]' >data
	assert_eq "$(json .notes)" '[]'
	assert_match "$(json .notes -Y spinlock)" 'first waiter'
	assert_match "$(json .notes -L mmap_lock)" 'spinning on an rwsem'
	folded '"blind_spots":["spinlocks"]' >data
	assert_match "$(read_ -i data)" virt_spin_lock
	assert_no_match "$(read_ -i data -Y mutex)" virt_spin_lock
}

# 1, 2, 4, 8 and 16 waits in the seconds 0 to 1, 1 to 1.4, 1.4 to 2.4, 2.4 to 3 and 60 to 61.
series() {
	counted() { echo "full reason=handover time=$(($1 * 100)) count=$1"; }
	begin
	window 0 1000 "$(counted 1)"
	window 1000 1400 "$(counted 2)"
	window 1400 2400 "$(counted 4)"
	window 2400 3000 "$(counted 8)"
	window 3000 60000
	window 60000 61000 "$(counted 16)"
	snapshot 61000 "$(one 500 61000 reason=handover)" "$(one 1100 1300 reason=handover serial=1)"
	end
}

test_since_and_until() {
	series >data
	assert_eq "$(count --since 1s) $(count --since 1m) $(count --since 59) $(count --until 60s)" '16 30 28 1'
	assert_eq "$(count --since 22:13:21 --until 22:13:22.5) $(count --since 22:14)" '14 16'
	assert_eq "$(count --since @1700000002.4) $(count --until '2023-11-14 22:13:21') $(count --since 2023-11-15)" '24 1 0'
	assert_eq "$(count --until 2023-11-14T23:13:21+01:00) $(TZ=EST5 count --until 17:13:21)" '1 1'
	assert_eq "$(read_ -i - --since 1s -q -x, -F contended <data)" '16, 1600, mutex, pipe_read+0x57'
	assert_eq "$(json '.stalls | length' stalls --since 1m) $(json '.stalls | length' stalls --since 59s)" '1 0'
	fails 2 earlier -i data --since 1s --until 2s
}

test_span_is_what_was_really_covered() {
	series >data
	assert_eq "$(json .span.duration_ns --since 59s)" 59600000000
	assert_eq "$(json .span.duration_ns --since 30s --until 10s)" 20000000000
}

test_intervals_go_by_midpoint_and_add_up() {
	series >data
	assert_eq "$(count -I 1s | paste -sd' ')" '1 6 8 0 16'
	assert_eq "$(count -I 2s | paste -sd' ')" '7 8 0 16'
	assert_eq "$(count -I 1h)" 31
	assert_eq "$(json '.chains | length' -I 2s | paste -sd' ')" '0 0 0 1'
	assert_eq "$(read_ -i data -I 1s | grep -c ' contended ')" 5
}

test_intervals_ignore_a_step_of_the_wall_clock() {
	{
		begin
		window 0 1000 'full reason=handover time=100'
		boot=$((boot - 3600000 * ms))
		window 1000 2000 'full reason=handover time=100'
		end
	} >data
	assert_eq "$(count -I 1s | paste -sd' ')" '1 1'
}

test_interval_is_printed_as_soon_as_it_is_whole() {
	local line

	coproc read_ -i - -I 1s -q -x, -F contended
	{ begin; window 0 1000 'full reason=handover time=100'; snapshot 1001 ''; } >&"${COPROC[1]}"
	read -r -t 60 line <&"${COPROC[0]}"
	end >&"${COPROC[1]}"
	assert_eq "$line" '1, 100, mutex, pipe_read+0x57'
}

test_pasted_frames() {
	assert_eq "$(count -S pipe_read+0x57) $(count -S vfs_read+0x332/0x400) $(count -S pipe_read+0x5)" '11 10 0'
	assert_eq "$(count -S 0xffffffff81007020) $(count -S read+0x57)" '1 0'
}

test_lists_from_other_programs() {
	assert_eq "$(count -p $'200\n300') $(count --tid $'101\r\n201\r') $(count -Y $'mutex\tspinlock')" '6 13 14'
	assert_eq "$(count -G $'/system.slice/db\n/system.slice/db2')" 14
}

test_times_as_people_type_them() {
	series >data
	assert_eq "$(count --since 1min) $(count --since -1m) $(count --since '1 minute ago') $(count --since 0m59s)" '30 30 30 28'
	assert_eq "$(count --since today) $(count --until yesterday) $(count --until now) $(count --since now)" '31 0 31 0'
	assert_eq "$(count --since '2023-11-14 22:13:22.400 UTC') $(TZ=EST5 count --until '2023-11-14 17:13:21.000 EST')" '24 1'
	fails 2 'zone is unknown.*offset' -i data --since '2023-11-14 22:13 XYZT'
}

test_digits_that_are_a_date() {
	series >data
	assert_eq "$(count --until 1700000001) $(count --since 20231115) $(count --since 20231114)" '1 0 31'
}

# nested OFFSET FUNCTION ROW...: the locks 1, 2 and 3 lie 0, OFFSET and 0x80 bytes into the_lock.
# Stack 1 takes a spinlock in FUNCTION, and stack 2 in do_exit.
nested() {
	local symbols

	symbols=$(
		frame queued_spin_lock_slowpath 8
		frame _raw_spin_lock 8
		frame "$2" 8
		frame do_exit 9
		frame the_lock 0
		frame the_lock "$1"
		frame the_lock 0x80
	)
	locks=('0xa1 - 5' '0xa2 - 6' '0xa3 - 7')
	header
	list symbols "${symbols%,}"
	list stacks '{"frames":[1,2,3,4]},{"frames":[1,2,4]}'
	window 0 1000 "${@:3}"
	end
}

test_name_selects_the_lock_and_not_the_one_inside() {
	local type offset function member='full type=spinlock stack=2 lock=3 reason=no_owner time=400 count=4'

	while read -r type offset function; do
		nested "$offset" "$function" 'full type=spinlock lock=2 reason=no_owner time=200 count=2' "$member" >data
		assert_eq "$type $(count -L the_lock) $(count -L "the_lock+$offset")" "$type 4 2"
		# Folded rows have no stack.
		nested "$offset" "$function" 'lock type=spinlock lock=2 time=200 count=2' \
			"lock type=$type time=100" "$member" >data
		assert_eq "$type $(count -L the_lock)" "$type 5"
	done <<-EOF
		rwlock:W 0x4 queued_write_lock_slowpath
		mutex 0x8 __mutex_unlock_slowpath.isra.0
		rwsem:R 0x14 rwsem_wake
		semaphore 0x0 up
		rt-mutex 0x0 rt_mutex_slowunlock
	EOF
	nested 4 update_counts 'full type=spinlock lock=2 reason=no_owner time=100' >data
	assert_eq "$(count -L the_lock)" 1
}

# stepped SECONDS: 1 wait and a stall, 2 waits a minute later, the step, and 4 waits.
stepped() {
	local stall boot=$boot

	stall=$(one 100 900 reason=handover serial=1)
	begin
	window 0 1000 'full reason=handover time=100'
	window 60000 61000 'full reason=handover time=200 count=2'
	boot=$((boot + $1 * 1000 * ms))
	window 61000 62000 'full reason=handover time=400 count=4'
	snapshot 62000 '' "$stall"
	end
}

test_relative_times_ignore_a_step_of_the_wall_clock() {
	local step

	for step in 3600 -3600; do
		stepped $step >data
		assert_eq "$(count --since 1s) $(count --since 10s) $(count --since 2m) $(count --until 10s)" '4 6 7 1'
		assert_eq "$(json '.stalls | length' stalls --since 2m) $(json '.stalls | length' stalls --since 1m)" '1 0'
		# Another host, whose clock never stepped, and which ends at the same moment.
		boot=$((boot + (step + 60) * 1000 * ms)) host=db2 basic >other
		assert_eq "$(count -i other --since 10s) $(count -i other --until 10s)" '23 1'
		assert_eq "$(cat other data | read_ -i - --since 10s --format json | jq .total.contended)" 23
	done
}

test_step_of_the_wall_clock_is_noted() {
	stepped 3600 >data
	run read_ -i data
	assert_match "$stderr" '^lockmod-read: the clock of db1 was stepped forward by 1.00 h.* before 2023-11-14 23:14:22'
	assert_eq "$(wc -l <<<"$stderr")" 1
	stepped -60 >data
	assert_match "$(read_ stalls -i data 2>&1)" 'stepped back by 60.00 s'
	stepped 0 >data
	assert_eq "$(read_ -i data 2>&1 >/dev/null)" ''
}

test_captures_of_one_boot_merge_in_order_across_a_step() {
	{ begin; snapshot 1000 "$(one 0 1000 reason=handover)"; end; } >earlier
	{ begin; boot=$((boot - 3600000 * ms)) snapshot 2000 ''; end; } >data
	assert_eq "$(json '.chains | length' waiters -i earlier)" 0
}

tap_main "$@"
