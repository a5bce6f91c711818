/* Ordinary C made parallel. A contestant gives these functions; contest.c makes their inputs, times them and
 * checks their results. */
#ifndef BENCH_PORTING_CONTEST_H
#define BENCH_PORTING_CONTEST_H

#include "kernels.h"
#include "work.h"

typedef struct Contestant {
    void (*start)(int workers);

    long (*fib)(int n);
    long (*search)(Node root);
    void (*sort)(uint32_t *keys, uint32_t *spare, size_t count);
    void (*pack)(Knapsack *knapsack);
    void (*strassen)(size_t n, const double *a, const double *b, double *c);

    void (*saxpy)(size_t count, float factor, const float *x, float *y);
    double (*sum)(size_t count, const double *x);
    void (*triangle)(size_t count, const uint32_t *x, uint32_t *ranks); /* how many earlier ones are less */
} Contestant;

int contest_main(int argc, char **argv, const Contestant *contestant);

#endif
