/* The calls of gears_opencl.h. They act on the __gpu(host) gear that this thread is running. */
#include "include/gears_opencl.h"

#include "base/numbers.h"
#include "device/cl/ndrange.h"
#include "device/launch/host_gear.h"
#include "scheduler/control/report.h"
#include "scheduler/state/thread.h"

/* NULL if the gear has failed, or if there is none, which is then reported. */
static HostGear *enter(const char *call) {
    HostGear *host_gear = host_gear_current();
    if (host_gear) return host_gear->status ? NULL : host_gear;
    runtime_report(thread_current(),
                   failure_new(GEARS_MISUSE, NULL, "%s is only for the body of a __gpu(host) gear", call),
                   NOTICE_UNSEEN);
    return NULL;
}

static int current_status(void) {
    const HostGear *host_gear = host_gear_current();
    return host_gear ? host_gear->status : GEARS_MISUSE;
}

/* Gives `has_succeeded`. */
static bool settle(HostGear *host_gear, const char *call, bool has_succeeded) {
    if (has_succeeded) return true;
    host_gear->status = host_gear->problem->code == CL_SUCCESS ? GEARS_MISUSE : GEARS_DEVICE_ERROR;
    return problem_prepend(host_gear->problem, "%s: ", call);
}

static uintptr_t address_of(const DeviceUse *use) {
    return (uintptr_t)data_memory(use->range.data) + use->range.offset;
}

/* Of the parameters that hold the address, the longest one that starts nearest to it. */
static gears_opencl_region region_at(const HostGear *host_gear, uintptr_t address) {
    gears_opencl_region best = {0};
    size_t nearest = SIZE_MAX;
    for (size_t i = 0; i < host_gear->job->use_count; i++) {
        const gears_opencl_region *whole = &host_gear->regions[i];
        if (!whole->bytes) continue;
        size_t inset = address - address_of(&host_gear->job->uses[i]);
        if (inset >= whole->bytes || inset > nearest ||
            (inset == nearest && whole->bytes - inset < best.bytes))
            continue;
        nearest = inset;
        best = (gears_opencl_region){whole->memory, whole->offset + inset, whole->bytes - inset};
    }
    return best;
}

static bool has_empty_parameter(const HostGear *host_gear) {
    for (size_t i = 0; i < host_gear->job->use_count; i++)
        if (!host_gear->regions[i].bytes) return true;
    return false;
}

gears_opencl_region gears_opencl_buffer(const void *parameter) {
    HostGear *host_gear = enter(__func__);
    if (!host_gear) return (gears_opencl_region){0};
    gears_opencl_region region = region_at(host_gear, (uintptr_t)parameter);
    if (!region.bytes && !has_empty_parameter(host_gear))
        settle(host_gear, __func__,
               problem_set(host_gear->problem, "the pointer is not one of the gear's data parameters"));
    return region;
}

gears_opencl_region gears_opencl_scratch(size_t bytes) {
    HostGear *host_gear = enter(__func__);
    if (!host_gear || !bytes) return (gears_opencl_region){0};
    cl_mem memory = host_gear_scratch(host_gear, bytes);
    return settle(host_gear, __func__, memory != NULL) ? (gears_opencl_region){memory, 0, bytes}
                                                       : (gears_opencl_region){0};
}

/* These two still answer after a failure, so that a body need not test them. */
struct _cl_command_queue *gears_opencl_queue(void) {
    const HostGear *host_gear = host_gear_current() ? host_gear_current() : enter(__func__);
    return host_gear ? host_gear_queue(host_gear) : NULL;
}

const gears_opencl_facts *gears_opencl_device(void) {
    static const gears_opencl_facts none = {.name = "", .vendor = "", .extensions = ""};
    const HostGear *host_gear = host_gear_current() ? host_gear_current() : enter(__func__);
    return host_gear ? &host_gear->facts : &none;
}

static const Kernel *find(HostGear *host_gear, const gears_opencl_kernel *kernel) {
    if (kernel && kernel->source && kernel->name)
        return programs_get(&host_gear->device->cl, *kernel, host_gear->problem);
    problem_set(host_gear->problem, "the kernel needs a source and a name");
    return NULL;
}

size_t gears_opencl_largest_group(const gears_opencl_kernel *kernel) {
    HostGear *host_gear = enter(__func__);
    if (!host_gear) return 0;
    const Kernel *found = find(host_gear, kernel);
    if (found) return smaller(found->most_group, host_gear->device->info.most_local[0]);
    settle(host_gear, __func__, programs_refused(host_gear->problem));
    return 0;
}

static bool set_arguments(const Kernel *kernel, const gears_opencl_argument *arguments, size_t count,
                          Problem *problem) {
    if (count != kernel->argument_count)
        return problem_set(problem, "it takes %u arguments, not %zu", kernel->argument_count, count);
    for (cl_uint i = 0; i < count; i++)
        if (!kernel_set_argument(kernel, i, arguments[i], problem)) return false;
    return true;
}

static bool enqueue(const HostGear *host_gear, const Kernel *kernel, size_t groups, size_t group_size) {
    size_t items;
    if (!group_size || __builtin_mul_overflow(groups, group_size, &items))
        return problem_set(host_gear->problem, "there cannot be %zu work-groups of %zu", groups, group_size);
    NdRange ndrange;
    return !items ||
           (ndrange_in_groups(&ndrange, &host_gear->device->info, kernel->most_group,
                              (size_t[3]){items, 1, 1}, (size_t[3]){group_size}, host_gear->problem) &&
            OPENCL_TRY(host_gear->problem, EnqueueNDRangeKernel, host_gear_queue(host_gear), kernel->handle,
                       1, NULL, ndrange.global, ndrange.local, 0, NULL, NULL));
}

int gears_opencl_launch(const gears_opencl_kernel *kernel, size_t groups, size_t group_size,
                        const gears_opencl_argument *arguments, size_t argument_count) {
    HostGear *host_gear = enter(__func__);
    if (!host_gear) return current_status();
    const Kernel *found = find(host_gear, kernel);
    if (found && set_arguments(found, arguments, argument_count, host_gear->problem) &&
        enqueue(host_gear, found, groups, group_size))
        return GEARS_OK;
    if (kernel && kernel->name) problem_prepend(host_gear->problem, "%s: ", kernel->name);
    settle(host_gear, __func__, false);
    return host_gear->status;
}

/* Drivers fill slowly with a short pattern. */
static size_t widest_pattern(gears_opencl_region region, size_t most) {
    size_t bits = region.offset | region.bytes | most;
    return bits & -bits;
}

int gears_opencl_clear(gears_opencl_region region) {
    static const uint32_t zero;
    HostGear *host_gear = enter(__func__);
    if (host_gear && region.bytes)
        settle(host_gear, __func__,
               OPENCL_TRY(host_gear->problem, EnqueueFillBuffer, host_gear_queue(host_gear), region.memory,
                          &zero, widest_pattern(region, sizeof zero), region.offset, region.bytes, 0, NULL,
                          NULL));
    return current_status();
}

static bool copy(const HostGear *host_gear, gears_opencl_region to, gears_opencl_region from) {
    if (to.bytes < from.bytes)
        return problem_set(host_gear->problem, "%zu bytes do not fit in %zu", from.bytes, to.bytes);
    if (!from.bytes || (to.memory == from.memory && to.offset == from.offset)) return true;
    return OPENCL_TRY(host_gear->problem, EnqueueCopyBuffer, host_gear_queue(host_gear), from.memory,
                      to.memory, from.offset, to.offset, from.bytes, 0, NULL, NULL);
}

int gears_opencl_copy(gears_opencl_region to, gears_opencl_region from) {
    HostGear *host_gear = enter(__func__);
    if (host_gear) settle(host_gear, __func__, copy(host_gear, to, from));
    return current_status();
}
