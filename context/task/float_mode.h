/* A thread's floating-point mode: rounding, flushing to zero and trapping, but not the exception flags. */
#ifndef GEARS_FLOAT_MODE_H
#define GEARS_FLOAT_MODE_H

#include "base/hints.h"

#include <fenv.h>
#include <stdbool.h>
#include <stdint.h>

typedef uint32_t FloatMode;

/* fegetenv takes longer than a small task, so the control registers are read directly. */
#if defined(__x86_64__) || defined(__i386__)

enum { SSE_CONTROL_BITS = 0xffc0, SSE_ROUNDING_BITS = 0x6000, X87_SHIFT = 16 };

ALWAYS_INLINE FloatMode float_mode_get(void) {
    uint32_t sse;
    uint16_t x87;
    __asm__ volatile("stmxcsr %0; fnstcw %1" : "=m"(sse), "=m"(x87));
    return (sse & SSE_CONTROL_BITS) | (uint32_t)x87 << X87_SHIFT;
}

static inline void float_mode_set(FloatMode mode) {
    uint32_t sse;
    __asm__ volatile("stmxcsr %0" : "=m"(sse));
    sse = (sse & ~(uint32_t)SSE_CONTROL_BITS) | (mode & SSE_CONTROL_BITS);
    const uint16_t x87 = (uint16_t)(mode >> X87_SHIFT);
    /* An x87 flag that is already set would trap as soon as it is unmasked. */
    __asm__ volatile("ldmxcsr %0; fnclex; fldcw %1" : : "m"(sse), "m"(x87) : "memory");
}

static inline bool float_mode_rounds_to_nearest(FloatMode mode) { return !(mode & SSE_ROUNDING_BITS); }

#elif defined(__aarch64__)

enum { FPCR_ROUNDING_BITS = 3 << 22 };

ALWAYS_INLINE FloatMode float_mode_get(void) {
    uint64_t fpcr;
    __asm__ volatile("mrs %0, fpcr" : "=r"(fpcr));
    return (FloatMode)fpcr;
}

static inline void float_mode_set(FloatMode mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)mode) : "memory");
}

static inline bool float_mode_rounds_to_nearest(FloatMode mode) { return !(mode & FPCR_ROUNDING_BITS); }

#else

static inline FloatMode float_mode_get(void) { return (FloatMode)fegetround(); }
static inline void float_mode_set(FloatMode mode) { fesetround((int)mode); }
static inline bool float_mode_rounds_to_nearest(FloatMode mode) { return (int)mode == FE_TONEAREST; }

#endif

/* Setting a mode is slow, even the same one. */
ALWAYS_INLINE void float_mode_ensure(FloatMode mode) {
    if (UNLIKELY(float_mode_get() != mode)) float_mode_set(mode);
}

#endif
