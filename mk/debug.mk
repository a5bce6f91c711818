# gears-seeds, and the library for users' programs under ThreadSanitizer, which has to see the runtime's atomic
# operations. `make THREAD_LIBRARY=` leaves that out.

tools: $(BUILD)/bin/gears-seeds
$(BUILD)/bin/gears-seeds: src/tools/gears-seeds
	install -D -m 755 $< $@

HAS_THREAD_SANITIZER = $(shell $(CC) $(CFLAGS) -fsanitize=thread -E -x c /dev/null >/dev/null 2>&1 && echo yes)
THREAD_LIBRARY ?= $(if $(SANITIZE),,$(if $(HAS_THREAD_SANITIZER),$(BUILD)/lib/libgears-tsan.a))
THREAD_OBJECTS := $(LIBRARY_SOURCES:%.c=$(BUILD)/obj/thread/%.o)

.PHONY: thread-library
thread-library: $(THREAD_LIBRARY)

$(THREAD_OBJECTS): $(BUILD)/obj/thread/%.o: %.c $(SETTINGS)
	@mkdir -p $(@D)
	$(CC) $(LIBRARY_CFLAGS) -O1 -fsanitize=thread -DFINDS_USERS_RACES -MMD -MP -c $< -o $@

$(BUILD)/obj/thread/gears.o: $(THREAD_OBJECTS) $(KERNEL_OBJECTS) $(OBJECT_LIST)
	$(seal_objects)

$(BUILD)/lib/libgears-tsan.a: $(BUILD)/obj/thread/gears.o $(BUILD)/obj/standard.o
	$(archive_objects)
