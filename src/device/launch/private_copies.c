#include "device/launch/private_copies.h"

#include "base/numbers.h"
#include "device/cl/ndrange.h"
#include "device/queue/allocator.h"
#include "device/queue/devices.h"
#include "device/queue/transfers.h"
#include "include/gears_opencl.h"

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

/* Queues `fill` or `fold` on `total` elements of a use's copies. Their arguments differ only in the last. */
static bool enqueue_pass(const PrivateCopies *copies, size_t index, cl_command_queue queue,
                         const Kernel *kernel, size_t items, cl_ulong total, gears_opencl_argument last,
                         Problem *problem) {
    const cl_ulong offset = copies->offsets[index];
    const NdRange range = ndrange_choose(&copies->device->info, kernel->most_group, (size_t[3]){items, 1, 1},
                                         NDRANGE_MOST_ITEMS);
    return OPENCL_TRY(problem, SetKernelArg, kernel->handle, 0, sizeof(cl_mem),
                      (const void *)&copies->scratch->memory) &&
           OPENCL_TRY(problem, SetKernelArg, kernel->handle, 1, sizeof offset, &offset) &&
           OPENCL_TRY(problem, SetKernelArg, kernel->handle, 2, sizeof total, &total) &&
           OPENCL_TRY(problem, SetKernelArg, kernel->handle, 3, last.bytes, last.value) &&
           OPENCL_TRY(problem, EnqueueNDRangeKernel, queue, kernel->handle, 1, NULL, range.global,
                      range.local, 0, NULL, NULL);
}

bool private_copies_fill(const PrivateCopies *copies, cl_command_queue queue, Problem *problem) {
    for (size_t i = 0; i < copies->job->use_count; i++) {
        if (!use_is_reducer(&copies->job->uses[i])) continue;
        const ReduceKernels *kernels = &copies->kernels[i];
        const size_t total = copies->job->uses[i].range.bytes / kernels->element_size * copies->items;
        const gears_opencl_argument identity = {.value = kernels->identity, .bytes = kernels->element_size};
        if (!enqueue_pass(copies, i, queue, kernels->fill, total, total, identity, problem)) return false;
    }
    return true;
}

bool private_copies_fold(const PrivateCopies *copies, cl_command_queue queue, Problem *problem) {
    for (size_t i = 0; i < copies->job->use_count; i++) {
        if (!use_is_reducer(&copies->job->uses[i])) continue;
        const ReduceKernels *kernels = &copies->kernels[i];
        const size_t count = copies->job->uses[i].range.bytes / kernels->element_size;
        for (size_t left = copies->items; left > 1; left = divide_up(left, COPIES_PER_FOLD)) {
            const cl_ulong kept = divide_up(left, COPIES_PER_FOLD) * count;
            const gears_opencl_argument last = {.value = &kept, .bytes = sizeof kept};
            if (!enqueue_pass(copies, i, queue, kernels->fold, kept, left * count, last, problem))
                return false;
        }
    }
    return true;
}

bool private_copies_download(const PrivateCopies *copies, DeviceJob *job, Problem *problem) {
    for (size_t i = 0; i < copies->job->use_count; i++) {
        const DeviceUse *use = &copies->job->uses[i];
        if (!use_is_reducer(use)) continue;
        Span first_copy = {copies->offsets[i], use->range.bytes};
        if (!transfers_read_scratch(job, copies->device, copies->scratch, first_copy, use->reduction,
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
            memcpy((char *)use->reduction + offset, kernels->identity, kernels->element_size);
    }
}
