#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The releases' captures and spools in today's reader.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

# lacks OLD NEW: of two files that "figures" wrote.
lacks() {
	[[ -s $1 ]] || fail "no figures in $1"
	jq -nr -L "$here" --slurpfile old "$1" --slurpfile new "$2" \
		'include "figures"; $new | add | lacks($old | add; "")'
}

# same_figures RELEASE
same_figures() {
	local capture

	for capture in "$fixtures/$1"/*; do
		"$here/figures" "$LOCKMOD_READ" "$1" "$capture" >new
		assert_eq "$(lacks "$here/expected/$1/$(basename "$capture" .data.gz).jsonl" new)" ''
	done
}

test_figures_of_1_0_0_stay() {
	same_figures 1.0.0
}

test_figures_of_1_1_0_stay() {
	same_figures 1.1.0
}

test_a_change_is_noticed_and_an_addition_is_not() {
	echo '{"q": [{"a": 1, "b": null, "c": [1]}]}' >old
	echo '{"q": [{"a": 1, "b": null, "c": [1], "d": 2}]}' >added
	echo '{"q": [{"a": 2, "c": [1, 1]}]}' >changed
	assert_eq "$(lacks old added)" ''
	assert_eq "$(lacks old changed | cut -d ' ' -f 1 | paste -s)" $'/q/0/a\t/q/0/b\t/q/0/c'
}

# census CAPTURE: how many entries each list has, counted without the reader.
census() {
	find "$1" -type f -exec zcat -f {} + | jq -cn '
		reduce (inputs | select(.record | IN("rows", "waits", "stalls", "callers", "suspects",
			"blocked", "sleeps"))) as $line ({}; .[$line.record] += ($line.list | length)) |
		to_entries | sort_by(.key) | from_entries'
}

test_record_keeps_them_whole() {
	local capture

	for capture in "$fixtures"/1.*/*; do
		assert_eq "$(read_ record -q -i "$capture" -o copy 2>&1)" ''
		assert_eq "$(census copy)" "$(census "$capture")"
		[[ ! -d $capture ]] || continue
		"$DUMP" "$capture" >before
		"$DUMP" copy >after
		diff before after
	done
}

test_those_of_1_1_0_have_what_it_added() {
	local capture

	for capture in "$fixtures"/1.1.0/*; do
		assert_match "$(census "$capture")" '"blocked":.*"sleeps":.*"suspects":'
		assert_match "$(read_ -i "$capture" -q -x, --by evidence)" ', release$'
	done
}

test_a_spool_of_1_1_0_is_continued() {
	local before

	cp -R "$fixtures/1.1.0/spool" .
	before=$(read_ -i spool -q -x,)
	read_ record -q -i "$fixtures/1.1.0/spool" --spool spool
	assert_eq "$(read_ -i spool -q -x,)" "$before"
}

tap_main "$@"
