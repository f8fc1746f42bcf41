#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Pods, containers and units by name.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

id=3f2a1b9c0d1e$(printf %052d 7) uid=8c1d2e3f-0000-4000-8000-123456789abc
slice=/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod${uid//-/_}.slice

# is PATH POD CONTAINER UNIT: with - for none.
is() {
	processes[0]="100 100 db 10 5 $1"
	{ begin; window 1000 2000 'full time=1000'; end; } >data
	assert_eq "$1 $(json '.rows[0] | [.pod, .container, .unit] | map(. // "-") | join(" ")' --by pod,container,unit)" "$*"
}

test_the_paths_of_each_runtime() {
	local short=${id:0:12} pod=${uid:0:8}

	is "$slice/cri-containerd-$id.scope" "$pod" "$short" "cri-containerd-$id.scope"
	is "$slice/crio-$id.scope/container" "$pod" "$short" "crio-$id.scope"
	is "$slice/crio-conmon-$id.scope" "$pod" - "crio-conmon-$id.scope"
	is "/kubepods.slice/kubepods-pod${uid//-/_}.slice/docker-$id.scope" "$pod" "$short" "docker-$id.scope"
	is "/kubepods/besteffort/pod$uid/$id" "$pod" "$short" -
	is "/kubepods/pod${uid//-/}/crio-$id" "$pod" "$short" -
	is "/system.slice/containerd.service/${slice##*/}:cri-containerd:$id" "$pod" "$short" containerd.service
	is "/system.slice/docker-$id.scope" - "$short" "docker-$id.scope"
	is "/docker/$id" - "$short" -
	is "/libpod_parent/libpod-$id" - "$short" -
	is "/user.slice/user-7.slice/user@7.service/user.slice/libpod-$id.scope/container" - "$short" "libpod-$id.scope"
	is "/system.slice/web.service/libpod-payload-$id" - "$short" web.service
	is /lxc.payload.mail/system.slice/cron.service - mail -
	is /lxc/101/ns - 101 -
	is /lxc.monitor.mail - - -
	is "/docker/$(printf %064d 1)/kubelet/kubepods/pod$uid/$id" "$pod" "$short" -
	is /system.slice/system-postgresql.slice/postgresql@15-main.service/wal - - postgresql@15-main.service
	is "/batch/${id}0/pod$uid" - - -
	is "/docker/${id:0:40}..." - - -
	is / - - -
}

# db, in a pod, waits behind backup, in a unit. nginx waits too.
incident() {
	processes[0]="100 100 db 10 5 $slice/crio-$id.scope - - - - - - - ${1:-shop/db-0} postgres"
	processes[2]='300 300 backup 31 1 /system.slice/backup.service'
	columns+=(evidence=owner holder_run_state=running holder_process=0)
	begin
	window 1000 2000 'full time=900000000' "full $in_mmap time=1000 count=2" \
		'blame time=900000000 samples=9 holder_process=3'
	snapshot 2000 ''
	end
}

test_names_in_tables_and_filters() {
	local name

	(incident) >data
	assert_eq "$(rows --by pod)" '1 shop/db-0|2 (none)'
	assert_eq "$(rows --by workload)" '1 shop/db-0|2 /system.slice/db2'
	assert_eq "$(rows --by waiter.container,holder.unit)" '1 postgres backup.service'
	assert_eq "$(rows -o --by workload)" '1 backup.service'
	assert_eq "$(rows --by cgroup -p 100)" "1 $slice/crio-$id.scope"
	for name in shop/db-0 postgres "$id" "${id:0:12}" "crio-$id.scope"; do
		assert_eq "$(rows --by comm -G "$name")" '1 worker'
	done
	for name in /postgres shop/db "${id:0:11}"; do
		fails 2 "no wait is in '$name'" -i data -G "$name"
	done
	processes[1]='200 200 nginx 20 6 /system.slice/nginx.service'
	(incident) >data
	assert_eq "$(rows --by comm -G nginx)" '2 web'
}

test_names_in_the_verdict_and_the_page() {
	(incident) >data
	assert_match "$(json .summary why)" \
		'^worker \(.*, pod shop/db-0, container postgres\) lost .* backup \(pid 300, unit backup.service\)'
	assert_eq "$(json '.causes[0] | [.victim_workload.name, .culprit.workload.unit]' why)" \
		'["shop/db-0","backup.service"]'
	assert_match "$(bash -c "$(json '.causes[0].more' why -G shop/db-0 | sed "s|^lockmod-read|$LOCKMOD_READ|")")" backup
	assert_match "$(read_ -i data --format html)" '<td[^>]*>shop/db-0'
}

test_diff_follows_a_pod_to_a_new_cgroup() {
	(incident) >old
	(id=$(printf %064d 9) incident) >data
	assert_eq "$(read_ diff old data --by pod --format json | jq -c '[.rows[].pod] | sort')" '["(none)","shop/db-0"]'
}

test_names_are_saved_or_redacted() {
	(incident) | read_ record -q -i - -o data
	assert_eq "$(rows --by pod,container -p 100)" '1 shop/db-0 postgres'
	read_ record -q -i data --redact -o redacted
	assert_no_match "$(<redacted)" "shop|postgres|${id:0:12}|${uid:0:8}|backup.service"
}

test_a_hostile_name_stays_text() {
	local output

	(incident '%1b[2J<script>%0a') >data
	for output in why '--by pod' '--by pod -x,' '--format html'; do
		# shellcheck disable=SC2086
		run read_ $output -i data
		assert_match "$stdout" '\\x1b\[2J'
		assert_no_match "$stdout" $'\e|2J<script>.*</td>'
	done
}

tap_main "$@"
