include gears.mk

CPPFLAGS = -Iinclude -Ilibrary $(GEARS_CPPFLAGS)
CFLAGS = -DSCALE=3 -DBUMP=bump -DNUMBER=int
LDLIBS = -lstdc++

all: scale caller
caller.o: library/bump.gear.h
caller: caller.o library/bump.o
	$(GEARS_LINK)

library/bump.o library/bump.gear.h: library/step.h
library/step.h: library/step.txt
	cp $< $@
