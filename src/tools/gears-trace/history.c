/* A data gear's bytes are cut into segments. Each has the batches that used it last, which may run together,
 * and the batches before those. A batch is one writer, or many readers or reducers of exactly one range: a
 * further reader of a thousand segments then joins the batch, and visits none of them. */
#include "history.h"

#include <search.h>
#include <stdlib.h>

/* A batch of more segments than MOST_NARROW keeps few arrows, or they would be readers times writers. */
enum { MOST_NARROW = 16, FEW_ARROWS = 4, BATCHES_SEARCHED = 8 };

/* Lists share their tails, so a cut copies nothing. Cell 0 ends each. */
typedef struct Cell {
    uint32_t value, next;
} Cell;

typedef struct Batch {
    const Fact *use;          /* the first */
    uint32_t members, before; /* lists of slices; the second is what a further member depends on */
    const Fact *last_visitor;
    uint8_t most_arrows;
    bool is_closed; /* a conflicting use has followed it */
} Batch;

typedef struct Segment {
    int64_t first, end;
    struct Segment *next;
    uint32_t current, before; /* lists of batches */
    uint8_t sharing;          /* of `current` */
} Segment;

struct History {
    Lineage *lineage;
    void **trees; /* of segments, for each subject */
    LIST(Cell) cells;
    LIST(Batch) batches;
};

History *history_new(Lineage *lineage) {
    History *history = allocate(1, sizeof *history);
    *history = (History){lineage, .trees = allocate(lineage->trace->subject_count, sizeof(void *))};
    *APPEND(history->cells) = (Cell){0};
    return history;
}

void history_free(History *history) {
    for (uint32_t subject = 0; subject < history->lineage->trace->subject_count; subject++)
        tdestroy(history->trees[subject], free);
    free(history->trees);
    free(history->cells.items);
    free(history->batches.items);
    free(history);
}

static uint32_t prepend(History *history, uint32_t value, uint32_t list) {
    *APPEND(history->cells) = (Cell){value, list};
    return history->cells.count - 1;
}

/* ---- Segments ---- */

/* Those that overlap are equal, so a search for one byte finds the segment that holds it. */
static int compare_segments(const void *first, const void *second) {
    const Segment *a = first, *b = second;
    return (a->first >= b->end) - (a->end <= b->first);
}

static Segment *insert(void **tree, Segment value) {
    Segment *segment = allocate(1, sizeof *segment);
    *segment = value;
    if (!tsearch(segment, tree, compare_segments)) fail("out of memory");
    return segment;
}

/* Gives the segment that starts at `at`. Together they cover every position. */
static Segment *cut(void **tree, int64_t at) {
    if (!*tree) insert(tree, (Segment){.end = INT64_MAX});
    Segment *lower = *(Segment **)tfind(&(Segment){.first = at, .end = at + 1}, tree, compare_segments);
    if (lower->first == at) return lower;
    Segment upper = *lower;
    upper.first = lower->end = at;
    return lower->next = insert(tree, upper);
}

static void merge_until(void **tree, Segment *segment, const Segment *end) {
    for (Segment *next; (next = segment->next) != end; free(next)) {
        tdelete(next, tree, compare_segments);
        segment->next = next->next;
    }
    segment->end = end->first;
}

/* ---- Batches ---- */

static void add_users(const History *history, uint32_t list, bool only_parents, Sources *found) {
    for (; list; list = history->cells.items[list].next) {
        const uint32_t slice = history->cells.items[list].value;
        if (!only_parents || history->lineage->of[slice].has_child)
            *APPEND(*found) = (Source){.slice = slice, .kind = ARROW_DATA, .is_user = true};
    }
}

/* Tidies the sources from `from` on, and moves them to a new list. */
static uint32_t keep(History *history, Sources *found, uint32_t from, uint32_t most, uint32_t target) {
    uint32_t list = 0;
    sources_tidy(history->lineage, found, from, most, target);
    while (found->count > from) list = prepend(history, found->items[--found->count].slice, list);
    return list;
}

static void depend_on(History *history, uint32_t list, bool only_parents, const Fact *use, Sources *found) {
    for (; list; list = history->cells.items[list].next) {
        Batch *batch = &history->batches.items[history->cells.items[list].value];
        if (batch->last_visitor == use) continue;
        if (!only_parents) batch->last_visitor = use;
        if (!batch->is_closed && history->cells.items[batch->members].next) {
            const uint32_t from = found->count;
            add_users(history, batch->members, false, found);
            batch->members = keep(history, found, from, batch->most_arrows, use->moment.slice);
        }
        batch->is_closed = true;
        add_users(history, batch->members, only_parents, found);
    }
}

/* A gear that has started others may still be reading what it handed on to them, so it counts for one more
 * round. */
static void visit(History *history, Segment *segment, const Fact *use, uint32_t batch, Sources *found) {
    const bool runs_with_current = use->sharing && use->sharing == segment->sharing;
    if (!runs_with_current) depend_on(history, segment->current, false, use, found);
    depend_on(history, segment->before, !runs_with_current, use, found);
    if (!runs_with_current) {
        segment->before = use->sharing ? segment->current : 0;
        segment->current = 0;
        segment->sharing = use->sharing;
    }
    segment->current = prepend(history, batch, segment->current);
}

static Batch *open_batch(const History *history, const Segment *segment, const Fact *use) {
    if (!use->sharing || use->sharing != segment->sharing) return NULL;
    uint32_t list = segment->current;
    for (int looks = 0; list && looks < BATCHES_SEARCHED; looks++, list = history->cells.items[list].next) {
        Batch *batch = &history->batches.items[history->cells.items[list].value];
        if (!batch->is_closed && batch->use->value == use->value && batch->use->bytes == use->bytes &&
            pitches_agree(batch->use->pitch, use->pitch))
            return batch;
    }
    return NULL;
}

void history_use(History *history, const Fact *use, Sources *found) {
    void **tree = &history->trees[use->subject];
    const uint32_t slice = use->moment.slice, from = found->count, number = history->batches.count;
    Segment *lowest = cut(tree, use->value);
    Batch *batch = open_batch(history, lowest, use);
    if (batch) {
        batch->members = prepend(history, slice, batch->members);
        add_users(history, batch->before, false, found);
        return;
    }
    const Block block = {(uintptr_t)use->value, (size_t)use->bytes, use->pitch};
    size_t count = 0;
    BLOCK_EACH_RUN(run, &block) {
        Segment *first = cut(tree, (int64_t)run.first);
        const Segment *end = cut(tree, (int64_t)run.end);
        size_t in_run = 0;
        for (Segment *segment = first; segment != end; segment = segment->next, in_run++)
            visit(history, segment, use, number, found);
        count = larger(count, in_run);
        if (!use->sharing) merge_until(tree, first, end);
    }
    Batch fresh = {use, prepend(history, slice, 0),
                   .most_arrows = count > MOST_NARROW ? FEW_ARROWS : MOST_ARROWS};
    if (use->sharing) {
        const uint32_t copies = found->count;
        for (uint32_t at = from; at < copies; at++) {
            const Source source = found->items[at];
            *APPEND(*found) = source;
        }
        fresh.before = keep(history, found, copies, fresh.most_arrows, slice);
    }
    *APPEND(history->batches) = fresh;
}
