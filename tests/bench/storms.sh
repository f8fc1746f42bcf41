#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: storms.sh [pipe] [directory] [mmap] [perf]
#
# The rates of real storms under lockmod, and of all three under $PERF. It runs on the host's
# clock, since under -icount the CPUs take turns and hardly contend.

# shellcheck source-path=SCRIPTDIR source=../lib/guest.sh
. "$(dirname "$0")/../lib/guest.sh"
# shellcheck source=median.sh
. "$(dirname "$0")/median.sh"
set -euo pipefail

fights=(pipe directory mmap)

# rates TOOL [COMMAND...]: adds each storm's rate under COMMAND to the file TOOL.FIGHT.
rates() {
	"${@:2}" sh -c "for fight in ${fights[*]}; do storm 0.6 \$fight >>/run/$1.\$fight; done" \
		>/dev/null 2>&1
}

# It takes perf many seconds to start, so it gets few rounds.
under_perf() {
	local fight

	cp "$PERF" /run/bin/perf
	for _ in {1..9}; do
		rates nothing
		rates perf perf lock contention -a -b --
	done
	echo 'The rate kept under "perf lock contention -b", as the median of 9 rounds'
	for fight in "${fights[@]}"; do
		printf '%-10s %4d%%\n' "$fight" \
			"$(paste /run/{perf,nothing}."$fight" | awk '{ printf "%.0f\n", 100 * $1 / $2 }' | median)"
	done
}

fake_modprobe
(($#)) || set -- "${fights[@]}" perf
for word; do
	if [[ $word == perf ]]; then
		under_perf
	else
		echo "The $word storm, whose score is operations a second"
		# The first run lets QEMU translate the code of a module that has just been loaded.
		lockmod-read overhead --rounds "${ROUNDS:-45}" --score -- \
			sh -c "storm 0.2 $word; storm 0.6 $word"
		echo
	fi
done
