# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# TAP for shell tests. Define functions named test_*, and end with tap_main "$@".
#
# Each test runs in a subshell under "set -e", in an empty directory of its own,
# between the optional functions setup and teardown. Its output is shown only if
# it fails. Arguments to tap_main choose tests by name.
#
# No assertion may pass on the silence of a command that died. So a test also fails if
# a sanitizer reports, or a command fails inside $(...), where "set -e" does not reach.
# Write "|| :" after one that may fail. grep may find nothing, and a pipe may close early.

fail() {
	printf '%s\n' "$@" >&2
	exit 1
}

# skip REASON: ends the test. tests/run accepts only a reason that begins with "expected".
skip() {
	echo "$*" >"$tap_dir/skip"
	exit 0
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
	local found=0

	[[ $1 || ! ${tap_silent:-} ]] || fail "line ${BASH_LINENO[0]}: nothing to search: $tap_silent"
	grep -aqE -- "$2" <<<"$1" || found=$?
	((found == 1)) || fail "line ${BASH_LINENO[0]}: a match for /$2/, or a bad regex, in:" "$1"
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
	stdout=$(<.stdout) stderr=$(<.stderr) tap_silent=
	((status == 0)) || [[ $stdout ]] || tap_silent="$* failed: $stderr"
	if ((status > 128)) && [[ $(kill -l "$status" 2>&1 || :) == @(ABRT|BUS|FPE|ILL|SEGV) ]]; then
		echo "crashed with status $status: $*" >>"$tap_dir/fault"
	fi
}

# tap_error STATUS LINE COMMAND
tap_error() {
	local message="line $2: failed with status $1: $3"

	if [[ $- == *e* ]]; then
		echo "$message" >&2
	elif [[ $1 == 1 && $3 == ?(LC_ALL=C |git |p|z)'grep '* ]]; then
		return 0
	elif [[ $1 == @(1|141) && -p /dev/stdout ]] && read -rt 0 <&1; then
		# The writing end of a pipe polls as readable once its reader has gone.
		return 0
	else
		echo "$message" >>"$tap_dir/fault"
	fi
}

tap_one() {
	# A sanitizer exits with 1, like a refusal, so only its log tells them apart. Beside
	# ASan, gcc's UBSan writes no log, but ASan does when UBSan aborts.
	export ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}handle_abort=1:handle_sigill=1:log_path=$tap_dir/fault
	export UBSAN_OPTIONS=${UBSAN_OPTIONS:+$UBSAN_OPTIONS:}abort_on_error=1:log_path=$tap_dir/fault
	# tap_error knows a command substitution by its lack of -e.
	shopt -u inherit_errexit
	set -eE
	trap 'tap_error $? $LINENO "$BASH_COMMAND"' ERR
	if declare -F teardown >/dev/null; then trap teardown EXIT; fi
	if declare -F setup >/dev/null; then setup; fi
	"$1"
}

tap_main() {
	local tests=("$@") name tap_dir fault n=0 failed=0 rc

	set +e
	(($#)) || mapfile -t tests < <(compgen -A function test_ | sed 's/^test_//')
	echo "1..${#tests[@]}"
	for name in "${tests[@]}"; do
		n=$((n + 1))
		tap_dir=$(mktemp -d)
		mkdir "$tap_dir/work"
		# Not in a condition, where bash would ignore "set -e".
		(cd "$tap_dir/work" || exit; tap_one "test_$name") >"$tap_dir/log" 2>&1
		rc=$?
		for fault in "$tap_dir"/fault*; do
			[[ -s $fault ]] || continue
			cat "$fault" >>"$tap_dir/log"
			rc=1
		done
		if ((rc)); then
			sed 's/^/# /' "$tap_dir/log"
			echo "not ok $n $name"
			failed=1
		elif [[ -e $tap_dir/skip ]]; then
			echo "ok $n $name # SKIP $(<"$tap_dir/skip")"
		else
			echo "ok $n $name"
		fi
		rm -rf "$tap_dir"
	done
	return "$failed"
}
