/* The works in OpenMP, whose recursions start tasks only down to the depth cutoff=. Built without -fopenmp
 * and run with cutoff=0, this is their serial twin. */
#include "contest.h"
#include "harness.h"

#include <stdlib.h>

#ifdef _OPENMP
#include <omp.h>
#endif

static int cutoff;

static void start(int workers) {
    cutoff = (int)option_number("cutoff", 0);
#ifdef _OPENMP
    omp_set_num_threads(workers);
#else
    (void)workers;
#endif
}

static long serial_fib(int n) { return n < 2 ? n : serial_fib(n - 1) + serial_fib(n - 2); }

static long fib(int n, int depth) {
    if (n < 2 || depth >= cutoff) return serial_fib(n);
    long a = 0;
#pragma omp task shared(a)
    a = fib(n - 1, depth + 1);
    const long b = fib(n - 2, depth + 1);
#pragma omp taskwait
    return a + b;
}

static long serial_search(Node node) {
    Node children[MOST_CHILDREN];
    const int count = node_children(node, children);
    long sum = count ? 0 : leaf_value(node);
    for (int i = 0; i < count; i++) sum += serial_search(children[i]);
    return sum;
}

static long search(Node node, int depth) {
    if (depth >= cutoff) return serial_search(node);
    Node children[MOST_CHILDREN];
    long parts[MOST_CHILDREN];
    const int count = node_children(node, children);
    for (int i = 0; i < count; i++) {
#pragma omp task shared(parts, children)
        parts[i] = search(children[i], depth + 1);
    }
#pragma omp taskwait
    return count ? sum_of(parts, count) : leaf_value(node);
}

static void sort(uint32_t *keys, uint32_t *spare, size_t count, int depth) {
    if (count <= MOST_INSERTED) {
        insertion_sort(keys, count);
        return;
    }
    const size_t half = count / 2;
    if (depth < cutoff) {
#pragma omp task
        sort(keys, spare, half, depth + 1);
        sort(keys + half, spare + half, count - half, depth + 1);
#pragma omp taskwait
    } else {
        sort(keys, spare, half, depth);
        sort(keys + half, spare + half, count - half, depth);
    }
    merge_halves(keys, spare, count);
}

static void serial_pack(Knapsack *knapsack, int next, int room, int value) {
    if (!is_promising(knapsack, next, room, value)) return;
    serial_pack(knapsack, next + 1, room - knapsack->weights[next], value + knapsack->values[next]);
    serial_pack(knapsack, next + 1, room, value);
}

static void pack(Knapsack *knapsack, int next, int room, int value) {
    if (next >= cutoff) {
        serial_pack(knapsack, next, room, value);
    } else if (is_promising(knapsack, next, room, value)) {
#pragma omp task
        pack(knapsack, next + 1, room - knapsack->weights[next], value + knapsack->values[next]);
        pack(knapsack, next + 1, room, value);
    }
}

static double *new_matrices(size_t count, size_t n) {
    double *memory = malloc(count * n * n * sizeof *memory);
    if (!memory) fail("cannot allocate %zu matrices of %zu rows", count, n);
    return memory;
}

static void form_factor(size_t half, const double *whole, Factor factor, double *sum) {
    const double *quadrants[] = {whole, whole + half, whole + 2 * half * half,
                                 whole + 2 * half * half + half};
    add_quadrants(half, quadrants[factor.first], factor.sign, quadrants[factor.second], 2 * half, sum);
}

static void strassen(size_t n, const double *a, const double *b, double *c, int depth) {
    if (n <= STRASSEN_LEAF) {
        multiply_leaf(n, a, n, b, n, c, n);
        return;
    }
    const size_t half = n / 2, size = half * half;
    double *products = new_matrices(STRASSEN_PRODUCTS, half);
    for (size_t i = 0; i < STRASSEN_PRODUCTS; i++) {
#pragma omp task if (depth < cutoff)
        {
            double *factors = new_matrices(2, half);
            form_factor(half, a, strassen_factors[i][0], factors);
            form_factor(half, b, strassen_factors[i][1], factors + size);
            strassen(half, factors, factors + size, products + i * size, depth + 1);
            free(factors);
        }
    }
#pragma omp taskwait
    combine_products(half, products, c, n);
    free(products);
}

#define IN_A_TEAM _Pragma("omp parallel") _Pragma("omp single")

static long run_fib(int n) {
    long answer = 0;
    IN_A_TEAM answer = fib(n, 0);
    return answer;
}

static long run_search(Node root) {
    long answer = 0;
    IN_A_TEAM answer = search(root, 0);
    return answer;
}

static void run_sort(uint32_t *keys, uint32_t *spare, size_t count) { IN_A_TEAM sort(keys, spare, count, 0); }

static void run_pack(Knapsack *knapsack) { IN_A_TEAM pack(knapsack, 0, knapsack->capacity, 0); }

static void run_strassen(size_t n, const double *a, const double *b, double *c) {
    IN_A_TEAM strassen(n, a, b, c, 0);
}

/* Each region is apart from its loop, because compilers do not clone the function that they make of a region.
 */

VECTOR_CLONES static void share_saxpy(size_t count, float factor, const float *x, float *y) {
#pragma omp for simd schedule(static) nowait
    for (size_t i = 0; i < count; i++) y[i] += factor * x[i];
}

static void saxpy(size_t count, float factor, const float *x, float *y) {
#pragma omp parallel
    share_saxpy(count, factor, x, y);
}

static double total;

VECTOR_CLONES static void share_sum(size_t count, const double *x) {
#pragma omp for simd schedule(static) reduction(+ : total) nowait
    for (size_t i = 0; i < count; i++) total += x[i];
}

static double sum(size_t count, const double *x) {
    total = 0;
#pragma omp parallel
    share_sum(count, x);
    return total;
}

VECTOR_CLONES static void share_triangle(size_t count, const uint32_t *x, uint32_t *ranks) {
#pragma omp for schedule(runtime) nowait
    for (size_t i = 0; i < count; i++) {
        uint32_t rank = 0;
        for (size_t j = 0; j < i; j++) rank += x[j] < x[i];
        ranks[i] = rank;
    }
}

static void triangle(size_t count, const uint32_t *x, uint32_t *ranks) {
#pragma omp parallel
    share_triangle(count, x, ranks);
}

int main(int argc, char **argv) {
    const Contestant openmp = {start,        run_fib, run_search, run_sort, run_pack,
                               run_strassen, saxpy,   sum,        triangle};
    return contest_main(argc, argv, &openmp);
}
