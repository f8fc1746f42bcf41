#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317
# The boot in which the key of unenrolled.sh is enrolled, with lockdown=confidentiality.

# shellcheck source=tests/install/lib.sh
. "$(dirname "$0")/lib.sh"

# sign KEY CERTIFICATE MODULE
sign() {
	strip -g "$3"
	"/lib/modules/$release/build/scripts/sign-file" sha256 "$@"
}

test_enrolled_key_is_recognised() {
	mount_efivars
	assert_eq "$(mokutil --sb-state)" "SecureBoot enabled"
	tar -xf "$LOCKMOD_OUT/installed.tar" -C /
	depmod
	run lockmod-read doctor
	assert_match "$stdout" '^ok +signature +by "DKMS module signing key", which is enrolled$'
	assert_match "$stdout" '^ok +lockdown +confidentiality$'
	assert_eq "$status" 0
}

test_signed_module_reports_under_confidentiality() {
	sign /var/lib/dkms/mok.{key,pub} /root/lockmod_test.ko
	assert_reports
	run lockmod-read -l -v
	assert_match "$stdout" lmt_locks
	assert_no_match "$stdout$stderr" 'ffff[0-9a-f]{12}'
	assert_eq "$(</sys/module/lockmod/taint)" O
	modprobe -r lockmod
}

test_another_key_of_the_same_name_is_explained() {
	openssl req -new -x509 -nodes -subj "/CN=DKMS module signing key" -newkey rsa:2048 \
		-keyout other.key -outform DER -out other.der
	sign other.{key,der} "$module"
	assert_refused 'not enrolled \(another key of that name is\)'
}

# As on a host of a fleet, which has neither DKMS nor the private key.
test_centrally_signed_module_loads() {
	cp "$module" lockmod.ko
	sign /var/lib/dkms/mok.{key,pub} lockmod.ko
	rm -r /var/lib/dkms "$module" "/lib/modules/$release/build"
	install -D -m 644 lockmod.ko "/lib/modules/$release/extra/lockmod.ko"
	depmod
	lockmod-read doctor
	assert_reports
}

tap_main enrolled_key_is_recognised signed_module_reports_under_confidentiality \
	another_key_of_the_same_name_is_explained centrally_signed_module_loads
