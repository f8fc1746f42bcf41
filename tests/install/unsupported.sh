#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317
# Upgrades to and from kernels that cannot have the module. Debian ships none, so
# they are made up, and go through the hooks that a kernel's packages run.

# shellcheck source=tests/install/lib.sh
. "$(dirname "$0")/lib.sh"

as_old=(setarch --uname-2.6)
old=$("${as_old[@]}" uname -r)

# make_up RELEASE [OPTION]: headers in which any build fails. They lack that option, or
# else the tracepoints.
make_up() {
	local build=/lib/modules/$1/build

	mkdir -p "$build/include/trace/events"
	echo "\$(error a build was tried)" >"$build/Makefile"
	echo "${2:+contention_begin}" >"$build/include/trace/events/lock.h"
	grep -v "^${2-}=" "/boot/config-$release" >"$build/.config"
}

hooks() {
	INITRD=No run-parts --exit-on-error --arg="$1" /etc/kernel/header_postinst.d &&
		INITRD=No run-parts --exit-on-error --arg="$1" /etc/kernel/postinst.d
}

# assert_passed_over RELEASE NEED
assert_passed_over() {
	run hooks "$1"
	assert_match "$stderr" "^lockmod is not built for $1: it needs $2"
	assert_eq "$status" 0
}

test_packages_install_on_an_old_kernel() {
	make_up "$old"
	mv "/lib/modules/$release/build" /root/build
	"${as_old[@]}" dpkg -i "$LOCKMOD_OUT"/deb/lockmod{,-dkms}_*.deb
	assert_eq "$(dkms status)" "lockmod/$version: added"
	assert_passed_over "$old" "the lock contention"
}

test_upgrade_from_an_old_kernel() {
	mv /root/build "/lib/modules/$release/build"
	"${as_old[@]}" bash -c "$(declare -f hooks); hooks $release"
	assert_built "$release"
}

test_upgrade_to_an_unsupported_kernel() {
	assert_match "$(dkms --version)" '3\.0\.10'
	make_up 5.15.0-old
	assert_passed_over 5.15.0-old "the lock contention"
	make_up 6.12.0-small CONFIG_TRACEPOINTS
	assert_passed_over 6.12.0-small CONFIG_TRACEPOINTS
}

# Without this, the test above could pass for a reason other than dkms.conf's care.
test_exclusion_alone_would_break_the_upgrade() {
	local conf=/usr/src/lockmod-$version/dkms.conf

	sed -i.kept 's/unset AUTOINSTALL/:/' "$conf"
	run hooks 5.15.0-old
	mv "$conf.kept" "$conf"
	assert_match "$stdout$stderr" BUILD_EXCLUSIVE
	assert_true "$status != 0"
}

test_make_install_leaves_the_package_alone() {
	run make -C "$LOCKMOD_OUT/lockmod" install-module
	assert_match "$stderr" 'belongs to the package lockmod-dkms'
	assert_true "$status != 0"
	assert_built "$release"
}

test_upgrades_with_a_newer_dkms() {
	dpkg -i "$LOCKMOD_OUT"/dkms_*.deb
	assert_no_match "$(dkms --version)" '3\.0\.10'
	assert_passed_over 5.15.0-old "the lock contention"
	assert_passed_over 6.12.0-small CONFIG_TRACEPOINTS
	dkms uninstall "lockmod/$version" -k "$release"
	"${as_old[@]}" bash -c "$(declare -f hooks); hooks $release"
	assert_built "$release"
}

tap_main packages_install_on_an_old_kernel upgrade_from_an_old_kernel \
	upgrade_to_an_unsupported_kernel exclusion_alone_would_break_the_upgrade \
	make_install_leaves_the_package_alone upgrades_with_a_newer_dkms
