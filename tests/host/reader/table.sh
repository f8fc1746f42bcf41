#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The contention table: its columns, groupings and formats.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

test_default_table_is_perfs() {
	assert_eq "$(read_ -i data)" "\
 contended   total wait     max wait     avg wait         type   caller

         1      3.00 s       3.00 s       3.00 s       rwsem:W   do_mmap+0x20
        11      1.55 ms    550.00 us    140.91 us        mutex   pipe_read+0x57
         2      2.00 us      1.00 us      1.00 us      rwsem:R   do_exit+0x9
         3       900 ns       300 ns       300 ns     spinlock   try_to_wake_up+0x30

Covers 1.00 s from 2023-11-14 22:13:21.000 UTC on db1."
	assert_eq "$(read_ con -b -f -M 16384 --stack-skip 3 -i data)" "$(read_ contention -i - <data)"
}

test_threads() {
	assert_eq "$(read_ -i data -t -E 2 | head -4)" "\
 contended   total wait     max wait     avg wait          pid   comm

         3      3.00 s       3.00 s       1.00 s           201   web (ns tid 8)
        10      1.00 ms    100.00 us    100.00 us          101   worker"
}

test_locks() {
	assert_eq "$(read_ -i data -l | head -6)" "\
 contended   total wait     max wait     avg wait            address   symbol

         1      3.00 s       3.00 s       3.00 s    ffff888100000080   mmap_lock (rwsem)
        11      1.55 ms    550.00 us    140.91 us   ffff888100000040    (mutex) taken in pipe_read+0x57
         2      2.00 us      1.00 us      1.00 us   ffffffff82000140   big_struct+0x40 (rwsem)
         3       900 ns       300 ns       300 ns   ffffffff82000000   tasklist_lock (spinlock)"
}

test_cgroups() {
	assert_eq "$(read_ -i data --lock-cgroup -E 1 | head -3)" "\
 contended   total wait     max wait     avg wait   cgroup

         3      3.00 s       3.00 s       1.00 s    /system.slice/db2"
	processes[0]='100 100 db 10 5'
	basic >data
	assert_eq "$(rows --lock-cgroup)" '3 /system.slice/db2|11 cgroup:5|3 /'
}

test_verbose_splits_by_stack() {
	run read_ -i data -v -Y mutex
	assert_eq "$(sed -n 3,6p <<<"$stdout")" "\
        10      1.00 ms    100.00 us    100.00 us        mutex   pipe_read+0x57
			0xffffffff81009057  pipe_read+0x57
			0xffffffff81008332  vfs_read+0x332
         1    550.00 us    550.00 us    550.00 us        mutex   pipe_read+0x57"
	assert_match "$stdout" '^bad: 0, total: 17$'
	assert_eq "$(rows -v --max-stack 1 -Y mutex)" '11 mutex pipe_read+0x57 0xffffffff81009057 pipe_read+0x57'
}

test_source_lines_of_a_capture() {
	pipe_read='"lines":[{"function":"pipe_lock","file":"fs/pipe.c","line":90},{"function":"pipe_read","file":"fs/pipe.c","line":262}]' \
		basic >data
	assert_match "$(read_ -i data -v)" 'pipe_lock at fs/pipe.c:90 \(inlined\)'
	run read_ -i data --source -Y mutex -q
	assert_match "$stdout" 'pipe_read\+0x57 at fs/pipe.c:262$'
	assert_eq "$(rows --source -Y mutex 2>/dev/null)" '11 mutex pipe_read+0x57 fs/pipe.c:262'
}

test_csv_is_perfs() {
	local start='# output: contended, total wait, max wait, avg wait'

	assert_eq "$(read_ -i data -x, -Y mutex | head -2)" "$start, type, caller
11, 1550000, 550000, 140909, mutex, pipe_read+0x57"
	assert_eq "$(read_ -i data -x, -Y mutex -v -E 1 | sed -n '1,2p;$p')" "$start, type, caller, stacktrace
10, 1000000, 100000, 100000, mutex, pipe_read+0x57, 0xffffffff81009057 pipe_read+0x57: 0xffffffff81008332 vfs_read+0x332
# debug: total=17, bad=0, bad_task=0, bad_stack=0, bad_time=0, bad_data=0"
	assert_eq "$(read_ -i data -x, -l -Y spinlock | head -2)" "$start, address, symbol, type
3, 900, 300, 300, ffffffff82000000, tasklist_lock, spinlock"
	assert_eq "$(read_ -i data -x, -t | head -1)" "$start, pid, comm"
	assert_eq "$(read_ -i data -x, -to | head -1)" "$start, pid, owner"
	assert_eq "$(read_ -i data --format csv --lock-cgroup | head -1)" "$start, cgroup"
	assert_eq "$(read_ -i data -x ';' -v --histogram | grep -vc '^#')" 5
	assert_eq "$(read_ -i data -x '||' -q -E 1 -F contended)" '1|| 3000000000|| rwsem:W|| do_mmap+0x20'
}

test_fields() {
	assert_eq "$(read_ -i data -q -x, -Y mutex -F wait_min,spin,aborted,share,wait_total)" \
		'100000, 100, 1, 100.00, 1550000, mutex, pipe_read+0x57'
	assert_match "$(read_ -i data -F share -Y mutex -t)" '^ +64\.52% +1\.00 ms +101 +worker$'
	assert_eq "$(json '.rows[0] | [.p50_ns >= 100000, .p50_ns < 131072, .p90_ns < 131072, .p99_ns]' -Y mutex)" \
		'[true,true,true,550000]'
}

test_sort_keys() {
	order() { read_ -i data -q -x, -F contended -k "$1" | cut -d, -f1 | paste -sd' '; }
	assert_eq "$(order contended)" '11 3 2 1'
	assert_eq "$(order wait_max)" '1 11 2 3'
	assert_eq "$(order wait_min)" '1 11 2 3'
	assert_eq "$(order avg_wait)" '1 11 2 3'
	assert_eq "$(order p99)" '1 11 2 3'
	assert_eq "$(order spin)" '3 11 1 2'
	assert_eq "$(order aborted)" '11 1 2 3'
	assert_match "$(read_ -i data -x, -k wait_min)" '^# output: .*avg wait, min wait, type'
}

test_histogram() {
	assert_eq "$(read_ -i data -q -Y mutex --histogram | tail -n +2 | tr -s ' ')" "\
 65.54 us - 131.07 us 10 |########################################
 131.07 us - 262.14 us 0 |
 262.14 us - 524.29 us 0 |
 524.29 us - 1.05 ms 1 |####"
	assert_eq "$(json '.rows[0].histogram[1]' -Y mutex --histogram)" '{"from_ns":524288,"to_ns":1048576,"count":1}'
}

test_by() {
	assert_eq "$(rows --by caller)" "$(rows)"
	assert_eq "$(rows --by stack)" "$(rows -v)"
	assert_eq "$(rows --by thread,lock)" "$(rows -t -l)"
	assert_eq "$(rows --by type)" '1 rwsem:W|11 mutex|2 rwsem:R|3 spinlock'
	assert_eq "$(rows --by process)" '3 200 nginx|11 100 db|3 300 backup'
	assert_eq "$(rows --by comm)" '3 web|11 worker|3 backup'
	assert_eq "$(rows --by nspid)" '3 8|10 101|1 102|3 300'
	assert_eq "$(rows --by cpu,host)" '3 2 db1|10 0 db1|1 1 db1|3 3 db1'
	assert_eq "$(rows --by blocker)" '1 -1 (readers)|12 300 backup|1 -1 (handover)|3 -1 (no owner)'
	assert_eq "$(read_ -i data -q --by comm,cpu -F wait_total -E 2)" "\
     3.00 s    web            2
     1.00 ms   worker         0"
}

test_reused_pid_is_another_thread_and_a_new_name_is_not() {
	{
		begin
		window 0 1 'full reason=handover time=500' 'full thread=2 reason=handover time=100'
		threads=('101 100 renamed 11' '102 100 worker 99')
		window 1 2 'full reason=handover time=500' 'full thread=2 reason=handover time=100'
		end
	} >data
	assert_eq "$(rows -t)" '2 101 renamed|1 102 worker|1 102 worker'
}

test_lock_is_named_by_any_row_and_split_from_its_spinlock() {
	locks+=('0xa2 0xffff888100000080')
	{
		begin
		window 0 1 'full type=rwsem:R stack=7 process=2 thread=3 lock=5 reason=readers time=500' \
			'full type=rwsem:W stack=3 lock=2 reason=readers time=400' \
			'full type=spinlock stack=4 lock=5 reason=no_owner time=100'
		end
	} >data
	assert_eq "$(rows -l)" '2 ffff888100000080 mmap_lock rwsem|1 ffff888100000080  spinlock'
}

test_hidden_addresses_show_ids() {
	locks[0]=0xa1
	basic '"hidden":true' >data
	assert_eq "$(rows -l -L 00000000000000a1)" '11 00000000000000a1  mutex'
}

test_hosts_merge_by_name() {
	host=db2 slide=0x200000 basic >other
	assert_eq "$(rows -i other -Y mutex)" '22 mutex pipe_read+0x57'
	assert_eq "$(json '[.rows[].contended]' -i other -Y mutex -v)" '[20,2]'
	assert_eq "$(rows -i other --tid 101 --by thread,host)" '10 101 worker db1|10 101 worker db2'
	assert_eq "$(json '.rows | length' -i other -l)" 8
}

test_holders() {
	assert_eq "$(rows -o)" \
		'1 rwsem:W (readers)|4 mutex backup_flush+0x11|1 mutex (handover)|1 rwsem:R (no stack)|3 spinlock (no owner)'
	assert_eq "$(json '.rows[1] | [.wait_total_ns, .samples, .reason]' -o)" '[1000000,10,"task"]'
	assert_eq "$(rows -ot)" '1 -1 (readers)|4 300 backup|1 -1 (handover)|1 101 worker|3 -1 (no owner)'
	assert_eq "$(rows -ol -L tasklist_lock)" '3 ffffffff82000000 tasklist_lock spinlock (no owner)'
	assert_eq "$(rows -o --by process --tid 101)" '4 300 backup'
	assert_eq "$(rows -o -S splice)" '1 mutex backup_flush+0x22|1 mutex (handover)'
	assert_match "$(read_ -i data -o)" '^Sampled: .* 112 samples'
	hz=0 basic >data
	assert_match "$(read_ -i data -o)" 'sample_hz=0'
}

test_holder_stacks_follow_the_waiters() {
	assert_eq "$(read_ -i data -ov -q --tid 101 --max-stack 1 -F wait_total)" "\
     1.00 ms        mutex   pipe_read+0x57
			0xffffffff81009057  pipe_read+0x57

=== owner stack trace ===

   800.00 us        mutex   backup_flush+0x11
			0xffffffff8100c011  backup_flush+0x11 [backup]"
	assert_eq "$(read_ -i data -ov -x, -q | sed '1,/^# owner stack trace:$/d' | wc -l)" 6
	assert_eq "$(json '[.rows, .waiter_rows | length]' -ov)" '[6,5]'
}

test_json() {
	assert_eq "$(json 'del(.rows, .total, .sources, .counters)' -E 3)" \
		'{"schema":1,"report":"contention","span":{"start":"2023-11-14T22:13:21.000000000Z","end":"2023-11-14T22:13:22.000000000Z","duration_ns":1000000000},"scope":"all","side":"waiters","by":["type","caller"],"sort":"wait_total","omitted":1,"folded":{"contended":0,"wait_total_ns":0},"unattributed":{"contended":0,"wait_total_ns":0},"undecided":{"contended":0,"wait_total_ns":0},"sampled":{"contended":0,"wait_total_ns":0},"not_sampled":{"contended":0,"wait_total_ns":0},"detail_samples":0,"notes":[],"incomplete":false,"left_out":0,"inferred":false,"chains":[],"sampled_chains":[],"longest_stall":null}'
	assert_eq "$(json '[.total.contended, .total.wait_total_ns, .counters.seen, .sources[0].host]' -E 1)" '[17,3001552900,17,"db1"]'
	assert_eq "$(json '.rows[0] | [.caller, .thread, .process, .lock, .cgroup, .cpu, .comm, .reason, .blocker]' \
		--by caller,thread,nspid,process,lock,cgroup,cpu,comm,blocker)" \
		'[{"function":"do_mmap","offset":32,"module":null,"address":"0xffffffff81007020"},{"pid":200,"tid":201,"comm":"web","namespace":{"inode":4026532000,"pid":7,"tid":8}},{"pid":200,"comm":"nginx","namespace":{"inode":4026532000,"pid":7}},{"id":"0xa2","address":"0xffff888100000080","name":"mmap_lock","module":null,"family":"rwsem","object":null},"/system.slice/db2",2,"web","readers",null]'
}

test_empty_capture() {
	{ begin; end; } >data
	assert_eq "$(read_ -i data -q)" ''
	assert_match "$(read_ -i data -I 1s)" '^Covers no time'
	assert_eq "$(json '[.span, .rows, .total.share]' -ov)" '[null,[],0]'
	assert_eq "$(json '[.time, .chains]' waiters)" '[null,[]]'
	assert_eq "$(json .stalls stalls)" '[]'
}

test_sums_saturate() {
	local row='full reason=handover time=18446744073709551615'

	{ begin; window 0 1 "$row" "$row"; end; } >data
	assert_match "$(read_ -i data -q -x, -F contended,p50 --histogram)" '^2, 18446744073709551615, 18446744073709551615, '
}

tap_main "$@"
