# SPDX-License-Identifier: GPL-2.0
#
# Today's reader and header against release 1.0.0, on the host. "run" has the guest's tests.

scripts := captures.sh interface.sh
include ../suite.mk
include ../capture/dump.mk
