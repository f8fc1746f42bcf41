# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Compiles a stand-in for a kernel, and makes captures of it. Where its frames are comes
# from binutils, and their lines from the comments in its source.

symbol_tests=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
# shellcheck source-path=SCRIPTDIR source=../capture/lib.sh
. "$symbol_tests/../capture/lib.sh"

kernel_id=aa11223344556677889900112233445566778899
slide=0x1a200000

# compile OUTPUT BUILD-ID [FLAG...]
compile() {
	local out=$PWD/$1 kind=(-static '-Wl,-e,outer,-Ttext-segment=0xffffffff81000000')

	[[ $1 != *.ko ]] || kind=(-r -ffunction-sections)
	[[ $(uname -m) != x86_64 ]] || kind+=(-mcmodel=kernel)
	mkdir -p "$(dirname "$out")"
	(cd "$symbol_tests" && "${compiler:-cc}" -g -O1 -fno-inline -fno-pie -nostdlib "${kind[@]}" \
		"-Wl,--build-id=0x$2" "${@:3}" -o "$out" kernel.c twin.c)
}

# address NAME: where a symbol of vmlinux is at run time.
address() {
	printf '%#x' $((0x$(nm vmlinux | awk -v name="$1" '$3 == name { print $1 }') + slide))
}

# locate FILE FUNCTION [N]: sets name, size, offset and place to describe the address to
# which the first call in the Nth function of that name returns.
locate() {
	local start

	name=$2
	read -r start size < <(nm -nS "$1" | awk -v name="$2" '$4 == name { print $1, $2 }' | sed -n "${3:-1}p")
	place=$(objdump -d --no-show-raw-insn "$1" | awk -v label="$start <$2>:" '
		$0 == label { inside = 1 }
		called { sub(":", "", $1); print $1; exit }
		inside && $2 ~ /^(call|bl$)/ { called = 1 }')
	size=$((0x$size)) offset=$((0x$place - 0x$start)) place=$(printf '%#x' $((0x$place + slide)))
}

# frame [MEMBERS]: what locate found, without its address.
frame() {
	echo "{\"name\":\"$name\",\"offset\":$offset,\"size\":$size${1:+,$1}}"
}

# The members of the header of a kernel that shows its addresses, and one that hides them.
shown() {
	printf '"release":"9.9-test","build_id":"%s","anchors":[%s,%s]' "$kernel_id" \
		"{\"name\":\"anchor_code\",\"address\":\"$(address anchor_code)\"}" \
		"{\"name\":\"anchor_data\",\"address\":\"$(address anchor_data)\"}"
}

hidden() {
	printf '"release":"9.9-test","build_id":"%s","hidden":true' "$kernel_id"
}

# capture MEMBERS FRAMES [LOCK-ADDRESS]: writes "capture", with one row. FRAMES is one or more objects.
capture() {
	{
		header "$1"
		echo '{"record":"window"}'
		list symbols "$2"
		list stacks "{\"frames\":[$(seq -s, "$(tr -cd '{' <<<"$2" | wc -c)")]}"
		list threads '"1 1"'
		list processes '"1 1"'
		list locks "\"1 ${3:-0}\""
		list rows '"full mutex 1 1 1 1 0 no_owner 0 0 5"'
		echo '{"record":"commit","threads":1,"processes":1,"locks":1,"rows":1}'
		end
	} >capture
}
