# `make test-programs PROGRAMS='a b'` and `make test-features FEATURES=folder` run only those.
# PROGRAMS may also hold options of test/run-programs. PROVE_FLAGS go to prove, such as -j4 or -v.

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard test/unit/*_test.c))

export GEARS_BUILD := $(abspath $(BUILD))
# PoCL compiles a second time to hand out a binary; the test of the cache turns it on.
export GEARS_KERNEL_CACHE := 0
export GEARS_TEST_FLAGS := $(SANITIZE_FLAGS)
export GEARS_SKIPPED_EXAMPLES := $(SKIPPED_EXAMPLES)

ifneq ($(SANITIZE),)
# Tests ask for sizes that cannot be allocated, and expect an error rather than a report.
# ThreadSanitizer would sleep a second at each exit, since the workers are still there.
# Up to gcc 13, LeakSanitizer misreads a driver's thread-local block that lies at one offset in a page, and crashes.
export ASAN_OPTIONS := allocator_may_return_null=1:intercept_tls_get_addr=0:$(ASAN_OPTIONS)
export TSAN_OPTIONS := allocator_may_return_null=1:atexit_sleep_ms=0:suppressions=$(CURDIR)/test/sanitizers/thread.supp:$(TSAN_OPTIONS)
export LSAN_OPTIONS := print_suppressions=0:suppressions=$(CURDIR)/test/sanitizers/leak.supp:$(LSAN_OPTIONS)
export UBSAN_OPTIONS := print_stacktrace=1:$(UBSAN_OPTIONS)
endif

PROVE = prove $(PROVE_FLAGS)

.PHONY: unit-tests test test-unit test-generator test-programs test-examples test-features
test: test-unit test-generator test-programs test-examples test-features

unit-tests: $(UNIT_TESTS)

test-unit: $(UNIT_TESTS)
	CMOCKA_MESSAGE_OUTPUT=TAP $(PROVE) --exec 'timeout 300' $^

test-generator: $(TOOLCHAIN)
	$(PROVE) $(wildcard test/generator test/kernel)

test-programs: $(TOOLCHAIN)
	perl test/run-programs --flags $(call quote,$(CPPFLAGS) $(CFLAGS) $(LDFLAGS)) $(PROGRAMS)
	$(if $(PROGRAMS),,$(PROVE) $(wildcard test/programs/*.t))

test-examples: examples tools
	$(PROVE) test/examples

FEATURES ?= $(filter-out generator kernel programs examples install,$(notdir $(patsubst %/,%,$(sort $(dir $(wildcard test/*/*.t))))))
test-features: all
	$(if $(FEATURES),$(PROVE) $(addprefix test/,$(FEATURES)))

# It builds Gears twice more, so `make test` leaves it out.
.PHONY: test-install
test-install:
	$(PROVE) test/install

$(BUILD)/test/unit/word_counters_test: $(EXAMPLE_OBJ)/wordcount/count.c.o

$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(INTERNAL_LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(LINK_FLAGS) $^ -lcmocka $(SYSTEM_LIBS) -o $@
