# SPDX-License-Identifier: GPL-2.0
#
# Builds lockmod-read, and liblockmod.a, which is all of it but main(), for tests.
#
#   O=DIR       put everything, the program included, in DIR
#   STATIC=1    link statically
#   SANITIZE=1  build with ASan and UBSan
#   WERROR=0    do not fail on warnings
#   V=1         show the commands
#
# The archive's users find their compiler and linker flags in the file "flags" beside it.

PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
WERROR ?= 1

build := $(or $(O),../.build/user)
program := $(if $(O),$(O)/)lockmod-read
archive := $(build)/liblockmod.a
version := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' ../dkms.conf)

sources := $(sort $(wildcard */*.c */*/*.c))
objects := $(sources:%.c=$(build)/%.o)

packages := libnl-genl-3.0 json-c libdw libelf zlib libzstd libtraceevent ncursesw

ifneq ($(MAKECMDGOALS),clean)
missing := $(strip $(foreach p,$(packages),$(shell $(PKG_CONFIG) --exists $p || echo $p)))
ifneq ($(missing),)
$(error $(PKG_CONFIG) cannot find: $(missing). Install their development packages)
endif
library_cflags := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags-only-I $(packages)))
libraries := $(shell $(PKG_CONFIG) $(if $(filter 1,$(STATIC)),--static) --libs $(packages))
endif

cflags := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wshadow -Wmissing-prototypes \
	-Wno-unused-parameter -Wno-missing-field-initializers $(library_cflags)
ldflags :=
ifneq ($(WERROR),0)
cflags += -Werror
endif
ifeq ($(SANITIZE),1)
cflags += -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
endif
ifeq ($(STATIC),1)
ldflags += -static
else
ldflags += -Wl,--as-needed
endif
cflags += $(CPPFLAGS) $(CFLAGS)
ldflags += $(LDFLAGS)

Q := $(if $(filter 1,$(V)),,@)
say = $(if $(Q),$(if $(findstring s,$(firstword -$(MAKEFLAGS))),,@printf '  %-4s %s\n' $1 $2))

all: $(program) $(archive)

$(program): $(build)/main.o $(archive)
	$(call say,LD,$@)
	$(Q)$(CC) $(cflags) $(ldflags) -o $@ $^ $(libraries)

# Named by its members, so that removing a source file rebuilds it too.
$(archive): $(objects) $(build)/members
	$(call say,AR,$@)
	$(Q)rm -f $@ && $(AR) qcs $@ $(objects)

$(build)/%.o: %.c $(build)/flags ../dkms.conf
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) -I../include -I. -DLOCKMOD_VERSION='"$(version)"' $(cflags) -MMD -MP -c -o $@ $<

# The compiler's lists of dependencies leave out what the assembler includes.
$(build)/format/html.o: $(wildcard format/html/*)

# $(call update,TEXT) rewrites the target only if it would change.
update = @mkdir -p $(@D); text='$(subst ','\'',$1)'; \
	[ "$$text" = "$$(cat $@ 2>/dev/null)" ] || printf '%s\n' "$$text" >$@

$(build)/flags: FORCE
	$(call update,$(cflags) $(ldflags) $(libraries))

$(build)/members: FORCE
	$(call update,$(sources))

clean:
	$(Q)rm -f $(program) $(archive) $(build)/flags $(build)/members \
		$(build)/main.[od] $(objects) $(objects:.o=.d)

-include $(objects:.o=.d) $(build)/main.d

.PHONY: all clean FORCE
.DELETE_ON_ERROR:
