#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317
# The Debian packages, from installation through a new kernel to removal.

# shellcheck source=tests/install/lib.sh
. "$(dirname "$0")/lib.sh"

second=$(dpkg-deb -f /srv/kernel/linux-image-*.deb Package)
second=${second#linux-image-}

test_packages_install() {
	list_files >/root/before
	install_packages
	assert_built "$release"
	assert_eq "$(lockmod-read --version)" "lockmod-read $version"
	assert_eq "$(modinfo -F version lockmod)" "$version"
	run lockmod-read doctor
	assert_match "$stdout" "^ok +dkms +lockmod/$version is installed"
	assert_eq "$status" 0
}

test_packaged_reader_reports() {
	assert_reports
	# O, for a module from outside the tree.
	assert_match "$(</sys/module/lockmod/taint)" O
	modprobe -r lockmod
}

test_second_kernel_gets_the_module() {
	dpkg -i /srv/kernel/*.deb
	assert_built "$second"
}

test_removing_the_packages_leaves_nothing() {
	dpkg --purge lockmod lockmod-dkms
	assert_eq "$(dkms status)" ""
	assert_no_match "$(cat /lib/modules/*/modules.dep)" lockmod
	assert_eq "$(find "/lib/modules/$second/" /var/lib/dkms -name '*lockmod*')" ""
	list_files | grep -vF "$second" | diff /root/before -
}

tap_main packages_install packaged_reader_reports second_kernel_gets_the_module \
	removing_the_packages_leaves_nothing
