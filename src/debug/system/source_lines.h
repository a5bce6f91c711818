/* Where a fault happened, in the program's own lines. It needs -g, and addr2line on the PATH. */
#ifndef GEARS_SOURCE_LINES_H
#define GEARS_SOURCE_LINES_H

#include "base/text.h"

#include <stdbool.h>

/* Loads the unwinder, which a signal's handler must not. */
void source_lines_prepare(void);

/* In the fault's handler: adds a line for each call from the faulting one out to the gear's body. */
void source_lines_of_fault(Text *message);

#endif
