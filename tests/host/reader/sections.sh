#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The functions that holders and wakers are shown in, in captures of real incidents.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

incidents=$(realpath "$(dirname "$0")/../../fixtures/incidents")

test_a_reader_of_smaps_did_not_hold_the_lock_where_it_let_go() {
	cp "$incidents/smaps-agent.data.gz" data
	assert_eq "$(json '.rows[0].caller.function' -o)" seq_read_iter
	assert_eq "$(json '.stalls[0].holder | [.section, .site[0]] | map(.function)' stalls)" \
		'["seq_read_iter","m_stop"]'
}

test_a_wakers_stack_begins_with_its_own_frames() {
	cp "$incidents/journal-noise.data.gz" data
	assert_eq "$(json '[.stalls[].waker | select(.thread.comm // "" | test("^jbd2")) |
		.stack[0].function] | unique' stalls -Y blocked)" '["jbd2_journal_commit_transaction"]'
}

tap_main "$@"
