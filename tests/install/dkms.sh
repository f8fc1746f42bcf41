#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317
# Which kernels get a build, from "make install" and from a kernel's upgrade, with the dkms
# of Debian 11, 12 and 13. It runs in a mount namespace, on made-up headers in which every
# build fails, so no module comes of it.

# shellcheck source-path=SCRIPTDIR source=../vm/lib.sh
. "$(dirname "$0")/../vm/lib.sh"
# shellcheck source=../lib/tap.sh
. "$top/tests/lib/tap.sh"

version=$(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' "$top/dkms.conf")
rhel=5.14.0-687.5.3.el9_8.x86_64

fill_tree() {
	toolchain bookworm
	resolve bookworm amd64 mount | unpack bookworm amd64
	echo dkms | unpack "$1" amd64
	mkdir -p usr/lib/modules
}

# use SUITE: its dkms, on a machine that has no kernel yet.
use() {
	tree=$(cached "dkms-tree-$1" fill_tree "$1")
	rm -rf machine
	mkdir -p machine/{modules,state/dkms,"lockmod-$version"}
	cp "$top"/{dkms.conf,Kbuild} "machine/lockmod-$version"
	cp "$top/packaging/register" machine
}

on_machine() {
	# shellcheck disable=SC2016
	inside "$tree" "$PWD/machine" sh -ec '
		mount --no-mtab --bind modules /usr/lib/modules
		mount --no-mtab --bind state /var/lib
		[ ! -d /etc/dkms ] || mount --no-mtab -t tmpfs none /etc/dkms
		exec "$@"' sh "$@"
}

# headers RELEASE DIR [LACKS]: Debian keeps the common headers in "source", others in "build".
headers() {
	local dir=machine/modules/$1

	mkdir -p "$dir"/build/include "$dir/$2"/include/{linux,trace/events}
	echo "\$(error a build was tried)" >"$dir/build/Makefile"
	printf 'CONFIG_%s=y\n' 64BIT SMP TRACEPOINTS STACKTRACE NET RT_MUTEXES |
		grep -v "^${3-}=" >"$dir/build/.config"
	printf 'TRACE_EVENT(%s,\n' lock_acquire contention_begin |
		grep -v "(${3-}," >"$dir/$2/include/trace/events/lock.h"
	echo 'struct cgroup *ancestors[];' >"$dir/$2/include/linux/cgroup-defs.h"
	[[ ${3-} != ancestors ]] || echo 'u64 ancestor_ids[];' >"$dir/$2/include/linux/cgroup-defs.h"
}

assert_tried() {
	local log

	log=$(cat "machine/state/dkms/lockmod/$version/build/make.log")
	assert_match "$log" "for kernel $1"
	assert_match "$log" 'a build was tried'
}

# assert_passed_over RELEASE NEED
assert_passed_over() {
	run on_machine dkms autoinstall -k "$1"
	assert_match "$stderr" "^lockmod is not built for $1: it needs $2"
	assert_eq "$status" 0
	run on_machine dkms build "lockmod/$version" -k "$1"
	assert_match "$stdout$stderr" BUILD_EXCLUSIVE
}

check() {
	use "$1"
	headers 5.15.0-130-generic build contention_begin
	headers 6.8.0-52-generic build
	run on_machine ./register add /usr/src/work "$version"
	assert_match "$stderr" '^lockmod is not built for 5.15.0-130-generic: it needs the lock contention'
	assert_tried 6.8.0-52-generic

	headers $rhel build
	run on_machine dkms autoinstall -k $rhel
	assert_tried $rhel

	headers 5.14.0-284.11.1.el9_2.x86_64 build contention_begin
	assert_passed_over 5.14.0-284.11.1.el9_2.x86_64 'the lock contention tracepoints'
	headers 6.0.0-6-amd64 source ancestors
	assert_passed_over 6.0.0-6-amd64 'the cgroups of Linux 6.1'
	headers 6.12.0-small source CONFIG_RT_MUTEXES
	assert_passed_over 6.12.0-small CONFIG_RT_MUTEXES
}

# Like Ubuntu 22.04's 2.8.7, its 2.8.4 exits with 9 for a kernel that is excluded.
test_debian_11() {
	check bullseye
	assert_eq "$status" 9
}

test_debian_12() {
	check bookworm
}

test_debian_13() {
	check trixie
}

for suite in bullseye bookworm trixie; do
	cached "dkms-tree-$suite" fill_tree $suite >/dev/null
done
set +o pipefail
tap_main "$@"
