/* Chooses the radix sort kernels (kernels/sort_*.cl) and their tile size, for one device and input. */
#ifndef GEARS_DEVICE_SORT_PLAN_H
#define GEARS_DEVICE_SORT_PLAN_H

#include "gears/device/method.h"
#include "gears/device/program.h"

/* How the bits of a key are read, in the order of the kernels' own list. */
typedef enum KeyOrder { ORDER_UNSIGNED, ORDER_SIGNED, ORDER_FLOATING } KeyOrder;

typedef struct SortInput {
    size_t count, key_size, value_size;
    KeyOrder order;
} SortInput;

typedef struct SortPlan {
    Method method;
    KernelProgram program;
    size_t tile, digits;
    unsigned passes;    /* even, so the keys end where they began */
    size_t status_size; /* for METHOD_CHAINED */
} SortPlan;

/* Its method is `method`, or a simpler one if the device cannot run that. */
SortPlan sort_plan_for(Method method, const SortInput *input);

#endif
