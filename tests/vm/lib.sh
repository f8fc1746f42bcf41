# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Sourced by every script here: paths, messages, the cache and Debian's archive.

set -euo pipefail
shopt -s inherit_errexit nullglob

vm=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
# shellcheck disable=SC2034
top=${vm%/tests/vm}
cache=$(realpath -m "${LOCKMOD_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/lockmod}")
# shellcheck source=/dev/null
host_suite=$(. /etc/os-release && echo "${VERSION_CODENAME-}")
PATH+=:/usr/sbin:/sbin

say() {
	echo "vm/${0##*/}: $*" >&2
}

die() {
	say "$@"
	exit 125
}

# Prints the comment at the top of the calling script.
usage() {
	sed -n '3,/^[^#]/s/^# \?//p' "$0" >&2
	exit 2
}

# locked NAME COMMAND...: runs COMMAND in a subshell that holds the lock NAME.
locked() (
	mkdir -p "$cache/locks"
	exec {fd}>"$cache/locks/$1"
	if ! flock -n "$fd"; then
		say "waiting for the lock on $1"
		flock "$fd"
	fi
	"${@:2}"
)

# cached NAME FILL [ARG...]: prints the cache directory NAME. If there is none,
# FILL runs first, in an empty directory that gets the name only on success.
# A hit writes nothing, so it also works in a guest.
cached() {
	[[ -d $cache/$1 ]] || locked "$1" fill_cache "$@" >&2
	echo "$cache/$1"
}

fill_cache() {
	local dir=$cache/$1

	[[ ! -d $dir ]] || return 0
	say "preparing $dir"
	rm -rf "$dir.partial"
	mkdir "$dir.partial"
	cd "$dir.partial"
	"${@:2}"
	mv -T "$dir.partial" "$dir"
}

# A short hash of stdin, to name a cache directory after what it was made from.
digest() {
	sha256sum | cut -c -8
}

# mirror SUFFIX: where this machine gets its own suite with that suffix, if anywhere.
mirror() {
	# shellcheck disable=SC2016
	apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' 'Component: main' |
		awk -v a="$host_suite$1" -v b="stable$1" -v c="oldstable$1" \
			'($1 == a || $1 == b || $1 == c) && !found++ { sub("/$", "", $2); print $2 }'
}

# apt_config SUITE ARCH: prints the path of an apt configuration that sees only
# Debian's SUITE, has fresh lists of its own and believes that nothing is installed.
apt_config() {
	local dir=$cache/apt/$1-$2

	locked "apt-$1-$2" apt_refresh "$dir" "$@" >&2
	echo "$dir/apt.conf"
}

apt_refresh() {
	local dir=$1 suite=$2 arch=$3 main security
	local deb="deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg target=Packages]"

	[[ ! -e $dir/updated || -z $(find "$dir/updated" -mmin -60) ]] || return 0
	# Third parties also publish under the bare suite name, but not under -updates.
	main=$(mirror -updates)
	[[ $main ]] || main=$(mirror "")
	[[ $main ]] || die "apt has no Debian source; these scripts need Debian 12 or 13"
	security=$(mirror -security)

	mkdir -p "$dir"/{lists,archives}/partial "$dir/empty"
	cat >"$dir/sources.list" <<-END
		$deb $main $suite main
		$deb $main $suite-updates main
		$deb $main $suite-backports main
		$deb ${security:-$main-security} $suite-security main
	END
	[[ $suite != bullseye ]] || sed -i /-backports/d "$dir/sources.list"
	cat >"$dir/apt.conf" <<-END
		#clear APT::Architectures;
		#clear APT::Update;
		APT::Architecture "$arch";
		APT::Architectures { "$arch"; };
		APT::Default-Release "";
		APT::Install-Recommends "false";
		APT::Sandbox::User "root";
		Acquire::GzipIndexes "false";
		Acquire::Retries "3";
		Dir::Cache "$dir";
		Dir::Cache::pkgcache "pkgcache.bin";
		Dir::Etc::Preferences "/dev/null";
		Dir::Etc::PreferencesParts "$dir/empty";
		Dir::Etc::SourceList "$dir/sources.list";
		Dir::Etc::SourceParts "$dir/empty";
		Dir::State::Lists "$dir/lists";
		Dir::State::status "/dev/null";
	END
	apt-get -c "$dir/apt.conf" -qq --error-on=any update
	touch "$dir/updated"
}

# resolve SUITE ARCH APT-ARG...: lists packages and all they depend on, as NAME=VERSION.
resolve() {
	local conf

	conf=$(apt_config "$1" "$2")
	apt-get -c "$conf" --simulate install "${@:3}" |
		awk '$1 == "Inst" { print $2 "=" substr($3, 2) }'
}

# unpack SUITE ARCH: extracts the packages listed on stdin into the current
# directory, except those it has already. No maintainer script runs, so this is
# quick, needs no privilege and works for any architecture.
unpack() {
	local conf dir list packages

	list=$(cat)
	[[ $list ]] || die "found nothing to unpack in $1 for $2"
	conf=$(apt_config "$1" "$2")
	for dir in bin sbin lib lib64; do
		mkdir -p "usr/$dir"
		ln -sfn "usr/$dir" "$dir"
	done
	touch packages
	mapfile -t packages < <(grep -vxFf packages <<<"$list")
	((${#packages[@]})) || return 0

	say "unpacking ${#packages[@]} of $1's $2 packages into the cache"
	mkdir debs
	(cd debs && apt-get -c "$conf" -qq download "${packages[@]}")
	# shellcheck disable=SC2016
	printf '%s\0' debs/*.deb | xargs -0 -n 1 -P "$(nproc)" bash -o pipefail -c \
		'dpkg-deb --fsys-tarfile "$0" | tar -x --keep-directory-symlink --no-same-owner \
			--exclude=./usr/share/{doc,info,locale,man}'
	rm -r debs
	printf '%s\n' "${packages[@]}" >>packages
}

# toolchain SUITE: starts the current directory as a tree that can run kbuild.
# Its files are hard links to a shared copy: replace them, never edit them.
toolchain() {
	local base

	base=$(cached "toolchain-$1" fill_toolchain "$1")
	cp -al "$base/." .
	cp --remove-destination "$base/packages" .
}

fill_toolchain() {
	resolve "$1" amd64 bash coreutils dash diffutils findutils gcc grep gzip kmod \
		libc6-dev make mawk perl-base sed sparse xz-utils | unpack "$1" amd64
	ln -s mawk usr/bin/awk
	ln -s gcc usr/bin/cc
	mkdir -p usr/src/work
}

# inside TREE DIR COMMAND...: runs COMMAND with TREE's /usr in place of the
# host's, in DIR, which it sees as /usr/src/work whatever its real name is.
inside() {
	local unshare=(unshare --mount)

	((EUID == 0)) || unshare+=(--map-root-user)
	# shellcheck disable=SC2016
	"${unshare[@]}" sh -ec '
		mount --no-mtab --bind "$2" "$1/usr/src/work"
		mount --no-mtab --rbind "$1/usr" /usr
		cd /usr/src/work
		shift 2
		exec /usr/bin/env -i PATH=/usr/sbin:/usr/bin "$@"' sh "$@"
}

# linux_source TAR-ARG...: extracts Debian's Linux 6.12 into the current directory.
linux_source() {
	local dir

	"$vm/need" xz-utils
	dir=$(cached tarball fill_tarball)
	xz -dc -T0 "$dir/usr/src/linux-source-6.12.tar.xz" |
		tar -x --no-same-owner --strip-components=1 "$@"
}

fill_tarball() {
	echo linux-source-6.12 | unpack bookworm amd64
}
