#include "lineage.h"

#include "base/hints.h"

#include <stdlib.h>

static const Relation relations[ARROW_KINDS] = {
    [ARROW_PAR] = RELATION_CHILD, [ARROW_GOTO] = RELATION_GOTO, [ARROW_RESUME] = RELATION_PART};

static int compare_happenings(const void *first, const void *second) {
    const Happening *a = first, *b = second;
    return a->time != b->time ? ORDER(a->time, b->time) : ORDER(a->slice, b->slice);
}

static void put_in_order(Lineage *lineage) {
    const Trace *trace = lineage->trace;
    for (uint32_t slice = 0; slice < trace->slices.count; slice++)
        *APPEND(lineage->order) = (Happening){trace->slices.items[slice].start, slice, NONE};
    for (uint32_t index = trace->facts.count; index--;) {
        Fact *fact = &trace->facts.items[index];
        const uint32_t slice = fact->moment.slice;
        if (slice == NONE) continue;
        if (fact->kind == FACT_AT) {
            ASSUME(lineage->order.items);
            lineage->order.items[slice].time = fact->moment.time + fact->value;
        } else if (fact->kind >= FACT_PUT) {
            *APPEND(lineage->order) = (Happening){fact->moment.time, slice, index};
        } else {
            fact->next = lineage->of[slice].first_fact;
            lineage->of[slice].first_fact = index;
        }
    }
    sort(lineage->order.items, lineage->order.count, sizeof(Happening), compare_happenings);
}

/* `latest` has 1 + the latest slice of each call. A slice that has been placed has a count. */
static void place(Lineage *lineage, uint32_t slice, uint32_t *latest) {
    const Trace *trace = lineage->trace;
    Relative *node = &lineage->of[slice];
    const Arrow *origin = node->origin == NONE ? NULL : &trace->arrows.items[node->origin];
    if (origin && lineage->of[origin->from.slice].count) {
        node->parent = origin->from.slice;
        node->relation = relations[origin->kind];
    }
    for (uint32_t index = node->first_fact; index != NONE; index = trace->facts.items[index].next) {
        const Fact *fact = &trace->facts.items[index];
        if (fact->kind != FACT_CALL) continue;
        if (latest[fact->subject] && latest[fact->subject] != slice + 1) {
            node->parent = latest[fact->subject] - 1;
            node->relation = RELATION_PART;
        }
        latest[fact->subject] = slice + 1;
    }
    node->count = 1;
    if (node->relation == RELATION_NONE) return;
    Relative *parent = &lineage->of[node->parent];
    *(node->relation == RELATION_CHILD ? &parent->has_child : &parent->goes_on) = true;
    if (node->relation == RELATION_PART) parent->next_part = slice;
}

static bool is_ancestor(const Lineage *lineage, uint32_t slice, uint32_t target) {
    return lineage->of[target].first - lineage->of[slice].first < lineage->of[slice].count;
}

/* Parents come before their children in the order, so one pass each way is enough. */
static void number(Lineage *lineage) {
    const Happening *order = lineage->order.items;
    uint32_t *used = allocate(lineage->trace->slices.count, sizeof *used), used_by_roots = 0;
    for (uint32_t at = lineage->order.count; at--;) {
        Relative *node = &lineage->of[order[at].slice];
        if (order[at].fact != NONE) continue;
        node->last_part = node->next_part == NONE ? order[at].slice : lineage->of[node->next_part].last_part;
        if (node->relation != RELATION_NONE) lineage->of[node->parent].count += node->count;
    }
    for (uint32_t at = 0; at < lineage->order.count; at++) {
        Relative *node = &lineage->of[order[at].slice];
        if (order[at].fact != NONE) continue;
        uint32_t *next = node->relation == RELATION_NONE ? &used_by_roots : &used[node->parent];
        node->first = *next;
        *next += node->count;
        used[order[at].slice] = node->first + 1;
        lineage->preorder[node->first] = order[at].slice;
    }
    free(used);
}

Lineage lineage_new(Trace *trace) {
    const uint32_t count = trace->slices.count;
    Lineage lineage = {trace, allocate(count, sizeof(Relative)),
                       .preorder = allocate(count, sizeof(uint32_t))};
    for (uint32_t slice = 0; slice < count; slice++)
        lineage.of[slice] =
            (Relative){.origin = NONE, .first_fact = NONE, .next_part = NONE, .receipt = NONE};
    Arrow *arrows = trace->arrows.items;
    for (uint32_t index = 0; index < trace->arrows.count; index++) {
        uint32_t *origin = &lineage.of[arrows[index].to.slice].origin;
        if (*origin == NONE || !relations[arrows[*origin].kind]) *origin = index;
    }
    put_in_order(&lineage);
    uint32_t *latest = allocate(trace->subject_count, sizeof *latest);
    for (uint32_t at = 0; at < lineage.order.count; at++)
        if (lineage.order.items[at].fact == NONE) place(&lineage, lineage.order.items[at].slice, latest);
    free(latest);
    number(&lineage);
    for (uint32_t index = 0; index < trace->arrows.count; index++)
        arrows[index].is_from_ancestor =
            arrows[index].kind == ARROW_DATA &&
            is_ancestor(&lineage, arrows[index].from.slice, arrows[index].to.slice);
    return lineage;
}

void lineage_free(Lineage *lineage) {
    free(lineage->of);
    free(lineage->preorder);
    free(lineage->order.items);
}

/* ---- Joins ---- */

void lineage_add_ends(const Lineage *lineage, uint32_t task, ArrowKind kind, Sources *found) {
    for (uint32_t at = lineage->of[task].first, end = at + lineage->of[task].count; at < end; at++) {
        const uint32_t slice = lineage->preorder[at];
        const Relative *node = &lineage->of[slice];
        if (node->is_joined && slice != task) {
            at += node->count - 1;
            continue;
        }
        if (!node->goes_on) *APPEND(*found) = (Source){.slice = slice, .kind = kind};
        if (node->receipt != NONE) *APPEND(*found) = (Source){.slice = node->receipt, .kind = kind};
    }
}

static void join_children(Lineage *lineage, const Relative *parent, Sources *found) {
    for (uint32_t at = parent->first + 1; at < parent->first + parent->count;) {
        Relative *child = &lineage->of[lineage->preorder[at]];
        if (child->relation == RELATION_CHILD && !child->is_joined) {
            lineage_add_ends(lineage, lineage->preorder[at], ARROW_JOIN, found);
            child->is_joined = true;
        }
        at += child->count;
    }
}

/* A join goto covers the whole chain of gears, and a gears_wait only its own gear. */
void lineage_join(Lineage *lineage, uint32_t slice, Sources *found) {
    const Relative *node = &lineage->of[slice];
    if (node->origin == NONE) return;
    const uint8_t reach = lineage->of[slice].joins =
        relations[lineage->trace->arrows.items[node->origin].kind];
    while (node->relation == RELATION_PART || (node->relation == RELATION_GOTO && reach == RELATION_GOTO)) {
        node = &lineage->of[node->parent];
        join_children(lineage, node, found);
        if (node->joins == reach) break;
    }
}

/* ---- Sources ---- */

/* A kernel does not wait for its input to be copied back to the host. */
static bool comes_before(const Slice *part, const Slice *target) {
    return (part->kind == SLICE_DOWNLOAD && target->kind == SLICE_KERNEL ? part->end : part->start) <
           target->start;
}

static uint32_t slice_of(const Lineage *lineage, Source source, uint32_t target) {
    const Slice *slices = lineage->trace->slices.items;
    uint32_t slice = source.slice;
    if (!source.is_user || is_ancestor(lineage, slice, target)) return slice;
    if (comes_before(&slices[lineage->of[slice].last_part], &slices[target]))
        return lineage->of[slice].last_part;
    for (uint32_t next;
         (next = lineage->of[slice].next_part) != NONE && comes_before(&slices[next], &slices[target]);)
        slice = next;
    return slice;
}

Arrow source_arrow(const Lineage *lineage, Source source, uint32_t target) {
    const Trace *trace = lineage->trace;
    const uint32_t slice = slice_of(lineage, source, target);
    const Slice *from = &trace->slices.items[slice], *to = &trace->slices.items[target];
    Arrow arrow = {.from = {from->end, from->lane, slice},
                   .to = {to->start + INSET, to->lane, target},
                   .work_before = slice_is_work(from->kind) ? from->own : 0,
                   .kind = source.kind,
                   .is_derived = true,
                   .is_from_ancestor = source.is_user && is_ancestor(lineage, slice, target)};
    if (source.kind == ARROW_PUT) {
        arrow.from.time = trace->facts.items[source.put].moment.time + INSET;
        trace_bind_arrow(trace, &arrow);
    }
    return arrow;
}

int64_t arrow_depth(const Lineage *lineage, const Arrow *arrow) {
    if (arrow->is_from_ancestor || arrow->from.slice == NONE) return 0;
    const int64_t depth = lineage->of[arrow->from.slice].depth + arrow->work_before;
    return depth < (int64_t)LONGEST_TRACE ? depth : (int64_t)LONGEST_TRACE;
}

/* Swaps into place `first` the source from there on that is deepest, or else that ends last. */
static void move_best_to(const Lineage *lineage, Sources *sources, uint32_t first, uint32_t target,
                         bool by_depth) {
    int64_t best = -1;
    for (Source *other = &sources->items[first]; other < sources->items + sources->count; other++) {
        const Source source = *other;
        const Arrow arrow = source_arrow(lineage, source, target);
        const int64_t value = by_depth ? arrow_depth(lineage, &arrow) : arrow.from.time;
        if (value <= best) continue;
        best = value;
        *other = sources->items[first];
        sources->items[first] = source;
    }
}

void sources_tidy(Lineage *lineage, Sources *sources, uint32_t from, uint32_t most, uint32_t target) {
    uint32_t kept = from;
    lineage->marks++;
    for (uint32_t at = from; at < sources->count; at++) {
        const Source source = sources->items[at];
        uint32_t *mark = &lineage->of[slice_of(lineage, source, target)].mark;
        if (source.kind != ARROW_PUT && *mark == lineage->marks) continue;
        if (source.kind != ARROW_PUT) *mark = lineage->marks;
        sources->items[kept++] = source;
    }
    sources->count = kept;
    if (kept - from <= most) return;
    move_best_to(lineage, sources, from + most - 2, target, true);
    move_best_to(lineage, sources, from + most - 1, target, false);
    sources->count = from + most;
}
