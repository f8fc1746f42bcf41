#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# --source, in a build without libdw.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

test_source_is_refused() {
	capture "$(hidden)" '{}'
	refused '--source needs libdw' -s capture
}

tap_main "$@"
