#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tables of holders by critical section, of untraced spinning, and of locks with names.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

fixtures=$(realpath "$(dirname "$0")/../../fixtures/1.0.0")
columns+=(evidence=none holder_run_state=unknown holder_process=0 holder_site=0 next=0
	hold_time=0 hold_max=0)
kind_has+=([ownerless_blame]=$in_pipe [spinning]='stack=1 process=1')
processes[2]='300 300 backup 31 1 /batch - - - - 290 cron'
all_blamed='"blamed_types":["mutex","rwsem:R","rwsem:W","spinlock"]'

# stacks MEMBERS 'FUNCTION[+OFFSET]...'...: a header, and stacks with the innermost frame first.
stacks() {
	local stack name frames symbols='' all=() nr=0

	header "\"instance\":\"0x1\",\"stack_depth\":16,\"sample_hz\":400${1:+,$1}"
	for stack in "${@:2}"; do
		frames=
		for name in $stack; do
			[[ $name == *+* ]] || name+=+8
			symbols+=$(frame "${name%+*}" "${name#*+}")
			frames+=,$((++nr))
		done
		all+=("{\"frames\":[${frames#,}]}")
	done
	list symbols "${symbols%,}"
	entries stacks "${all[@]}"
	locks=('0xa1 0x1040' '0xa2 0x1080 - mmap_lock' '0xa3 0x10c0 - mmap_lock' '0xa4 0x1100')
}

# section WAITER HOLDER [FIELD...]: the caller under -o, from those two stacks alone.
section() {
	{
		stacks '' "$1" "$2"
		window 0 1000 "blame holder_stack=2 time=5 ${*:3}"
		end
	} >data
	json '.rows[0].caller.function' -o
}

test_the_section_is_the_innermost_function_that_takes_the_lock() {
	assert_eq "$(section 'mutex_lock take outer' 'kfree helper take+9 take+7 outer')" take
	assert_eq "$(json '.rows[0] | [.caller.offset, .leaf.function]' -o --by caller,leaf)" '[9,"kfree"]'
	assert_eq "$(json '.rows[0] | [.caller.function, .stack[0].function]' -ov)" '["take","kfree"]'
	assert_eq "$(rows --by leaf)" '1 mutex kfree+0x8'
}

test_a_wrapper_is_not_the_section() {
	local wrapper

	for wrapper in rtnl_lock lock_mm_and_find_vma mmap_read_lock_killable cgroup_attach_lock; do
		assert_eq "$(section "down_read $wrapper user top" 'kfree user top')" user
		assert_eq "$(section "down_read $wrapper user top" "kfree $wrapper user top")" user
	done
	assert_eq "$(section 'mutex_lock m_start seq_read+1' 'kfree show seq_read+2')" seq_read
}

test_another_target_of_the_same_call_is_the_section() {
	assert_eq "$(section 'down_write ext4_write vfs_write' 'kfree xfs_write vfs_write')" xfs_write
}

test_without_a_deep_match_it_is_the_leaf() {
	assert_eq "$(section 'mutex_lock one do_syscall_64' 'kfree two do_syscall_64')" kfree
	assert_eq "$(section 'mutex_lock one process_one_work' 'kfree two process_one_work')" kfree
	assert_eq "$(section 'mutex_lock one ioctl+1' 'kfree two ioctl+2')" kfree
	assert_eq "$(section 'mutex_lock one' 'kfree two')" kfree
}

test_only_the_lock_and_its_class_teach_in_any_order() {
	local i all=('full stack=2 lock=2 time=1' 'full stack=4 lock=4 time=1'
		'blame lock=3 holder_stack=3 time=30' 'blame lock=1 holder_stack=3 time=20')

	for i in '0 1 2 3' '3 2 1 0'; do
		read -ra i <<<"$i"
		{
			stacks '' 'mutex_lock other' 'mutex_lock take' 'kfree inner take' 'mutex_lock inner'
			window 0 1000 "${all[i[0]]}" "${all[i[1]]}" "${all[i[2]]}" "${all[i[3]]}"
			end
		} >data
		assert_eq "$(rows -o)" '1 mutex take+0x8|1 mutex kfree+0x8'
	done
}

test_a_released_capture_has_few_sections() {
	cp "$fixtures/rtnl.data.gz" data
	assert_eq "$(json '[.rows[] | select(.reason == "task")] | length > 90' --by leaf)" true
	assert_eq "$(json '[.rows[] | select(.reason == "task")] | length < 10' -o)" true
	assert_eq "$(json '.rows[0].caller.function' -o -L rtnl_mutex)" rtnetlink_rcv_msg
	assert_eq "$(json .total.wait_total_ns -o)" "$(json .total.wait_total_ns --by leaf)"
}

# A reader, a spinlock's holder, an interrupt and a hand-over, with the waits behind them.
scene() {
	local spin='type=spinlock stack=3 lock=4'

	stacks "$1" 'down_write do_mmap' 'mmap_read_unlock show_smaps seq_read' \
		"${2:-queued_spin_lock_slowpath} _raw_spin_lock futex_wait" '_raw_spin_lock futex_wake' \
		'_raw_spin_lock timer_fn'
	window 0 1000 'full type=rwsem:W lock=2 time=700' "full $spin reason=no_owner time=310" \
		'blame type=rwsem:W lock=2 evidence=release holder_site=2 holder_process=3 holder_run_state=io time=600 samples=2 hold_time=100 hold_max=70' \
		'blame type=rwsem:W lock=2 reason=handover next=4 holder_process=3 holder_run_state=runnable time=100 samples=1' \
		"ownerless_blame $spin holder=3 evidence=queue holder_site=4 holder_process=2 holder_run_state=running time=200 samples=1 hold_time=90 hold_max=40" \
		"ownerless_blame $spin reason=interrupt holder_site=5 time=100 samples=1"
	end
}

test_blame_replaces_the_waits_of_the_types_that_have_it() {
	scene "$all_blamed" >data
	assert_eq "$(rows -o)" \
		'1 rwsem:W show_smaps+0x8|1 spinlock futex_wake+0x8|1 rwsem:W (handover)|1 spinlock timer_fn+0x8'
	assert_eq "$(json .total.wait_total_ns -o) $(json .total.wait_total_ns)" '1000 1010'
	assert_eq "$(rows -ot -Y spinlock)" '1 201 web|1 -1 (interrupt)'
	assert_match "$(read_ -i data -o --format folded)" 'futex_wake;\[spinlock\] 200'
	assert_match "$(read_ -i data --format html)" '>backup<.*>show_smaps\+0x8<'
	assert_match "$(read_ diff -o data data)" 'rwsem:W +show_smaps'
	scene '' >data
	assert_eq "$(json '.rows | map([.reason, .wait_total_ns])' -o -Y spinlock)" '[["no_owner",310]]'
}

test_state_and_evidence() {
	scene "$all_blamed" >data
	assert_eq "$(rows --by state)" '1 io|1 running|1 runnable (handover)|1 unknown (interrupt)'
	assert_eq "$(json '.rows | map(.evidence)' -o --by evidence)" '["release","queue","none","none"]'
	assert_eq "$(json '.rows[2] | [.state, .reason]' --by state)" '["runnable","handover"]'
}

test_either_side() {
	scene "$all_blamed" >data
	assert_eq "$(rows -o --by cgroup,holder.cgroup,parent,waiter.comm -Y rwsem)" \
		'1 /system.slice/db /batch cron worker|1 /system.slice/db (handover) (handover) worker'
	assert_eq "$(read_ -i data -x, -F wait_total --by holder.pid,waiter.stack | sed -n 1,2p | cut -c-100)" \
		"# output: total wait, holder.tgid, holder.process, type, waiter.caller, waiter.stacktrace
600, 300, backup, rwsem:W, do_mmap+0x8, 0xffffffff81007008 do_mmap+0x8"
	assert_eq "$(json '[.by, (.rows[0] | ."holder.thread".tid, ."waiter.caller".function, (."holder.stack" | length))]' \
		--by holder.thread,waiter.caller,holder.stack)" \
		'[["holder.thread","type","waiter.caller","holder.stack"],300,"do_mmap",3]'
	assert_match "$(read_ -i data --by holder.stack | paste -s)" 'holder.stack:.*seq_read'
	assert_eq "$(json .side --by waiter.comm)" waiters
	fails 2 "'holder.lock' is not a key" -i data --by holder.lock
}

test_holds() {
	scene "$all_blamed" >data
	assert_eq "$(json '.rows | map([.hold_avg_ns, .hold_max_ns])' -o)" \
		'[[50,70],[40,40],[null,null],[null,null]]'
	assert_eq "$(json .total.hold_avg_ns -o -Y rwsem)" 50
	assert_eq "$(read_ -i data -o -Y rwsem -q -x, -F hold_avg -k hold_max | cut -d, -f1,2)" $'50, 70\n, '
	assert_match "$(read_ -i data -o -F hold_max)" ' - .*\(handover\)'
	fails 2 'only holders have a hold_avg' -i data -F hold_avg
	sed 's/ 100 70"/"/' data >old
	assert_eq "$(read_ diff -o -k hold_max -Y rwsem --format json old data |
		jq -c '.rows[0] | [.status, .old.hold_max_ns, .new.hold_max_ns]')" '["unknown",null,70]'
}

test_notes_say_how_holders_are_known() {
	scene "$all_blamed" >data
	assert_match "$(json .notes -o)" 'release: 60.0%.*booked at their release.*queue order: 20.0%'
	assert_eq "$(json '.notes | any(test("paravirtual"))' -o)" false
	scene "$all_blamed" __pv_queued_spin_lock_slowpath >data
	assert_match "$(json .notes -o)" '20.0% of the time is on paravirtual'
}

spinners() {
	stacks "$1" 'down_write do_mmap' 'osq_lock+1 rwsem_down_write_slowpath down_write do_mmap' \
		'vcpu_is_preempted rwsem_spin_on_owner+2 down_write do_mmap' \
		'queued_spin_lock_slowpath _raw_spin_lock futex_wake'
	window 0 1000 "full type=rwsem:W time=${2:-1000}" \
		'spinning type=rwsem:W stack=2 time=8000 count=8 samples=8' \
		'spinning type=rwsem:W stack=3 time=4000 count=4 samples=4' \
		'spinning type=spinlock stack=4 process=2 time=3000 count=3 samples=3' \
		'spinning_other type=spinlock time=1000 samples=1'
	end
}

test_spinning_is_by_caller() {
	spinners '"tick":1000' >data
	assert_eq "$(read_ spinning -i data -qx, -F contended)" \
		$'12, 12000, rwsem:W, do_mmap+0x8\n3, 3000, spinlock, futex_wake+0x8\n1, 1000, spinlock, (other)'
	assert_eq "$(json '[.report, .total.samples, .folded.wait_total_ns]' spinning)" '["spinning",16,1000]'
	assert_eq "$(json '.rows | map(.process.comm)' spinning --by process -p 200)" '["nginx"]'
	assert_match "$(read_ spinning -i data | paste -s)" 'from 16 samples.*interrupts are off'
	assert_match "$(read_ spinning -i data --format folded)" '^do_mmap;\[rwsem:W\] 12000'
	fails 2 'only a stack and a process' spinning -i data --by lock
	fails 2 'spinning samples CPUs' spinning -i data -F p99
	fails 2 'cannot go with spinning' spinning -i data --format prometheus
}

test_spinning_is_only_in_the_footer_of_the_table() {
	spinners '"tick":1000' >data
	assert_eq "$(json .total.wait_total_ns) $(json .total.wait_total_ns -o)" '1000 0'
	assert_match "$(read_ -i data)" 'about 16.00 us .*lockmod-read spinning'
	spinners '"tick":1000' 1000000 >data
	assert_eq "$(json '.notes | any(test("lockmod-read spinning"))')" false
}

test_unsampled_spinning_is_no_all_clear() {
	assert_match "$(read_ spinning -i data)" 'Spinning was not sampled'
	assert_match "$(read_ spinning -q -i data 2>&1)" 'Spinning was not sampled'
}

# with_objects OBJECT...: adds them to the batch on stdin.
with_objects() {
	local first

	read -r first
	echo "$first"
	strings objects "$@"
	sed "s/\"objects\":0/\"objects\":$#/"
}

# named PATH [ADDRESS]: locks in objects, of which the first two are at one address.
named() {
	local at=${2:-0xa1 0x1040}

	stacks '' 'down_write vfs_write'
	locks=("$at - i_rwsem 1" "$at - i_rwsem 2" '0xa2 0x1080 - mmap_lock 3' '0xa3 0x10c0 - sb_writers 4')
	window 0 1000 'full time=4' 'full lock=2 time=3' 'full lock=3 time=2' 'full lock=4 time=1' |
		with_objects "0x1 ext4 dm-0 131 $1" '0x2 tmpfs tmpfs 7' '0x3 - - - - - 812 postgres' \
			'0x4 ext4 dm-0 - - 1'
	end
}

test_locks_are_named_by_their_objects() {
	named /spool/queue.db >data
	assert_eq "$(read_ -i data -lq | sed 's/.*0000[0-9a-f]* *//')" \
		'i_rwsem of /spool/queue.db (ext4, dm-0, inode 131) (mutex)
i_rwsem of inode 7 (tmpfs) (mutex)
mmap_lock of postgres (pid 812) (mutex)
sb_writers of filesystem dm-0 (mutex, frozen)'
	assert_eq "$(rows -l -L i_rwsem)" '1 0000000000001040 i_rwsem mutex|1 0000000000001040 i_rwsem mutex'
	assert_eq "$(json '.rows[0].lock | [.name, .object.path, .object.inode]' -l)" \
		'["i_rwsem","/spool/queue.db",131]'
	assert_eq "$(json .rows -l -L lru_lock)" '[]'
	named /other '0xb1 0x2040' >new
	assert_eq "$(read_ diff -l --format json data new | jq -c '.rows | map([.lock, .status])')" \
		'[["i_rwsem","same"],["mmap_lock","same"],["sb_writers","same"]]'
}

test_an_open_wait_is_named_by_another_for_its_lock() {
	{
		begin
		locks=('0xa2 0x1080' '0xa2 0x1080 - mmap_lock 1')
		snapshot 3000 "$(one 1000 3000 && one 2000 3000 lock=2 thread=2)" |
			with_objects '0x3 - - - - - 812 postgres'
		end
	} >data
	assert_match "$(read_ waiters -q -i data)" 'mmap_lock of postgres \(pid 812\)'
}

test_a_hostile_file_name_stays_text() {
	named '/<script>;%1b[2J%0a=1,%ff' >data
	assert_match "$(read_ -i data -l)" 'of /<script>;\\x1b\[2J\\x0a=1,\\xff \(ext4'
	assert_match "$(read_ -i data -l --format folded)" '^i_rwsem of /<script>\\x3b\\x1b\[2J\\x0a'
	assert_eq "$(json '.rows[0].lock.object.path' -l)" $'/<script>;\e[2J\n=1,\\xff'
	read_ -i data --format html >page
	assert_match "$(<page)" 'of /&#60;script&#62;'
	assert_eq "$(grep -c -e '/<script>' -e $'\e' page || true)" 0
}

tap_main "$@"
