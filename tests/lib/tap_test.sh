#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
# What tap.sh lets pass. $TAP is another copy of it to judge.

here=$(realpath "$(dirname "$0")")
# shellcheck source-path=SCRIPTDIR source=tap.sh
. "$here/tap.sh"

# verdicts RESULT BODY...: a test with each body gives that line of TAP.
verdicts() {
	local body

	for body in "${@:2}"; do
		bash -c '. "$0"; crash() { sh -c "kill -SEGV \$\$"; }
			eval "test_it() { $1; }"; tap_main' "${TAP:-$here/tap.sh}" "$body" >tap || :
		assert_eq "$body: $(tail -n 1 tap)" "$body: $1"
	done
}

test_a_failure_in_a_substitution_fails() {
	verdicts 'not ok 1 it' \
		'assert_no_match "$(sh -c "kill -SEGV \$\$")" x' \
		'assert_no_match "$(false)" x' \
		'assert_no_match "$(no-such-program)" x' \
		'assert_no_match "$(crash | sort)" x' \
		'no() { false; }; assert_no_match "$(no | head -n 1)" x' \
		'assert_no_match "$(<no-such-file)" x' \
		'assert_no_match "$(crash; echo y)" x' \
		'assert_no_match "$(crash)$(echo y)" x' \
		'assert_no_match "$(grep x no-such-file)" x' \
		'assert_eq "$(crash)" "$(crash)"' \
		'assert_match "$(echo x; crash)" x' \
		'local text=$(crash); assert_no_match "$text" x'
}

test_a_failure_under_run_is_not_silence() {
	verdicts 'not ok 1 it' \
		'run crash; assert_true "status != 0"' \
		'run false; assert_no_match "$stdout" x'
}

test_a_bad_regex_fails() {
	verdicts 'not ok 1 it' 'assert_no_match x "("' 'assert_match x "("'
}

test_a_sanitizer_fails_it_wherever_it_reports() {
	local kind

	cc -fsanitize=address,undefined -fno-sanitize-recover=all -w -o faulty -xc - <<-'END'
		#include <stdlib.h>
		int main(int argc, char **argv)
		{
			char *p = malloc(1);

			switch (*argv[1]) {
			case 'a': abort();
			case 'l': for (argc = 9; argc--;) p = malloc(1); return 1;
			case 'o': return 0x7fffffff + argc;
			case 'u': free(p); return *p;
			}
			free(p);
			return 1;
		}
	END
	PATH=$PWD:$PATH
	for kind in abort leak overflow use-after-free; do
		verdicts 'not ok 1 it' "faulty $kind | cat" "run faulty $kind; assert_true status"
	done
	verdicts 'ok 1 it' 'run faulty refusal; assert_eq "$status" 1'
}

test_expected_failures_pass() {
	verdicts 'ok 1 it' \
		'assert_no_match "$(true)" x' \
		'assert_no_match "$(false || :)" x' \
		'assert_eq "$(echo y | grep -c x)" 0' \
		'none() { grep x /dev/null; }; assert_eq "$(none)" ""' \
		'many() { yes; }; assert_eq "$(many | head -n 1)" y' \
		'many() { (trap "" PIPE; yes); }; assert_eq "$(many | head -n 1)" y' \
		'if text=$(false); then fail; fi' \
		'no() { false; }; no & wait $! || :' \
		'run false; run true; assert_no_match "$stdout" x'
}

test_a_skip_gives_its_reason_and_hides_no_failure() {
	verdicts 'ok 1 it # SKIP expected: why' 'skip expected: why; false'
	verdicts 'not ok 1 it' ': "$(crash)"; skip expected: why'
}

tap_main "$@"
