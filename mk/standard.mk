# The standard gears. They are a member of libgears.a apart from the runtime, so only a program that uses them
# links them.

STANDARD_KERNELS := $(patsubst %.cl,$(BUILD)/obj/%.o, \
	$(filter-out kernels/checks.cl kernels/folds.cl kernels/prelude.cl $(EMBEDDED_KERNELS),$(wildcard kernels/*.cl)))
STANDARD_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(call files_under,gears,*.c)) \
	$(patsubst %,$(BUILD)/obj/%.o,$(call files_under,gears,*.gear)) $(STANDARD_KERNELS)

STANDARD_GEAR_FLAGS = $(PROGRAM_CFLAGS)$(WITHOUT_LTO) -D_GNU_SOURCE -fPIC -I.

$(BUILD)/obj/gears/%.gear.o: gears/%.gear $(COMPILER)
	@mkdir -p $(@D)
	$(GEARS_CC) $(STANDARD_GEAR_FLAGS) -MMD -MP -c $< -o $@

# The inner loops are written for the vectoriser, which gcc's -O2 holds back. They view elements as bits.
$(BUILD)/obj/gears/cpu/%.o: private LIBRARY_CFLAGS += -ftree-vectorize -fno-strict-aliasing

# A sanitizer cannot see a streaming store, and takes long to instrument unrolled loops.
$(BUILD)/obj/gears/cpu/%.o: private LIBRARY_CFLAGS += $(if $(SANITIZE),-DPLAIN_LOOPS)

STANDARD_LIST := $(BUILD)/obj/standard-objects
$(STANDARD_LIST): FORCE
	$(call record,$(STANDARD_OBJECTS))

# Only what gears_standard.h declares stays global.
seal_standard = $(merge_objects) && \
	$(OBJCOPY) --wildcard --keep-global-symbol='gears_gear_gears_*' --keep-global-symbol='gears_standard_*' $@

$(BUILD)/obj/standard.o: $(STANDARD_OBJECTS) $(STANDARD_LIST)
	$(seal_standard)

$(LIBRARY): $(BUILD)/obj/standard.o
