#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016,SC2119,SC2317
# A storm's stacks and first holders against the truth. It runs under --icount 3, since on the
# host's clock a few waits in which the virtual CPU was not running would hold most of the time.

test_dir=$(realpath "$(dirname "$0")/../..")
# shellcheck source-path=SCRIPTDIR source=../../lib/guest.sh
. "$test_dir/lib/guest.sh"
# shellcheck source-path=SCRIPTDIR source=../../lib/tap.sh
. "$test_dir/lib/tap.sh"

# With 20,000 samples, 3 points are five standard deviations.
sampled=(detail_hz=8000) storm_ms=3000
declare -A truth
declare -A name_of=(
	[stack]='"path\([.stack[1, 2].function == "lmt_fire_one" | if . then 1 else 0 end] | .[0] + 2 * .[1])"'
	[blocker]='.blocker.comm'
)

teardown() {
	unload
}

# fire ARGUMENT...: the rarer paths and holders have the longer waits. An interrupt that came
# during a description would be taken in that wait, and so make the samples longer than the rest.
fire() {
	local word

	for word in $(lmt fire "$@" paths=4 holders=4 skew=1 hold_us=2 irqs_off=1); do
		truth[${word%=*}]=${word#*=}
	done
	lockmod-read record -q -o storm.data
}

report() {
	lockmod-read -i storm.data -S lmt_fire_caller "$@"
}

# lockmod reads the clock somewhere inside each probe.
totals_are_exact() {
	local count time sampled

	read -r count time sampled < <(report --format json "$@" |
		jq -r '[([.rows[].contended] | add), ([.rows[].wait_total_ns] | add), .sampled.contended] | @tsv')
	assert_eq "$count $sampled" "${truth[count]} 0"
	assert_true "$time >= ${truth[time]} && $time <= ${truth[time]} + ${truth[begin]} + ${truth[end]}"
}

# shares_are_within KEY COUNT TIME: those are limits, in hundredths of a point.
shares_are_within() {
	local name count time all_time true_count true_time in_probes rows=0 all_count=0

	report --by "$1" --format json >"$1.json"
	all_time=$(jq .total.wait_total_ns "$1.json")
	assert_eq "$all_time" "$(report --format json | jq .total.wait_total_ns)"
	# The true times leave out the end of one probe and the start of the other.
	in_probes=$((all_time - truth[time]))
	while read -r name count time; do
		IFS=, read -r true_count true_time <<<"${truth[$name]:?is not among the true ones}"
		true_time=$((true_time + in_probes * true_count / truth[count]))
		echo "$name: $count of $true_count waits, $time of $true_time ns, in all $all_time"
		count=$((count - true_count)) time=$((time - true_time))
		assert_true "10000 * ${count#-} <= $2 * ${truth[count]} && 10000 * ${time#-} <= $3 * all_time"
		rows=$((rows + 1)) all_count=$((all_count + count))
	done < <(jq -r "[.rows[] | .name = (${name_of[$1]})] | group_by(.name)[] |
		[.[0].name, (map(.contended) | add), (map(.wait_total_ns) | add)] | @tsv" "$1.json")
	assert_eq "$rows rows, $all_count waits too many" '4 rows, 0 waits too many'
}

# is_sampled KEY
is_sampled() {
	shares_are_within "$1" 300 300
	jq -c '{ sampled, not_sampled, detail_samples }' "$1.json"
	# The burst that begins the storm, a fifth of it with many locks, is described outright.
	jq -e '.sampled.contended > 0.7 * .total.contended and .detail_samples > 0' "$1.json"
	assert_match "$(report --by "$1")" '^Sampled: in a storm'
}

test_a_mutex_storm_is_sampled_fairly() {
	load "${sampled[@]}"
	fire mutex ms=$storm_ms
	totals_are_exact
	assert_eq "$(report --format json | jq -r '.rows[].caller.function')" lmt_fire_caller
	assert_no_match "$(report)" Sampled
	is_sampled stack
	is_sampled blocker
}

test_a_storm_on_many_spinlocks_is_sampled_fairly() {
	load "${sampled[@]}"
	fire spinlock locks=512 ms=$storm_ms
	totals_are_exact
	totals_are_exact -l
	is_sampled stack
}

test_detail_hz_0_describes_every_wait() {
	local key

	load detail_hz=0
	fire rwsem-write ms=500
	for key in stack blocker; do
		totals_are_exact --by $key
		shares_are_within $key 0 20
		assert_no_match "$(report --by $key)" Sampled
	done
}

tap_main "$@"
