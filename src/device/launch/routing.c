/* Costs are in bytes: those that would have to move, and the cost of the kernels that are queued ahead. */
#include "device/launch/routing.h"

#include "base/numbers.h"
#include "device/launch/lifecycle.h"

/* A chain that changes device waits for the host twice, so it moves only when several launches behind. */
enum { LAUNCH_COST = 256 << 10, LAUNCHES_TO_MIGRATE = 4 };

size_t routing_cost(const DeviceJob *job) {
    size_t cost = LAUNCH_COST;
    for (size_t i = 0; i < job->use_count; i++) cost += use_bytes(&job->uses[i]);
    return cost;
}

static uint64_t past_conflicts(const Window *window, const DeviceUse *use) {
    const CommandAccess access = {.buffer = window->buffer,
                                  .span = {window_offset(window, use->range.offset), use->range.bytes},
                                  .pitch = use->pitch,
                                  .writes = mode_writes(use->mode)};
    if (use->range.offset < window->span.offset) return 0;
    const Command *conflict = stream_find_conflict(&window->device->streams[STREAM_KERNELS], &access);
    return conflict ? conflict->number + 1 : 0;
}

/* The job waits for the commands below this number wherever it runs, so they count against no device. */
static uint64_t earliest_start(const DeviceJob *job) {
    uint64_t start = 0;
    for (const DeviceUse *use = job->uses; use < job->uses + job->use_count; use++) {
        const Residency *residency = use_is_resident(use) ? residency_of(use->range.data) : NULL;
        for (const Window *each = residency ? residency_windows(residency) : NULL; each; each = each->next) {
            uint64_t past = past_conflicts(each, use);
            if (past > start) start = past;
        }
    }
    return start;
}

static size_t load_of(const Device *device, uint64_t from) {
    size_t load = 0;
    for (const Command *each = device->streams[STREAM_KERNELS].oldest; each; each = each->next)
        if (each->number >= from) load += each->cost;
    return load;
}

static size_t cost_of_moving(const Device *device, const DeviceJob *job) {
    size_t cost = 0;
    bool migrates = false;
    for (const DeviceUse *use = job->uses; use < job->uses + job->use_count; use++) {
        if (!use_is_resident(use)) continue;
        size_t missing = use_bytes(use) - residency_bytes_on(use, device);
        size_t away = smaller(residency_bytes_only_on_device(use), missing);
        if (mode_reads(use->mode)) cost += missing + away;
        migrates |= away && mode_writes(use->mode);
    }
    return cost + (migrates ? LAUNCHES_TO_MIGRATE * routing_cost(job) : 0);
}

static bool can_run(const Device *device, const DeviceJob *job) {
    return !device->is_lost && !(job->gear->kernel->needs & ~device->info.abilities) &&
           uses_least_bytes(job->uses, job->use_count) <= device->limit;
}

static Device *cheapest(const DeviceJob *job) {
    const uint64_t start = earliest_start(job);
    Device *best = devices.all;
    size_t lowest = SIZE_MAX;
    FOR_EACH_DEVICE (device) {
        size_t cost = can_run(device, job) ? load_of(device, start) + cost_of_moving(device, job) : SIZE_MAX;
        if (cost >= lowest) continue;
        best = device;
        lowest = cost;
    }
    return best;
}

/* The first device is always open, so this ends. */
Device *routing_choose(const DeviceJob *job) {
    if (devices.count == 1) return devices.all;
    for (Problem problem;;) {
        Device *device = cheapest(job);
        if (lifecycle_open(device, &problem)) return device;
        device->is_lost = true;
    }
}
