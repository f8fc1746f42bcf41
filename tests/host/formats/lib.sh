# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Captures that every format must cope with, and the text report's answers about them.

format_tests=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
# shellcheck source-path=SCRIPTDIR source=../reader/lib.sh
. "$format_tests/../reader/lib.sh"

# A name as it is in a capture, and as the text report shows it. It fits a task's 15 bytes.
odd_raw='<i>%22'\'';%0a%ff%5c$&%c3%a9'
# shellcheck disable=SC2034
odd_text='<i>"'\'';\x0a\xff\$&é'

# The capture "data" of the reader's tests, with that name for the host, a task, a
# process, a function and a module, and with markup that would end a script.
odd() {
	{
		begin
		window 1000 2000 'full time=5000' \
			'blame holder=1 holder_stack=5 time=4000 samples=1'
		snapshot 2000 "$(one 500 2000)" \
			"$(one 1100 1900)" 'count=1 time=5000'
		end
	} | sed -E -e "s/\\b(db1|worker|db|pipe_read|backup)\\b/${odd_raw//&/\\&}/g" \
		-e 's|vfs_read|</script><!--{{title}}|'
}

# Two windows with folded rows, an overflow and a wait without a stack.
folded() {
	begin
	counters='"seen":"9","unmatched":"2"' window 1000 2000 \
		'full time=7000000' \
		'full stack=0 time=500' \
		'stack stack=2 time=300000 count=3' \
		'thread thread=2 time=300000 count=3' \
		'lock time=300000 count=3' \
		'blame_holder holder_stack=5 time=6000000 samples=2'
	window 2000 4000 {stack,thread,lock}'_other type=spinlock time=40 spin=40 count=2' \
		'blame_other time=2500000 samples=1'
	end
}

empty() {
	header
	end
}

# text_total FIELD OPTION...: the sum of that column of the table, in its exact form.
text_total() {
	read_ "${@:2}" -q -x, -F "$1" 2>/dev/null | awk -F, '{ sum += $1 } END { printf "%.0f\n", sum }'
}

# each_question COMMAND: runs it with the options of each of many reports.
each_question() {
	local capture options

	folded >with-folding
	for capture in data with-folding "$capture_tests/data/every-field.jsonl"; do
		for options in '' -o -t '-o -l' '-Y mutex' '-S pipe'; do
			# shellcheck disable=SC2086
			"$1" -i "$capture" $options
		done
	done
}
