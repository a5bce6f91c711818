/* The serial parts of the recursions, the same for every contestant. */
#ifndef BENCH_PORTING_KERNELS_H
#define BENCH_PORTING_KERNELS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* ---- Merge sort ---- */

enum { MOST_INSERTED = 16 };

static inline void insertion_sort(uint32_t *keys, size_t count) {
    for (size_t i = 1; i < count; i++) {
        const uint32_t key = keys[i];
        size_t at = i;
        for (; at > 0 && keys[at - 1] > key; at--) keys[at] = keys[at - 1];
        keys[at] = key;
    }
}

static inline void merge_halves(uint32_t *keys, uint32_t *spare, size_t count) {
    const size_t half = count / 2;
    memcpy(spare, keys, half * sizeof *keys);
    for (size_t left = 0, right = half, to = 0; left < half;)
        keys[to++] = right < count && keys[right] < spare[left] ? keys[right++] : spare[left++];
}

/* ---- Branch and bound: the 0-1 knapsack, its items in falling order of value for their weight ---- */

enum { MOST_ITEMS = 64 };

typedef struct Knapsack {
    int count, capacity, weights[MOST_ITEMS], values[MOST_ITEMS];
    atomic_int best;
} Knapsack;

/* Records the choice so far, and says whether the items from `next` on might improve on the best. */
static inline bool is_promising(Knapsack *knapsack, int next, int room, int value) {
    if (room < 0) return false;
    int best = atomic_load_explicit(&knapsack->best, memory_order_relaxed);
    while (value > best && !atomic_compare_exchange_weak(&knapsack->best, &best, value)) continue;
    return next < knapsack->count && value + room * knapsack->values[next] / knapsack->weights[next] > best;
}

/* ---- Strassen's product. A matrix is its first element and the length of its array's rows. ---- */

enum { STRASSEN_LEAF = 64, STRASSEN_PRODUCTS = 7 };

/* A factor is one quadrant plus `sign` times another. They are numbered along the rows. */
typedef struct Factor {
    int first, sign, second;
} Factor;

extern const Factor strassen_factors[STRASSEN_PRODUCTS][2];

void multiply_leaf(size_t n, const double *a, size_t a_row, const double *b, size_t b_row, double *c,
                   size_t c_row);
void add_quadrants(size_t n, const double *first, int sign, const double *second, size_t row, double *sum);

/* `products` holds the seven, each of half the side. */
void combine_products(size_t half, const double *products, double *c, size_t c_row);

#endif
