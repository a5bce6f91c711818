# The library, gears-cc with its headers and generator, and gears-info.

LIBRARY := $(BUILD)/lib/libgears.a
INTERNAL_LIBRARY := $(BUILD)/obj/libgears-internal.a
GEARS_CC := $(BUILD)/bin/gears-cc

# $(call files_under,FOLDERS,PATTERN), at any depth.
files_under = $(sort $(shell find $1 -name '$2' 2>/dev/null))

LIBRARY_SOURCES := $(call files_under,context $(addprefix src/,base trace device debug scheduler api),*.c)
EMBEDDED_KERNELS := kernels/entry.cl kernels/reduce.cl kernels/zero.cl
KERNEL_OBJECTS := $(EMBEDDED_KERNELS:%.cl=$(BUILD)/obj/%.o)
LIBRARY_OBJECTS := $(LIBRARY_SOURCES:%.c=$(BUILD)/obj/%.o) $(KERNEL_OBJECTS)

HEADERS := $(addprefix $(BUILD)/include/,$(notdir $(wildcard src/include/*.h context/gears_*.h)))
GENERATOR := $(addprefix $(BUILD)/share/gears/, \
	generate_stub.pl $(addprefix kernels/,arguments.h checks.cl entry.cl folds.cl prelude.cl) $(call files_under,src/generator,*.pm))

# The prerequisites of a rule that runs $(GEARS_CC). One that only compiles needs just $(COMPILER).
COMPILER := $(GEARS_CC) $(HEADERS) $(GENERATOR) $(SETTINGS)
TOOLCHAIN := $(COMPILER) $(LIBRARY)

.PHONY: toolchain tools
toolchain: $(TOOLCHAIN)
tools: $(BUILD)/bin/gears-info

$(BUILD)/obj/%.o: %.c $(SETTINGS)
	@mkdir -p $(@D)
	$(CC) $(LIBRARY_CFLAGS) -MMD -MP -c $< -o $@

ALL_KERNEL_OBJECTS := $(patsubst %.cl,$(BUILD)/obj/%.o,$(wildcard kernels/*.cl))
$(ALL_KERNEL_OBJECTS:.o=.c): $(BUILD)/obj/kernels/%.c: kernels/%.cl $(wildcard kernels/*.h kernels/parts/*.cl) \
	mk/embed.pl
	@mkdir -p $(@D)
	perl mk/embed.pl kernel_source_$* $< >$@

$(ALL_KERNEL_OBJECTS): %.o: %.c $(SETTINGS)
	$(CC) $(LIBRARY_CFLAGS) -c $< -o $@

# Makes the archives again when a source file is removed.
OBJECT_LIST := $(BUILD)/obj/library-objects
$(OBJECT_LIST): FORCE
	$(call record,$(LIBRARY_OBJECTS))

$(BUILD)/obj/gears.o: $(LIBRARY_OBJECTS) $(OBJECT_LIST)
	$(seal_objects)

$(LIBRARY): $(BUILD)/obj/gears.o
$(INTERNAL_LIBRARY): $(LIBRARY_OBJECTS) $(OBJECT_LIST)
$(LIBRARY) $(INTERNAL_LIBRARY):
	$(archive_objects)

$(BUILD)/bin/gears-info: $(BUILD)/obj/src/tools/gears-info.o $(INTERNAL_LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(LINK_FLAGS) $^ $(SYSTEM_LIBS) -o $@

$(GEARS_CC): src/tools/gears-cc
	install -D -m 755 $< $@

$(BUILD)/include/%.h: src/include/%.h
	install -D -m 644 $< $@

$(BUILD)/include/%.h: context/%.h
	install -D -m 644 $< $@

$(GENERATOR): $(BUILD)/share/gears/%: %
	@mkdir -p $(@D)
	cp $< $@
