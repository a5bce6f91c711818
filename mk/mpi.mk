# libgears-mpi.a, which gears-cc --mpi links in place of libgears.a, and the examples that use it.
# MPI_CFLAGS and MPI_LIBS choose another MPI than the system's; an empty MPI_LIBS builds without.

mpi_flags = $(shell pkg-config --$1 mpi-c 2>/dev/null || mpicc --showme:$2 2>/dev/null)
ifeq ($(origin MPI_LIBS),undefined)
MPI_LIBS := $(call mpi_flags,libs,link)
endif
ifeq ($(origin MPI_CFLAGS),undefined)
MPI_CFLAGS := $(call mpi_flags,cflags,compile)
endif
MPI_INCLUDES := $(strip $(patsubst -I%,-isystem %,$(MPI_CFLAGS)) -DOMPI_SKIP_MPICXX)

MPI_LIBRARY := $(BUILD)/lib/libgears-mpi.a
MPI_FLAGS_FILE := $(BUILD)/lib/gears-mpi.flags
MPI_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(call files_under,src/remote src/mpi,*.c))

# The prerequisites of a rule that runs $(GEARS_CC) --mpi.
MPI_TOOLCHAIN := $(COMPILER) $(MPI_LIBRARY) $(MPI_FLAGS_FILE)

$(BUILD)/obj/src/mpi/%.o: private LIBRARY_CFLAGS += $(MPI_INCLUDES)
$(filter $(BUILD)/obj/src/mpi/%,$(MPI_OBJECTS)): $(MPI_FLAGS_FILE)
tidy/src/mpi/% tidy/test/mpi/% tidy/bench/mpi/%: PEER_FLAGS += $(MPI_INCLUDES)

$(MPI_FLAGS_FILE): FORCE
	@mkdir -p $(@D) && printf '%s\n' $(call quote,$(MPI_INCLUDES)) $(call quote,$(MPI_LIBS)) >$@.new && \
		if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

$(BUILD)/obj/gears-mpi.o: $(LIBRARY_OBJECTS) $(MPI_OBJECTS) $(OBJECT_LIST)
	$(seal_objects)

$(MPI_LIBRARY): $(BUILD)/obj/gears-mpi.o $(BUILD)/obj/standard.o
	$(archive_objects)

# examples/mpi/NAME/ becomes NAME-mpi.
MPI_EXAMPLE_NAMES := $(notdir $(patsubst %/,%,$(sort $(dir $(wildcard examples/mpi/*/*.gear)))))
MPI_EXAMPLES := $(MPI_EXAMPLE_NAMES:%=$(BUILD)/examples/%-mpi)
objects_of_examples = $(patsubst %,$(BUILD)/obj/%.o,$(wildcard $(addprefix examples/,$1)))

$(BUILD)/obj/examples/mpi/%.gear.o: private EXAMPLE_FLAGS += --mpi
$(call objects_of_examples,mpi/*/*.gear): $(MPI_FLAGS_FILE)
$(foreach name,$(MPI_EXAMPLE_NAMES), \
	$(eval $(BUILD)/examples/$(name)-mpi: $(call objects_of_examples,mpi/$(name)/*.gear mpi/$(name)/*.c)))
$(BUILD)/examples/wordcount-mpi: $(call objects_of_examples,wordcount/*.c)

$(MPI_EXAMPLES): $(call objects_of_examples,common/*.c mpi/*.c) $(MPI_TOOLCHAIN)
	@mkdir -p $(@D)
	$(GEARS_CC) --mpi $(LINK_FLAGS) $(filter %.o,$^) -o $@

.PHONY: mpi mpi-library
all: mpi
installable: mpi-library
ifeq ($(MPI_LIBS),)
mpi mpi-library:
	@rm -f $(MPI_FLAGS_FILE)
	@echo 'Skipped libgears-mpi.a and its examples: they need MPI, such as libopenmpi-dev.'
else
mpi-library: $(MPI_TOOLCHAIN)
mpi: mpi-library $(MPI_EXAMPLES)
endif

# The programs of test/mpi. `other-scenes` is another build of the same program.
MPI_TESTS := $(addprefix $(BUILD)/test/mpi/,scenes other-scenes host)
MPI_SCENES := $(patsubst %,$(BUILD)/obj/%.o,$(wildcard test/mpi/scenes/*.gear))

$(MPI_SCENES) $(BUILD)/obj/test/mpi/host.gear.o: $(BUILD)/obj/%.o: % $(COMPILER) $(MPI_FLAGS_FILE)
	@mkdir -p $(@D)
	$(GEARS_CC) --mpi $(PROGRAM_CFLAGS) -O0 $(if $(SANITIZE),-DIS_SANITIZED) -isystem test/mpi/installed \
		-MMD -MP -c $< -o $@

$(BUILD)/test/mpi/scenes $(BUILD)/test/mpi/other-scenes: $(MPI_SCENES)
$(BUILD)/test/mpi/other-scenes: private LINK_FLAGS += -Wl,-u,gears_gear_gears_sort_u32
$(BUILD)/test/mpi/host: $(BUILD)/obj/test/mpi/host.gear.o
$(MPI_TESTS): $(MPI_TOOLCHAIN)
	@mkdir -p $(@D)
	$(GEARS_CC) --mpi $(LINK_FLAGS) $(filter %.o,$^) -o $@

.PHONY: mpi-tests soak-mpi
mpi-tests: mpi $(if $(MPI_LIBS),$(MPI_TESTS) $(BUILD)/examples/wordcount $(BUILD)/bin/gears-trace)
test-features: $(if $(filter mpi mpi/%,$(or $(FEATURES),mpi)),mpi-tests)
soak: soak-mpi
soak-mpi: mpi-tests
	GEARS_SOAK=1 $(PROVE) test/mpi
