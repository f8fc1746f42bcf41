# SPDX-License-Identifier: GPL-2.0
#
# The tests of lockmod-read top. They need tmux.

scripts := views.sh replay.sh terminal.sh
include ../suite.mk
