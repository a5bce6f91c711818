/* The reducers of one launch. Each work-item has a private copy of each, in one scratch buffer.
 * Only the device thread may call. */
#ifndef GEARS_DEVICE_PRIVATE_COPIES_H
#define GEARS_DEVICE_PRIVATE_COPIES_H

#include "device/launch/reduce_kernels.h"
#include "device/queue/commands.h"

typedef struct PrivateCopies {
    Device *device;
    const DeviceJob *job;
    size_t bytes_per_item; /* of all the reducers; 0 if there are none */
    size_t items;
    DeviceBuffer *scratch;
    /* By use, and set only for reducers. */
    ReduceKernels kernels[GEARS_MOST_DATA_PARAMETERS];
    size_t offsets[GEARS_MOST_DATA_PARAMETERS];
} PrivateCopies;

bool private_copies_plan(Device *device, PrivateCopies *copies, const DeviceJob *job, Problem *problem);

/* The most work-items that the launch should have, once its windows are found. */
size_t private_copies_most_items(const PrivateCopies *copies);

/* Takes the scratch buffer, which the caller recycles. */
bool private_copies_lay_out(PrivateCopies *copies, size_t items, Problem *problem);

/* These queue what goes before the gear's kernel, and what goes after it. */
bool private_copies_fill(const PrivateCopies *copies, cl_command_queue queue, Problem *problem);
bool private_copies_fold(const PrivateCopies *copies, cl_command_queue queue, Problem *problem);

/* Makes the commands that bring the results to the host. */
bool private_copies_download(const PrivateCopies *copies, DeviceJob *job, Problem *problem);

/* For a launch with no indices: every result is the identity. */
void private_copies_fold_none(const PrivateCopies *copies);

#endif
