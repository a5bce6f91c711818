/* The 64-bit FNV-1a hash. It detects accidents, not tampering. */
#ifndef GEARS_HASH_H
#define GEARS_HASH_H

#include <stddef.h>
#include <stdint.h>

/* The hash of no bytes. */
#define HASH_START UINT64_C(14695981039346656037)

/* Continues `hash` over `count` more bytes. */
static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t count) {
    for (size_t at = 0; at < count; at++)
        hash = (hash ^ ((const unsigned char *)bytes)[at]) * UINT64_C(1099511628211);
    return hash;
}

#endif
