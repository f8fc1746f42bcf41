#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What waiters and stalls say about holders, suspects and blocked tasks.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

processes[2]='300 300 backup 31 1 /batch - - - - 9 cron'
backup='holder=4 holder_stack=5 holder_process=3'
likely="type=rwsem:W lock=2 reason=task evidence=likely clues=1 $backup"
sched='holder_has_sched=true holder_last_cpu=2'

# scene WAITS [STALLS]: one snapshot of a module that looks for everything. More stacks:
#   8   backup_flush takes an rwlock for reading
#   9   a page, in filemap_read; 10 a socket's lock; 11 a vfork child
#   12  a completion, deep inside a fork; 13 the same for disk I/O; 14 none that is known
scene() {
	local has=${has-'"has_suspects":true,"has_blocked":true,"has_sleeps":true'} name more=''

	begin '"sleep_min":100000000'
	for name in _raw_read_lock io_schedule folio_wait_bit_common filemap_read __lock_sock \
		wait_for_completion_state kernel_clone submit_bio_wait; do
		more+=$(frame "$name" 8)
	done
	echo "{\"record\":\"symbols\",\"from\":20,\"list\":[${more%,}]}"
	more=$(printf '{"frames":[%s]},' 20,17,3 11,21,22,23 11,24,3 11,25,26 11,25,19,26 11,25,27 11,19)
	echo "{\"record\":\"stacks\",\"from\":8,\"list\":[${more%,}]}"
	window 0 9000
	snapshot 9000 "$@"
	end
}

behind_readers() {
	one 1000 9000 "$in_mmap" reason=readers "$@"
}

headline() {
	read_ "${@:-waiters}" -i data -q
}

test_likely_reader_is_never_a_fact() {
	suspects=("$likely holder_state=D holder_run_state=io")
	scene "$(behind_readers)" >data
	assert_eq "$(read_ waiters -i data --max-stack 1 | head -7)" "\
1 task has waited 8.00 s for mmap_lock (rwsem), probably held by backup (pid 300) for reading (the lock's address is on its stack), now in I/O in backup_flush+0x11.

  mmap_lock (rwsem): 1 waiter, the longest for 8.00 s
    probably held by backup (pid 300) for reading (the lock's address is on its stack), state D, now in I/O
      in cgroup /batch, a child of cron (pid 9)
        backup_flush+0x11 [backup]
    1 waiter (rwsem:W):"
	assert_eq "$(json '.chains[0].locks[0] | [.holder.reason, .holder.thread, (.suspects[] |
		.thread.tid, .evidence, .clues, .run_state, .cgroup, .parent)]' waiters)" \
		'["readers",null,300,"likely",["lock"],"io","/batch",{"pid":9,"comm":"cron"}]'
	assert_match "$(read_ waiters -i data -q -x,)" ', -1, \(readers\), , db1$'
	assert_match "$(read_ -i data --format html)" 'Probable holder</h3><p>backup'
}

test_suspect_that_the_lock_names_is_a_fact() {
	suspects=("$likely evidence=owner" "$likely holder=1")
	scene "$(behind_readers)" >data
	assert_match "$(headline)" 'behind backup \(pid 300\), which holds mmap_lock \(rwsem\) for reading in .* 1 other task may hold it too'
	assert_match "$(read_ waiters -i data)" '^    probably held by worker'
}

test_suspect_of_another_lock_or_of_a_free_one() {
	suspects=("$likely type=spinlock")
	scene "$(behind_readers)" >data
	assert_no_match "$(read_ waiters -i data)" backup
	suspects=("$likely")
	scene "$(behind_readers reason=handover)" >data
	assert_no_match "$(read_ waiters -i data)" backup
}

test_chain_goes_on_through_a_suspect() {
	suspects=("$likely holder=2" "$likely holder=1")
	scene "$(behind_readers; one 2000 9000 lock=3)" >data
	assert_match "$(headline waiters -p 200)" '^2 tasks .* behind backup .* only through a probable holder'
	assert_match "$(read_ waiters -i data)" 'probably held by worker \(pid 100, tid 101\).*, which waits for tasklist_lock'

	scene "$(behind_readers deadlocked=true; one 2000 9000 lock=3 holder=3 deadlocked=true)" >data
	assert_eq "$(json '[.chains[].deadlock]' waiters)" '[false]'
	assert_match "$(headline)" 'cycle, which is not confirmed'
}

test_spinlocks() {
	local spin='type=spinlock stack=4 lock=3'

	suspects=("$likely type=spinlock lock=3 clues=48 $sched holder_run_state=running")
	scene "$(one 1000 9000 "$spin" reason=no_owner)" \
		"$(one 0 500 "$spin" reason=interrupt "$sched" serial=1)" >data
	assert_match "$(headline)" 'probably held by backup \(pid 300\) \(it was not preemptible on two looks; its CPU does not answer interrupts\), now running on CPU 2'
	assert_match "$(headline stalls)" 'held by an interrupt on CPU 2'
}

test_why_the_holder_is_slow() {
	local each

	for each in 'running|running on CPU 2' 'io|in I/O' 'reclaim|in reclaim' 'sleeping|asleep' \
		'lock|waiting for another lock' "throttled|throttled by its cgroup's CPU limit" \
		'runnable holder_prio=139|runnable but not running on CPU 2 (SCHED_OTHER, nice 19)' \
		'runnable holder_policy=1 holder_prio=89|runnable but not running on CPU 2 (SCHED_FIFO, priority 10)'; do
		scene "$(one 1000 9000 lock=3 "$backup $sched holder_run_state=${each%|*}")" >data
		assert_eq "$(headline)" "1 task has waited 8.00 s behind backup (pid 300), which holds tasklist_lock (mutex), now ${each#*|} in backup_flush+0x11."
	done
}

test_section_and_leaf() {
	scene "$(one 1000 9000 lock=3 holder_stack=9 holder_site=1 holder_run_state=sleeping)" >data
	assert_match "$(headline)" 'holds tasklist_lock \(mutex\), taken in pipe_read, now asleep in folio_wait_bit_common'
	assert_eq "$(json '.chains[0].locks[0].holder | [.evidence, .section.function, .site[0].function]' waiters)" \
		'["owner","pipe_read","pipe_read"]'
}

test_stall_that_has_only_a_site() {
	scene '' "$(one 1000 2000 "$in_mmap $backup" holder_stack=0 holder_site=6 evidence=release holder_time=900000000 serial=1)" >data
	run read_ stalls -i data
	assert_match "$stdout" 'held by backup \(pid 300\) for reading, let go in backup_flush$'
	assert_match "$stdout" 'holder \(in cgroup /batch, a child of cron \(pid 9\)\), for about 900.00 ms of the wait, where the lock was let go:'
	scene '' "$(one 1000 2000 "$in_mmap $backup" holder_stack=0 holder_site=6 evidence=release serial=1)" >data
	assert_no_match "$(read_ waiters -i data --until @1700000001.5)" backup

	scene '' "$(one 1000 2000 type=rwlock:W holder_stack=0 holder_site=8 evidence=queue holder_time=900000000 serial=1)" >data
	assert_match "$(headline stalls)" 'held by backup \(pid 300\) for reading, taken in backup_flush$'
}

test_handover() {
	local free='lock=3 reason=handover'

	scene "$(
		one 1000 9000 "$free" run_state=sleeping
		one 2000 9000 "$free" process=3 thread=4 run_state=throttled
	)" "$(one 0 500 "$free" next=4 holder_process=3 holder_run_state=runnable serial=1)" >data
	assert_match "$(headline waiters -p 100)" 'handed over to backup \(pid 300\), now throttled by its cgroup.s CPU limit'
	assert_eq "$(json '.chains[0].locks[0].holder | [.thread, .next.tid, .run_state]' waiters)" '[null,300,"throttled"]'
	assert_match "$(headline stalls)" 'handed over to backup \(pid 300\), mostly runnable'
	assert_no_match "$(headline stalls -x,)" backup

	scene "$(one 2000 9000 "$free" thread=2 run_state=lock; one 1000 9000 "$free" run_state=lock)" >data
	assert_match "$(headline)" 'handed over, probably to worker \(pid 100, tid 101\), now asleep'
}

some_blocked() {
	blocked=("$(asleep 3000 9000 stack=9 state=D)" "$(asleep 1000 9000 stack=9 thread=2 state=D)"
		"$(asleep 8000 9000 stack=10 process=2 thread=3 state=D)")
}

test_blocked_tasks_by_stack() {
	some_blocked
	scene '' >data
	assert_eq "$(read_ waiters -i data --max-stack 1)" "\
3 tasks are in uninterruptible sleep, the longest for 8.00 s, waiting for a page.

2 tasks have been blocked for up to 8.00 s in folio_wait_bit_common+0x8, waiting for a page.
  worker (pid 100, tid 102), state D, for 8.00 s
  worker (pid 100, tid 101), state D, for 6.00 s
    folio_wait_bit_common+0x8

1 task has been blocked for 1.00 s in __lock_sock+0x8, waiting for a socket's lock.
  web (pid 200, tid 201, ns tid 8), state D, for 1.00 s
    __lock_sock+0x8

Seen at 2023-11-14 22:13:29.000 UTC on db1."
	assert_eq "$(json '[.blocked[] | [.waits_for, .tasks, .stack[0].function, .waiters[0].thread.tid]]' waiters -E 1)" \
		'[["a page",2,"folio_wait_bit_common",102]]'
	assert_match "$(read_ -i data --format html)" 'Blocked at the end</a>: 3 tasks'
	assert_eq "$(read_ -i data --format prometheus | grep '^lockmod.*blocked_task' | paste -sd' ')" \
		'lockmod_blocked_tasks 3 lockmod_oldest_blocked_task_seconds 8.000000000'
}

test_scripts_get_blocked_tasks_only_if_they_ask() {
	some_blocked
	scene '' >data
	run headline
	assert_eq "$stdout" ''
	assert_match "$stderr" '3 tasks .* -Y blocked'
	scene "$(one 1000 9000)" >data
	assert_eq "$(headline | wc -l) $(headline waiters -x, | wc -l)" '1 1'
	assert_eq "$(headline waiters -Y blocked | wc -l) $(headline waiters -Y blocked,mutex -x, | wc -l)" '2 4'
	assert_match "$(headline waiters -Y blocked -x,)" 'waiting, blocked, 0+, a page, 102, worker, folio_wait_bit_common'
}

test_filters_apply_to_blocked_tasks() {
	local each

	some_blocked
	scene '' >data
	for each in '-p 200|1' '-S filemap|2' '--threshold 7s|1' '-Y mutex|0' '-L mmap_lock|0' \
		'--until @1700000002|1'; do
		# shellcheck disable=SC2086
		assert_eq "$each $(json '[.blocked[].tasks] | add // 0' waiters ${each%|*})" "$each ${each#*|}"
	done
	assert_match "$(json .summary waiters -p 5)" 'they hide 3 blocked tasks'
}

test_what_a_sleep_is_for() {
	local stack

	for stack in 11 12 13 14 5 0; do blocked+=("$(asleep "${#blocked[@]}" 9000 stack=$stack)"); done
	scene '' >data
	assert_eq "$(json '[.blocked[].waits_for]' waiters)" '["a vfork child","a completion","disk I/O",null,"a timer",null]'
}

test_all_clear_only_after_a_look() {
	scene '' >data
	assert_eq "$(json '[.summary, .blocked, .blocked_unknown]' waiters)" '["No task is waiting for a lock.",[],false]'
	has='' scene '' >data
	assert_match "$(json '[.summary, .blocked_unknown]' waiters)" 'the module did not look.",true'
	assert_no_match "$(read_ -i data --format prometheus)" '^lockmod_blocked_tasks'
	assert_match "$(read_ stalls -i data -Y blocked)" 'did not time them'
	assert_match "$(read_ -i data --format html)" 'did not time them'
	has='"has_blocked":true' scene '' >data
	assert_no_match "$(read_ -i data --format prometheus)" '^lockmod_long_sleeps'
}

test_root_that_is_blocked() {
	blocked=("$(asleep 500 9000 stack=9 process=3 thread=4)")
	scene "$(one 1000 9000 holder_stack=9)" >data
	assert_match "$(headline waiters -p 100)" 'That task has been blocked for 8.50 s, waiting for a page.$'
	assert_eq "$(json '[.chains[0].locks[0].holder_blocked.waits_for, .blocked]' waiters -p 100)" '["a page",[]]'
}

some_sleeps() {
	local has='"has_blocked":true,"has_sleeps":true,"last_sleep_serial":3,"dropped_sleeps":1'

	sleeps=("$(asleep 1000 4000 stack=9 reason=interrupt holder_stack=4 serial=2)"
		"$(asleep 5000 6000 stack=10 reason=task "$backup" serial=3)")
	scene '' "$(one 0 500 serial=1)"
}

test_long_sleeps() {
	some_sleeps >data
	run headline stalls -Y blocked
	assert_eq "$(cut -c30- <<<"$stdout")" "\
worker (pid 100, tid 101) was blocked for 3.00 s in folio_wait_bit_common+0x8, waiting for a page, until woken by an interrupt
worker (pid 100, tid 101) was blocked for 1.00 s in __lock_sock+0x8, waiting for a socket's lock, until woken by backup (pid 300)"
	assert_match "$stderr" 'dropped 1 long sleep'
	assert_eq "$(json '.stalls[1] | [.type, .status, .holder, .waker.thread.tid]' stalls -Y blocked)" '["blocked","woken",null,300]'
	assert_match "$(read_ stalls -i data)" '^Not shown: 2 long sleeps .* 1 that the module dropped'
	assert_eq "$(headline stalls -x, | wc -l) $(headline stalls -f | wc -l) $(headline stalls -f -Y blocked | wc -l)" '1 1 2'
}

test_long_sleeps_on_the_page_and_in_the_metrics() {
	some_sleeps >data
	run read_ -i data --format html
	assert_match "$stdout" '#sleep-0>The longest sleep</a>: worker .* for 3.00 s .* a page, until woken by an interrupt'
	assert_match "$stdout" 'id=sleep-1>.* blocked for 1.00 s in __lock_sock'
	assert_match "$stdout" 'Waker</h3><p>backup \(pid 300\)'
	assert_match "$stdout" 'dropped 1 long sleep'
	assert_no_match "$(read_ -i data --format html -p 200)" 'id=sleep-0'
	assert_match "$(read_ -i data --format prometheus)" '^lockmod_long_sleeps_total 3$'
	assert_no_match "$(read_ -i data --format prometheus -Y mutex)" '^lockmod_long_sleeps'
}

test_frozen_filesystem() {
	locks[0]='0xa1 0xffff888100000040 - sb_writers 1'
	# shellcheck disable=SC2317
	parties() {
		strings threads "${threads[@]}"
		strings processes "${processes[@]}"
		strings objects '0x1 ext4 dm-0 - - 1'
		strings locks "${locks[@]}"
	}
	scene "$(one 1000 9000 type=pcpu-sem:R reason=no_owner)" \
		"$(one 0 500 type=pcpu-sem:R evidence=release serial=1)" |
		sed '/"commit"/s/}$/,"objects":1}/' >data
	assert_match "$(headline)" ', because filesystem dm-0 is frozen.$'
	assert_match "$(headline stalls)" 'dm-0, which was frozen until backup \(pid 300\) thawed it$'
}

tap_main "$@"
