#include "base/containers/heap.h"

#include "unit.h"

#include <stdbool.h>

enum { NODES = 300 };

static bool precedes(const HeapNode *a, const HeapNode *b) {
    return a->rank != b->rank ? a->rank < b->rank : a->serial < b->serial;
}

static void always_gives_the_lowest(void **state) {
    (void)state;
    static const int64_t ranks[] = {INT64_MIN, -2, -1, 0, 1, 2, INT64_MAX};
    HeapNode nodes[NODES], *heap = NULL;
    bool is_in[NODES] = {0};
    uint64_t seed = 1;
    for (uint64_t step = 0; step < 30000; step++) {
        const size_t pick = random_below(&seed, NODES);
        if (!is_in[pick]) {
            nodes[pick].rank = ranks[random_below(&seed, sizeof ranks / sizeof *ranks)];
            nodes[pick].serial = step;
            heap_push(&heap, &nodes[pick]);
            is_in[pick] = true;
            continue;
        }
        const HeapNode *lowest = &nodes[pick];
        for (size_t i = 0; i < NODES; i++)
            if (is_in[i] && precedes(&nodes[i], lowest)) lowest = &nodes[i];
        assert_ptr_equal(heap_pop(&heap), lowest);
        is_in[lowest - nodes] = false;
    }
}

/* Rising ranks give the root every node as a child, and falling ones give one long spine. */
static void drains_lopsided_heaps_in_order(void **state) {
    (void)state;
    enum { MANY = 300000 };
    static HeapNode nodes[MANY];
    for (int falls = 0; falls < 2; falls++) {
        HeapNode *heap = NULL;
        for (int i = 0; i < MANY; i++) {
            nodes[i].rank = falls ? MANY - 1 - i : i;
            heap_push(&heap, &nodes[i]);
        }
        for (int i = 0; i < MANY; i++) assert_int_equal(heap_pop(&heap)->rank, i);
        assert_null(heap);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(always_gives_the_lowest),
        cmocka_unit_test(drains_lopsided_heaps_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
