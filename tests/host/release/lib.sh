# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For the host's tests against the releases.

here=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
# shellcheck source-path=SCRIPTDIR source=../reader/lib.sh
. "$here/../reader/lib.sh"
# shellcheck disable=SC2034
fixtures=$here/../../fixtures
