#include "base/pool.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/reserve.h"
#include "base/spin.h"

#include <pthread.h>
#include <sys/mman.h>

#define REGION_BYTES ((size_t)1 << POOL_REGION_BITS)

typedef struct Depot {
    APART SpinLock lock;
    PoolCell *batches;
    PoolSlab *slabs; /* newest first */
    size_t carved;   /* cells of the newest slab that have been handed out */
} Depot;

_Atomic(_Atomic(unsigned char) *) pool_map[1 << POOL_MAP_BITS];
static Depot depots[POOL_CLASSES];

static struct {
    pthread_mutex_t lock;
    char *next_slab, *end;
} regions = {.lock = PTHREAD_MUTEX_INITIALIZER};

#ifdef POOL_IS_SANITIZED
#include <sanitizer/asan_interface.h>

void pool_set_usable(void *cell, unsigned size_class, bool is_usable) {
    const size_t kept = 3 * sizeof(void *), bytes = pool_cell_bytes(size_class);
    if (bytes <= kept) return;
    if (is_usable)
        __asan_unpoison_memory_region((char *)cell + kept, bytes - kept);
    else
        __asan_poison_memory_region((char *)cell + kept, bytes - kept);
}
#endif

static bool mark_region(const char *start) {
    const uint64_t region = (uint64_t)(uintptr_t)start >> POOL_REGION_BITS;
    if (region >> (2 * POOL_MAP_BITS)) return false;
    if (!pool_map[region >> POOL_MAP_BITS])
        pool_map[region >> POOL_MAP_BITS] = memory_try_new(1 << POOL_MAP_BITS);
    _Atomic(unsigned char) *const leaf = pool_map[region >> POOL_MAP_BITS];
    if (leaf) leaf[region & ((1U << POOL_MAP_BITS) - 1)] = 1;
    return leaf;
}

/* Accepts NULL. */
static bool use_region(char *start) {
    if (!start || !mark_region(start)) return false;
    /* A small program should not pay for clearing a huge page. */
    if (regions.end) madvise(start, REGION_BYTES, MADV_HUGEPAGE);
    memory_show_to_leak_checker(start, REGION_BYTES);
    reserve_expect(REGION_BYTES);
    regions.next_slab = start;
    regions.end = start + REGION_BYTES;
    return true;
}

static bool add_region(void) {
    char *mapped = mmap(NULL, 2 * REGION_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return false;
    const size_t lead = -(uintptr_t)mapped & (REGION_BYTES - 1);
    char *start = mapped + lead;
    if (lead) munmap(mapped, lead);
    munmap(start + REGION_BYTES, REGION_BYTES - lead);
    if (use_region(start)) return true;
    munmap(start, REGION_BYTES);
    return false;
}

static bool add_slab(Depot *depot, unsigned size_class) {
    pthread_mutex_lock(&regions.lock);
    PoolSlab *slab = regions.next_slab != regions.end || add_region() ? (void *)regions.next_slab : NULL;
    if (slab) regions.next_slab += POOL_SLAB_BYTES;
    pthread_mutex_unlock(&regions.lock);
    if (!slab) return false;
    const uint32_t bytes = (uint32_t)pool_cell_bytes(size_class);
    *slab = (PoolSlab){.next = depot->slabs,
                       .size_class = size_class,
                       .cell_bytes = bytes,
                       .cell_count = (uint32_t)((POOL_SLAB_BYTES - sizeof *slab) / bytes),
                       .reciprocal = UINT32_MAX / bytes + 1};
    depot->slabs = slab;
    depot->carved = 0;
    return true;
}

static PoolCell *cell_of(PoolSlab *slab, size_t index) {
    return (void *)((char *)(slab + 1) + index * slab->cell_bytes);
}

/* Links fresh cells outside the depot's lock, since touching them faults pages in. */
static PoolCell *link_cells(PoolSlab *slab, size_t first, size_t end) {
    for (size_t index = first; index + 1 < end; index++)
        cell_of(slab, index)->next = cell_of(slab, index + 1);
    return cell_of(slab, first);
}

static PoolCell *take_batch(unsigned size_class) {
    Depot *depot = &depots[size_class];
    spin_lock(&depot->lock);
    PoolCell *batch = depot->batches;
    if (batch) depot->batches = batch->next_batch;
    const bool has_room = depot->slabs && depot->carved < depot->slabs->cell_count;
    if (batch || !(has_room || add_slab(depot, size_class))) {
        spin_unlock(&depot->lock);
        return batch;
    }
    PoolSlab *slab = depot->slabs;
    const size_t first = depot->carved;
    const size_t end = smaller(first + POOL_BATCH, slab->cell_count);
    depot->carved = end;
    spin_unlock(&depot->lock);
    return link_cells(slab, first, end);
}

static void give_batch(unsigned size_class, PoolCell *batch) {
    if (!batch) return;
    Depot *depot = &depots[size_class];
    spin_lock(&depot->lock);
    batch->next_batch = depot->batches;
    depot->batches = batch;
    spin_unlock(&depot->lock);
}

bool pool_try_refill(PoolList *list, unsigned size_class) {
    list->head = list->spare_batch ? list->spare_batch : take_batch(size_class);
    list->spare_batch = NULL;
    list->count = list->head ? POOL_BATCH : 0;
    return list->head;
}

void pool_refill(PoolList *list, unsigned size_class) {
    while (!pool_try_refill(list, size_class)) {
        pthread_mutex_lock(&regions.lock);
        const bool has_room =
            regions.next_slab != regions.end || use_region(reserve_take_region(REGION_BYTES));
        pthread_mutex_unlock(&regions.lock);
        if (!has_room) memory_exhausted();
    }
}

void pool_spill(PoolList *list, unsigned size_class) {
    give_batch(size_class, list->spare_batch);
    *list = (PoolList){.spare_batch = list->head};
}

void pool_flush(PoolCache *cache) {
    for (unsigned size_class = 0; size_class < POOL_CLASSES; size_class++) {
        pool_spill(&cache->lists[size_class], size_class);
        pool_spill(&cache->lists[size_class], size_class);
    }
}

void pool_each_cell(unsigned first, unsigned end, void (*visit)(void *cell, void *argument), void *argument) {
    for (Depot *depot = &depots[first]; depot < depots + end; depot++) {
        spin_lock(&depot->lock);
        PoolSlab *slab = depot->slabs;
        size_t count = depot->carved;
        spin_unlock(&depot->lock);
        for (; slab; slab = slab->next, count = slab ? slab->cell_count : 0)
            for (size_t index = 0; index < count; index++) visit(cell_of(slab, index), argument);
    }
}

void pool_break_locks(void) {
    for (Depot *depot = depots; depot < depots + POOL_CLASSES; depot++) spin_unlock(&depot->lock);
}

size_t pool_cells_out(void) {
    size_t count = 0;
    for (Depot *depot = depots; depot < depots + POOL_CLASSES; depot++) {
        spin_lock(&depot->lock);
        for (const PoolSlab *slab = depot->slabs; slab; slab = slab->next)
            count += slab == depot->slabs ? depot->carved : slab->cell_count;
        for (const PoolCell *batch = depot->batches; batch; batch = batch->next_batch)
            for (const PoolCell *cell = batch; cell; cell = cell->next) count--;
        spin_unlock(&depot->lock);
    }
    return count;
}
