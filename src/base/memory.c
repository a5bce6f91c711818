#include "base/memory.h"

#include "base/reserve.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

_Noreturn void memory_exhausted(void) {
    fputs("gears: out of memory for the runtime's own records\n", stderr);
    fcloseall(); /* flushes as exit does, without waiting for a thread that is reading a stream */
    _exit(EXIT_FAILURE);
}

static void *from_library(size_t bytes) {
    if (bytes % APART_BYTES) return calloc(1, bytes);
    void *memory = aligned_alloc(APART_BYTES, bytes ? bytes : APART_BYTES);
    return memory ? memset(memory, 0, bytes) : NULL;
}

void *memory_try_new(size_t bytes) {
    void *memory = from_library(bytes);
    if (!memory) memory = reserve_take(bytes);
    return memory || !reserve_fill() ? memory : reserve_take(bytes);
}

void *memory_new(size_t bytes) {
    void *memory = memory_try_new(bytes);
    if (!memory) memory_exhausted();
    return memory;
}

void *memory_resize(void *memory, size_t bytes) {
    const bool is_reserved = reserve_owns(memory);
    void *moved = is_reserved ? NULL : realloc(memory, bytes ? bytes : 1);
    if (moved) return moved;
    const size_t held = is_reserved ? reserve_size_of(memory) : malloc_usable_size(memory);
    if (memory && held >= bytes) return memory;
    moved = memory_new(bytes);
    if (memory) memcpy(moved, memory, held);
    memory_free(memory);
    return moved;
}

char *memory_copy_text(const char *text) {
    const size_t bytes = strlen(text) + 1;
    return memcpy(memory_new(bytes), text, bytes);
}

void memory_free(const void *memory) {
    if (reserve_owns(memory))
        reserve_give_back((void *)memory);
    else
        free((void *)memory);
}

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__attribute__((weak, visibility("default"))) void __lsan_register_root_region(const void *start,
                                                                              size_t bytes);

void memory_show_to_leak_checker(const void *start, size_t bytes) {
    if (__lsan_register_root_region) __lsan_register_root_region(start, bytes);
}

bool memory_is_zero(const void *memory, size_t bytes) {
    const char *first = memory;
    return !bytes || (!*first && !memcmp(first, first + 1, bytes - 1));
}
