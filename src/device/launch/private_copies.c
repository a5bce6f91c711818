#include "device/launch/private_copies.h"

#include "base/numbers.h"
#include "device/cl/ndrange.h"
#include "device/queue/allocator.h"
#include "device/queue/devices.h"
#include "device/queue/transfers.h"

#include <string.h>

enum { ITEMS_PER_COMPUTE_UNIT = 2048, FEWEST_ITEMS_TO_FILL = 1 << 16 };
enum { GPU_SCRATCH_BYTES = 256 << 20, OTHER_SCRATCH_BYTES = 16 << 20, SCRATCH_FRACTION = 16 };
enum { COPIES_PER_FOLD = 128, SCRATCH_ALIGNMENT = 128 };

bool private_copies_plan(Device *device, PrivateCopies *copies, const DeviceJob *job, Problem *problem) {
    copies->device = device;
    copies->job = job;
    copies->scratch = NULL;
    copies->bytes_per_item = copies->items = 0;
    for (size_t i = 0; i < job->use_count; i++) {
        const DeviceUse *use = &job->uses[i];
        if (!use_is_reducer(use)) continue;
        if (!reduce_kernels_find(device, job->gear->data_parameters[i], use->mode, &copies->kernels[i],
                                 problem))
            return false;
        copies->bytes_per_item += use->range.bytes;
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
    const DeviceJob *job = copies->job;
    copies->items = items;
    size_t bytes = 0;
    for (size_t i = 0; i < job->use_count; i++) {
        if (!use_is_reducer(&job->uses[i])) continue;
        copies->offsets[i] = round_up(bytes, SCRATCH_ALIGNMENT);
        bytes = copies->offsets[i] + job->uses[i].range.bytes * items;
    }
    copies->scratch = allocator_scratch(copies->device, bytes, problem);
    return copies->scratch != NULL;
}

/* A call of `fill` or `fold`, whose arguments differ only in the last. */
typedef struct ReducePass {
    const Kernel *kernel;
    cl_ulong offset, total;
    uint64_t last;
    size_t last_size;
    size_t items;
} ReducePass;

static bool enqueue_pass(const PrivateCopies *copies, cl_command_queue queue, const ReducePass *pass,
                         Problem *problem) {
    cl_kernel kernel = pass->kernel->handle;
    const size_t extent[3] = {pass->items, 1, 1};
    NdRange ndrange =
        ndrange_choose(&copies->device->info, pass->kernel->most_group, extent, NDRANGE_MOST_ITEMS);
    return OPENCL_TRY(problem, SetKernelArg, kernel, 0, sizeof(cl_mem),
                      (const void *)&copies->scratch->memory) &&
           OPENCL_TRY(problem, SetKernelArg, kernel, 1, sizeof pass->offset, &pass->offset) &&
           OPENCL_TRY(problem, SetKernelArg, kernel, 2, sizeof pass->total, &pass->total) &&
           OPENCL_TRY(problem, SetKernelArg, kernel, 3, pass->last_size, &pass->last) &&
           OPENCL_TRY(problem, EnqueueNDRangeKernel, queue, kernel, 1, NULL, ndrange.global, ndrange.local, 0,
                      NULL, NULL);
}

static bool fill(const PrivateCopies *copies, cl_command_queue queue, size_t index, Problem *problem) {
    const ReduceKernels *kernels = &copies->kernels[index];
    size_t total = copies->job->uses[index].range.bytes / kernels->element_size * copies->items;
    ReducePass pass = {.kernel = kernels->fill,
                       .offset = copies->offsets[index],
                       .total = total,
                       .last = kernels->identity,
                       .last_size = kernels->element_size,
                       .items = total};
    return enqueue_pass(copies, queue, &pass, problem);
}

bool private_copies_fill(const PrivateCopies *copies, cl_command_queue queue, Problem *problem) {
    for (size_t i = 0; i < copies->job->use_count; i++)
        if (use_is_reducer(&copies->job->uses[i]) && !fill(copies, queue, i, problem)) return false;
    return true;
}

static bool fold(const PrivateCopies *copies, cl_command_queue queue, size_t index, Problem *problem) {
    const ReduceKernels *kernels = &copies->kernels[index];
    size_t count = copies->job->uses[index].range.bytes / kernels->element_size;
    for (size_t left = copies->items; left > 1; left = divide_up(left, COPIES_PER_FOLD)) {
        size_t kept = divide_up(left, COPIES_PER_FOLD) * count;
        ReducePass pass = {.kernel = kernels->fold,
                           .offset = copies->offsets[index],
                           .total = left * count,
                           .last = kept,
                           .last_size = sizeof(cl_ulong),
                           .items = kept};
        if (!enqueue_pass(copies, queue, &pass, problem)) return false;
    }
    return true;
}

bool private_copies_fold(const PrivateCopies *copies, cl_command_queue queue, Problem *problem) {
    for (size_t i = 0; i < copies->job->use_count; i++)
        if (use_is_reducer(&copies->job->uses[i]) && !fold(copies, queue, i, problem)) return false;
    return true;
}

bool private_copies_download(const PrivateCopies *copies, PendingJob *pending, Problem *problem) {
    for (size_t i = 0; i < copies->job->use_count; i++) {
        const DeviceUse *use = &copies->job->uses[i];
        if (!use_is_reducer(use)) continue;
        Span first_copy = {copies->offsets[i], use->range.bytes};
        if (!transfers_read_scratch(pending, copies->device, copies->scratch, first_copy, use->reduction,
                                    problem))
            return false;
    }
    return true;
}

void private_copies_fold_none(const PrivateCopies *copies) {
    for (size_t i = 0; i < copies->job->use_count; i++) {
        const DeviceUse *use = &copies->job->uses[i];
        if (!use_is_reducer(use)) continue;
        const ReduceKernels *kernels = &copies->kernels[i];
        for (size_t offset = 0; offset < use->range.bytes; offset += kernels->element_size)
            memcpy((char *)use->reduction + offset, &kernels->identity, kernels->element_size);
    }
}
