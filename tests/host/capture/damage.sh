#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2119
# Captures that are cut or damaged, and files that are not captures.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

sample=$capture_tests/data/every-field.jsonl

# damaged SED-SCRIPT LINE REGEX
damaged() {
	sed -E "$1" "$sample" >bad
	refused " bad:$2: .*$3" bad
}

repeat() {
	head -c "$2" /dev/zero | tr '\0' "$1"
}

test_a_cut_keeps_whole_windows() {
	local how

	sed '/^window 0-0/,$d' "$capture_tests/data/every-field.txt" >expected
	head -10 "$sample" >at-a-line
	{ cat at-a-line; printf '{"record":"comm'; } >in-a-line
	{ cat at-a-line; head -c 4096 /dev/zero; } >after-a-crash
	gzip <at-a-line | head -c -8 >in-gzip
	for how in at-a-line in-a-line after-a-crash in-gzip; do
		run "$DUMP" "$how"
		assert_eq "$status $stdout" "0 $(<expected)"
		assert_match "$stderr" "$how:1[01]: warning: the capture is cut short"
	done
}

test_a_cut_capture_before_another() {
	run "$DUMP" <(head -7 "$sample"; cat "$sample")
	assert_eq "$status $stdout" "0 $(<"$capture_tests/data/every-field.txt")"
	assert_match "$stderr" ':8: warning: the capture is cut short'
}

test_other_files_are_named() {
	refused 'missing: No such file' missing
	refused 'Is a directory' .
	refused 'it is empty' /dev/null
	refused 'cut short inside its header' <(head -c 100 "$sample")
	refused 'header is missing' <(tail -n +2 "$sample")
	refused 'this is a perf.data file' <(printf 'PERFILE2\x68\0\0\0')
	refused 'this is a perf.data file' <(printf 'PERFILE2\x68\0\0\0' | gzip)
	refused "zstd -dc" <(printf '\x28\xb5\x2f\xfd....')
	refused "xz -dc" <(printf '\xfd7zXZ\0....')
	refused 'UTF-16' <(iconv -t UTF-16 "$sample")
	refused 'bare CR' <(tr '\n' '\r' <"$sample")
	refused ':21: gzip data follows plain text' <(cat "$sample"; gzip <"$sample")
	refused 'not a lockmod capture' <(echo ' contended   total wait')
	refused 'not a lockmod capture' <(echo '{"rows":[]}')
	refused 'not a lockmod capture' <(printf 'null')
}

test_a_newer_format_is_named() {
	damaged '1s/"version":1,.*/"version":2}/' 1 'version 2 needs a newer lockmod-read'
	damaged '1s/"version":1,//' 1 'no version'
	damaged '1s/lockmod-capture/other/' 1 'not a lockmod capture'
	damaged '1s/\[128,/[100,/' 1 bucket_bounds
}

test_broken_json() {
	damaged '5s/,/;/' 5 'damaged JSON at byte 20'
	damaged '5s/..$//' 5 'stops in the middle'
	damaged '5s/$/{}/' 5 damaged
	damaged '5s/$/\x00x/' 5 damaged
	damaged '5s/.*/[1]/' 5 'not an object'
}

test_broken_gzip() {
	refused 'damaged gzip data: incorrect data check' <(gzip <"$sample" | head -c -8; printf 12345678)
}

test_lost_and_repeated_lines() {
	damaged 2d 4 '"threads" is out of place'
	damaged 8d 8 'counts 11 rows, but 0 came'
	damaged 8p 9 'rows go on from 1, not 12'
	damaged 9d 9 '"window" is out of place'
	damaged 9p 10 '"commit" is out of place'
	damaged 19d 19 '"end" is out of place'
	damaged '8s/"rows"/"waits"/' 8 '"waits" is out of place'
}

test_limits() {
	refused ':1: the line is longer than the limit of 1048576' /dev/zero
	refused ':1: the line is longer than the limit of 1048576' -e /dev/zero
	refused ':2: nested deeper than the limit of 16' <(header; repeat '[' 100000)
	damaged "3s/pipe_write/$(repeat x 4097)/" 3 'name: longer than the limit of 4096'
	damaged "5s/worker/$(repeat x 16)/" 5 'comm: longer than the limit of 15'
	damaged "4s/1,2/$(repeat x 1024 | sed 's/x/1,/g')1/" 4 'more than the limit of 1024'

	run "$DUMP" <(header; printf '{"record":"new"%1048560s}\n' ''; end)
	assert_eq "$status $stderr" '0 '
}

# one_batch LINES: a window with a thousand rows, all alike, in each line.
one_batch() {
	header
	echo '{"record":"window"}'
	awk -v lines="$1" 'BEGIN {
		for (i = 0; i < 1000; i++)
			rows = rows ",\"lock_other mutex 0 0 0 0 0 no_owner 0 0 1\""
		for (i = 0; i < lines; i++)
			printf "{\"record\":\"rows\",\"from\":%d,\"list\":[%s]}\n", i * 1000 + 1, substr(rows, 2)
	}'
	echo "{\"record\":\"commit\",\"rows\":${1}000}"
	end
}

test_a_small_file_cannot_ask_for_much_memory() {
	one_batch 200 >plain
	gzip -k plain
	refused 'one batch needs more memory than the limit of 64 MiB' -w plain.gz
	assert_match "$("$DUMP" -w plain | tail -n 2)" '"rows":200000'
}

test_bad_values() {
	damaged '5s/101/-1/' 5 'entry 1 of threads: tid: not an unsigned'
	damaged '3s/42/-1/' 3 'entry 1 of symbols: offset: negative'
	damaged '5s/101/4294967296/' 5 'wider than 32 bits'
	damaged '3s/42/1.5/' 3 'not an unsigned'
	damaged '2s/"wall":"([0-9]+)"/"wall":\1/' 2 'wall: .*too large for a JSON number'
	damaged '2s/"last":"4"/"last":"18446744073709551616"/' 2 'not an unsigned 64-bit'
	damaged '2s/"first":"1"/"first":"5"/' 2 'out of order'
	damaged '2s/"end":"5/"end":"0/' 2 'ends before it starts'
	damaged '5s/worker/a%00/' 5 NUL
	damaged '5s/worker/a\\u0000/' 5 NUL
	damaged '5s/worker/a%4/' 5 'hexadecimal digits'
	damaged '3s,abcdef01,../../x,' 3 'build_id: not lower-case hexadecimal'
	damaged '3s/"function":"pipe_lock",//' 3 'no function'
	damaged '16s/true/1/' 16 'neither true nor false'
	damaged '6s/service 1/service 2/' 6 'neither 0 nor 1'
	damaged '16s/"state":"D"/"state":"%1b"/' 16 'not a printable'
	damaged '17s/"end":"3/"end":"1/' 17 'ends before it starts'
}

test_bad_references() {
	damaged '4s/1,2/1,7/' 4 'number 7 of 6 symbols'
	damaged '4s/1,2/1,0/' 4 'no symbol 0'
	damaged '8s/full mutex 1 1 1 1/full mutex 1 1 1 3/' 8 'entry 1 of rows: .*number 3 of 2 locks'
	damaged '8s/full mutex 1 1 1/full mutex 1 1 0/' 8 'no thread'
	damaged '8s/stack spinlock 2 1/stack spinlock 2 0/' 8 'entry 3 of rows: it has no process'
	damaged '8s/task 2 0/task 0 0/' 8 'no holder'
	# The window before had two processes.
	damaged '16s/"process":1/"process":2/' 16 'number 2 of 1 processes'
}

test_bad_rows() {
	local row='900 4 200 3000 1,0,1,0,2 1"'

	damaged "8s/ 6200 $row/\"/" 8 'it has 10 columns, and needs 11'
	damaged '8s/ 6200 / 62x0 /' 8 'column 11 is malformed'
	damaged '8s/ 3 task/ 4294967299 task/' 8 'CPU is out of range'
	damaged "8s/$row/900 0\"/" 8 'counts no waits'
	damaged "8s/$row/9000\"/" 8 'spins for longer'
	damaged "8s/$row/0 4 3001 3000\"/" 8 'out of order'
	damaged "8s/$row/0 4 200 7000\"/" 8 'out of order'
	damaged "8s/$row/0 4 200 3000 - 5\"/" 8 'aborts more'
	damaged "8s/$row/0 4 200 3000 1,0,0,0,2\"/" 8 'does not add up'
	damaged "8s/$row/0 4 200 3000 1,0,0,0,2,1\"/" 8 'beyond its min and max'
	damaged "8s/$row/0 4 200 3000 $(repeat x 31 | sed 's/x/0,/g')4\"/" 8 'column 16 is malformed'
}

test_a_row_keeps_only_what_its_kind_has() {
	sed 's/"lock spinlock 0 0 0 2 0 no_owner 0 0/"lock spinlock 1 1 1 2 5 task 1 1/' "$sample" |
		"$DUMP" - | diff "$capture_tests/data/every-field.txt" -
}

tap_main "$@"
