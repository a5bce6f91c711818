#include "device/launch/kernel_call.h"

#include "base/numbers.h"

enum { MOST_VALUES_BYTES = 32 << 10, ARGUMENTS_PER_DATA = 3, DIMENSIONS = 3 };

typedef struct KernelArguments {
    cl_kernel kernel;
    cl_uint count;
    Problem *problem;
} KernelArguments;

bool kernel_call_check(const gears_gear *gear, const Kernel *kernel, Problem *problem) {
    if (!gear->kernel->entry) return true;
    unsigned values = gear->parameter_count - gear->data_count;
    unsigned given = ARGUMENTS_PER_DATA * gear->data_count + values + DIMENSIONS;
    return given == kernel->argument_count ||
           problem_set(problem,
                       "the kernel %s takes %u arguments, and the gear gives %u: a buffer, an offset and a "
                       "count for each data gear, then each value, then nx, ny and nz",
                       gear->kernel->entry, kernel->argument_count, given);
}

static bool add(KernelArguments *arguments, size_t size, const void *value) {
    return OPENCL_TRY(arguments->problem, SetKernelArg, arguments->kernel, arguments->count++, size, value) ||
           problem_prepend(arguments->problem, "argument %u: ", arguments->count - 1);
}

static bool add_size(KernelArguments *arguments, cl_ulong size) { return add(arguments, sizeof size, &size); }

static bool add_data(KernelArguments *arguments, const KernelCall *call, size_t index) {
    const gears_opencl_region *region = &call->regions[index];
    size_t size = call->gear->data_parameters[index]->type.size;
    return add(arguments, sizeof(cl_mem), (const void *)&region->memory) &&
           add_size(arguments, region->offset) && add_size(arguments, size ? region->bytes / size : 0);
}

static bool add_each_value(KernelArguments *arguments, const KernelCall *call) {
    const gears_parameter *end = call->gear->parameters + call->gear->parameter_count;
    for (const gears_parameter *each = call->gear->parameters; each < end; each++)
        if (each->mode == GEARS_VALUE && !add(arguments, each->type.size, call->values + each->offset))
            return problem_prepend(arguments->problem, "the value %s, of %zu bytes, is ", each->name,
                                   each->type.size);
    return true;
}

static bool add_values(KernelArguments *arguments, const KernelCall *call) {
    if (call->gear->kernel->entry) return add_each_value(arguments, call);
    size_t size = call->gear->values_size;
    if (size == 0) return true;
    if (size > MOST_VALUES_BYTES)
        return problem_set(arguments->problem, "its values take %zu bytes, and a kernel's at most %d", size,
                           MOST_VALUES_BYTES);
    return add(arguments, round_up(size, DEVICE_VALUES_PADDING), call->values);
}

static bool set_arguments(const KernelCall *call, size_t nx, Problem *problem) {
    KernelArguments arguments = {.kernel = call->kernel->handle, .problem = problem};
    for (size_t i = 0; i < call->use_count; i++)
        if (!add_data(&arguments, call, i)) return false;
    return add_values(&arguments, call) && add_size(&arguments, nx) &&
           add_size(&arguments, call->extent[1]) && add_size(&arguments, call->extent[2]);
}

static bool enqueue_kernel(const KernelCall *call, size_t part, cl_command_queue queue, cl_event *event,
                           Problem *problem) {
    const NdRange *ndrange = &call->ndrange;
    const size_t origin[DIMENSIONS] = {part * call->part_items};
    /* A slice gets its own end as nx, or its work-items would stride into the next slice. */
    size_t nx = call->extent[0];
    if (call->part_items && nx - origin[0] > call->part_items) nx = origin[0] + call->part_items;
    return set_arguments(call, nx, problem) &&
           OPENCL_TRY(problem, EnqueueNDRangeKernel, queue, call->kernel->handle, ndrange->dimensions,
                      part ? origin : NULL, ndrange->global, ndrange->local, 0, NULL, event);
}

static bool enqueue_reduction(const KernelCall *call, cl_command_queue queue, Problem *problem) {
    if (!private_copies_fill(call->copies, queue, problem) || !enqueue_kernel(call, 0, queue, NULL, problem))
        return false;
    call->job->has_changed_data = true;
    return private_copies_fold(call->copies, queue, problem);
}

bool kernel_call_enqueue(const void *plan, size_t part, cl_command_queue queue, cl_event *event,
                         Problem *problem) {
    const KernelCall *call = plan;
    if (call->kernel && !call->copies) return enqueue_kernel(call, part, queue, event, problem);
    if (call->kernel && !enqueue_reduction(call, queue, problem)) return false;
    return !event || OPENCL_TRY(problem, EnqueueMarkerWithWaitList, queue, 0, NULL, event);
}
