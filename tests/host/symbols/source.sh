#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# --source: files, lines and inlined functions.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

module_id=bb11223344556677889900112233445566778899
in_module="\"module\":\"my_demo\",\"build_id\":\"$module_id\""

setup() {
	compile vmlinux "$kernel_id"
	locate vmlinux outer
	capture "$(hidden)" "$(frame)"
}

# at COMMENT...: the lines that have those comments, as dump prints them.
at() {
	local comment

	for comment; do
		echo "(${comment%% *} $(cd "$symbol_tests" && grep -nF "/* $comment */" kernel.c twin.c | cut -d: -f1,2))"
	done | xargs
}

# lines_are EXPECTED ARGUMENT...
lines_are() {
	run "$DUMP" -s "${@:2}" capture
	assert_eq "$status $(sed -nE 's/^    frame [^(]*//p' <<<"$stdout" | xargs)" "0 $1"
}

test_inlined_functions_without_addresses() {
	lines_are "$(at innermost middle outer)" -v vmlinux
	assert_eq "$stderr" ''
}

test_other_kinds_of_dwarf() {
	local build compiler flags

	for build in 'cc -gdwarf-4' 'cc -gdwarf-5 -gz' 'clang -gdwarf-5'; do
		read -r compiler flags <<<"$build"
		read -ra flags <<<"$flags"
		compile vmlinux "$kernel_id" "${flags[@]}"
		compile my_demo.ko "$module_id" "${flags[@]}"
		capture "$(hidden)" "$(locate vmlinux outer; frame),$(locate my_demo.ko elsewhere; frame "$in_module")"
		lines_are "$(at innermost middle outer elsewhere)" -d .
	done
}

# The linker leaves addresses in a module's sections if its script does not ask for 0.
test_sections_of_a_module_with_addresses() {
	local moves

	compile plain.ko "$module_id"
	capture "$(hidden)" "$(locate plain.ko outer; frame "$in_module"),$(locate plain.ko elsewhere; frame "$in_module")"
	for moves in '*=0x40' '.text.*=0x40' '.note*=0x40'; do
		objcopy --change-section-vma "$moves" plain.ko my_demo.ko 2>/dev/null
		lines_are "$(at innermost middle outer elsewhere)" -d .
	done
}

# As with CONFIG_DEBUG_INFO_SPLIT. Without its functions, a line would go to the wrong one.
test_split_dwarf() {
	local version

	for version in 4 5; do
		compile vmlinux "$kernel_id" "-gdwarf-$version" -gsplit-dwarf -dumpdir "$PWD/"
		lines_are "$(at innermost middle outer)" -v vmlinux
		rm ./*.dwo
		lines_are '' -v vmlinux
	done
}

# As when dwz has moved the strings to a file that is missing.
test_inlined_functions_without_names_get_no_line() {
	objcopy -R .debug_str vmlinux
	lines_are '' -v vmlinux
}

test_lines_are_saved_in_a_capture() {
	"$DUMP" -s -v vmlinux -w capture >saved
	rm vmlinux
	mv saved capture
	lines_are "$(at innermost middle outer)"
	assert_eq "$stderr" ''
}

test_namesakes_go_by_size() {
	capture "$(hidden)" "$(locate vmlinux differs 1; frame),$(locate vmlinux differs 2; frame)"
	lines_are "$(at 'differs in kernel.c' 'differs in twin.c')" -v vmlinux
}

test_twins_need_an_address() {
	locate vmlinux same 2
	capture "$(hidden)" "$(frame)"
	lines_are '' -v vmlinux
	capture "$(shown)" "$(frame "\"address\":\"$place\"")"
	lines_are "$(at 'same in twin.c')" -d .
}

test_the_kernels_size_includes_padding() {
	compile vmlinux "$kernel_id" -falign-functions=256
	locate vmlinux outer
	capture "$(hidden)" "$(size=256 frame)"
	lines_are "$(at innermost middle outer)" -v vmlinux
}

test_a_frame_that_does_not_fit_gets_no_line() {
	capture "$(hidden)" "$(size=1 frame),$(size=5000 frame),$(offset=5000 frame),$(name=plain_lock frame),{}"
	lines_are '' -v vmlinux
}

test_a_file_is_found_by_build_id() {
	compile debug/a/vmlinux 1234
	compile debug/z/vmlinux 5678
	mkdir -p debug/m "ids/.build-id/${kernel_id::2}"
	cp vmlinux debug/m/vmlinux-9.9-test
	objcopy --only-keep-debug vmlinux "ids/.build-id/${kernel_id::2}/${kernel_id:2}.debug"
	lines_are "$(at innermost middle outer)" -d debug
	lines_are "$(at innermost middle outer)" -d debug/a -d ids
	refused 'none: No such file' -s -d none capture
}

test_modules_plain_and_compressed() {
	local packer

	compile my_demo.ko "$module_id"
	capture "$(hidden)" "$(locate my_demo.ko outer; frame "$in_module"),$(locate my_demo.ko elsewhere; frame "$in_module")"
	for packer in cat: xz:.xz zstd:.zst gzip:.gz; do
		mkdir -p "${packer%:*}/kernel"
		"${packer%:*}" <my_demo.ko >"${packer%:*}/kernel/my-demo.ko${packer#*:}"
		lines_are "$(at innermost middle outer elsewhere)" -d "${packer%:*}"

		truncate -s -20 "${packer%:*}"/kernel/*
		lines_are '' -d "${packer%:*}"
		[[ $packer == cat: ]] || assert_match "$stderr" 'cannot decompress it: it is damaged'
	done
}

test_what_is_missing_is_said_once() {
	compile debug/my_demo.ko 1234
	strip -g -o debug/vmlinux vmlinux
	capture "$(hidden)" "$(frame),$(offset=1 frame),$(frame "$in_module"),$(offset=1 frame "$in_module"),$(frame '"module":"old"')"
	lines_are '' -d debug
	assert_match "$stderr" "for vmlinux: .*$kernel_id; debug/vmlinux is stripped"
	assert_match "$stderr" "for my_demo: .*$module_id; debug/my_demo.ko is from another build"
	assert_match "$stderr" 'for old: the capture does not have its build id'
	assert_match "$stderr" 'linux-image-9.9-test-dbg'
	assert_eq "$(wc -l <<<"$stderr")" 4
}

test_a_file_that_cannot_be_checked_is_not_used() {
	capture '"hidden":true' "$(frame)"
	lines_are '' -v vmlinux
}

tap_main "$@"
