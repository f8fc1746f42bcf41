#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The rates of real storms under each tool. It runs on the host's clock, since under -icount
# the CPUs take turns and hardly contend.

# shellcheck source-path=SCRIPTDIR source=../lib/guest.sh
. "$(dirname "$0")/../lib/guest.sh"
# shellcheck source=median.sh
. "$(dirname "$0")/median.sh"
set -euo pipefail

rounds=${ROUNDS:-9}
fights=(pipe directory mmap)
cp "$PERF" /run/bin/perf
cd /run

# rates TOOL [COMMAND...]: adds each storm's rate under COMMAND to the file TOOL.FIGHT.
rates() {
	"${@:2}" sh -c "for fight in ${fights[*]}; do storm 0.6 \$fight >>$1.\$fight; done" \
		>/dev/null 2>&1
}

# The tools take turns, so that a change in the host's load falls on all of them.
for ((round = 0; round < rounds; round++)); do
	rates nothing
	load
	rates lockmod
	unload
	rates perf-b perf lock contention -a -b --
done

echo "Operations a second, the median of $rounds rounds, which took $SECONDS s"
for fight in "${fights[@]}"; do
	alone=$(median <"nothing.$fight")
	for tool in nothing lockmod perf-b; do
		rate=$(median <"$tool.$fight")
		printf '%-10s %-8s %8d %4d%%\n' "$fight" $tool "$rate" $((rate * 100 / alone))
	done
done
