#include "kernels.h"

#include "harness.h"

const Factor strassen_factors[STRASSEN_PRODUCTS][2] = {
    {{0, 1, 3}, {0, 1, 3}}, {{2, 1, 3}, {0, 0, 0}},  {{0, 0, 0}, {1, -1, 3}}, {{3, 0, 3}, {2, -1, 0}},
    {{0, 1, 1}, {3, 0, 3}}, {{2, -1, 0}, {0, 1, 1}}, {{1, -1, 3}, {2, 1, 3}},
};

VECTOR_CLONES static void multiply_row(size_t n, const double *a, const double *b, size_t b_row,
                                       double *restrict c) {
    memset(c, 0, n * sizeof *c);
    for (size_t k = 0; k < n; k++)
        for (size_t x = 0; x < n; x++) c[x] += a[k] * b[k * b_row + x];
}

void multiply_leaf(size_t n, const double *a, size_t a_row, const double *b, size_t b_row, double *c,
                   size_t c_row) {
    for (size_t y = 0; y < n; y++) multiply_row(n, a + y * a_row, b, b_row, c + y * c_row);
}

void add_quadrants(size_t n, const double *first, int sign, const double *second, size_t row, double *sum) {
    for (size_t y = 0; y < n; y++)
        for (size_t x = 0; x < n; x++) sum[y * n + x] = first[y * row + x] + sign * second[y * row + x];
}

void combine_products(size_t half, const double *products, double *c, size_t c_row) {
    const size_t size = half * half;
    for (size_t y = 0; y < half; y++) {
        double *upper = c + y * c_row, *lower = upper + half * c_row;
        for (size_t x = 0; x < half; x++) {
            const double *m = products + y * half + x;
            upper[x] = m[0] + m[3 * size] - m[4 * size] + m[6 * size];
            upper[half + x] = m[2 * size] + m[4 * size];
            lower[x] = m[size] + m[3 * size];
            lower[half + x] = m[0] - m[size] + m[2 * size] + m[5 * size];
        }
    }
}
