#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the probes on the scheduler and on I/O add to each event. It runs under -icount, on one CPU.

# shellcheck source-path=SCRIPTDIR source=../lib/guest.sh
. "$(dirname "$0")/../lib/guest.sh"
set -euo pipefail

# each COUNT COMMAND...: the instructions that COMMAND takes, divided by COUNT. That is its own time,
# since the clock also runs while the kernel makes it pause.
each() {
	local TIMEFORMAT='%3U %3S'

	{ time "${@:2}" >/dev/null; } 2>&1 | awk -v count="$1" '{ printf "%.0f\n", ($1 + $2) * 1e9 / count }'
}

# A byte goes to another process and back: two wake-ups and two switches. perf goes by the clock,
# so the faster of two runs leaves out what the kernel does in the background.
pipe() {
	for _ in 1 2; do "$PERF" bench sched pipe -l 20000; done |
		awk '/usecs\/op/ && (!least || $1 < least) { least = $1 } END { printf "%.0f\n", least * 1000 }'
}

# The same in uninterruptible sleep, with nothing else to do: it never leaves the kernel.
rally() (
	chrt -f -p 1 "$BASHPID"
	lmt rally rounds=50000 &
	lmt rally rounds=50000 first=1
	wait
)

# The reader sleeps for each block, just long enough for a switch to a loop and back. An idle
# guest's clock would jump.
read_directly() {
	while :; do :; done &
	chrt -f 1 dd if="$1" of=/dev/null bs=4k count=10000 iflag=direct 2>&1 |
		awk '/copied/ { printf "%.0f\n", $(NF - 3) * 1e9 / 10000 }'
	kill $!
}

measure() {
	pipe
	each 50000 rally
	read_directly /dev/nullb0
	read_directly /mnt/data
	each 25000 dd if=/dev/zero of=/mnt/file bs=4k count=25000 status=none
	rm /mnt/file
	sync -f /mnt
}

# with LABEL PARAMETER...
with() {
	load "${@:2}"
	printf '%-17s' "$1"
	paste <(measure) - <<<"$alone" | awk '{ printf " %7d %+5.1f%%", $1, 100 * $1 / $2 - 100 }'
	echo
	unload
}

insmod "$LOCKMOD_KO/lockmod_test.ko"
modprobe null_blk irqmode=2 completion_nsec=4000 memory_backed=1 gb=1
mkfs.ext4 -qF -b 4096 -N 64 -J size=4 -E nodiscard,lazy_itable_init=0 /dev/nullb0
mount -o noatime /dev/nullb0 /mnt
dd if=/dev/zero of=/mnt/data bs=1M count=40 conv=fsync status=none

printf '%-17s' instructions
printf ' %14s' 'pipe trip' 'blocked trip' 'read of disk' 'read of file' 'buffered write'
alone=$(measure)
printf '\n%-17s' nothing
# shellcheck disable=SC2086
printf ' %7d       ' $alone
echo
with wake_probe sleep_probe=0 tick_probe=0 bio_probe=0 dirty_probe=0
with everything
