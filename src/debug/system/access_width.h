/* How much memory an x86-64 instruction touches. */
#ifndef GEARS_ACCESS_WIDTH_H
#define GEARS_ACCESS_WIDTH_H

#include <stddef.h>

/* In bytes, for the SSE and AVX instructions that vectorised loops mostly use; for any other, 1. */
size_t access_width(const unsigned char *instruction);

#endif
