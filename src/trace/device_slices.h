/* The slices of kernels and transfers, on the device's lanes. */
#ifndef GEARS_TRACE_DEVICE_SLICES_H
#define GEARS_TRACE_DEVICE_SLICES_H

/* For a new file, or after a fork. */
void device_slices_reset(void);

#endif
