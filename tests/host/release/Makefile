# SPDX-License-Identifier: GPL-2.0
#
# Today's reader against the captures, the answers and the options of each release.

scripts := captures.sh interface.sh
include ../suite.mk
include ../capture/dump.mk
