#include "device/driving.h"

#include "base/hints.h"
#include "device/fleet.h"
#include "device/lodging.h"

static _Thread_local Drive *current FIXED_TLS; /* a signal handler reads it */

Drive *driving_current(void) { return current; }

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

bool driving_run(Drive *drive, Device *device, const KernelCall *call, Problem *problem) {
    *drive = (Drive){.device = device,
                     .job = call->job,
                     .regions = call->regions,
                     .facts = facts_of(&device->info),
                     .problem = problem};
    current = drive;
    const char *message = call->job->drive(call->job);
    current = NULL;
    if (drive->status) return false;
    return !message || problem_set(problem, "%s", message);
}

cl_command_queue driving_queue(const Drive *drive) {
    drive->job->has_changed_data = true;
    return stream_queue(&drive->device->streams[LANE_RUN]);
}

cl_mem driving_scratch(Drive *drive, size_t bytes) {
    if (__builtin_add_overflow(drive->scratch_bytes, bytes, &drive->scratch_bytes))
        drive->scratch_bytes = SIZE_MAX;
    if (!lodging_check_limit(drive->device, drive->job, drive->scratch_bytes, drive->problem)) return NULL;
    Buffer *buffer = lodging_scratch(drive->device, bytes, drive->problem);
    drive->is_cramped = !buffer && buffers_ran_out(drive->problem);
    if (!buffer) return NULL;
    buffer->next = drive->scratch;
    drive->scratch = buffer;
    return buffer->memory;
}
