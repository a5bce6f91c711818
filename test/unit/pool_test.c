#include "base/pool.h"

#include "unit.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SMALLEST_CLASS = POOL_CLASS_OF(PoolCell) };

static PoolCache cache;

static int all_cells_are_back(void **state) {
    (void)state;
    pool_flush(&cache);
    assert_int_equal(pool_cells_out(), 0);
    return 0;
}

static bool is_filled(const unsigned char *cell, size_t bytes, size_t filler) {
    for (size_t i = 0; i < bytes; i++)
        if (cell[i] != (unsigned char)filler) return false;
    return true;
}

/* Enough for a second slab. It runs first, while every cell is fresh. */
static void cells_start_zero_and_never_overlap(void **state) {
    (void)state;
    static unsigned char *cells[POOL_SLAB_BYTES / sizeof(PoolCell) + POOL_BATCH];
    for (unsigned size_class = SMALLEST_CLASS; size_class < POOL_CLASSES; size_class++) {
        const size_t bytes = pool_cell_bytes(size_class), count = POOL_SLAB_BYTES / bytes + POOL_BATCH;
        for (size_t i = 0; i < count; i++) {
            cells[i] = pool_take(&cache, size_class);
            assert_int_equal((uintptr_t)cells[i] % (size_class >= POOL_FIRST_DATA ? 64 : 8), 0);
            assert_true(is_filled(cells[i] + sizeof(PoolCell), bytes - sizeof(PoolCell), 0));
            memset(cells[i], (unsigned char)i, bytes);
        }
        for (size_t i = 0; i < count; i++) {
            assert_true(is_filled(cells[i], bytes, i));
            pool_give(&cache, size_class, cells[i]);
        }
    }
}

static void finds_a_data_cell_from_any_of_its_bytes(void **state) {
    (void)state;
    static char *cells[POOL_SLAB_BYTES / 64];
    for (unsigned size_class = POOL_FIRST_DATA; size_class < POOL_CLASSES; size_class++) {
        const size_t bytes = pool_cell_bytes(size_class), count = POOL_SLAB_BYTES / bytes + 1;
        for (size_t i = 0; i < count; i++) {
            cells[i] = pool_take(&cache, size_class);
            for (size_t at = 0; at < bytes; at++)
                assert_ptr_equal(pool_data_cell_at(cells[i] + at), cells[i]);
            assert_ptr_not_equal(pool_data_cell_at(cells[i] + bytes), cells[i]);
            assert_ptr_not_equal(pool_data_cell_at(cells[i] - 1), cells[i]);
        }
        for (size_t i = 0; i < count; i++) pool_give(&cache, size_class, cells[i]);
    }
}

static void other_addresses_are_not_data_cells(void **state) {
    void *record = pool_take(&cache, SMALLEST_CLASS), *allocated = calloc(1, 1);
    const void *const others[] = {NULL, (void *)state, &cache, record, allocated, (void *)UINTPTR_MAX};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) assert_null(pool_data_cell_at(others[i]));
    free(allocated);
    pool_give(&cache, SMALLEST_CLASS, record);
}

typedef struct Marked {
    PoolCell links;
    uintptr_t mark;
} Marked;

static const uintptr_t live_mark = 0x6765617273;

static void count_marked(void *cell, void *count) { *(size_t *)count += ((Marked *)cell)->mark == live_mark; }

static void a_search_finds_exactly_the_marked_cells(void **state) {
    (void)state;
    enum { COUNT = 12000 };
    static Marked *cells[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        cells[i] = POOL_NEW(&cache, Marked);
        cells[i]->mark = i % 3 ? live_mark : 0;
    }
    for (size_t i = 0; i < COUNT; i += 3) POOL_FREE(&cache, cells[i]);
    size_t found = 0;
    pool_each_cell(POOL_CLASS_OF(Marked), POOL_CLASS_OF(Marked) + 1, count_marked, &found);
    assert_int_equal(found, COUNT / 3 * 2);
    assert_in_range(pool_cells_out(), found, found + (size_t)2 * POOL_BATCH);
    pool_flush(&cache);
    assert_int_equal(pool_cells_out(), found);
    for (size_t i = 0; i < COUNT; i++)
        if (i % 3) POOL_FREE(&cache, cells[i]);
}

enum { THREADS = 4, SHELVES = 1000, SWAPS = 100000 };
static _Atomic(Marked *) shelves[SHELVES];
static atomic_size_t cells_given_twice;

static void free_marked(PoolCache *own, Marked *cell) {
    if (!cell) return;
    cell->mark = 0;
    POOL_FREE(own, cell);
}

/* Bursts of taking and of freeing, so that batches pass through the depot. */
static void *swap_cells(void *argument) {
    PoolCache own = {0};
    uint64_t seed = (uintptr_t)argument;
    for (size_t swap = 0; swap < SWAPS; swap++) {
        Marked *cell = swap / SHELVES % 2 ? NULL : POOL_NEW(&own, Marked);
        if (cell && cell->mark == (uintptr_t)cell) cells_given_twice++;
        if (cell) cell->mark = (uintptr_t)cell;
        free_marked(&own, atomic_exchange(&shelves[random_below(&seed, SHELVES)], cell));
    }
    pool_flush(&own);
    return NULL;
}

static void run_threads(void *(*run)(void *)) {
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run, (void *)i), 0);
    for (size_t i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

static void any_thread_may_free_any_cell(void **state) {
    (void)state;
    run_threads(swap_cells);
    for (size_t i = 0; i < SHELVES; i++) free_marked(&cache, shelves[i]);
    assert_int_equal(cells_given_twice, 0);
}

enum { PHASE_BYTES = 24 << 20, MOST_CELLS = PHASE_BYTES / 128, MOST_SLABS = 4096, SURVIVORS = 50 };

typedef struct Phase {
    unsigned size_class;
    size_t count;
    unsigned char *cells[MOST_CELLS];
} Phase;

static PoolSlab *slabs_seen[MOST_SLABS];
static size_t slab_count;

static void note_slab(PoolSlab *slab) {
    for (size_t i = slab_count; i--;)
        if (slabs_seen[i] == slab) return;
    assert_true(slab_count < MOST_SLABS);
    slabs_seen[slab_count++] = slab;
}

/* Of the slabs that the phases have used. */
static size_t resident_bytes(void) {
    const size_t page = (size_t)getpagesize();
    size_t bytes = 0;
    for (size_t i = 0; i < slab_count; i++) {
        unsigned char pages[POOL_SLAB_BYTES / 4096];
        assert_int_equal(mincore(slabs_seen[i], POOL_SLAB_BYTES, pages), 0);
        for (size_t at = 0; at < POOL_SLAB_BYTES / page; at++) bytes += (pages[at] & 1) * page;
    }
    return bytes;
}

/* The cells are left in a random order. */
static void fill_phase(Phase *phase, unsigned size_class) {
    const size_t bytes = pool_cell_bytes(size_class);
    uint64_t seed = size_class;
    phase->size_class = size_class;
    phase->count = PHASE_BYTES / bytes;
    for (size_t i = 0; i < phase->count; i++) {
        unsigned char *cell = memset(pool_take(&cache, size_class), (int)size_class, bytes);
        const size_t other = random_below(&seed, i + 1);
        phase->cells[i] = phase->cells[other];
        phase->cells[other] = cell;
        note_slab(pool_slab_of(cell));
    }
}

/* Its cache is not flushed, as an idle worker's would not be. */
static PoolCache other_cache;

static void *free_all_but_survivors(void *argument) {
    const Phase *phase = argument;
    for (size_t i = SURVIVORS; i < phase->count; i++)
        pool_give(&other_cache, phase->size_class, phase->cells[i]);
    return NULL;
}

static void freed_sizes_do_not_accumulate(void **state) {
    (void)state;
    static const unsigned order[] = {1, 6, 0, 3, 7, 1, 2, 6};
    enum { PHASES = sizeof order / sizeof *order };
    static Phase phase;
    unsigned char *survivors[PHASES][SURVIVORS];
    for (size_t i = 0; i < PHASES; i++) {
        fill_phase(&phase, POOL_FIRST_DATA + order[i]);
        if (getpagesize() == 4096) assert_in_range(resident_bytes(), PHASE_BYTES, PHASE_BYTES * 3 / 2);
        memcpy(survivors[i], phase.cells, sizeof survivors[i]);
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, free_all_but_survivors, &phase), 0);
        pthread_join(thread, NULL);
    }
    for (size_t i = 0; i < PHASES; i++)
        for (size_t k = 0; k < SURVIVORS; k++) {
            const unsigned size_class = POOL_FIRST_DATA + order[i];
            assert_true(is_filled(survivors[i][k], pool_cell_bytes(size_class), size_class));
            assert_ptr_equal(pool_data_cell_at(survivors[i][k]), survivors[i][k]);
            pool_give(&cache, size_class, survivors[i][k]);
        }
    pool_flush(&other_cache);
}

static void free_cells_stay_resident_until_the_heap_grows(void **state) {
    (void)state;
    static Phase phase;
    slab_count = 0;
    fill_phase(&phase, POOL_FIRST_DATA + 4);
    for (size_t i = 0; i < phase.count; i++) pool_give(&cache, phase.size_class, phase.cells[i]);
    pool_flush(&cache);
    assert_true(resident_bytes() >= PHASE_BYTES);
    pool_count_heap(&cache, PHASE_BYTES);
    assert_true(resident_bytes() <= slab_count * (size_t)getpagesize() + POOL_SLAB_BYTES);
    pool_count_heap(&cache, -PHASE_BYTES);
}

/* The last block stays, so that `free` cannot shorten the heap. */
static void freed_heap_goes_back_when_the_pool_grows(void **state) {
    (void)state;
    enum { BLOCK_BYTES = 1 << 14, BLOCKS = 3000 };
    static char *blocks[BLOCKS + 1];
    for (size_t i = 0; i <= BLOCKS; i++) {
        blocks[i] = memset(malloc(BLOCK_BYTES), 1, BLOCK_BYTES);
        pool_count_heap(&cache, BLOCK_BYTES);
    }
    void *middle = (void *)((uintptr_t)blocks[BLOCKS / 2] & -(uintptr_t)getpagesize());
    for (size_t i = 0; i < BLOCKS; i++) {
        free(blocks[i]);
        pool_count_heap(&cache, -BLOCK_BYTES);
    }
    pool_give(&cache, POOL_FIRST_DATA, pool_take(&cache, POOL_FIRST_DATA));
    unsigned char is_resident = 0;
    assert_true(mincore(middle, 1, &is_resident) || !(is_resident & 1));
    free(blocks[BLOCKS]);
}

static atomic_size_t cells_spoilt;

/* Each burst is of another class, so pages are given back while other threads take and fill cells. */
static void *fill_and_check(void *argument) {
    enum { BURST_BYTES = 6 << 20, BURSTS = 16 };
    PoolCache own = {0};
    unsigned char **cells = calloc(BURST_BYTES / 128, sizeof *cells);
    for (size_t burst = 0; burst < BURSTS; burst++) {
        const unsigned size_class =
            POOL_FIRST_DATA + (unsigned)(burst + (uintptr_t)argument) % POOL_DATA_CLASSES;
        const size_t bytes = pool_cell_bytes(size_class), count = BURST_BYTES / bytes;
        for (size_t i = 0; i < count; i++)
            cells[i] = memset(pool_take(&own, size_class), (int)(i | 1), bytes);
        for (size_t i = 0; i < count; i++) {
            if (cells[i][0] != (unsigned char)(i | 1) || memcmp(cells[i], cells[i] + 1, bytes - 1) != 0)
                cells_spoilt++;
            pool_give(&own, size_class, cells[i]);
        }
    }
    free(cells);
    pool_flush(&own);
    return NULL;
}

static void giving_pages_back_spoils_no_live_cell(void **state) {
    (void)state;
    run_threads(fill_and_check);
    assert_int_equal(cells_spoilt, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(cells_start_zero_and_never_overlap, all_cells_are_back),
        cmocka_unit_test_teardown(finds_a_data_cell_from_any_of_its_bytes, all_cells_are_back),
        cmocka_unit_test_teardown(other_addresses_are_not_data_cells, all_cells_are_back),
        cmocka_unit_test_teardown(a_search_finds_exactly_the_marked_cells, all_cells_are_back),
        cmocka_unit_test_teardown(any_thread_may_free_any_cell, all_cells_are_back),
        cmocka_unit_test_teardown(freed_sizes_do_not_accumulate, all_cells_are_back),
        cmocka_unit_test_teardown(free_cells_stay_resident_until_the_heap_grows, all_cells_are_back),
        cmocka_unit_test_teardown(freed_heap_goes_back_when_the_pool_grows, all_cells_are_back),
        cmocka_unit_test_teardown(giving_pages_back_spoils_no_live_cell, all_cells_are_back),
    };
    /* A sanitizer has a heap of its own. */
    const char *sanitizer = getenv("GEARS_TEST_FLAGS");
    if (sanitizer && *sanitizer) cmocka_set_skip_filter("freed_heap_*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
