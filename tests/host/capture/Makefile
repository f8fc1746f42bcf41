# SPDX-License-Identifier: GPL-2.0
#
# The tests of capture files.

programs := holders random schedule
scripts := damage.sh format.sh merge.sh spool.sh
include ../suite.mk
include dump.mk

$(build)/holders $(build)/random: describe.c
