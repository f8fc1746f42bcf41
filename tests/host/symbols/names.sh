#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# --kallsyms and --vmlinux.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

setup() {
	compile vmlinux "$kernel_id"
	nm -n vmlinux >System.map
	locate vmlinux outer
	capture "$(shown)" "{\"address\":\"$place\"}"
}

# frame_is NAME+OFFSET ARGUMENT...
frame_is() {
	run "$DUMP" "${@:2}" capture
	assert_eq "$status $(sed -nE 's,^    frame ([^/]*).*,\1,p' <<<"$stdout")" "0 $1"
}

# lock_is NAME+OFFSET ADDRESS ARGUMENT...
lock_is() {
	capture "$(shown)" '{}' "$(printf %#x $(($2)))"
	run "$DUMP" "${@:3}" capture
	assert_eq "$status $(sed -nE 's,^    lock.* symbol=([^/]*).*,\1,p' <<<"$stdout")" "0 $1"
}

test_frames_are_named_under_kaslr() {
	local expected

	printf -v expected 'outer+%#x' "$offset"
	frame_is '?+0'
	frame_is "$expected" -v vmlinux
	frame_is "$expected" -k System.map
	frame_is "$expected" -k <(sed '1s/^/\xef\xbb\xbf/; s/$/\r\n/' System.map)
	frame_is "$expected" -k <(sort -k3 System.map; printf '%s\n' $'ffffffffc0000000 t f\t[demo]' '    U g')
	gzip vmlinux
	frame_is "$expected" -v vmlinux.gz
}

test_the_file_replaces_a_name_but_keeps_an_alias() {
	capture "$(shown)" "$(frame "\"address\":\"$place\"")"
	frame_is "$(printf 'renamed+%#x' "$offset")" -k <(sed 's/ outer/ renamed/' System.map)
	frame_is "$(printf 'outer+%#x' "$offset")" -k <(sed '/ outer/{p;s/outer/alias/}' System.map)
}

test_a_last_call_belongs_to_its_function() {
	capture "$(shown)" "$(printf '{"address":"%#x"}' $(($(address outer) + size)))"
	frame_is "$(printf 'outer+%#x' "$size")" -v vmlinux
}

test_modules_keep_their_names() {
	capture "$(shown)" "{\"name\":\"f\",\"offset\":1,\"module\":\"demo\",\"address\":\"$place\"}"
	frame_is f+0x1 -k System.map
	capture "$(shown)" '{"address":"0xffffffffc0000010"}'
	frame_is '?+0' -k <(cat System.map; printf 'ffffffffc0000%s t f\t[later]\n' 000 100)
}

test_static_locks_are_named() {
	local file

	for file in -vvmlinux -kSystem.map; do
		lock_is plain_lock+0 "$(address plain_lock)" "$file"
		lock_is big_struct+0x18 "$(address big_struct) + 24" "$file"
		lock_is '' "$(address _end) + 8" "$file"
		lock_is '' "$(address outer) + 1" "$file"
		lock_is '' 0xffff888100000040 "$file"
	done
	lock_is '' "$(address after_padding) + 8" -v vmlinux
	lock_is '' 0xffff888100000040 -k <(echo '0000000000001000 D per_cpu_thing'; cat System.map)
}

test_hidden_addresses_keep_the_kernels_names() {
	capture "$(hidden)" "$(frame)"
	frame_is "$(printf 'outer+%#x' "$offset")" -k System.map
	assert_match "$stderr" 'addresses are hidden'
}

test_another_kernels_file_is_refused() {
	compile other 1234
	refused "other has build id 1234, but the kernel 9.9-test has $kernel_id" -v other capture
	refused 'is not from the kernel 9.9-test' -k <(sed '/anchor_data/s/^fff/ffe/' System.map) capture
	refused 'fewer than two anchor' -k <(grep -v anchor_data System.map) capture
	capture '' '{}'
	refused 'fewer than two anchor' -v vmlinux capture
}

test_useless_files_are_refused() {
	refused 'every address is zero' -k <(sed -E 's/^[0-9a-f]+/0000000000000000/' System.map) capture
	refused 'only a stub' -k <(echo 'ffffffffffffffff B The real System.map is in the dbg package') capture
	refused ':3: not a line of kallsyms' -k <(sed '3s/^f/x/' System.map) capture
	refused ':1: not a line of kallsyms' -k /dev/zero capture
	refused 'has no kernel symbols' -k /dev/null capture
	refused 'give it with --vmlinux' -k vmlinux capture
	refused 'none: No such file' -k none capture
	refused 'none: No such file' -v none capture
	refused 'not an ELF file' -v System.map capture
	refused 'not a regular file' -v . capture
	strip vmlinux
	refused 'no symbol table' -v vmlinux capture
}

test_exists() {
	assert_eq "$("$DUMP" -v vmlinux -x plain_lock) $("$DUMP" -v vmlinux -x plain_loc)" 'yes no'
	assert_eq "$("$DUMP" -k System.map -x outer) $("$DUMP" -k System.map -x schedule)" 'yes no'
	assert_eq "$("$DUMP" -k <(printf '0000000000000000 t f\t[demo]\n') -x f)" yes
}

tap_main "$@"
