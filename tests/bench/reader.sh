#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: reader.sh [BUILD-DIR]
#
# Prints how fast, and in how much memory, lockmod-read reports on captures of two sizes.
# The time is CPU time, and the least of three runs. Needs GNU time.

set -eu
top=$(realpath "$(dirname "$0")/../..")
build=$(realpath -m "${1:-$top/.build/bench-reader}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

make -s -C "$top/user" -j"$(nproc)" O="$build" >&2
read -ra flags <"$build/flags"
"${CC:-cc}" -I"$top/include" -I"$top/user" -o "$work/generate" "$top/tests/bench/capture.c" \
	"$build/liblockmod.a" "${flags[@]}"

# measure LABEL ROWS FILE [OPTION...]
measure() {
	for _ in 1 2 3; do
		command time -f '%U %S %M' -o "$work/time" "$build/lockmod-read" -i "${@:3}" >/dev/null
		cat "$work/time"
	done >"$work/times"
	awk -v label="$1" -v rows="$2" -v bytes="$(stat -c %s "$3")" '
		NR == 1 || $1 + $2 < best { best = $1 + $2 }
		$3 > peak { peak = $3 }
		END {
			printf "%-24s %8d %9.0f %8.2f %9.0f %9.1f\n",
				label, rows, bytes / rows, best, rows / best, peak / 1024
		}' "$work/times"
}

printf '%-24s %8s %9s %8s %9s %9s\n' capture rows bytes/row seconds rows/s 'peak MiB'
for scale in 1 10; do
	rows=$((200000 * scale))
	"$work/generate" $((rows / 4000)) 4000 >"$work/capture"
	measure "${scale}x storm" "$rows" "$work/capture"
	measure "${scale}x storm, -l" "$rows" "$work/capture" -l
	gzip -f "$work/capture"
	measure "${scale}x storm, gzip" "$rows" "$work/capture.gz"
	# In small windows, most rows bring a new thread, process and lock with them.
	"$work/generate" $((rows / 50)) 50 >"$work/capture"
	measure "${scale}x quiet" "$rows" "$work/capture"
done
