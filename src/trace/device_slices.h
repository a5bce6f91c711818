/* The device's lanes. A launch lets later gears go on before its time is known, so histories hold a ticket
 * for it until it is over. */
#ifndef GEARS_TRACE_DEVICE_SLICES_H
#define GEARS_TRACE_DEVICE_SLICES_H

#include "trace/sources.h"

/* The last command of a ticket's launch, or none if no kernel of it has ended. */
Source launches_find(Source ticket);

/* For a new file, or after a fork. */
void device_slices_reset(void);

#endif
