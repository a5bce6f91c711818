/* Usage: check NAME. It prints "right", or says what was wrong and fails. */
#include "check.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const gears_options options = {.place = GEARS_CPU};
const gears_site site = {GEARS_HERE};
uint64_t seed;

enum { GUARD_BYTES = 64, GUARD = 0xa5 };

static size_t lead_of(size_t size, size_t count) { return GUARD_BYTES + count % 3 * size; }

void *array_new(size_t size, size_t count) {
    const size_t lead = lead_of(size, count), bytes = lead + count * size + GUARD_BYTES;
    char *memory = malloc(bytes);
    if (!memory) abort();
    memset(memory, GUARD, bytes);
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the wrap is the same memory
    return gears_wrap_at(memory + lead, size, GEARS_KIND_UNKNOWN, count, GEARS_HERE);
}

void array_free(void *array, size_t size, size_t count) {
    unsigned char *bytes = array;
    expect(gears_release(array) == 0, "%s", gears_error());
    for (size_t i = 0; i < GUARD_BYTES; i++)
        expect(*(bytes - 1 - i) == GUARD && bytes[count * size + i] == GUARD, "a write outside %zu elements",
               count);
    free(bytes - lead_of(size, count));
}

void finish(void) {
    const int status = gears_wait();
    expect(status == 0, "%s", gears_error());
}

void expect(bool condition, const char *format, ...) {
    if (condition) return;
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    gears_exit(1);
}

static const struct {
    const char *name;
    void (*run)(void);
} checks[] = {{"short-sorts", check_short_sorts}, {"sorts", check_sorts},
              {"some-sorts", check_some_sorts},   {"long-sorts", check_long_sorts},
              {"strays", check_sort_of_strays},   {"scans", check_scans},
              {"long-scans", check_long_scans},   {"reductions", check_reductions}};

int main(int argc, char **argv) {
    for (size_t i = 0; i < LENGTH(checks); i++) {
        if (strcmp(argv[argc - 1], checks[i].name) != 0) continue;
        checks[i].run();
        puts("right");
        return gears_shutdown();
    }
    fprintf(stderr, "there is no check called '%s'\n", argv[argc - 1]);
    return 1;
}
