/* The reducers of one launch. Each work-item has a private copy of each, in one scratch buffer, which the
 * kernels of kernels/reduce.cl fill and fold. Only the device thread may call. */
#ifndef GEARS_DEVICE_PRIVATE_COPIES_H
#define GEARS_DEVICE_PRIVATE_COPIES_H

#include "device/queue/devices.h"

typedef struct DeviceReducer {
    const DeviceUse *use;
    const Kernel *spread; /* for a struct, whose copies start as the host has it; otherwise NULL */
    size_t offset;
} DeviceReducer;

/* The numbers in a reducer's elements that one operation folds into. */
typedef struct DeviceMember {
    const Kernel *fill, *fold;
    size_t reducer, element_size;
    gears_fold_member numbers;
    union {
        uint64_t integer;
        double real;
        float single;
        char bytes[sizeof(uint64_t)];
    } identity;
} DeviceMember;

enum { MOST_DEVICE_MEMBERS = GEARS_MOST_DATA_PARAMETERS };

typedef struct PrivateCopies {
    Device *device;
    size_t bytes_per_item; /* of all the reducers; 0 if there are none */
    size_t items, count;
    DeviceBuffer *scratch;
    size_t member_count;
    DeviceMember members[MOST_DEVICE_MEMBERS];
    DeviceReducer reducers[GEARS_MOST_DATA_PARAMETERS];
} PrivateCopies;

/* Builds the kernels if need be. */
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

#define FOR_EACH_REDUCER(each, copies)                                                                       \
    for (const DeviceReducer *(each) = (copies)->reducers; (each) < (copies)->reducers + (copies)->count;    \
         (each)++)

#endif
