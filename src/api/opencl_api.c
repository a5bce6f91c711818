/* The calls of gears_opencl.h. They act on the __gpu(host) gear that this thread is running. */
#include "include/gears_opencl.h"

#include "base/numbers.h"
#include "device/driving.h"
#include "device/fleet.h"
#include "scheduler/runtime.h"

/* NULL if the gear has failed, or if there is none, which is then reported. */
static Drive *enter(const char *call) {
    Drive *drive = driving_current();
    if (drive) return drive->status ? NULL : drive;
    runtime_report(thread_current(),
                   failure_new(GEARS_MISUSE, NULL, "%s is only for the body of a __gpu(host) gear", call),
                   NOTICE_UNSEEN);
    return NULL;
}

static int current_status(void) {
    const Drive *drive = driving_current();
    return drive ? drive->status : GEARS_MISUSE;
}

/* Gives `has_succeeded`. */
static bool settle(Drive *drive, const char *call, bool has_succeeded) {
    if (has_succeeded) return true;
    drive->status = drive->problem->code == CL_SUCCESS ? GEARS_MISUSE : GEARS_DEVICE_ERROR;
    return problem_prepend(drive->problem, "%s: ", call);
}

static uintptr_t address_of(const DeviceUse *use) {
    return (uintptr_t)data_memory(use->range.data) + use->range.offset;
}

/* Of the parameters that hold the address, the longest one that starts nearest to it. */
static gears_opencl_region region_at(const Drive *drive, uintptr_t address) {
    gears_opencl_region best = {0};
    size_t nearest = SIZE_MAX;
    for (size_t i = 0; i < drive->job->use_count; i++) {
        const gears_opencl_region *whole = &drive->regions[i];
        if (!whole->bytes) continue;
        size_t inset = address - address_of(&drive->job->uses[i]);
        if (inset >= whole->bytes || inset > nearest ||
            (inset == nearest && whole->bytes - inset < best.bytes))
            continue;
        nearest = inset;
        best = (gears_opencl_region){whole->memory, whole->offset + inset, whole->bytes - inset};
    }
    return best;
}

static bool has_empty_parameter(const Drive *drive) {
    for (size_t i = 0; i < drive->job->use_count; i++)
        if (!drive->regions[i].bytes) return true;
    return false;
}

gears_opencl_region gears_opencl_buffer(const void *parameter) {
    Drive *drive = enter(__func__);
    if (!drive) return (gears_opencl_region){0};
    gears_opencl_region region = region_at(drive, (uintptr_t)parameter);
    if (!region.bytes && !has_empty_parameter(drive))
        settle(drive, __func__,
               problem_set(drive->problem, "the pointer is not one of the gear's data parameters"));
    return region;
}

gears_opencl_region gears_opencl_scratch(size_t bytes) {
    Drive *drive = enter(__func__);
    if (!drive || !bytes) return (gears_opencl_region){0};
    cl_mem memory = driving_scratch(drive, bytes);
    return settle(drive, __func__, memory != NULL) ? (gears_opencl_region){memory, 0, bytes}
                                                   : (gears_opencl_region){0};
}

/* These two still answer after a failure, so that a body need not test them. */
struct _cl_command_queue *gears_opencl_queue(void) {
    const Drive *drive = driving_current() ? driving_current() : enter(__func__);
    return drive ? driving_queue(drive) : NULL;
}

const gears_opencl_facts *gears_opencl_device(void) {
    static const gears_opencl_facts none = {.name = "", .vendor = "", .extensions = ""};
    const Drive *drive = driving_current() ? driving_current() : enter(__func__);
    return drive ? &drive->facts : &none;
}

static const Kernel *find(Drive *drive, const gears_opencl_kernel *kernel) {
    if (!kernel || !kernel->source || !kernel->name) {
        problem_set(drive->problem, "the kernel needs a source and a name");
        return NULL;
    }
    const Recipe recipe = {kernel->source, kernel->options ? kernel->options : "", kernel->name};
    return programs_get(drive->device, &recipe, drive->problem);
}

size_t gears_opencl_largest_group(const gears_opencl_kernel *kernel) {
    Drive *drive = enter(__func__);
    if (!drive) return 0;
    const Kernel *found = find(drive, kernel);
    if (found) return smaller(found->most_group, drive->device->info.most_local[0]);
    settle(drive, __func__, programs_refused(drive->problem));
    return 0;
}

static bool set_arguments(const Kernel *kernel, const gears_opencl_argument *arguments, size_t count,
                          Problem *problem) {
    if (count != kernel->argument_count)
        return problem_set(problem, "it takes %u arguments, not %zu", kernel->argument_count, count);
    for (cl_uint i = 0; i < count; i++)
        if (!OPENCL_TRY(problem, SetKernelArg, kernel->handle, i, arguments[i].bytes, arguments[i].value))
            return problem_prepend(problem, "argument %u: ", i);
    return true;
}

static bool enqueue(const Drive *drive, const Kernel *kernel, size_t groups, size_t group_size) {
    size_t items;
    if (!group_size || __builtin_mul_overflow(groups, group_size, &items))
        return problem_set(drive->problem, "there cannot be %zu work-groups of %zu", groups, group_size);
    Shape shape;
    return !items || (shape_in_groups(&shape, &drive->device->info, kernel->most_group,
                                      (size_t[3]){items, 1, 1}, (size_t[3]){group_size}, drive->problem) &&
                      OPENCL_TRY(drive->problem, EnqueueNDRangeKernel, driving_queue(drive), kernel->handle,
                                 1, NULL, shape.global, shape.local, 0, NULL, NULL));
}

int gears_opencl_launch(const gears_opencl_kernel *kernel, size_t groups, size_t group_size,
                        const gears_opencl_argument *arguments, size_t argument_count) {
    Drive *drive = enter(__func__);
    if (!drive) return current_status();
    const Kernel *found = find(drive, kernel);
    if (found && set_arguments(found, arguments, argument_count, drive->problem) &&
        enqueue(drive, found, groups, group_size))
        return GEARS_OK;
    if (kernel && kernel->name) problem_prepend(drive->problem, "%s: ", kernel->name);
    settle(drive, __func__, false);
    return drive->status;
}

/* Drivers fill slowly with a short pattern. */
static size_t widest_pattern(gears_opencl_region region, size_t most) {
    size_t bits = region.offset | region.bytes | most;
    return bits & -bits;
}

int gears_opencl_clear(gears_opencl_region region) {
    static const uint32_t zero;
    Drive *drive = enter(__func__);
    if (drive && region.bytes)
        settle(drive, __func__,
               OPENCL_TRY(drive->problem, EnqueueFillBuffer, driving_queue(drive), region.memory, &zero,
                          widest_pattern(region, sizeof zero), region.offset, region.bytes, 0, NULL, NULL));
    return current_status();
}

static bool copy(const Drive *drive, gears_opencl_region to, gears_opencl_region from) {
    if (to.bytes < from.bytes)
        return problem_set(drive->problem, "%zu bytes do not fit in %zu", from.bytes, to.bytes);
    if (!from.bytes || (to.memory == from.memory && to.offset == from.offset)) return true;
    return OPENCL_TRY(drive->problem, EnqueueCopyBuffer, driving_queue(drive), from.memory, to.memory,
                      from.offset, to.offset, from.bytes, 0, NULL, NULL);
}

int gears_opencl_copy(gears_opencl_region to, gears_opencl_region from) {
    Drive *drive = enter(__func__);
    if (drive) settle(drive, __func__, copy(drive, to, from));
    return current_status();
}
