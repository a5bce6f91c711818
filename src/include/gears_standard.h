/* The standard gears: sort, scan and reduce, each with a CPU form and a device form. They are in libgears.a.
 * docs/standard-gears.md is their manual. */
#ifndef GEARS_STANDARD_H
#define GEARS_STANDARD_H

#include "gears.h"

#include <stdint.h>

/* ---- For a .gear file: par goto gears_sort_f32(keys[first:count]) on(GEARS_GPU); ---- */

#ifdef GEARS_GENERATOR

/* clang-format off */
#define GEARS_STANDARD_GEARS(suffix, T)                                                                      \
    __code gears_sort_##suffix(inout T *keys);                                                               \
    __code gears_sort_by_key_##suffix(inout T *keys, inout void *values, size_t value_size);                 \
    __code gears_inclusive_scan_##suffix(in T *from, out T *to);                                             \
    __code gears_exclusive_scan_##suffix(in T *from, out T *to);                                             \
    __code gears_reduce_##suffix(in T *from, out T *result, gears_mode operation);

GEARS_STANDARD_GEARS(u32, uint32_t)
GEARS_STANDARD_GEARS(i32, int32_t)
GEARS_STANDARD_GEARS(f32, float)
GEARS_STANDARD_GEARS(u64, uint64_t)
GEARS_STANDARD_GEARS(i64, int64_t)
GEARS_STANDARD_GEARS(f64, double)
/* clang-format on */

#undef GEARS_STANDARD_GEARS

#else

/* ---- For C and C++. The pointer's type picks the gear. Each starts a task and returns its gears_task; an
 * error comes out of the next gears_wait. `options` is NULL or a `const gears_options *`. ---- */

#define gears_sort(keys, options) GEARS_STANDARD_START(sort, keys, keys, (keys), options)
#define gears_sort_by_key(keys, values, options)                                                             \
    GEARS_STANDARD_START(sort_by_key, keys, keys, (keys), (values), sizeof *(values), options)
#define gears_inclusive_scan(from, to, options) GEARS_STANDARD_START(scan, from, to, (from), (to), 1, options)
#define gears_exclusive_scan(from, to, options) GEARS_STANDARD_START(scan, from, to, (from), (to), 0, options)
#define gears_reduce(from, result, operation, options)                                                       \
    GEARS_STANDARD_START(reduce, from, result, (from), (result), operation, options)

/* ---- Used by those macros ---- */

#ifdef __cplusplus
#define GEARS_STANDARD_ASSERT static_assert
#else
#define GEARS_STANDARD_ASSERT _Static_assert
#endif

#define GEARS_STANDARD_START(name, p, q, ...)                                                                \
    (__extension__({                                                                                         \
        GEARS_STANDARD_ASSERT(GEARS_KIND_OF(p) >= GEARS_KIND_SIGNED &&                                       \
                                  GEARS_KIND_OF(p) <= GEARS_KIND_FLOATING &&                                 \
                                  (sizeof *(p) == 4 || sizeof *(p) == 8),                                    \
                              "the elements must be integers or floats of 32 or 64 bits");                   \
        GEARS_STANDARD_ASSERT(GEARS_KIND_OF(p) - GEARS_KIND_OF(q) == 0 && sizeof *(p) == sizeof *(q),        \
                              "the input and the output must have the same element type");                   \
        static const gears_site gears_standard_site = {GEARS_HERE};                                          \
        gears_standard_##name(&gears_standard_site, GEARS_KIND_OF(p), sizeof *(p), __VA_ARGS__);             \
    }))

#endif

#ifdef __cplusplus
extern "C" {
#endif

GEARS_API gears_task gears_standard_sort(const gears_site *site, gears_kind kind, size_t size, void *keys,
                                         const gears_options *options);
GEARS_API gears_task gears_standard_sort_by_key(const gears_site *site, gears_kind kind, size_t size,
                                                void *keys, void *values, size_t value_size,
                                                const gears_options *options);
GEARS_API gears_task gears_standard_scan(const gears_site *site, gears_kind kind, size_t size,
                                         const void *from, void *to, int is_inclusive,
                                         const gears_options *options);
GEARS_API gears_task gears_standard_reduce(const gears_site *site, gears_kind kind, size_t size,
                                           const void *from, void *result, gears_mode operation,
                                           const gears_options *options);

#ifdef __cplusplus
}
#endif

#endif
