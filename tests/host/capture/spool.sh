#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# record --spool and -i DIR, fed from captures.

# shellcheck source-path=SCRIPTDIR source=../reader/lib.sh
. "$(dirname "$0")/../reader/lib.sh"

teardown() {
	local pids

	mapfile -t pids < <(jobs -p)
	((${#pids[@]} == 0)) || kill -KILL "${pids[@]}" 2>/dev/null || :
	wait
}

# seconds FIRST LAST: a numbered window for each, with one wait. It does not compress well.
# The wall clock is $epoch seconds ahead of the monotonic one.
seconds() {
	window 1 2 'full time=777' | awk -v first="$1" -v last="$2" -v epoch="${epoch:-1700000000}" '
		NR > 1 { rest = rest $0 "\n" }
		END {
			for (i = first; i <= last; i++) {
				printf "{\"record\":\"window\",\"first\":%d,\"last\":%d,\"start\":\"%d000000000\",", i, i, i
				printf "\"end\":\"%d000000000\",\"wall\":\"%d000000000\"}\n", i + 1, epoch + 1 + i
				text = rest
				srand(i)
				for (name = ""; length(name) < 400;)
					name = name sprintf("%x", rand() * 2 ^ 30)
				sub("system.slice/db", name, text)
				printf "%s", text
			}
		}'
}

# capture FIRST LAST
capture() {
	begin
	seconds "$@"
	end
}

spool() {
	read_ record -q --spool dir "$@"
}

count() {
	read_ -i dir -q -x, -F contended "$@" | cut -d, -f1
}

# has COUNT
has() {
	[[ $(count 2>/dev/null || :) == "$1" ]]
}

# A spooler, $spooler, that reads what is written to descriptor 3.
start() {
	mkfifo pipe
	"$LOCKMOD_READ" record -q --spool dir -i - "$@" <pipe 2> >(cat >log) &
	spooler=$!
	exec 3>pipe
	begin >&3
}

test_every_view_reads_it_as_one_capture() {
	local view files

	{
		begin
		seconds 1 30
		snapshot 31000 '' "$(one 20000 21000 serial=1)" 'count=5 time=900'
		seconds 31 60
		snapshot 61000 "$(one 50000 61000)"
		end
	} >data
	spool -i data --spool-size 100K
	files=(dir/*)
	assert_true "${#files[@]} > 2"
	gzip -t dir/*
	assert_eq "$(stat -c %a dir "${files[0]}" | xargs)" '700 600'
	for view in '' -lv waiters stalls '--since 10s' '--until 22:13:50' '-I 20s' \
		'--format prometheus' '--format html' 'record -o -'; do
		# shellcheck disable=SC2086
		assert_eq "$(read_ $view -i dir 2>&1 | grep -v '"record":"[hes]\|"record":"rows')" \
			"$(read_ $view -i data 2>&1 | grep -v '"record":"[hes]\|"record":"rows')"
	done
	assert_match "$(read_ -i dir --format prometheus)" 'pipe_read.* 5$'
	assert_eq "$(read_ diff data dir)" "$(read_ diff data data)"
}

test_the_oldest_files_make_room() {
	local kept

	capture 1 600 >data
	spool -i data --spool-size 64k
	assert_true "$(cat dir/* | wc -c) <= 65536"
	kept=$(count)
	assert_true "kept > 60 && kept < 300"
	assert_eq "$(count --since "${kept}s")" "$kept"
}

# hang FIRST LAST TASKS: those seconds, and after every fifth a snapshot of a hang since FIRST.
hang() {
	local i waits

	waits=$(for ((i = 0; i < $3; i++)); do one $(($1 * 1000)) 77777000; done)
	for ((i = $1; i < $2; i += 5)); do
		seconds $i $((i + 4))
		snapshot $(((i + 5) * 1000)) "${waits//77777000/$(((i + 5) * 1000))}" |
			sed "s/$((boot + 77777000 * ms))/$((boot + (i + 5) * 1000 * ms))/g"
	done
}

# has_second N
has_second() {
	[[ $(count --since @$((1700000000 + $1)) --until @$((1700000001 + $1)) 2>/dev/null) == 1 ]]
}

test_a_hang_does_not_push_out_its_own_beginning() {
	# One task is stuck long before the rest.
	{ begin; hang 1 200 1; hang 201 600 70; end; } >data
	spool -i data --spool-size 64k
	assert_true "$(cat dir/* | wc -c) <= 65536"
	has_second 190
	has_second 201
	has_second 600
	assert_match "$(read_ -i dir)" 'was not recorded'
}

test_a_hang_in_a_new_spool_outlasts_the_reset() {
	{ begin; hang 1 400 1; end; } >data
	spool -i data --spool-size 64k
	{ begin '"boot_id":"next"'; epoch=1700001000 seconds 1 20; end; } >data
	spool -i data --spool-size 64k
	has_second 1
}

test_a_hang_that_is_over_is_rotated_away_in_its_turn() {
	{ begin; hang 1 20 1; snapshot 21000 ''; seconds 21 600; end; } >data
	spool -i data --spool-size 64k
	assert_no_match "$(read_ -i dir)" 'not recorded'
}

test_a_hang_keeps_its_beginning_while_the_disk_takes_nothing() {
	start --spool-size 64K
	prlimit --pid "$spooler" --fsize=2000:
	{ hang 1 400 1; seconds 401 600; } >&3
	prlimit --pid "$spooler" --fsize=unlimited:
	exec 3>&-
	wait "$spooler"
	has_second 1
	has_second 600
}

test_only_its_own_files_are_deleted() {
	local own=lockmod-00000001-20231114T221322Z.jsonl name
	local others=(notes "$own.gz.bak" "$own" lockmod-1.jsonl.gz lockmod.data)

	mkdir dir dir/lockmod-00000002-20231114T221322Z.jsonl.gz
	ln -s ../data dir/lockmod-00000003-20231114T221322Z.jsonl.gz
	for name in "${others[@]}"; do capture 1 1 >"dir/$name"; done
	capture 2 600 >data
	spool -i data --spool-size 64k
	(cd dir && ls -d "${others[@]}" lockmod-0000000{2,3}-20231114T221322Z.jsonl.gz)
	assert_eq "$(count --until 22:13:22)" 1
}

test_a_restart_saves_nothing_twice() {
	local first second

	first=$(one 1000 2000 serial=1) second=$(one 5000 6000 serial=2)
	{ begin; seconds 1 3; snapshot 4000 '' "$first"; end; } >data
	spool -i data
	{ begin; seconds 1 6; snapshot 7000 '' "$first"$'\n'"$second"; end; } >data
	spool -i data
	spool -i data
	assert_eq "$(count 2>&1)" 6
	assert_eq "$(read_ stalls -i dir -x, 2>&1)" "$(read_ stalls -i data -x, 2>&1)"
	assert_eq "$(zcat dir/* | grep -c '"record":"window"')" 6
}

test_a_window_merged_across_a_restart_is_noted() {
	capture 1 3 >data
	spool -i data
	{ begin; window 2000 6000 'full time=900 count=4'; seconds 6 7; end; } >data
	assert_match "$(spool -i data 2>&1)" 'merged the end of dir with later waits'
	assert_eq "$(count 2>&1)" 5
}

test_a_hang_is_still_there_after_the_next_boot() {
	{ begin; seconds 1 9; snapshot 10000 "$(one 2000 10000)"; end; } >data
	spool -i data
	# The clock is behind after the reset, and the module is then loaded anew.
	{ begin '"boot_id":"next"'; seconds 1 2; snapshot 3000 ''; end; } >data
	{ begin '"boot_id":"next","instance":"0x2"'; seconds 1 1; end; } >>data
	spool -i data
	assert_eq "$(count 2>&1)" 12
	assert_match "$(read_ waiters -i dir)" '^Before a reboot, at 2023-11-14 22:13:30.*behind backup'
}

test_a_hole_is_not_said_to_be_covered() {
	capture 1 10 >data
	spool -i data
	assert_no_match "$(read_ -i dir)" 'not recorded'
	capture 31 40 >data
	spool -i data
	assert_match "$(read_ -i dir)" \
		'^Covers 20.00 s of the 40.00 s .* 20.00 s was not recorded, from .*22:13:31.* to .*22:13:51'
	assert_match "$(read_ why -i dir | paste -sd" ")" '20.00 s was not recorded'
	{ begin '"boot_id":"next"'; boot=$((boot + 45000 * ms)) window 1000 2000; end; } >data
	spool -i data
	assert_eq "$(read_ -i dir --format json | jq -c '.span | [.not_recorded_ns, .gaps[].duration_ns]')" \
		'[25000000000,20000000000,5000000000]'
}

test_a_later_boot_is_no_part_of_an_earlier_time() {
	{ begin; snapshot 10000 "$(one 2000 10000)"; end; } >data
	{ begin '"boot_id":"next"'; boot=$((boot + 60000 * ms)) snapshot 3000 ''; end; } >>data
	spool -i data
	run read_ waiters -i dir --until 30s
	assert_match "$stdout" '^1 task has waited 8.00 s behind backup'
	assert_no_match "$stdout" 'Inferred'
}

# same_as_whole OPTION...: the spool gives what the capture "data" does, of which nothing is skipped.
same_as_whole() {
	assert_eq "$(read_ "$@" -i dir 2>/dev/null)" "$(read_ "$@" -i data 2>/dev/null)"
}

test_since_reads_only_the_files_that_it_needs() {
	local files view

	capture 1 300 >data
	spool -i data --spool-size 256K
	files=(dir/*)
	truncate -s -100 "${files[1]}"
	assert_match "$(read_ -i dir 2>&1)" 'cut short'
	for view in '--since 20s' 'why --since 20s' 'stalls --since 22:18:00' 'diff --old 20s..9s --new 9s..' \
		'--since 22:18:00 --until 22:18:10' '--since @1700009999'; do
		# shellcheck disable=SC2086
		assert_eq "$(read_ $view -i dir 2>&1)" "$(read_ $view -i data 2>&1)"
	done
	run read_ -i dir --since 5s -G /elsewhere
	assert_match "$status $stderr" "^0 .*no wait of that time matches '/elsewhere'"
}

test_since_follows_steps_of_the_clock_and_reboots() {
	local since

	# The clock goes back by an hour, then forward by two; and after a reset it is behind again.
	{
		begin
		seconds 1 70
		epoch=1699996400 seconds 71 140
		epoch=1700003600 seconds 141 210
		end
		begin '"boot_id":"next"'
		epoch=1700003700 seconds 1 70
		end
	} >data
	spool -i data --spool-size 256K
	for since in 5s 60s 100s 170s 21:15:00 22:14:25 22:20 23:15:50 23:16:30; do
		same_as_whole --since "${since/#??:*/2023-11-14 $since}"
	done
}

test_a_killed_spooler_loses_nothing_and_a_second_is_refused() {
	start
	seconds 1 3 >&3
	eventually has 3
	fails 1 'dir: another lockmod-read is spooling there' record --spool dir -i data
	kill -KILL "$spooler"
	wait "$spooler" || :
	assert_eq "$(count 2>&1)" 3
	capture 1 5 >data
	spool -i data
	assert_eq "$(count 2>&1)" 5
}

test_files_that_a_power_cut_left() {
	local file size

	capture 1 10 >data
	spool -i data
	file=$(echo dir/*) size=$(stat -c %s dir/*)
	capture 11 12 >data
	spool -i data
	: >dir/lockmod-00000003-20231114T221400Z.jsonl.gz
	assert_eq "$(count 2>&1)" 12
	truncate -s $((size - 100)) "$file"
	assert_eq "$(count 2>log)" 11
	assert_match "$(<log)" "$file.*cut short"
	truncate -s $((size + 4096)) "$file"
	assert_eq "$(count 2>log)" 11
	assert_match "$(<log)" "$file.*warning"
	truncate -s 5 "$file"
	assert_eq "$(count 2>log)" 2
	assert_match "$(<log)" "$file.*warning"
}

test_a_file_rotated_away_while_it_is_read() {
	local files line

	capture 1 900 >data
	spool -i data --spool-size 4M
	capture 901 902 >data
	spool -i data
	capture 903 905 >data
	spool -i data
	files=(dir/*)
	# The pipe holds the reader back in the first file.
	read_ record -i dir -o - 2>log | { read -r line; rm "${files[-2]}"; echo "$line"; cat; } >data
	assert_match "$(<log)" "${files[-2]}: warning: it was rotated away"
	assert_eq "$(grep -c '"record":"window"' data)" 903
}

test_it_carries_on_when_room_returns() {
	start
	seconds 1 2 >&3
	eventually has 2
	prlimit --pid "$spooler" --fsize=$(($(stat -c %s dir/*) + 50)):
	seconds 3 6 >&3
	eventually grep -q 'cannot write in dir: File too large' log
	has 2
	prlimit --pid "$spooler" --fsize=unlimited:
	{ seconds 7 8; end; } >&3
	exec 3>&-
	wait "$spooler"
	assert_eq "$(count 2>&1)" 8
	eventually grep -q 'can be written again' log
	assert_eq "$(wc -l <log)" 2
}

test_only_so_much_waits_for_the_disk() {
	local kept

	start --spool-size 64K
	# Room for a batch, but not for a file.
	prlimit --pid "$spooler" --fsize=2000:
	# Most of this has been read by the time that it is all written.
	seconds 1 1000 >&3
	prlimit --pid "$spooler" --fsize=unlimited:
	exec 3>&-
	wait "$spooler"
	eventually grep -q 'oldest of the data that waited for the disk was dropped' log
	kept=$(count)
	assert_eq "$(count --since "${kept}s")" "$kept"
}

test_a_deleted_spool_is_made_again() {
	start
	seconds 1 2 >&3
	eventually has 2
	mv dir gone
	rm -r gone
	seconds 3 3 >&3
	eventually has 3
}

test_refusals() {
	local size

	mkdir empty
	fails 1 'empty: this directory is no spool' -i empty
	tar czf spool.tgz empty
	fails 1 'this is a tar archive; unpack it' -i spool.tgz
	fails 1 'cannot spool in data: Not a directory' record --spool data -i empty
	fails 1 'cannot spool in no/dir: No such file' record --spool no/dir -i data
	fails 1 'missing: No such file' record --spool dir -i missing
	fails 2 'same directory' record --spool empty -i empty/
	fails 2 'needs --spool' record --spool-size 1G
	fails 2 'cannot go with -o' record --spool dir -o file
	fails 2 'cannot go with a COMMAND' record --spool dir true
	fails 2 'cannot go with --redact' record --spool dir --redact
	fails 2 'look back' record --spool dir --since 1h
	for size in '' 100 63K -1G 1X 1GG M 99999999999T; do
		fails 2 'not a size of 64K or more' record --spool dir --spool-size "$size"
	done
	for size in 65536 64K 0.5M '1.5 GiB' 500mb 2T; do
		spool -i data --spool-size "$size"
	done
}

tap_main "$@"
