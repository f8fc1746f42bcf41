#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: reader.sh [BUILD-DIR]
#
# Prints how fast, and in how much memory, lockmod-read reports on captures and spools of two sizes.
# The time is CPU time, and the least of three runs. Needs GNU time.

set -eu
top=$(realpath "$(dirname "$0")/../..")
build=$(realpath -m "${1:-$top/.build/bench-reader}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

make -s -C "$top/user" -j"$(nproc)" O="$build" >&2
read -ra flags <"$build/flags"
for generator in capture history; do
	"${CC:-cc}" -I"$top/include" -I"$top/user" -o "$work/generate-$generator" \
		"$top/tests/bench/$generator.c" "$build/liblockmod.a" "${flags[@]}"
done

# measure LABEL ROWS INPUT [ARGUMENT...]
measure() {
	for _ in 1 2 3; do
		command time -f '%U %S %M' -o "$work/time" "$build/lockmod-read" "${@:4}" -i "$3" >/dev/null
		cat "$work/time"
	done >"$work/times"
	awk -v label="$1" -v rows="$2" -v bytes="$(du -sb "$3" | cut -f1)" '
		NR == 1 || $1 + $2 < best { best = $1 + $2 }
		$3 > peak { peak = $3 }
		END {
			printf "%-28s %8d %9.0f %8.2f %9.0f %9.1f\n",
				label, rows, bytes / rows, best, rows / best, peak / 1024
		}' "$work/times"
}

printf '%-28s %8s %9s %8s %9s %9s\n' capture rows bytes/row seconds rows/s 'peak MiB'
for scale in 1 10; do
	rows=$((200000 * scale))
	"$work/generate-capture" $((rows / 4000)) 4000 >"$work/capture"
	measure "${scale}x storm" "$rows" "$work/capture"
	measure "${scale}x storm, -l" "$rows" "$work/capture" -l
	gzip -f "$work/capture"
	measure "${scale}x storm, gzip" "$rows" "$work/capture.gz"
	# In small windows, most rows bring a new thread, process and lock with them.
	"$work/generate-capture" $((rows / 50)) 50 >"$work/capture"
	measure "${scale}x quiet" "$rows" "$work/capture"
done

# The larger spool is a full one of the default size.
for scale in 1 10; do
	"$work/generate-history" $((1000 * scale)) 200 >"$work/capture"
	rm -rf "$work/spool"
	"$work/generate-history" $((1400 * scale)) 200 | "$build/lockmod-read" record -q -i - --spool "$work/spool"
	measure "${scale}x history, why" $((200000 * scale)) "$work/capture" why
	measure "${scale}x history, page" $((200000 * scale)) "$work/capture" --format html
	measure "${scale}x spool, why" $((280000 * scale)) "$work/spool" why
	measure "${scale}x spool, page" $((280000 * scale)) "$work/spool" --format html
	measure "${scale}x spool, why --since 10m" $((280000 * scale)) "$work/spool" why --since 10m
done
