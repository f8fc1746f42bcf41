#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317
# "make install" and "make uninstall", from a clone.

# shellcheck source=tests/install/lib.sh
. "$(dirname "$0")/lib.sh"

test_make_install_from_a_clone() {
	list_files >/root/before
	git config --global safe.directory '*'
	git clone -q "file://$LOCKMOD_OUT/lockmod" /root/lockmod
	make -C /root/lockmod -j2 install
	assert_built "$release"
	assert_eq "$(command -v lockmod-read)" /usr/local/bin/lockmod-read
}

test_reader_reports_without_the_checkout() {
	mv /root/lockmod /root/moved
	assert_reports
	modprobe -r lockmod
}

test_make_uninstall_leaves_nothing() {
	make -C /root/moved uninstall
	assert_eq "$(dkms status)" ""
	assert_no_match "$(<"/lib/modules/$release/modules.dep")" lockmod
	list_files | diff /root/before -
}

tap_main make_install_from_a_clone reader_reports_without_the_checkout \
	make_uninstall_leaves_nothing
