#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2119
# What a sound capture holds, however it arrives.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

data=$capture_tests/data
sample=$data/every-field.jsonl

# reads_as_sample ARGUMENT...
reads_as_sample() {
	"$DUMP" "$@" 2>messages | diff "$data/every-field.txt" -
	assert_eq "$(<messages)" ''
}

test_every_field_is_read() {
	reads_as_sample "$sample"
}

test_every_field_is_written() {
	"$DUMP" -w "$sample" | diff "$sample" -
}

# Recorded from real contention on Debian's 6.12. Version 1 is for ever: never record it again.
test_a_real_version_1_capture() {
	"$DUMP" "$data/guest.jsonl" | diff "$data/guest.txt" -
	"$DUMP" -w "$data/guest.jsonl" | "$DUMP" - | diff "$data/guest.txt" -
	assert_match "$("$LOCKMOD_READ" -i "$data/guest.jsonl" -Y mutex -q)" '^ +3 +64.99 ms .* lmt_pair_wait'
}

test_gzip_in_both_directions() {
	"$DUMP" -z "$sample" | gzip -dc | diff "$sample" -
	gzip <"$sample" | reads_as_sample -
	{ head -c 1000 "$sample" | gzip; tail -c +1001 "$sample" | gzip; } | reads_as_sample -
}

test_crlf_bom_and_blank_lines() {
	sed 's/$/\r/' "$sample" | reads_as_sample -
	sed '1s/^/\xef\xbb\xbf/' "$sample" | reads_as_sample -
	sed 's/.*/\n \t\r\n  & /' "$sample" | reads_as_sample -
	head -c -1 "$sample" | reads_as_sample -
}

test_another_tools_spelling_of_the_json() {
	sed -e 's/":/": /g' -e 's/%c3%a9/\\u00e9/' -e 's/%ff/%FF/' -e 's/"800000000"/800000000/' \
		-e 's/{\("record": "commit"\),\(.*\)}/{\2,\1,"callers_of_old":null}/' "$sample" | reads_as_sample -
}

test_names_that_look_like_columns() {
	local name

	for name in %2d a%20b %20 -1; do
		sed "s/worker/$name/; s, /system.slice\", \"," "$sample" >odd
		"$DUMP" -w odd | diff odd -
	done
	assert_match "$("$DUMP" <(sed 's/worker/%2d%20/' "$sample"))" 'comm=-  start='
}

test_a_byte_at_a_time() {
	dd if="$sample" bs=1 status=none | reads_as_sample -
	gzip <"$sample" | dd bs=1 status=none | reads_as_sample -
}

test_unknown_records_fields_and_columns_are_skipped() {
	sed -e 's/{"\([a-z]*":\)/{"new":{"a":[1.5,-1]},"\1/g' -e 's/ - 0 2"/ - 0 2 none unknown 0 0 0 0 0 0 0 0 7 new"/' \
		-e 's/"rwsem_spin"/&,"new"/; s/mmap_lock/& - new/' -e 'a{"record":"new","list":3}' "$sample" | reads_as_sample -
}

test_unknown_words() {
	run "$DUMP" <(sed 's/"full rwsem:W 0 2 2 2 0 readers/"full new 0 2 2 2 0 new/' "$sample")
	assert_match "$stdout" 'time=70000 .* type=unknown cpu=0 reason=unknown$'

	run "$DUMP" <(sed 's/"full rwsem:W/"new x y/' "$sample")
	assert_eq "$status $(grep -c '^  row' <<<"$stdout")" '0 10'
	assert_match "$stderr" 'left out 1 row of a kind that needs a newer lockmod-read'
}

test_concatenated_captures() {
	sed -e 's/db-7/db-8/; s/pipe_write/pipe_read/g' "$sample" >other
	"$DUMP" other | cat "$data/every-field.txt" - >expected
	cat "$sample" <(printf '\xef\xbb\xbf') other | "$DUMP" - | diff expected -
	gzip -c "$sample" other | "$DUMP" - | diff expected -
}

test_a_new_origin_gets_a_new_header() {
	sed 's/db-7/db-8/' "$sample" | cat "$sample" - >both
	"$DUMP" -w both | diff both -
}

test_a_capture_of_nothing() {
	{ header; end; } | "$DUMP" -w - >empty
	run "$DUMP" -e empty
	assert_eq "$status $stdout$stderr" '0 end 0'
}

test_the_end_is_found_first() {
	{ echo end 1700000006000000003; cat "$data/every-field.txt"; } >expected
	"$DUMP" -e "$sample" | diff expected -
	gzip <"$sample" | TMPDIR=$PWD "$DUMP" -e - | diff expected -
	assert_eq "$(echo *)" expected

	run "$DUMP" -e <(head -n -2 "$sample")
	assert_match "$stdout" '^end 1700000006000000001$'
	TMPDIR=$PWD/none refused 'cannot keep a copy in .*/none: .*TMPDIR' -e <(cat "$sample")
}

# The writer stays open, so only a batch that is passed on at once can arrive.
test_a_pipe_streams() {
	local option line

	mkfifo in out
	for option in -w -z; do
		"$DUMP" "$option" - <in | "$DUMP" - >out &
		exec 3>in 4<out
		sed '/"commit"/q' "$sample" >&3
		IFS= read -r -t 60 line <&4
		IFS= read -r -t 60 line <&4
		assert_match "$line" '^  anchor schedule'
		sed '1,/"commit"/d' "$sample" >&3
		exec 3>&-
		cat <&4 >/dev/null
		wait $!
	done
}

test_a_full_disk_is_an_error() {
	local option

	for option in -w -z; do
		"$DUMP" "$option" "$sample" >/dev/full 2>messages && fail 'it succeeded'
		assert_match "$(<messages)" 'No space left on device'
	done
}

test_brief_rows_and_samples() {
	"$DUMP" -w "$data/storm.jsonl" | diff "$data/storm.jsonl" -
}

test_sleeps_disks_and_facts() {
	"$DUMP" "$data/sleeps.jsonl" | diff "$data/sleeps.txt" -
	"$DUMP" -w "$data/sleeps.jsonl" | diff "$data/sleeps.jsonl" -
	"$DUMP" -r -w "$data/sleeps.jsonl" >redacted
	assert_no_match "$(<redacted)" 'postgres|backup|slice|orders|vdb|filer'
	assert_match "$("$DUMP" redacted)" 'fact limit device=65040 value=7 name=io.max text=wbps=4096 cgroup=/cgroup-2$'
	sed 's/"name":"io.max",//' "$data/sleeps.jsonl" >bad
	refused 'entry 3 of facts: it lacks a field' bad
}

test_redaction() {
	"$DUMP" -r -w "$sample" >redacted
	assert_no_match "$(<redacted)" 'address|anchors|0xffff|db-7|5f0c1c9e|worker|server|%1b|slice|service|alice'
	sed -E -e '/^  anchor/d; s/ address=0x[0-9a-f]+//g; s,/home/alice/,,' \
		-e 's/db-7.example/host-1-543210/; s/boot_id=[^ ]*/boot_id=boot-1-543210/' \
		-e 's/ has_command/ hidden=1 redacted=1&/' \
		-e 's/comm=worker/comm=task-1/; s/comm==[^ ]*/comm=task-2/; s/comm=server/comm=task-3/' \
		-e 's,/system.slice,/cgroup-1,; s,/my[^ ]*service,/cgroup-2,' "$data/every-field.txt" >expected
	"$DUMP" redacted | diff expected -
}

tap_main "$@"
