/* The part of a data gear that the device layer sees. */
#ifndef GEARS_COPIES_H
#define GEARS_COPIES_H

#include "context/gears_types.h"

#include <stdbool.h>

typedef struct Data Data;

/* The bytes of a data gear that one parameter covers. `data` is NULL for an empty section. */
typedef struct Range {
    Data *data;
    size_t offset, bytes;
} Range;

/* The header of the device layer's record of where a data gear is valid. */
typedef struct Copies {
    /* Called on any thread as the data gear is freed, after every device job that uses it has finished. */
    void (*destroy)(struct Copies *copies);
    /* Whether the host may read, or write, these bytes with nothing to fetch, wait for or invalidate. */
    bool (*is_settled)(struct Copies *copies, size_t offset, size_t bytes, bool is_write);
} Copies;

char *data_memory(const Data *data);
size_t data_bytes(const Data *data);
bool data_is_plain(const Data *data); /* it spans all addresses, of which only those claimed may be used */
Copies *data_copies(const Data *data);

/* From here on, every use on the host asks the device layer first. At most once for each data gear. */
void data_attach_copies(Data *data, Copies *copies);

static inline bool mode_reduces(gears_mode mode) { return mode >= GEARS_REDUCE_ADD; }
static inline bool mode_writes(gears_mode mode) { return mode != GEARS_IN; }
static inline bool mode_reads(gears_mode mode) { return mode != GEARS_OUT; }

#endif
