#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: hosts.sh [BUILD-DIR]
#
# Prints the CPU time and the memory of one verdict on the captures of many hosts, each of 90 s
# and about 4,500 rows, and fails unless it counts the hosts right. Needs GNU time.

set -euo pipefail
top=$(realpath "$(dirname "$0")/../..")
build=$(realpath -m "${1:-$top/.build/bench-reader}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

make -s -C "$top/user" -j"$(nproc)" O="$build" >&2
read -ra flags <"$build/flags"
"${CC:-cc}" -I"$top/include" -I"$top/user" -o "$work/generate" "$top/tests/bench/history.c" \
	"$build/liblockmod.a" "${flags[@]}"

mkdir "$work/fleet"
printf '%5s %8s %9s  %s\n' hosts seconds 'peak MiB' 'hosts of each major cause'
for host in {1..200}; do
	"$work/generate" 45 100 "$host" >"$work/fleet/$host"
	[[ $host == @(1|50|100|200) ]] || continue
	command time -f '%U %S %M' -o "$work/time" "$build/lockmod-read" why -i "$work/fleet" --format json \
		>"$work/verdict"
	counts=$(jq -r '[.causes[] | select(.severity != "minor").other_hosts | length + 1] | join(" ")' \
		"$work/verdict")
	awk -v hosts="$host" -v counts="$counts" \
		'{ printf "%5d %8.2f %9.1f  %s\n", hosts, $1 + $2, $3 / 1024, counts }' "$work/time"
done
[[ $counts == '37 5 1' ]]
