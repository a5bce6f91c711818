/* A device's status buffer, in which kernels say that they have failed; kernels/arguments.h gives its layout.
 * Only the device thread may call. */
#ifndef GEARS_DEVICE_STATUS_H
#define GEARS_DEVICE_STATUS_H

#include "device/queue/streams.h"
#include "kernels/arguments.h"

typedef struct StatusSlot {
    cl_uint word, record_count;
} StatusSlot;

typedef struct StatusBuffer {
    DeviceBuffer *buffer;
    BufferPool pool;                    /* its own, so that it does not count against the device's limit */
    StatusSlot slots[GEARS_SLOT_COUNT]; /* as last read. One that is not zero is cleared at its next use. */
    cl_ulong records[GEARS_SLOT_WORDS]; /* of the slot whose records were last read */
} StatusBuffer;

/* A command that brings some of the buffer to the host. */
typedef struct StatusRead {
    const Stream *stream; /* NULL if it has not been submitted */
    uint64_t number;
} StatusRead;

/* Makes the device's buffer, unless it has one. */
bool status_prepare(Device *device, Problem *problem);
void status_free(Device *device);

/* On the kernel stream these follow all that is there. On the status stream, the slots' kernels must have
 * finished. A failure breaks the devices. */
StatusRead status_read_slots(Device *device, StreamRole role, unsigned first, unsigned count);
StatusRead status_read_records(Device *device, StreamRole role, unsigned slot);

static inline bool status_has_arrived(StatusRead read) {
    return read.stream && stream_has_passed(read.stream, read.number);
}

/* Of the records that were last read, each of so many words, the one with the lowest index. */
const cl_ulong *status_first_record(const StatusBuffer *status, unsigned slot, size_t record_words);

/* Also for the submit thread. */
bool status_enqueue_clear(cl_mem memory, unsigned slot, cl_command_queue queue, Problem *problem);

#endif
