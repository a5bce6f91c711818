/* The byte ranges that a job's parameters cover. Any thread may call. */
#ifndef GEARS_DEVICE_USES_H
#define GEARS_DEVICE_USES_H

#include "base/containers/range_set.h"
#include "device/device.h"

static inline size_t span_end(Span span) { return span.offset + span.bytes; }
static inline bool spans_meet(Span a, Span b) { return a.offset < span_end(b) && b.offset < span_end(a); }
static inline Span span_of(const Range *range) { return (Span){range->offset, range->bytes}; }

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
