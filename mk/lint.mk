# `make lint` runs every linter. `sh mk/setup.sh lint bench` installs them and the headers that they read.

CODE_FOLDERS := context src gears kernels examples test bench mk packaging .ci
code_named = $(foreach pattern,$1,$(call files_under,$(CODE_FOLDERS),$(pattern)))
scripts_for = $(shell grep -rlI -m 1 '^\#!.*\<$1\>' $(wildcard $(CODE_FOLDERS)))

.PHONY: lint lint-format lint-tidy lint-perl lint-shell
lint: lint-format lint-tidy lint-perl lint-shell

lint-format:
	clang-format --dry-run -Werror $(call code_named,*.c *.h *.cpp)

lint-perl:
	perlcritic --quiet $(sort $(wildcard *.pl) $(call code_named,*.pl *.pm *.t) $(call scripts_for,perl))

lint-shell:
	shellcheck $(filter-out %.t,$(call scripts_for,sh))

# One target for each file, so that -j shares them out. Looking for them is left to the goals that lint.
ifneq ($(filter lint lint-tidy tidy/%,$(MAKECMDGOALS)),)

HAS_TASKFLOW_HEADER := $(shell $(CXX) -std=c++20 -include taskflow/core/task_group.hpp -E -x c++ /dev/null \
	>/dev/null 2>&1 && echo yes)
# The project of test/install has a build of its own.
NOT_TIDIED := test/install/project/% $(if $(HAS_TASKFLOW_HEADER),,%/taskflow.cpp)
TIDY_TARGETS := $(addprefix tidy/,$(filter-out $(NOT_TIDIED),$(call code_named,*.c *.cpp)))
PEER_FLAGS := $(patsubst -I%,-isystem %,$(OPENBLAS_CFLAGS) \
	$(shell pkg-config --cflags starpu-1.4 2>/dev/null || pkg-config --cflags starpu-1.3 2>/dev/null))

# The analyser explores this many states of a function. Its default of 225,000 takes ten times as long.
TIDY_DEPTH ?= 10000

TIDY_FLAGS = -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_DEPTH) \
	$(INTERNAL_FLAGS) $(WARNINGS) -Iexamples -I$(EXAMPLE_OBJ) $(PEER_FLAGS)
tidy/bench/%: TIDY_FLAGS += -fopenmp -U_GNU_SOURCE -std=gnu11 -Ibench/common -Iexamples/cholesky

# This one includes a header that its test generates.
tidy/test/generator/mixed/caller.c: $(BUILD)/obj/lint/library.h
tidy/test/generator/mixed/caller.c: TIDY_FLAGS += -isystem $(BUILD)/obj/lint -Itest/generator/mixed
$(BUILD)/obj/lint/library.h: test/generator/mixed/library.gear $(COMPILER)
	@mkdir -p $(@D)
	$(GEARS_CC) --header $< -o $@

.PHONY: $(TIDY_TARGETS)
lint-tidy: $(TIDY_TARGETS)

$(filter %.c,$(TIDY_TARGETS)): tidy/%:
	clang-tidy --quiet $* -- -fno-caret-diagnostics $(TIDY_FLAGS)

$(filter %.cpp,$(TIDY_TARGETS)): tidy/%: $(EXAMPLE_GEAR_HEADERS)
	clang-tidy --quiet $* -- -fno-caret-diagnostics $(filter-out -std=% -U%,$(TIDY_FLAGS)) -std=c++20

endif
