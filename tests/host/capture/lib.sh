# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For the tests that read small captures with $DUMP, which is built from dump.c.

capture_tests=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
# shellcheck source-path=SCRIPTDIR source=../../lib/tap.sh
. "$capture_tests/../../lib/tap.sh"

# What run sets.
# shellcheck disable=SC2034
status='' stdout='' stderr=''

# header [MEMBERS]
header() {
	local i bounds=128

	for ((i = 8; i < 38; i++)); do bounds+=,$((1 << i)); done
	echo "{\"record\":\"header\",\"format\":\"lockmod-capture\",\"version\":1,${1:+$1,}\"bucket_bounds\":[$bounds]}"
}

# list NAME ENTRIES
list() {
	echo "{\"record\":\"$1\",\"from\":1,\"list\":[$2]}"
}

end() {
	echo '{"record":"end"}'
}

# refused REGEX ARGUMENT...: dump fails, and its last line of stderr matches.
refused() {
	run "$DUMP" "${@:2}"
	assert_match "${stderr##*$'\n'}" "$1"
	assert_eq "$status" 1
}
