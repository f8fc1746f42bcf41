#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: background.sh [idle] [running] [WAITERS,LOCKS]...
#
# What the module does outside its probes: when idle, with a holder that is running, and with a
# crowd of tasks waiting for so many mutexes. It runs under -icount 0, on one CPU, where a nanosecond is
# an instruction.

# shellcheck disable=SC2016
# shellcheck source-path=SCRIPTDIR source=../lib/guest.sh
. "$(dirname "$0")/../lib/guest.sh"
set -euo pipefail

figure() {
	printf '%-60s %10s %s\n' "$@"
}

# The time that the module's threads have run, and how often they have gone to sleep.
thread_totals() {
	pgrep '^lockmod(-log)?$' | sed 's|.*|/proc/&/schedstat /proc/&/status|' | xargs awk '
		FILENAME ~ /schedstat/ { time += $1 }
		/^voluntary_ctxt_switches/ { sleeps += $2 }
		END { printf "%.0f %d\n", time, sleeps }'
}

idle() {
	local before after

	load
	sleep 1.5
	read -ra before < <(thread_totals)
	sleep 60
	read -ra after < <(thread_totals)
	figure 'idle: wake-ups in 60 s' $((after[1] - before[1]))
	figure 'idle: instructions for each' $(((after[0] - before[0]) / (after[1] - before[1])))
	unload
}

# The microseconds that a fixed piece of work takes, with whatever interrupts it.
fixed_work() {
	local start=${EPOCHREALTIME/./} i

	for ((i = 0; i < 100000; i++)); do :; done
	echo $((${EPOCHREALTIME/./} - start))
}

# latency LABEL COMMAND...: the longest that interrupts are off while it runs.
latency() {
	local result

	(trap : USR1 && lmt latency ms=600000 >/run/latency) &
	sleep 0.05
	"${@:2}" >/dev/null
	kill -USR1 $!
	wait $!
	read -ra result </run/latency
	figure "$1" "${result[1]#*=}" "${result[*]:2}"
}

# Each of the sampler's ticks interrupts the holder for its stack.
running() {
	load
	lmt take mutex busy=1 hold_us=1500000 >/dev/null &
	sleep 0.1
	lmt take mutex >/dev/null &
	latency 'a running holder: interrupts off' sleep 1
	wait
	unload
}

# crowd WAITERS LOCKS: max_waits is the default of a machine with 32 GiB.
crowd() {
	local label="$1 waiters, $2 locks" alone beside crowd

	alone=$(fixed_work)
	load max_waits=16384
	lmt crowd "waiters=$1" "locks=$2" >/dev/null &
	crowd=$!
	until [[ $(cat "/proc/$crowd/wchan") == lmt_crowd && $(<"/proc/$crowd/stat") == *') S '* ]]; do
		sleep 0.5
	done
	sleep 1
	beside=$(fixed_work)
	figure "$label: instructions a second" $(((beside - alone) * 1000000000 / beside))
	latency "$label: interrupts off" sleep 1.1
	latency "$label: interrupts off, while they are read" lockmod-read waiters
	unload
	latency "$label: interrupts off, without lockmod" sleep 1.1
	kill "$crowd"
	wait "$crowd" || :
}

(($#)) || set -- idle running 1,1 10000,1 10000,1000
for word; do
	if [[ $word == @(idle|running) ]]; then
		"$word"
	else
		crowd "${word%,*}" "${word#*,}"
	fi
done
