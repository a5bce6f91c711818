#include "base/pool.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/reserve.h"
#include "base/spin.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#define REGION_BYTES ((size_t)1 << POOL_REGION_BITS)

enum { FIRST_LIMIT = 4 << 20, HEAP_STEP = 256 << 10, HEAP_WORTH_TRIMMING = 32 << 20, FURTHEST_REGION = 8 };

_Static_assert(POOL_BATCH == 64, "a word of `vacant` is a batch");

typedef struct Depot {
    APART SpinLock lock;
    PoolCell *batches;
    atomic_int batch_count;
    PoolSlab *slabs;     /* it only grows, at its head */
    PoolSlab *with_room; /* those that may have vacant cells */
} Depot;

_Atomic(_Atomic(unsigned char) *) pool_map[1 << POOL_MAP_BITS];
_Atomic(unsigned) pool_region_count;
static Depot depots[POOL_CLASSES];

static struct {
    pthread_mutex_t lock;
    char *next_slab, *end;
    _Atomic(uintptr_t) lowest, highest_end;
} regions = {.lock = PTHREAD_MUTEX_INITIALIZER, .lowest = UINTPTR_MAX};

/* The cells that are not vacant, and what pool_count_heap has counted. */
static struct {
    APART _Atomic(ptrdiff_t) bytes, limit;
    _Atomic(ptrdiff_t) heap_bytes, heap_peak; /* the peak since the heap was last trimmed */
    SpinLock trim_lock;                       /* taken before a depot's; it also guards `needs_trim` */
} footprint = {.limit = FIRST_LIMIT};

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

static bool is_region(uint64_t region) {
    _Atomic(unsigned char) *const leaf =
        region >> (2 * POOL_MAP_BITS) ? NULL : pool_map[region >> POOL_MAP_BITS];
    return leaf && leaf[region & ((1U << POOL_MAP_BITS) - 1)];
}

Interval pool_apart_from_other_cells(uintptr_t address) {
    const uintptr_t lowest = regions.lowest, highest_end = regions.highest_end;
    if (address < lowest) return (Interval){0, lowest};
    if (address >= highest_end) return (Interval){highest_end, UINTPTR_MAX};
    const char *cell = pool_data_cell_at((const void *)address);
    if (cell) return (Interval){(uintptr_t)cell, (uintptr_t)cell + pool_slab_of(cell)->cell_bytes};
    const uint64_t region = address >> POOL_REGION_BITS;
    if (is_region(region)) return (Interval){address, address + 1};
    uint64_t first = region, end = region + 1;
    while (region - first < FURTHEST_REGION && !is_region(first - 1)) first--;
    while (end - region < FURTHEST_REGION && !is_region(end)) end++;
    return (Interval){first << POOL_REGION_BITS, end << POOL_REGION_BITS};
}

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
    regions.lowest = smaller(regions.lowest, (uintptr_t)start);
    regions.highest_end = larger(regions.highest_end, (uintptr_t)regions.end);
    pool_region_count++;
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

static PoolCell *cell_of(PoolSlab *slab, size_t index) {
    return (void *)((char *)(slab + 1) + index * slab->cell_bytes);
}

static bool is_vacant(const PoolSlab *slab, size_t index) {
    return slab->vacant[index / POOL_BATCH] >> index % POOL_BATCH & 1;
}

static void note_room(Depot *depot, PoolSlab *slab) {
    if (slab->has_room) return;
    slab->has_room = true;
    slab->next_with_room = depot->with_room;
    depot->with_room = slab;
}

static bool add_slab(Depot *depot, unsigned size_class) {
    pthread_mutex_lock(&regions.lock);
    PoolSlab *slab = regions.next_slab != regions.end || add_region() ? (void *)regions.next_slab : NULL;
    if (slab) regions.next_slab += POOL_SLAB_BYTES;
    pthread_mutex_unlock(&regions.lock);
    if (!slab) return false;
    slab->next = depot->slabs;
    slab->size_class = size_class;
    slab->cell_bytes = (uint32_t)pool_cell_bytes(size_class);
    slab->cell_count = (uint32_t)((POOL_SLAB_BYTES - sizeof *slab) / slab->cell_bytes);
    slab->reciprocal = UINT32_MAX / slab->cell_bytes + 1;
    for (size_t first = 0; first < slab->cell_count; first += POOL_BATCH)
        slab->vacant[first / POOL_BATCH] =
            UINT64_MAX >> (POOL_BATCH - smaller(slab->cell_count - first, POOL_BATCH));
    depot->slabs = slab;
    note_room(depot, slab);
    return true;
}

/* The caller holds the lock. */
static void count_batches(Depot *depot, int change) {
    const int count = atomic_load_explicit(&depot->batch_count, memory_order_relaxed);
    atomic_store_explicit(&depot->batch_count, count + change, memory_order_relaxed);
}

static PoolCell *pop_batch(Depot *depot) {
    PoolCell *batch = depot->batches;
    if (!batch) return NULL;
    depot->batches = batch->next_batch;
    count_batches(depot, -1);
    return batch;
}

/* ---- Giving pages back ---- */

/* Gives false if the depot had no batch. */
static bool vacate_batch(Depot *depot) {
    spin_lock(&depot->lock);
    ptrdiff_t bytes = 0;
    for (const PoolCell *cell = pop_batch(depot); cell; cell = cell->next) {
        PoolSlab *slab = pool_slab_of(cell);
        const size_t index = (size_t)((const char *)cell - (const char *)(slab + 1)) / slab->cell_bytes;
        slab->vacant[index / POOL_BATCH] |= UINT64_C(1) << index % POOL_BATCH;
        slab->needs_trim = true;
        note_room(depot, slab);
        bytes += slab->cell_bytes;
    }
    spin_unlock(&depot->lock);
    footprint.bytes -= bytes;
    return bytes;
}

static void trim_slab(PoolSlab *slab) {
    const uintptr_t page = (uintptr_t)getpagesize();
    /* Or the kernel would fill the holes again, to make a huge page. */
    madvise((void *)((uintptr_t)slab & -REGION_BYTES), REGION_BYTES, MADV_NOHUGEPAGE);
    for (size_t first = 0, end; first < slab->cell_count; first = end + 1) {
        for (end = first; end < slab->cell_count && is_vacant(slab, end);) end++;
        const uintptr_t low = round_up((uintptr_t)cell_of(slab, first), page);
        const uintptr_t high = end < slab->cell_count ? (uintptr_t)cell_of(slab, end) & -page
                                                      : (uintptr_t)slab + POOL_SLAB_BYTES;
        if (low < high) madvise((void *)low, high - low, MADV_DONTNEED);
    }
    slab->needs_trim = false;
}

/* The lock is let go often, and batches that come meanwhile do not prolong it. */
static void trim_depot(Depot *depot) {
    int left = depot->batch_count;
    if (!left) return;
    while (left && vacate_batch(depot)) left--;
    spin_lock(&depot->lock);
    PoolSlab *slab = depot->slabs;
    spin_unlock(&depot->lock);
    for (; slab; slab = slab->next) {
        if (!slab->needs_trim) continue;
        spin_lock(&depot->lock);
        trim_slab(slab);
        spin_unlock(&depot->lock);
    }
}

/* A little too much, since a batch may be short. */
static ptrdiff_t bytes_in_depots(void) {
    ptrdiff_t bytes = 0;
    for (unsigned size_class = 0; size_class < POOL_CLASSES; size_class++)
        bytes += (ptrdiff_t)pool_cell_bytes(size_class) * POOL_BATCH * depots[size_class].batch_count;
    return bytes;
}

/* glibc keeps what is freed below a live block, and only for the threads of that arena. */
void pool_trim_heap(void) {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

static void trim_heap_if_shrunk(void) {
    const ptrdiff_t bytes = footprint.heap_bytes, peak = footprint.heap_peak;
    if (bytes > peak) footprint.heap_peak = bytes;
    if (peak - bytes < HEAP_WORTH_TRIMMING) return;
    footprint.heap_peak = bytes;
    pool_trim_heap();
}

/* The limit rises only while 7/8 of the footprint is in use, so it stays within 1.22 times the peak use. A
 * program that keeps below it never pays for faulting pages in again. */
static void add_to_footprint(ptrdiff_t bytes) {
    if (bytes > 0) trim_heap_if_shrunk();
    if (atomic_fetch_add(&footprint.bytes, bytes) + bytes <= footprint.limit) return;
    spin_lock(&footprint.trim_lock);
    const ptrdiff_t total = footprint.bytes;
    if (total > footprint.limit && bytes_in_depots() >= total / 8)
        for (Depot *depot = depots; depot < depots + POOL_CLASSES; depot++) trim_depot(depot);
    const ptrdiff_t left = footprint.bytes;
    if (left > footprint.limit) footprint.limit = left + left / 16;
    spin_unlock(&footprint.trim_lock);
}

void pool_count_heap(PoolCache *cache, ptrdiff_t bytes) {
    cache->heap_bytes += bytes;
    if (cache->heap_bytes > -HEAP_STEP && cache->heap_bytes < HEAP_STEP) return;
    footprint.heap_bytes += cache->heap_bytes;
    add_to_footprint(cache->heap_bytes);
    cache->heap_bytes = 0;
}

/* ---- Batches ---- */

/* A word of a slab's `vacant`, that is not zero; or NULL if there is no memory. */
static uint64_t *find_vacant(Depot *depot, unsigned size_class) {
    while (depot->with_room || add_slab(depot, size_class)) {
        PoolSlab *slab = depot->with_room;
        for (size_t word = 0; word * POOL_BATCH < slab->cell_count; word++)
            if (slab->vacant[word]) return &slab->vacant[word];
        slab->has_room = false;
        depot->with_room = slab->next_with_room;
    }
    return NULL;
}

static PoolCell *link_cells(PoolSlab *slab, size_t first, uint64_t bits) {
    PoolCell *batch = NULL, **end = &batch;
    for (; bits; bits &= bits - 1) {
        *end = cell_of(slab, first + (size_t)__builtin_ctzll(bits));
        end = &(*end)->next;
    }
    *end = NULL;
    return batch;
}

/* Vacant cells are linked outside the depot's lock, since touching them faults pages in. */
static PoolCell *take_batch(unsigned size_class) {
    Depot *depot = &depots[size_class];
    spin_lock(&depot->lock);
    PoolCell *batch = pop_batch(depot);
    uint64_t *word = batch ? NULL : find_vacant(depot, size_class);
    const uint64_t bits = word ? *word : 0;
    if (word) *word = 0;
    spin_unlock(&depot->lock);
    if (!word) return batch;
    PoolSlab *slab = pool_slab_of(word);
    add_to_footprint((ptrdiff_t)slab->cell_bytes * __builtin_popcountll(bits));
    return link_cells(slab, (size_t)(word - slab->vacant) * POOL_BATCH, bits);
}

static void give_batch(unsigned size_class, PoolCell *batch) {
    if (!batch) return;
    Depot *depot = &depots[size_class];
    spin_lock(&depot->lock);
    batch->next_batch = depot->batches;
    depot->batches = batch;
    count_batches(depot, 1);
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
        spin_unlock(&depot->lock);
        for (; slab; slab = slab->next)
            for (size_t index = 0; index < slab->cell_count; index++) visit(cell_of(slab, index), argument);
    }
}

void pool_break_locks(void) {
    spin_unlock(&footprint.trim_lock);
    for (Depot *depot = depots; depot < depots + POOL_CLASSES; depot++) spin_unlock(&depot->lock);
}

size_t pool_cells_out(void) {
    size_t count = 0;
    for (Depot *depot = depots; depot < depots + POOL_CLASSES; depot++) {
        spin_lock(&depot->lock);
        for (const PoolSlab *slab = depot->slabs; slab; slab = slab->next)
            for (size_t index = 0; index < slab->cell_count; index++) count += !is_vacant(slab, index);
        for (const PoolCell *batch = depot->batches; batch; batch = batch->next_batch)
            for (const PoolCell *cell = batch; cell; cell = cell->next) count--;
        spin_unlock(&depot->lock);
    }
    return count;
}
