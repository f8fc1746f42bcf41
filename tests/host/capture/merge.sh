#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Several captures as one.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

# capture FILE HOST/INSTANCE BATCH...
# A batch is a window, FIRST-LAST@WALL, or a snapshot with stalls, SERIAL,...@WALL.
capture() {
	local batch serials

	{
		header "\"host\":\"${2%/*}\",\"instance\":${2#*/}"
		for batch in "${@:3}"; do
			if [[ $batch =~ (.*)-(.*)@(.*) ]]; then
				printf '{"record":"window","first":%d,"last":%d,"wall":%d,"end":%d}\n' \
					"${BASH_REMATCH[@]:1}" "${batch#*@}"
				list rows '"lock mutex 0 0 0 0 0 no_owner 0 0 5"'
				echo '{"record":"commit","rows":1}'
				continue
			fi
			IFS=, read -ra serials <<<"${batch%@*}"
			echo "{\"record\":\"snapshot\",\"wall\":${batch#*@}}"
			list threads '"1 1"'
			list processes '"1 1"'
			list stalls "$(printf '{"thread":1,"process":1,"serial":%d}\n' "${serials[@]}" | paste -sd,)"
			echo "{\"record\":\"commit\",\"threads\":1,\"processes\":1,\"stalls\":${#serials[@]}}"
		done
		end
	} >"$1"
}

# merges_to EXPECTED FILE...: the hosts, windows and stalls, in order.
merges_to() {
	run "$DUMP" "${@:2}"
	assert_eq "$status $(sed -nE 's/^(origin host=|window |  stall serial=)([^ ]*).*/\2/p' <<<"$stdout" | xargs)" "0 $1"
}

test_hosts_interleave_by_wall_time() {
	capture a a/1 1-1@10 2-2@30 1@50
	capture b b/1 1-1@20 2-2@21 1@60
	capture none c/1
	merges_to 'a 1-1 b 1-1 2-2 a 2-2 1 b 1' b none a
	assert_eq "$stderr" ''
}

test_a_reload_starts_again() {
	capture a a/1 1-1@10
	capture b a/2 1-1@20
	merges_to 'a 1-1 a 1-1' a b
}

test_an_overlap_counts_once() {
	capture a a/1 1-1@10 2-2@20 0-0@25 3-3@30 5,1,3@31
	capture b a/1 2-2@20 0-0@25 3-3@30 4-4@40 3,2,4,5,6@41
	merges_to 'a 1-1 2-2 0-0 3-3 5 1 3 4-4 2 4 6' a b
	assert_match "$stderr" 'overlap: 3 windows and 2 stalls came twice'
}

test_a_concatenated_overlap_counts_once() {
	capture a a/1 1-1@10 2-2@20
	capture b a/1 2-2@20 3-3@30
	merges_to 'a 1-1 2-2 3-3' <(cat a b)
}

test_an_aged_window_replaces_its_parts() {
	capture a a/1 3-3@30 4-4@40
	capture b a/1 1-8@80 9-9@90
	merges_to 'a 1-8 9-9' a b
	merges_to 'a 1-8 9-9' b a
	assert_no_match "$stderr" warning
}

test_a_partial_overlap_is_left_out_with_a_warning() {
	capture a a/1 1-4@40
	capture b a/1 3-6@60 7-7@70
	merges_to 'a 1-4 7-7' a b
	assert_match "$stderr" 'warning: left out 1 window '
}

test_an_error_names_its_file() {
	capture a a/1 1-1@10 2-2@20
	sed '5s/.*/?/' a >b
	refused ' b:5: damaged' a b
}

tap_main "$@"
