/* How often each of a few different keys occurs: a hash table with linear probing. */
#ifndef GEARS_CPU_SORT_TALLY_H
#define GEARS_CPU_SORT_TALLY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TALLY_BITS = 13, TALLY_SLOTS = 1 << TALLY_BITS, TALLY_LANES = 4, MOST_TALLIED = 1024 };

typedef struct Tallied {
    uint64_t rank;
    size_t slot;
    size_t end; /* of its run in the sorted keys */
} Tallied;

/* A free slot holds a key whose home is elsewhere, so one comparison finds a key that is at home. */
typedef struct Tally {
    uint64_t keys[TALLY_SLOTS];
    size_t counts[TALLY_SLOTS][TALLY_LANES];
    bool is_used[TALLY_SLOTS];
    Tallied list[MOST_TALLIED];
    size_t length;
    bool has_overflowed; /* and so the counts mean nothing */
} Tally;

/* The factor is 2^64 over the golden ratio. */
static inline size_t tally_home(uint64_t key) { return key * 0x9e3779b97f4a7c15 >> (64 - TALLY_BITS); }

void tally_clear(Tally *tally);

/* The key's slot, which is new if need be. If there is no room, the tally has overflowed. */
size_t tally_find(Tally *tally, uint64_t key, uint64_t rank);

void tally_add(Tally *total, const Tally *part);

/* Puts the list in order, and fills in its ends. */
void tally_finish(Tally *tally);

#endif
