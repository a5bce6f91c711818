/* What a random program needs to run as serial C, once Oracle::Serial has turned its forms into these macros.
 * Each data gear and each section is a block of its own, so AddressSanitizer sees every miss. */
#ifndef ORACLE_SERIAL_H
#define ORACLE_SERIAL_H

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct SerialTask {
    struct SerialTask *parent;
    size_t first_block; /* the sections from here on are its arguments */
    size_t extent[3], index[3], indices_begun;
    bool has_failed;
    sigjmp_buf exit;
} SerialTask;

void *serial_new(size_t count, size_t size);
void *serial_section(const void *whole, size_t first, size_t count, size_t size);
void serial_clear(void *block);

/* Call these in this order. The task's arguments are evaluated between the first two. */
void serial_open(SerialTask *task);
void serial_start(SerialTask *task, const size_t extent[3]);
bool serial_next(SerialTask *task);
bool serial_close(SerialTask *task); /* whether it failed */

/* The first is for gears_wait. The second fails the running task, if there is one. */
void serial_keep_failure(void);
void serial_pass_failure_on(void);

__attribute__((noreturn, format(printf, 2, 3))) void serial_fail(const char *kind, const char *format, ...);

size_t gears_count(const void *block);
size_t gears_index(int dimension);
int gears_wait(void);

/* Every index runs, so that all the failures that a parallel run may report are known. */
#define SERIAL_RUN(task, call, ...)                                                                          \
    for (serial_start(&(task), (const size_t[3]){__VA_ARGS__}); serial_next(&(task));)                       \
        if (!sigsetjmp((task).exit, 0)) (call)

#define SERIAL_NEW(type, count) ((__typeof__(type) *)serial_new(count, sizeof(type)))
#define SERIAL_SECTION(whole, first, count)                                                                  \
    ((__typeof__(&*(whole)))serial_section(whole, first, count, sizeof *(whole)))

#define gears_fail(...) serial_fail("fail", __VA_ARGS__)
#define gears_error() ""
#define gears_failure() ""

#endif
