#include "scheduler/exec/fold_plan.h"

#include "context/frame/frame.h"

#include <string.h>

/* A copy of this many bytes costs next to nothing. A longer one must have an index for each element. */
enum { FREE_BYTES = 256 };

static size_t index_count(const Call *call) {
    const CallExtra *extra = call_extra(call);
    return extra && extra->iterates ? extra->extent[0] * extra->extent[1] * extra->extent[2] : 1;
}

static bool overlap(gears_view a, gears_view b) {
    return a.bytes && b.bytes && bytes_overlap(a.address, a.bytes, b.address, b.bytes);
}

/* A bit for each other view that has bytes in common with this one. */
static uint64_t overlapping(const gears_view *views, unsigned count, unsigned view) {
    uint64_t others = 0;
    for (unsigned at = 0; at < count; at++)
        if (at != view && overlap(views[view], views[at])) others |= UINT64_C(1) << at;
    return others;
}

static gears_view memory_of(const Call *call, const gears_fold *fold) {
    if (!fold->pointer) return fold->memory;
    void *address;
    memcpy((void *)&address,
           (const char *)call_values(call) + call->gear->parameters[fold->pointer - 1].offset,
           sizeof address);
    return (gears_view){address, address ? fold->memory.bytes : 0};
}

/* Gives the number of views. */
static unsigned list_views(const Call *call, gears_view *views) {
    const gears_loop *loop = call->gear->loop;
    unsigned count = call->gear->data_count;
    for (unsigned at = 0; at < count; at++)
        views[at] = (gears_view){call->claims[at].address, call->claims[at].bytes};
    for (const gears_fold *fold = loop->folds; fold < loop->folds + loop->fold_count; fold++)
        if (fold->view == count) views[count++] = memory_of(call, fold);
    return count;
}

static gears_view part_of(gears_view whole, size_t element_size, size_t only_element) {
    if (only_element >= whole.bytes / element_size) return whole;
    return (gears_view){(char *)whole.address + only_element * element_size, element_size};
}

void fold_plan_make(FoldPlan *plan, const Call *call, size_t most_bytes) {
    const gears_loop *loop = call->gear->loop;
    plan->copied = plan->atomic = 0;
    plan->is_serial = false;
    const size_t indices = loop && loop->fold_count ? index_count(call) : 0;
    if (indices < 2) return;
    const unsigned view_count = list_views(call, plan->wholes);
    size_t only_elements[GEARS_MOST_DATA_PARAMETERS];
    uint64_t folded = 0;
    for (unsigned at = 0; at < loop->fold_count; at++) {
        folded |= UINT64_C(1) << loop->folds[at].view;
        only_elements[loop->folds[at].view] = SIZE_MAX;
    }
    const gears_context context = {.gear = call->gear, .data = plan->wholes, .values = call_values(call)};
    const uint64_t own =
        loop->survey ? loop->survey(only_elements, &context, call_known_extra(call)->extent) : 0;
    for (const gears_fold *fold = loop->folds; fold < loop->folds + loop->fold_count; fold++) {
        const unsigned view = fold->view;
        const uint64_t bit = UINT64_C(1) << view, others = overlapping(plan->wholes, view_count, view);
        if (own & bit && !(others & folded)) continue;
        const bool is_block = view < call->gear->data_count && call_pitch(call, view).row;
        bool is_copied = fold->reduction && !is_block && !others && plan->wholes[view].bytes;
        if (is_copied) {
            const size_t size = fold->reduction->element_size;
            const gears_view part = plan->parts[view] =
                part_of(plan->wholes[view], size, only_elements[view]);
            is_copied =
                part.bytes % size == 0 &&
                (part.bytes <= FREE_BYTES || (part.bytes <= most_bytes && part.bytes / size <= indices));
        }
        *(is_copied ? &plan->copied : &plan->atomic) |= bit;
        plan->is_serial |= !is_copied && fold->lacks_atomics;
    }
}

Failure *fold_plan_refusal(const Call *call) {
    const gears_loop *loop = call->gear->loop;
    if (!loop || !loop->shared_write || index_count(call) < 2) return NULL;
    return failure_in_gear(GEARS_MISUSE, call->site, call->gear->name, "it has %zu indices, but at %s",
                           index_count(call), loop->shared_write);
}
