#include "context/task/miss.h"

#include <stdio.h>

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
    return failure_new(GEARS_FAILED, miss->site, "%s %s element %td of '%s', which has %zu%s%s", miss->who,
                       miss->is_write ? "writes" : "reads", miss->element, miss->name, miss->count,
                       miss->extent ? ", at index " : "", index);
}
