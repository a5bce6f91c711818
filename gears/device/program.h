/* An OpenCL source file of kernels/ with its build options, and helpers that size and launch its kernels. */
#ifndef GEARS_DEVICE_PROGRAM_H
#define GEARS_DEVICE_PROGRAM_H

#include "gears/blocks.h"
#include "gears_opencl.h"

#include <stdbool.h>
#include <stdint.h>

/* The work-group sizes that are tried, from the first down by halves. */
enum { USUAL_GROUP = 256, SMALLEST_GROUP = 32 };

/* The elements in the tile of a group of one work-item, and the spans that each compute unit should get. */
enum { SERIAL_TILE = 4096, SPANS_PER_UNIT = 8 };

typedef struct KernelProgram {
    const char *source;
    size_t group;
    char options[256];
} KernelProgram;

/* The kernels see `group` as GROUP. */
KernelProgram program_of(const char *source, size_t group);

/* `format` ends with a space. */
__attribute__((format(printf, 2, 3))) void program_add_options(KernelProgram *program, const char *format,
                                                               ...);

/* Whether the device has room for a work-group that needs so much local memory, and then whether the kernels
 * build and allow its size. `other` may be NULL. */
bool program_can_run(const KernelProgram *program, size_t local_bytes, const char *kernel, const char *other);

void program_launch(const KernelProgram *program, const char *kernel, size_t groups,
                    const gears_opencl_argument *arguments, size_t argument_count);

/* What follows `groups` is a list of ARGUMENT and ELEMENTS. */
#define LAUNCH(program, kernel, groups, ...)                                                                 \
    program_launch(program, kernel, groups, (const gears_opencl_argument[]){__VA_ARGS__},                    \
                   sizeof((const gears_opencl_argument[]){__VA_ARGS__}) / sizeof(gears_opencl_argument))
#define ARGUMENT(type, value)                                                                                \
    { &(type){value}, sizeof(type) }
#define MEMORY(buffer) ARGUMENT(struct _cl_mem *, (buffer).memory)

/* Two arguments: a buffer's memory, and the index there of its first element. */
#define ELEMENTS(buffer, size) MEMORY(buffer), ARGUMENT(uint64_t, (buffer).offset / (size))

static inline const char *unsigned_type(size_t size) { return size == 8 ? "ulong" : "uint"; }

/* Equal spans but for the last, which is not empty unless it is the only one. */
typedef struct Spans {
    size_t count, length;
} Spans;

/* At most `wanted` spans of whole tiles, unless it takes more to keep each under 2^32 elements. */
Spans spans_of(size_t elements, size_t tile, size_t wanted);

#endif
