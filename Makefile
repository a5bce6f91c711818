# make             the libraries, the tools and the examples
# make run         runs twice and sort
# make test        the quick tests; `make soak` and `make fuzz` are their long forms
# make bench       the benchmarks
# make install     and uninstall, dist, deb
# make setup ...   installs the packages that are missing, then makes the other goals
#
# docs/install.md has the other goals, and the settings.

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:

ifneq ($(filter setup,$(MAKECMDGOALS)),)
include mk/setup.mk
else

.PHONY: all clean
all: toolchain tools examples

include mk/settings.mk
include mk/toolchain.mk
include mk/standard.mk
include mk/trace.mk
include mk/mpi.mk
include mk/debug.mk
include mk/install.mk
include mk/examples.mk
include mk/test.mk
include mk/soak.mk
include mk/fuzz.mk
include mk/lint.mk
include bench/bench.mk

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

endif
