# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Small captures with known answers, for the tests of $LOCKMOD_READ's command line.

# shellcheck source-path=SCRIPTDIR source=../capture/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../capture/lib.sh"

export TZ=UTC
# The wall time of monotonic 0: 2023-11-14 22:13:20.
boot=1700000000000000000
ms=1000000

read_() {
	"${LOCKMOD_READ:?must name the program}" "$@"
}

# joined ITEM...
joined() {
	local IFS=,

	echo "$*"
}

# strings NAME STRING...: a list record.
strings() {
	local entries=("${@:2}")

	entries=("${entries[@]/#/\"}")
	list "$1" "$(joined "${entries[@]/%/\"}")"
}

# frame NAME OFFSET [MEMBERS]: an entry of "symbols". Hosts differ by $slide.
frame() {
	printf '{"name":"%s","offset":%d,"address":"0x%x"%s},' "$1" "$2" \
		$((0xffffffff81000000 + ${slide:-0} + ${#1} * 0x1000 + $2)) "${3:+,$3}"
}

# begin [MEMBERS]: a header, and the stacks that rows refer to:
#   1, 2  a mutex in pipe_read, from vfs_read and from splice_read
#   3, 7  an rwsem in do_mmap and in do_exit
#   4     a spinlock in try_to_wake_up
#   5, 6  a holder in backup_flush, asleep and running
begin() {
	local symbols

	header "\"host\":\"${host:-db1}\",\"boot_id\":\"${host:-db1}\",\"instance\":\"0x1\",\"stack_depth\":16,\"stall_min\":10000000,\"sample_hz\":${hz:-400}${1:+,$1}"
	symbols=$(
		frame __mutex_lock.constprop.0 64
		frame pipe_read 0x57 "${pipe_read:-}"
		frame vfs_read 0x332
		frame splice_read 0x10
		frame rwsem_down_write_slowpath 8
		frame down_write 8
		frame do_mmap 0x20
		frame queued_spin_lock_slowpath 8
		frame _raw_spin_lock 8
		frame try_to_wake_up 0x30
		frame __schedule 8
		frame schedule_timeout 8
		frame msleep 8
		frame backup_flush 0x11 '"module":"backup"'
		frame tasklist_lock 0
		frame big_struct 0x40
		frame backup_flush 0x22 '"module":"backup"'
		frame rwsem_down_read_slowpath 8
		frame do_exit 9
	)
	list symbols "${symbols%,}"
	list stacks "$(joined '{"frames":['{1\,2\,3,1\,2\,4,5\,6\,7,8\,9\,10,11\,12\,13\,14\,3,17\,3,18\,19}']}')"
}

threads=('101 100 worker 11' '102 100 worker 12' '201 200 web 21 4026532000 8 7' '300 300 backup 31')
processes=('100 100 db 10 5 /system.slice/db 1' '200 200 nginx 20 6 /system.slice/db2 - 4026532000 7 7'
	'300 300 backup 31 1 /')
locks=('0xa1 0xffff888100000040' '0xa2 0xffff888100000080 - mmap_lock' '0xa3 0xffffffff82000000 15'
	'0xa4 0xffffffff82000140 16')

parties() {
	strings threads "${threads[@]}"
	strings processes "${processes[@]}"
	strings locks "${locks[@]}"
}

commit() {
	echo "{\"record\":\"commit\",\"threads\":${#threads[@]},\"processes\":${#processes[@]},\"locks\":${#locks[@]}${1:+,$1}}"
}

# window START-MS END-MS [ROW...], with the members $counters.
window() {
	echo "{\"record\":\"window\",\"start\":\"$(($1 * ms))\",\"end\":\"$(($2 * ms))\",\"wall\":\"$((boot + $2 * ms))\",\"counters\":{${counters:-}}}"
	parties
	(($# < 3)) || strings rows "${@:3}"
	commit "\"rows\":$(($# - 2))"
}

# one START-MS END-MS TYPE STACK PROCESS THREAD LOCK REASON HOLDER HOLDER-STACK [MEMBERS]:
# an open wait or a stall.
one() {
	echo "{\"start\":\"$(($1 * ms))\",\"end\":\"$(($2 * ms))\",\"wall\":\"$((boot + $2 * ms))\",\"type\":\"$3\",\"stack\":$4,\"process\":$5,\"thread\":$6,\"lock\":$7,\"reason\":\"$8\",\"holder\":$9,\"holder_stack\":${10}${11:+,${11}}}"
}

# snapshot NOW-MS WAITS [STALLS]: each is lines from one().
snapshot() {
	local waits=() stalls=()

	[[ ! $2 ]] || mapfile -t waits <<<"$2"
	[[ ! ${3:-} ]] || mapfile -t stalls <<<"$3"
	echo "{\"record\":\"snapshot\",\"now\":\"$(($1 * ms))\",\"wall\":\"$((boot + $1 * ms))\"}"
	parties
	[[ ! $2 ]] || list waits "$(joined "${waits[@]}")"
	[[ ! ${3:-} ]] || list stalls "$(joined "${stalls[@]}")"
	commit "\"waits\":${#waits[@]},\"stalls\":${#stalls[@]}"
}

# basic [MEMBERS]: one second, in which each row has a different count.
# shellcheck disable=SC2120
basic() {
	begin "$@"
	counters='"seen":"17"' window 1000 2000 \
		'full mutex 1 1 1 1 0 task 4 0 1000000 100 10 100000 100000' \
		'full mutex 2 1 2 1 1 handover 0 0 550000 0 1 550000 550000 - 1' \
		'full rwsem:W 3 2 3 2 2 readers 0 0 3000000000' \
		'full rwsem:R 7 2 3 4 2 task 4 0 2000 0 2 1000 1000' \
		'full spinlock 4 3 4 3 3 no_owner 0 0 900 900 3 300 300' \
		'blame mutex 1 1 1 1 0 task 4 5 800000 0 4 1000 300000 - 0 8' \
		'blame mutex 2 1 2 1 1 task 4 6 200000 0 0 1000 200000 - 0 2' \
		'blame mutex 2 1 2 1 1 handover 0 0 50000 0 0 50000 50000 - 0 1' \
		'blame rwsem:W 3 2 3 2 2 readers 0 0 2900000000 0 1 1000 2900000000 - 0 100' \
		'blame rwsem:R 7 2 3 4 2 task 1 0 1500 0 1 1500 1500 - 0 1'
	end
}

# rows OPTION...: the rows of the capture "data", as CSV with counts only, on one line.
rows() {
	read_ -i data -q -x, -F contended,wait_total "$@" | cut -d, -f1,3- | sed 's/, / /g' | paste -sd'|'
}

# json FILTER OPTION...: of the capture "data".
json() {
	read_ "${@:2}" -i data --format json >.json
	jq -cr "$1" .json
}

# fails STATUS REGEX ARGUMENT...: with one line on stderr, and none on stdout.
fails() {
	run read_ "${@:3}"
	assert_match "$stderr" "^lockmod-read: .*$2"
	assert_eq "$status $(wc -l <<<"$stderr") $stdout" "$1 1 "
}

# No test may load a module into the machine that it runs on.
setup() {
	mkdir bin
	printf '%s\n' '#!/bin/sh' 'echo modprobe: FATAL: Module not found >&2' 'exit 1' >bin/modprobe
	chmod +x bin/modprobe
	PATH=$PWD/bin:$PATH
	basic >data
}
