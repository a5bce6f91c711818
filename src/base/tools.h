/* Detects whether the process runs under AddressSanitizer, ThreadSanitizer or Valgrind. */
#ifndef GEARS_TOOLS_H
#define GEARS_TOOLS_H

#include <stdbool.h>

/* Whether this library is built for ThreadSanitizer. */
#if defined(__SANITIZE_THREAD__)
#define IS_THREAD_SANITIZED 1
#elif defined(__has_feature)
#define IS_THREAD_SANITIZED __has_feature(thread_sanitizer)
#else
#define IS_THREAD_SANITIZED 0
#endif

/* Says so if ThreadSanitizer cannot see into this library, and so would report races that are none. */
void tools_warn_of_wrong_library(void);

/* AddressSanitizer or Valgrind, which see only what malloc gives. */
bool tools_watch_the_heap(void);

#endif
