/* A hash table from address to data gear, for those whose memory is not in a slab. Thread-safe. */
#ifndef GEARS_ADDRESS_MAP_H
#define GEARS_ADDRESS_MAP_H

#include "context/task/copies.h"

void address_map_add(Data *data);
void address_map_remove(Data *data);
Data *address_map_find(const void *address);

/* The one that has this address in it, or NULL. It needs a tree as well, which is kept from its first call
 * on. */
Data *address_map_find_around(const void *address);
bool address_map_has_wraps(void);

/* Two wraps of the same bytes would not be ordered with each other, so a wrap first reserves its bytes.
 * Returns false if any are reserved already. Removing the wrap ends the reservation. */
bool address_map_reserve(const void *memory, size_t bytes);
void address_map_unreserve(const void *memory, size_t bytes);

#endif
