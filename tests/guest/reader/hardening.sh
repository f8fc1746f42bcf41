#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Under each hardening setting, every view, format and capture names what it should and
# shows no address. Lockdown cannot be lowered, so nothing can run after this file.

# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../../lib/tap.sh"
# shellcheck source=tests/lib/guest.sh
. "$(dirname "$0")/../../lib/guest.sh"

# From the guest's memory it starts faster, and is open to other users.
reader=/run/hardening/lockmod-read
install -D "${LOCKMOD_READ:-$(dirname "$0")/../../../user/lockmod-read}" $reader
export PATH=${reader%/*}:$PATH TMPDIR=/run LC_ALL=C
state=$(mktemp -d)
as=()

# Leaves history, a stall and blame on a static lock, and a wait in progress on the heap.
contend() {
	lmt pair mutex rounds=2 hold_us=50000 >/dev/null
	for _ in 1 2; do
		lmt take mutex heap=1 hold_us=-1 >/dev/null 2>&1 &
		takers+=($!)
	done
	for _ in {1..100}; do
		! lockmod-read waiters -v | grep -q lmt_site_a || return 0
		sleep 0.1
	done
	fail "no wait began"
}

release() {
	{
		((${#takers[@]} == 0)) || kill -KILL "${takers[@]}"
		wait "${takers[@]}"
	} 2>/dev/null
	unload
}

# show NAME ARG...: leaves the reader's output in NAME, and its messages beside it.
show() {
	[[ ! -e $state/no-$1 ]] || return 0
	"${as[@]}" "$reader" "${@:2}" >"$1" 2>"$1.messages" && return
	if [[ $(<"$1.messages") == *"cannot show this kind of result"* ]]; then
		: >"$state/no-$1"
	else
		echo "${*:2}" >>failed
	fi
}

show_views() {
	show callers -v --source --histogram
	show locks -l
	show threads -t --lock-cgroup
	show holders -ov
	show waiters waiters -v
	show stalls stalls -v -S lmt_
	show doctor doctor
}

show_formats() {
	local format keys

	for format in "${formats[@]}"; do
		# A monitor's series come in one grouping only.
		[[ $format == prometheus ]] && keys=() || keys=(--by "lock,stack,thread,blocker")
		show "table.$format" "${keys[@]}" --format "$format"
		show "waiters.$format" waiters -v --format "$format"
		show "stalls.$format" stalls -v --format "$format"
	done
}

show_captures() {
	show capture record -o -
	show capture.gz record -zo -
	show replay -i capture.gz --by lock,stack
	show interval -l -I 20ms -d 40ms
	show diff diff -l capture capture.gz
}

# The arm64 guest has no program that makes a terminal.
show_top() {
	command -v script >/dev/null || return 0
	: >top
	# shellcheck disable=SC2094
	{
		for _ in {1..100}; do
			[[ $(<top) != *mutex* ]] || break
			# top shows only what ends while it runs.
			lmt pair mutex hold_us=100000 >/dev/null
		done
		echo q
	} | TERM=vt100 script -qfc "stty rows 200 cols 160; ${as[*]} $reader top -l -I 300ms" /dev/null >top
	[[ $(<top) == *mutex* ]] || echo top >>failed
}

show_everything() {
	local pair format

	show_views &
	show_formats &
	show_top &
	show_captures
	wait
	[[ ! -e failed ]] || fail "these failed:" "$(cat failed ./*.messages)"
	grep -r . /sys/module/lockmod/parameters >parameters
	dmesg | tail -n "+$log_start" >log

	for pair in callers:lmt_pair_wait locks:lmt_locks holders:lmt_pair_hold waiters:lmt_site_a \
		stalls:lmt_pair_wait replay:lmt_locks; do
		grep -q "${pair#*:}" "${pair%:*}" || fail "${pair%:*} does not name ${pair#*:}"
	done
	for format in "${formats[@]}"; do
		[[ -s table.$format ]] || fail "no table as $format"
	done
}

# Prints the 64-bit numbers with high bits set, from hexadecimal or decimal, in FILE...
high_numbers() {
	local decimals

	gzip -dcf "$@" >.all
	grep -aoiP '(?<![0-9a-f])ff[0-9a-f]{14}(?![0-9a-f])' .all | tr A-F a-f || :
	mapfile -t decimals < <(grep -aowE '1844[0-9]{16}' .all || :)
	((${#decimals[@]} == 0)) || printf '%x\n' "${decimals[@]}"
}

# An id is random and may look like an address, but hardly like one in a region in use.
addresses() {
	high_numbers "$@" | grep -f "$state/regions" || :
	# Such a number as a protocol buffer's varint, which has ten bytes. All ones is pprof's "no limit".
	! LC_ALL=C grep -aqP '[\x80-\xff]{7}(?<!\xff{7})\xff\xff\x01' .all || echo varint
}

assert_hidden() {
	local file

	show_everything
	assert_match "$(<doctor)" "^note +addresses +hidden by $1"
	# Selecting a lock by its address would confirm a guess.
	"${as[@]}" "$reader" -q -L "0x$lock_address" >.guess 2>/dev/null || :
	assert_no_match "$(<.guess)" lmt_pair_wait

	[[ $(addresses ./*) ]] || return 0
	for file in *; do
		addresses "$file" | sed "s|^|$file: |"
	done
	fail "addresses were shown"
}

# assert_refused COMMAND...: a reader that it runs gets the reason, and no data.
assert_refused() {
	local view

	for view in contention waiters stalls "record -o -"; do
		# shellcheck disable=SC2086
		run "$@" lockmod-read $view
		assert_eq "$status:$stdout" 1:
		assert_match "$stderr" 'needs CAP_PERFMON or CAP_SYS_ADMIN in the initial user namespace'
		assert_eq "$(addresses .stderr)" ""
	done
	run "$@" lockmod-read doctor
	assert_match "$stdout" '^FAIL +permissions'
}

teardown() {
	echo "$kptr_restrict" >/proc/sys/kernel/kptr_restrict
}

# This shows that the scan finds what it looks for, and teaches it the regions.
test_addresses_show_where_allowed() {
	local file

	echo 1 >/proc/sys/kernel/kptr_restrict
	show_everything
	# Only from what is sure to be an address, or an id would make a region of its own.
	grep -ohP '"address": ?"0x[0-9a-f]+' ./*.json >.addresses
	high_numbers .addresses /proc/vmallocinfo | cut -c -6 | sort -u | sed 's/^/^/' >"$state/regions"
	for file in locks waiters capture capture.gz table.json; do
		[[ $(addresses "$file") ]] || fail "no address in $file"
	done
	assert_match "$(lockmod-read -q -L "0x$lock_address")" lmt_pair_wait
	assert_eq "$(addresses parameters log)" ""
}

test_redacted_capture() {
	local secrets='secret-host|hardening\.sh'

	echo secret-host >/proc/sys/kernel/hostname
	lockmod-read record -o plain
	lockmod-read record --redact -o redacted
	echo guest >/proc/sys/kernel/hostname
	assert_eq "$(grep -oE "$secrets" plain | sort -u)" $'hardening.sh\nsecret-host'
	assert_eq "$(grep -oE "$secrets" redacted)" ""
	assert_eq "$(addresses redacted)" ""
	assert_match "$(lockmod-read -i redacted)" 'mutex +lmt_pair_wait'
}

test_kptr_restrict() {
	echo 2 >/proc/sys/kernel/kptr_restrict
	assert_hidden kptr_restrict=2
}

test_cap_perfmon_alone() {
	as=(setpriv "--bounding-set=-all,+perfmon")
	assert_hidden "the lack of CAP_SYSLOG"
}

test_unprivileged_user_is_refused() {
	assert_refused setpriv --reuid=65534 --regid=65534 --clear-groups
}

test_root_in_a_user_namespace_is_refused() {
	assert_refused unshare --map-root-user --net
}

test_no_bpf_perf_tracefs_debugfs_or_kcore() {
	# shellcheck disable=SC2016
	run unshare --mount bash -ec '
		umount -l /sys/kernel/debug /sys/kernel/tracing
		[[ ! -e /proc/kcore ]] || mount --bind /dev/null /proc/kcore
		for setting in /proc/sys/kernel/{perf_event_paranoid,unprivileged_bpf_disabled}; do
			[[ ! -e $setting ]] || echo 2 >"$setting"
		done
		setpriv --bounding-set=-bpf,-sys_admin,-sys_rawio lockmod-read --by caller,lock'
	assert_eq "$status" 0
	assert_match "$stdout" lmt_pair_wait
}

test_lockdown_raised_while_loaded() {
	assert_match "$(lockmod-read -l)" "$lock_address"
	echo confidentiality >/sys/kernel/security/lockdown
	assert_hidden "confidentiality lockdown"
}

read -ra formats < <(lockmod-read --help | sed -n '/--format NAME/{n;s/^ *text //p}')
((${#formats[@]})) || fail "--help lists no formats"
kptr_restrict=$(</proc/sys/kernel/kptr_restrict)
log_start=$(($(dmesg | wc -l) + 1))
takers=()

trap release EXIT
unload
# The tests' own waits fill the history. Long windows and short stacks keep it quick to read.
load window_ms=60000 stack_depth=3
contend
lock_address=$(lockmod-read -qlS lmt_pair_wait -Y mutex,rt-mutex | grep -oE 'ff[0-9a-f]{14}')

tap_main addresses_show_where_allowed redacted_capture kptr_restrict cap_perfmon_alone \
	unprivileged_user_is_refused root_in_a_user_namespace_is_refused \
	no_bpf_perf_tracefs_debugfs_or_kcore lockdown_raised_while_loaded
