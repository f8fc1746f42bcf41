#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317
# The first boot under Secure Boot: the module is refused, and the advice is followed.

# shellcheck source=tests/install/lib.sh
. "$(dirname "$0")/lib.sh"

test_secure_boot_locks_the_kernel_down() {
	mount_efivars
	assert_eq "$(mokutil --sb-state)" "SecureBoot enabled"
	assert_match "$(</sys/kernel/security/lockdown)" '\[integrity\]'
}

test_key_that_is_not_enrolled_is_explained() {
	install_packages
	assert_refused 'by "DKMS module signing key", which is not enrolled$'
	assert_match "$stderr" 'fix: mokutil --import /var/lib/dkms/mok.pub'
}

test_unsigned_module_is_explained() {
	strip -g "$module"
	assert_refused 'the module is unsigned, and lockdown requires a signature'
	assert_match "$stderr" "dkms build --force lockmod/$version -k $release"
	dkms build --force "lockmod/$version" -k "$release"
	dkms install --force "lockmod/$version" -k "$release"
	assert_eq "$(modinfo -F signer lockmod)" "DKMS module signing key"
}

test_pending_enrolment_is_explained() {
	printf '%s\n' lockmod lockmod | mokutil --import /var/lib/dkms/mok.pub
	assert_refused 'whose enrolment awaits a reboot'
	# The guest's disk does not outlive it.
	tar -cf "$LOCKMOD_OUT/installed.tar" -C / var/lib/dkms "usr/src/lockmod-$version" \
		usr/bin/lockmod-read "usr$module"
}

tap_main secure_boot_locks_the_kernel_down key_that_is_not_enrolled_is_explained \
	unsigned_module_is_explained pending_enrolment_is_explained
