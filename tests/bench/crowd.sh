#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# How a load grows with the crowd that is already waiting. It runs under -icount, on one CPU.

# shellcheck source-path=SCRIPTDIR source=../lib/guest.sh
. "$(dirname "$0")/../lib/guest.sh"
set -euo pipefail

# grow N: that many more tasks wait for the mutex. Busybox forks cheaply.
grow() {
	# shellcheck disable=SC2016
	/run/vm/busybox sh -c 'for _ in $(seq "$0"); do echo take mutex >/dev/lockmod_test & done' "$1"
	sleep 5
}

# The first load also reads the files.
load
unload
lmt take mutex hold_us=-1 >/dev/null &
sleep 1

echo 'Milliseconds for a load, by the tasks that wait for one mutex'
waiting=0
for crowd in 0 1250 2500 5000; do
	grow $((crowd - waiting))
	waiting=$crowd
	start=${EPOCHREALTIME/./}
	load
	took=$((${EPOCHREALTIME/./} - start))
	printf '%5d %7d\n' "$(lockmod-read waiters --format json | jq '[.chains[].tasks] | add // 0')" \
		$((took / 1000))
	unload
done
