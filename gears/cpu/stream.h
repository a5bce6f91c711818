/* Copying with non-temporal stores, to memory that will not be read soon. */
#ifndef GEARS_CPU_STREAM_H
#define GEARS_CPU_STREAM_H

#include <stddef.h>

/* As memcpy, but bypassing the caches. */
void stream_bytes(char *to, const char *from, size_t bytes);

#endif
