#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317
# Each kind of installation, on a machine whose spool runs on an older reader and module.

# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/install/systemd.sh
. "$(dirname "$0")/systemd.sh"
# shellcheck source=tests/install/lib.sh
. "$(dirname "$0")/lib.sh"

# Other scripts have DKMS compile, which takes minutes. Here it copies a module that is ready.
cat >/etc/dkms/lockmod.conf <<-END
	MAKE[0]="test \$kernelver = $release && cp $LOCKMOD_OUT/lockmod.ko ."
	CLEAN=true
END
insmod /root/lockmod_test.ko
older "$LOCKMOD_OUT/lockmod.ko" >/root/older.ko
dpkg-deb -R "$LOCKMOD_OUT"/deb/lockmod_*.deb /root/package
cp /root/package/usr/bin/lockmod-read /root/reader
older /root/reader >/root/package/usr/bin/lockmod-read

teardown() {
	systemctl stop lockmod-spool || :
	unload
	rm -rf /var/lib/lockmod
	cat "$journal"
}

# install_older PREFIX
install_older() {
	install -D /root/package/usr/bin/lockmod-read "$1/bin/lockmod-read"
	sed "s|/usr/bin|$1/bin|" "$LOCKMOD_OUT/lockmod/packaging/systemd/lockmod-spool.service" |
		install -D -m 644 /dev/stdin "$1/lib/systemd/system/lockmod-spool.service"
}

assert_removed() {
	spool_is dead
	assert_eq "$(dkms status)" ''
	assert_eq "$(find /etc/systemd /usr/bin /usr/local/bin -name '*lockmod*')" ''
}

test_debian_packages() {
	sed -i 's/^Version: .*/Version: 0.0.0/' /root/package/DEBIAN/control
	dpkg-deb -Znone -b /root/package older.deb
	dpkg -i older.deb
	start_older /root/older.ko
	install_packages
	assert_upgraded /usr/bin/lockmod-read
	dpkg --purge lockmod lockmod-dkms
	assert_removed
}

# The build for a kernel that is not running fails, and is tried first.
test_rpm_packages() {
	local rpm=(rpm --force-debian --nodeps) broken=/lib/modules/6.0.9-broken

	mkdir -p $broken/build
	touch $broken/build/Makefile
	cp "/lib/modules/$release/build/.config" $broken/build
	install_older /usr
	start_older /root/older.ko
	systemctl enable lockmod-spool
	run "${rpm[@]}" -U "$LOCKMOD_OUT"/rpm/RPMS/*/lockmod{,-dkms}-"$version"-*.rpm
	rm -r $broken
	assert_match "$stderr" '^lockmod: the build failed for 6.0.9-broken$'
	assert_match "$stderr" 'posttrans.*lockmod-dkms.* scriptlet failed'
	assert_built "$release"
	assert_upgraded /usr/bin/lockmod-read
	"${rpm[@]}" -e lockmod lockmod-dkms
	assert_removed
}

# clone.sh builds the reader, which takes minutes here.
test_make_install() {
	install_older /usr/local
	start_older /root/older.ko
	make -C "$LOCKMOD_OUT/lockmod" -j2 install MAKE=true reader=/root/reader
	assert_upgraded /usr/local/bin/lockmod-read
	make -C "$LOCKMOD_OUT/lockmod" uninstall
	assert_removed
}

tap_main debian_packages rpm_packages make_install
