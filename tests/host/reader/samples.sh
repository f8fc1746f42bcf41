#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Storms: brief rows, and the samples that stand in for them.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

brief='full stack=8 reason=not_sampled'
exact='time=400000 spin=4000 count=1000 min=100 max=2000 histogram=800,0,0,0,200'

storm() {
	{
		begin_storm
		window 1000 2000 "$@"
		end
	} >data
}

# The samples' weights are half of the truth. 1,000 ns of vfs_read were described in full.
usual() {
	storm "$brief $exact" 'full time=1000' \
		'sample time=150000 spin=500 count=100 samples=30' \
		'sample stack=2 holder=3 time=50000 spin=1500 count=400 samples=10'
}

# stacks OPTION...: the count, time and outermost frame of each row.
stacks() {
	json '[.rows[] | "\(.contended) \(.wait_total_ns) \(.stack[-1].function // "?")"] | join("|")' -v "$@"
}

test_exact_views_ignore_samples() {
	local by plain

	for by in caller lock type thread process cgroup cpu; do
		storm "full $exact" 'full time=1000'
		plain=$(json . --by $by --histogram)
		usual
		assert_eq "$(json . --by $by --histogram)" "$plain"
	done
	assert_eq "$(json '[.total.contended, .detail_samples]' -S pipe_read)" '[1001,0]'
	assert_eq "$(json '[.total.contended, .detail_samples]' -v --max-stack 1)" '[1001,0]'
}

test_samples_are_scaled_to_the_exact_totals() {
	usual
	assert_eq "$(stacks)" '201 301000 vfs_read|800 100000 splice_read'
	assert_eq "$(json '[.rows[].spin_ns]' -v)" '[1000,3000]'
	assert_eq "$(json .total -v --histogram)" "$(json .total --histogram)"
	assert_eq "$(json '[.sampled, .not_sampled.contended, .detail_samples, .sources[0].detail_hz]' -v)" \
		'[{"contended":1000,"wait_total_ns":400000},0,40,1000]'
	assert_eq "$(rows --by blocker 2>/dev/null)" '201 300 backup|800 201 web'
	assert_eq "$(json '[.total.wait_total_ns, .undecided.contended]' -S splice_read)" '[100000,0]'
}

test_each_window_is_scaled_by_itself() {
	{
		begin_storm
		window 1000 2000 "$brief time=9000 count=9" 'sample time=10'
		window 2000 3000 "$brief time=2000 count=2" 'sample stack=2 time=5000'
		window 3000 4000 "$brief time=1000"
		end
	} >data
	assert_eq "$(stacks)" '9 9000 vfs_read|2 2000 splice_read|1 1000 ?'
}

test_every_format_says_so() {
	local said='Sampled: .* 99.8% of the time are estimates from 40 samples' format

	usual
	assert_match "$(read_ -i data -v)" "^$said"
	assert_match "$(json '.notes[]' -v)" "^$said"
	assert_match "$(read_ -i data --format html)" "<p class=\"hint sampled\">$said"
	assert_match "$(read_ diff -v data data)" "$said"
	for format in csv folded pprof; do
		assert_match "$(read_ -i data -v --format $format 2>&1 >out)" "^lockmod-read: $said"
	done
	assert_match "$(read_ diff -v -x, data data 2>&1 >out)" "new: $said"
	assert_match "$(read_ -i data -vq 2>&1 >out)" "$said"
	assert_match "$(read_ -i data -S no_such_function)" 'from 40 samples'
	assert_eq "$(read_ -i data -x, 2>&1 >out)" ''
}

test_what_has_no_sample_says_so() {
	storm "$brief time=3000 count=3" "$brief process=2 thread=3 time=1000" 'sample time=3000 count=3' \
		"sample $in_mmap time=5000"
	assert_eq "$(read_ -i data --format folded 2>/dev/null)" "\
vfs_read;pipe_read;[mutex] 3000
(not sampled);pipe_read;[mutex] 1000"
	assert_match "$(read_ -i data -v)" '25.0% of the time shows as \(not sampled\)'
	assert_eq "$(json '.rows[1].stack[1] | [.function, .not_sampled]' -v)" '[null,true]'
	assert_eq "$(rows --by blocker 2>/dev/null)" '3 300 backup|1 -1 (not sampled)'
	assert_eq "$(json '[.total.wait_total_ns, .undecided.wait_total_ns]' -S vfs_read)" '[3000,1000]'
	assert_match "$(read_ diff -v data data)" '^\s+\(not sampled\)'
}

test_a_sample_stays_with_its_own_thread_lock_and_cpu() {
	local by other

	for other in thread=2 lock=2 cpu=1; do
		by=${other%=*}
		storm "$brief time=3000 count=3" "$brief $other time=1000" 'sample time=3000 count=3'
		assert_eq "$(stacks --by "$by,stack")" '3 3000 vfs_read|1 1000 ?'
		assert_eq "$(stacks)" '4 4000 vfs_read'
	done
	assert_eq "$(stacks -C 1)" '1 1000 ?'
}

# The weights say 1 to 1, and the exact rows 3 to 1.
test_only_well_sampled_threads_and_locks_are_scaled_apart() {
	local other

	for other in thread=2 lock=2 'process=2 thread=3'; do
		storm "$brief time=30000 count=300" "$brief $other time=10000 count=100" \
			'sample time=9000 count=90 samples=300' "sample stack=2 $other time=9000 count=90 samples=300"
		assert_eq "$(stacks)" '300 30000 vfs_read|100 10000 splice_read'
		storm "$brief time=30000 count=300" "$brief $other time=10000 count=100" \
			'sample time=9000 count=90 samples=50' "sample stack=2 $other time=9000 count=90 samples=50"
		assert_eq "$(json '[.rows[].contended]' -v)" '[200,200]'
		storm "$brief time=30000 count=300" "$brief $other time=10000 count=100" \
			'sample time=30000 count=300 samples=50'
		assert_eq "$(stacks)" '300 30000 vfs_read|100 10000 ?'
	done
}

# Of 40 processes, each fourth has a sample, which stands for three others too.
test_many_small_processes_share_their_samples() {
	local i all=()

	processes=()
	for ((i = 1; i <= 40; i++)); do
		processes+=("$((1000 + i)) $((1000 + i)) cc1 $i 5 / 1")
		all+=("$brief process=$i time=1000 count=10")
		((i % 4)) || all+=("sample process=$i stack=$((i > 12 ? 1 : 2)) time=4000 count=40")
	done
	storm "${all[@]}"
	assert_eq "$(stacks)" '280 28000 vfs_read|120 12000 splice_read'
	assert_eq "$(json '.not_sampled.contended' --by process,stack)" 300
}

test_folded_rows() {
	storm "$brief time=4000 count=40" 'stack stack=8 time=4000 count=40' 'thread time=4000 count=40' \
		'lock time=4000 count=40' 'sample time=6000 count=60' 'sample_stack stack=2 time=2000 count=20'
	assert_eq "$(stacks)" '60 6000 vfs_read|20 2000 splice_read'
	assert_eq "$(json .folded -v)" "$(json .folded)"
	assert_eq "$(json '[.total.contended, .unattributed.contended]' --by thread,stack)" '[80,40]'
	assert_eq "$(json '[.total.contended, .unattributed.contended]' --by blocker)" '[80,40]'
}

test_time_of_lost_samples_goes_to_no_other() {
	storm "$brief time=8000 count=80" 'sample time=2000 count=20' 'sample_other time=6000 count=60 samples=3'
	assert_eq "$(stacks)" '60 6000 ?|20 2000 vfs_read'
	storm "$brief time=8000 count=80" 'sample_other time=8000 count=80 samples=4'
	assert_eq "$(stacks)" '80 8000 ?'
}

test_long_waits_stay_with_the_stack_that_has_them() {
	storm "$brief time=110000 count=110 min=90 max=12000 histogram=100,0,0,0,0,0,0,10" \
		'sample time=10000 count=100 min=95 max=110 samples=5' \
		'sample stack=2 time=100000 count=10 min=9000 max=11000 samples=5'
	assert_eq "$(json '[.rows[] | [.wait_min_ns, .wait_max_ns, [.histogram[] | .from_ns, .count]]]' -v --histogram)" \
		'[[9000,12000,[8192,10]],[90,110,[0,100]]]'
}

test_aborts_go_by_count() {
	storm "$brief time=10000 count=100 aborted=10 min=20 max=127" 'sample time=3000 count=60' \
		'sample stack=2 time=5000 count=40'
	assert_eq "$(json '[.rows[] | [.contended, .aborted]] | sort' -v)" '[[40,4],[60,6]]'
}

test_the_mark_is_no_function() {
	columns+=(evidence=owner holder_run_state=unknown holder_process=0 holder_site=0)
	storm 'full stack=9 reason=not_sampled time=1000' \
		'blame stack=8 holder_stack=9 holder_site=9 time=700 samples=1' \
		'blame stack=8 holder_site=8 evidence=release time=300 samples=1'
	assert_eq "$(rows)" '1 mutex (no stack)'
	assert_eq "$(rows -o)" '1 mutex (no stack)|1 mutex pipe_read+0x57'
	assert_eq "$(json '[.total.contended, .undecided.wait_total_ns]' -o -S sampled)" '[0,1000]'
	assert_eq "$(json .not_sampled.wait_total_ns -o --by stack)" 300
	assert_eq "$(json .not_sampled.wait_total_ns -o --by waiter.stack)" 1000
	assert_no_match "$(read_ -i data -l; read_ why -i data)" 'not sampled'
}

test_a_capture_keeps_the_raw_rows() {
	local before

	usual
	before=$(json . -v --histogram)
	read_ record -q -i data -o copy
	assert_match "$(<copy)" '"full mutex 1 1 1 1 0 not_sampled 0 0 400000 .*"sample mutex 3 .* 50000 1500 400 '
	mv copy data
	assert_eq "$(json . -v --histogram)" "$before"
}

test_the_verdict_counts_no_wait_twice() {
	local plain

	storm "$brief time=900000000 count=9000"
	plain=$(read_ why -i data)
	storm "$brief time=900000000 count=9000" 'sample time=900000000 count=9000 samples=9'
	assert_eq "$(read_ why -i data)" "$plain"
	assert_eq "$(json '.causes | length' why -S vfs_read) $(json '.causes | length' why -S splice_read)" '1 0'
}

tap_main "$@"
