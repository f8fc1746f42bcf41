#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: guest.sh SECONDS
#
# Makes contention of every sort while disturbing the module in every way. It goes in
# rounds, each with a fresh load, which take turns at locks and at sleeps. Every dump must add
# up, and the runner fails on any complaint in the kernel's log.

# shellcheck source-path=SCRIPTDIR source=../lib/guest.sh
. "$(dirname "$0")/../lib/guest.sh"
# shellcheck source-path=SCRIPTDIR source=../guest/tracers/lib.sh
. "$(dirname "$0")/../guest/tracers/lib.sh"
# shellcheck source-path=SCRIPTDIR source=churn.sh
. "$(dirname "$0")/churn.sh"
set -euo pipefail
cp .build/actor /run/bin
cd /run

lock_types=(spin_lock spin_lock_irq raw_spin_lock rw_lock rw_lock_irq mutex_lock ww_mutex_lock
	rtmutex_lock rwsem_lock percpu_rwsem_lock)
# Under a sanitizer, ageing and reading a full history of the default size take minutes.
settings=('history_kb=256' 'history_kb=256 fold_table_kb=128 unwind_check=1 sample_hz=2000 stall_ms=1'
	'cpu_table_kb=2 fold_table_kb=32 history_kb=256 max_waits=64 window_ms=20')
preempt=/sys/kernel/debug/sched/preempt preemption=(full voluntary)
round_seconds=20 events=0 dumps=0

die() {
	echo "not ok 1 torture: $*"
	exit 1
}

# repeat COMMAND...: in the background, until the round is over. It may fail.
repeat() {
	while [[ -e round ]]; do
		"$@" >/dev/null 2>&1 || sleep 0.2
	done &
}

# shellcheck disable=SC2317
torture_the_next_type() {
	local type=${lock_types[$(wc -l <tortured) % ${#lock_types[@]}]}

	modprobe locktorture torture_type="$type" nwriters_stress=3 nreaders_stress=2 verbose=0 \
		stutter=2 shuffle_interval=0 stat_interval=0 rt_boost=0 long_hold=5 || return
	sleep 5
	rmmod locktorture && echo "$type" >>tortured
}

# shellcheck disable=SC2317
toggle_a_cpu() {
	echo 0 >/sys/devices/system/cpu/cpu3/online
	sleep 0.5
	echo 1 >/sys/devices/system/cpu/cpu3/online
	sleep 3
}

# shellcheck disable=SC2317
abuse_a_reader() {
	lockmod-read record -b -o - &
	sleep 1
	kill -STOP $!
	sleep 1
	kill -KILL $!
	wait
	lockmod-read record -o - | { sleep 2; cat; }
	lockmod-read waiters
}

# shellcheck disable=SC2317
contend_from_a_module_that_goes() {
	insmod "$LOCKMOD_KO/lockmod_test.ko" || :
	lmt take mutex heap=1 rounds=200 hold_us=500 busy=1 &
	lmt take mutex heap=1 rounds=200 hold_us=500 &
	lmt poke rounds=200 locks=65536 paths=16384 first=$RANDOM &
	lmt irqs rounds=20 hold_us=200 gap_us=20000
	wait
	rmmod lockmod_test
}

# shellcheck disable=SC2317
trace_with_other_tracers() {
	if [[ -e $tracing/kprobe_events ]]; then
		kprobes_on && sleep 2
		kprobes_off
	fi
	graph_on && sleep 2
	graph_off
}

# shellcheck disable=SC2317
hold_under_frames_without_orc_data() {
	local how

	[[ -e /proc/lockmod_frames ]] || return
	for how in probe sleep; do
		timeout 2 sh -c "echo $how >/proc/lockmod_frames" &
		timeout 3 sh -c "echo $how >/proc/lockmod_frames" &
		wait
	done
}

check() {
	nice -n -15 lockmod-read --by type --format json >dump.json || die "a dump failed"
	jq -e '.counters.seen > 0 and .counters.seen == .total.contended + .counters.unmatched and
		.counters.wrong_unwinds == 0' dump.json >/dev/null ||
		die "$(jq -c '[.total.contended, .counters]' dump.json)"
	dumps=$((dumps + 1))
}

# A stack ends at an interrupt, so a probe in it would be the probe's own wait.
check_that_probes_take_no_lock() {
	nice -n -15 lockmod-read -v -S probe_begin,probe_end --format json >own.json ||
		die "a dump failed"
	jq -e '.rows == []' own.json >/dev/null || die "a probe waited: $(jq -c .rows own.json)"
}

# Both take the module's parameters.
disturb_locks() {
	repeat torture_the_next_type
	repeat storm 2
	repeat stress-ng -t 4 --temp-path /run --sigpipe 1 --fork 1 --sock 1
	repeat stress-ng -t 4 --temp-path /run --vm 1 --vm-bytes 90% --vm-populate --oomable
	repeat contend_from_a_module_that_goes
	insmod "$LOCKMOD_KO/lockmod.ko" "$@" || die "the load failed"
	repeat trace_with_other_tracers
	repeat hold_under_frames_without_orc_data
	repeat perf stat -a -e lock:contention_begin -e lock:contention_end sleep 1
}

disturb_sleeps() {
	local each

	rm -f "${churns[@]}"
	for each in "${churns[@]}"; do
		repeat churn "$each"
	done
	insmod "$LOCKMOD_KO/lockmod.ko" "$@" || die "the load failed"
	storm 0.5 >/dev/null
}

round() {
	local end=$((SECONDS + round_seconds)) kinds=(locks sleeps) kind parameters

	kind=${kinds[$1 % 2]}
	read -ra parameters <<<"${settings[$1 % ${#settings[@]}]}"
	[[ ! -w $preempt ]] || echo "${preemption[$1 / 2 % 2]}" >$preempt
	touch round
	"disturb_$kind" "${parameters[@]}"
	repeat toggle_a_cpu
	repeat abuse_a_reader

	until check && ((SECONDS >= end)) && { [[ $kind == locks ]] || all_have_churned; }; do
		((SECONDS < end + 600)) || die "something never came and went:" "$(ls /run/churn_*)"
		# Back to back, the readings would leave the disks and servers little CPU time.
		[[ $kind == locks ]] || sleep 2
	done
	rm round
	check_that_probes_take_no_lock
	events=$((events + $(jq .counters.seen dump.json)))
	# A reader in the middle of a dump holds the module.
	until rmmod lockmod 2>/dev/null; do
		sleep 0.2
	done
	wait
	echo "# $SECONDS s: round $1, of $kind, $(jq .counters.seen dump.json) events"
}

echo 1..1
[[ ! -e /proc/self/fail-nth ]] || faults_test >faults.log || die "$(<faults.log)"
[[ ! -e $LOCKMOD_KO/lockmod_frames.ko ]] || insmod "$LOCKMOD_KO/lockmod_frames.ko"
prepare_churns
SECONDS=0
touch tortured
for ((n = 0; SECONDS < $1 || n < 2; n++)); do
	round $n
done
if [[ -e /sys/kernel/debug/kmemleak ]]; then
	# A leak is reported once two scans have seen it.
	echo scan >/sys/kernel/debug/kmemleak
	echo scan >/sys/kernel/debug/kmemleak
	! grep -q lockmod /sys/kernel/debug/kmemleak || die "$(</sys/kernel/debug/kmemleak)"
fi
# stress-ng can crash as it starts, apparently when a CPU's files in sysfs go while it reads them.
! dmesg | grep -E 'segfault|traps:' | grep -v ' stress-ng\[' || die "a program crashed"
[[ -s tortured ]] || die "locktorture never ran"
echo "# locktorture ran $(wc -l <tortured) times, on $(sort -u tortured | wc -l) of ${#lock_types[@]} types"
echo "ok 1 torture: $SECONDS s, $n rounds, $events events, $dumps dumps that added up"
