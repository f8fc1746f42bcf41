#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317
# lockmod-read doctor, on machines made up from mounts. tests/install has the real
# DKMS and the real Secure Boot.

# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../../lib/tap.sh"
# shellcheck source=tests/lib/guest.sh
. "$(dirname "$0")/../../lib/guest.sh"

# Two certificates for "CN=Test key", and what sign-file appends with the first one's key.
certificate='
MIIBfTCCASOgAwIBAgIUVqpVZ0IMndks1qtIGMX8NW9+5PwwCgYIKoZIzj0EAwIwEzERMA8GA1UEAwwIVGVzdCBrZXkwIBcN
MjYxMjI1MTAxNTA3WhgPMjEyNjEyMDExMDE1MDdaMBMxETAPBgNVBAMMCFRlc3Qga2V5MFkwEwYHKoZIzj0CAQYIKoZIzj0D
AQcDQgAEsmCy/4ctMK+N8Mr9YOgAepQXMpMTsLsduu/841+MUR+sgHJsuN69R8oA+JrQfr8NmdxVAp0IkmovcOZZm6/fNaNT
MFEwHQYDVR0OBBYEFLe0Gm47WF3WR1j+PCr5wKpD1PvdMB8GA1UdIwQYMBaAFLe0Gm47WF3WR1j+PCr5wKpD1PvdMA8GA1Ud
EwEB/wQFMAMBAf8wCgYIKoZIzj0EAwIDSAAwRQIhALj/IiUMXfFM/Wak9XX+7hpRCBm0mYfJvPykY83UasLWAiBxs8LCx1Uu
JOlvfxMYoquJhMMFKLFjXi8XTbBL+7BEfA=='
namesake='
MIIBfTCCASOgAwIBAgIUKT4M/KvbrN9UNNR7lnYJ9rzuo6MwCgYIKoZIzj0EAwIwEzERMA8GA1UEAwwIVGVzdCBrZXkwIBcN
MjYxMjI1MTAxNTA3WhgPMjEyNjEyMDExMDE1MDdaMBMxETAPBgNVBAMMCFRlc3Qga2V5MFkwEwYHKoZIzj0CAQYIKoZIzj0D
AQcDQgAEV5gb4nrA+qjf9ddZijQZF+jKc6eluPG0kCZHqWfXnKbH6h+MGRr74y6GgRjagECjVCdT9PcgZGEwMSuRsJvZuKNT
MFEwHQYDVR0OBBYEFE0OkteRJB9AD7xSXEDSosGzmcdjMB8GA1UdIwQYMBaAFE0OkteRJB9AD7xSXEDSosGzmcdjMA8GA1Ud
EwEB/wQFMAMBAf8wCgYIKoZIzj0EAwIDSAAwRQIgXyhtVbSw3wWimHaqg37xA7pxMH1WIECvXZlOUm2T8HoCIQCp2+DLtB0H
1u3MuBRfz56E60OXfrGXwgHg8Yqe25q6Og=='
signature='
MIHHBgkqhkiG9w0BBwKggbkwgbYCAQExDTALBglghkgBZQMEAgEwCwYJKoZIhvcNAQcBMYGUMIGRAgEBMCswEzERMA8GA1UE
AwwIVGVzdCBrZXkCFFaqVWdCDJ3ZLNarSBjF/DVvfuT8MAsGCWCGSAFlAwQCATAKBggqhkjOPQQDAgRGMEQCIAM0S5qGWl26
NwarW2xP2WhkKVOHwAq7Ins3OEyISjJmAiBG1WwjxPlXAZnm0eje6mCgvj48pJx4J1U3bWeOvuYdAwAAAgAAAAAAAAAAyn5N
b2R1bGUgc2lnbmF0dXJlIGFwcGVuZGVkfgo='

top=$(realpath "$(dirname "$0")/../../..")
# It starts faster from the guest's memory.
install -D "${LOCKMOD_READ:-$top/user/lockmod-read}" /run/doctor/lockmod-read
export PATH=/run/doctor:$PATH TMPDIR=/run LC_ALL=C
release=$(uname -r)
modules=/lib/modules/$release
version=$(lockmod-read --version | cut -d ' ' -f 2)
shim=605dab50-e046-4300-abb6-3dd810dd8b23

# cover PATH [TEXT]: until the test ends, a directory is empty, or a file holds TEXT.
cover() {
	local copy=cover${#covered[@]}

	if [[ -d $1 ]]; then mkdir "$copy"; else echo "$2" >"$copy"; fi
	/run/vm/busybox mount -o bind "$copy" "$1"
	covered=("$1" "${covered[@]}")
}

setup() {
	covered=()
	cover "$modules"
	cover /var/lib
}

teardown() {
	/run/vm/busybox umount "${covered[@]}"
	unload
}

# install_module [RELEASE]: as much of a module as doctor reads.
install_module() {
	printf 'vermagic=%s SMP\0' "${1-$release}" >"$modules/lockmod.ko"
	printf '%s\n' kernel/lockmod_test.ko: lockmod.ko: >"$modules/modules.dep"
}

# The kernel wants signatures, and the machine has UEFI and a signed module.
lock_down() {
	install_module
	base64 -d <<<"$signature" >>"$modules/lockmod.ko"
	cover /sys/kernel/security/lockdown "none [integrity] confidentiality"
	cover /sys/firmware
	mkdir -p /sys/firmware/efi/{efivars,mok-variables} /var/lib/dkms
	base64 -d <<<"$certificate" >/var/lib/dkms/mok.pub
}

# doctor STATUS REGEX...
doctor() {
	local regex

	run lockmod-read doctor
	for regex in "${@:2}"; do
		assert_match "$stdout" "$regex"
	done
	assert_eq "$status:$stderr" "$1:"
}

test_nothing_is_installed() {
	doctor 1 "^ok +kernel +${release/+/.} " '^FAIL +headers' \
		"fix: apt install linux-headers-${release/+/.}$" '^FAIL +module +not built' \
		'lockmod-dkms' '^ok +permissions' '^ok +lockdown +none'
	run lockmod-read -d 1
	assert_match "$stderr" '^lockmod-read: module: not built and installed for '
	assert_match "$stderr" 'fix: apt install linux-headers-'
	assert_eq "$status" 1
}

test_loaded_module() {
	insmod "$LOCKMOD_KO/lockmod.ko"
	doctor 0 '^ok +module +loaded' '^warn +module +not built' '^ok +clocksource'
	cover /sys/module/lockmod/version 0.1
	doctor 1 "^FAIL +module +version 0.1 is loaded, and this reader is $version" 'modprobe -r lockmod'
}

test_real_module_compressed() {
	gzip -1 <"$LOCKMOD_KO/lockmod_test.ko" >"$modules/lockmod.ko.gz"
	echo lockmod.ko.gz: >"$modules/modules.dep"
	cover /sys/kernel/security/lockdown "none [integrity] confidentiality"
	doctor 1 '^note +module +installed, and not loaded' '^FAIL +signature +the module is unsigned'
}

test_module_of_another_kernel() {
	install_module 6.1.0-other
	doctor 1 '^FAIL +module .* was built for 6.1.0-other$'
}

test_kernel_without_the_tracepoints() {
	cover /proc/kallsyms "0000000000000000 T __traceiter_lock_acquire"
	run lockmod-read doctor -q
	assert_match "$stdout" '^FAIL +kernel +.* lacks the lock contention tracepoints'
	assert_no_match "$stdout" '^(ok|note)|headers'
	assert_eq "$status" 1
}

test_kernel_with_older_cgroups() {
	mkdir -p "$modules/source/include/linux"
	echo 'u64 ancestor_ids[];' >"$modules/source/include/linux/cgroup-defs.h"
	doctor 1 '^FAIL +kernel +.* lacks the cgroups of Linux 6.1'
}

# RHEL 9 calls itself 5.14.
test_old_release_with_backports() {
	run setarch --uname-2.6 lockmod-read doctor
	assert_match "$stdout" '^ok +kernel +2\.6\.'
}

test_unsupported_modules_are_refused() {
	local name=modprobe.d/10-unsupported-modules.conf

	install_module
	mkdir -p /{etc,usr/lib}/modprobe.d
	cover /etc/modprobe.d
	cover /usr/lib/modprobe.d
	echo allow_unsupported_modules 0 >/usr/lib/$name
	doctor 0
	# Only with SUSE's kernel does modprobe heed it.
	cover /proc/sys/kernel
	echo 1 >/proc/sys/kernel/unsupported
	doctor 1 "^FAIL +loading +allow_unsupported_modules is off in /usr/lib/$name" ">>/etc/$name$"
	echo allow_unsupported_modules 1 >/etc/modprobe.d/00-earlier.conf
	doctor 1 allow_unsupported_modules
	echo allow_unsupported_modules 1 >/etc/$name
	doctor 0
}

test_dkms_settings() {
	mkdir -p /etc/dkms
	cover /etc/dkms
	mkdir -p /etc/dkms/framework.conf.d /var/lib/{one/lockmod/0.1,two/lockmod/0.2}/source
	touch /var/lib/{one/lockmod/0.1,two/lockmod/0.2}/source/dkms.conf
	echo dkms_tree=/var/lib/two >/etc/dkms/framework.conf.d/tree.conf
	doctor 1 'lockmod/0.2 is not installed'
	echo dkms_tree=/var/lib/one >/etc/dkms/framework.conf
	doctor 1 'lockmod/0.2 is not installed'
	rm /etc/dkms/framework.conf.d/tree.conf
	doctor 1 'lockmod/0.1 is not installed'
}

# dkms.conf's list of options is the one that doctor must insist on.
test_kernel_options() {
	local needed option

	needed=$(sed -n 's/^BUILD_EXCLUSIVE_CONFIG="\(.*\)"/\1/p' "$top/dkms.conf")
	[[ $needed ]]
	[[ ! -e /proc/config.gz ]] || cover /proc/config.gz ""
	[[ ! -d /boot ]] || cover /boot
	install_module
	doctor 0 '^note +config +not checked'
	# shellcheck disable=SC2086
	printf '%s=y\n' $needed CONFIG_{MODULES,KALLSYMS} >"$modules/config"
	doctor 0 '^warn +config +CONFIG_KALLSYMS_ALL is off'
	echo CONFIG_MODULES=y >"$modules/config"
	doctor 1
	for option in $needed; do
		assert_match "$stdout" "^FAIL +config +$option is off"
	done
}

test_dkms_states() {
	local tree=/var/lib/dkms/lockmod

	mkdir -p "$tree/$version"/{source,build} "$modules/build"
	touch "$tree/$version/source/dkms.conf" "$modules/build/Makefile"
	doctor 1 '^ok +headers' "^warn +dkms +lockmod/$version is not installed" \
		"fix: dkms install --force lockmod/$version -k "
	echo "DKMS make.log for kernel $release" >"$tree/$version/build/make.log"
	doctor 1 '^FAIL +dkms +the build .* failed' "see why in $tree/$version/build/make.log"
	mkdir "$tree/kernel-$release-$(uname -m)"
	install_module
	doctor 0 '^ok +dkms'
}

test_enrolment() {
	local enrolled=/sys/firmware/efi/mok-variables/MokListRT

	lock_down
	doctor 1 'by "Test key", which is not enrolled$' 'mokutil --import /var/lib/dkms/mok.pub'
	base64 -d <<<"$certificate" >"/sys/firmware/efi/efivars/MokNew-$shim"
	doctor 1 'enrolment awaits a reboot'
	mv "/sys/firmware/efi/efivars/MokNew-$shim" "$enrolled"
	doctor 1 'the kernel did not take it' 'mokutil --trust-mok'
	# A kernel with no keyrings has nothing to cover.
	[[ -e /proc/keys ]] || return 0
	cover /proc/keys "1 I------ 1 perm 1f010000 0 0 asymmetri Test key: 12ab: X509.rsa 12ab []"
	doctor 0 '^ok +signature +by "Test key", which is enrolled$'
	base64 -d <<<"$namesake" >"$enrolled"
	doctor 1 'another key of that name is'
	rm "$enrolled"
	doctor 0 'the kernel has a key of that name'
}

test_signature_without_uefi() {
	lock_down
	rm -r /sys/firmware/efi
	doctor 1 'not enrolled' CONFIG_SYSTEM_TRUSTED_KEYS
}

test_damaged_signature() {
	lock_down
	install_module
	# The trailer now claims more than the file holds.
	base64 -d <<<"$signature" | tail -c 100 >>"$modules/lockmod.ko"
	doctor 0 '^warn +signature .* does not name its certificate'
}

test_sig_enforce() {
	install_module
	cover /sys/module
	mkdir -p /sys/module/module/parameters
	echo Y >/sys/module/module/parameters/sig_enforce
	doctor 1 'unsigned, and module.sig_enforce requires a signature'
}

test_loading_is_forbidden() {
	install_module
	cover /proc/sys/kernel/modules_disabled 1
	cover /proc/cmdline "module_blacklist=other,lockmod quiet"
	doctor 1 '^FAIL +loading +kernel.modules_disabled=1' 'out of module_blacklist='
}

test_slow_clocksource() {
	local dir=/sys/devices/system/clocksource/clocksource0

	cover "$dir/current_clocksource" hpet
	cover "$dir/available_clocksource" "tsc hpet"
	doctor 1 '^warn +clocksource +hpet is slow' "fix: echo tsc >$dir/current_clocksource"
}

test_cgroup_v1() {
	cover /proc/cgroups $'cpuset\t0\t1\t1\ncpu\t0\t9\t1\nnet_cls\t2\t1\t1'
	doctor 1
	assert_no_match "$stdout" 'cgroup v1'
	cover /proc/cgroups $'cpuset\t0\t1\t1\ncpu\t3\t9\t1'
	doctor 1 '^warn +cgroups +this host uses cgroup v1'
}

test_blind_spots() {
	run lockmod-read doctor
	if grep -qw hypervisor /proc/cpuinfo; then
		assert_match "$stdout" '^warn +blind spot .*virt_spin_lock'
	else
		assert_match "$stdout" '^note +blind spot .*first waiter on a spinlock'
	fi
	assert_match "$stdout" '^note +blind spot .*pages.*-Y blocked.*futexes.*trylock'
	[[ $(uname -v) == *PREEMPT_RT* ]] || assert_match "$stdout" '^note +blind spot .*rwsem'
}

unload
tap_main "$@"
