# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# A terminal for the tests of top: a tmux server of their own, in the test's directory.

# What see last saw.
screen=''

tmux_() {
	LC_ALL=C.UTF-8 tmux -S "$PWD/.socket" -f /dev/null "$@"
}

shows() {
	local regex line lines LC_ALL=C.UTF-8

	screen=$(tmux_ capture-pane -p -J)
	mapfile -t lines <<<"$screen"
	# Without grep, since each program that starts is slow in an emulated guest.
	for regex; do
		for line in "${lines[@]}"; do
			[[ ! $line =~ $regex ]] || continue 2
		done
		return 1
	done
}

# see REGEX...: waits for a screen on which each matches some line.
see() {
	eventually shows "$@" || fail "$screen"
}

press() {
	tmux_ send-keys "$@"
}

# launch COMMAND: runs shell code at 80x24, and afterwards says how it left the terminal.
launch() {
	cat >.launch <<-END
		trap : INT QUIT
		ulimit -c 0
		modes=\$(stty -g)
		$1
		status=\$?
		[ "\$(stty -g)" = "\$modes" ] && modes=kept || modes=changed
		echo "status \$status, modes \$modes"
		read -r _
	END
	tmux_ kill-session -t top 2>/dev/null || :
	tmux_ start-server \; set -g exit-empty off \; set -g status off \; \
		new-session -d -s top -x 80 -y 24 -c "$PWD" bash .launch
}

# The reader's process, if the launched command is only that.
reader_pid() {
	pgrep -P "$(tmux_ display -p '#{pane_pid}')"
}

# ended STATUS: and with the terminal as it was.
ended() {
	see 'status [0-9]+, modes'
	assert_match "$screen" "status $1, modes kept"
	assert_eq "$(tmux_ display -p '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}')" '0 1 0'
}

close_terminal() {
	tmux_ kill-server 2>/dev/null || :
}
