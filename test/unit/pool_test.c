#include "base/pool.h"

#include "unit.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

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

static void any_thread_may_free_any_cell(void **state) {
    (void)state;
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, swap_cells, (void *)i), 0);
    for (size_t i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    for (size_t i = 0; i < SHELVES; i++) free_marked(&cache, shelves[i]);
    assert_int_equal(cells_given_twice, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(cells_start_zero_and_never_overlap, all_cells_are_back),
        cmocka_unit_test_teardown(finds_a_data_cell_from_any_of_its_bytes, all_cells_are_back),
        cmocka_unit_test_teardown(other_addresses_are_not_data_cells, all_cells_are_back),
        cmocka_unit_test_teardown(a_search_finds_exactly_the_marked_cells, all_cells_are_back),
        cmocka_unit_test_teardown(any_thread_may_free_any_cell, all_cells_are_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
