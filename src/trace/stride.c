#include "trace/stride.h"

#include "base/numbers.h"

enum { FEWEST_GUESSED = 16, MOST_GUESSED = 1024 };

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
    if (++stride->credit < FEWEST_GUESSED || offset <= before || step < bytes) return (Guess){0};
    const size_t wanted = smaller(stride->credit, MOST_GUESSED);
    /* Those that this one has overtaken are about to come. */
    const size_t from = (offset - before) / step < wanted ? before : offset;
    const size_t count = smaller(wanted, (limit - bytes - from) / step);
    stride->furthest = from + count * step;
    stride->credit -= count;
    return (Guess){from + step, step, count};
}

/* Each gives back what it cost, and counts as a section. */
void stride_confirm(Stride *stride, size_t count) { stride->credit += 2 * count; }
