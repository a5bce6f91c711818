#include "device/memory/uses.h"

#include "base/numbers.h"

static Span span_around(Span a, Span b) {
    const size_t first = smaller(a.offset, b.offset);
    return (Span){first, larger(span_end(a), span_end(b)) - first};
}

Span uses_hull(const DeviceUse *uses, size_t count, size_t index, size_t *leader) {
    Span hull = span_of(&uses[index].range);
    *leader = index;
    for (size_t before = 0; before != hull.bytes;) {
        before = hull.bytes;
        for (size_t i = 0; i < count; i++) {
            if (uses[i].range.data != uses[index].range.data || !use_is_resident(&uses[i]) ||
                !spans_meet(hull, span_of(&uses[i].range)))
                continue;
            hull = span_around(hull, span_of(&uses[i].range));
            if (i < *leader) *leader = i;
        }
    }
    return hull;
}

size_t uses_least_bytes(const DeviceUse *uses, size_t count) {
    size_t bytes = 0;
    for (size_t i = 0, leader; i < count; i++) {
        if (!use_is_resident(&uses[i])) continue;
        Span hull = uses_hull(uses, count, i, &leader);
        if (leader == i) bytes += hull.bytes;
    }
    return bytes;
}
