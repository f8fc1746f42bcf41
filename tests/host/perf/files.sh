#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The forms that a recording comes in, where its names come from, and damage.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

by_thread='1 30000 10 writer;1 600 12 writer;1 300 11 reader'
by_caller='1 30000 mutex pipe_write+0x20;1 600 spinlock 0xffffffffba000020;1 300 spinlock pipe_read+0x20'

# refused REGEX [OPTION...]
refused() {
	run "$LOCKMOD_READ" -i data "${@:2}"
	assert_match "$status $stdout$stderr" "^1 lockmod-read: data: .*$1"
}

# poke OFFSET BYTES
poke() {
	printf '%b' "$2" | dd of=data bs=1 seek="$1" conv=notrunc status=none
}

# offset_of TEXT
offset_of() {
	grep -abo -m 1 -F "$1" data | sed -n '1s/:.*//p'
}

test_every_form_gives_the_same() {
	local form expected

	for form in file pipe zstd 'pipe zstd' 'pipe zstd2' shifted; do
		# shellcheck disable=SC2086
		recording $form <"$sample"
		assert_eq "$(rows -t)" "$by_thread"
		: "${expected:=$("$LOCKMOD_READ" -i data --kallsyms kallsyms)}"
		assert_eq "$("$LOCKMOD_READ" -i <(cat data) --kallsyms kallsyms)" "$expected"
		assert_eq "$(dd bs=3 status=none <data | "$LOCKMOD_READ" -i - --kallsyms kallsyms --since 1h)" \
			"$expected"
	done
	assert_match "$expected" '^Covers 2.00 s from 2023-11-14 22:13:20.000 UTC on db1'
}

test_a_pipe_is_reported_as_it_comes() {
	local fd

	recording pipe <"$sample"
	mkfifo fifo
	"$LOCKMOD_READ" -i fifo -I 1s -t >out &
	exec {fd}>fifo
	cat data >&"$fd"
	eventually grep -q writer out
	exec {fd}>&-
	wait $!
}

test_redacted_lock_ids_do_not_follow_from_the_recording() {
	local copy

	recording <"$sample"
	for copy in a b; do
		"$LOCKMOD_READ" record -q -i data --redact -o $copy
		"$LOCKMOD_READ" -i $copy -l --format json | jq -r '.rows[].lock.id' >$copy.ids
	done
	assert_eq "$(sort -u a.ids b.ids | wc -l)" $((2 * $("$LOCKMOD_READ" -i data -lq -x, | wc -l)))
}

test_record_diff_and_the_formats() {
	local format

	recording <"$sample"
	"$LOCKMOD_READ" record -i data --kallsyms kallsyms -o capture
	for format in text json folded html prometheus; do
		assert_eq "$("$LOCKMOD_READ" -i capture --format $format)" \
			"$("$LOCKMOD_READ" -i data --kallsyms kallsyms --format $format)"
	done
	assert_eq "$(rows -t -i capture)" "$by_thread"
	"$LOCKMOD_READ" record -i data --redact -o redacted
	assert_no_match "$(<redacted)" 'ffff|1844[0-9]{16}|db1'
	mv data old
	sed 's/^end 31000/end 61000/' "$sample" | recording pipe
	assert_match "$("$LOCKMOD_READ" diff old data --kallsyms kallsyms)" '\+100.0% +mutex +pipe_write'
}

test_a_directory() {
	recording <"$sample"
	mkdir perf.data
	cp data perf.data
	assert_match "$("$LOCKMOD_READ" -t -i perf.data)" writer
}

test_names_from_another_boot() {
	recording <"$sample"
	printf 'ffffffffba000000 t crypt_map\t[dm_crypt]\nffffffffba000100 t crypt_end\t[dm_crypt]\n' >>kallsyms
	assert_eq "$(rows --kallsyms kallsyms)" "$by_caller"
	assert_match "$(rows -l --kallsyms kallsyms)" '^1 30000 ffffffff9a008008 rtnl_mutex\+0x8 mutex'
	sed -i s/^ffffffff81/ffffffff9a/ kallsyms
	assert_match "$(rows --kallsyms kallsyms)" '1 600 spinlock crypt_map\+0x20'
	sed -i s/^ffffffffba000000/ffffffffb9fff000/ kallsyms
	assert_eq "$(rows --kallsyms kallsyms)" "$by_caller"
}

test_names_from_the_cache() {
	local dir=cache/.build-id/ab/ababababababababababababababababababab

	recording <"$sample"
	assert_match "$(rows)" '^1 30000 mutex 0xffffffff9a001010;'
	assert_match "$(<notes)" 'shown as addresses; give --kallsyms'
	mkdir -p $dir
	cp kallsyms $dir
	assert_eq "$(rows)" "$by_caller"
	assert_no_match "$(<notes)" addresses
}

test_names_from_vmlinux() {
	local address type name

	recording <"$sample"
	while read -r address type name; do
		[[ $type != [Tt] ]] || echo ".org 0x${address: -4}; $name: .byte 0"
	done <kallsyms >kernel.s
	cc -nostdlib -static -Wl,-e0,--build-id=0x"$(printf 'ab%.0s' {1..20})" -o vmlinux kernel.s
	assert_eq "$(rows --vmlinux vmlinux)" "$by_caller"
}

test_another_kernels_symbols_are_refused() {
	recording <"$sample"
	sed s/81010000/81010040/ kallsyms >longer
	refused 'longer cannot be matched' --kallsyms longer
	sed 's/81001\(.\)00 /81003\100 /' kallsyms >moved
	refused 'moved cannot be matched' --kallsyms moved
	refused 'has build id .* but the recorded kernel has abab' --vmlinux "$LOCKMOD_READ"
}

test_other_recordings_are_named() {
	recording <"$sample"
	poke 0 2ELIFREP
	refused 'other byte order'
	recording <"$sample"
	poke "$(offset_of contention_end)" x
	refused 'lacks lock:contention_end'
	poke "$(offset_of contention_begin)" x
	refused 'no lock contention events'
	recording <"$sample"
	poke $((488 + 16)) '\x64'
	refused 'only a sample of the lock events'
	recording <<<'comm 5 0 10 quiet'
	assert_eq "$(rows)" ''
	assert_match "$(<notes)" 'no lock events: no wait was traced'
}

test_damage_is_named() {
	local at

	recording pipe <"$sample"
	cp data good
	at=$(($(offset_of writer) - 16))
	poke $((at + 6)) '\0\0'
	refused "damaged at byte $at: a record is shorter than its header"
	cp good data
	poke $(($(offset_of header_page) + 12)) '\xff\xff\xff\xff\xff\xff\xff\xff'
	refused 'a size in the tracing data'
	cp good data
	poke "$(offset_of lock_addr)" '('
	refused 'format of a lock event'
	cp good data
	poke $(($(offset_of 'size:8') + 5)) 3
	refused 'format of a lock event'
	cp good data
	poke $(($(offset_of 'offset:16') + 7)) 9
	refused 'too short for what it holds'
	recording zstd <"$sample"
	poke $(($(offset_of dm-crypt) + 99)) xxxx
	refused 'compressed data at byte [0-9]+ is damaged'
	recording <"$sample"
	poke 32 '\xff\xff\xff\xff\xff\xff\xff\x7f'
	refused 'damaged in its list of events'
}

test_a_cut_file_gives_what_it_holds() {
	local form

	for form in file pipe; do
		recording $form <"$sample"
		if [[ $form == file ]]; then
			truncate -s $(($(offset_of tracing0.6) - 100)) data
		else
			truncate -s -20 data
		fi
		assert_eq "$(rows -t)" "$by_thread"
		assert_match "$(<notes)" 'the recording is cut short'
	done
}

test_a_killed_perf_leaves_a_file_that_is_read() {
	local form

	for form in file shifted; do
		recording $form <"$sample"
		poke 48 '\0\0\0\0'
		truncate -s $(($(offset_of tracing0.6) - 83)) data
		assert_eq "$(rows -t)" "$by_thread"
		assert_match "$(<notes)" 'told by their contents'
	done
}

test_off_cpu_samples_change_nothing() {
	local form expected

	for form in file pipe; do
		recording $form <"$sample"
		expected=$("$LOCKMOD_READ" -i data --kallsyms kallsyms)
		echo 'off-cpu 0; off-cpu 1' | cat "$sample" - | recording $form
		assert_eq "$("$LOCKMOD_READ" -i <(cat data) --kallsyms kallsyms)" "$expected"
	done
}

# A distribution may add a field of any kind to the header that all events share.
test_fields_that_are_not_used_do_not_matter() {
	recording <"$sample"
	poke "$(offset_of 'unsigned char common_flags')" 'u8 Extra[2], '
	assert_eq "$(rows -t)" "$by_thread"
}

test_a_cut_invents_no_stall() {
	recording pipe <<-END
		begin 1000 0 10 8 4; end 90000 0 10 8 0; begin 91000 0 10 8 4; end 91005 0 10 8 0
		end 1010 1 10 8 0; begin 89990 1 10 8 4
	END
	assert_eq "$(rows -t)" '3 25 10 :10'
	truncate -s -150 data
	assert_eq "$(rows -t)" '1 5 10 :10'
}

test_every_cut_says_so() {
	local size

	recording <"$sample"
	mv data whole
	for ((size = 8; size < $(stat -c %s whole); size += 97)); do
		head -c $size whole >data
		run "$LOCKMOD_READ" -i data
		assert_match "$stderr" 'cut short'
	done
}

tap_main "$@"
