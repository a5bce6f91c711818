/* What generated code calls when a subscript is out of bounds, and for GEARS_CHECK at each access of a loop.
 */
#include "context/frame/borrow.h"
#include "context/frame/unwind.h"
#include "context/task/miss.h"
#include "debug/loop_check.h"
#include "scheduler/control/exit.h"
#include "scheduler/entry/lifetimes.h"
#include "scheduler/exec/run.h"
#include "scheduler/pool/active.h"

#include <stdint.h>
#include <string.h>

static Miss miss_of(const gears_access *access, const char *name, size_t offset, size_t bytes, size_t size,
                    const size_t *row_sizes) {
    size += !size;
    return (Miss){.site = &access->site,
                  .who = access->who,
                  .name = name,
                  .is_write = access->is_write,
                  .element = miss_element(offset, bytes, size),
                  .count = bytes / size,
                  .block = miss_in_block(offset, bytes, row_sizes)};
}

static void find_index(const Thread *thread, size_t first, size_t index[3]) {
    memcpy(index, thread->index, sizeof thread->index);
    if (first != SIZE_MAX) index[0] = first;
}

void gears_miss(const gears_access *access, const char *name, size_t offset, size_t bytes,
                size_t element_size, const size_t *row_sizes, size_t index) {
    Thread *thread = thread_current();
    Run *run = run_current(thread);
    Miss miss = miss_of(access, name, offset, bytes, element_size, row_sizes);
    if (!run->frame.context.gear || !run->frame.can_unwind) runtime_exit_with(failure_of_miss(&miss));
    miss.extent = run_loop_extent(run);
    find_index(thread, index, miss.index);
    run_fail(run, failure_of_miss(&miss));
    lifetimes_unwind(thread);
    __builtin_unreachable();
}

/* Where a view that was borrowed from the running gear comes from. */
static Resolved lender_of(Local *local, const gears_view *view, gears_mode mode) {
    Resolved resolved = {NULL, view->address, view->bytes, NULL, NO_PITCH};
    const Frame *frame = local->frame;
    for (Hold *hold = frame->holds; hold < frame->holds + frame->hold_count; hold++) {
        if (!mode_allows(hold->mode, mode) ||
            !bytes_cover(hold->address, hold->bytes, view->address, view->bytes))
            continue;
        resolved.data = hold->data;
        resolved.source = hold;
    }
    for (uint32_t at = frame->first_made; !resolved.data && at < local->made_count; at++)
        if (bytes_cover(local->made[at]->memory, local->made[at]->bytes, view->address, view->bytes))
            resolved.data = local->made[at];
    return resolved;
}

static void fail_as_child(Thread *thread, const gears_context *context, const Resolved *written,
                          Failure *failure) {
    Run run;
    run.frame.depth = thread->local.frame->depth;
    run_enter(thread, &run, context->gear, &context->gear->site, context->values);
    run.frame.hold_count = written != NULL;
    if (written) hold_borrow(run.holds[0], written, GEARS_INOUT);
    run_fail(&run, failure);
    run_rest(thread, &run);
}

/* A gear that only computes may run inline with no frame. It gets one now for each section that it could
 * write, as those may overlap, and ends as any inline task that has failed. */
static void fail_without_frame(Thread *thread, const gears_context *context, Failure *failure) {
    for (unsigned at = 0; at < context->gear->data_count; at++) {
        const gears_mode mode = context->gear->data_parameters[at]->mode;
        const Resolved written = lender_of(&thread->local, &context->data[at], mode);
        if (mode_writes(mode) && written.data)
            fail_as_child(thread, context, &written, failure_retain(failure));
    }
    fail_as_child(thread, context, NULL, failure);
    active_drain(thread);
}

void gears_miss_in(const gears_context *context, const gears_access *access, const char *name, size_t offset,
                   size_t bytes, size_t element_size, const size_t *row_sizes) {
    Thread *thread = thread_current();
    Run *run = run_current(thread);
    const Miss miss = miss_of(access, name, offset, bytes, element_size, row_sizes);
    if (context != &run->frame.context) {
        fail_without_frame(thread, context, failure_of_miss(&miss));
        return;
    }
    run_fail(run, failure_of_miss(&miss));
    lifetimes_settle_locals(thread);
    if (run_loop_extent(run)) unwind_if_possible(&run->frame);
}

void gears_record(const gears_access *access, size_t address, size_t bytes, size_t index) {
    size_t indices[3];
    find_index(this_thread, index, indices);
    Failure *conflict = loop_check_record(access, address, bytes, indices);
    if (conflict) runtime_exit_with(conflict);
}
