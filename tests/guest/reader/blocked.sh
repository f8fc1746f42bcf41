#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tables of blocked sleeps against the real module, in a guest. $LOCKMOD_READ is the program.

test_dir=$(realpath "$(dirname "$0")/../..")
# shellcheck source-path=SCRIPTDIR source=../../lib/guest.sh
. "$test_dir/lib/guest.sh"
# shellcheck source-path=SCRIPTDIR source=../../lib/tap.sh
. "$test_dir/lib/tap.sh"

teardown() {
	unload
	[[ ! -d /sys/module/null_blk ]] || rmmod null_blk
}

# cells OPTION...: the count and the keys of each row.
cells() {
	"${LOCKMOD_READ:?}" -q -x, -F contended "$@" | cut -d, -f1,3-
}

# On one CPU, and unable to preempt this shell, the partner runs only when the shell sleeps.
test_sleeps_have_their_caller_and_waker() {
	local me=$BASHPID partner

	taskset -p 1 $me
	load detail_hz=0
	lmt rally rounds=200 >/dev/null &
	partner=$!
	chrt -f -p 1 $me
	lmt rally first=1 rounds=200 >truth
	chrt -o -p 0 $me
	wait $partner
	assert_match "$(<truth)" '^count=200 '
	assert_match "$(cells -Y blocked -p $me -S lmt_rally)" '^200, blocked, lmt_rally\+'
	assert_match "$(cells -Y blocked -p $me -S lmt_rally --by holder.process,holder.caller)" \
		"^200, $partner, .*, lmt_return\+"
	assert_eq "$(cells -p $me -S lmt_rally -Y unknown)" ''
}

test_direct_reads_have_their_cause_and_device() {
	local reader

	modprobe null_blk irqmode=2 completion_nsec=20000000
	load
	dd if=/dev/nullb0 of=/dev/null bs=4k count=20 iflag=direct status=none &
	reader=$!
	wait $reader
	cells --by cause,device -p $reader >live
	assert_match "$(<live)" '^(1[5-9]|20), disk I/O, nullb0$'
	"$LOCKMOD_READ" record -q -o data
	assert_eq "$(cells -i data --by cause,device -p $reader)" "$(<live)"
}

tap_main "$@"
