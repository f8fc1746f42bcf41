#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# waiters and stalls.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

# backup holds tasklist_lock; worker 101 waits for it and holds mmap_lock; two wait for that.
chain() {
	begin
	window 0 13000
	snapshot 13000 "$(
		one 11000 13000 type=rwsem:R stack=7 process=2 thread=3 lock=2 holder=1 holder_stack=1 state=D holder_state=D
		one 1000 13000 lock=3 state=D holder_state=S
		one 12000 13000 type=rwsem:R stack=7 thread=2 lock=2 holder=1 holder_stack=1 state=D holder_state=D
	)"
	end
}

test_chain_leads_with_its_root() {
	chain >data
	assert_eq "$(read_ waiters -i data --max-stack 1)" "\
3 tasks have waited up to 12.00 s behind backup (pid 300), which holds tasklist_lock (mutex) in backup_flush+0x11.

  tasklist_lock (mutex): 1 waiter, the longest for 12.00 s
    held by backup (pid 300), state S
        backup_flush+0x11 [backup]
    1 waiter (mutex):
      worker (pid 100, tid 101), state D, for 12.00 s
        pipe_read+0x57

      mmap_lock (rwsem): 2 waiters, the longest for 2.00 s
        held by worker (pid 100, tid 101), state D, which waits for tasklist_lock (mutex)
        2 waiters (rwsem:R):
          web (pid 200, tid 201, ns tid 8), state D, for 2.00 s
          worker (pid 100, tid 102), state D, for 1.00 s
            do_exit+0x9

Seen at 2023-11-14 22:13:33.000 UTC on db1."
	assert_eq "$(json '.chains[] | [.tasks, .deadlock, (.locks[] | [.lock.name, .waits, .holder.thread.tid, .holder_waits_for])]' waiters)" \
		'[3,false,["tasklist_lock",1,300,null],["mmap_lock",2,101,0]]'
	assert_eq "$(read_ waiters -i data -x, | head -2)" "\
# output: start, wait, status, type, address, symbol, pid, comm, caller, owner pid, owner, owner caller, host
1700000001000000000, 12000000000, waiting, mutex, ffffffff82000000, tasklist_lock, 101, worker, pipe_read+0x57, 300, backup, backup_flush+0x11, db1"
}

test_filter_keeps_the_way_to_the_root() {
	chain >data
	assert_match "$(read_ waiters -i data -q -p 200)" '^2 tasks .* behind backup'
	assert_match "$(read_ waiters -i data -q --threshold 5s)" '^1 task has waited 12.00 s behind backup'
	assert_match "$(read_ waiters -i data -Y spinlock)" '^No task is waiting'
}

test_open_waits_follow_the_table() {
	chain >data
	assert_match "$(read_ -i data)" '^  2 waits for mmap_lock \(rwsem\), the longest 2.00 s in do_exit\+0x9, held by worker \(pid 100, tid 101\)'
	assert_match "$(read_ -i data -x,)" '^# still waiting: 2 waits for mmap_lock'
	assert_eq "$(json '[.chains[].tasks]' -p 200) $(read_ -i data -q)" '[1] '
}

# cycle [FIELD...]
cycle() {
	begin
	snapshot 9000 "$(
		one 0 9000 type=rwsem:W stack=3 process=2 thread=3 lock=4 reason=readers
		one 8000 9000 holder=2 holder_stack=2 "$@"
		one 8500 9000 stack=2 thread=2 lock=3 holder=1 holder_stack=1 "$@"
		one 8900 9000 process=3 thread=4 lock=3 holder=1 holder_stack=1
	)"
	end
}

test_only_a_confirmed_cycle_is_a_deadlock() {
	cycle deadlocked=true >data
	assert_eq "$(read_ waiters -i data -q)" "\
Deadlock: worker (pid 100, tid 102) waits for tasklist_lock (mutex), held by worker (pid 100, tid 101), which waits for mutex ffff888100000040, held by worker (pid 100, tid 102). 3 tasks have waited up to 1.00 s.
1 task has waited 9.00 s for big_struct+0x40 (rwsem), held by readers."
	assert_eq "$(json '[.omitted, .chains[0].deadlock, .chains[0].locks[].holder_waits_for]' waiters -E 1)" '[1,true,1,0]'
	cycle >data
	run read_ waiters -i data
	assert_no_match "$stdout" '[Dd]eadlock'
	assert_match "$stdout" 'a cycle, but not a confirmed one'
}

test_task_that_waits_for_itself() {
	{ begin; snapshot 9000 "$(one 8000 9000 lock=3 holder=1 holder_stack=1 deadlocked=true)"; end; } >data
	assert_match "$(read_ waiters -i data)" '^Deadlock: worker \(pid 100, tid 101\) waits for tasklist_lock \(mutex\), which it holds itself'
}

test_crowd_prints_once() {
	local i

	for ((i = 0; i < 500; i++)); do threads+=("$((1000 + i)) 100 crowd 5"); done
	{
		begin
		snapshot 9000 "$(for ((i = 5; i < 505; i++)); do one "$i" 9000 type=rwsem:W stack=3 thread="$i" lock=2; done)"
		end
	} >data
	run read_ waiters -i data
	assert_match "$stdout" '^500 tasks have waited'
	assert_true "$(wc -l <<<"$stdout") < 20"
	assert_eq "$(read_ waiters -i data -v | grep -c 'crowd (pid')" 500
	assert_eq "$(json '.chains[0].locks[0].groups | map(.waiters | length)' waiters)" '[500]'
}

test_waits_older_than_the_module() {
	{
		begin
		snapshot 9000 "$(
			one 4000 9000 type=unknown stack=5 lock=0 reason=unknown before_load=true
			one 4000 9000 type=unknown stack=5 thread=2 lock=0 reason=unknown before_load=true
			one 4000 9000 type=unknown stack=3 process=2 thread=3 lock=0 reason=unknown before_load=true
		)"
		end
	} >data
	assert_eq "$(read_ waiters -i data -q)" "\
2 tasks have waited more than 5.00 s for an unidentified lock, held by a task that is not known.
1 task has waited more than 5.00 s for an unidentified lock, held by a task that is not known."
}

test_hosts_have_separate_chains() {
	chain >data
	host=db2 chain >other
	assert_eq "$(read_ waiters -q -i data -i other | cut -d' ' -f1-3 | sort | paste -sd'|')" 'db1: 3 tasks|db2: 3 tasks'
}

# One wait is seen too young, then open twice, then ended. One only ends, and one is short.
story() {
	begin
	snapshot 1050 "$(one 1000 1050 lock=3)"
	snapshot 1150 "$(one 1000 1150 lock=3)"
	snapshot 1250 "$(one 1000 1250 lock=3)"
	snapshot 1450 '' "$(
		one 1400 1420 type=spinlock stack=4 process=3 thread=4 reason=no_owner serial=3
		one 1000 1300 lock=3 serial=1 holder_time=250000000
		one 1260 1400 "$in_mmap" reason=readers serial=2 aborted=true
	)"
	end
}

test_last_snapshot_counts() {
	story >data
	assert_match "$(json .summary waiters)" '^No task is waiting for a traced lock'
	assert_eq "$(json .chains[0].wait_max_ns waiters --until @1700000001.2)" 150000000
	assert_eq "$(json '.chains | length' waiters -I 1s | paste -sd' ')" '1 1 1 0'
}

test_stalls() {
	story >data
	assert_eq "$(read_ stalls -i data -E 1 --max-stack 1)" "\
2023-11-14 22:13:21.000 UTC  worker (pid 100, tid 101) waited 300.00 ms in pipe_read+0x57 for tasklist_lock (mutex), held by backup (pid 300), last seen in backup_flush+0x11
    waiter (mutex):
        pipe_read+0x57
    holder, for about 250.00 ms of the wait, last seen in:
        backup_flush+0x11 [backup]

Showing 1 of 3 stalls; -E shows more."
	assert_eq "$(json '.stalls | map([.wait_ns / 1e6, .status, .holder.reason])' stalls)" \
		'[[300,"acquired","task"],[140,"aborted","readers"],[20,"acquired","no_owner"]]'
	assert_eq "$(json '.stalls | length' stalls --threshold 140ms) $(json '.stalls | length' stalls -p 300)" '2 1'
	assert_eq "$(read_ stalls -i data -q -x, -v | awk -F', ' '{ print NF }' | paste -sd' ')" '15 15 15'
	assert_match "$(read_ stalls -i data -C 5)" '^No stalls.* 10.00 ms'
	assert_match "$(read_ -i data)" '^Longest stall, from 2023-11-14 22:13:21.000 UTC: worker .* held by backup'
}

test_follow_prints_each_wait_once() {
	story >data
	assert_eq "$(json '.stall | [.thread.tid, .status, .wait_ns / 1e6]' stalls --follow | paste -sd' ')" \
		'[101,"waiting",150] [201,"aborted",140]'
	assert_eq "$(json .stall.status stalls -f --threshold 260ms)" acquired
	assert_eq "$(read_ stalls -i data -f --threshold 10ms -x, | cut -c1 | paste -sd' ')" '# 1 1 1'
	assert_match "$(read_ stalls -i data -f -q)" 'worker \(pid 100, tid 101\) has waited 150.00 ms'
	fails 2 stall_ms stalls -i data --follow --threshold 9ms
}

test_follow_remembers_a_wait_that_never_ends() {
	local now

	{
		begin
		for now in 1000 70000 140000 400000 401000; do snapshot "$now" "$(one 0 "$now" lock=3)"; done
		end
	} >data
	assert_eq "$(read_ stalls -i data -f -q | wc -l)" 1
}

tap_main "$@"
