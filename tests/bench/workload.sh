#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# How real storms are unwound, and the tools' own time and memory.

# shellcheck source-path=SCRIPTDIR source=../lib/guest.sh
. "$(dirname "$0")/../lib/guest.sh"
# shellcheck source=median.sh
. "$(dirname "$0")/median.sh"
set -euo pipefail

rounds=${ROUNDS:-3}
cp "$PERF" /run/bin/perf
cd /run

# footprint COMMAND...: the median milliseconds and peak KiB.
footprint() {
	local i start

	for ((i = 0; i < rounds; i++)); do
		start=$EPOCHREALTIME
		command time -f %M -o peak "$@" >/dev/null 2>&1
		echo "$(((${EPOCHREALTIME/./} - ${start/./}) / 1000)) $(<peak)"
	done >footprints
	echo "$(median <footprints) $(cut -d' ' -f2 footprints | median)"
}

echo 'Unwinds that the cache served on each storm, from a cold start'
for fight in pipe directory mmap; do
	unload
	load
	storm 3 $fight >/dev/null
	lockmod-read --format json | jq -r --arg fight $fight '.counters |
		"\($fight): \(1000 - (1000 * .slow_unwinds / .unwinds | ceil) | . / 10)% of \(.unwinds)"'
done

echo
echo 'Collecting around "true": milliseconds, and peak KiB'
read -r our_ms our_kib < <(footprint lockmod-read -a -- true)
read -r their_ms their_kib < <(footprint perf lock contention -a -b -- true)
printf '%-12s %8d %8d\n' lockmod-read "$our_ms" "$our_kib" perf-b "$their_ms" "$their_kib"
echo "$((their_ms / our_ms)) times faster, in $((our_kib * 100 / their_kib))% of the memory"

echo
echo "Kernel memory on $(nproc) CPUs: $(</sys/module/lockmod/parameters/memory_kb) KiB," \
	"and $(($(</sys/module/lockmod/coresize) / 1024)) KiB of code and static data"
