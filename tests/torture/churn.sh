# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Disks, mounts, servers and cgroups that come, make tasks sleep, and go. Each function runs in a
# subshell of its own, and undoes what it has done even if a step fails.

churns=(churn_a_disk churn_a_loop_device churn_a_fuse_server churn_an_nfs_server churn_a_cgroup)
export DM_DISABLE_UDEV=1

# churn FUNCTION: notes each success in the file of that name.
churn() {
	local dir

	dir=$(mktemp -d "/run/$1.XXX")
	(
		trap 'set +e; undo_all' EXIT
		cd "$dir" && mkdir fs && "$1"
	) && echo >>"/run/$1"
	rm -rf --one-file-system "$dir"
}

# act NAME THREADS PAUSE-MS ACT [ARGUMENT...]: an actor, as $!.
act() {
	actor "$@" &
	later "kill -KILL $!; wait $!"
	until [[ -e $1.ready ]]; do
		kill -0 $! && sleep 0.1 || return
	done
}

# outage STOP RESUME: for long enough that a reader looks for the cause.
outage() {
	eval "$1" || return
	sleep 0.7
	lockmod-read why >/dev/null
	eval "$2"
}

# write_to DEVICE: mounts a new filesystem, and keeps its journal busy.
write_to() {
	mkfs.ext4 -qF -b 4096 -N 64 -J size=4 -E nodiscard,lazy_journal_init=1 "$1" &&
		mount -t ext4 "$1" fs && later umount fs &&
		act syncer 2 10 append fs/log 512 sync && act writer 1 100 append fs/big 65536 flush
}

churn_a_disk() {
	modprobe null_blk memory_backed=1 gb=1 irqmode=2 completion_nsec=5000000 hw_queue_depth=2 &&
		later rmmod null_blk &&
		dmsetup create layer --table '0 65536 linear /dev/nullb0 0' && later dmsetup remove --retry layer &&
		dmsetup mknodes && write_to /dev/mapper/layer && act reader 2 10 direct /dev/nullb0 4096 &&
		outage 'dmsetup suspend --nolockfs layer' 'dmsetup resume layer'
}

churn_a_loop_device() {
	local device

	truncate -s 32M image && device=$(losetup --find --show image) && later losetup -d "$device" &&
		write_to "$device" && outage 'fsfreeze -f fs' 'fsfreeze -u fs'
}

# The server dies with requests outstanding.
churn_a_fuse_server() {
	local server

	modprobe fuse && later 'umount -i fs; rmmod fuse' && act cloud-fs 1 0 fuse fs 0 && server=$! &&
		act indexer 3 10 stat fs && outage "kill -STOP $server" "kill -KILL $server"
}

churn_an_nfs_server() {
	local server

	act nfs-server 1 0 nfs 20490 && server=$! &&
		mount -i -t nfs -o vers=3,proto=tcp,mountproto=tcp,nolock,noacl,hard \
			-o addr=127.0.0.1,mountaddr=127.0.0.1,port=20490,mountport=20490 127.0.0.1:/export fs &&
		later umount -i fs && act monitor 2 10 statfs fs &&
		outage "kill -STOP $server" "kill -CONT $server"
}

churn_a_cgroup() {
	local cgroup=/sys/fs/cgroup/tenant

	: >locked && mkdir $cgroup && later rmdir $cgroup && echo 4M >$cgroup/memory.high &&
		act grower 2 20 grow 8 && echo $! >$cgroup/cgroup.procs &&
		act locker 1 0 flock locked && echo $! >$cgroup/cgroup.procs && act waiter 1 0 flock locked &&
		outage "echo 1 >$cgroup/cgroup.freeze" "echo 0 >$cgroup/cgroup.freeze"
}

prepare_churns() {
	keep_in_memory actor dmsetup fsfreeze jq lockmod-read losetup ls mkdir mkfs.ext4 mktemp modprobe \
		mount nice rm rmdir sleep truncate umount
	modprobe -a dm-mod ext4 loop nfsv3
	echo +io +memory >/sys/fs/cgroup/cgroup.subtree_control
}

# Whether each has succeeded since their files were removed.
all_have_churned() {
	ls "${churns[@]/#//run/}" &>/dev/null
}
