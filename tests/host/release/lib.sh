# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For the host's tests against the release.

here=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
# shellcheck source-path=SCRIPTDIR source=../reader/lib.sh
. "$here/../reader/lib.sh"
# shellcheck disable=SC2034
fixtures=$here/../../fixtures/1.0.0

# Sets $released to the released reader, or skips the test.
need_history() {
	local code=0

	# shellcheck disable=SC2034
	released=$("$here/build" reader) || code=$?
	((code != 77)) || skip 'expected: no git history to build the release from'
	assert_eq "$code" 0
}
