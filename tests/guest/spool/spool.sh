#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The spooler against the real module and a real disk, in the boot after hang.sh.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

setup() {
	load
}

teardown() {
	local pids

	fsfreeze -u $disk 2>/dev/null || :
	mapfile -t pids < <(jobs -p)
	((${#pids[@]} == 0)) || kill -KILL "${pids[@]}" 2>/dev/null || :
	wait
	unload
}

# start DIR: as $spooler.
start() {
	dir=$1
	lockmod-read record -q -I 200ms --spool "$dir" 2>>log &
	spooler=$!
}

# has_pokes N
has_pokes() {
	[[ $(lockmod-read -i "$dir" -Y semaphore -S lmt_ --by type -q -x, -F contended 2>warnings || :) == "$1,"* ]]
}

test_the_holder_is_named_after_a_reset() {
	local holder

	holder=$(<"$LOCKMOD_OUT/holder")
	assert_match "$(lockmod-read waiters -i $disk/reset | head -n 3)" "hang.sh.*\\b$holder\\b"
	lockmod-read record -q --spool $disk/reset -d 100ms
	assert_match "$(lockmod-read waiters -i $disk/reset | tee "$LOCKMOD_OUT/waiters")" "hang.sh.*\\b$holder\\b"
}

has_blocked_task() {
	[[ $(lockmod-read waiters -i "$dir" --threshold 1s 2>/dev/null || :) == *lmt_site* ]]
}

# Nobody waits for a lock, as when a disk is dead.
test_a_blocked_task_is_in_the_next_snapshot() {
	local task

	start $disk/blocked
	lmt poke rounds=1
	eventually has_pokes 1
	lmt take mutex hold_us=-1 blocked=1 &
	task=$!
	eventually has_blocked_task
	kill -KILL "$spooler"
	lmt release
	wait $task
	assert_no_match "$(lockmod-read why -i "$dir")" Calm
	assert_eq "$(lockmod-read record -i "$dir" -o - | jq 'select(.record == "snapshot").has_blocked' | uniq)" true
}

test_each_wait_counts_once_across_restarts_and_reloads() {
	lmt poke rounds=3
	start $disk/restarts
	eventually has_pokes 3
	kill -KILL "$spooler"
	wait "$spooler" || :
	lmt poke rounds=4
	start $disk/restarts
	eventually has_pokes 7
	unload
	load
	lmt poke rounds=5
	eventually has_pokes 12
	kill "$spooler"
	wait "$spooler"
	has_pokes 12
	assert_eq "$(<warnings)" ''
}

test_a_hung_disk_does_not_pin_the_module() {
	start $disk/frozen
	lmt poke rounds=3
	eventually has_pokes 3
	fsfreeze -f $disk
	eventually grep -q percpu_rwsem_wait /proc/"$spooler"/stack
	lmt poke rounds=4
	assert_eq "$(</sys/module/lockmod/refcnt)" 0
	fsfreeze -u $disk
	eventually has_pokes 7
}

test_a_full_disk_loses_nothing() {
	mkdir small
	mount -t tmpfs -o size=256k small small
	cat /dev/zero >small/filler || :
	start small/spool
	lmt poke rounds=3
	eventually grep -q 'No space left' log
	rm small/filler
	eventually has_pokes 3
	kill "$spooler"
	wait "$spooler"
	umount small
}

has_rotated() {
	local files=(small/spool/*)

	[[ -e ${files[0]} && ${files[0]} != *-00000001-* ]]
}

test_the_last_of_a_disk_is_left_alone() {
	mkdir small
	mount -t tmpfs -o size=2m small small
	head -c 1960k /dev/zero >small/filler
	lockmod-read record -q -I 5ms --spool small/spool --spool-size 128k 2>log &
	eventually has_rotated
	kill $!
	wait $!
	assert_eq "$(<log)" ''
	assert_true "$(stat -f -c %a small) >= 8"
	umount small
}

test_diff_compares_two_times_of_the_history() {
	local between

	lmt poke rounds=3
	# Reading closes the window.
	lockmod-read >/dev/null
	between=@$EPOCHREALTIME
	sleep 2
	lmt poke rounds=3
	assert_match "$(lockmod-read diff -Y semaphore --old "..$between" --new "$between..")" \
		'^Waiting (rose|fell) from [1-9].* to [1-9]'
}

tap_main "$@"
