#include "device/launch/private_copies.h"

#include "base/numbers.h"
#include "context/data/arithmetic.h"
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
static const char *element_name(const gears_fold_member *type, gears_mode mode) {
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

static bool plan_member(OpenclContext *cl, const char *name, DeviceMember *member, Problem *problem) {
    /* In the order of GEARS_REDUCE_*. */
    static const char *const operators[] = {"ADD", "MULTIPLY", "AND", "OR", "XOR", "min", "max"};
    const gears_fold_member *numbers = &member->numbers;
    const bool is_floating = numbers->kind == GEARS_KIND_FLOATING;
    const gears_mode mode =
        numbers->kind == GEARS_KIND_BOOL ? logical_mode(numbers->operation) : numbers->operation;
    const char *element = element_name(numbers, mode);
    if (!element) return problem_set(problem, "a device has no such reduction for the elements of %s", name);
    char options[192];
    (void)snprintf(options, sizeof options, "-D ELEMENT=%s -D COMBINE=%s%s -D RUN=%zuul -D STRIDE=%zuul%s",
                   element, is_floating && compares(mode) ? "f" : "", operators[mode - GEARS_REDUCE_ADD],
                   numbers->count, member->element_size,
                   is_floating && mode == GEARS_REDUCE_ADD ? " -D COMPENSATES" : "");
    arithmetic_of(&(gears_type){.size = numbers->size, .kind = numbers->kind})
        ->fill(mode, member->identity.bytes, numbers->size);
    member->fill = programs_get(cl, (gears_opencl_kernel){kernel_source_reduce, options, "fill"}, problem);
    if (!member->fill) return false;
    member->fold = programs_get(cl, (gears_opencl_kernel){kernel_source_reduce, options, "fold"}, problem);
    return member->fold != NULL;
}

static size_t word_bytes(const DeviceReducer *reducer) {
    return reducer->use->range.bytes % sizeof(cl_uint) ? 1 : sizeof(cl_uint);
}

/* NULL for a declared reducer whose element is one number. */
static const gears_reduction *reduction_of(const DeviceJob *job, size_t index) {
    if (!(job->copied_folds >> index & 1)) return job->gear->data_parameters[index]->reduction;
    const gears_fold *fold = job->gear->loop->folds;
    while (fold->view != index) fold++;
    return fold->reduction;
}

static bool plan_reducer(PrivateCopies *copies, const DeviceJob *job, size_t index, Problem *problem) {
    const gears_parameter *parameter = job->gear->data_parameters[index];
    const gears_fold_member number = {0, 1, parameter->type.size, parameter->type.kind,
                                      job->uses[index].mode};
    const gears_reduction plain = {.element_size = number.size, .members = &number, .member_count = 1};
    const gears_reduction *reduction = reduction_of(job, index) ? reduction_of(job, index) : &plain;
    for (unsigned at = 0; at < reduction->member_count; at++) {
        if (copies->member_count == MOST_DEVICE_MEMBERS)
            return problem_set(problem, "it folds into more than %d members", MOST_DEVICE_MEMBERS);
        DeviceMember *member = &copies->members[copies->member_count++];
        *member = (DeviceMember){.reducer = copies->count,
                                 .element_size = reduction->element_size,
                                 .numbers = reduction->members[at]};
        if (!plan_member(&copies->device->cl, parameter->name, member, problem)) return false;
    }
    DeviceReducer *reducer = &copies->reducers[copies->count++];
    *reducer = (DeviceReducer){.use = &job->uses[index]};
    copies->bytes_per_item += job->uses[index].range.bytes;
    if (reduction->members->size == reduction->element_size) return true;
    const char *options = word_bytes(reducer) == 1 ? "-D ELEMENT=uchar -D COMBINE=OR -D RUN=1 -D STRIDE=1"
                                                   : "-D ELEMENT=uint -D COMBINE=OR -D RUN=1 -D STRIDE=4";
    reducer->spread = programs_get(&copies->device->cl,
                                   (gears_opencl_kernel){kernel_source_reduce, options, "spread"}, problem);
    return reducer->spread != NULL;
}

bool private_copies_plan(Device *device, PrivateCopies *copies, const DeviceJob *job, Problem *problem) {
    copies->device = device;
    copies->scratch = NULL;
    copies->bytes_per_item = copies->items = copies->count = copies->member_count = 0;
    for (size_t i = 0; i < job->use_count; i++)
        if (use_is_reducer(&job->uses[i]) && !plan_reducer(copies, job, i, problem)) return false;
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

/* The kernels of reduce.cl differ only in their last argument. */
static bool enqueue(const PrivateCopies *copies, const Kernel *kernel, size_t offset, size_t total,
                    gears_opencl_argument last, size_t items, cl_command_queue queue, Problem *problem) {
    const gears_opencl_argument arguments[] = {{(const void *)&copies->scratch->memory, sizeof(cl_mem)},
                                               {&offset, sizeof(cl_ulong)},
                                               {&total, sizeof(cl_ulong)},
                                               last};
    for (cl_uint i = 0; i < sizeof arguments / sizeof *arguments; i++)
        if (!kernel_set_argument(kernel, i, arguments[i], problem)) return false;
    const NdRange range = ndrange_choose(&copies->device->info, kernel->most_group, (size_t[3]){items, 1, 1},
                                         NDRANGE_MOST_ITEMS);
    return OPENCL_TRY(problem, EnqueueNDRangeKernel, queue, kernel->handle, 1, NULL, range.global,
                      range.local, 0, NULL, NULL);
}

/* Queues a kernel on a member's copies: `fill` on all of them, or `fold` from `from` of them into `to`. */
static bool enqueue_pass(const PrivateCopies *copies, const DeviceMember *member, const Kernel *kernel,
                         size_t from, size_t to, cl_command_queue queue, Problem *problem) {
    const DeviceReducer *reducer = &copies->reducers[member->reducer];
    const size_t length = reducer->use->range.bytes / member->element_size * member->numbers.count,
                 kept = to * length;
    const gears_opencl_argument last = kernel == member->fill
                                           ? (gears_opencl_argument){&member->identity, member->numbers.size}
                                           : (gears_opencl_argument){&kept, sizeof(cl_ulong)};
    return enqueue(copies, kernel, reducer->offset + member->numbers.offset, from * length, last, kept, queue,
                   problem);
}

/* The job keeps its claim, so the host's bytes stay as they are. */
static bool enqueue_seed(const PrivateCopies *copies, const DeviceReducer *reducer, cl_command_queue queue,
                         Problem *problem) {
    const Range *range = &reducer->use->range;
    const size_t words = range->bytes / word_bytes(reducer), total = words * copies->items;
    return OPENCL_TRY(problem, EnqueueWriteBuffer, queue, copies->scratch->memory, false, reducer->offset,
                      range->bytes, data_memory(range->data) + range->offset, 0, NULL, NULL) &&
           enqueue(copies, reducer->spread, reducer->offset, total,
                   (gears_opencl_argument){&words, sizeof(cl_ulong)}, total, queue, problem);
}

bool private_copies_fill(const PrivateCopies *copies, cl_command_queue queue, Problem *problem) {
    FOR_EACH_REDUCER (each, copies)
        if (each->spread && !enqueue_seed(copies, each, queue, problem)) return false;
    for (const DeviceMember *each = copies->members; each < copies->members + copies->member_count; each++)
        if (!enqueue_pass(copies, each, each->fill, copies->items, copies->items, queue, problem))
            return false;
    return true;
}

bool private_copies_fold(const PrivateCopies *copies, cl_command_queue queue, Problem *problem) {
    for (const DeviceMember *each = copies->members; each < copies->members + copies->member_count; each++)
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
    for (const DeviceMember *each = copies->members; each < copies->members + copies->member_count; each++) {
        const DeviceUse *use = copies->reducers[each->reducer].use;
        const gears_fold_member *numbers = &each->numbers;
        for (size_t start = numbers->offset; start < use->range.bytes; start += each->element_size)
            for (size_t at = 0; at < numbers->count; at++)
                memcpy((char *)use->reduction + start + at * numbers->size, &each->identity, numbers->size);
    }
}
