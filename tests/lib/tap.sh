# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# TAP for shell tests. Define functions named test_*, and end with tap_main "$@".
#
# Each test runs in a subshell under "set -e", in an empty directory of its own,
# between the optional functions setup and teardown. Its output is shown only if
# it fails. Arguments to tap_main choose tests by name.

fail() {
	printf '%s\n' "$@" >&2
	exit 1
}

# assert_eq ACTUAL EXPECTED
assert_eq() {
	[[ $1 == "$2" ]] || fail "line ${BASH_LINENO[0]}: expected:" "$2" "but got:" "$1"
}

# assert_match TEXT REGEX: some line of TEXT matches the extended regex.
assert_match() {
	grep -aqE -- "$2" <<<"$1" || fail "line ${BASH_LINENO[0]}: no match for /$2/ in:" "$1"
}

assert_no_match() {
	! grep -aqE -- "$2" <<<"$1" || fail "line ${BASH_LINENO[0]}: a match for /$2/ in:" "$1"
}

# assert_true EXPRESSION: shell arithmetic.
assert_true() {
	(($1)) || fail "line ${BASH_LINENO[0]}: false: $1"
}

# eventually COMMAND...: tries it until it succeeds, for a minute at the most.
eventually() {
	local deadline=$((SECONDS + 60))

	until "$@"; do
		((SECONDS < deadline)) || { echo "never succeeded: $*" >&2; return 1; }
		sleep 0.05
	done
}

# run COMMAND...: sets $status, $stdout and $stderr.
# shellcheck disable=SC2034
run() {
	status=0
	"$@" >.stdout 2>.stderr || status=$?
	stdout=$(<.stdout) stderr=$(<.stderr)
}

tap_one() {
	set -eE
	trap 'echo "line $LINENO: failed: $BASH_COMMAND" >&2' ERR
	if declare -F teardown >/dev/null; then trap teardown EXIT; fi
	if declare -F setup >/dev/null; then setup; fi
	"$1"
}

tap_main() {
	local tests=("$@") name dir n=0 failed=0 rc

	set +e
	(($#)) || mapfile -t tests < <(compgen -A function test_ | sed 's/^test_//')
	echo "1..${#tests[@]}"
	for name in "${tests[@]}"; do
		n=$((n + 1))
		dir=$(mktemp -d)
		mkdir "$dir/work"
		# Not in a condition, where bash would ignore "set -e".
		(cd "$dir/work" || exit; tap_one "test_$name") >"$dir/log" 2>&1
		rc=$?
		if ((rc)); then
			sed 's/^/# /' "$dir/log"
			echo "not ok $n $name"
			failed=1
		else
			echo "ok $n $name"
		fi
		rm -rf "$dir"
	done
	return "$failed"
}
