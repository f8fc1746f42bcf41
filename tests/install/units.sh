#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The systemd units with their sandboxes, and the upgrade of a machine that runs them.

# shellcheck source-path=SCRIPTDIR source=../lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=../lib/guest.sh
. "$(dirname "$0")/../lib/guest.sh"
# shellcheck source=systemd.sh
. "$(dirname "$0")/systemd.sh"

packaging=$(realpath "$(dirname "$0")/../../packaging")
version=$(lockmod-read --version | cut -d ' ' -f 2)
reader=/usr/bin/lockmod-read
module=/lib/modules/$(uname -r)/lockmod.ko
metrics=/run/lockmod/lockmod.prom

/run/vm/busybox mount -t tmpfs modules "${module%/*}"
cp "$LOCKMOD_KO/lockmod.ko" /run/new.ko
older /run/new.ko >/run/older.ko
cp /run/new.ko "$module"
depmod 2>/dev/null
mkdir -p /etc/modprobe.d
insmod "$LOCKMOD_KO/lockmod_test.ko"
install /run/bin/lockmod-read $reader
cp "$packaging"/systemd/* /etc/systemd/system
systemctl daemon-reload

teardown() {
	systemctl stop lockmod-spool lockmod-prometheus.timer
	systemctl reset-failed
	unload
	cat "$journal"
	rm -rf "$journal" /var/lib/lockmod /etc/modprobe.d/lockmod.conf
}

setup() {
	touch "$journal"
}

# upgrade keep_reader | finish_upgrade: in a shell like that of a package's script.
upgrade() {
	sh -ec ". '$packaging/upgrade.sh'; lockmod_$1 $reader"
}

assert_spool_gives_up() {
	systemctl start lockmod-spool
	eventually spool_is 'failed|auto-restart'
	assert_eq "$(property lockmod-spool SubState)" failed
}

test_spool_loads_the_module_and_outlives_a_kill() {
	systemctl start lockmod-spool
	lmt poke rounds=5
	eventually spool_has 5
	assert_match "$(<"/proc/$(property lockmod-spool MainPID)/status")" '^Seccomp:.2'
	assert_eq "$(stat -c %a /var/lib/lockmod)" 700
	assert_eq "$(property lockmod-events SubState)" running
	assert_eq "$(<"$journal")" ''
	systemctl kill --signal KILL lockmod-spool
	eventually spool_is auto-restart
}

test_spool_fails_for_good_if_the_module_will_not_load() {
	echo options lockmod stack_depth=0 >/etc/modprobe.d/lockmod.conf
	assert_spool_gives_up
	assert_match "$(<"$journal")" "could not insert 'lockmod': Invalid argument"
	assert_no_match "$(<"$journal")" 'not built|not found'
}

test_spool_leaves_a_blacklisted_module_alone() {
	echo blacklist lockmod >/etc/modprobe.d/lockmod.conf
	assert_spool_gives_up
	assert_match "$(<"$journal")" 'module is not loaded'
}

test_module_of_another_version_is_refused() {
	insmod /run/older.ko
	assert_spool_gives_up
	assert_match "$(<"$journal")" \
		"module is version 0.0.0, and this reader needs $version.*modprobe -r lockmod.*discards its history"
	assert_eq "$(</sys/module/lockmod/version)" 0.0.0
}

test_timer_writes_metrics_with_one_start_time() {
	local start

	modprobe lockmod
	lmt poke rounds=5
	systemctl start lockmod-prometheus.timer
	eventually test -e $metrics
	assert_match "$(<$metrics)" '^lockmod_wait_seconds_count\{type="semaphore"\} 5$'
	assert_eq "$(stat -c %a ${metrics%/*} $metrics | paste -s)" $'755\t644'
	start=$(grep ^lockmod_start_time_seconds $metrics)
	assert_true "$(sed 's/.* //; s/\..*//' <<<"$start") > EPOCHSECONDS - 600"
	assert_eq "$(lockmod-read --format prometheus | grep ^lockmod_start_time)" "$start"

	date -s '-1 hour'
	lmt poke
	systemctl restart lockmod-prometheus
	date -s '+1 hour'
	assert_match "$(<$metrics)" '^lockmod_wait_seconds_count\{type="semaphore"\} 6$'
	assert_eq "$(grep ^lockmod_start_time $metrics)" "$start"
}

test_upgrade_saves_the_history_and_restarts_the_spool() {
	local old_spool

	older /run/bin/lockmod-read | install /dev/stdin $reader
	cp /run/older.ko "$module"
	start_older "$module"
	old_spool=$(property lockmod-spool MainPID)

	upgrade keep_reader
	install /run/bin/lockmod-read $reader
	assert_match "$(upgrade finish_upgrade 2>&1)" "0.0.0 stays loaded, because that of $version is not"

	# Another try must not take the new reader for the old one.
	upgrade keep_reader
	cp /run/new.ko "$module"
	mv $reader.before-upgrade kept
	assert_match "$(upgrade finish_upgrade 2>&1)" '0.0.0 stays loaded, because its history could not'
	assert_eq "$(property lockmod-spool MainPID)" "$old_spool"

	mv kept $reader.before-upgrade
	assert_match "$(upgrade finish_upgrade)" 'saved the history of the module of 0.0.0 in /var/lib/lockmod/'
	assert_upgraded $reader
	assert_eq "$(property lockmod-events SubState)" running
}

tap_main "$@"
