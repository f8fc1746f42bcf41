#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Resets the machine in a hang, with the spooler running and nothing synced for it.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"
set -e

# hung_for SECONDS: by the spool.
hung_for() {
	[[ $(lockmod-read waiters -i $disk/reset --threshold "$1" -q -x, 2>/dev/null) ]]
}

load
lockmod-read record --spool $disk/reset &
lmt take mutex hold_us=-1 &
holder=$!
eventually grep -q lmt_site /proc/$holder/stack
lmt take mutex &
eventually hung_for 3
echo $holder >"$LOCKMOD_OUT/holder"
echo 8 >/proc/sys/kernel/printk
echo b >/proc/sysrq-trigger
