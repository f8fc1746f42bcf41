# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
#
# For the tests that run in the Debian root. Those of one file form a sequence, each
# starting from what the one before left. `run` puts their inputs in $LOCKMOD_OUT.

# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/lib/guest.sh
. "$(dirname "$0")/../lib/guest.sh"

release=$(uname -r)
version=$(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' "$LOCKMOD_OUT/lockmod/dkms.conf")
module=/lib/modules/$release/updates/dkms/lockmod.ko
export INITRD=No DEBIAN_FRONTEND=noninteractive

# The runner covers the root's own directory of modules with a read-only one.
/run/vm/busybox umount "/lib/modules/$release"
cp "$LOCKMOD_OUT/lockmod_test.ko" /root
cat >/etc/ccache.conf <<-END
	cache_dir = $LOCKMOD_CACHE/ccache
	read_only = true
	stats = false
	temporary_dir = /tmp
END

install_packages() {
	dpkg -i "$LOCKMOD_OUT"/deb/lockmod{,-dkms}_*.deb
}

# assert_built RELEASE
assert_built() {
	assert_match "$(dkms status -k "$1")" "^lockmod/$version, .*: installed$"
	assert_eq "$(modinfo -k "$1" -F vermagic lockmod | cut -d ' ' -f 1)" "$1"
}

# The reader has to load the module itself, and then name a known caller.
assert_reports() {
	[[ -e /dev/lockmod_test ]] || insmod /root/lockmod_test.ko
	run lockmod-read -- sh -c 'echo pair mutex rounds=5 hold_us=2000 >/dev/lockmod_test'
	assert_match "$stderr" 'loaded the lockmod module'
	assert_eq "$status" 0
	assert_match "$stdout" '^ +5 .* mutex +lmt_pair_wait'
}

# Every file but those of the system's own bookkeeping and DKMS's key, which all modules share.
list_files() {
	find /boot /etc /usr /var -xdev \( -path '/usr/src/linux-*' -o -path /usr/include \
		-o -path /var/log -o -path /var/cache \) -prune -o \
		\( ! -type d -o -name '*lockmod*' \) -print |
		grep -vE '^/var/lib/dkms/mok\.|^/var/lib/dpkg/[a-z-]*$' | sort
}

mount_efivars() {
	modprobe efivarfs
	/run/vm/busybox mount -t efivarfs efivarfs /sys/firmware/efi/efivars
}

# assert_refused REGEX: the kernel refuses the module, and doctor and the reader both say why.
assert_refused() {
	run lockmod-read doctor
	assert_match "$stdout" "^FAIL +signature .*$1"
	assert_eq "$status" 1
	run lockmod-read -d 1
	assert_match "$stderr" 'Key was rejected by service|Operation not permitted'
	assert_match "$stderr" "signature: .*$1"
	assert_eq "$status" 1
	[[ ! -d /sys/module/lockmod ]]
}
