#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A real workload's throughput under each tool, and the tools' own time and memory.

# shellcheck source-path=SCRIPTDIR source=../lib/guest.sh
. "$(dirname "$0")/../lib/guest.sh"
set -euo pipefail

rounds=${ROUNDS:-5}
cp "$PERF" /run/bin/perf
cd /run

median() {
	sort -n | awk '{ all[NR] = $1 } END { print all[int((NR + 1) / 2)] }'
}

# throughput NAME [COMMAND...]: adds the storm's rate under COMMAND to the file NAME.
throughput() {
	"${@:2}" sh -c "storm 1.5 pipe >>$1.rates" >/dev/null 2>&1
}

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

# The tools take turns, so that a change in the host's load falls on all of them.
for ((round = 0; round < rounds; round++)); do
	throughput nothing
	throughput perf-b perf lock contention -a -b --
	throughput perf-record perf lock record -a -o /dev/null --
	load
	throughput lockmod
	unload
done
echo "Operations a second on one pipe, the median of $rounds runs"
for tool in nothing lockmod perf-b perf-record; do
	printf '%-12s %8d %4d%%\n' $tool "$(median <$tool.rates)" \
		$(($(median <$tool.rates) * 100 / $(median <nothing.rates)))
done

load
echo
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
