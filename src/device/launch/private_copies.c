#include "device/launch/private_copies.h"

#include "base/numbers.h"
#include "context/frame/reduce.h"
#include "device/cl/ndrange.h"
#include "device/queue/allocator.h"
#include "device/queue/transfers.h"

#include <stdio.h>
#include <string.h>

extern const char kernel_source_reduce[];

enum { ITEMS_PER_COMPUTE_UNIT = 2048, FEWEST_ITEMS_TO_FILL = 1 << 16 };
enum { GPU_SCRATCH_BYTES = 256 << 20, OTHER_SCRATCH_BYTES = 16 << 20, SCRATCH_FRACTION = 16 };
enum { COPIES_PER_FOLD = 128, SCRATCH_ALIGNMENT = 128 };

static bool compares(gears_mode mode) { return mode == GEARS_REDUCE_MIN || mode == GEARS_REDUCE_MAX; }

/* A bool must stay 0 or 1. */
static gears_mode logical_mode(gears_mode mode) {
    if (mode == GEARS_REDUCE_ADD || mode == GEARS_REDUCE_MAX) return GEARS_REDUCE_OR;
    return mode == GEARS_REDUCE_MULTIPLY || mode == GEARS_REDUCE_MIN ? GEARS_REDUCE_AND : mode;
}

/* The OpenCL type to fold it as, or NULL if there is none. The sign matters only to a comparison. */
static const char *element_name(const gears_type *type, gears_mode mode) {
    static const char *const integers[] = {[1] = "uchar", [2] = "ushort", [4] = "uint", [8] = "ulong"};
    static const char *const floats[] = {[4] = "float", [8] = "double"};
    const char *integer = type->size <= sizeof(uint64_t) ? integers[type->size] : NULL;
    if (!integer) return NULL;
    switch (type->kind) {
    case GEARS_KIND_BOOL: return type->size == 1 ? integer : NULL;
    case GEARS_KIND_UNSIGNED: return integer;
    case GEARS_KIND_SIGNED: return compares(mode) ? integer + strlen("u") : integer;
    case GEARS_KIND_FLOATING: return mode < GEARS_REDUCE_AND || compares(mode) ? floats[type->size] : NULL;
    default: return NULL;
    }
}

static bool plan_reducer(OpenclContext *cl, const gears_parameter *parameter, DeviceReducer *reducer,
                         Problem *problem) {
    /* In the order of GEARS_REDUCE_*. */
    static const char *const operators[] = {"ADD", "MULTIPLY", "AND", "OR", "XOR", "min", "max"};
    const gears_type *type = &parameter->type;
    const gears_mode mode =
        type->kind == GEARS_KIND_BOOL ? logical_mode(reducer->use->mode) : reducer->use->mode;
    const char *element = element_name(type, mode);
    if (!element)
        return problem_set(problem, "a device has no such reduction for the elements of %s", parameter->name);
    char options[64];
    (void)snprintf(options, sizeof options, "-D ELEMENT=%s -D COMBINE=%s%s", element,
                   type->kind == GEARS_KIND_FLOATING && compares(mode) ? "f" : "",
                   operators[mode - GEARS_REDUCE_ADD]);
    reducer->element_size = type->size;
    const gears_parameter *as_folded = &(gears_parameter){.mode = mode, .type = *type};
    memcpy(&reducer->identity, reducer_of(&(gears_gear){.data_parameters = &as_folded}, 0).identity,
           type->size);
    reducer->fill = programs_get(cl, (gears_opencl_kernel){kernel_source_reduce, options, "fill"}, problem);
    if (!reducer->fill) return false;
    reducer->fold = programs_get(cl, (gears_opencl_kernel){kernel_source_reduce, options, "fold"}, problem);
    return reducer->fold != NULL;
}

bool private_copies_plan(Device *device, PrivateCopies *copies, const DeviceJob *job, Problem *problem) {
    copies->device = device;
    copies->scratch = NULL;
    copies->bytes_per_item = copies->items = copies->count = 0;
    for (size_t i = 0; i < job->use_count; i++) {
        if (!use_is_reducer(&job->uses[i])) continue;
        DeviceReducer *reducer = &copies->reducers[copies->count++];
        reducer->use = &job->uses[i];
        if (!plan_reducer(&device->cl, job->gear->data_parameters[i], reducer, problem)) return false;
        copies->bytes_per_item += reducer->use->range.bytes;
    }
    return true;
}

size_t private_copies_most_items(const PrivateCopies *copies) {
    if (copies->bytes_per_item == 0) return NDRANGE_MOST_ITEMS;
    const Device *device = copies->device;
    const DeviceInfo *info = &device->info;
    const size_t most_bytes = info->is_gpu ? GPU_SCRATCH_BYTES : OTHER_SCRATCH_BYTES;
    const size_t budget =
        smaller(most_bytes, smaller(device->limit / SCRATCH_FRACTION, allocator_room(device)));
    const size_t wanted = larger((size_t)info->compute_units * ITEMS_PER_COMPUTE_UNIT, FEWEST_ITEMS_TO_FILL);
    return larger(smaller(wanted, budget / copies->bytes_per_item), 1);
}

bool private_copies_lay_out(PrivateCopies *copies, size_t items, Problem *problem) {
    if (copies->bytes_per_item == 0) return true;
    copies->items = items;
    size_t bytes = 0;
    for (DeviceReducer *each = copies->reducers; each < copies->reducers + copies->count; each++) {
        each->offset = round_up(bytes, SCRATCH_ALIGNMENT);
        bytes = each->offset + each->use->range.bytes * items;
    }
    copies->scratch = allocator_scratch(copies->device, bytes, problem);
    return copies->scratch != NULL;
}

/* Queues a kernel on the reducer's copies: `fill` on all of them, or `fold` from `from` of them into `to`. */
static bool enqueue_pass(const PrivateCopies *copies, const DeviceReducer *reducer, const Kernel *kernel,
                         size_t from, size_t to, cl_command_queue queue, Problem *problem) {
    const size_t length = reducer->use->range.bytes / reducer->element_size, total = from * length,
                 kept = to * length;
    const gears_opencl_argument identity = {&reducer->identity, reducer->element_size};
    const gears_opencl_argument arguments[] = {
        {(const void *)&copies->scratch->memory, sizeof(cl_mem)},
        {&reducer->offset, sizeof(cl_ulong)},
        {&total, sizeof(cl_ulong)},
        kernel == reducer->fill ? identity : (gears_opencl_argument){&kept, sizeof(cl_ulong)}};
    for (cl_uint i = 0; i < sizeof arguments / sizeof *arguments; i++)
        if (!kernel_set_argument(kernel, i, arguments[i], problem)) return false;
    const NdRange range = ndrange_choose(&copies->device->info, kernel->most_group, (size_t[3]){kept, 1, 1},
                                         NDRANGE_MOST_ITEMS);
    return OPENCL_TRY(problem, EnqueueNDRangeKernel, queue, kernel->handle, 1, NULL, range.global,
                      range.local, 0, NULL, NULL);
}

bool private_copies_fill(const PrivateCopies *copies, cl_command_queue queue, Problem *problem) {
    FOR_EACH_REDUCER (each, copies)
        if (!enqueue_pass(copies, each, each->fill, copies->items, copies->items, queue, problem))
            return false;
    return true;
}

bool private_copies_fold(const PrivateCopies *copies, cl_command_queue queue, Problem *problem) {
    FOR_EACH_REDUCER (each, copies)
        for (size_t left = copies->items; left > 1; left = divide_up(left, COPIES_PER_FOLD))
            if (!enqueue_pass(copies, each, each->fold, left, divide_up(left, COPIES_PER_FOLD), queue,
                              problem))
                return false;
    return true;
}

bool private_copies_download(const PrivateCopies *copies, DeviceJob *job, Problem *problem) {
    FOR_EACH_REDUCER (each, copies) {
        const Move first_copy = {.buffer = copies->scratch,
                                 .offset = each->offset,
                                 .bytes = each->use->range.bytes,
                                 .host = each->use->reduction};
        if (!transfers_read_scratch(job, copies->device, first_copy, problem)) return false;
    }
    return true;
}

void private_copies_fold_none(const PrivateCopies *copies) {
    FOR_EACH_REDUCER (each, copies)
        for (size_t offset = 0; offset < each->use->range.bytes; offset += each->element_size)
            memcpy((char *)each->use->reduction + offset, &each->identity, each->element_size);
}
