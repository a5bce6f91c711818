#include "device/launch/reduce_kernels.h"

#include "context/reduce.h"

#include <stdio.h>
#include <string.h>

extern const char kernel_source_reduce[];

enum { MODES = GEARS_REDUCE_MAX + 1 };

typedef enum ElementType { UCHAR, USHORT, UINT, ULONG, CHAR, SHORT, INT, LONG, FLOAT, DOUBLE } ElementType;

static const char *const element_names[] = {"uchar", "ushort", "uint", "ulong", "char",
                                            "short", "int",    "long", "float", "double"};

static const char *const integer_operators[MODES] = {
    [GEARS_REDUCE_ADD] = "ADD", [GEARS_REDUCE_MULTIPLY] = "WRAPPING_MULTIPLY",
    [GEARS_REDUCE_AND] = "AND", [GEARS_REDUCE_OR] = "OR",
    [GEARS_REDUCE_XOR] = "XOR", [GEARS_REDUCE_MIN] = "min",
    [GEARS_REDUCE_MAX] = "max"};

static const char *const floating_operators[MODES] = {[GEARS_REDUCE_ADD] = "ADD",
                                                      [GEARS_REDUCE_MULTIPLY] = "MULTIPLY",
                                                      [GEARS_REDUCE_MIN] = "fmin",
                                                      [GEARS_REDUCE_MAX] = "fmax"};

static bool can_fold(const gears_type *type, gears_mode mode) {
    size_t size = type->size;
    if (type->kind == GEARS_KIND_BOOL) return size == 1;
    if (type->kind == GEARS_KIND_FLOATING) return (size == 4 || size == 8) && floating_operators[mode];
    return (type->kind == GEARS_KIND_SIGNED || type->kind == GEARS_KIND_UNSIGNED) &&
           (size == 1 || size == 2 || size == 4 || size == 8);
}

/* A bool must stay 0 or 1. */
static gears_mode logical_mode(gears_mode mode) {
    if (mode == GEARS_REDUCE_ADD || mode == GEARS_REDUCE_MAX) return GEARS_REDUCE_OR;
    return mode == GEARS_REDUCE_MULTIPLY || mode == GEARS_REDUCE_MIN ? GEARS_REDUCE_AND : mode;
}

/* The sign matters only to a comparison. */
static ElementType element_of(const gears_type *type, gears_mode mode) {
    if (type->kind == GEARS_KIND_FLOATING) return type->size == 4 ? FLOAT : DOUBLE;
    bool compares = mode == GEARS_REDUCE_MIN || mode == GEARS_REDUCE_MAX;
    return (type->kind == GEARS_KIND_SIGNED && compares ? CHAR : UCHAR) + __builtin_ctzl(type->size);
}

bool reduce_kernels_find(Device *device, const gears_parameter *parameter, gears_mode mode,
                         ReduceKernels *kernels, Problem *problem) {
    const gears_type *type = &parameter->type;
    if (!can_fold(type, mode))
        return problem_set(problem, "a device has no such reduction for the elements of %s", parameter->name);
    if (type->kind == GEARS_KIND_BOOL) mode = logical_mode(mode);
    ElementType element = element_of(type, mode);
    char options[64];
    (void)snprintf(options, sizeof options, "-D ELEMENT=%s -D COMBINE=%s", element_names[element],
                   (element >= FLOAT ? floating_operators : integer_operators)[mode]);
    kernels->element_size = type->size;
    const gears_parameter *reducer = &(gears_parameter){.mode = mode, .type = *type};
    memcpy(kernels->identity, reducer_of(&(gears_gear){.data_parameters = &reducer}, 0).identity, type->size);
    kernels->fill =
        programs_get(&device->programs, &(KernelSource){kernel_source_reduce, options, "fill"}, problem);
    if (!kernels->fill) return false;
    kernels->fold =
        programs_get(&device->programs, &(KernelSource){kernel_source_reduce, options, "fold"}, problem);
    return kernels->fold != NULL;
}
