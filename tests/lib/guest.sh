# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For shell tests that run in a guest. The commands of lmt are in tests/kmod/lmt.h.

[[ -n ${LOCKMOD_KERNEL:-} ]] || { echo "$0 loads modules: run it with tests/vm/run" >&2; exit 2; }

# load [PARAMETER...]
# shellcheck disable=SC2120
load() {
	insmod "$LOCKMOD_KO/lockmod.ko" "$@"
	[[ -e /dev/lockmod_test ]] || insmod "$LOCKMOD_KO/lockmod_test.ko"
}

unload() {
	[[ ! -d /sys/module/lockmod ]] || rmmod lockmod
}

# lmt COMMAND...: runs it in this shell's process, and prints its result.
lmt() {
	local fd result=

	exec {fd}<>/dev/lockmod_test
	echo "$*" >&"$fd"
	read -r result <&"$fd" || :
	exec {fd}>&-
	echo "$result"
}
