/* Makes the failure that the CPU would have made, from the record that a kernel has left. */
#ifndef GEARS_KERNEL_FAILURE_H
#define GEARS_KERNEL_FAILURE_H

#include "context/deps/call.h"

/* kernels/arguments.h describes the record. */
Failure *kernel_failure(const Call *call, const uint64_t *record);

#endif
