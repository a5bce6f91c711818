#include "scheduler/offload/kernel_failure.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "context/task/miss.h"
#include "kernels/arguments.h"

enum { RECORD_INDEX, RECORD_CODE, RECORD_DETAILS, RECORD_ROW_SIZES };

__attribute__((format(printf, 2, 3))) static void print(void *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_add_from(text, format, arguments);
    va_end(arguments);
}

static void describe_subscript(const Call *call, const gears_check *check, const uint64_t *record,
                               Miss *miss) {
    const unsigned position = record[RECORD_CODE] % (1U << GEARS_POSITION_BITS);
    const gears_parameter *parameter = call->gear->data_parameters[position];
    const size_t bytes = call->claims[position].bytes, place = record[RECORD_DETAILS];
    miss->name = parameter->name;
    miss->is_write = check->is_write;
    const uint64_t *sizes =
        call->gear->kernel->row_parameters >> position & 1 ? record + RECORD_ROW_SIZES : NULL;
    const size_t size = larger(sizes ? sizes[0] : parameter->type.size, 1);
    miss->element = check->counts_bytes ? miss_element(place, bytes, size) : (ptrdiff_t)place;
    miss->count = bytes / size;
    miss->block = miss_in_block(place, bytes, sizes);
}

/* A part of a loop is cut across its outermost dimension, so it counts its indices as the whole does. */
Failure *kernel_failure(const Call *call, const uint64_t *record) {
    const gears_kernel *kernel = call->gear->kernel;
    const size_t number = record[RECORD_CODE] >> GEARS_POSITION_BITS, index = record[RECORD_INDEX];
    const gears_check *check = &kernel->checks[number - 1];
    const CallExtra *extra = call_extra(call);
    Miss miss = {.site = &check->site, .who = call->gear->name};
    if (extra && extra->iterates) {
        miss.extent = extra->extent;
        miss.index[0] = index % extra->extent[0];
        miss.index[1] = index / extra->extent[0] % extra->extent[1];
        miss.index[2] = index / extra->extent[0] / extra->extent[1];
    }
    if (check->is_subscript) {
        describe_subscript(call, check, record, &miss);
        return failure_of_miss(&miss);
    }
    Text reason = {0};
    kernel->write_reason(number, record + RECORD_DETAILS, print, &reason);
    Failure *failure = failure_at_index(miss.site, miss.who, miss.index, miss.extent, reason.letters);
    memory_free(reason.letters);
    return failure;
}
