#include "contest.h"

#include "harness.h"

#include <stdio.h>
#include <stdlib.h>

static const char usage[] = "work=fib|queens|tree|sort|knapsack|strassen size=N\n"
                            "work=saxpy|sum|triangle size=N passes=N\n"
                            "style=NAME cutoff=DEPTH";

static const Contestant *side;

/* ---- Recursions, which are timed once and cold ---- */

static double time_fib(size_t n) {
    stopwatch_start();
    const long answer = side->fib((int)n);
    const double seconds = stopwatch_stop();
    long current = 0;
    for (long next = 1; n--; current = next - current) next += current;
    if (answer != current) fail("got %ld, not %ld", answer, current);
    return seconds;
}

static long count_leaves(Node node) {
    Node children[MOST_CHILDREN];
    const int count = node_children(node, children);
    long sum = count ? 0 : leaf_value(node);
    for (int i = 0; i < count; i++) sum += count_leaves(children[i]);
    return sum;
}

static double time_search(Node root) {
    stopwatch_start();
    const long answer = side->search(root);
    const double seconds = stopwatch_stop();
    if (answer != count_leaves(root)) fail("got %ld, which differs from the serial twin's", answer);
    return seconds;
}

static double time_queens(size_t size) {
    if (size > MOST_CHILDREN) fail("a board has at most %d columns", MOST_CHILDREN);
    return time_search((Node){.board = (uint16_t)((1U << size) - 1)});
}

static double time_tree(size_t levels) { return time_search((Node){.full_levels = (uint16_t)levels}); }

static double time_sort(size_t count) {
    uint32_t *keys = allocate_warm(2 * count * sizeof *keys);
    uint64_t fingerprint = 0;
    for (size_t i = 0; i < count; i++) fingerprint += scramble(keys[i] = (uint32_t)scramble(i + 1));
    stopwatch_start();
    side->sort(keys, keys + count, count);
    const double seconds = stopwatch_stop();
    for (size_t i = 0; i < count; i++) {
        if (i && keys[i - 1] > keys[i]) fail("keys %zu and %zu are out of order", i - 1, i);
        fingerprint -= scramble(keys[i]);
    }
    if (fingerprint) fail("the keys are not the original ones");
    free(keys);
    return seconds;
}

static int best_by_table(const Knapsack *knapsack) {
    int *best = allocate_warm(((size_t)knapsack->capacity + 1) * sizeof *best);
    for (int i = 0; i < knapsack->count; i++)
        for (int room = knapsack->capacity; room >= knapsack->weights[i]; room--) {
            const int value = best[room - knapsack->weights[i]] + knapsack->values[i];
            if (value > best[room]) best[room] = value;
        }
    const int answer = best[knapsack->capacity];
    free(best);
    return answer;
}

/* The bound starts just under the optimum, so that every order of search visits nearly the same nodes. */
static double time_knapsack(size_t count) {
    static Knapsack knapsack;
    if (count > MOST_ITEMS) fail("at most %d items", MOST_ITEMS);
    knapsack.count = (int)count;
    for (int i = 0; i < knapsack.count; i++) {
        knapsack.weights[i] = 500 + 20 * i + (int)(scramble((uint64_t)i + 1) % 20);
        knapsack.values[i] = knapsack.weights[i] + 100;
        knapsack.capacity += knapsack.weights[i] / 2;
    }
    const int optimum = best_by_table(&knapsack);
    knapsack.best = optimum - 1;
    stopwatch_start();
    side->pack(&knapsack);
    const double seconds = stopwatch_stop();
    if (knapsack.best != optimum) fail("got %d, not %d", (int)knapsack.best, optimum);
    return seconds;
}

static void multiply_vector(size_t n, const double *matrix, const double *vector, double *product) {
    for (size_t y = 0; y < n; y++) {
        product[y] = 0;
        for (size_t x = 0; x < n; x++) product[y] += matrix[y * n + x] * vector[x];
    }
}

/* The entries are small integers, so Freivalds' check, that C w is A (B w), is exact. */
static double time_strassen(size_t n) {
    if (n & (n - 1)) fail("the size must be a power of 2");
    double *a = allocate_warm((3 * n + 4) * n * sizeof *a), *b = a + n * n, *c = b + n * n, *w = c + n * n;
    for (size_t i = 0; i < 2 * n * n; i++) a[i] = (double)(scramble(i + 1) % 9) - 4;
    stopwatch_start();
    side->strassen(n, a, b, c);
    const double seconds = stopwatch_stop();
    for (size_t i = 0; i < n; i++) w[i] = (double)(i + 1);
    multiply_vector(n, b, w, w + n);
    multiply_vector(n, a, w + n, w + 2 * n);
    multiply_vector(n, c, w, w + 3 * n);
    for (size_t y = 0; y < n; y++)
        if (w[2 * n + y] != w[3 * n + y]) fail("row %zu of the product is wrong", y);
    free(a);
    return seconds;
}

/* ---- Loops: the time of a pass, after one that is not counted ---- */

static double time_saxpy(size_t count) {
    const size_t passes = option_count("passes", 10);
    float *x = allocate_warm(count * sizeof *x), *y = allocate_warm(count * sizeof *y);
    for (size_t i = 0; i < count; i++) x[i] = (float)(i % 4);
    for (size_t pass = 0; pass <= passes; pass++) {
        if (pass == 1) stopwatch_start();
        side->saxpy(count, 2, x, y);
    }
    const double seconds = stopwatch_stop();
    for (size_t i = 0; i < count; i++)
        if (y[i] != 2 * x[i] * (float)(passes + 1)) fail("element %zu is wrong", i);
    free(x), free(y);
    return seconds / (double)passes;
}

static double time_sum(size_t count) {
    const size_t passes = option_count("passes", 10);
    double *x = allocate_warm(count * sizeof *x), expected = 0;
    for (size_t i = 0; i < count; i++) expected += x[i] = (double)(i % 1000);
    for (size_t pass = 0; pass <= passes; pass++) {
        if (pass == 1) stopwatch_start();
        if (side->sum(count, x) != expected) fail("the sum of pass %zu is wrong", pass);
    }
    const double seconds = stopwatch_stop();
    free(x);
    return seconds / (double)passes;
}

/* Even positions hold their own number, and odd ones 0. */
static double time_triangle(size_t count) {
    const size_t passes = option_count("passes", 10);
    uint32_t *x = allocate_warm(count * sizeof *x), *ranks = allocate_warm(count * sizeof *ranks);
    for (size_t i = 0; i < count; i += 2) x[i] = (uint32_t)i;
    for (size_t pass = 0; pass <= passes; pass++) {
        if (pass == 1) stopwatch_start();
        side->triangle(count, x, ranks);
    }
    const double seconds = stopwatch_stop();
    if (memcmp(x, ranks, count * sizeof *x) != 0) fail("the ranks are wrong");
    free(x), free(ranks);
    return seconds / (double)passes;
}

int contest_main(int argc, char **argv, const Contestant *contestant) {
    static const char *const names[] = {"fib",      "queens", "tree", "sort",     "knapsack",
                                        "strassen", "saxpy",  "sum",  "triangle", NULL};
    static double (*const works[])(size_t) = {time_fib,   time_queens,   time_tree,
                                              time_sort,  time_knapsack, time_strassen,
                                              time_saxpy, time_sum,      time_triangle};
    options_read(argc, argv, usage);
    side = contestant;
    side->start(option_workers());
    printf("seconds=%.6g\n", works[option_choice("work", names)](option_count("size", 8)));
    return EXIT_SUCCESS;
}
