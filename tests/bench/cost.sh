#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: cost.sh [storms|few|stalls|spills|detail|real|SHAPE]...
#
# The instructions that a wait costs. It runs under -icount 0, where a nanosecond is one.
# A SHAPE is the arguments of "fire" in ../guest/drivers/lmt.h, as one word: 'mutex locks=512'.
#
#   $MS          how long each shape runs (1000, so as to include a whole window)
#   $PARAMETERS  lockmod's
#   $PERF        a perf to compare with

# shellcheck disable=SC2016
# shellcheck source-path=SCRIPTDIR source=../lib/guest.sh
. "$(dirname "$0")/../lib/guest.sh"
set -euo pipefail

ms=${MS:-1000} perf=${PERF-}
read -ra parameters <<<"${PARAMETERS-}"
worst='holders=256 paths=16 locks=512'
storms=(
	'spinlock paths='{1,16}' locks='{1,512} 'spinlock paths=16 locks=16384'
	{mutex,rwsem-write}' holders='{{1,256}' paths='{1,16}' locks='{1,512},'256 paths=16 locks=16384'}
	'rwsem-write mmap=1 paths=16'
)
few=(spinlock 'spinlock paths=16 locks=512' mutex "mutex $worst" "rwsem-write $worst")
# The burst uses up the budget for detail, so that the stall begins as a brief wait.
stalls=({spinlock,mutex,rwsem-write}' hold_us=12000 ms=120'{,' burst=8000'})
# These end before the pool is used up, so nearly every wait is spilled.
spills=({spinlock,mutex,rwsem-write}' locks=16384 ms=15')

# It is 0 on a kernel that keeps no such statistics, as "fp" does not.
drain_time() {
	local pid

	if pid=$(pgrep -x lockmod) && [[ -e /proc/$pid/schedstat ]]; then
		cut -d' ' -f1 "/proc/$pid/schedstat"
	else
		echo 0
	fi
}

# measure TOOL MS SHAPE...: adds a line for each to /run/results. The sleep is for the last drain.
measure() {
	local shape before result

	for shape in "${@:3}"; do
		before=$(drain_time)
		result=$(lmt fire warm_up=1 "ms=$2" "$shape")
		[[ $result ]] || { echo "no such shape: $shape" >&2; exit 2; }
		[[ $1 != lockmod* ]] || sleep 1
		echo "$1|$shape|$result drain=$(($(drain_time) - before))" >>/run/results
	done
}

# with TOOL PARAMETER MS SHAPE...
with() {
	load "${parameters[@]}" ${2:+"$2"}
	measure "$1" "${@:3}"
	unload
}

# report AWK-PROGRAM: runs it for each of lockmod's results, in which per() gives a figure for one wait.
report() {
	awk -F'|' '
		function get(tool, name) { return value[tool, shape, name] }
		function per(tool, name) { return get(tool, name) / get(tool, "count") }
		function both(tool) { return per(tool, "begin") + per(tool, "end") }
		NR == FNR {
			for (i = split($3, words, "[ =]"); i > 0; i -= 2)
				value[$1, $2, words[i - 1]] = words[i]
			next
		}
		$1 == "lockmod" { shape = $2; '"$1"' }' /run/results /run/results
}

# compare SHAPE...: neither perf's cost nor the harness's depends on time, so their runs are short.
compare() {
	: >/run/results
	measure nothing 10 "$@"
	[[ ! $perf ]] || "$perf" lock contention -a -b -- "$0" --under-perf "$@" >/dev/null 2>&1
	with lockmod '' "$ms" "$@"
}

events() {
	compare "$@"
	echo "Instructions for a wait, on $(nproc) CPUs. \"all\" adds the drain and every interrupt to \"both\"."
	printf '%-47s %6s %5s %6s %6s %6s %7s %6s %6s\n' shape begin end both drain all perf 'its end' times
	report '
		printf "%-47s %6.0f %5.0f %6.0f %6.1f %6.0f", shape, per($1, "begin"), per($1, "end"),
			both($1), get($1, "drain") / get($1, "fired"),
			per($1, "elapsed") - per("nothing", "elapsed") + both("nothing")
		if (get("perf", "count"))
			printf " %7.0f %7.0f %6.1f", both("perf"), per("perf", "end"), both("perf") / both($1)
		print ""'
}

ends() {
	compare "$@"
	echo "Instructions for the end of a wait, on $(nproc) CPUs"
	printf '%-47s %6s %6s %6s\n' shape mean most perf
	report '
		printf "%-47s %6.0f %6.0f", shape, per($1, "end"), get($1, "end_max")
		if (get("perf", "count"))
			printf " %6.0f", per("perf", "end")
		print ""'
}

# What detail takes is what is saved by describing next to nothing.
detail() {
	: >/run/results
	with lockmod '' "$ms" "$@"
	with lockmod-none detail_hz=1 "$ms" "$@"
	with lockmod-all detail_hz=0 $((ms / 4)) "$@"
	echo 'Instructions for a wait with detail_hz=0, and the share of a CPU that detail takes by default'
	printf '%-47s %6s %6s %6s\n' shape begin end share
	report '
		printf "%-47s %6.0f %6.0f %5.2f%%\n", shape, per("lockmod-all", "begin"),
			per("lockmod-all", "end"), 100 * (both($1) - both("lockmod-none")) / per($1, "elapsed")'
}

# perf's cost is mostly the kernel's unwinder, which is faster on a short stack with no module in it.
real() {
	echo 'Instructions in the two BPF programs of perf, for the real waits of the mmap and directory storms'
	echo 1 >/proc/sys/kernel/bpf_stats_enabled
	"$perf" lock contention -a -b -- \
		sh -c 'storm 0.5 mmap directory; cat /proc/$PPID/fdinfo/* >/run/programs' >/dev/null 2>&1
	echo 0 >/proc/sys/kernel/bpf_stats_enabled
	awk '$1 == "run_time_ns:" { time = $2 }
		$1 == "run_cnt:" && $2 { printf "%6.0f in each of %d\n", time / $2, $2 }' /run/programs
}

if [[ ${1-} == --under-perf ]]; then
	measure perf 20 "${@:2}"
	exit
fi
[[ -e /dev/lockmod_test ]] || insmod "$LOCKMOD_KO/lockmod_test.ko"
shapes=()
for word in "${@:-storms}"; do
	case $word in
	storms) shapes+=("${storms[@]}") ;;
	few) shapes+=("${few[@]}") ;;
	real) real ;;
	stalls) ends "${stalls[@]}" ;;
	spills) ends "${spills[@]}" ;;
	detail) detail spinlock mutex "rwsem-write $worst" ;;
	*) shapes+=("$word") ;;
	esac
done
((${#shapes[@]} == 0)) || events "${shapes[@]}"
