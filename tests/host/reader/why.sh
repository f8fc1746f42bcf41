#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The verdict: of captures of real incidents, and of small ones with known answers.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

fixtures=$(realpath "$(dirname "$0")/../../fixtures")
s=1000000000

# opens REGEX [OPTION...]: the first cause in the capture "data", on one line, matches.
opens() {
	run read_ why -i data "${@:2}"
	assert_eq "$status" 0
	assert_match "$(sed '/^$/q' <<<"$stdout" | tr -s ' \n' ' ')" "$1"
}

# of FIXTURE REGEX
of() {
	cp "$fixtures/$1.data.gz" data
	opens "$2"
}

# causes [OPTION...]: kind, reason and culprit of each.
causes() {
	json '[.causes[] | "\(.kind) \(.reason) \(.culprit.thread.comm)"] | join("|")' why "$@"
}

test_real_incidents() {
	of incidents/smaps-agent '^server .* mmap_lock of server .* 74% behind mon-agent \(pids 231 and 232.* for reading'
	of incidents/stuck-reader-mid '^Still stuck .* server .* probably held by profiler .* now in I/O'
	of incidents/stuck-reader ' 93% behind profiler .* blocked for 4.16 s .* waiting for a page'
	of incidents/throttled '^web .* i_rwsem of /shared.log .* batch \(pid 274, cgroup /batch\).* throttled'
	of incidents/freeze-mid '^Still stuck .* app .* because filesystem dm-0 is frozen'
	of incidents/freeze 'frozen, until fsfreeze \(pid 315\) thawed it'
	assert_eq "$(causes)" 'burst frozen null'
	of incidents/folio-mid '^Still stuck .* db .* waiting for the journal'
}

test_released_captures() {
	of 1.0.0/idle-holder '98% behind backup .* 2.95 s in generic_perform_write'
	of 1.0.0/rtnl 'rtnl_mutex .* 47% behind ip \(59 processes\)'
	of 1.0.0/smaps-agent '88% behind readers that were not identified'
	assert_eq "$(causes)" 'burst unknown null'
	of 1.0.0/stuck-reader '^Still stuck .* held by readers'
	assert_no_match "$stdout" 'lm_mutex|by lockmod-read'
}

# pasted OPTION...: every "More" command succeeds in a shell, and shows something.
pasted() {
	local line commands

	read_ why -v "$@" >verdict
	mapfile -t commands < <(sed -n 's/^  More: //p' verdict)
	assert_true "${#commands[@]}"
	for line in "${commands[@]}"; do
		run env TZ=Asia/Tokyo bash -c "$line"
		assert_eq "$status $line" "0 $line"
		assert_match "$stdout" '[0-9] [mu]?s'
		assert_no_match "$stdout" '^No '
	done
}

test_fits_a_screen_and_more_works() {
	local file name

	ln -s "$LOCKMOD_READ" bin/lockmod-read
	for file in "$fixtures"/*/*.data.gz; do
		cp "$file" data
		assert_true "$(read_ why -i data | fold -w 80 | wc -l) < 24"
		pasted -i data
	done
	for name in "it's a \$file" $'new\nline\\\'\xff' -dash; do
		cp -- "$fixtures/incidents/throttled.data.gz" "$name"
		pasted -i "$name" -G /web --since '2026-12-27 12:04:03 UTC'
	done
	pasted -i "$fixtures/incidents/stuck-reader.data.gz" -p 251 --until '2026-12-27 12:03:55.5'
	assert_no_match "$(read_ why -i - <data)" More:
}

# behind TIME [FIELD...]: the rows of one wait and its blame, in the caller's array "load".
behind() {
	load+=("full time=$1 ${*:2}" "blame holder_stack=6 samples=100 time=$1 ${*:2}")
}

test_hang_then_burst_then_background() {
	local i load

	{
		begin
		for ((i = 0; i < 10; i++)); do
			load=()
			behind $((5 * s)) count=1000
			((i != 4)) || behind $((8 * s)) "$in_mmap" holder=2
			window $((i * 10000)) $((i * 10000 + 10000)) "${load[@]}"
		done
		snapshot 100000 "$(one 99000 100000 lock=3)"
		end
	} >data
	assert_eq "$(json '[.causes[].kind] | join(" ")' why)" 'hang burst steady'
	assert_eq "$(json '.causes[1] | [.culprit.thread.tid, .start[11:19], .end[11:19]]' why)" \
		'[102,"22:14:00","22:14:10"]'
}

test_burst_is_not_blamed_on_the_usual_holder() {
	local i load

	{
		begin
		for ((i = 0; i < 20; i++)); do
			load=()
			behind $((2 * s)) count=1000
			((i != 4)) || behind $((20 * s)) holder=3
			window $((i * 10000)) $((i * 10000 + 10000)) "${load[@]}"
		done
		end
	} >data
	assert_eq "$(json '[.causes[] | .kind, .culprit.thread.comm] | join(" ")' why)" 'burst web steady backup'
}

test_hang_is_followed_to_its_root() {
	{
		begin
		snapshot 9000 "$(one 1000 9000; one 1000 9000 thread=2; one 500 9000 process=3 thread=4 lock=3 holder=3)"
		end
	} >data
	opens 'db \(pid 100, 2 threads named worker\).* at the root is tasklist_lock .* held by web .* held by backup .* which waits'
	assert_eq "$(causes)" 'hang slow_holder web'
}

test_past_holder_is_followed_to_its_root() {
	local load=() columns=("${columns[@]}" evidence=none state=unknown)

	behind $((4 * s)) state=lock
	behind $((2 * s)) lock=3 process=3 thread=4 holder=3 state=io
	{ begin; window 0 5000 "${load[@]}"; end; } >data
	opens 'behind backup .* backup waited 2.00 s for tasklist_lock .* behind web .* in I/O'
	assert_eq "$(causes -E 1)" 'burst slow_holder web'
}

test_volume_and_shortage_of_cpu() {
	local load=() columns=("${columns[@]}" evidence=none state=unknown)

	behind $((4 * s)) count=100000 state=running
	{ begin; window 0 5000 "${load[@]}"; end; } >data
	assert_eq "$(causes)" 'burst volume backup'
	load=()
	behind $((4 * s)) count=100 reason=handover state=runnable
	{ begin; window 0 5000 "${load[@]}"; end; } >data
	assert_eq "$(causes)" 'burst cpu_shortage null'
}

test_light_locks_add_up() {
	local i load=() locks=()

	for i in {1..10}; do
		locks+=("0x$i 0xffff8881000${i}00")
		behind $((s / 10)) count=10 "lock=$i"
	done
	{ begin; window 0 5000 "${load[@]}"; end; } >data
	opens 'lost 1.00 s waiting for 10 different mutex locks, taken in pipe_read'
}

test_calm_says_what_is_not_seen() {
	{ begin; window 0 9000 'full time=5000'; snapshot 9000 ''; end; } >data
	opens '^Calm: '
	assert_match "$stdout" '^Not seen: flock'
	assert_eq "$(json '[.calm, .causes]' why)" '[true,[]]'
	{ begin; window 0 9000; has='"left_out":"3"' snapshot 9000 ''; end; } >data
	opens '^No cause was found, but the record is incomplete'
	assert_eq "$(json .calm why)" false
}

test_interval_without_a_snapshot_is_not_calm() {
	cp "$fixtures/incidents/freeze.data.gz" data
	assert_eq "$(json .calm why -I 1s --since 12:04:25 | sed -n 2p)" false
}

test_sleep_of_a_culprit_is_no_second_cause() {
	cp "$fixtures/incidents/stuck-reader.data.gz" data
	assert_eq "$(causes --until 12:03:55)" 'hang slow_holder profiler'
}

test_own_lock_is_no_cause() {
	local load=()

	behind $((4 * s)) lock=3
	{
		begin | sed 's/"name":"tasklist_lock"/&,"module":"lockmod"/'
		window 0 9000 "${load[@]}"
		snapshot 9000 "$(one 1000 9000 lock=3)"
		end
	} >data
	assert_eq "$(causes)" ''
}

test_hang_of_an_earlier_boot() {
	{ begin; window 0 9000; snapshot 9000 "$(one 1000 9000)"; end; } >data
	{ begin; window 20000 29000; snapshot 29000 ''; end; } | sed 's/"boot_id":"db1"/"boot_id":"next"/' >later
	opens '^Still stuck'
	opens '^Stuck when an earlier boot was last seen .* held by backup' -i later
}

tap_main "$@"
