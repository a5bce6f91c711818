# The shared library, and `make install`, `uninstall`, `dist` and `deb`. The build folder is laid out like an
# installation. The scripts get their paths through the environment, so those may hold any character.

PREFIX ?= /usr/local
defined_as = $(shell sed -n 's/^.define $1 "*\([^"]*\)"*$$/\1/p' src/include/gears.h)
VERSION := $(call defined_as,GEARS_VERSION)
ABI_VERSION := $(call defined_as,GEARS_ABI)

SHARED_LIBRARY := $(BUILD)/lib/libgears.so
TOOL_NAMES := $(sort $(basename $(notdir $(wildcard src/tools/gears-*))))
MAN_PAGES := $(addprefix $(BUILD)/share/man/,man7/gears.7 $(patsubst %,man1/%.1,$(TOOL_NAMES)))

$(SHARED_LIBRARY): $(BUILD)/obj/gears.o $(BUILD)/obj/standard.o packaging/exports.map
	@mkdir -p $(@D) && rm -f $@.*
	$(CC) -shared $(LINK_FLAGS) -Wl,-soname,$(@F).$(ABI_VERSION) -Wl,--version-script=packaging/exports.map \
		$(filter %.o,$^) $(SYSTEM_LIBS) -o $@.$(VERSION)
	ln -sf $(@F).$(VERSION) $@.$(ABI_VERSION) && ln -sf $(@F).$(ABI_VERSION) $@

$(BUILD)/share/man/man1/%.1: $(BUILD)/bin/% packaging/man-from-help.pl $(GENERATOR) $(HEADERS)
	@mkdir -p $(@D)
	perl packaging/man-from-help.pl $< >$@

$(BUILD)/share/man/man7/gears.7: packaging/gears.7
	install -D -m 644 $< $@

.PHONY: installable install uninstall dist deb
installable: toolchain tools thread-library $(SHARED_LIBRARY) $(MAN_PAGES)
all: installable

PLACES = BUILD=$(call quote,$(BUILD)) VERSION=$(VERSION) PREFIX=$(call quote,$(PREFIX)) \
	DESTDIR=$(call quote,$(DESTDIR))

install: installable
	$(PLACES) sh packaging/install.sh install

uninstall:
	$(PLACES) sh packaging/install.sh uninstall

dist:
	$(PLACES) sh packaging/dist.sh

deb: installable
	$(PLACES) sh packaging/deb.sh
