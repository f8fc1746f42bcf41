#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# why --follow: two events for each incident.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

# calm FROM-S TO-S: in steps of 10 s.
calm() {
	for ((at = $1; at < $2; at += 10)); do
		window ${at}000 $((at + 10))000 'full time=1000'
		snapshot $((at + 10))000 ''
	done
}

# stall AT-S [FIELD...]: a wait of 3 s in the 10 s from then.
stall() {
	local end=$(($1 + 10))000

	window "$1"000 $end "full time=3000000000 ${*:2}" "blame time=3000000000 samples=9 ${*:2}"
	snapshot $end '' "$(one $((end - 4000)) $((end - 1000)) serial="$1" holder_time=3000000000 "${@:2}")"
}

events() {
	read_ why --follow -i data --format json "$@" |
		jq -r '"\(.incident) \(.event) \(.cause.culprit.thread.comm)"' | paste -sd '|'
}

test_a_calm_record_has_no_event() {
	{ begin; calm 10 60; end; } >data
	assert_eq "$(events)" ''
}

test_a_hang_of_an_hour_is_two_events() {
	{
		begin
		for ((at = 100; at < 3700; at += 100)); do
			window ${at}000 $((at + 100))000 'blame time=100000000000 samples=9'
			snapshot $((at + 100))000 "$(one 100000 $((at + 100))000)"
		done
		window 3700000 3701000 'full time=3600000000000'
		snapshot 3701000 '' "$(one 100000 3700000 serial=1 holder_time=3600000000000)"
		calm 3701 3751
		end
	} >data
	assert_eq "$(events)" '1 began backup|1 ended backup'
	run read_ why --follow -q -i data
	assert_match "$stdout" '^Incident 1 began: .*backup.* More: lockmod-read '
	assert_match "$stdout" '^Incident 1 ended after 1.00 h: worker .*backup.* More: lockmod-read '
	assert_eq "$(wc -l <<<"$stdout")" 2
	assert_match "$(read_ why --follow -i data)" '^ +100% behind backup'
}

test_a_pause_ends_an_incident_only_if_it_is_long() {
	{ begin; stall 10; calm 20 30; stall 30; calm 40 100; stall 100; calm 110 120; end; } >data
	assert_eq "$(events)" '1 began backup|1 ended backup|2 began backup|2 ended backup'
}

test_a_late_snapshot_does_not_split_an_incident() {
	{
		begin
		stall 10
		window 20000 25000 'full time=3000000000' 'blame time=3000000000 samples=9'
		window 25000 70000
		snapshot 70000 '' "$(one 21000 24000 serial=20 holder_time=3000000000)"
		calm 70 120
		end
	} >data
	assert_eq "$(events)" '1 began backup|1 ended backup'
}

test_a_blip_is_no_incident() {
	{ begin; window 1000 2000 'full time=600000000'; snapshot 2000 ''; end; } >data
	assert_eq "$(json '.causes[0].severity' why) $(events)" 'major '
}

test_a_beginning_waits_one_look_for_its_culprit() {
	{
		begin
		snapshot 3000 "$(one 1000 3000 reason=readers)"
		snapshot 5000 "$(one 1000 5000)"
		end
	} >data
	assert_eq "$(events)" '1 began backup|1 unfinished backup'
	{ begin; snapshot 3000 "$(one 1000 3000 reason=readers)"; end; } >data
	assert_eq "$(events)" '1 began null|1 unfinished null'
}

test_incidents_at_one_time_stay_apart() {
	{ begin; stall 10; stall 20 "$in_mmap" holder=2; calm 30 80; end; } >data
	assert_eq "$(events)" '1 began backup|2 began worker|1 ended backup|2 ended worker'
	assert_eq "$(events -p 200)" '1 began worker|1 ended worker'
}

test_a_reset_leaves_a_hang_unfinished() {
	{
		begin
		snapshot 9000 "$(one 1000 9000)"
		end
		begin '"boot_id":"second"'
		calm 10 20
		end
	} >data
	assert_eq "$(events)" '1 began backup|1 unfinished backup'
	assert_match "$(bash -c "$(read_ why -f -i data --format json | jq -rs '.[0].cause.more' |
		sed "s|^lockmod-read|$LOCKMOD_READ|")")" backup
}

test_refusals() {
	host=db2 basic >other
	fails 1 'one host' why --follow -i other -i data -p 1
	fails 2 'to read a spool, use -i' why --spool here
	fails 2 'cannot go with -I' why --follow -I 1s
}

tap_main "$@"
