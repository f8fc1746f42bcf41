# SPDX-License-Identifier: GPL-2.0
#
# Gives each format to its real consumer.

scripts := html.sh prometheus.sh pprof.sh folded.sh
environment := PATH=$$(./tools):$$PATH
include ../suite.mk

$(runs): consumers

consumers:
	@../../vm/need chromium chromium-driver curl jq perl poppler-utils
	@./tools >/dev/null

.PHONY: consumers
