/* Putting the slices on one time axis and in order, finding the slices that each arrow joins, and having the
 * other arrows derived. */
#include "model.h"

#include <inttypes.h>
#include <stdlib.h>

/* How a lane as it was read becomes one as it is shown. */
typedef struct Move {
    uint32_t lane;
    int64_t shift;
} Move;

static const Process *process_of(const Trace *trace, uint32_t lane) {
    return &trace->processes.items[trace->lanes.items[lane].process];
}

static int compare_lanes(const void *first, const void *second, void *argument) {
    const Trace *trace = argument;
    const uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    const int by_process = ORDER(process_of(trace, a)->pid, process_of(trace, b)->pid);
    return by_process ? by_process : ORDER(trace->lanes.items[a].tid, trace->lanes.items[b].tid);
}

static Move *sort_lanes(Trace *trace) {
    const uint32_t count = trace->lanes.count;
    uint32_t *order = sorted_indices(count, compare_lanes, trace);
    Move *moves = allocate(count, sizeof *moves);
    Lane *sorted = allocate(count, sizeof *sorted);
    for (uint32_t lane = 0; lane < count; lane++) {
        sorted[lane] = trace->lanes.items[order[lane]];
        moves[order[lane]] = (Move){lane, trace->inputs.items[process_of(trace, order[lane])->input].shift};
    }
    free(order);
    free(trace->lanes.items);
    trace->lanes.items = sorted;
    return moves;
}

static void move_moment(Moment *moment, const Move *moves) {
    moment->time += moves[moment->lane].shift;
    moment->lane = moves[moment->lane].lane;
}

static void move_all(Trace *trace) {
    Move *moves = sort_lanes(trace);
    Slice *slices = trace->slices.items;
    for (uint32_t index = 0; index < trace->slices.count; index++) {
        const int64_t start = slices[index].start + moves[slices[index].lane].shift;
        if (!index || start < trace->start) trace->start = start;
    }
    for (uint32_t lane = 0; lane < trace->lanes.count; lane++) moves[lane].shift -= trace->start;
    for (uint32_t index = 0; index < trace->slices.count; index++) {
        Slice *slice = &slices[index];
        const Move move = moves[slice->lane];
        if ((double)slice->end + (double)move.shift > LONGEST_TRACE)
            fail("%s: the slice at \"ts\":%.3f ends over 100 days after the first begins",
                 trace->inputs.items[process_of(trace, move.lane)->input].path, (double)slice->start / 1000);
        slice->start += move.shift;
        slice->end += move.shift;
        slice->lane = move.lane;
    }
    for (uint32_t index = 0; index < trace->arrows.count; index++) {
        move_moment(&trace->arrows.items[index].from, moves);
        move_moment(&trace->arrows.items[index].to, moves);
    }
    for (uint32_t index = 0; index < trace->puts.count; index++)
        move_moment(&trace->puts.items[index].moment, moves);
    for (uint32_t index = 0; index < trace->facts.count; index++)
        move_moment(&trace->facts.items[index].moment, moves);
    free(moves);
}

static int compare_halves(const void *first, const void *second) {
    const Half *a = first, *b = second;
    if (a->kind != b->kind) return ORDER(a->kind, b->kind);
    return a->id != b->id ? ORDER(a->id, b->id) : ORDER(b->is_start, a->is_start);
}

/* Gives how many ends are left over. */
static uint32_t pair_halves(Trace *trace) {
    const Half *halves = trace->halves.items, *start = NULL;
    uint32_t lonely = 0;
    sort(trace->halves.items, trace->halves.count, sizeof(Half), compare_halves);
    for (uint32_t index = 0; index < trace->halves.count; index++) {
        const Half *half = &halves[index];
        if (half->is_start)
            start = half;
        else if (start && start->id == half->id && start->kind == half->kind)
            *APPEND(trace->arrows) = (Arrow){.from = start->moment, .to = half->moment, .kind = half->kind};
        else
            lonely++;
    }
    return lonely;
}

static int compare_slices(const void *first, const void *second) {
    const Slice *a = first, *b = second;
    if (a->lane != b->lane) return ORDER(a->lane, b->lane);
    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(b->end, a->end);
}

/* Gives whether the slice had to be shortened, to fit in the one that it starts in. */
static bool nest_in(Trace *trace, Slice *slice, Slice *outer) {
    if (outer->level == MOST_SLICE_NESTING)
        fail("%s: slices are nested over %d deep, %s into the trace",
             trace->inputs.items[process_of(trace, slice->lane)->input].path, MOST_SLICE_NESTING,
             show_time((double)slice->start).text);
    const bool overlaps = slice->end > outer->end;
    if (overlaps) slice->end = outer->end;
    slice->level = outer->level + 1;
    outer->own -= slice->end - slice->start;
    return overlaps;
}

static void nest(Trace *trace) {
    Slice *slices = trace->slices.items;
    trace->nested_through = allocate(trace->slices.count, sizeof *trace->nested_through);
    uint32_t overlaps = 0;
    for (uint32_t index = 0; index < trace->slices.count; index++) {
        Slice *slice = &slices[index];
        Lane *lane = &trace->lanes.items[slice->lane];
        uint32_t outer = lane->end_slice ? index - 1 : NONE;
        if (!lane->end_slice) lane->first_slice = index;
        lane->end_slice = index + 1;
        while (outer != NONE && slices[outer].end <= slice->start) outer = slices[outer].outer;
        slice->outer = outer;
        if (outer != NONE) {
            overlaps += nest_in(trace, slice, &slices[outer]);
            trace->nested_through[index] = slices[outer].end - slices[outer].start - slices[outer].own;
        }
        slice->own = slice->end - slice->start;
    }
    if (overlaps)
        trace_warn(trace, "%" PRIu32 " slices outlast the one that they start in, and are cut to fit",
                   overlaps);
}

/* Finds the innermost slice around a moment, and gives the last slice within that one to end before it. */
static uint32_t bind_moment(const Trace *trace, Moment *moment) {
    const Slice *slices = trace->slices.items;
    Lane *lane = &trace->lanes.items[moment->lane];
    uint32_t low = lane->first_slice, high = lane->end_slice, inner = NONE;
    /* A lane's moments come mostly in order. */
    if (lane->last_found > low && slices[lane->last_found - 1].start <= moment->time) low = lane->last_found;
    if (low + 1 < high && slices[low + 1].start > moment->time) high = low + 1;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (slices[middle].start <= moment->time)
            low = middle + 1;
        else
            high = middle;
    }
    lane->last_found = low;
    moment->slice = low > lane->first_slice ? low - 1 : NONE;
    while (moment->slice != NONE && slices[moment->slice].end < moment->time) {
        inner = moment->slice;
        moment->slice = slices[inner].outer;
    }
    return inner;
}

/* A put's event comes just before its arrow's start. */
static int compare_puts(const void *first, const void *second) {
    const Moment *a = &((const Put *)first)->moment, *b = &((const Put *)second)->moment;
    return a->lane != b->lane ? ORDER(a->lane, b->lane) : ORDER(a->time, b->time);
}

static uint32_t key_at(const Trace *trace, Moment moment) {
    const Put wanted = {{moment.time - INSET, moment.lane, NONE}, 0};
    const Put *put = trace->puts.count
                         ? bsearch(&wanted, trace->puts.items, trace->puts.count, sizeof *put, compare_puts)
                         : NULL;
    return put ? put->key : 0;
}

bool trace_bind_arrow(const Trace *trace, Arrow *arrow) {
    const uint32_t inner = bind_moment(trace, &arrow->from);
    bind_moment(trace, &arrow->to);
    if (arrow->from.slice == NONE || arrow->to.slice == NONE) return false;
    const Slice *source = &trace->slices.items[arrow->from.slice];
    if (arrow->kind == ARROW_PUT) arrow->key = key_at(trace, arrow->from);
    if (arrow_leaves_midway(arrow->kind)) {
        arrow->work_before =
            arrow->from.time - source->start - (inner == NONE ? 0 : trace->nested_through[inner]);
    } else {
        arrow->from.time = source->end;
        arrow->work_before = source->own;
    }
    if (!slice_is_work(source->kind)) arrow->work_before = 0;
    return true;
}

void trace_link(Trace *trace) {
    uint32_t lost = pair_halves(trace), kept = 0;
    move_all(trace);
    sort(trace->slices.items, trace->slices.count, sizeof(Slice), compare_slices);
    sort(trace->puts.items, trace->puts.count, sizeof(Put), compare_puts);
    nest(trace);
    for (uint32_t index = 0; index < trace->arrows.count; index++)
        if (trace_bind_arrow(trace, &trace->arrows.items[index]))
            trace->arrows.items[kept++] = trace->arrows.items[index];
    lost += trace->arrows.count - kept;
    trace->arrows.count = kept;
    if (lost) trace_warn(trace, "%" PRIu32 " arrows lack a slice at one end, and are left out", lost);
    for (uint32_t index = 0; index < trace->facts.count; index++)
        bind_moment(trace, &trace->facts.items[index].moment);
    trace_derive(trace);
    free(trace->facts.items);
    free(trace->nested_through);
}
