#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: recording.sh [DIR]
#
# Prints how fast, and in how much memory, lockmod-read and perf report on a recording of
# 100 MB, and on its first quarter. A guest makes the recording, which is kept in DIR.

# shellcheck source-path=SCRIPTDIR source=../vm/lib.sh
. "$(dirname "$0")/../vm/lib.sh"

dir=$(realpath -m "${1:-$top/.build/bench-recording}")
perf=$("$vm/debian-perf" 6.12)
reader=$top/.build/programs/lockmod-read
# shellcheck disable=SC2016
[[ -s $dir/whole ]] || "$top/tests/boot" 6.12 --timeout 900 --out "$dir" -- bash -ec '
	cat /proc/kallsyms >"$LOCKMOD_OUT/kallsyms"
	"$0" lock record -a -B --max-size 100M -o /run/data -- storm 0 || [[ -s /run/data ]]
	cp /run/data "$LOCKMOD_OUT/whole"' "$perf" >&2
make -s -j"$(nproc)" -C "$top/user" O="${reader%/*}"
cd "$dir"
head -c $(($(stat -c %s whole) / 4)) whole >quarter

# measure LABEL COMMAND...: the least CPU time of three runs.
measure() {
	for _ in 1 2 3; do
		command time -f '%U %S %M' -o time "${@:2}" --kallsyms kallsyms &>/dev/null
		cat time
	done | awk -v label="$1" 'NR == 1 || $1 + $2 < best { best = $1 + $2 } $3 > peak { peak = $3 }
		END { printf "%-28s %8.2f %9.1f\n", label, best, peak / 1024 }'
}

printf '%-28s %8s %9s\n' "$(stat -c %s whole) bytes" seconds 'peak MiB'
measure perf "$perf" lock contention -i whole
measure 'perf -t' "$perf" lock contention -i whole -t
measure lockmod-read "$reader" -i whole
measure 'lockmod-read -t' "$reader" -i whole -t
measure 'lockmod-read, a quarter' "$reader" -i quarter
