#include "gears/device/program.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

KernelProgram program_of(const char *source, size_t group) {
    KernelProgram program = {.source = source, .group = group};
    program_add_options(&program, "-DGROUP=%zu ", group);
    return program;
}

void program_add_options(KernelProgram *program, const char *format, ...) {
    const size_t used = strlen(program->options);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(program->options + used, sizeof program->options - used, format, arguments);
    va_end(arguments);
}

static gears_opencl_kernel kernel_of(const KernelProgram *program, const char *name) {
    return (gears_opencl_kernel){.source = program->source, .options = program->options, .name = name};
}

static bool allows_group(const KernelProgram *program, const char *kernel) {
    const gears_opencl_kernel named = kernel_of(program, kernel);
    return gears_opencl_largest_group(&named) >= program->group;
}

bool program_can_run(const KernelProgram *program, size_t local_bytes, const char *kernel,
                     const char *other) {
    const gears_opencl_facts *device = gears_opencl_device();
    return program->group <= device->largest_group && local_bytes <= device->local_bytes &&
           allows_group(program, kernel) && (!other || allows_group(program, other));
}

void program_launch(const KernelProgram *program, const char *kernel, size_t groups,
                    const gears_opencl_argument *arguments, size_t argument_count) {
    const gears_opencl_kernel named = kernel_of(program, kernel);
    gears_opencl_launch(&named, groups, program->group, arguments, argument_count);
}

Spans spans_of(size_t elements, size_t tile, size_t wanted) {
    if (elements == 0) return (Spans){.count = 1, .length = tile};
    const size_t most_tiles = UINT32_MAX / 2 / tile;
    const size_t tiles = block_count(block_count(elements, tile), wanted);
    const size_t length = tile * least_of(tiles, most_tiles);
    return (Spans){.count = block_count(elements, length), .length = length};
}
