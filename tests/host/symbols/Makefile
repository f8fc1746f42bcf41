# SPDX-License-Identifier: GPL-2.0
#
# The tests of symbol files. They need binutils, clang, xz and zstd.
# LIBDW=0 tests a build without libdw.

PKG_CONFIG ?= pkg-config
LIBDW ?= $(shell $(PKG_CONFIG) --exists libdw && echo 1 || echo 0)

scripts := names.sh $(if $(filter 1,$(LIBDW)),source.sh,no-libdw.sh)
include ../suite.mk
include ../capture/dump.mk
