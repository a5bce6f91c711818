// tbb::parallel_scan. Each of its two passes has a loop of its own, so that the first is vectorised.
#include "contest.h"
#include "harness.h"

#include <functional>
#include <tbb/blocked_range.h>
#include <tbb/global_control.h>
#include <tbb/parallel_scan.h>

using Range = tbb::blocked_range<size_t>;

constexpr size_t grain = 1 << 14;

static void start(int workers) {
    static const tbb::global_control control(tbb::global_control::max_allowed_parallelism, workers);
}

VECTOR_CLONES static uint32_t sum_of(const uint32_t *from, size_t count) {
    uint32_t sum = 0;
    for (size_t i = 0; i < count; i++) sum += from[i];
    return sum;
}

static void scan(const uint32_t *from, uint32_t *to, size_t count) {
    const auto pass = [=](const Range &range, uint32_t sum, bool is_final) {
        const size_t first = range.begin(), end = range.end();
        if (!is_final) return sum + sum_of(from + first, end - first);
        for (size_t i = first; i < end; i++) to[i] = sum += from[i];
        return sum;
    };
    tbb::parallel_scan(Range(0, count, grain), uint32_t{0}, pass, std::plus<>());
}

int main(int argc, char **argv) {
    const Contestant contestant = {start, nullptr, scan};
    return run_contest(argc, argv, &contestant);
}
