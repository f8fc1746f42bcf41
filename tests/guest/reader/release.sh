#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# $RELEASED_READ with today's module, and today's reader with $RELEASED_KO.

# shellcheck source-path=SCRIPTDIR source=../../lib/tap.sh
. "$(dirname "$0")/../../lib/tap.sh"
# shellcheck source-path=SCRIPTDIR source=../../lib/guest.sh
. "$(dirname "$0")/../../lib/guest.sh"

# Programs start much faster from the guest's memory.
old=/run/released-read new=lockmod-read
cp "$RELEASED_READ" $old
insmod "$LOCKMOD_KO/lockmod_test.ko"
number='[0-9]+' offset='\+0x[0-9a-f]+'

teardown() {
	lmt release >/dev/null
	wait
	unload
}

# asleep PID STATE FUNCTION
asleep() {
	grep -q "^State:.$2" "/proc/$1/status" && grep -q "$3" "/proc/$1/stack"
}

# views READER [OPTION...]: of what known_answers did.
views() {
	local options=("${@:2}" -q '-x,') mutex=(-Y mutex -L lmt_locks) table time

	assert_match "$("$1" "${options[@]}" -Y semaphore -F contended)" "^7, $number, semaphore, lmt_poke$offset\$"
	table=$("$1" "${options[@]}" "${mutex[@]}" -F contended)
	assert_match "$table" "^2, $number, mutex, lmt_pair_wait$offset\$"
	IFS=', ' read -r _ time _ <<<"$table"
	assert_true "$time * 100 >= $truth * 80 && $time * 100 <= $truth * 105"
	assert_match "$("$1" "${options[@]}" "${mutex[@]}" -o -S lmt_pair_wait)" ", mutex, lmt_pair_hold$offset"
	table=$("$1" waiters "${options[@]}" "${mutex[@]}")
	assert_match "$table" ", waiting, mutex, .*, $waiter, .*, lmt_site_b$offset, $holder, .*, lmt_site_a$offset"
	assert_eq "$(wc -l <<<"$table")" 1
	table=$("$1" stalls "${options[@]}" "${mutex[@]}")
	assert_eq "$(grep -cE ", acquired, mutex, .*, lmt_pair_wait$offset, .*, lmt_pair_hold" <<<"$table")" 2
}

# known_answers READER OTHER-READER
known_answers() {
	local truth holder waiter

	lmt poke rounds=7
	truth=$(lmt pair mutex rounds=2 hold_us=300000)
	truth=${truth##*time=}
	lmt take mutex site=a hold_us=-1 &
	holder=$!
	eventually asleep $holder S lmt_site_a
	lmt take mutex site=b &
	waiter=$!
	eventually asleep $waiter D lmt_site_b

	views "$1"
	"$1" record -q -o saved
	views "$2" -i saved
	# The status of COMMAND is not the reader's.
	"$1" -q -x, -Y semaphore -- sh -c 'echo poke rounds=3 >/dev/lockmod_test; exit 9' >own
	assert_match "$(<own)" '^3, '
	"$1" --format prometheus >metrics
	assert_match "$(<metrics)" '^lockmod_wait_seconds_count\{type="semaphore"\} 10$'
}

test_released_reader_with_todays_module() {
	load
	known_answers $old $new
}

test_todays_reader_with_released_module() {
	insmod "$RELEASED_KO"
	known_answers $new $old
}

# The least of each range, which is never the default.
test_released_parameters_are_accepted() {
	local parameter directory=/sys/module/lockmod/parameters
	local parameters=(cpu_table_kb=2 fold_table_kb=32 history_kb=256 max_waits=64 stack_depth=1
		window_ms=10 sample_hz=0 stall_ms=1 unwind_cache=N unwind_check=1)

	load "${parameters[@]}"
	for parameter in "${parameters[@]}"; do
		assert_eq "${parameter%=*}=$(<"$directory/${parameter%=*}")" "$parameter"
	done
	assert_true "$(<$directory/family_id) > 0 && $(<$directory/memory_kb) > 0"
	unload
	load stack_depth=64 window_ms=60000 sample_hz=2000 stall_ms=3600000 unwind_check=1048576
}

tap_main "$@"
