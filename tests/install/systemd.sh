# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
#
# For tests of the units, in a guest. Sourcing this starts systemd as process 1 of new pid and
# mount namespaces, and runs the calling script again inside them. To be quick, systemd boots
# to an empty target. What services print goes to $journal.

[[ -n ${LOCKMOD_KERNEL:-} ]] || { echo "$0 starts systemd: run it with tests/vm/run" >&2; exit 2; }
journal=/run/journal.txt

start_systemd() {
	local units=/run/systemd/system dir target

	mkdir -p $units/service.d
	for dir in /{etc,lib}/systemd/system /lib/systemd/system-generators; do
		/run/vm/busybox mount -t tmpfs empty "$dir"
	done
	for target in basic multi-user shutdown sysinit timers; do
		printf '[Unit]\nDefaultDependencies=no\n' >$units/$target.target
	done
	printf '[Service]\nStandardOutput=append:%s\n' $journal >$units/service.d/journal.conf
	# The guest's own files are slow enough for an incident now and then.
	printf '[Service]\nStandardOutput=null\nStandardError=append:%s\n' $journal |
		install -D /dev/stdin $units/lockmod-events.service.d/journal.conf
	container=guest unshare --pid --fork --mount-proc /lib/systemd/systemd \
		--unit=multi-user.target --log-target=null --show-status=no &>/dev/null &
	eventually test -S /run/systemd/private
}

if [[ ! -d /run/systemd/system ]]; then
	start_systemd || exit
	exec nsenter --target "$(pgrep -P $!)" --pid --mount --wd="$PWD" "$0" "$@"
fi

# property UNIT NAME
property() {
	systemctl show --value --property "$2" "$1"
}

# spool_is REGEX
spool_is() {
	[[ $(property lockmod-spool SubState) =~ ^($1)$ ]]
}

# spool_has COUNT: of the waits that "lmt poke" makes.
spool_has() {
	[[ $(lockmod-read -i /var/lib/lockmod -q -x, -F contended -S lmt_poke 2>&1 || :) == "$1, "* ]]
}

# older FILE: prints a reader or a module, changed to call itself version 0.0.0.
older() {
	LC_ALL=C sed "s/${version//./\\.}/0.0.0/g" "$1"
}

# start_older MODULE: loads it, and runs the spool with the older reader, which is in place.
start_older() {
	insmod "$1"
	systemctl daemon-reload
	systemctl start lockmod-spool
	lmt poke rounds=3
	eventually spool_has 3
}

# assert_upgraded READER: after start_older.
assert_upgraded() {
	local saved=(/var/lib/lockmod/history-0.0.0-*.data.gz)

	assert_eq "$(</sys/module/lockmod/version)" "$version"
	assert_match "$("$1" -i "${saved[0]}" -q -x, -F contended -S lmt_poke)" '^3, '
	assert_eq "${#saved[@]} $(stat -c %a "${saved[0]}")" '1 600'
	[[ ! -e $1.before-upgrade ]]
	lmt poke rounds=4
	eventually spool_has 7
	spool_is running
}
