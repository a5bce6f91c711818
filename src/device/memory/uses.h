/* The byte ranges that a job's parameters cover. Any thread may call. */
#ifndef GEARS_DEVICE_USES_H
#define GEARS_DEVICE_USES_H

#include "base/containers/range_set.h"
#include "device/device.h"

static inline size_t span_end(Span span) { return span.offset + span.bytes; }
static inline bool spans_meet(Span a, Span b) { return a.offset < span_end(b) && b.offset < span_end(a); }
static inline Span span_of(const Range *range) { return (Span){range->offset, range->bytes}; }

static inline Block block_of(Span span) { return (Block){span.offset, span.bytes, NO_PITCH}; }

/* The first run of a block from `at` on, which is 0 or where one ends; or no bytes. */
static inline Span run_from(Block block, size_t at) {
    if (!block.pitch.row) return (Span){block.first, at ? 0 : block.bytes};
    const Interval run = block_run_from(&block, at);
    return (Span){run.first, run.end - run.first};
}

/* The body may advance `rest`, as range_set_next_part does. */
#define EACH_RUN(rest, block)                                                                                \
    for (Span rest##_run = run_from(block, 0), (rest) = rest##_run; rest##_run.bytes;                        \
         (rest) = rest##_run = run_from(block, span_end(rest##_run)))

static inline bool set_meets(const RangeSet *set, Block block) {
    if (!range_set_intersects(set, block.first, block.bytes)) return false;
    if (!block.pitch.row) return true;
    EACH_RUN (run, block)
        if (range_set_intersects(set, run.offset, run.bytes)) return true;
    return false;
}

static inline bool use_has_bytes(const DeviceUse *use) { return use->range.data && use->range.bytes; }

/* Whether a launch works on the data gear's own device copy for this use. */
static inline bool use_is_resident(const DeviceUse *use) {
    return use_has_bytes(use) && !mode_reduces(use->mode);
}

static inline bool use_is_reducer(const DeviceUse *use) {
    return use_has_bytes(use) && mode_reduces(use->mode);
}

/* The span that a use covers together with all that overlap it. `leader` gets the first of those uses. */
Span uses_hull(const DeviceUse *uses, size_t count, size_t index, size_t *leader);

/* The device memory that the uses need at least, reducers aside. */
size_t uses_least_bytes(const DeviceUse *uses, size_t count);

#endif
