# Installing and packaging. docs/install.md describes each target.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
INCLUDEDIR ?= $(PREFIX)/include
LIBDIR ?= $(PREFIX)/lib
MANDIR ?= $(PREFIX)/share/man
INSTALL ?= install

MAN_PAGES := $(wildcard docs/man/*.1)
DIST := $(BUILD)/dist

.PHONY: install uninstall dist deb wheel test-install

install: all ## Install the tools, man pages, header and libraries (PREFIX, DESTDIR)
	$(INSTALL) -D -t '$(DESTDIR)$(BINDIR)' $(TOOLS)
	$(INSTALL) -D -m 644 -t '$(DESTDIR)$(MANDIR)/man1' $(MAN_PAGES)
	$(INSTALL) -D -m 644 -t '$(DESTDIR)$(INCLUDEDIR)' libcol/include/col.h
	$(INSTALL) -D -m 644 -t '$(DESTDIR)$(LIBDIR)' $(addprefix $(BUILD)/lib/libcol.,a so.$(VERSION))
	ln -sf libcol.so.$(VERSION) '$(DESTDIR)$(LIBDIR)/$(SONAME)'
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libcol.so'
	printf '%s\n' 'prefix=$(subst $() ,\ ,$(PREFIX))' 'includedir=$(subst $() ,\ ,$(INCLUDEDIR))' \
	    'libdir=$(subst $() ,\ ,$(LIBDIR))' '' 'Name: libcol' \
	    'Description: Indexed columnar files in Apache ORC format' 'Version: $(VERSION)' \
	    'Cflags: -I$${includedir}' 'Libs: -L$${libdir} -lcol' \
	    'Libs.private: $(shell $(PKG_CONFIG) --static --libs $(filter-out libxxhash,$(PACKAGES))) -lm -pthread' | \
	    $(INSTALL) -D -m 644 /dev/stdin '$(DESTDIR)$(LIBDIR)/pkgconfig/libcol.pc'

installed = $(foreach file,$(notdir $(2)),'$(DESTDIR)$(1)/$(file)')
uninstall: ## Remove what install put there
	$(RM) $(call installed,$(BINDIR),$(TOOLS)) $(call installed,$(MANDIR)/man1,$(MAN_PAGES)) \
	    $(call installed,$(INCLUDEDIR),col.h) $(call installed,$(LIBDIR)/pkgconfig,libcol.pc) \
	    $(call installed,$(LIBDIR),libcol.a libcol.so $(SONAME) libcol.so.$(VERSION))

dist: ## Make a source tarball of the last commit, in build/dist
	@mkdir -p $(DIST)
	git archive --prefix=libcol-$(VERSION)/ -o $(DIST)/libcol-$(VERSION).tar.gz HEAD

deb: all ## Make a Debian package, in build/dist
	$(RM) -r $(BUILD)/deb
	$(MAKE) -s install DESTDIR=$(BUILD)/deb/debian/libcol PREFIX=/usr \
	    LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	@mkdir -p $(DIST)
	scripts/make-deb $(BUILD)/deb $(VERSION) $(abspath $(DIST))

wheel: peers ## Make a Python wheel, in build/dist
	$(PYTHON) -m pip wheel -q --no-build-isolation --no-deps --no-index -w $(DIST) .

test-install: peers ## Install from each kind of package, and use it outside the checkout
	@$(install_packages) install
	+@$(SUBMAKE) -s all
	@$(PYTEST) -o pythonpath=tests/interop tests/install
