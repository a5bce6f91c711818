/* Prints a line for each index that fails: "cause", its kind, the index, the stack, and a text. */
#include "serial.h"

#include <execinfo.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BLOCKS = 1 << 18, MOST_FRAMES = 8, REDZONE = 2048 };

typedef struct Block {
    char *address;
    char *origin; /* of a section that is still to be copied back */
    size_t count, size;
} Block;

static Block blocks[MOST_BLOCKS];
static size_t block_count;
static SerialTask *running;
static bool has_kept_failure;

void *serial_new(size_t count, size_t size) {
    char *address = calloc(count, size);
    if (!address || block_count == MOST_BLOCKS) abort();
    blocks[block_count++] = (Block){address, NULL, count, size};
    return address;
}

static const Block *block_at(const void *address) {
    for (size_t i = block_count; i--;)
        if (blocks[i].address == address) return &blocks[i];
    abort();
}

size_t gears_count(const void *block) { return block_at(block)->count; }

void serial_clear(void *block) { memset(block, 0, gears_count(block) * block_at(block)->size); }

void *serial_section(const void *whole, size_t first, size_t count, size_t size) {
    if (first + count > gears_count(whole)) abort();
    char *origin = (char *)whole + first * size, *copy = serial_new(count, size);
    blocks[block_count - 1].origin = origin;
    return memcpy(copy, origin, count * size);
}

void serial_open(SerialTask *task) { *task = (SerialTask){.parent = running, .first_block = block_count}; }

void serial_start(SerialTask *task, const size_t extent[3]) {
    memcpy(task->extent, extent, sizeof task->extent);
    running = task;
}

bool serial_next(SerialTask *task) {
    size_t rest = task->indices_begun++;
    if (rest == task->extent[0] * task->extent[1] * task->extent[2]) return false;
    for (int dimension = 0; dimension < 3; dimension++) {
        task->index[dimension] = rest % task->extent[dimension];
        rest /= task->extent[dimension];
    }
    return true;
}

bool serial_close(SerialTask *task) {
    for (size_t i = block_count; i-- > task->first_block;) {
        if (blocks[i].origin) memcpy(blocks[i].origin, blocks[i].address, blocks[i].count * blocks[i].size);
        blocks[i].origin = NULL;
    }
    running = task->parent;
    return task->has_failed;
}

size_t gears_index(int dimension) { return running->index[dimension]; }

void serial_keep_failure(void) { has_kept_failure = true; }

void serial_pass_failure_on(void) {
    has_kept_failure = !running;
    if (!running) return;
    running->has_failed = true;
    siglongjmp(running->exit, 1);
}

int gears_wait(void) {
    const bool has_failed = has_kept_failure;
    has_kept_failure = false;
    return has_failed;
}

void serial_fail(const char *kind, const char *format, ...) {
    if (!running) abort();
    void *frames[MOST_FRAMES];
    const int frame_count = backtrace(frames, MOST_FRAMES);
    printf("cause %s %zu,%zu,%zu ", kind, running->index[0], running->index[1], running->index[2]);
    for (int i = 0; i < frame_count; i++) printf("%p,", (void *)((char *)frames[i] - 1));
    putchar(' ');
    va_list values;
    va_start(values, format);
    vprintf(format, values);
    va_end(values);
    putchar('\n');
    serial_pass_failure_on();
    abort();
}

/* The text is the element and the count of the nearest block, unless the miss is far from all. */
static _Noreturn void miss(uintptr_t address) {
    const Block *nearest = NULL;
    intptr_t least = REDZONE / 2;
    for (const Block *block = blocks; block < blocks + block_count; block++) {
        const intptr_t offset = (intptr_t)(address - (uintptr_t)block->address);
        const intptr_t distance = offset < 0 ? -offset : offset - (intptr_t)(block->count * block->size);
        if (distance < least) least = distance, nearest = block;
    }
    if (!nearest) serial_fail("miss", "far");
    const intptr_t offset = (intptr_t)(address - (uintptr_t)nearest->address), size = (intptr_t)nearest->size;
    serial_fail("miss", "%ld of %zu", (long)((offset < 0 ? offset - size + 1 : offset) / size),
                nearest->count);
}

/* The linker sends the sanitizer's reports here, so that one process can have many. */
#define REPORT(name)                                                                                         \
    void report_##name(uintptr_t address) __asm__("__wrap___asan_report_" #name);                            \
    void report_##name(uintptr_t address) { miss(address); }
#define REPORTS(bytes) REPORT(load##bytes) REPORT(store##bytes)
REPORTS(1)
REPORTS(2)
REPORTS(4)
REPORTS(8)

static void miss_by_far(int signal_number) {
    (void)signal_number;
    serial_fail("miss", "far");
}

__attribute__((constructor)) static void catch_faults(void) {
    const struct sigaction action = {.sa_handler = miss_by_far, .sa_flags = SA_NODEFER};
    sigaction(SIGSEGV, &action, NULL);
}
