# Rules for .gear files, for GNU Make. They use CC, CPPFLAGS, CFLAGS, LDFLAGS and LDLIBS, and GEARSFLAGS for the
# options of gears-cc itself. They define no target, so this file may be included anywhere.
#
#   NAME.o, NAME       from NAME.gear
#   NAME.gear.h        through which C and C++ start its gears
#   $(GEARS_LINK)      links $^ into $@
#   $(GEARS_CC)        runs gears-cc
#   $(GEARS_CPPFLAGS)  for C and C++ files that use gears.h

gears_quote = '$(subst ','\'',$1)'

# This file's path may have spaces, so it is the longest end of MAKEFILE_LIST that names a file.
gears_prefix := $(call gears_quote,$(shell path=$(call gears_quote,$(MAKEFILE_LIST)); \
	for word in $(patsubst %,-,$(MAKEFILE_LIST)); do test -f "$$path" || path=$$(expr "/$$path" : '[^ ]* \(.*\)'); done; \
	dirname "$$(dirname "$$(readlink -f "$$path")")"))

GEARS_CC = CC=$(call gears_quote,$(CC)) $(gears_prefix)/bin/gears-cc $(GEARSFLAGS)
GEARS_CPPFLAGS := -I$(gears_prefix)/include
gears_compile = $(GEARS_CC) $(CPPFLAGS) $(CFLAGS)
GEARS_LINK = $(gears_compile) $(LDFLAGS) $(filter-out %.h,$^) $(LDLIBS) -o $@

%.o: %.gear
	$(gears_compile) -MMD -MP -MF $*.gear.d -c $< -o $@

%.gear.h: %.gear
	$(gears_compile) -MMD -MP -MF $*.h.gear.d --header $< -o $@

# NAME.o stands for NAME.gear if it is a prerequisite too.
%: %.gear
	$(gears_compile) $(LDFLAGS) $(if $(filter $*.o,$^),,-MMD -MP -MF $*.program.gear.d $<) \
		$(filter %.o %.a %.so,$^) $(LDLIBS) -o $@

gears_default_goal := $(.DEFAULT_GOAL)
-include $(wildcard *.gear.d */*.gear.d */*/*.gear.d */*/*/*.gear.d)
.DEFAULT_GOAL := $(gears_default_goal)
