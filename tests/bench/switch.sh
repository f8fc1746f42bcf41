#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the probes on the scheduler add to a context switch. It runs under -icount, on one CPU.

# shellcheck source-path=SCRIPTDIR source=../lib/guest.sh
. "$(dirname "$0")/../lib/guest.sh"
set -euo pipefail

# The instructions for a byte to go to another process and back: two wake-ups and two switches.
round_trip() {
	"$PERF" bench sched pipe -l 20000 | awk '/usecs\/op/ { printf "%.0f\n", $1 * 1000 }'
}

# with LABEL PARAMETER...
with() {
	load "${@:2}"
	awk -v label="$1" -v alone="$alone" \
		'{ printf "%-17s %7d %+6.1f%%\n", label, $1, 100 * $1 / alone - 100 }' < <(round_trip)
	unload
}

echo 'Instructions for a round trip through two pipes'
alone=$(round_trip)
printf '%-17s %7d\n' nothing "$alone"
with wake_probe sleep_probe=0 tick_probe=0
with everything
