/* Lock-free hash sets of records that last as long as the process. A bucket is a list that only grows at its
 * head, by a CAS that publishes the record. */
#ifndef GEARS_INTERN_H
#define GEARS_INTERN_H

#include "base/numbers.h"

#include <stdbool.h>
#include <stdint.h>

enum { INTERN_BUCKET_BITS = 10 };

/* The first member of a record. */
typedef struct Interned {
    struct Interned *next;
    uint64_t hash;
} Interned;

/* All zeros is empty. */
typedef struct InternSet {
    _Atomic(Interned *) buckets[1 << INTERN_BUCKET_BITS];
} InternSet;

typedef struct InternKind {
    bool (*matches)(const Interned *record, const void *key);
    Interned *(*make)(const void *key);
    void (*discard)(Interned *record); /* when another thread made the same one first */
} InternKind;

static inline uint64_t intern_mix(uint64_t hash, uint64_t word) { return scatter(hash ^ hash >> 32 ^ word); }

/* The one record for `key`. The hash comes from intern_mix. */
const Interned *intern(InternSet *set, const InternKind *kind, const void *key, uint64_t hash);

#endif
