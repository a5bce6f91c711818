/* Reduce, and scan in two passes. Each group takes one span of the elements and waits for no other group, so
 * any device can run these, and floating sums come out the same every time.
 * Built with NUMBER (uint, ulong, float or double), IS_FLOATING, IS_DOUBLE, GROUP (a power of two), and
 * ITEMS: the elements that a work-item scans at a time, an odd number to avoid bank conflicts. */

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#pragma OPENCL FP_CONTRACT OFF

/* WITHOUT_FP64 is for the tests. */
#if IS_DOUBLE && (!defined cl_khr_fp64 || defined WITHOUT_FP64)
#define IS_SOFT 1
#define PLUS soft_add
#include "parts/soft_double.cl"
typedef ulong Number;
#else
#define IS_SOFT 0
typedef NUMBER Number;
#endif

#include "parts/group.cl"

/* As fold_for numbers them, in gears/device/fold_plan.c. */
enum { ADD, MULTIPLY, AND, OR, XOR, MIN, MAX, SIGNED_MIN, SIGNED_MAX };

#if IS_FLOATING
#define EACH_FOLD(X) X(ADD) X(MULTIPLY) X(MIN) X(MAX)
#else
#define EACH_FOLD(X) X(ADD) X(MULTIPLY) X(AND) X(OR) X(XOR) X(MIN) X(MAX) X(SIGNED_MIN) X(SIGNED_MAX)
#endif

#if IS_SOFT

INLINE Number combine(uint fold, Number a, Number b) {
    if (fold == MIN || fold == MAX) return soft_extreme(a, b, fold == MIN);
    return fold == MULTIPLY ? soft_multiply(a, b) : soft_add(a, b);
}

#elif IS_FLOATING

INLINE Number combine(uint fold, Number a, Number b) {
    return fold == MIN ? fmin(a, b) : fold == MAX ? fmax(a, b) : fold == MULTIPLY ? a * b : a + b;
}

#else

#define SIGN ((Number)1 << (8 * sizeof(Number) - 1))

INLINE Number combine(uint fold, Number a, Number b) {
    switch (fold) {
    case MULTIPLY: return a * b;
    case AND: return a & b;
    case OR: return a | b;
    case XOR: return a ^ b;
    case MIN: return a < b ? a : b;
    case MAX: return a > b ? a : b;
    case SIGNED_MIN: return (a ^ SIGN) < (b ^ SIGN) ? a : b;
    case SIGNED_MAX: return (a ^ SIGN) > (b ^ SIGN) ? a : b;
    default: return a + b;
    }
}

#endif

/* Loads in flight on a GPU, and the lanes of a vector on a CPU. */
#define ACCUMULATORS 16

/* This work-item's share of `count` elements. */
INLINE Number fold_share(uint fold, Number identity, global const Number *from, ulong count) {
    Number accumulators[ACCUMULATORS];
    UNROLLED for (uint s = 0; s < ACCUMULATORS; s++) accumulators[s] = identity;
    ulong i = item();
    for (; i + (ACCUMULATORS - 1) * GROUP < count; i += ACCUMULATORS * GROUP) {
        UNROLLED for (uint s = 0; s < ACCUMULATORS; s++) {
            accumulators[s] = combine(fold, accumulators[s], from[i + s * GROUP]);
        }
    }
    Number folded = identity;
    for (; i < count; i += GROUP) folded = combine(fold, folded, from[i]);
    UNROLLED for (uint s = 0; s < ACCUMULATORS; s++) folded = combine(fold, folded, accumulators[s]);
    return folded;
}

INLINE Number fold_group(uint fold, Number mine, local Number *workspace) {
    workspace[item()] = mine;
    group_barrier();
    for (uint distance = GROUP / 2; distance > 0; distance /= 2) {
        if (item() < distance)
            workspace[item()] = combine(fold, workspace[item()], workspace[item() + distance]);
        group_barrier();
    }
    return workspace[0];
}

INLINE ulong span_start(ulong span) { return get_group_id(0) * span; }
INLINE ulong span_length(ulong span, ulong count) { return min(span, count - span_start(span)); }

/* Writes one element of `to` for each span. */
GROUP_KERNEL void fold_spans(global const Number *from, ulong from_first, global Number *to, ulong to_first,
                             ulong count, ulong span, uint fold, Number identity) {
    local Number workspace[GROUP];
    from += from_first + span_start(span);
    Number mine = 0;
    /* Each fold gets a loop of its own, with no choice inside it. */
#define CASE(name)                                                                                           \
    case name: mine = fold_share(name, identity, from, span_length(span, count)); break;
    switch (fold) { EACH_FOLD(CASE) }
    const Number folded = fold_group(fold, mine, workspace);
    if (item() == 0) to[to_first + get_group_id(0)] = folded;
}

#define TILE (GROUP * ITEMS)

/* Scans the first `length` elements, at most a tile, on from `base`, and gives their sum. They pass through
 * `stage`, so that neighbouring work-items touch neighbouring elements of global memory. */
INLINE Number scan_tile(global const Number *from, global Number *to, uint length, Number base,
                        bool is_inclusive, local Number *stage, local Number *workspace) {
    UNROLLED for (uint i = 0; i < ITEMS; i++) {
        const uint place = i * GROUP + item();
        stage[place] = place < length ? from[place] : 0;
    }
    group_barrier();
    local Number *mine = stage + item() * ITEMS;
    Number own = 0, total;
    UNROLLED for (uint i = 0; i < ITEMS; i++) own = PLUS(own, mine[i]);
    Number running = sum_of_earlier_items(own, &total, workspace);
    UNROLLED for (uint i = 0; i < ITEMS; i++) {
        const Number next = PLUS(running, mine[i]);
        mine[i] = PLUS(base, is_inclusive ? next : running);
        running = next;
    }
    group_barrier();
    UNROLLED for (uint i = 0; i < ITEMS; i++) {
        const uint place = i * GROUP + item();
        if (place < length) to[place] = stage[place];
    }
    return total;
}

/* The same for a group of one work-item. */
INLINE Number scan_alone(global const Number *from, global Number *to, uint length, Number base,
                         bool is_inclusive) {
    Number running = 0;
    for (uint i = 0; i < length; i++) {
        const Number next = PLUS(running, from[i]);
        to[i] = PLUS(base, is_inclusive ? next : running);
        running = next;
    }
    return running;
}

/* `sums` has the sum of each span but the last. */
GROUP_KERNEL void scan_spans(global const Number *from, ulong from_first, global Number *to, ulong to_first,
                             ulong count, ulong span, uint is_inclusive, global const Number *sums) {
    local Number stage[GROUP > 1 ? TILE : 1], workspace[GROUP];
    const Number base = fold_group(ADD, fold_share(ADD, 0, sums, get_group_id(0)), workspace);
    const ulong end = span_start(span) + span_length(span, count);
    Number within = 0;
    for (ulong start = span_start(span); start < end; start += TILE) {
        const uint length = (uint)min((ulong)TILE, end - start);
        global const Number *source = from + from_first + start;
        global Number *target = to + to_first + start;
        const Number before = PLUS(base, within);
        const Number sum = GROUP > 1
                               ? scan_tile(source, target, length, before, is_inclusive, stage, workspace)
                               : scan_alone(source, target, length, before, is_inclusive);
        within = PLUS(within, sum);
    }
}
