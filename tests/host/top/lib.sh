# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For the tests that replay captures in top.

# shellcheck source-path=SCRIPTDIR source=../reader/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../reader/lib.sh"
# shellcheck source-path=SCRIPTDIR source=tmux.sh
. "$(dirname "${BASH_SOURCE[0]}")/tmux.sh"

# top [OPTION...]: replays "data".
top() {
	launch "${LOCKMOD_READ@Q} top -i data ${*@Q}"
	see '^lockmod top'
}

# The sanitizers report through the exit status.
quit() {
	press q
	ended 0
}

# Three hours, for -I 1h: the replay then moves only when a key says so. The count of
# pipe_read per second is the number of the hour, and do_mmap overtakes it in the second.
hours() {
	local hour=3600000 i

	begin
	for i in 1 2 3; do
		window $((i * hour)) $(((i + 1) * hour)) \
			"full time=$((i * 3600 * ms)) count=$((i * 3600))" \
			"full $in_mmap cpu=2 reason=readers time=$((i * i * i * 1800 * ms))"
	done
	end
}

teardown() {
	close_terminal
}
