/* Files that are mapped as data gears. If one shrinks, an access to its lost pages raises SIGBUS; this finds
 * the file from the address. Thread-safe. No thread touches a mapping while it holds the list's lock, so the
 * signal handler may take it. */
#ifndef GEARS_MAPPING_H
#define GEARS_MAPPING_H

#include "context/task/failure.h"

typedef struct Mapping {
    char *memory;
    size_t bytes;
    Failure *loss; /* preallocated for the signal handler; marked handled until it happens */
    struct Mapping *next, **link;
} Mapping;

/* NULL, with errno set, if the file cannot be mapped. */
Mapping *mapping_open(const char *path, int descriptor, size_t bytes);
void mapping_close(Mapping *mapping);

/* If the address is in a mapping, puts a page of zeros there and returns a reference to the failure to
 * report. `is_patched` is false if there was no memory for that page. */
Failure *mapping_patch(void *address, bool *is_patched);

#endif
