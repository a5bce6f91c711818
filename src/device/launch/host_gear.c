#include "device/launch/host_gear.h"

#include "base/hints.h"
#include "device/cl/signals.h"
#include "device/queue/allocator.h"

static _Thread_local HostGear *current FIXED_TLS;

HostGear *host_gear_current(void) { return current; }

static gears_opencl_facts facts_of(const DeviceInfo *info) {
    return (gears_opencl_facts){.name = info->name,
                                .vendor = info->vendor,
                                .extensions = info->extensions,
                                .is_gpu = info->is_gpu,
                                .compute_units = info->compute_units,
                                .nvidia_capability = info->nvidia_capability,
                                .local_bytes = info->local_bytes,
                                .largest_group = info->most_group};
}

bool host_gear_run(HostGear *host_gear) {
    host_gear->facts = facts_of(&host_gear->device->info);
    current = host_gear;
    signals_note_host_gear(true);
    const char *message = host_gear->job->run_host_gear(host_gear->job);
    signals_note_host_gear(false);
    current = NULL;
    if (host_gear->status) return false;
    return !message || problem_set(host_gear->problem, "%s", message);
}

cl_command_queue host_gear_queue(const HostGear *host_gear) {
    host_gear->job->has_changed_data = true;
    return stream_queue(&host_gear->device->streams[STREAM_KERNELS]);
}

cl_mem host_gear_scratch(HostGear *host_gear, size_t bytes) {
    if (__builtin_add_overflow(host_gear->scratch_bytes, bytes, &host_gear->scratch_bytes))
        host_gear->scratch_bytes = SIZE_MAX;
    if (!allocator_check_limit(host_gear->device, host_gear->job, host_gear->scratch_bytes,
                               host_gear->problem))
        return NULL;
    DeviceBuffer *buffer = allocator_scratch(host_gear->device, bytes, host_gear->problem);
    host_gear->lacks_scratch = !buffer && buffers_ran_out(host_gear->problem);
    if (!buffer) return NULL;
    buffer->next = host_gear->scratch;
    host_gear->scratch = buffer;
    return buffer->memory;
}
