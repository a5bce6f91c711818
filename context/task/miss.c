#include "context/task/miss.h"

#include <stdio.h>
#include <string.h>

void index_write(char text[INDEX_TEXT_BYTES], const size_t index[3], const size_t extent[3]) {
    if (extent[2] > 1)
        snprintf(text, INDEX_TEXT_BYTES, "(%zu, %zu, %zu)", index[0], index[1], index[2]);
    else if (extent[1] > 1)
        snprintf(text, INDEX_TEXT_BYTES, "(%zu, %zu)", index[0], index[1]);
    else
        snprintf(text, INDEX_TEXT_BYTES, "%zu", index[0]);
}

static void write_place(const Miss *miss, char element[INDEX_TEXT_BYTES], char count[INDEX_TEXT_BYTES]) {
    const ptrdiff_t *at = miss->block.subscripts;
    const size_t *extents = miss->block.extents;
    if (miss->block.rank == 3) {
        snprintf(element, INDEX_TEXT_BYTES, "[%td][%td][%td]", at[0], at[1], at[2]);
        snprintf(count, INDEX_TEXT_BYTES, "%zu by %zu by %zu", extents[0], extents[1], extents[2]);
    } else if (miss->block.rank == 2) {
        snprintf(element, INDEX_TEXT_BYTES, "[%td][%td]", at[0], at[1]);
        snprintf(count, INDEX_TEXT_BYTES, "%zu by %zu", extents[0], extents[1]);
    } else {
        snprintf(element, INDEX_TEXT_BYTES, "%td", miss->element);
        snprintf(count, INDEX_TEXT_BYTES, "%zu", miss->count);
    }
}

Failure *failure_of_miss(const Miss *miss) {
    char index[INDEX_TEXT_BYTES] = "", element[INDEX_TEXT_BYTES], count[INDEX_TEXT_BYTES];
    write_place(miss, element, count);
    if (miss->extent) index_write(index, miss->index, miss->extent);
    Failure *failure = failure_new(GEARS_FAILED, miss->site, "%s %s element %s of '%s', which has %s%s%s",
                                   miss->who, miss->is_write ? "writes" : "reads", element, miss->name, count,
                                   miss->extent ? ", at index " : "", index);
    failure->reason = failure->message; /* a handler would else lose the line */
    return failure;
}

ptrdiff_t miss_element(size_t offset, size_t bytes, size_t element_size) {
    if ((ptrdiff_t)offset < 0) return ~(ptrdiff_t)(~offset / element_size);
    return (ptrdiff_t)((offset > bytes ? offset : bytes) / element_size);
}

BlockMiss miss_in_block(size_t offset, size_t bytes, const size_t *sizes) {
    if (!sizes || !sizes[0] || bytes % sizes[0] == 0) return (BlockMiss){0};
    BlockMiss miss = {.rank = sizes[2] ? 3 : 2};
    bool is_inside = true;
    for (unsigned d = 0; d < miss.rank; d++) {
        ptrdiff_t at = miss_element(offset, 0, sizes[d]);
        const size_t rest = offset - (size_t)at * sizes[d], run = (bytes - 1) % sizes[d] + 1;
        if (d + 1 < miss.rank && rest > run && rest - run >= sizes[d] - rest) at++;
        offset -= (size_t)at * sizes[d];
        miss.subscripts[d] = at;
        miss.extents[d] = gears_extent_of(bytes, d ? sizes[d - 1] : 0, sizes[d]);
        is_inside &= (size_t)at < miss.extents[d];
    }
    if (is_inside) miss.subscripts[miss.rank - 1] = (ptrdiff_t)miss.extents[miss.rank - 1];
    return miss;
}

Failure *failure_at_index(const gears_site *site, const char *gear, const size_t index[3],
                          const size_t *extent, const char *reason) {
    char text[INDEX_TEXT_BYTES] = "";
    if (extent) index_write(text, index, extent);
    Failure *failure = failure_new(GEARS_FAILED, site, "%s%s%sgear %s failed: %s", extent ? "at index " : "",
                                   text, extent ? ", " : "", gear, reason);
    failure->reason += strlen(failure->reason) - strlen(reason);
    return failure;
}
