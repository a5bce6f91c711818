#include "device/launch/kernel_call.h"

#include "base/numbers.h"
#include "device/launch/routing.h"
#include "device/queue/status.h"
#include "trace/trace.h"

#include <string.h>

enum { MOST_VALUES_BYTES = 32 << 10, ARGUMENTS_PER_DATA = 3, DIMENSIONS = 3, STATUS_ARGUMENTS = 2 };

/* A kernel on more bytes than this is never part of a batch. */
enum { SHORT_KERNEL_BYTES = 4 << 20 };

/* Few enough that finding nothing to zero is quick. */
enum { MOST_ZEROING_ITEMS = 1 << 14 };

typedef struct ZeroingCall {
    const Kernel *kernel;
    NdRange ndrange;
    cl_uint slot;
    cl_mem memory;
    cl_ulong first, end;
} ZeroingCall;

/* The submit thread reads only this allocation and constants, since the job is in other cores' caches. */
typedef struct KernelCall {
    DeviceJob *job;
    const gears_gear *gear;
    Kernel *kernel; /* NULL if a host gear does the queueing */
    NdRange ndrange;
    size_t extent[3], part_items, use_count;
    cl_mem status;
    cl_ulong slots;
    bool clears_slot;
    size_t zeroing_count;
    ZeroingCall *zeroings;
    PrivateCopies *copies;         /* NULL if there is no reducer, as in every host gear */
    char *values;                  /* padded with zeros */
    gears_opencl_region regions[]; /* by use, with as many bytes as the kernel is told of */
} KernelCall;

/* ---- Queueing ---- */

typedef struct KernelArguments {
    const Kernel *kernel;
    cl_uint count, wanted;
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
    return arguments->count == arguments->wanted ||
           kernel_set_argument(arguments->kernel, arguments->count++, (gears_opencl_argument){value, size},
                               arguments->problem);
}

/* For the lists of kernels/arguments.h. Each argument is the local variable of its name. */
#define ADD(type, name) add(arguments, sizeof(cl_ulong), (const void *)&(name))
#define ADD_AND(type, name) ADD(type, name) &&
_Static_assert(sizeof(cl_mem) == sizeof(cl_ulong), "ADD takes both");

static bool add_data(KernelArguments *arguments, const KernelCall *call, size_t index) {
    const gears_opencl_region *region = &call->regions[index];
    const size_t size =
        call->gear->kernel->row_parameters >> index & 1 ? 1 : call->gear->data_parameters[index]->type.size;
    cl_mem gears_buffer = region->memory;
    const cl_ulong gears_offset = region->offset, gears_count = size ? region->bytes / size : 0;
    return GEARS_DATA_ARGUMENTS(ADD_AND, , ) true;
}

static bool add_all_data(KernelArguments *arguments, const KernelCall *call) {
    for (size_t i = 0; i < call->use_count; i++)
        if (!add_data(arguments, call, i)) return false;
    return true;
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

/* A kernel keeps its arguments, so launches that have no slots set the last two only once. */
static bool set_arguments(const KernelCall *call, cl_ulong gears_nx, Problem *problem) {
    Kernel *kernel = call->kernel;
    const cl_uint kept = kernel->has_no_status && !call->slots ? STATUS_ARGUMENTS : 0;
    KernelArguments *arguments = &(KernelArguments){kernel, 0, kernel->argument_count - kept, problem};
    const cl_ulong gears_ny = call->extent[1], gears_nz = call->extent[2], gears_slots = call->slots;
    cl_mem gears_status = call->slots ? call->status : NULL;
    const bool is_set =
        GEARS_ARGUMENTS(add_all_data(arguments, call) &&, add_values(arguments, call) &&, ADD_AND, ADD);
    kernel->has_no_status = is_set && !call->slots && !call->gear->kernel->entry;
    return is_set;
}

static bool enqueue_zeroing(const ZeroingCall *call, const KernelCall *next, cl_command_queue queue,
                            Problem *problem) {
    KernelArguments arguments = {call->kernel, 0, call->kernel->argument_count, problem};
    return add(&arguments, sizeof(cl_mem), (const void *)&next->status) &&
           add(&arguments, sizeof next->slots, &next->slots) &&
           add(&arguments, sizeof call->slot, &call->slot) &&
           add(&arguments, sizeof(cl_mem), (const void *)&call->memory) &&
           add(&arguments, sizeof call->first, &call->first) &&
           add(&arguments, sizeof call->end, &call->end) &&
           OPENCL_TRY(problem, EnqueueNDRangeKernel, queue, call->kernel->handle, 1, NULL,
                      call->ndrange.global, call->ndrange.local, 0, NULL, NULL);
}

static bool enqueue_preparation(const KernelCall *call, cl_command_queue queue, Problem *problem) {
    if (call->clears_slot && !status_enqueue_clear(call->status, own_slot(call->slots), queue, problem))
        return false;
    for (size_t i = 0; i < call->zeroing_count; i++)
        if (!enqueue_zeroing(&call->zeroings[i], call, queue, problem)) return false;
    return true;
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

static bool enqueue(const void *plan, size_t part, cl_command_queue queue, cl_event *event,
                    Problem *problem) {
    const KernelCall *call = plan;
    if (call->status && !part && !enqueue_preparation(call, queue, problem)) return false;
    if (call->kernel && !call->copies) return enqueue_kernel(call, part, queue, event, problem);
    if (call->kernel && !enqueue_reduction(call, queue, problem)) return false;
    return OPENCL_TRY(problem, EnqueueMarkerWithWaitList, queue, 0, NULL, event);
}

/* ---- Making the command ---- */

static gears_opencl_region touch_window(const Launch *launch, Command *command, size_t index) {
    const Window *window = launch->windows[index];
    const Range *range = &launch->job->uses[index].range;
    CommandAccess there = launch_access(launch, index);
    CommandAccess here = there;
    there.buffer = window->buffer;
    there.span.offset = window_offset(window, range->offset);
    command_touch_buffer(command, &launch->device->info, there);
    here.host = window->residency;
    if (window->buffer->is_borrowed) command_touch_host(command, here);
    return (gears_opencl_region){window->buffer->memory, there.span.offset, range->bytes};
}

static void place_uses(const Launch *launch, Command *command, gears_opencl_region *regions) {
    const DeviceUse *uses = launch->job->uses;
    DeviceBuffer *scratch = launch->copies.scratch;
    const DeviceReducer *reducer = launch->copies.reducers;
    for (size_t i = 0; i < launch->job->use_count; i++) {
        regions[i] = launch->windows[i] ? touch_window(launch, command, i) : (gears_opencl_region){0};
        if (scratch && use_is_reducer(&uses[i]))
            regions[i] =
                (gears_opencl_region){scratch->memory, reducer++->offset - uses[i].lead, uses[i].range.bytes};
        if (uses[i].pitch.row && launch->job->gear->kernel->entry) /* so that its last row counts */
            regions[i].bytes =
                round_up(regions[i].bytes, larger(launch->job->gear->data_parameters[i]->type.size, 1));
        if (launch->chosen && uses[i].whole_bytes) regions[i].bytes = uses[i].whole_bytes;
    }
    if (scratch)
        command_touch_buffer(command, &launch->device->info,
                             (CommandAccess){.buffer = scratch, .span = {0, scratch->bytes}, .writes = true});
}

static void place_status(const Launch *launch, KernelCall *call, ZeroingCall *zeroings) {
    const StatusPlan *plan = &launch->status;
    call->status = launch->device->status->buffer->memory;
    call->slots = plan->slots;
    call->clears_slot = plan->clears_slot;
    call->zeroings = zeroings;
    for (; call->zeroing_count < plan->zeroing_count; call->zeroing_count++) {
        const Zeroing *zeroing = &plan->zeroings[call->zeroing_count];
        const Window *window = launch->windows[zeroing->use];
        const size_t first = window_offset(window, zeroing->span.offset),
                     extent[] = {zeroing->span.bytes, 1, 1};
        *zeroings++ = (ZeroingCall){
            launch->zero,
            ndrange_choose(&launch->device->info, launch->zero->most_group, extent, MOST_ZEROING_ITEMS),
            zeroing->slot,
            window->buffer->memory,
            first,
            first + zeroing->span.bytes};
    }
}

/* The plan is the call and its regions, the values, and any private copies and zeroings. */
static Command *command_with_plan(const Launch *launch) {
    DeviceJob *job = launch->job;
    const size_t values_at = sizeof(KernelCall) + job->use_count * sizeof(gears_opencl_region);
    const size_t padded = launch->chosen ? round_up(job->gear->values_size, DEVICE_VALUES_PADDING) : 0;
    const size_t copies_bytes = launch->copies.scratch ? sizeof(PrivateCopies) : 0;
    const size_t zeroings_at = values_at + padded + copies_bytes;
    Command *command = command_create(COMMAND_KERNEL, 2 * job->use_count + 1,
                                      zeroings_at + launch->status.zeroing_count * sizeof(ZeroingCall));
    KernelCall *call = command->plan;
    *call = (KernelCall){.job = job,
                         .gear = job->gear,
                         .kernel = launch->chosen,
                         .ndrange = launch->ndrange,
                         .extent = {job->extent[0], job->extent[1], job->extent[2]},
                         .part_items = launch->part_items,
                         .values = (char *)call + values_at,
                         .use_count = job->use_count};
    place_uses(launch, command, call->regions);
    if (padded) {
        memset(call->values + padded - DEVICE_VALUES_PADDING, 0, DEVICE_VALUES_PADDING);
        memcpy(call->values, job->values, job->gear->values_size);
    }
    if (copies_bytes) call->copies = memcpy(call->values + padded, &launch->copies, copies_bytes);
    if (!status_plan_is_empty(&launch->status))
        place_status(launch, call, (ZeroingCall *)((char *)call + zeroings_at));
    return command;
}

Command *kernel_call_command(const Launch *launch) {
    Command *command = command_with_plan(launch);
    command->enqueue = enqueue;
    command->parts = launch_part_count(launch);
    command->cost = routing_cost(launch->job);
    command->is_timed = launch->job->is_timed || trace_is_on();
    command->is_compound = launch->copies.scratch || !launch->chosen;
    command->is_short = command->cost <= SHORT_KERNEL_BYTES && launch->job->references == 1;
    return command;
}

const gears_opencl_region *kernel_call_regions(const Command *command) {
    return ((const KernelCall *)command->plan)->regions;
}
