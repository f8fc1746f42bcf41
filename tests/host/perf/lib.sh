# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# $GENERATE is the program of generate.c, which describes the scripts.

# shellcheck source-path=SCRIPTDIR source=../../lib/tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../lib/tap.sh"

# shellcheck disable=SC2034
sample=$(realpath "$(dirname "${BASH_SOURCE[0]}")/sample.txt")
export TZ=UTC PERF_BUILDID_DIR=cache

# The generator's kernel, from another boot.
setup() {
	cat >kallsyms <<-END
		ffffffff81000000 T _text
		ffffffff81001000 t __mutex_lock
		ffffffff81001100 T queued_spin_lock_slowpath
		ffffffff81001200 t rwsem_down_read_slowpath
		ffffffff81002000 T pipe_write
		ffffffff81002100 T pipe_read
		ffffffff81002200 T schedule
		ffffffff81002300 T _etext
		ffffffff81008000 d rtnl_mutex
		ffffffff81010000 D _edata
	END
}

# recording [OPTION...]: writes the file "data" from the script on stdin, where ";" ends a line.
recording() {
	tr ';' '\n' | "${GENERATE:?}" "$@" >data
}

# rows OPTION...: CSV rows of "data", in microseconds and on one line. Messages go to "notes".
rows() {
	"$LOCKMOD_READ" -i data -q -x, -F contended,wait_total "$@" 2>notes >rows || fail "$(<notes)"
	sed -E 's/([0-9])000(,|$)/\1\2/g; s/, / /g' rows | paste -sd ';'
}
