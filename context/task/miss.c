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

Failure *failure_of_miss(const Miss *miss) {
    char index[INDEX_TEXT_BYTES] = "";
    if (miss->extent) index_write(index, miss->index, miss->extent);
    Failure *failure = failure_new(GEARS_FAILED, miss->site, "%s %s element %td of '%s', which has %zu%s%s",
                                   miss->who, miss->is_write ? "writes" : "reads", miss->element, miss->name,
                                   miss->count, miss->extent ? ", at index " : "", index);
    failure->reason = failure->message; /* a handler would else lose the line */
    return failure;
}

ptrdiff_t miss_element(size_t offset, size_t bytes, size_t element_size) {
    if ((ptrdiff_t)offset < 0) return ~(ptrdiff_t)(~offset / element_size);
    return (ptrdiff_t)((offset > bytes ? offset : bytes) / element_size);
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
