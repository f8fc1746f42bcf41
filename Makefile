# SPDX-License-Identifier: GPL-2.0
# kbuild and DKMS read Kbuild, not this file.

KERNELRELEASE ?= $(shell uname -r)
KDIR ?= /lib/modules/$(KERNELRELEASE)/build

all: module user

module:
	@test -d "$(KDIR)" || { \
		echo "No kernel headers in $(KDIR): install linux-headers-$(KERNELRELEASE), or set KDIR." >&2; \
		exit 1; }
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" modules

user:
	$(MAKE) -C user

# These load the module only in QEMU guests. See docs/testing.md.
demo:
	tests/demo
test:
	tests/run $(KERNELS)
test-debug:
	tests/run debug-subset
test-all:
	tests/run --all
torture:
	tests/torture/run
fuzz:
	tests/host/fuzz/run
bench:
	tests/bench/run
lint:
	tests/lint

clean:
	rm -rf .build .tmp_versions user/lockmod-read Module.symvers modules.order
	rm -f *.o *.ko *.mod *.mod.c .*.o .*.cmd $(foreach d,kmod kmod/*,$d/*.o $d/.*.cmd $d/.*.d)

.PHONY: all module user demo test test-debug test-all torture fuzz bench lint clean

include packaging/install.mk
