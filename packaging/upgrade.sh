# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Takes a running machine from one version of lockmod to another. "make install" sources this
# file, and the packages' scripts contain it. Neither function fails an installation.

# False when installing into a chroot or another root, where /sys shows the host's module, and
# for any user but root.
lockmod_owns_machine() {
	[ / -ef /proc/1/root ] && [ -z "${DPKG_ROOT:-}" ]
}

lockmod_systemctl() {
	[ ! -d /run/systemd/system ] || systemctl "$@"
}

# lockmod_version_of READER
lockmod_version_of() {
	"$1" --version | cut -d ' ' -f 2
}

# lockmod_keep_reader READER: call it before READER is replaced, since no other version can
# read the loaded module's history. One that an unfinished upgrade has kept may be the only match.
lockmod_keep_reader() (
	set +e
	lockmod_owns_machine && [ -x "$1" ] && [ -d /sys/module/lockmod ] || exit 0
	if [ ! -e "$1.before-upgrade" ] ||
		[ "$(lockmod_version_of "$1")" = "$(cat /sys/module/lockmod/version)" ]; then
		ln -f "$1" "$1.before-upgrade"
	fi
	exit 0
)

# A reader holds the module for the length of each reply.
lockmod_unload() {
	for _ in 1 2 3 4 5 6 7 8 9; do
		modprobe -r lockmod 2>/dev/null && return
		sleep 1
	done
	modprobe -r lockmod
}

# lockmod_finish_upgrade READER: call it after the reader or the module has been installed. Once
# both have, it saves the old module's history, loads the new one and restarts the spool. Until
# the old module is gone, the old spool keeps running.
lockmod_finish_upgrade() (
	set +e
	PATH=$PATH:/usr/sbin:/sbin
	lockmod_owns_machine && [ -x "$1" ] || exit 0
	old_reader=$1.before-upgrade
	version=$(lockmod_version_of "$1")
	loaded=$(cat /sys/module/lockmod/version 2>/dev/null)
	spool_state=$(lockmod_systemctl is-active lockmod-spool.service)

	leave_loaded() {
		[ -n "$loaded" ] || exit 0
		echo "lockmod: the module of $loaded stays loaded, because $1."
		[ ! -x "$old_reader" ] || echo "lockmod: read it with $old_reader"
		exit 0
	} >&2

	lockmod_systemctl daemon-reload
	if [ "$loaded" != "$version" ] &&
		[ "$(modinfo -F version lockmod 2>/dev/null)" != "$version" ]; then
		leave_loaded "that of $version is not installed for this kernel yet"
	fi
	if [ -n "$loaded" ] && [ "$loaded" != "$version" ]; then
		history=/var/lib/lockmod/history-$loaded-$(date -u +%Y%m%dT%H%M%SZ).data.gz
		install -d -m 700 /var/lib/lockmod
		if [ ! -x "$old_reader" ] || ! timeout 300 "$old_reader" record -q -o "$history"; then
			leave_loaded 'its history could not be saved; "modprobe -r lockmod" discards it'
		fi
		echo "lockmod: saved the history of the module of $loaded in $history"
		lockmod_unload || leave_loaded "it cannot be unloaded"
		modprobe lockmod || "$1" doctor --quiet >&2
	fi
	rm -f "$old_reader"
	case $spool_state in
	active | activating | failed) lockmod_systemctl restart lockmod-spool.service ;;
	esac
	exit 0
)
