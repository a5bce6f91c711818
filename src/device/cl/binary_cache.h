/* A disk cache of built OpenCL programs, under the XDG cache folder. Any error here only costs a build. */
#ifndef GEARS_DEVICE_BINARY_CACHE_H
#define GEARS_DEVICE_BINARY_CACHE_H

#include "device/cl/discovery.h"

typedef struct CacheKey {
    const DeviceInfo *info;
    const char *options, *source;
} CacheKey;

/* The binary, which the caller frees, or NULL. */
unsigned char *binary_cache_load(const CacheKey *key, size_t *bytes);

/* Makes the folder if need be. Call it before asking the driver for a binary, which can take as long as the
 * build did. */
bool binary_cache_is_writable(void);

void binary_cache_store(const CacheKey *key, const unsigned char *binary, size_t bytes);

#endif
