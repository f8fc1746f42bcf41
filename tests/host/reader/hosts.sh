#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# One verdict on the captures of many hosts.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

# node NUMBER AT-S [CULPRIT]: its capture ends at 1,000 s, and has a wait that ended then.
node() {
	local time=$((($1 + 10) * 100000000)) rows=()

	threads[3]="300 300 ${3:-backup} 31"
	(($2 == 0)) || rows=("full time=$time" "blame time=$time samples=9")
	mkdir -p fleet
	{
		host=node$1 begin '"sleep_min":100000000'
		window 0 $(($2 ? $2 - 5 : 1))000
		window $(($2 ? $2 - 5 : 1))000 $(($2 ? $2 : 2))000 "${rows[@]}"
		window $(($2 ? $2 : 2))000 1000000
		has='"has_blocked":true,"has_sleeps":true' snapshot 1000000 ''
		end
	} >"fleet/node$1.data"
}

causes() {
	read_ why --format json "$@" |
		jq -r '.causes | map("\(.culprit.thread.comm) \(.host)+\(.other_hosts | length)") | join("|")'
}

test_one_cause_is_said_once_whenever_it_happened() {
	for n in {1..6}; do node "$n" $((n * 100)); done
	node 7 300 scanner
	node 8 0
	assert_eq "$(causes -i fleet)" 'backup node6+5|scanner node7+0'
	run read_ why -i fleet
	assert_match "$stdout" '^On 6 of 8 hosts: worker'
	assert_match "$(tr -s '\n ' ' ' <<<"$stdout")" 'was on node1, node2, node3, node4 and 1 more'
	assert_match "$stdout" 'More: .* -E 10 -i fleet/node6.data -L'
	assert_eq "$stderr" ''
}

test_calm_only_if_every_host_is() {
	node 1 0
	node 2 0
	assert_eq "$(read_ why -i fleet --format json | jq .calm)" true
	sed -i 's/"has_blocked":true,//' fleet/node1.data
	assert_eq "$(read_ why -i fleet --format json | jq .calm)" false
}

test_causes_that_are_not_kept_are_counted() {
	for n in {1..10}; do node "$n" 900 "job$n"; done
	node 11 900 job1
	run read_ why -i fleet --format json
	assert_eq "$(jq -c '[(.causes | length), .omitted, .causes[0].other_hosts]' <<<"$stdout")" '[8,2,["node1"]]'
	assert_match "$(read_ why -i fleet | tr '\n' ' ')" '-E 10 keeps all'
	assert_eq "$(read_ why -i fleet -E 10 --format json | jq -c '[(.causes | length), .omitted]')" '[10,0]'
}

test_names_and_times_are_those_of_the_whole_fleet() {
	(processes[0]='100 100 db 10 5 /system.slice/rare.service'; node 1 900)
	node 2 900
	assert_eq "$(causes -i fleet -G rare)" 'backup node1+0'
	fails 2 "no wait is in 'absent'" why -i fleet -G absent
	(boot=$((boot + 3600000 * ms)) node 3 900)
	assert_eq "$(causes -i fleet --since 10m)" 'backup node3+0'
}

test_a_directory_has_captures_spools_and_other_files() {
	node 1 900
	node 2 900
	gzip fleet/node1.data
	read_ record -q -i fleet/node2.data --spool fleet/spool2
	: >fleet/node3.data
	run causes -i fleet/
	assert_eq "$stdout" 'backup node2+1'
	assert_match "$stderr" 'neither a capture nor a spool: fleet/node3.data$'
	assert_match "$(read_ -i fleet --by host 2>&1)" node1
}

tap_main "$@"
