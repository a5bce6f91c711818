#include "device/launch/launch_plan.h"

#include "base/numbers.h"
#include "device/queue/allocator.h"

/* A kernel whose data has yet to be uploaded runs in slices, each as soon as its own elements are there. */
enum { SMALLEST_SLICE_BYTES = 4 << 20, MOST_SLICES = 32 };

static size_t element_size(const DeviceJob *job, size_t index) {
    return job->gear->data_parameters[index]->type.size;
}

static bool conflict(const DeviceUse *a, const DeviceUse *b) {
    return use_is_resident(b) && a->range.data == b->range.data &&
           (mode_writes(a->mode) || mode_writes(b->mode)) &&
           spans_meet(span_of(&a->range), span_of(&b->range));
}

static bool can_be_wide(const Launch *launch) {
    const DeviceJob *job = launch->job;
    if (job->is_narrow) return false;
    if (job->copied_folds || job->atomic_folds) return false;
    for (size_t i = 0; launch->wide && i < job->use_count; i++)
        for (size_t other = 0; job->gear->kernel->wide_parameters >> i & 1 && other < job->use_count; other++)
            if (other != i && conflict(&job->uses[i], &job->uses[other])) return false;
    return launch->wide != NULL;
}

static void choose(Launch *launch, Kernel *kernel, const size_t extent[3]) {
    launch->chosen = kernel;
    launch->ndrange = ndrange_choose(&launch->device->info, kernel->most_group, extent,
                                     launch->job->is_serial ? 1 : private_copies_most_items(&launch->copies));
}

static void choose_generated(Launch *launch) {
    const DeviceJob *job = launch->job;
    if (can_be_wide(launch)) {
        const size_t extent[3] = {divide_up(job->extent[0], job->gear->kernel->width), job->extent[1],
                                  job->extent[2]};
        choose(launch, launch->wide, extent);
        if (launch->ndrange.global[0] >= extent[0]) return; /* gears_wide does not stride along a row */
    }
    choose(launch, launch->each, job->extent);
}

/* Every buffer is allocated before anything is uploaded, so a gear that cannot fit fails early. */
static bool find_ndrange_and_room(Launch *launch) {
    const DeviceJob *job = launch->job;
    const gears_kernel *kernel = job->gear->kernel;
    Problem *problem = &launch->problem;
    launch->ndrange = (NdRange){1, {1, 1, 1}, {1, 1, 1}};
    launch->chosen = launch->each;
    if (kernel->entry && !ndrange_in_groups(&launch->ndrange, &launch->device->info, launch->each->most_group,
                                            job->extent, kernel->group, problem))
        return false;
    size_t reserve;
    if (__builtin_mul_overflow(launch->copies.bytes_per_item, ndrange_items(&launch->ndrange), &reserve) ||
        reserve > SIZE_MAX / 2)
        reserve = SIZE_MAX / 2;
    if (launch->is_tight ? !allocator_find_tight_windows(launch->device, job, launch->windows, problem)
                         : !allocator_find_windows(launch->device, job, reserve, launch->windows, problem))
        return false;
    if (launch->each && !kernel->entry) choose_generated(launch);
    return private_copies_lay_out(&launch->copies, ndrange_items(&launch->ndrange), problem);
}

/* Whether each index touches only its own element of this use, so that a slice needs only part of it. */
static bool is_sliceable(const Launch *launch, size_t index) {
    const DeviceJob *job = launch->job;
    return job->elementwise >> index & 1 && launch->windows[index] && !job->uses[index].pitch.row &&
           job->uses[index].range.bytes / element_size(job, index) >= job->extent[0];
}

static size_t bytes_to_upload(const Launch *launch, size_t index) {
    const DeviceUse *use = &launch->job->uses[index];
    if (!mode_reads(use->mode) || use->range.bytes < SMALLEST_SLICE_BYTES || !is_sliceable(launch, index) ||
        launch->windows[index]->buffer->is_borrowed)
        return 0;
    return use_bytes(use) - residency_bytes_on(use, launch->device);
}

/* The upload is the bottleneck, so slices use gears_each, whose index ranges are simple to split. */
static void choose_slices(Launch *launch) {
    const DeviceJob *job = launch->job;
    launch->part_items = 0;
    if (!launch->chosen || job->gear->kernel->entry || job->extent[1] != 1 || job->extent[2] != 1 ||
        job->extent[0] > NDRANGE_MOST_ITEMS || launch->copies.scratch || launch->status.zeroing_count ||
        !launch->device->info.shares_buffers)
        return;
    size_t bytes = 0;
    for (size_t i = 0; i < job->use_count; i++) bytes += bytes_to_upload(launch, i);
    const size_t slices = smaller(bytes / SMALLEST_SLICE_BYTES, MOST_SLICES);
    if (slices < 2) return;
    launch->part_items = round_up(divide_up(job->extent[0], slices), DEVICE_SLICE_GRANULE);
    choose(launch, launch->each, (size_t[3]){launch->part_items, 1, 1});
}

size_t launch_part_count(const Launch *launch) {
    return launch->part_items ? divide_up(launch->job->extent[0], launch->part_items) : 1;
}

CommandAccess launch_access(const Launch *launch, size_t index) {
    const DeviceJob *job = launch->job;
    CommandAccess access = {.span = span_of(&job->uses[index].range),
                            .pitch = job->uses[index].pitch,
                            .writes = mode_writes(job->uses[index].mode)};
    if (!launch->part_items || !is_sliceable(launch, index)) return access;
    access.span.bytes = job->extent[0] * element_size(job, index);
    access.stride = launch->part_items * element_size(job, index);
    return access;
}

bool launch_lay_out(Launch *launch) {
    if (!find_ndrange_and_room(launch)) return false;
    choose_slices(launch);
    return true;
}
