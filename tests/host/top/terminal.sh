#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# However top ends, the terminal is as it was.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

test_signals() {
	local signal

	# ASan would turn the last three into a report of its own.
	export ASAN_OPTIONS=handle_segv=0:handle_sigbus=0:handle_sigfpe=0
	for signal in INT TERM HUP QUIT PIPE USR1 ALRM RTMIN ABRT SEGV BUS FPE; do
		top
		assert_eq "$(tmux_ display -p '#{alternate_on} #{cursor_flag}')" '1 0'
		kill -s "$signal" "$(reader_pid)"
		case $signal in
		INT | TERM) ended 0 ;;
		*) ended $((128 + $(kill -l "$signal"))) ;;
		esac
	done
}

test_ctrl_c() {
	top
	press C-c
	ended 0
}

test_suspend_and_resume() {
	launch "PS1='prompt ' HISTFILE= bash --norc"
	see '^prompt'
	press "${LOCKMOD_READ@Q} top -i data" Enter
	see pipe_read
	press C-z
	see Stopped
	assert_eq "$(tmux_ display -p '#{alternate_on} #{cursor_flag}')" '0 1'
	press fg Enter
	see pipe_read
	press 2
	see mmap_lock
	press q
	see '^prompt *$'
	press exit Enter
	ended 0
}

test_it_ends_with_its_terminal() {
	launch "trap '' HUP; ${LOCKMOD_READ@Q} top -i data; touch ended; exit"
	see pipe_read
	close_terminal
	eventually test -e ended
}

test_damage_is_told_after_the_screen_is_gone() {
	hours | sed '$s/.*/{"record":}/' >data
	top -I 1h
	press Right Right
	ended 1
	assert_match "$screen" '^lockmod-read: data:[0-9]+: damaged JSON'
}

test_refusals() {
	fails 1 'top needs a terminal' top -i data
	fails 2 "unexpected 'true'" top -i data -- true
	fails 2 "memory: '0' is not" top -i data --memory 0
	launch "TERM=dumb ${LOCKMOD_READ@Q} top -i data"
	ended 1
	assert_match "$screen" "cannot draw on a terminal of type 'dumb'"
	launch "${LOCKMOD_READ@Q} top -i absent"
	ended 1
	assert_match "$screen" 'absent: No such file'
}

tap_main "$@"
