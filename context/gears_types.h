/* The types that the public API and generated code have in common.
 * It includes no C library header, so a program's leading #define _GNU_SOURCE still counts. */
#ifndef GEARS_TYPES_H
#define GEARS_TYPES_H

#include <stddef.h>

#define GEARS_API __attribute__((visibility("default")))

/* Names a task. It stays valid for ever, and zero means finished. */
__extension__ typedef unsigned long long gears_task;

/* Where a gear runs: one of these, or gears_worker(n). */
typedef int gears_place;
enum { GEARS_ANY, GEARS_CPU, GEARS_GPU, GEARS_BLOCKING };

typedef enum gears_status {
    GEARS_OK,
    GEARS_FAILED,    /* a gear called gears_fail */
    GEARS_STALLED,   /* tasks waited and nothing could wake them */
    GEARS_MISUSE,    /* a pointer, size, mode, key or setting was wrong */
    GEARS_NO_MEMORY, /* memory ran out, or a thread could not be started */
    GEARS_DEVICE_ERROR
} gears_status;

/* How a gear takes a parameter. The modes from GEARS_IN on take a data gear. */
typedef enum gears_mode {
    GEARS_VALUE,
    GEARS_CONTINUATION,
    GEARS_IN,
    GEARS_OUT,
    GEARS_INOUT,
    GEARS_COMMUTE,
    GEARS_REDUCE_ADD,
    GEARS_REDUCE_MULTIPLY,
    GEARS_REDUCE_AND,
    GEARS_REDUCE_OR,
    GEARS_REDUCE_XOR,
    GEARS_REDUCE_MIN,
    GEARS_REDUCE_MAX,
    GEARS_REDUCE_CUSTOM /* reduce(combine, identity) */
} gears_mode;

typedef enum gears_kind {
    GEARS_KIND_UNKNOWN, /* raw bytes, which match any type */
    GEARS_KIND_SIGNED,
    GEARS_KIND_UNSIGNED,
    GEARS_KIND_FLOATING,
    GEARS_KIND_BOOL,
    GEARS_KIND_OTHER
} gears_kind;

/* The element type of a data gear, or the type of a value. */
typedef struct gears_type {
    size_t size, alignment;
    gears_kind kind;
    const char *name; /* with typedefs resolved, so equal in every file; NULL when not known */
    int has_pointers; /* it is a pointer, or holds one at any depth */
} gears_type;

typedef struct gears_gear gears_gear;

/* One argument of the gear that a meta gear is about to continue to. */
typedef struct gears_step_argument {
    const char *name;
    gears_mode mode;
    int is_passed;
    size_t count, bytes;
    const void *address; /* NULL unless it may be read here and now */
} gears_step_argument;

/* What a meta gear sees. The file and line are those of the goto or par goto. */
typedef struct gears_step {
    const char *gear, *file;
    int line;
    size_t argument_count;
    const gears_step_argument *arguments;
} gears_step;

#endif
