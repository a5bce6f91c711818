/* Chooses the family of kernels that the sort, scan and reduce use on a device. */
#ifndef GEARS_DEVICE_METHOD_H
#define GEARS_DEVICE_METHOD_H

#include <stdbool.h>

typedef enum Method {
    METHOD_SERIAL,  /* each works alone through a long span; for CPUs, and whatever can run nothing else */
    METHOD_GROUPS,  /* each work-group takes a span, a tile at a time */
    METHOD_CHAINED, /* each work-group takes one tile, with decoupled look-back */
    METHOD_INVALID
} Method;

/* What GEARS_DEVICE_METHOD asks for, or else the best for the gear's device. METHOD_INVALID has failed the
 * gear. */
Method device_method(void);

/* A forced METHOD_CHAINED does not give way to another when its kernels cannot run. */
bool device_method_is_forced(void);

/* Whether the device takes the inline PTX of the kernels, and lets a started work-group wait for another. */
bool device_takes_ptx(void);

#endif
