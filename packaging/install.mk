# SPDX-License-Identifier: GPL-2.0
# Installation and packages, for the top-level Makefile. See docs/install.md.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/lockmod
COMPLETIONDIR ?= $(DATADIR)/bash-completion/completions
UNITDIR ?= $(PREFIX)/lib/systemd/system
# DKMS looks here, whatever PREFIX is.
SRCDIR ?= /usr/src

version := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)
release := lockmod-$(version)
# A relative O= would mean another place to user/Makefile.
objdir := $(abspath $(or $(O),.build))
reader := $(if $(O),$(objdir),user)/lockmod-read

module_files := Kbuild dkms.conf $(wildcard include/*.h kmod/*.[ch] kmod/*.mk kmod/*/*.[ch])
man_pages := $(wildcard docs/*.[1-8])
manuals := $(wildcard README.md CHANGELOG.md docs/*.md docs/*.png)
units := $(wildcard packaging/systemd/*.service packaging/systemd/*.timer)
examples := $(wildcard $(addprefix packaging/,grafana/* node-problem-detector/* prometheus/* sos/*))
source_files := $(module_files) Makefile COPYING $(wildcard README.md CHANGELOG.md docs) packaging \
	user/Makefile $(wildcard user/*.[ch] user/*/)

man_path = $(MANDIR)/man$(subst .,,$(suffix $1))/$(notdir $1)
# Staged files are left for the package's own scripts to register.
register = $(if $(DESTDIR),:,packaging/register $1 "$(SRCDIR)" $(version))
upgrade = $(if $(DESTDIR),:,. packaging/upgrade.sh && lockmod_$1 "$(BINDIR)/lockmod-read")
both_halves := $(filter install,$(MAKECMDGOALS))

# $(call unpack,DIR) makes DIR anew, with a copy of the sources in DIR/$(release).
unpack = rm -rf "$1" && mkdir -p "$1/$(release)" && \
	cp -R --parents $(source_files) "$1/$(release)"

install: install-reader install-module
uninstall: uninstall-reader uninstall-module

install-reader:
	$(MAKE) -C user $(if $(O),O="$(objdir)")
	$(call upgrade,keep_reader)
	install -D -m 755 "$(reader)" "$(DESTDIR)$(BINDIR)/lockmod-read"
	install -D -m 644 packaging/completion/lockmod-read "$(DESTDIR)$(COMPLETIONDIR)/lockmod-read"
	install -D -m 644 -t "$(DESTDIR)$(DOCDIR)" $(manuals)
	$(if $(examples),install -D -m 644 -t "$(DESTDIR)$(DOCDIR)/examples" $(examples))
	$(foreach page,$(man_pages),install -D -m 644 $(page) "$(DESTDIR)$(call man_path,$(page))" &&) :
	$(foreach unit,$(units),sed 's|/usr/bin/lockmod-read|$(BINDIR)/lockmod-read|' $(unit) | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(UNITDIR)/$(notdir $(unit))" &&) :
	$(if $(both_halves),,$(call upgrade,finish_upgrade))

# A build that fails for another kernel must not leave this one half upgraded.
install-module: $(if $(both_halves),install-reader)
	$(call register,remove)
	for file in $(module_files); do \
		install -D -m 644 $$file "$(DESTDIR)$(SRCDIR)/$(release)/$$file" || exit; \
	done
	$(call register,add); status=$$?; $(call upgrade,finish_upgrade); exit $$status

uninstall-reader:
	$(if $(DESTDIR),,$(foreach unit,$(notdir $(shell grep -lx '.Install.' $(units) </dev/null)), \
		if [ -e "$(UNITDIR)/$(unit)" ] && [ -d /run/systemd/system ]; then \
			systemctl disable --now $(unit); \
		fi;))
	rm -f "$(DESTDIR)$(BINDIR)/lockmod-read" "$(DESTDIR)$(BINDIR)/lockmod-read.before-upgrade" \
		"$(DESTDIR)$(COMPLETIONDIR)/lockmod-read" \
		$(foreach page,$(man_pages),"$(DESTDIR)$(call man_path,$(page))") \
		$(foreach unit,$(units),"$(DESTDIR)$(UNITDIR)/$(notdir $(unit))") \
		$(foreach file,$(manuals),"$(DESTDIR)$(DOCDIR)/$(notdir $(file))") \
		$(foreach file,$(examples),"$(DESTDIR)$(DOCDIR)/examples/$(notdir $(file))")
	for dir in "$(DESTDIR)$(DOCDIR)/examples" "$(DESTDIR)$(DOCDIR)"; do \
		[ ! -d "$$dir" ] || rmdir --ignore-fail-on-non-empty "$$dir"; \
	done

uninstall-module:
	$(call register,remove)
	rm -rf "$(DESTDIR)$(SRCDIR)/$(release)"
	@[ -n "$(DESTDIR)" ] || [ ! -d /sys/module/lockmod ] || \
		echo 'lockmod: the loaded module stays until "rmmod lockmod" or a reboot' >&2

static:
	$(MAKE) -C user STATIC=1 O="$(objdir)/static"
	strip "$(objdir)/static/lockmod-read"
	@echo "The static reader is $(objdir)/static/lockmod-read"

# Both packagers run make again, which must not inherit this one's variables.
fresh := env -u MAKEFLAGS -u MAKELEVEL -u O -u DESTDIR

deb:
	$(call unpack,$(objdir)/deb)
	cp -R packaging/debian "$(objdir)/deb/$(release)"
	cd "$(objdir)/deb/$(release)" && \
		sed -e 's/@VERSION@/$(version)/' \
		    -e "s/@DATE@/$$(date -Rud "@$${SOURCE_DATE_EPOCH:-$$(date +%s)}")/" \
		    debian/changelog.in >debian/changelog && rm debian/changelog.in && \
		$(fresh) dpkg-buildpackage --no-sign $(DEBFLAGS)
	@echo "The packages are in $(objdir)/deb"

rpm:
	$(call unpack,$(objdir)/rpm)
	cd "$(objdir)/rpm" && mkdir SOURCES && tar -czf SOURCES/$(release).tar.gz $(release) && \
		sed 's/%/%%/g' $(release)/packaging/upgrade.sh >upgrade.sh && \
		sed -e 's/@VERSION@/$(version)/' -e '/^@UPGRADE@$$/{r upgrade.sh' -e 'd}' \
			$(release)/packaging/rpm/lockmod.spec.in >lockmod.spec && \
		$(fresh) rpmbuild --define "_topdir $$PWD" -ba $(RPMFLAGS) lockmod.spec
	@echo "The packages are in $(objdir)/rpm/RPMS"

.PHONY: install install-reader install-module uninstall uninstall-reader uninstall-module
.PHONY: static deb rpm
