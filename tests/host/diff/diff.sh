#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# lockmod-read diff, on captures with known answers.

# shellcheck source-path=SCRIPTDIR source=../reader/lib.sh
. "$(dirname "$0")/../reader/lib.sh"

# Two seconds on another boot of another build: addresses, offsets, suffixes, pids and
# lock ids all differ from those of "data". Per second, pipe_read waits twice as long,
# do_mmap a third as long, and try_to_wake_up the same; do_exit is gone.
later() {
	local slide=0x400000 host=db2
	local threads=('901 900 worker 91' '902 900 worker 92' '801 800 web 81' '700 700 backup 71')
	local locks=('0xb1 0xffff888200000040' '0xb2 0xffff888200000080 - mmap_lock'
		'0xb3 0xffffffff83000000 15')

	begin '"release":"7.0"' |
		sed -E 's/"(pipe_read|backup_flush)","offset":/"\1.isra.0","offset":1/g'
	window 1000 3000 \
		'full time=6200000 count=62' \
		"full $in_mmap cpu=2 reason=readers time=2000000000" \
		'full type=spinlock stack=4 process=3 thread=4 lock=3 cpu=3 reason=no_owner time=1800 spin=1800 count=6' \
		'full type=semaphore stack=3 process=3 thread=4 lock=0 cpu=3 reason=no_owner time=50' \
		'blame holder_stack=5 time=6000000 count=4 min=1000 max=300000 samples=8'
	end
}

# changes OPTION...: the change, status and names of each row from "data" to "new".
changes() {
	read_ diff data new -q -x, "$@" | cut -d, -f3- |
		sed 's/^ //; s/\.000000//; s/, *$//; s/, / /g' | paste -sd'|'
}

# query FILTER OLD NEW [OPTION...]
query() {
	read_ diff "${@:2}" --format json >.json
	jq -cr "$1" .json
}

test_text() {
	later >new
	assert_eq "$(read_ diff data new)" "$(cat <<'END'
Waiting fell from 3.00 s to 1.00 s per second (-66.6%).

  old wait/s   new wait/s      change           type       caller

      3.00 s       1.00 s     -2.00 s  -66.7%   rwsem:W    do_mmap
     1.55 ms      3.10 ms    +1.55 ms +100.0%   mutex      pipe_read
     2.00 us            -    -2.00 us    gone   rwsem:R    do_exit
           -        25 ns      +25 ns     new   semaphore  do_mmap
      900 ns       900 ns           0           spinlock   try_to_wake_up

old: Covers 1.00 s from 2023-11-14 22:13:21.000 UTC on db1.
new: Covers 2.00 s from 2023-11-14 22:13:21.000 UTC on db2. Linux 7.0.
END
	)"
	assert_match "$(read_ diff -E 2 data new)" '^3 more rows not shown'
	assert_eq "$(read_ diff -q -E 2 data new | wc -l)" 2
}

test_csv() {
	later >new
	run read_ diff data new -x ';' -F contended,wait_max,share -k share -E 1 -Y mutex,spinlock
	assert_eq "$(head -n 2 <<<"$stdout")" "# output: old contended per s; new contended per s; \
change contended per s; old wait_max; new wait_max; change wait_max; old share; new share; \
change share; status; type; caller
3.000000; 3.000000; 0.000000; 300; 300; 0; 0.06; 0.03; -0.03; better; spinlock; try_to_wake_up"
	assert_no_match "$(tail -n +3 <<<"$stdout")" '^[^#]'
}

test_json() {
	later >new
	assert_eq "$(query '[.schema, .report, .side, .by, .sort, .omitted, .old.recorded_ns,
		.new.recorded_ns, .new.sources[0].release, .total.status]' data new -E 2)" \
		'[1,"diff","waiters",["type","caller"],"wait_total",3,1000000000,2000000000,"7.0","better"]'
	assert_eq "$(query '.rows[1] | [.type, .caller, .family, .status, .old.wait_total_ns_per_s,
		.new.wait_total_ns, .new.contended_per_s, .change.wait_max_ns]' data new)" \
		'["mutex","pipe_read",null,"worse",1550000,6200000,31,-450000]'
	assert_eq "$(query '[.total.old.wait_total_ns, ([.rows[].old.wait_total_ns] | add)]' data new)" \
		"$(json '[.total.wait_total_ns, .total.wait_total_ns]')"
}

test_every_key_matches_by_name() {
	later >new
	assert_eq "$(changes -l -Y mutex,rwsem:W,spinlock)" \
		'-2000000000 better mmap_lock rwsem|1550000 worse (taken in pipe_read) mutex|0 same tasklist_lock spinlock'
	assert_eq "$(changes -t -Y mutex)" '1550000 worse worker'
	assert_eq "$(changes --by process,cpu -Y mutex)" '2100000 worse db 0|-550000 gone db 1'
	assert_eq "$(changes --lock-cgroup -Y mutex)" '1550000 worse /system.slice/db'
	assert_eq "$(changes -o -Y mutex)" '2000000 worse mutex backup_flush|-50000 gone mutex (handover)'
	assert_eq "$(changes -ot -Y mutex -E 1)" '2000000 worse backup'
	assert_eq "$(changes -v -Y mutex)" \
		'2100000 worse mutex pipe_read pipe_read: vfs_read|-550000 gone mutex pipe_read pipe_read: splice_read'
}

test_stacks_match_down_to_the_shallower_depth() {
	later | sed 's/"stack_depth":16/"stack_depth":1/' >new
	assert_eq "$(changes -v -Y mutex)" '1550000 worse mutex pipe_read pipe_read'
}

test_the_key_decides_order_and_status() {
	later >new
	assert_eq "$(changes -k contended -E 2)" '20 worse mutex pipe_read|-2 gone rwsem:R do_exit'
	assert_eq "$(changes -k wait_max -S pipe)" '-450000 better mutex pipe_read'
}

test_a_name_need_be_in_only_one_capture() {
	later >new
	assert_eq "$(changes -L big_struct)" '-2000 gone rwsem:R do_exit'
	assert_eq "$(query '.rows[].status' new data -L big_struct)" new
	fails 2 "no wait is in 'absent'" diff data new -G absent
}

test_gaps_and_clock_steps_are_not_time() {
	local row='full time=1550000'

	{
		begin
		window 9000 10000 "$row"
		boot=$((boot + 3600000 * ms)) window 10000 11000 "$row"
		window 1000 2000 "$row"
		window 1500 2000
		end
	} >new
	assert_eq "$(changes -Y mutex)" '0 same mutex pipe_read'
	assert_match "$(read_ diff data new)" '^new: .* Rates are over the 3.00 s recorded'
}

test_hosts_add_up() {
	{ basic; host=db2 basic; } >new
	assert_eq "$(changes -Y mutex)" '1550000 worse mutex pipe_read'
}

test_a_hang_is_not_silently_an_improvement() {
	{ begin; window 1000 2000; snapshot 2000 "$(one 500 2000)"; end; } >new
	assert_match "$(read_ diff data new)" 'Not counted: 1 wait still open'
	assert_eq "$(query '[.old.open_waits, .new.open_waits]' data new)" '[0,1]'
}

test_empty_captures() {
	{ header; end; } >new
	assert_match "$(read_ diff new new)" '^Neither capture has a wait'
	assert_eq "$(read_ diff new new -x, | grep -vc '^#')" 0
	assert_eq "$(query '[.rows, .total.status, .new.span, .total.change.share]' new new)" \
		'[[],"same",null,0]'
	assert_eq "$(query '[.rows[].status] | unique' new data)" '["new"]'
	assert_match "$(read_ diff data new)" 'its rates count as 0'
}

test_hostile_names_stay_text() {
	threads[0]='101 100 =%1b[2J,\"%0a%ff;<b> 11'
	basic >new
	assert_match "$(read_ diff -t data new)" ' new   =\\x1b\[2J,"\\x0a\\xff;<b>$'
	assert_match "$(changes -t)" 'new \\x3d\\x1b\[2J\\x2c\\x22\\x0a\\xff\\x3b<b>'
	assert_eq "$(query '.rows[] | select(.status == "new").thread' data new -t)" \
		$'=\e[2J,"\n\\xff;<b>'
}

test_input_output_and_misuse() {
	gzip <data >top
	read_ diff top - --output result <data
	assert_match "$(<result)" '^Waiting stayed at 3.00 s per second'
	fails 2 'two captures' diff
	fails 2 'two captures' diff data
	fails 2 'two captures' diff data data data
	fails 2 'only once' diff - -
	fails 2 'cannot show' diff data data --format html
	fails 2 'it has no p99' diff data data -o -k p99
	fails 2 'pids change' diff data data --by nspid
	fails 1 'absent: No such file' diff data absent --output result
	assert_match "$(<result)" '^Waiting stayed'
}

tap_main "$@"
