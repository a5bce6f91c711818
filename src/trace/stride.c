#include "trace/stride.h"

#include "base/numbers.h"

enum { FEWEST_SEEN = 16, MOST_GUESSED = 1024 };

static size_t common_divisor(size_t a, size_t b) {
    while (b) {
        const size_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

Guess stride_guess(Stride *stride, size_t offset, size_t bytes, size_t limit) {
    if (bytes != stride->bytes) *stride = (Stride){.bytes = bytes, .furthest = offset};
    const size_t before = stride->furthest;
    const size_t step = stride->step =
        common_divisor(stride->step, larger(offset, before) - smaller(offset, before));
    stride->furthest = larger(offset, before);
    if (++stride->count < FEWEST_SEEN || offset <= before || step < bytes) return (Guess){0};
    const size_t wanted = smaller(stride->count, MOST_GUESSED);
    /* Those that this one has overtaken are about to come. */
    const size_t from = (offset - before) / step < wanted ? before : offset;
    const size_t count = smaller(wanted, (limit - bytes - from) / step);
    stride->furthest = from + count * step;
    stride->count += count;
    return (Guess){from + step, step, count};
}
