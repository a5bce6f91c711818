/* Compiler attributes and hints: cache-line alignment, branch prediction, inlining and visibility. */
#ifndef GEARS_HINTS_H
#define GEARS_HINTS_H

#include <stddef.h>

#define CACHE_LINE 64
/* Processors fetch lines in pairs, so words that different cores write are kept this far apart. */
#define APART_BYTES ((size_t)2 * CACHE_LINE)
#define APART _Alignas(APART_BYTES)
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ASSUME(condition) ((condition) ? (void)0 : __builtin_unreachable())
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
/* It may be read in a signal's handler, since no access to it calls the dynamic linker. */
#define FIXED_TLS __attribute__((tls_model("initial-exec")))
#define HIDDEN __attribute__((visibility("hidden")))
#define CONTAINER_OF(pointer, Type, member) ((Type *)(void *)((char *)(pointer)-offsetof(Type, member)))

/* Asks for a line that we are about to write. */
ALWAYS_INLINE void prefetch_for_write(const void *address) {
#if defined(__x86_64__)
    __asm__("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

#endif
