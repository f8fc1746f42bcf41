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

# entries NAME ENTRY...: a list record, if there are any.
entries() {
	local IFS=,

	(($# < 2)) || list "$1" "${*:2}"
}

# strings NAME STRING...: likewise.
strings() {
	local quoted=("${@:2}")

	quoted=("${quoted[@]/#/\"}")
	entries "$1" "${quoted[@]/%/\"}"
}

# A FIELD is NAME=VALUE, and a later one overrides an earlier. One argument may hold several.
# Unless they say otherwise, worker 101 waits in pipe_read for a mutex that backup holds.
in_pipe='type=mutex stack=1 process=1 thread=1 lock=1 reason=task'
# Or web 201 waits in do_mmap for mmap_lock.
in_mmap='type=rwsem:W stack=3 process=2 thread=3 lock=2'

# fields FIELD...: adds them to the caller's associative array "field".
fields() {
	local pair pairs

	read -ra pairs <<<"$*"
	for pair in "${pairs[@]}"; do
		[[ $pair == *=* ]] || fail "not NAME=VALUE: $pair"
		field[${pair%%=*}]=${pair#*=}
	done
}

# members FIELD...: those of a JSON object. Any name will do.
members() {
	local -A field=()
	local name value all=''

	fields "$@"
	for name in "${!field[@]}"; do
		value=${field[$name]}
		[[ $value =~ ^([0-9]{1,15}|true|false)$ ]] || value=\"$value\"
		all+=,\"$name\":$value
	done
	echo -n "${all#,}"
}

# A row's columns after its kind, each with its value where the row's kind lacks it or no
# field gives one. A new column is one more word here.
columns=(type stack=0 process=0 thread=0 lock=0 cpu=0 reason=no_owner holder=0 holder_stack=0
	time spin=0 count=1 min max histogram=- aborted=0 samples=0)
declare -A kind_has=([full]=$in_pipe [blame]=$in_pipe [stack]='stack=1 process=1'
	[thread]='process=1 thread=1' [lock]=lock=1 [blame_holder]=reason=task
	[sample]="$in_pipe samples=1" [sample_stack]='stack=1 process=1 samples=1')

# add_row 'KIND FIELD...': to the caller's array "rows". min and max default to the mean.
add_row() {
	local -A field=()
	local row=${1%% *} column name mean

	fields type=mutex "${kind_has[$row]:-}" "${1#* }"
	[[ ${field[reason]:-} != task ]] || : "${field[holder]:=4}"
	mean=${field[time]:?}
	((${field[count]:-1} < 2)) || mean=$((mean / field[count]))
	for column in "${columns[@]}"; do
		name=${column%=*}
		[[ $column == *=* ]] || column=$mean
		row+=" ${field[$name]:-${column#*=}}"
		unset "field[$name]"
	done
	((!${#field[@]})) || fail "a row has no ${!field[*]}"
	rows+=("$row")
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
	entries stacks '{"frames":['{1\,2\,3,1\,2\,4,5\,6\,7,8\,9\,10,11\,12\,13\,14\,3,17\,3,18\,19}']}'
}

# As begin, with two brief stacks: 8 is what is left of 1 and 2, and 9 has only locking functions.
begin_storm() {
	begin '"detail_hz":1000'
	echo '{"record":"symbols","from":20,"list":[{"not_sampled":true}]}'
	echo '{"record":"stacks","from":8,"list":[{"frames":[1,2,20]},{"frames":[1,20]}]}'
}

threads=('101 100 worker 11' '102 100 worker 12' '201 200 web 21 4026532000 8 7' '300 300 backup 31')
processes=('100 100 db 10 5 /system.slice/db 1' '200 200 nginx 20 6 /system.slice/db2 - 4026532000 7 7'
	'300 300 backup 31 1 /')
objects=()
locks=('0xa1 0xffff888100000040' '0xa2 0xffff888100000080 - mmap_lock' '0xa3 0xffffffff82000000 15'
	'0xa4 0xffffffff82000140 16')

parties() {
	strings threads "${threads[@]}"
	strings processes "${processes[@]}"
	strings objects "${objects[@]}"
	strings locks "${locks[@]}"
}

commit() {
	echo "{\"record\":\"commit\",\"threads\":${#threads[@]},\"processes\":${#processes[@]},\"objects\":${#objects[@]},\"locks\":${#locks[@]}${1:+,$1}}"
}

# window START-MS END-MS ['KIND FIELD...'...], with the members $counters.
window() {
	local row rows=()

	for row in "${@:3}"; do add_row "$row"; done
	echo "{\"record\":\"window\",\"start\":\"$(($1 * ms))\",\"end\":\"$(($2 * ms))\",\"wall\":\"$((boot + $2 * ms))\",\"counters\":{${counters:-}}}"
	parties
	strings rows "${rows[@]}"
	commit "\"rows\":${#rows[@]}"
}

# one START-MS END-MS [FIELD...]: an open wait or a stall.
one() {
	local holder='holder=4 holder_stack=5'

	[[ $* != *reason=* || $* == *reason=task* ]] || holder=
	echo -n '{'
	members start=$(($1 * ms)) end=$(($2 * ms)) wall=$((boot + $2 * ms)) "$in_pipe" "$holder" "${@:3}"
	echo '}'
}

# records NAME FIELDS...: a list with an object for each argument.
records() {
	local each all=()

	for each in "${@:2}"; do all+=("{$(members "$each")}"); done
	entries "$1" "${all[@]}"
}

# asleep START-MS END-MS [FIELD...]: the fields of a blocked task or a sleep.
asleep() {
	echo "start=$(($1 * ms)) end=$(($2 * ms)) wall=$((boot + $2 * ms)) type=unknown process=1 thread=1 reason=unknown ${*:3}"
}

suspects=() blocked=() sleeps=() workloads=()

# snapshot NOW-MS WAITS [STALLS [CALLER...]]: WAITS and STALLS are lines from one(), and a
# CALLER is the fields of a caller's total. It has the members $has, and the lists whose fields
# are in the four arrays above.
snapshot() {
	local waits=() stalls=() callers=() caller

	[[ ! $2 ]] || mapfile -t waits <<<"$2"
	[[ ! ${3:-} ]] || mapfile -t stalls <<<"$3"
	for caller in "${@:4}"; do callers+=("{$(members type=mutex stack=1 epoch=7 "$caller")}"); done
	echo "{\"record\":\"snapshot\",\"now\":\"$(($1 * ms))\",\"wall\":\"$((boot + $1 * ms))\"${has:+,$has}}"
	parties
	entries waits "${waits[@]}"
	entries stalls "${stalls[@]}"
	entries callers "${callers[@]}"
	records suspects "${suspects[@]}"
	records blocked "${blocked[@]}"
	records sleeps "${sleeps[@]}"
	records workloads "${workloads[@]}"
	commit "\"workloads\":${#workloads[@]},\"suspects\":${#suspects[@]},\"blocked\":${#blocked[@]},\"sleeps\":${#sleeps[@]},\"waits\":${#waits[@]},\"stalls\":${#stalls[@]},\"callers\":${#callers[@]}"
}

# basic [MEMBERS]: one second, in which each row has a different count.
# shellcheck disable=SC2120
basic() {
	begin "$@"
	counters='"seen":"17"' window 1000 2000 \
		'full time=1000000 spin=100 count=10' \
		'full stack=2 thread=2 cpu=1 reason=handover time=550000 aborted=1' \
		"full $in_mmap cpu=2 reason=readers time=3000000000" \
		'full type=rwsem:R stack=7 process=2 thread=3 lock=4 cpu=2 time=2000 count=2' \
		'full type=spinlock stack=4 process=3 thread=4 lock=3 cpu=3 reason=no_owner time=900 spin=900 count=3' \
		'blame holder_stack=5 time=800000 count=4 min=1000 max=300000 samples=8' \
		'blame stack=2 thread=2 cpu=1 holder_stack=6 time=200000 count=0 min=1000 samples=2' \
		'blame stack=2 thread=2 cpu=1 reason=handover time=50000 count=0 samples=1' \
		"blame $in_mmap cpu=2 reason=readers time=2900000000 min=1000 samples=100" \
		'blame type=rwsem:R stack=7 process=2 thread=3 lock=4 cpu=2 holder=1 time=1500 samples=1'
	end
}

# sleepy [ROW...]: one second with a lock and with sleeps, of which one is still open. Its stacks are
#   1  a mutex in pipe_read      3  as 2, but brief    5  a timer in backup_flush
#   2  a page, in a read         4  an NFS server      6  a waker in end_io, and 7 in backup_flush
# The disk 65040 is vdb, and 2048 has no name.
# shellcheck disable=SC2120
sleepy() {
	local columns=("${columns[@]}" evidence=none holder_run_state=unknown holder_process=0 holder_site=0
		next=0 hold_time=0 hold_max=0 disk=0)
	local locks=('0xa1 0xffff888100000040' '0xb1 - - folio 1' '0xb2 - - disk 2' '0xb3 - - rpc 3')
	local objects=('0xb1 ext4 vdb1 12 /base/orders' '0xb2 - vdb' '0xb3 nfs - - - - - - - - - filer')
	local sleep='sleep type=unknown process=1 thread=1' by_irq='reason=interrupt holder_stack=6'
	local by_backup='reason=task holder_stack=7 holder_process=3 evidence=waker' name symbols=
	local blocked=("$(asleep 1500 2000 stack=2)") sleeps=("$(asleep 1000 1300 stack=4 serial=1)")

	header "\"host\":\"db1\",\"instance\":\"0x1\",\"stack_depth\":16,\"stall_min\":10000000,\"sample_hz\":400,\"sleep_min\":100000000,\"probes\":[${probes-\"sleeps\",\"bios\"}]"
	for name in mutex_lock pipe_read vfs_read __schedule io_schedule folio_wait_bit_common filemap_read \
		rpc_wait_bit_killable msleep backup_flush try_to_wake_up end_io; do
		symbols+=$(frame $name 8)
	done
	list symbols "$symbols"'{"not_sampled":true}'
	entries stacks '{"frames":['{1\,2\,3,4\,5\,6\,7\,3,4\,5\,6\,7\,13,4\,8\,3,4\,9\,10,11\,12,11\,10}']}'
	window 1000 2000 'full time=7000000 count=7' 'blame holder_stack=5 time=6000000 samples=2' \
		"$sleep stack=2 lock=2 disk=65040 $by_irq time=400000000 count=4 min=20000000 max=200000000" \
		"$sleep stack=3 disk=65040 reason=not_sampled time=100000000 count=1000" \
		"$sleep stack=2 process=2 thread=3 disk=2048 $by_backup time=150000000 count=30" \
		"$sleep stack=4 thread=2 lock=4 $by_backup time=300000000" \
		"$sleep stack=5 process=3 thread=4 $by_irq time=50000000 count=5" \
		'load type=unknown process=3 lock=3 disk=65040 time=900000000000 count=9' \
		'disk type=unknown lock=3 disk=65040 time=800000000000 count=8' "$@"
	has="\"has_blocked\":true,\"has_sleeps\":true${has:+,$has}" snapshot 2000 ''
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
