#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Misuse, failures, output files and hostile names.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

top=$(realpath "$(dirname "$0")/../../..")

test_bad_values_are_named() {
	local option

	for option in -k -F -Y --by --format -E -C -p --tid --max-stack --stack-skip -M -d -I --since --until; do
		fails 2 "'bogus'" -i data "$option" bogus
	done
	fails 2 "'nope'" -i data -F contended,nope
	fails 2 "'3-1'" -i data -C 3-1
	fails 2 "'-1'" -i data -p -1
	fails 2 "'0'" -i data -E 0
	fails 2 "'4294967297'" -i data -p 4294967297
	fails 2 "'2023-02-30'" -i data --since 2023-02-30
	fails 2 "','" -i data -Y ,
	fails 2 slab -i data -L '&kmalloc-64'
	for option in '' : + . x 1 "\\" $'\n'; do fails 2 separator -i data -x "$option"; done
}

test_misuse() {
	fails 2 "subcommand 'sleep'" sleep 1
	fails 2 "subcommand 'co'" co
	fails 2 "'waiters' must come first" -i data waiters
	fails 2 'option --bogus' --bogus
	fails 2 'option -Z' -qZ
	fails 2 'option -t' waiters -t
	fails 2 'needs a value' -E
	fails 2 'takes no value' --threads=1
	fails 2 'never delays' -J 1ms@tasklist_lock
	fails 2 COMMAND -i data -- true
	fails 2 'with -d' -i data -d 1
	fails 2 'look back' --since 1m -- true
	fails 2 'look back' stalls --follow --until 1m
	fails 2 'only once' -i - -i -
	fails 2 CSV -i data -x, --format json
	fails 2 histogram -i data -o --histogram
	fails 2 p99 -i data -o -k p99
}

test_every_option_is_in_the_manual() {
	local manual subcommand option

	manual=$(sed 's/\\-/-/g' "$top/docs/lockmod-read.8")
	for subcommand in contention waiters stalls record overhead; do
		run read_ "$subcommand" --help
		assert_eq "$status $stderr" '0 '
		assert_match "$stdout" '^Examples:'
		assert_no_match "$stdout" '.{81}'
		while read -r option; do
			assert_match "$manual" "^\.B[IR]? .*$option\\b"
		done < <(grep -oE -- '^ +(-., )?--[a-z-]+' <<<"$stdout" | grep -oE -- '--.*')
	done
	assert_eq "$(read_ --version)" "lockmod-read $(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' "$top/dkms.conf")"
}

test_help_offers_the_formats_that_work() {
	local subcommand format inputs working

	basic >data
	for subcommand in contention waiters stalls why diff; do
		inputs=(-i data) working=()
		[[ $subcommand != diff ]] || inputs=(data data)
		for format in text csv json html folded pprof prometheus; do
			run read_ $subcommand "${inputs[@]}" --format $format --output out
			((status)) || working+=("$format")
		done
		assert_eq "$(read_ $subcommand --help | sed -n '/^ *--format /{n;s/^ *//p}')" "${working[*]}"
	done
}

test_every_json_member_is_documented() {
	local name wait

	wait=$(one 0 500 process=2 thread=3)
	{ basic; begin; snapshot 500 "$wait" "$wait"; end; } >data
	{
		json . --by stack,lock,thread,process,comm,cgroup,cpu,blocker,host --histogram
		json . -ov
		json . waiters
		json . stalls
		json . stalls --follow
	} | jq -r 'del(.counters) | .. | objects | keys[]' | sort -u >members
	assert_true "$(wc -l <members) > 70"
	while read -r name; do
		grep -qF "\`$name\`" "$top/docs/json.md" || fail "$name is not in docs/json.md"
	done <members
}

test_bad_input_is_a_failure() {
	fails 1 'missing.*No such file' -i missing
	printf 'PERFILE2h\0\0\0\0\0\0\0' >perf.data
	fails 1 'perf' -i perf.data
	sed '8s/full mutex 1/full mutex 99/' data >damaged
	fails 1 'damaged.*8' -i damaged
}

test_cut_capture_gives_its_whole_windows() {
	head -n -1 data >partial
	run read_ -i partial -q
	assert_eq "$status $stdout" "0 $(read_ -i data -q)"
	assert_match "$stderr" warning
}

test_output_is_replaced_only_on_success() {
	echo old >report
	chmod 640 report
	fails 1 missing -i missing --output report
	fails 1 missing record -i missing -o report
	fails 2 typo -i data -L typo --output report
	assert_eq "$(<report) $(find . -name '.lockmod*')" 'old '
	ln -s report link
	assert_eq "$(read_ -i data --output link)" ''
	assert_eq "$(<report) $(stat -c %a report) $(readlink link)" "$(read_ -i data) 600 report"
	fails 1 'nowhere/report: No such file' -i data --output nowhere/report
	fails 1 'Is a directory' -i data --output bin
}

test_signal_leaves_no_temporary_file() {
	local fd

	mkfifo input
	"$LOCKMOD_READ" record -i input -o saved &
	# The reader opens its input after its output.
	exec {fd}>input
	assert_eq "$(find . -name '.lockmod*' | wc -l)" 1
	kill -TERM $!
	run wait $!
	exec {fd}>&-
	assert_eq "$status $(find . -name '.lockmod*' -o -name saved)" '143 '
}

test_fifo_and_descriptor_are_written_in_place() {
	mkfifo fifo
	read_ -i data --output fifo &
	assert_eq "$(cat fifo)" "$(read_ -i data)"
	wait $!
	{ echo first; read_ -i data -q -E 1 --output /dev/stdout; } >both
	assert_eq "$(wc -l <both)" 2
}

test_full_disk() {
	fails 1 'No space left' -i data --output /dev/full
	fails 1 'No space left' record -i data -o /dev/full
	run bash -c '"$@" >/dev/full' - "$LOCKMOD_READ" --help
	assert_eq "$status" 1

	echo old >saved
	run bash -c 'ulimit -f 1; "$@"' - "$LOCKMOD_READ" record -i data -o saved
	assert_match "$stderr" 'saved: File too large'
	assert_eq "$status $(<saved)" '1 old'
}

test_closed_pipe_is_silent() {
	local action

	mkfifo fifo
	for action in - ''; do
		run bash -c 'trap "$0" PIPE; exec 3<>fifo >fifo 3<&-; "$@"' "$action" "$LOCKMOD_READ" -i data
		assert_eq "$status $stderr" '1 '
	done
}

# A capture of 20 windows, each with one wait.
long() {
	local i

	begin
	for ((i = 0; i < 20; i++)); do window $((i * 1000)) $((i * 1000 + 1000)) 'full reason=handover time=100'; done
}

test_full_disk_keeps_the_whole_batches() {
	{ long; end; } >input
	echo old >saved
	run bash -c 'ulimit -f 6; "$@"' - "$LOCKMOD_READ" record -i input -o saved
	assert_match "$stderr" 'is in saved.partial-'
	assert_eq "$status $(<saved)" '1 old'
	mv saved.partial-* data
	assert_match "$(tail -n 1 data)" '^\{"record":"commit".*\}$'
	assert_eq "$(json .total.contended)" "$(read_ record -i input -o - | head -c 6144 | grep -c '"commit".*}$')"
}

has_written() {
	[[ $(cat .lockmod-* | zcat 2>/dev/null | grep -c '"commit"') == "$1" ]]
}

test_hang_up_keeps_the_whole_batches() {
	local fd

	mkfifo input
	echo old >saved.gz
	env --default-signal=HUP "$LOCKMOD_READ" record -i input -o saved.gz &
	exec {fd}>input
	{ long; snapshot 20000 ''; } >&"$fd"
	# The snapshot is written only once the last window is committed.
	eventually has_written 21
	kill -HUP $!
	run wait $!
	assert_eq "$status $(<saved.gz) $(find . -name '.lockmod*')" '129 old '
	mv saved.gz.partial-* data
	assert_eq "$(json .total.contended)" 20
}

test_other_spellings() {
	assert_eq "$(read_ -i data --by pid,tid)" "$(read_ -i data --by process,thread)"
	assert_eq "$(read_ -i data -x '\t')" "$(read_ -i data -x $'\t')"
}

test_name_of_the_output_suggests_a_format() {
	run read_ -i data --output x.html
	assert_match "$status $stderr" '^0 .*x.html gets plain text.*--format html$'
	assert_eq "$(<x.html)" "$(read_ -i data)"
	assert_eq "$(read_ -i data --output x.html --format text 2>&1; read_ -i data -x, --output x.csv 2>&1)" ''
}

test_only_metrics_are_saved_for_all_to_read() {
	local format

	umask 022
	touch json
	for format in text json html pprof prometheus; do
		read_ -i data --format $format --output $format
	done
	assert_eq "$(stat -c %a text json html pprof prometheus | xargs)" '600 600 600 600 644'
}

test_capture_without_i() {
	gzip -k data
	chmod +x data.gz
	fails 1 'did you mean -i data\?' stalls data
	fails 1 'did you mean -i ./data.gz\?' waiters ./data.gz
	fails 2 'did you mean -i data\?' data
	fails 2 'did you mean -i data\?' top data
	fails 2 'did you mean -i data\?' stalls --since 1m data
	fails 1 'cannot run nothing.data: No such file' stalls nothing.data
	fails 1 'cannot run ./bin: Permission denied' -- ./bin
}

test_closed_standard_descriptors() {
	run bash -c '"$@" >&-' - "$LOCKMOD_READ" -i data
	assert_eq "$status $stderr" '1 lockmod-read: cannot write standard output: Bad file descriptor'
	head -n -1 data | read_ -i - --output report 2>&-
	assert_eq "$(<report)" "$(read_ -i data)"
}

test_record_copies_a_capture() {
	local view

	umask 0
	run read_ record -i data
	assert_match "$stderr" 'saved lockmod.data'
	read_ record -q -i data -o saved.gz
	assert_eq "$(stat -c %a lockmod.data saved.gz | paste -sd' ')" '600 600'
	read_ record -i data -z -o - | gzip -t
	gzip -t saved.gz
	for view in -v -t -l -ov --format=json; do
		assert_eq "$(read_ -i saved.gz "$view")" "$(read_ -i data "$view")"
		assert_eq "$(read_ record -i lockmod.data -o- | read_ -i- "$view")" "$(read_ -i data "$view")"
	done
	assert_no_match "$(read_ record -i data --redact -o-)" 'db1|worker|ffff'
	run read_ record -i data -p 100 -G nothing -o all
	assert_match "$stderr" 'whole machine'
	assert_eq "$(read_ -i all)" "$(read_ -i data)"
}

test_colour_needs_a_terminal() {
	on_terminal() { env TERM=xterm "$@" script -qec "'$LOCKMOD_READ' -i data" /dev/null </dev/null; }
	assert_match "$(on_terminal NO_COLOR=)" $'\e\\[1m'
	assert_no_match "$(on_terminal NO_COLOR=1)$(on_terminal TERM=dumb)$(TERM=xterm read_ -i data)" $'\e'
}

test_without_the_module() {
	[[ ! -d /sys/module/lockmod ]] || fail 'these tests are for a machine without the module'
	fails 1 'not loaded.*modprobe lockmod'
	fails 1 'not loaded' waiters
	fails 1 'not loaded' record
	run read_ -- touch ran
	assert_match "$stderr" 'cannot load the lockmod module \(modprobe: FATAL: Module not found\)'
	assert_eq "$status $(find . -name ran -o -name '*lockmod*')" '1 '
	fails 2 "'no_such_lock'" -L no_such_lock -d 1h
}

hostile() {
	local wait

	threads=('101 100 %1b]0;x%07%0a%ff%c2%9b 11' '102 100 =1+1,@a;%22b%5c 12' '201 200 %e2%80%aeab%c3%a9 21' '300 300 -2%09,=x 31')
	processes[0]='100 100 %0d%0a#x 10 5 /a%0a1,%202%1b[2J'
	wait=$(one 0 500 holder=2; one 0 500 thread=3 lock=3)
	host=h%1b%0a basic
	host=h%1b%0a begin
	snapshot 500 "$wait" "$wait"
	end
}

test_hostile_names_stay_text() {
	local view format

	hostile >data
	for view in -t -ot '--by=comm,process,cgroup,host,blocker' waiters stalls; do
		for format in text csv json; do
			read_ "$view" -i data --format "$format" >out
			iconv -f UTF-8 -t UTF-8 out >/dev/null
			assert_eq "$(LC_ALL=C grep -caP '[\x00-\x09\x0b-\x1f\x7f]|\xc2[\x80-\x9f]|\xe2\x80\xae' out)" 0
		done
		jq -e .schema out >/dev/null
		read_ "$view" -i data -x, >out
		assert_eq "$(sed '1!{/^#/d}' out | awk -F, '{ print NF }' | sort -u | wc -l)" 1
		assert_no_match "$(<out)" '"|;|, *([=+@]|-[^1])'
	done
	assert_eq "$(json '.rows | map(.comm)' --by comm -p 100)" '["\u001b]0;x\u0007\n\\xff'$'\xc2\x9b''","=1+1,@a;\"b\\"]'
	assert_match "$(read_ -i data -t)" 'abé$'
	fails 2 '\\x1b\[2J\\x0a' -k $'\e[2J\n'
}

tap_main "$@"
