# SPDX-License-Identifier: GPL-2.0
#
# The tests of capture files. The rules, and O=DIR, are those of the reader's tests.

override programs = $(build)/random
include ../reader/Makefile
include dump.mk

$(build)/random: describe.c
