#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317
# What needs no guest: staged installation, the packages' builds, completion.
# The sources are in $LOCKMOD_OUT/lockmod, and the packages are left beside them.

# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

sources=${LOCKMOD_OUT:?run this with tests/install/run}/lockmod
version=$(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' "$sources/dkms.conf")

build() {
	nice make -s -j"$(nproc)" -C "$sources" O="$LOCKMOD_OUT" "$@"
}

test_staged_install_and_uninstall() {
	local stage="$PWD/a stage" file

	build install DESTDIR="$stage" PREFIX=/opt/lm
	for file in bin/lockmod-read share/man/man8/lockmod-read.8 share/doc/lockmod/install.md \
		share/bash-completion/completions/lockmod-read; do
		[[ -s $stage/opt/lm/$file ]]
	done
	diff -r "$sources/kmod" "$stage/usr/src/lockmod-$version/kmod"
	assert_eq "$(cd "$stage" && echo */*)" "opt/lm usr/src"
	assert_eq "$(grep -rl /usr/bin/lockmod-read "$stage" --include='*.service')" ""
	build uninstall DESTDIR="$stage" PREFIX=/opt/lm
	assert_eq "$(find "$stage" ! -type d -o -name '*lockmod*')" ""
}

test_debian_packages_build() {
	DEB_BUILD_OPTIONS=parallel=$(nproc) build deb
	assert_eq "$(dpkg-deb -f "$LOCKMOD_OUT"/deb/lockmod_*.deb Version)" "$version"
	assert_eq "$(dpkg-deb -f "$LOCKMOD_OUT"/deb/lockmod-dkms_*.deb Version)" "$version"
}

test_lintian_is_content() {
	nice lintian --allow-root --fail-on error,warning "$LOCKMOD_OUT"/deb/*.changes
}

test_rpm_packages_build() {
	# Debian's libraries are not in the RPM database.
	build rpm RPMFLAGS=--nodeps
	assert_match "$(rpm -qlp "$LOCKMOD_OUT/rpm/RPMS"/*/"lockmod-$version"-*.rpm)" \
		'^/usr/bin/lockmod-read$'
	assert_match "$(rpm -qlp "$LOCKMOD_OUT/rpm/RPMS/noarch/lockmod-dkms-$version"-*.rpm)" \
		"^/usr/src/lockmod-$version/dkms.conf$"
	grep -qx 'NO_WEAK_MODULES="yes"' "$sources/dkms.conf"
}

test_static_reader_needs_no_library() {
	build static
	assert_no_match "$(readelf -ld "$LOCKMOD_OUT/static/lockmod-read")" 'INTERP|NEEDED'
	assert_eq "$("$LOCKMOD_OUT/static/lockmod-read" --version)" "lockmod-read $version"
}

test_version_is_written_once() {
	assert_eq "$(git -C "$sources" grep -lwF "$version" -- Makefile Kbuild dkms.conf \
		include kmod user packaging)" dkms.conf
}

# completions WORD...: what Tab offers for the last one.
completions() {
	# shellcheck disable=SC2016
	bash -c '. /usr/share/bash-completion/bash_completion
		. "$0"
		COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE="$*" COMP_POINT=${#COMP_LINE}
		_lockmod_read "$1" 2>/dev/null
		echo "${COMPREPLY[*]}"' \
		"$sources/packaging/completion/lockmod-read" "$LOCKMOD_OUT/lockmod-read" "$@"
}

test_completion() {
	touch one.data
	assert_eq "$(completions doc)" doctor
	assert_eq "$(completions overhead --sc)" --score
	assert_eq "$(completions --hist)" --histogram
	assert_eq "$(completions record --red)" --redact
	assert_eq "$(completions doctor --red)" ""
	assert_eq "$(completions --by caller,cg)" caller,cgroup
	assert_eq "$(completions -k wait_m)" "wait_max wait_min"
	assert_eq "$(completions -Y rwl)" "rwlock rwlock-rt"
	assert_eq "$(completions --format js)" json
	assert_eq "$(completions record -o on)" one.data
	assert_eq "$(completions -d '')" ""
	assert_match "$(completions -- sha256s)" sha256sum
}

tap_main staged_install_and_uninstall debian_packages_build lintian_is_content \
	rpm_packages_build static_reader_needs_no_library version_is_written_once completion
