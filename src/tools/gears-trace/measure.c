/* Work, span, the critical path, idle time and the figures of each gear. */
#include "model.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef enum Progress { UNSEEN, OPEN, DONE } Progress;

typedef struct Reach {
    double depth;    /* the most work on any path to the slice's start */
    uint32_t by;     /* the last arrow of that path, or NONE */
    uint32_t next;   /* the arrow to look at */
    uint32_t asker;  /* the slice that waits for this one's depth */
    uint32_t run;    /* the first slice of its gear or loop */
    double run_time; /* in that slice */
    Progress progress;
} Reach;

/* A counting sort, which also drops the arrows from ancestors. */
static void group_by_target(Trace *trace) {
    uint32_t *first = trace->first_arrow = allocate(trace->slices.count + 2, sizeof *first);
    Arrow *arrows = trace->arrows.items, *sorted = allocate(trace->arrows.count, sizeof *sorted);
    for (uint32_t index = 0; index < trace->arrows.count; index++)
        first[arrows[index].to.slice + 2] += !arrows[index].is_from_ancestor;
    for (uint32_t slice = 0; slice < trace->slices.count; slice++) first[slice + 2] += first[slice + 1];
    for (uint32_t index = 0; index < trace->arrows.count; index++)
        if (!arrows[index].is_from_ancestor) sorted[first[arrows[index].to.slice + 1]++] = arrows[index];
    free(arrows);
    trace->arrows.items = sorted;
    trace->arrows.count = first[trace->slices.count];
}

static uint32_t open_slice(const Trace *trace, Reach *reach, uint32_t slice, uint32_t asker) {
    reach[slice] = (Reach){
        .by = NONE, .next = trace->first_arrow[slice], .asker = asker, .run = slice, .progress = OPEN};
    return slice;
}

/* Depth first, without recursion. Gives how many arrows it passed over, since they close a cycle. */
static uint32_t find_depth(const Trace *trace, Reach *reach, uint32_t slice) {
    uint32_t cycles = 0;
    for (uint32_t at = open_slice(trace, reach, slice, NONE); at != NONE;) {
        Reach *here = &reach[at];
        if (here->next == trace->first_arrow[at + 1]) {
            here->progress = DONE;
            at = here->asker;
            continue;
        }
        const Arrow *arrow = &trace->arrows.items[here->next];
        const Reach *source = &reach[arrow->from.slice];
        if (source->progress == UNSEEN) {
            at = open_slice(trace, reach, arrow->from.slice, at);
            continue;
        }
        const double depth = source->depth + (double)arrow->work_before;
        cycles += source->progress == OPEN;
        if (source->progress == DONE && (here->by == NONE || depth > here->depth)) {
            here->depth = depth;
            here->by = here->next;
        }
        const bool goes_on = arrow->kind == ARROW_RESUME || arrow->kind == ARROW_LOOP;
        if (goes_on && trace->slices.items[arrow->from.slice].group == trace->slices.items[at].group)
            here->run = source->run;
        here->next++;
    }
    return cycles;
}

static void follow_path_back(Trace *trace, const Reach *reach, uint32_t last) {
    Step step = {last, trace->slices.items[last].end, trace->slices.items[last].own};
    for (;;) {
        Slice *slice = &trace->slices.items[step.slice];
        slice->is_critical = true;
        trace->groups.items[slice->group].critical += (double)step.work;
        *APPEND(trace->path) = step;
        if (reach[step.slice].by == NONE) break;
        Arrow *arrow = &trace->arrows.items[reach[step.slice].by];
        arrow->is_critical = true;
        step = (Step){arrow->from.slice, arrow->from.time, arrow->work_before};
    }
    for (Step *low = trace->path.items, *high = low + trace->path.count - 1; low < high; low++, high--) {
        step = *low;
        *low = *high;
        *high = step;
    }
}

static void find_critical_path(Trace *trace) {
    Reach *reach = allocate(trace->slices.count, sizeof *reach);
    uint32_t last = NONE, cycles = 0;
    for (uint32_t index = 0; index < trace->slices.count; index++) {
        const Slice *slice = &trace->slices.items[index];
        if (reach[index].progress == UNSEEN) cycles += find_depth(trace, reach, index);
        Group *group = &trace->groups.items[slice->group];
        group->longest = fmax(group->longest, reach[reach[index].run].run_time += (double)slice->own);
        if (!slice_is_work(slice->kind) || reach[index].depth + (double)slice->own <= trace->summary.span)
            continue;
        trace->summary.span = reach[index].depth + (double)slice->own;
        last = index;
    }
    if (last != NONE) follow_path_back(trace, reach, last);
    if (cycles)
        trace_warn(trace, "%" PRIu32 " arrows close a cycle, and do not count toward the span", cycles);
    free(reach);
}

static void count_slice(Trace *trace, const Slice *slice) {
    Summary *summary = &trace->summary;
    Group *group = &trace->groups.items[slice->group];
    const Remark *remark = remark_of(trace, slice);
    const double own = (double)slice->own;
    const bool is_run =
        slice->kind != SLICE_RESUMED && slice->kind != SLICE_CHUNK && slice->kind != SLICE_LOOP_END;
    group->runs += is_run;
    group->failures += remark->failure != 0;
    group->total += own;
    if ((double)slice->end > summary->wall) summary->wall = (double)slice->end;
    if (!slice_is_work(slice->kind)) return;
    summary->runs += is_run && group->place <= PLACE_DEVICE;
    summary->work += own;
    trace->lanes.items[slice->lane].busy += own;
    if (slice->kind == SLICE_UPLOAD) summary->bytes_up += (double)remark->bytes;
    if (slice->kind == SLICE_DOWNLOAD) summary->bytes_down += (double)remark->bytes;
    if (slice->kind == SLICE_MESSAGE) summary->bytes_between_ranks += (double)remark->bytes;
}

void trace_measure(Trace *trace) {
    Summary *summary = &trace->summary;
    for (uint32_t index = 0; index < trace->slices.count; index++)
        count_slice(trace, &trace->slices.items[index]);
    for (uint32_t index = 0; index < trace->lanes.count; index++) {
        if (!lane_is_worker(&trace->lanes.items[index])) continue;
        summary->workers++;
        summary->worker_time += summary->wall;
        summary->idle += summary->wall - trace->lanes.items[index].busy;
    }
    group_by_target(trace);
    find_critical_path(trace);
}

static int compare_groups(const void *first, const void *second, void *groups) {
    const Group *a = (Group *)groups + *(const uint32_t *)first,
                *b = (Group *)groups + *(const uint32_t *)second;
    if ((a->place >= PLACE_PAUSE) != (b->place >= PLACE_PAUSE)) return ORDER(a->place, b->place);
    return a->total != b->total ? ORDER(b->total, a->total) : ORDER(a, b);
}

uint32_t *groups_by_time(const Trace *trace) {
    return sorted_indices(trace->groups.count, compare_groups, trace->groups.items);
}
