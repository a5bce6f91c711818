#include "device/launch/launch_command.h"

#include "base/numbers.h"
#include "device/launch/routing.h"
#include "trace/trace.h"

#include <string.h>

/* A kernel on more bytes than this always gets an event. */
enum { SHORT_KERNEL_BYTES = 4 << 20 };

static gears_opencl_region region_of(const Launch *launch, size_t index) {
    const DeviceUse *use = &launch->job->uses[index];
    const Window *window = launch->windows[index];
    if (window)
        return (gears_opencl_region){window->buffer->memory, window_offset(window, use->range.offset),
                                     use->range.bytes};
    if (!use_is_reducer(use) || !launch->copies.scratch) return (gears_opencl_region){0};
    return (gears_opencl_region){launch->copies.scratch->memory, launch->copies.offsets[index],
                                 use->range.bytes};
}

static void touch(const Launch *launch, Command *command, size_t index) {
    const Window *window = launch->windows[index];
    CommandAccess there = launch_access(launch, index);
    CommandAccess here = there;
    there.buffer = window->buffer;
    there.span.offset = window_offset(window, there.span.offset);
    command_touch_buffer(command, &launch->device->info, there);
    here.host = window->residency;
    if (window->buffer->is_borrowed) command_touch_host(command, here);
}

static size_t padded_values_bytes(const Launch *launch) {
    return launch->chosen ? round_up(launch->job->gear->values_size, DEVICE_VALUES_PADDING) : 0;
}

/* The call and its regions, the values, and any private copies. */
static size_t plan_bytes(const Launch *launch) {
    return sizeof(KernelCall) + launch->job->use_count * sizeof(gears_opencl_region) +
           padded_values_bytes(launch) + (launch->copies.scratch ? sizeof(PrivateCopies) : 0);
}

/* Gives their end. */
static char *copy_values(const Launch *launch, char *to) {
    const size_t padded = padded_values_bytes(launch);
    if (!padded) return to;
    memset(to + padded - DEVICE_VALUES_PADDING, 0, DEVICE_VALUES_PADDING);
    memcpy(to, launch->job->values, launch->job->gear->values_size);
    return to + padded;
}

static void describe_call(const Launch *launch, Command *command) {
    DeviceJob *job = launch->job;
    KernelCall *call = command->plan;
    char *values = (char *)(call->regions + job->use_count);
    *call = (KernelCall){.job = job,
                         .gear = job->gear,
                         .kernel = launch->chosen,
                         .ndrange = launch->ndrange,
                         .extent = {job->extent[0], job->extent[1], job->extent[2]},
                         .part_items = launch->part_items,
                         .values = values,
                         .use_count = job->use_count};
    for (size_t i = 0; i < job->use_count; i++) {
        call->regions[i] = region_of(launch, i);
        if (launch->chosen && job->uses[i].whole_bytes) call->regions[i].bytes = job->uses[i].whole_bytes;
    }
    PrivateCopies *copies = (PrivateCopies *)copy_values(launch, values);
    DeviceBuffer *scratch = launch->copies.scratch;
    if (!scratch) return;
    *copies = launch->copies;
    call->copies = copies;
    command_touch_buffer(command, &launch->device->info,
                         (CommandAccess){.buffer = scratch, .span = {0, scratch->bytes}, .writes = true});
}

Command *launch_make_command(const Launch *launch) {
    const DeviceJob *job = launch->job;
    Command *command = command_create(COMMAND_KERNEL, 2 * job->use_count + 1, plan_bytes(launch));
    command->enqueue = kernel_call_enqueue;
    command->parts = launch_part_count(launch);
    command->cost = routing_cost(job);
    command->is_timed = job->is_timed || trace_is_on();
    command->is_compound = launch->copies.scratch || !launch->chosen;
    if (launch->prefetched)
        command->event_policy = EVENT_SKIPPED_IN_ROUND_TRIP;
    else if (command->cost <= SHORT_KERNEL_BYTES && launch->job->references == 1)
        command->event_policy = EVENT_SKIPPED_IN_BATCH;
    describe_call(launch, command);
    for (size_t i = 0; i < job->use_count; i++)
        if (launch->windows[i]) touch(launch, command, i);
    return command;
}
