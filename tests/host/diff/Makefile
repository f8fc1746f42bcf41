# SPDX-License-Identifier: GPL-2.0
#
# The tests of lockmod-read diff.

scripts := diff.sh periods.sh
include ../suite.mk
