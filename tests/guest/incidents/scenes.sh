#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Incidents on the kernel's own locks, whose culprit the verdict must name in its first lines.

# shellcheck source-path=SCRIPTDIR source=../../lib/tap.sh
. "$(dirname "$0")/../../lib/tap.sh"
# shellcheck source=../../lib/guest.sh
. "$(dirname "$0")/../../lib/guest.sh"

export DM_DISABLE_UDEV=1
cgroups=/sys/fs/cgroup
# The output of a test that passes is not shown.
exec {figures}>&1

# Reading the host's files makes contention of its own.
cp .build/actor "$(command -v ip)" /run/bin
modprobe -a dm-delay ext4 overlay dummy
modprobe brd rd_nr=1 rd_size=32768
echo +cpu >$cgroups/cgroup.subtree_control
mkdir $cgroups/{batch,left,right}
echo 5000 200000 >$cgroups/batch/cpu.max

# start NAME THREADS PAUSE-MS ACT [ARGUMENT...]: an actor, as $!. $prefix may wrap it.
start() {
	"${prefix[@]}" actor "$@" &
	eventually test -e "$1.ready"
}

stop() {
	local pids

	mapfile -t pids < <(jobs -p)
	((${#pids[@]} == 0)) || kill -KILL "${pids[@]}" 2>/dev/null || :
	wait 2>/dev/null
}

teardown() {
	[[ ! -d /sys/module/lockmod || -e $capture ]] || lockmod-read record -q -o "$capture"
	if [[ -e /dev/mapper/disk ]]; then
		dmsetup resume disk
		fsfreeze -u fs 2>/dev/null || :
	fi
	unload
	stop
	umount -q top fs || :
	[[ ! -e /dev/mapper/disk ]] || dmsetup remove --retry disk
	rm -f /dev/mapper/disk
}

# scene NAME
scene() {
	scene=$1 capture=$LOCKMOD_OUT/$1.data prefix=()
	rm -f "$capture"
	mkdir fs top
}

# disk DELAY-MS
disk() {
	dmsetup create disk --table "0 65536 delay /dev/ram0 0 $1"
	dmsetup mknodes
}

# filesystem DELAY-MS [OPTIONS]
filesystem() {
	mkfs.ext4 -qF -E lazy_itable_init=0,lazy_journal_init=0 /dev/ram0
	disk "$1"
	mount -o "${2:-defaults}" /dev/mapper/disk fs
}

# It is slow until it is resumed.
halt_disk() {
	dmsetup suspend --nolockfs --noflush disk
}

# first_lines [OPTION...]
first_lines() {
	local lines words

	lockmod-read why "$@" >verdict
	mapfile -n 6 -t lines <verdict
	read -ra words <<<"${lines[*]}"
	lines=("${words[*]}")
	echo "${lines[0]%% More:*}"
}

says() {
	[[ $(first_lines) =~ $1 ]]
}

# verdict REGEX: once a hang shows, or after a load has ended; live and from a capture.
verdict() {
	local more

	[[ $1 != '^Still stuck'* ]] || eventually says "$1" || :
	lockmod-read record -q -o "$capture"
	assert_match "$(first_lines -i "$capture")" "$1"
	assert_match "$(first_lines)" "$1"
	more=$(sed -n 's/^  More: //p' verdict | sed 1q)
	assert_match "$(bash -c "$more")" '[0-9] [mu]?s'
	lockmod-read -i "$capture" -l --format json >locks
	lockmod-read waiters -i "$capture" --format json >>locks
	echo "# $scene: $(jq -s '.[0].rows + [.[1].chains[].locks[]] |
		(map(select(.lock.name).wait_total_ns) | add // 0) / (map(.wait_total_ns) | add // 1) * 100 |
		floor' locks)% of the waiting is for a lock with a name" >&"$figures"
}

# play PID: lets the load run, and then ends the process that holds the lock.
play() {
	load
	sleep 4
	kill -KILL "$1"
	wait "$1" 2>/dev/null || :
}

# Nine tenths of the time behind sleeping locks is on a task, and as much of that in ten rows.
holders_are_named() {
	local named top

	lockmod-read -i "$capture" -o -Y mutex,rwsem,percpu-rwsem,semaphore,rt-mutex --format json | jq -r '
		def time: map(.wait_total_ns) | add;
		.rows | map(select(.reason != "handover")) | time as $all | map(select(.reason == "task")) |
		[time / $all, (.[:10] | time) / time] | map(. * 100 | floor) | @tsv' >shares
	read -r named top <shares
	echo "# $scene: $named% is behind a named task, and $top% of that in ten rows" >&"$figures"
	assert_true "$named >= 90 && $top >= 90"
}

# journal_lock CLASS: prints its address, once something has waited for it.
journal_lock() {
	lockmod-read -l -L "$1" | grep -Po "[0-9a-f]{16}(?= +$1 of filesystem dm-[0-9])"
}

test_monitor_reads_smaps() {
	scene smaps
	start server 4 2 serve 768
	start monitor 1 20 read /proc/$!/smaps_rollup
	play $!
	verdict '^server .* mmap_lock of server [^%]*% behind monitor .* for reading'
	holders_are_named
}

test_reader_sleeps_on_a_disk() {
	scene stuck-reader
	disk 0
	load
	start server 4 2 serve 1 /dev/mapper/disk
	halt_disk
	start profiler 1 0 read /proc/$!/mem 0x200000000
	verdict '^Still stuck.* server .* mmap_lock of server .* held by profiler .* in I/O'
}

test_holder_is_throttled() {
	scene throttled
	mount -t tmpfs tmpfs fs
	start web 3 5 write fs/log 100
	start batch 1 0 write fs/log 1048576
	echo $! >$cgroups/batch/cgroup.procs
	play $!
	verdict '^web .* i_rwsem of /log [^%]*% behind batch \(pid [0-9]+, cgroup /batch\).* throttled'
}

test_filesystem_is_frozen() {
	scene frozen
	filesystem 0
	load
	start app 4 10 write fs/log 100
	fsfreeze -f fs
	verdict '^Still stuck.* app .* filesystem dm-[0-9]+ is frozen'
}

test_readers_and_fsyncs_wait_for_a_disk() {
	scene slow-disk
	filesystem 0
	echo cold >fs/cold
	dd if=/dev/null of=fs/cold conv=notrunc,fsync oflag=nocache count=0 status=none
	dd if=fs/cold iflag=nocache count=0 status=none
	load
	# On one file, they could wait for its i_rwsem instead.
	for wal in fs/wal{1..4}; do start db 1 10 write "$wal" 100 sync; rm db.ready; done
	halt_disk
	start reader 4 10 read fs/cold
	verdict '^Still stuck.* on no traced lock.* reader [^%]*waiting for a page'
	assert_match "$(tr -s '\n ' ' ' <verdict)" '%[^%]* db [^%]*waiting for (a page|the journal|I/O)'
}

test_unmount_behind_a_freeze() {
	scene unmount
	filesystem 0
	mkdir low fs/{upper,work}
	mount -t overlay -o lowerdir=low,upperdir=fs/upper,workdir=fs/work overlay top
	echo dirty >top/file
	load
	halt_disk
	fsfreeze -f fs &
	eventually grep -q 'io_schedule\|wait_on\|folio_wait\|jbd2' /proc/$!/stack
	umount top &
	sleep 3
	verdict '^Still stuck.* umount .* s_umount .* held by fsfreeze'
	dmsetup resume disk
	wait
	capture=${capture%.data}-over.data
	verdict '^umount .* s_umount [^%]*% behind fsfreeze .* was (mostly )?in I/O'
}

test_crowd_is_past_max_waits() {
	scene crowd
	mkfifo fifo
	load max_waits=64
	start shipper 1 0 plug fifo
	eventually grep -q sock_alloc_send /proc/$!/stack
	start worker 100 0 write fifo 1
	verdict '^Still stuck.* worker .*maybe more.* held by shipper'
	assert_match "$(<verdict)" '^Incomplete: '
}

test_forks_behind_cgroup_migration() {
	scene migration
	start builder 3 1 fork
	start pool 600 0 idle
	start mover 1 0 move $! $cgroups/{left,right}/cgroup.procs
	play $!
	verdict '^builder .* cgroup_threadgroup_rwsem [^%]*% behind mover '
	holders_are_named
}

test_rtnl_under_a_script() {
	scene rtnl
	printf '%s\n' '#!/bin/bash' 'while ip link add d$$ up numtxqueues 256 type dummy; do ip link del d$$; done' >provision
	chmod +x provision
	start netmon 8 5 interfaces
	./provision &
	play $!
	verdict '^netmon .* rtnl_mutex [^%]*% behind ip \(.*started by provision'
}

test_mount_churn() {
	scene mounts
	start agent 3 2 read /proc/self/mounts
	# shellcheck disable=SC2016
	prefix=(unshare -m bash -c 'mount -t tmpfs tmpfs fs && mkdir fs/a &&
		for _ in {1..11}; do mount --rbind fs fs/a; done && exec "$@"' -)
	start runtime 1 0 unshare
	play $!
	verdict '^agent .* namespace_sem [^%]*% behind runtime '
	holders_are_named
}

test_lookups_behind_renames() {
	scene renames
	filesystem 20 dirsync
	mkdir fs/spool
	: >fs/spool/a
	start scanner 3 2 look fs/spool
	start rotate 1 1 rename fs/spool/{a,b}
	play $!
	verdict '^scanner .* i_rwsem of /spool [^%]*% behind rotate '
}

test_fsyncs_meet_in_the_journal() {
	scene journal
	filesystem 0
	load
	for wal in fs/wal{1..4}; do start db 1 0 write "$wal" 100 sync; rm db.ready; done
	eventually journal_lock j_state_lock.wait_lock
	assert_true "0x$(journal_lock j_state_lock.wait_lock) - 0x$(journal_lock j_state_lock) == 4"
}

test_storm_on_a_pipe() {
	scene pipe
	load
	storm 4 pipe
	verdict '^storm .* pipe_mutex .*% behind storm '
}

tap_main "$@"
