/* Detects whether the process runs under AddressSanitizer, ThreadSanitizer or Valgrind. */
#ifndef GEARS_TOOLS_H
#define GEARS_TOOLS_H

#include <stdbool.h>

/* Says so if ThreadSanitizer cannot see into this library, and so would report races that are none. */
void tools_warn_of_wrong_library(void);

/* AddressSanitizer or Valgrind, which see only what malloc gives. */
bool tools_watch_the_heap(void);

#endif
