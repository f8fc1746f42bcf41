#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Begins and ends become waits, and the order of a spinlock's queue gives its holders.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

test_a_mutex_changes_phase_and_cpu() {
	recording <<-END
		end 1900 1 10 8 0; round
		begin 1000 0 10 8 33; begin 1100 0 10 8 32; begin 1500 2 10 8 33; begin 1550 2 10 8 32
	END
	assert_eq "$(rows --by type -F contended,wait_total,spin)" '1 900 150 mutex'
}

test_every_type() {
	local flags all=''

	for flags in 0 1 2 3 4 5 8 10 12 18 20 32 33 7; do
		recording <<<"begin 1 0 10 8 $flags; end 2 0 10 8 0"
		all+=$(rows --by type -F contended)
	done
	assert_eq "${all//1 1/}" ' semaphore spinlock rwsem:R rwlock:R rwsem:W rwlock:W rt-mutex rwlock-rt:R rwlock-rt:W pcpu-sem:R pcpu-sem:W mutex mutex unknown'
}

test_a_semaphore_shares_its_address_with_its_spinlock() {
	recording <<<'begin 1000 0 10 8 0; begin 1100 0 10 8 1; end 1130 0 10 8 0; end 1700 1 10 8 -4'
	assert_eq "$(rows --by type -F contended,wait_total,aborted)" '1 700 1 semaphore;1 30 0 spinlock'
}

test_sleeping_waits_nest() {
	recording <<<'begin 1000 0 10 8 10; begin 1100 0 10 16 8; end 1300 1 10 16 0; end 1700 1 10 8 0'
	assert_eq "$(rows --by type)" '1 700 rwlock-rt:R;1 200 rt-mutex'
}

test_idle_tasks_are_not_one_thread() {
	recording <<<'begin 1000 0 0 8 1; begin 1010 1 0 8 1; end 1100 0 0 8 0; end 1300 1 0 8 0'
	assert_eq "$(rows -t)" '2 390 0 swapper'
}

test_a_missing_end_joins_nothing() {
	local flags

	for flags in 1 4 33; do
		recording <<<"begin 1000 0 10 8 $flags; begin 5000 0 10 8 $flags; end 5020 0 10 8 0"
		assert_eq "$(rows -t)" '1 20 10 :10'
	done
}

test_threads_have_the_names_of_their_time() {
	recording <<-END
		comm 0 0 10 sh; fork 100 0 11 10; begin 200 0 11 8 4; end 210 0 11 8 0
		exec 300 0 11 make; begin 400 0 11 8 4; end 420 0 11 8 0; exit 500 0 11 10
		begin 600 0 11 8 4; end 620 0 11 8 0
	END
	assert_eq "$(rows --by comm)" '2 40 make;1 10 sh'
}

test_lost_events_join_nothing() {
	local form flags

	for form in file pipe; do
		for flags in 1 4 33; do
			recording $form <<-END
				begin 1000 0 10 8 $flags; lost 9000 0 2; end 9000 0 10 8 0
				begin 9100 0 10 8 $flags; end 9130 0 10 8 0
			END
			assert_eq "$(rows -t)" '1 30 10 :10'
			assert_match "$(<notes)" 'perf lost 2 events.* 1 wait '
		done
	done
}

# Thread 10 may have ended its wait, and begun another, on CPU 1. Thread 11 stayed on CPU 2.
test_a_loss_that_is_reported_late() {
	local report

	for report in 'lost 90000 1 2' 'lost-in-all 0 1 2'; do
		tee script <<-END | recording
			begin 100 0 10 8 4; end 107 0 10 8 0; comm 500 1 12 x
			begin 1000 0 10 8 4; end 9000 0 10 8 0; begin 1000 2 11 16 1; end 1050 2 11 16 0
			round; comm 20000 0 12 x; round; comm 30000 0 12 x; round; $report
		END
		assert_eq "$(rows -t)" '1 50 11 :11;1 7 10 :10'
		assert_match "$("$LOCKMOD_READ" -i data 2>&1)" '^Lost: 1 wait .* where it lacks events'
		recording pipe <script
		run "$LOCKMOD_READ" -i - < <(cat data)
		assert_match "$stderr" 'some waits may be too long'
	done
}

test_stalls_and_open_waits() {
	recording <"$sample"
	run "$LOCKMOD_READ" stalls -i data --kallsyms kallsyms
	assert_match "$stdout" '22:13:20.001'
	assert_match "$stdout" 'writer .*30.00 ms.*pipe_write\+0x20.*rtnl_mutex.*held by a task that is not known'
	run "$LOCKMOD_READ" waiters -i data --kallsyms kallsyms
	assert_match "$stdout" 'reader .*500.00 ms|500.00 ms.*reader'
	assert_match "$stdout" 'perf misses those that began before'
	assert_no_match "$stdout" 'writer|max_waits'
	run "$LOCKMOD_READ" stalls --follow --threshold 10ms -i data
	assert_match "$status $stderr" 'perf misses those that began before'
	assert_match "$stdout" writer
}

test_a_wait_from_before_all_cpus_recorded_is_no_hang() {
	recording <<<'comm 0 0 9 perf-exec; begin 100 0 10 8 4; exec 200 1 9 sleep; exit 5000000 1 9 1'
	assert_match "$("$LOCKMOD_READ" waiters -i data 2>&1)" '^Whether any task was waiting is not known'
}

queue='comm 0 0 10 a; comm 0 0 11 b; comm 0 0 12 c; begin 1000 0 10 8 1 0x1110 0x2020
	begin 1010 1 11 8 1 0x1110 0x2120; begin 1020 2 12 8 1 0x1110 0x2120'

test_the_queue_names_holders() {
	recording <<<"$queue; end 1100 0 10 8 0; end 1400 1 11 8 0; end 1450 2 12 8 0"
	assert_eq "$(rows -ot)" '2 600 10 a;4 320 -1 (no owner)'
	assert_match "$(rows -o --kallsyms kallsyms)" '^2 600 spinlock pipe_write'
}

# Thread 11 may be interrupted before it joins the queue, and an untraced task take the lock.
test_one_waiter_is_no_proof_of_a_holder() {
	recording <<<'begin 1000 0 10 8 1; begin 1099 1 11 8 1; end 1100 0 10 8 0; end 51099 1 11 8 0'
	assert_eq "$(rows -ot)" '2 50100 -1 (no owner)'
}

test_no_holder_without_proof() {
	local ends='end 1400 1 11 8 0; end 1450 2 12 8 -35'

	recording task <<<"$queue; end 1100 0 10 8 0; $ends"
	assert_eq "$(rows -ot)" '3 920 -1 (no owner)'
	recording <<<"$queue; end 1100 0 10 8 0; $ends; lost 2000 3 2"
	assert_no_match "$(rows -ot)" ' [abc](;|$)'
	recording <<<"$queue; end 1100 0 10 8 -35; $ends"
	assert_no_match "$(rows -ot)" ' a(;|$)'
	recording <<<"$queue; end 1100 0 10 8 0 8; $ends"
	assert_match "$(rows -ot)" '^2 600 -1 \(interrupt'
	recording <<<'begin 1000 0 10 8 1; end 1100 0 10 8 0; begin 1110 1 11 8 1; end 1400 1 11 8 0'
	assert_eq "$(rows -ot)" '2 390 -1 (no owner)'
	recording <<<"${queue// 8 1 / 8 32 }; end 1100 0 10 8 0; $ends"
	assert_eq "$(rows -ot)" '3 920 -1 (unknown)'
}

test_readers_of_an_rwlock_are_not_named() {
	recording <<-END
		begin 1000 0 10 8 3; begin 1010 1 11 8 5; begin 1020 1 11 12 1; end 1100 0 10 8 0
		end 1110 1 11 12 0; end 1400 1 11 8 0
	END
	assert_match "$(rows -ot)" '^2 310 -1 \(readers\);[0-9]+ 270 -1 \(no owner\)$'
}

# Thread 100 + N gets the lock at 2000 + 10 N, and 15 - N others wait behind it.
test_a_long_queue_keeps_each_holders_total() {
	local cpu

	for cpu in {0..15}; do
		echo "begin 1000 $cpu $((100 + cpu)) 8 1; end $((2000 + 10 * cpu)) $cpu $((100 + cpu)) 8 0"
	done | recording
	assert_match "$(rows -ot)" '^17 16010 -1 [^;]*;15 150 100 :100;14 140 101 .*;2 20 113 :113$'
}

test_many_keys_and_a_long_silence_lose_nothing() {
	awk 'BEGIN {
		for (i = 1; i <= 20000; i++)
			printf "begin %d 0 %d 8 4\nend %d 0 %d 8 0\n%s", 9 * i, i, 9 * i + 2, i, i % 999 ? "" : "round\n"
		print "begin 900000000000 0 1 8 4\nend 900000000002 0 1 8 0"
	}' | recording
	assert_eq "$(rows --by type)" '20001 40002 rwsem:W'
	assert_eq "$(rows --by type --since 1m)" '1 2 rwsem:W'
}

tap_main "$@"
