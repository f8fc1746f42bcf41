#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Costs in instructions. It runs under -icount, where a nanosecond is an instruction.
# Without $PERF, it measures only lockmod's events.

# shellcheck source-path=SCRIPTDIR source=../lib/guest.sh
. "$(dirname "$0")/../lib/guest.sh"
set -euo pipefail

parameters=/sys/module/lockmod_cost/parameters
kinds=(spinlock mutex held_mutex rwsem mmap_lock)

# events NAME [COMMAND...]: a line of "NAME KIND BEGIN END" for each kind, under COMMAND.
events() {
	local kind

	"${@:2}" sh -c "cd $parameters && cat ${kinds[*]} >/run/events" >/dev/null 2>&1
	for kind in "${kinds[@]}"; do
		read -r begin end _
		echo "$1 $kind ${begin#*=} ${end#*=}"
	done </run/events
}

drain_instructions() {
	cut -d' ' -f1 "/proc/$(pgrep -x lockmod)/schedstat"
}

# drain LABEL POKE-OPTION...: the drain thread's work for one window of those waits.
drain() {
	local before

	sleep 1.5
	before=$(drain_instructions)
	lmt poke "${@:2}" >/dev/null
	sleep 1
	printf '%-44s %10d\n' "$1" $(($(drain_instructions) - before))
}

# The mean over the times that the thread ran, since a second may hold none or two.
idle_drain() {
	local schedstat before after

	schedstat=/proc/$(pgrep -x lockmod)/schedstat
	sleep 1.5
	read -ra before <"$schedstat"
	sleep 10
	read -ra after <"$schedstat"
	printf '%-44s %10d\n' 'draining an idle window' \
		$(((after[0] - before[0]) / (after[2] - before[2])))
}

# The microseconds that a fixed piece of work takes, with whatever interrupts it. It has a
# shell of its own, because a loop in this one would also walk the list of waiting jobs.
fixed_work() {
	# shellcheck disable=SC2016
	bash -c 'start=$EPOCHREALTIME
		for ((i = 0; i < 50000; i++)); do :; done
		echo $((${EPOCHREALTIME/./} - ${start/./}))'
}

# sampler WAITERS: its share of a CPU, from how much it slows that work.
sampler() {
	local alone beside i

	alone=$(fixed_work)
	lmt take mutex hold_us=-1 >/dev/null &
	for ((i = 0; i < $1; i++)); do
		lmt take mutex site=b >/dev/null &
	done
	until [[ $(lockmod-read waiters -q -S lmt_site_b) == "$1 task"* ]]; do
		sleep 1
	done
	sleep 2
	beside=$(fixed_work)
	lmt release >/dev/null
	wait
	printf '%-44s %10d\n' "sampling $1 waiters, a second" $(((beside - alone) * 1000000000 / beside))
}

insmod "$LOCKMOD_KO/lockmod_cost.ko"
{
	events nothing
	if [[ $PERF ]]; then
		events perf-b "$PERF" lock contention -a -b --
		events perf-record "$PERF" lock record -a -o /run/perf.data --
	fi
	load unwind_cache=0
	events lockmod-uncached
	unload
	load stack_depth=1
	events lockmod-7-frames
	unload
	load
	events lockmod
} >/run/table

echo 'Instructions for one event, and how many times cheaper than "perf lock contention -b"'
awk '
	$1 == "perf-b" { whole[$2] = $3 + $4; end[$2] = $4 }
	{ rows[NR] = $0 }
	END {
		printf "%-17s %-11s %7s %7s %7s %7s\n", "tool", "lock", "begin", "end", "event", "end"
		for (i = 1; i <= NR; i++) {
			split(rows[i], f, " ")
			printf "%-17s %-11s %7d %7d", f[1], f[2], f[3], f[4]
			if (f[1] != "nothing" && f[2] in whole)
				printf " %6.1fx %6.1fx", whole[f[2]] / (f[3] + f[4]), end[f[2]] / f[4]
			print ""
		}
	}' /run/table
[[ $PERF ]] || exit 0

echo
echo 'Instructions in the background'
idle_drain
drain 'draining 100 rows' rounds=1000 locks=100
drain 'draining 16,384 locks, folded' rounds=16384 locks=16384
sampler 1
sampler 500
