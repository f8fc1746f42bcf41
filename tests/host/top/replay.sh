#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# How top moves through a capture, and saves it.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

test_steps_pause_and_sum() {
	hours >data
	top -I 1h
	see '#1 replay' '^> +1 +1.00 ms .* pipe_read'
	press Space
	see '#1 paused'
	press Right
	see '#2 paused' '^>.* do_mmap' '^ +2 +2.00 ms .* pipe_read'
	press Down Left
	see '#1 paused' '^>.* pipe_read'
	press Left
	see 'No earlier interval'
	press Enter Right Right
	see '#3 end' 'count/s 3, wait/s 3.00 ms'
	press a
	see '#1-3 end' '3.00 h to' 'count/s 2, wait/s 2.00 ms'
	quit
}

test_a_hang_shows_without_a_snapshot() {
	{
		begin
		window 0 3600000 'blame lock=3 holder_stack=5 time=9000000000'
		window 3600000 7200000
		end
	} >data
	top -I 1h
	see '#1 replay' 'at least 1 open, the oldest more' 'no snapshot'
	press w
	see ' 1\+ +>9.00 s .* tasklist_lock .* held by backup'
	quit
}

test_left_out_waits_and_a_lost_wakeup_show() {
	{
		begin
		window 0 9000
		snapshot 9000 "$(one 5000 9000 lock=3 reason=handover lost_wakeup=true)" |
			sed 's/"record":"snapshot"/&,"left_out":301/'
		end
	} >data
	top -I 1h
	see 'LOST WAKE-UP .* at least 1 open' 'left out 301 waits'
	quit
}

test_it_plays_to_the_end_by_itself() {
	hours >data
	top -I 50ms
	see '#3 end' ' 3 +3.00 ms .* pipe_read'
	quit
}

test_keys_work_while_a_pipe_is_silent() {
	mkfifo pipe
	launch "cat pipe | ${LOCKMOD_READ@Q} top -I 10ms -i -"
	exec 3>pipe
	{ basic | sed '$d'; snapshot 2000 ''; } >&3
	see '#1 replay' pipe_read
	press 2
	see mmap_lock
	{ window 2000 3000 'full lock=4 time=5000'; snapshot 3000 ''; } >&3
	see '#2 replay' '5.00 us .* big_struct'
	exec 3>&-
	see '#2 end' 'cut short'
	quit
	assert_match "$screen" '^lockmod-read: standard input'
}

# Loading never ends here: every window is outside the time that was asked for.
test_q_works_while_loading() {
	begin >data
	launch "{ cat data; yes $(printf %q "$(window 0 1)"); } | ${LOCKMOD_READ@Q} top -i - --since @4000000000"
	see 'Collecting the first interval'
	quit
}

test_a_save_holds_everything_and_replaces_nothing() {
	local now i saved

	hours >data
	printf -v now '%(%s)T' -1
	for ((i = now; i < now + 120; i++)); do
		printf -v saved 'lockmod-%(%Y%m%d-%H%M%S)T' "$i"
		echo precious >"$saved.data"
	done
	top -I 1h -Y mutex
	press Right Right
	see '#3 end'
	press S
	see 'Saved lockmod-[0-9-]+-2.data'
	quit
	saved=$(echo lockmod-*-2.data)
	assert_eq "$(read_ -i "$saved" -v --histogram)" "$(read_ -i data -v --histogram)"
	assert_eq "$(stat -c %a "$saved")" 600
	assert_eq "$(grep -lx precious lockmod-* | wc -l)" 120
}

test_a_failed_save_leaves_no_file() {
	launch "ulimit -f 1; ${LOCKMOD_READ@Q} top -i data"
	see pipe_read
	press S
	see 'Cannot save .*: File too large'
	quit
	assert_eq "$(echo lockmod-*)" 'lockmod-*'
}

# many NUMBER ROW...: so many windows of 1 ms.
many() {
	local i body

	body=$(window 0 1 "${@:2}" | sed 1d)
	begin
	for ((i = 0; i < $1; i++)); do
		echo "{\"record\":\"window\",\"start\":$((i * ms)),\"end\":$(((i + 1) * ms)),\"wall\":\"$((boot + (i + 1) * ms))\"}"
		echo "$body"
	done
	end
}

test_old_intervals_are_dropped() {
	local rows

	many 700 >data
	top -I 1ms
	see '#700 end'
	press a
	see '#101-700 end'
	quit

	# A row takes some 500 bytes, so 512 KiB holds ten of these windows at the most.
	mapfile -t rows < <(yes 'full time=10' | head -n 100)
	many 100 "${rows[@]}" >data
	top -I 1ms --memory 1
	see '#100 end'
	press a
	see '#9[0-9]-100 end' '^Per second: 1.00 ms in 100000 waits'
	quit

	top -I 1h --memory 1
	press Right
	see '#2 paused' '^Per second: 1.00 ms in 100000 waits'
	quit
}

tap_main "$@"
