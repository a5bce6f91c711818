# make bench            builds and runs everything; BENCH_OPTIONS goes to bench/run.pl
# make bench-safety     only the rows on what the serial result costs
# make bench-porting    only the rows on C with `par`
# make bench-programs   only builds, into $(BUILD)/bench/
#
# BENCH_OTHER is another checkout, already built, whose gears-cc those rows also compare with.
# TASKFLOW_INCLUDE is the folder that holds taskflow/taskflow.hpp, if the compiler does not find it.
# BENCH_OPTIMIZE=-O0 builds faster, to see only that everything compiles.
# CLANG compiles the libomp peers. A peer that is missing is not built, and the driver says so.

CLANG ?= clang
GCC ?= gcc
BENCH := $(BUILD)/bench

BENCH_RUN = perl bench/run.pl --build $(BUILD) $(if $(BENCH_OTHER),--other)

.PHONY: bench bench-safety bench-porting bench-programs bench-peers
bench: bench-programs
	$(BENCH_RUN) $(BENCH_OPTIONS)

bench-safety bench-porting: bench-%:
	$(BENCH_RUN) --rows '^$*-' $(BENCH_OPTIONS)

# Looking for the peers takes a moment, which other goals are spared.
ifneq ($(filter bench% $(BENCH)/%,$(MAKECMDGOALS)),)

# The same for every side. -O3 because gcc's -O2 vectorises few loops.
BENCH_OPTIMIZE ?= -O3
BENCH_FLAGS = $(WARNINGS) -pthread $(CPPFLAGS) $(CFLAGS) $(BENCH_OPTIMIZE) -Ibench/common $(BENCH_MORE_FLAGS)
BENCH_CFLAGS = -std=gnu11 $(BENCH_FLAGS)
BENCH_CXXFLAGS = -std=c++20 -DNDEBUG $(BENCH_FLAGS)
BENCH_SETTINGS := $(SETTINGS) $(BENCH)/obj/optimize
BENCH_HEADERS := $(wildcard bench/*/*.h) $(BENCH_SETTINGS)
BENCH_INPUTS = $(filter %.gear %.c %.cpp %.o,$^) $(LDFLAGS) -o $@

# $(call bench_links,COMPILER AND FLAGS,HEADER) is not empty if a program that includes it can be built.
bench_links = $(shell echo 'int main(void) { return 0; }' | \
	$1 -include $2 - -o /dev/null 2>/dev/null && echo yes)

# $(call has_cxx_header,NAME,FLAGS) is not empty if the C++ compiler finds <NAME>.
has_cxx_header = $(shell $(CXX) -std=c++20 $(CPPFLAGS) $2 -include $1 -E -x c++ /dev/null >/dev/null 2>&1 && echo yes)

STARPU := $(firstword $(foreach name,starpu-1.4 starpu-1.3, \
	$(shell pkg-config --exists $(name) 2>/dev/null && echo $(name))))
STARPU_CFLAGS := $(if $(STARPU),$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(STARPU))))
STARPU_LIBS := $(if $(STARPU),$(shell pkg-config --libs $(STARPU)))
TBB_LIBS := $(shell pkg-config --libs tbb 2>/dev/null)

BENCH_OPENMP := $(if $(call bench_links,$(GCC) -fopenmp -x c,omp.h),libgomp) \
	$(if $(call bench_links,$(CLANG) -fopenmp=libomp -x c,omp.h),libomp)
BENCH_OPENCL := $(if $(call bench_links,$(CC) -lOpenCL -x c,CL/cl.h),opencl)
BENCH_STARPU := $(if $(STARPU),starpu)
BENCH_TBB := $(if $(TBB_LIBS),tbb)

BENCH_COMMON := $(BENCH)/obj/common/harness.o $(BENCH)/obj/common/work.o

bench-programs: bench-peers

# Each of these adds its programs to bench-peers or bench-programs, and gives each its sources. The end of a
# program's name picks its recipe below. BENCH_MORE_FLAGS and BENCH_LIBS are for a program to set.
include $(wildcard bench/*/rules.mk)

$(BENCH)/%-libgomp: BENCH_CC = $(GCC) -fopenmp
$(BENCH)/%-libomp: BENCH_CC = $(CLANG) -fopenmp=libomp
$(BENCH)/%-starpu: BENCH_CC = $(CC) $(STARPU_CFLAGS)
$(BENCH)/%-starpu: BENCH_LIBS += $(STARPU_LIBS)
$(BENCH)/%-opencl: BENCH_LIBS += -lOpenCL
$(BENCH)/%-tbb: BENCH_LIBS += $(TBB_LIBS)

$(BENCH)/obj/optimize: FORCE
	$(call record,$(BENCH_OPTIMIZE))

$(BENCH)/obj/%.o: bench/%.c $(BENCH_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(BENCH_CFLAGS) -c $< -o $@

$(BENCH)/%-gears: $(TOOLCHAIN) $(BENCH_SETTINGS)
	@mkdir -p $(@D)
	$(GEARS_CC) $(BENCH_FLAGS) $(BENCH_INPUTS) $(BENCH_LIBS)

BENCH_COMPILER = $(if $(filter %.cpp,$^),$(CXX) $(BENCH_CXXFLAGS),$(or $(BENCH_CC),$(CC)) $(BENCH_CFLAGS))
$(BENCH)/%: $(BENCH_SETTINGS)
	@mkdir -p $(@D)
	$(BENCH_COMPILER) $(BENCH_INPUTS) $(BENCH_LIBS)

endif
