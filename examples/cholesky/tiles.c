#include "tiles.h"

#include "common/scramble.h"

#include <cblas.h>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

/* OpenBLAS has LAPACK's routines but no header for them. The last parameter is Fortran's string length. */
void dpotrf_(const char *triangle, const blasint *order, double *matrix, const blasint *leading,
             blasint *status, size_t triangle_length);

void tiles_use_one_thread(void) { openblas_set_num_threads(1); }

/* A number in [-0.5, 0.5) that depends only on the key. */
static double scatter(uint64_t key) { return (double)(int64_t)(scramble(key) >> 11) * 0x1p-53 - 0.5; }

/* The diagonal outweighs the rest of its row, which makes the matrix positive definite. */
static double element(int order, size_t row, size_t column) {
    if (row == column) return order + scatter(row);
    return row > column ? scatter(row << 32 | column) : scatter(column << 32 | row);
}

static size_t first_row(Tiling tiling, int row) { return (size_t)row * tiling.tile; }

void tile_generate(Tiling tiling, int row, int column, double *tile) {
    size_t rows = tile_rows(tiling, row), columns = tile_rows(tiling, column);
    size_t top = first_row(tiling, row), left = first_row(tiling, column);
    for (size_t x = 0; x < columns; x++)
        for (size_t y = 0; y < rows; y++) tile[x * rows + y] = element(tiling.order, top + y, left + x);
}

bool tile_potrf(Tiling tiling, int k, double *kk) {
    blasint order = tile_rows(tiling, k), status = 0;
    dpotrf_("L", &order, kk, &order, &status, 1);
    return status == 0;
}

void tile_trsm(Tiling tiling, int i, int k, const double *kk, double *ik) {
    int rows = tile_rows(tiling, i), depth = tile_rows(tiling, k);
    cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, rows, depth, 1, kk, depth,
                ik, rows);
}

void tile_syrk(Tiling tiling, int i, int k, const double *ik, double *ii) {
    int rows = tile_rows(tiling, i), depth = tile_rows(tiling, k);
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, rows, depth, -1, ik, rows, 1, ii, rows);
}

void tile_gemm(Tiling tiling, int i, int j, int k, const double *ik, const double *jk, double *ij) {
    int rows = tile_rows(tiling, i), columns = tile_rows(tiling, j), depth = tile_rows(tiling, k);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, rows, columns, depth, -1, ik, rows, jk, columns, 1,
                ij, rows);
}

/* product += L x, or L' x. Whatever lies above the diagonal of a diagonal tile is not part of L. */
static void multiply_by_tile(Tiling tiling, int row, int column, const double *tile, bool transposed,
                             const double *x, double *product) {
    size_t rows = tile_rows(tiling, row), columns = tile_rows(tiling, column);
    size_t top = first_row(tiling, row), left = first_row(tiling, column);
    for (size_t j = 0; j < columns; j++) {
        for (size_t i = row == column ? j : 0; i < rows; i++) {
            if (transposed)
                product[left + j] += tile[j * rows + i] * x[top + i];
            else
                product[top + i] += tile[j * rows + i] * x[left + j];
        }
    }
}

static void multiply_by_factor(Tiling tiling, double *const *factor, bool transposed, const double *x,
                               double *product) {
    for (int row = 0; row < tiles_per_side(tiling); row++)
        for (int column = 0; column <= row; column++)
            multiply_by_tile(tiling, row, column, factor[tile_index(row, column)], transposed, x, product);
}

double tiles_residual(Tiling tiling, double *const *factor) {
    size_t order = tiling.order;
    double *x = calloc(3 * order, sizeof *x);
    if (!x) return NAN;
    double *halfway = x + order, *product = halfway + order;
    for (size_t i = 0; i < order; i++) x[i] = 1 + scatter(~i);
    multiply_by_factor(tiling, factor, true, x, halfway);
    multiply_by_factor(tiling, factor, false, halfway, product);

    double error = 0, size = 0;
    for (size_t row = 0; row < order; row++) {
        double expected = 0;
        for (size_t column = 0; column < order; column++)
            expected += element(tiling.order, row, column) * x[column];
        error += (expected - product[row]) * (expected - product[row]);
        size += expected * expected;
    }
    free(x);
    return sqrt(error / size);
}

bool residual_is_small(Tiling tiling, double residual) { return residual < 8 * DBL_EPSILON * tiling.order; }
