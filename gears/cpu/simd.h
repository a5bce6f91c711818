/* Run-time dispatch to AVX2, non-temporal stores and prefetching, for the CPU forms' inner loops. Each has a
 * portable version, which defining PLAIN_LOOPS selects. */
#ifndef GEARS_CPU_SIMD_H
#define GEARS_CPU_SIMD_H

#include "gears/blocks.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define INLINED static inline __attribute__((always_inline))

#ifdef PLAIN_LOOPS
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 8")
#endif

enum { LINE_BYTES = 64 };

/* DISPATCHED(name, (parameters), (arguments)) defines the function `name`, which runs the INLINED
 * `name_body` as compiled for the best instruction set that the processor has. */
#if defined(__x86_64__) && !defined(PLAIN_LOOPS)
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments bring their own */
#define DISPATCHED(name, parameters, arguments)                                                              \
    __attribute__((target("avx2,bmi2"))) static void name##_avx2 parameters { name##_body arguments; }       \
    __attribute__((noinline)) static void name##_plain parameters { name##_body arguments; }                 \
    static void name parameters {                                                                            \
        (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") ? name##_avx2 : name##_plain)      \
            arguments;                                                                                       \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#else
#define DISPATCHED(name, parameters, arguments)                                                              \
    static void name parameters { name##_body arguments; }
#endif

/* Stores that bypass the caches, and so do not read a line before they write it. `to` is aligned to 16
 * bytes. end_streaming must follow before another thread looks. */
#if defined(__SSE2__) && !defined(PLAIN_LOOPS)
#include <emmintrin.h>
INLINED void stream_16_bytes(void *to, const void *from) { _mm_stream_si128(to, _mm_loadu_si128(from)); }
INLINED void end_streaming(void) { _mm_sfence(); }
#else
INLINED void stream_16_bytes(void *to, const void *from) { memcpy(to, from, 16); }
INLINED void end_streaming(void) {}
#endif

INLINED void stream_line(void *to, const void *from) {
    UNROLLED for (size_t at = 0; at < LINE_BYTES; at += 16)
        stream_16_bytes((char *)to + at, (const char *)from + at);
}

/* As memcpy, for memory that will not be read soon. */
static inline void stream_bytes(char *to, const char *from, size_t bytes) {
    size_t at = least_of(bytes, -(uintptr_t)to % LINE_BYTES);
    memcpy(to, from, at);
    for (; at + LINE_BYTES <= bytes; at += LINE_BYTES) stream_line(to + at, from + at);
    memcpy(to + at, from + at, bytes - at);
    end_streaming();
}

INLINED void prefetch(const void *memory, size_t bytes) {
    if (!bytes) return;
    for (uintptr_t at = (uintptr_t)memory & -(uintptr_t)LINE_BYTES; at < (uintptr_t)memory + bytes;
         at += LINE_BYTES)
        __builtin_prefetch((const void *)at);
}

#endif
