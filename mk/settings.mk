# Compilers and flags, and the helpers that the other files share.

BUILD ?= build
CFLAGS ?= -O2 -g
CXXFLAGS ?= $(CFLAGS)
OBJCOPY ?= objcopy

# Tests and benchmarks leave the user's cache of kernels alone.
export XDG_CACHE_HOME := $(abspath $(BUILD))/cache

# gears-cc takes its compiler from the environment.
export CC

ifneq ($(SANITIZE),)
SANITIZE_FLAGS := -fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer
endif

WARNINGS := -Wall -Wextra
INTERNAL_FLAGS := -std=c11 -D_GNU_SOURCE -pthread -I. -Isrc -Isrc/include -Icontext
SYSTEM_LIBS := -pthread -ldl -lm

# objcopy hides the libraries' internal names, which it can do only in machine code.
WITHOUT_LTO = $(if $(findstring -flto,$(CC) $(CPPFLAGS) $(CFLAGS)), -fno-lto)

# The library and its unit tests; and programs, which see only what a user sees.
LIBRARY_CFLAGS = $(INTERNAL_FLAGS) $(WARNINGS) -fPIC -fvisibility=hidden $(SANITIZE_FLAGS) \
	$(CPPFLAGS) $(CFLAGS)$(WITHOUT_LTO)
PROGRAM_CFLAGS = $(WARNINGS) -pthread $(SANITIZE_FLAGS) $(CPPFLAGS) $(CFLAGS)
LINK_FLAGS = $(SANITIZE_FLAGS) $(CFLAGS) $(LDFLAGS)

# $(call quote,TEXT) is TEXT as one shell word.
quote = '$(subst ','\'',$1)'

# $(call record,TEXT) is a recipe that keeps TEXT in the target, touching it only when TEXT changes.
record = @mkdir -p $(@D) && text=$(call quote,$1) && \
	{ [ "$$text" = "$$(cat $@ 2>/dev/null)" ] || printf '%s\n' "$$text" >$@; }

# $(call has_header,NAME) is not empty if the compiler finds <NAME>.
has_header = $(shell $(CC) $(CPPFLAGS) -include $1 -E -x c /dev/null >/dev/null 2>&1 && echo yes)

# Recipes that make one object, or an archive, of the objects among the prerequisites. The hidden symbols of a
# sealed object are local, so no internal name can clash with a user's.
merge_objects = $(CC) $(filter -m32 -m64 -mx32 --target=%,$(CFLAGS)) -r -nostdlib $(filter %.o,$^) -o $@
seal_objects = $(merge_objects) && $(OBJCOPY) --localize-hidden $@
archive_objects = mkdir -p $(@D) && rm -f $@ && $(AR) rcs $@ $(filter %.o,$^)

.PHONY: FORCE

# Whatever is compiled depends on this file, so other settings never meet stale objects.
SETTINGS := $(BUILD)/obj/settings
$(SETTINGS): FORCE
	$(call record,$(CC) $(CXX) $(LIBRARY_CFLAGS) $(CXXFLAGS) $(LDFLAGS))
