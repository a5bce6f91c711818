/* Failures that name their line and index, and read the same on any place. */
#ifndef GEARS_MISS_H
#define GEARS_MISS_H

#include "context/task/failure.h"

/* The subscripts of a miss, and the extents of its block. */
typedef struct BlockMiss {
    unsigned rank; /* 0 if there is no block */
    ptrdiff_t subscripts[3];
    size_t extents[3];
} BlockMiss;

typedef struct Miss {
    const gears_site *site;
    const char *who, *name; /* the gear or function, and the data gear */
    bool is_write;
    ptrdiff_t element;
    size_t count;
    BlockMiss block;
    const size_t *extent; /* the loop's three, or NULL outside a loop */
    size_t index[3];
} Miss;

Failure *failure_of_miss(const Miss *miss);

/* The element that an access at this offset misses, in a section of so many bytes. One that starts inside and
 * ends outside misses the first element past the end. */
ptrdiff_t miss_element(size_t offset, size_t bytes, size_t element_size);

/* `sizes` is NULL, or those of a gears_rows. A place between two rows counts from the nearer. */
BlockMiss miss_in_block(size_t offset, size_t bytes, const size_t *sizes);

/* A gears_fail or an assert in a gear that is translated for a device. `extent` is NULL outside a loop. */
Failure *failure_at_index(const gears_site *site, const char *gear, const size_t index[3],
                          const size_t *extent, const char *reason);

enum { INDEX_TEXT_BYTES = 72 };

/* "7", or "(7, 2)" in a loop of two dimensions. */
void index_write(char text[INDEX_TEXT_BYTES], const size_t index[3], const size_t extent[3]);

#endif
