/* A slab allocator of fixed-size cells, with a cache for each thread.
 *
 * Any thread may free any cell, into its own cache; caches trade with a shared depot a batch at a time.
 * Before the pool grows past its earlier peak, it gives the system the pages under the depots' free cells.
 *
 * Slabs are never unmapped and never change class, so a stale pointer to a cell may still be read. Past its
 * first 16 bytes, each word of a free cell is either as it was left or zero. So a class whose users keep the
 * third word zero in free cells can be searched for live ones. */
#ifndef GEARS_POOL_H
#define GEARS_POOL_H

#include "base/hints.h"
#include "base/interval.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__SANITIZE_ADDRESS__)
#define POOL_IS_SANITIZED 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define POOL_IS_SANITIZED 1
#endif
#endif

enum {
    /* For one type alone, so that its stale pointers can be followed. No record is small enough for class 0.
     */
    POOL_TASK_CLASS = 0,
    POOL_TASK_BYTES = 88,
    POOL_RECORD_STEP = 8,
    POOL_RECORD_CLASSES = 26,
    POOL_CALL_STEP = 32,
    POOL_CALL_CLASSES = 24,
    POOL_DATA_CLASSES = 8,
    POOL_FIRST_CALL = POOL_RECORD_CLASSES,
    POOL_FIRST_DATA = POOL_FIRST_CALL + POOL_CALL_CLASSES,
    POOL_CLASSES = POOL_FIRST_DATA + POOL_DATA_CLASSES,
    POOL_BATCH = 64,
    POOL_SLAB_BYTES = 1 << 17,
    POOL_REGION_BITS = 21,
    POOL_MAP_BITS = 14
};

typedef struct PoolCell {
    struct PoolCell *next, *next_batch;
} PoolCell;

typedef struct PoolList {
    PoolCell *head;
    size_t count; /* at least the list's length, and at most a batch */
    PoolCell *spare_batch;
} PoolList;

typedef struct PoolCache {
    PoolList lists[POOL_CLASSES];
    ptrdiff_t heap_bytes; /* see pool_count_heap; not yet in the total */
} PoolCache;

/* The start of a slab. The depot's lock guards what changes. */
typedef struct PoolSlab {
    _Alignas(CACHE_LINE) struct PoolSlab *next, *next_with_room;
    uint32_t size_class, cell_bytes, cell_count;
    uint32_t reciprocal; /* 2^32 / cell_bytes, rounded up */
    bool has_room, needs_trim;
    /* A bit for each free cell that is in no batch. It holds no link, so its page need not be resident. */
    _Alignas(CACHE_LINE) uint64_t vacant[POOL_SLAB_BYTES / sizeof(PoolCell) / POOL_BATCH];
} PoolSlab;

static inline size_t pool_cell_bytes(unsigned size_class) {
    if (size_class == POOL_TASK_CLASS) return POOL_TASK_BYTES;
    if (size_class < POOL_FIRST_CALL) return (size_class + (size_t)1) * POOL_RECORD_STEP;
    if (size_class < POOL_FIRST_DATA) return (size_class - POOL_FIRST_CALL + (size_t)1) * POOL_CALL_STEP;
    return size_class == POOL_FIRST_DATA ? 128 : 128 + ((size_t)32 << (size_class - POOL_FIRST_DATA));
}

/* The class of a record of 16 to 208 bytes. */
#define POOL_CLASS_OF(Type) ((unsigned)((sizeof(Type) - 1) / POOL_RECORD_STEP))
#define POOL_NEW(cache, Type) ((Type *)pool_take(cache, POOL_CLASS_OF(Type)))
#define POOL_FREE(cache, pointer) pool_give(cache, POOL_CLASS_OF(*(pointer)), pointer)

bool pool_try_refill(PoolList *list, unsigned size_class);
void pool_refill(PoolList *list, unsigned size_class);
void pool_spill(PoolList *list, unsigned size_class);

#ifdef POOL_IS_SANITIZED
void pool_set_usable(void *cell, unsigned size_class, bool is_usable);
#else
#define pool_set_usable(cell, size_class, is_usable) ((void)0)
#endif

ALWAYS_INLINE void *pool_take(PoolCache *cache, unsigned size_class) {
    PoolList *list = &cache->lists[size_class];
    if (UNLIKELY(!list->head)) pool_refill(list, size_class);
    PoolCell *cell = list->head;
    list->head = cell->next;
    list->count--;
    /* Another core may have freed the next one. */
    prefetch_for_write(list->head);
    pool_set_usable(cell, size_class, true);
    return cell;
}

/* Whether pool_take would succeed. */
ALWAYS_INLINE bool pool_has_cell(PoolCache *cache, unsigned size_class) {
    return LIKELY(cache->lists[size_class].head) || pool_try_refill(&cache->lists[size_class], size_class);
}

ALWAYS_INLINE void pool_give(PoolCache *cache, unsigned size_class, void *memory) {
    PoolList *list = &cache->lists[size_class];
    if (UNLIKELY(list->count == POOL_BATCH)) pool_spill(list, size_class);
    PoolCell *cell = memory;
    cell->next = list->head;
    list->head = cell;
    list->count++;
    pool_set_usable(cell, size_class, false);
}

extern HIDDEN _Atomic(_Atomic(unsigned char) *) pool_map[1 << POOL_MAP_BITS];

ALWAYS_INLINE PoolSlab *pool_slab_of(const void *cell) {
    return (PoolSlab *)((const char *)cell - ((uintptr_t)cell & (POOL_SLAB_BYTES - 1)));
}

/* The data cell that contains this address, or NULL. It reads no memory but the pool's own. */
ALWAYS_INLINE void *pool_data_cell_at(const void *address) {
    const uint64_t region = (uint64_t)(uintptr_t)address >> POOL_REGION_BITS;
    if (region >> (2 * POOL_MAP_BITS)) return NULL;
    _Atomic(unsigned char) *const leaf = pool_map[region >> POOL_MAP_BITS];
    if (!leaf || !leaf[region & ((1U << POOL_MAP_BITS) - 1)]) return NULL;
    const size_t offset = (uintptr_t)address & (POOL_SLAB_BYTES - 1);
    PoolSlab *slab = pool_slab_of(address);
    if (slab->size_class < POOL_FIRST_DATA || offset < sizeof *slab) return NULL;
    const size_t index = (size_t)((uint64_t)(offset - sizeof *slab) * slab->reciprocal >> 32);
    return index < slab->cell_count ? (char *)(slab + 1) + index * slab->cell_bytes : NULL;
}

/* Addresses around this one that lie in no data cell but its own, until `pool_region_count` changes. */
Interval pool_apart_from_other_cells(uintptr_t address);
extern HIDDEN _Atomic(unsigned) pool_region_count;

/* Visits every cell, live or free, of the classes first <= c < end. */
void pool_each_cell(unsigned first, unsigned end, void (*visit)(void *cell, void *argument), void *argument);

/* For pool_each_cell in a frozen copy of the process, where a lock's holder is gone. */
void pool_break_locks(void);

/* Counts memory that has been taken from the C library, or if negative given back, as the pool's own growth.
 * Growth after much has been given back also trims the C library's heap. */
void pool_count_heap(PoolCache *cache, ptrdiff_t bytes);

/* Returns the free pages of the heap to the system. */
void pool_trim_heap(void);

/* Returns a cache's cells to the depot. */
void pool_flush(PoolCache *cache);

/* The cells that are in use or in some cache. */
size_t pool_cells_out(void);

#endif
