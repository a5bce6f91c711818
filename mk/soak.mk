# The programs of test/harden, and `make soak`: the long forms of the tests.

HARDEN := $(BUILD)/test/harden
HARDEN_OBJ := $(BUILD)/obj/test/harden
HARDEN_PROGRAMS := $(addprefix $(HARDEN)/,embedded standalone plugin.so library.so)
HARDEN_SHARED := $(addprefix $(HARDEN_OBJ)/,inject.o trials.o workload.gear.o depth.gear.o process.gear.o)
HARDEN_WRAPPED := malloc calloc realloc aligned_alloc strdup free mmap fopen \
	pthread_create pthread_getattr_np pthread_setspecific

$(BUILD)/obj/test/%.gear.o: test/%.gear $(COMPILER)
	@mkdir -p $(@D)
	$(GEARS_CC) $(PROGRAM_CFLAGS) -fPIC -MMD -MP -c $< -o $@

$(HARDEN)/embedded: $(addprefix $(HARDEN_OBJ)/,embedded.o plan_workload.o process.o shortage.o)
$(HARDEN)/standalone: $(HARDEN_OBJ)/standalone.gear.o
$(HARDEN)/embedded $(HARDEN)/standalone: $(HARDEN_SHARED) $(LIBRARY_OBJECTS) $(BUILD)/obj/standard.o
	@mkdir -p $(@D)
	$(CC) $(LINK_FLAGS) -rdynamic $(HARDEN_WRAPPED:%=-Wl,--wrap=%) $^ $(SYSTEM_LIBS) -o $@

# The one uses its host's runtime, and the other has its own.
$(HARDEN)/library.so: $(LIBRARY)
$(HARDEN)/plugin.so $(HARDEN)/library.so: $(HARDEN_OBJ)/plugin.gear.o
	@mkdir -p $(@D)
	$(CC) $(LINK_FLAGS) -shared -Wl,-Bsymbolic $^ $(SYSTEM_LIBS) -o $@

.PHONY: harden-programs
harden-programs: $(HARDEN_PROGRAMS)
test-features: $(if $(filter harden,$(FEATURES)),harden-programs)

SOAK := $(BUILD)/test/soak/soak
SOAK_TASKS ?= 1000000000

$(SOAK): $(addprefix $(BUILD)/obj/test/soak/,soak.gear.o tally.o) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(LINK_FLAGS) $^ $(SYSTEM_LIBS) -o $@

test-features: $(if $(filter soak,$(FEATURES)),$(SOAK))

.PHONY: soak soak-tasks soak-oracle soak-harden soak-models soak-standard soak-standard-device soak-sanitizers
soak: soak-tasks soak-oracle soak-harden soak-models soak-standard soak-standard-device soak-sanitizers

soak-tasks: $(SOAK)
	$(SOAK) $(SOAK_TASKS)

# ORACLE_OPTIONS go to the script, such as '--programs 5000 --seed 101'.
soak-oracle: $(TOOLCHAIN)
	perl test/oracle/soak.pl $(ORACLE_OPTIONS)

soak-harden: all harden-programs
	GEARS_SOAK=1 $(PROVE) test/harden test/device/failures.t

soak-models:
	GEARS_SOAK=1 $(PROVE) test/models

# Status 77 says that the machine has too little memory.
soak-standard: $(BUILD)/test/standard/huge
	$< cpu || [ $$? = 77 ]

$(BUILD)/test/standard/huge: $(BUILD)/obj/test/standard/huge.gear.o $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(LINK_FLAGS) $^ $(SYSTEM_LIBS) -o $@

soak-standard-device: $(TOOLCHAIN)
	perl test/standard-device/long.pl

SANITIZED_TESTS := CFLAGS='-O1 -g1' test-unit test-programs test-examples test-features
soak-sanitizers:
	$(MAKE) BUILD=$(BUILD)/thread SANITIZE=thread $(SANITIZED_TESTS) \
		FEATURES='debug placement/any.t standard trace/recording.t'
	$(MAKE) BUILD=$(BUILD)/address SANITIZE=address,undefined $(SANITIZED_TESTS) \
		FEATURES='debug mpi placement/any.t standard trace'
