# SPDX-License-Identifier: GPL-2.0
#
# The tests of symbol files. They need binutils, clang, xz and zstd.

scripts := names.sh source.sh
include ../suite.mk
include ../capture/dump.mk
