#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The release's captures in today's reader, and today's in the release's.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

# lacks OLD NEW: of two files that "figures" wrote.
lacks() {
	[[ -s $1 ]] || fail "no figures in $1"
	jq -nr -L "$here" --slurpfile old "$1" --slurpfile new "$2" \
		'include "figures"; $new | add | lacks($old | add; "")'
}

test_figures_are_the_expected_ones() {
	local capture

	for capture in "$fixtures"/*.data.gz; do
		"$here/figures" "$LOCKMOD_READ" "$capture" >new
		assert_eq "$(lacks "$here/expected/$(basename "$capture" .data.gz).jsonl" new)" ''
	done
}

test_a_change_is_noticed_and_an_addition_is_not() {
	echo '{"q": [{"a": 1, "b": null, "c": [1]}]}' >old
	echo '{"q": [{"a": 1, "b": null, "c": [1], "d": 2}]}' >added
	echo '{"q": [{"a": 2, "c": [1, 1]}]}' >changed
	assert_eq "$(lacks old added)" ''
	assert_eq "$(lacks old changed | cut -d ' ' -f 1 | paste -s)" $'/q/0/a\t/q/0/b\t/q/0/c'
}

test_record_keeps_them_whole() {
	local capture

	for capture in "$fixtures"/*.data.gz; do
		read_ record -q -i "$capture" -o copy
		"$DUMP" "$capture" >before
		"$DUMP" copy >after
		assert_match "$(<before)" 'wait|stall'
		diff before after
	done
}

tap_main "$@"
