# The rows of Suite/Safety.pm run programs beside the same sources in two other builds:
#   $(BENCH)/unchecked/   with -fno-gears-bounds, the standard gears included
#   $(BENCH)/other/       by the gears-cc of BENCH_OTHER, a checkout in which `make` has been run

SAFETY_PROGRAMS := safety loops fir tasks pipeline standard standard-device
SAFETY_EXAMPLES := $(filter compress,$(BUILT_EXAMPLES))
SAFETY_BUILDS := $(BENCH)/unchecked $(if $(BENCH_OTHER),$(BENCH)/other)

safety_SOURCES = $(wildcard bench/safety/*.gear) bench/safety/works.h $(BENCH_COMMON)
loops_SOURCES = bench/loops/gears.gear $(LOOPS_COMMON)
fir_SOURCES = bench/fir/gears.gear $(FIR_COMMON)
tasks_SOURCES = bench/tasks/gears.gear $(TASKS_COMMON)
pipeline_SOURCES = bench/pipeline/gears.gear $(PIPELINE_COMMON)
standard_SOURCES = bench/standard/gears.c $(STANDARD_COMMON)
standard-device_SOURCES = bench/standard-device/gears.gear $(BENCH_COMMON)

$(BENCH)/safety-gears: $(safety_SOURCES)

# CI builds bench-programs to find warnings, which the other builds would only repeat.
bench-programs: $(BENCH)/safety-gears
bench bench-safety: $(foreach build,$(SAFETY_BUILDS),$(SAFETY_PROGRAMS:%=$(build)/%-gears) $(SAFETY_EXAMPLES:%=$(build)/%))

bench-safety: $(SAFETY_PROGRAMS:%=$(BENCH)/%-gears) $(SAFETY_EXAMPLES:%=$(BUILD)/examples/%) $(BENCH)/make-text \
	$(addprefix $(BENCH)/loops-,$(BENCH_OPENCL))

UNCHECKED_CC = $(GEARS_CC) -fno-gears-bounds
UNCHECKED_GEARS := $(patsubst %,$(BENCH)/unchecked/%.o,$(call files_under,gears,*.gear))

# It may warn of what only this checkout's generator makes right. The rows do not run those parts.
OTHER_CC = $(BENCH_OTHER)/build/bin/gears-cc -w
OTHER_TOOLCHAIN := $(BENCH_OTHER)/build/lib/libgears.a $(BENCH)/obj/other

$(BENCH)/obj/other: FORCE
	$(call record,$(BENCH_OTHER))

$(UNCHECKED_GEARS): $(BENCH)/unchecked/%.o: % $(BUILD)/obj/%.o
	@mkdir -p $(@D)
	$(UNCHECKED_CC) $(STANDARD_GEAR_FLAGS) -c $< -o $@

$(BENCH)/unchecked/standard.o: $(UNCHECKED_GEARS) $(filter-out %.gear.o,$(STANDARD_OBJECTS))
	$(seal_standard)

$(BENCH)/unchecked/standard-gears $(BENCH)/unchecked/standard-device-gears: $(BENCH)/unchecked/standard.o

# From source, since an object is tied to one ABI.
COMPRESS_SOURCES := examples/compress/compress.gear $(wildcard examples/compress/*.c examples/common/*.c)
COMPRESS_INPUTS = -D_GNU_SOURCE -Iexamples $(COMPRESS_SOURCES) $(compress_LIBS) $(LDFLAGS) -o $@

$(BENCH)/unchecked/compress: $(COMPRESS_SOURCES) $(TOOLCHAIN)
	@mkdir -p $(@D)
	$(UNCHECKED_CC) $(PROGRAM_CFLAGS) $(COMPRESS_INPUTS)

$(BENCH)/other/compress: $(COMPRESS_SOURCES) $(OTHER_TOOLCHAIN)
	@mkdir -p $(@D)
	$(OTHER_CC) $(PROGRAM_CFLAGS) $(COMPRESS_INPUTS)

# The other folders' rules may come after these.
.SECONDEXPANSION:

$(SAFETY_PROGRAMS:%=$(BENCH)/unchecked/%-gears): $(BENCH)/unchecked/%-gears: $$($$*_SOURCES) $(TOOLCHAIN) $(BENCH_SETTINGS)
	@mkdir -p $(@D)
	$(UNCHECKED_CC) $(BENCH_FLAGS) $(BENCH_INPUTS)

$(SAFETY_PROGRAMS:%=$(BENCH)/other/%-gears): $(BENCH)/other/%-gears: $$($$*_SOURCES) $(OTHER_TOOLCHAIN) $(BENCH_SETTINGS)
	@mkdir -p $(@D)
	$(OTHER_CC) $(BENCH_FLAGS) $(BENCH_INPUTS)
