#include "device/queue/status.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "device/queue/devices.h"
#include "device/queue/transfers.h"

enum { STATUS_BYTES = GEARS_RECORDS_OF(GEARS_SLOT_COUNT) * sizeof(cl_ulong) };

static bool enqueue_zeros(cl_mem memory, Span span, cl_command_queue queue, Problem *problem) {
    static const StatusSlot zero;
    return OPENCL_TRY(problem, EnqueueFillBuffer, queue, memory, &zero, sizeof zero, span.offset, span.bytes,
                      0, NULL, NULL);
}

bool status_enqueue_clear(cl_mem memory, unsigned slot, cl_command_queue queue, Problem *problem) {
    return enqueue_zeros(memory, (Span){slot * sizeof(StatusSlot), sizeof(StatusSlot)}, queue, problem);
}

bool status_prepare(Device *device, Problem *problem) {
    if (device->status) return true;
    StatusBuffer *status = device->status = memory_new(sizeof *status);
    status->buffer = buffers_create(&status->pool, &device->cl, STATUS_BYTES, NULL, problem);
    if (status->buffer &&
        enqueue_zeros(status->buffer->memory, (Span){0, STATUS_BYTES}, device->cl.blocking_queue, problem) &&
        OPENCL_TRY(problem, Finish, device->cl.blocking_queue))
        return true;
    status_free(device);
    return false;
}

void status_free(Device *device) {
    StatusBuffer *status = device->status;
    if (!status) return;
    if (status->buffer) buffers_recycle(&status->pool, status->buffer);
    buffers_shrink(&status->pool, 0);
    memory_free(status);
    device->status = NULL;
}

static StatusRead read_span(Device *device, StreamRole role, Span span, void *host) {
    const StatusRead read = {&device->streams[role], streams_next_number()};
    const Move move = {
        .buffer = device->status->buffer, .offset = span.offset, .bytes = span.bytes, .host = host};
    Problem problem;
    if (!transfers_read_status(device, role, move, &problem)) devices_break(&problem);
    return read;
}

StatusRead status_read_slots(Device *device, StreamRole role, unsigned first, unsigned count) {
    return read_span(device, role, (Span){first * sizeof(StatusSlot), count * sizeof(StatusSlot)},
                     &device->status->slots[first]);
}

StatusRead status_read_records(Device *device, StreamRole role, unsigned slot) {
    StatusBuffer *status = device->status;
    return read_span(device, role, (Span){GEARS_RECORDS_OF(slot) * sizeof(cl_ulong), sizeof status->records},
                     status->records);
}

const cl_ulong *status_first_record(const StatusBuffer *status, unsigned slot, size_t record_words) {
    const size_t count = smaller(status->slots[slot].record_count, GEARS_SLOT_WORDS / record_words);
    const cl_ulong *first = status->records;
    for (size_t i = 1; i < count; i++)
        if (status->records[i * record_words] < *first) first = &status->records[i * record_words];
    return first;
}
