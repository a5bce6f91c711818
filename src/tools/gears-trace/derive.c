/* Derives the data, join, after and put arrows from the facts that the runtime has written, by replaying the
 * slices in the order in which they began. docs/tracing.md says what each arrow means. */
#include "history.h"

#include <stdlib.h>
#include <string.h>

enum { ARROWS_A_NAME = 16, MOST_PUTS = 32 };

/* What is known so far of a task, a call or a data gear. */
typedef struct Subject {
    uint32_t latest; /* 1 + the latest slice of a call, or the first of a task or of its latest handler */
    /* A task's ends, once it is named; what a call's next slice waits for; or a data gear's puts. */
    Sources sources;
    Sources for_host; /* what only a call's next slice on the host waits for: chunks, or a download's users */
} Subject;

typedef struct Deriver {
    Trace *trace;
    Lineage lineage;
    History *history;
    Subject *subjects;
    Sources found;
} Deriver;

static void move_all(Sources *to, Sources *from) {
    for (uint32_t at = 0; at < from->count; at++) *APPEND(*to) = from->items[at];
    from->count = 0;
}

static void remove_at(Sources *sources, uint32_t at) {
    memmove(&sources->items[at], &sources->items[at + 1], (--sources->count - at) * sizeof(Source));
}

/* If no put has the key, the data gear came from another rank, under that rank's name for the key. */
static void take(Deriver *deriver, const Fact *fact, Sources *puts) {
    if (!puts->count) return;
    uint32_t at = 0;
    while (at < puts->count && deriver->trace->facts.items[puts->items[at].put].value != fact->value) at++;
    if (at == puts->count) at = 0;
    *APPEND(deriver->found) = puts->items[at];
    if (fact->kind == FACT_TAKE) remove_at(puts, at);
}

static void follow_named(Deriver *deriver, Subject *task, uint32_t slice) {
    if (task->latest && !task->sources.count) {
        lineage_add_ends(&deriver->lineage, task->latest - 1, ARROW_AFTER, &task->sources);
        sources_tidy(&deriver->lineage, &task->sources, 0, ARROWS_A_NAME, slice);
    }
    for (uint32_t at = 0; at < task->sources.count; at++) *APPEND(deriver->found) = task->sources.items[at];
}

/* A slice that repeats a task's number is a handler, which has waited for the task. */
static void begin_task(Deriver *deriver, Subject *task, uint32_t slice) {
    if (task->latest) {
        lineage_add_ends(&deriver->lineage, task->latest - 1, ARROW_JOIN, &deriver->found);
        deriver->lineage.of[task->latest - 1].is_joined = true;
    }
    task->latest = slice + 1;
}

static bool is_on_host(const Trace *trace, uint32_t slice) {
    return trace->lanes.items[trace->slices.items[slice].lane].tid < LANE_DEVICE;
}

/* Leaves in `found` what this slice of a call waits for. An upload waits only for the host, and a chunk only
 * for the start of its loop. Any other slice waits for all that the call has collected, and replaces it. */
static void continue_call(Deriver *deriver, Subject *call, uint32_t slice) {
    const SliceKind kind = deriver->trace->slices.items[slice].kind;
    Sources *found = &deriver->found;
    for (uint32_t at = 0; at < found->count; at++) {
        const Source source = found->items[at];
        if (source.slice == slice) continue; /* two of its parameters overlap */
        *APPEND(call->sources) = source;
        if (kind == SLICE_DOWNLOAD) *APPEND(call->for_host) = source;
    }
    found->count = 0;
    if (kind == SLICE_UPLOAD) {
        for (uint32_t at = 0; at < call->sources.count; at++)
            if (is_on_host(deriver->trace, call->sources.items[at].slice))
                *APPEND(*found) = call->sources.items[at];
    } else if (kind != SLICE_CHUNK) {
        move_all(found, &call->sources);
        if (is_on_host(deriver->trace, slice)) move_all(found, &call->for_host);
    }
    if (kind == SLICE_LOOP_END) {
        if (!found->count && call->latest) *APPEND(*found) = (Source){.slice = call->latest - 1};
        for (uint32_t at = 0; at < found->count; at++) found->items[at].kind = ARROW_LOOP;
    } else if (kind != SLICE_LOOP) {
        Sources *waited_for = kind == SLICE_CHUNK ? &call->for_host : &call->sources;
        *APPEND(*waited_for) = (Source){.slice = slice, .kind = ARROW_DATA};
    }
    call->latest = slice + 1;
}

/* The runtime's own arrow says all that another from the same slice could, unless that is a put. */
static void add_arrows(Deriver *deriver, uint32_t slice) {
    Trace *trace = deriver->trace;
    Lineage *lineage = &deriver->lineage;
    Relative *node = &lineage->of[slice];
    const uint32_t origin = node->origin == NONE ? NONE : trace->arrows.items[node->origin].from.slice;
    if (origin != NONE) node->depth = arrow_depth(lineage, &trace->arrows.items[node->origin]);
    sources_tidy(lineage, &deriver->found, 0, MOST_ARROWS, slice);
    for (uint32_t at = 0; at < deriver->found.count; at++) {
        const Arrow arrow = source_arrow(lineage, deriver->found.items[at], slice);
        if (arrow.from.slice == NONE || arrow.to.slice != slice ||
            (arrow.from.slice == origin && arrow.kind != ARROW_PUT) ||
            trace->slices.items[arrow.from.slice].start >= trace->slices.items[slice].start)
            continue;
        if (arrow_depth(lineage, &arrow) > node->depth) node->depth = arrow_depth(lineage, &arrow);
        *APPEND(trace->arrows) = arrow;
    }
}

static void begin_slice(Deriver *deriver, uint32_t slice) {
    Subject *call = NULL, *task = NULL;
    bool joins = false;
    for (uint32_t index = deriver->lineage.of[slice].first_fact; index != NONE;) {
        const Fact *fact = &deriver->trace->facts.items[index];
        Subject *subject = &deriver->subjects[fact->subject];
        switch (fact->kind) {
        case FACT_USE: history_use(deriver->history, fact, &deriver->found); break;
        case FACT_AFTER: follow_named(deriver, subject, slice); break;
        case FACT_TASK: task = subject; break;
        case FACT_CALL: call = subject; break;
        case FACT_JOINS: joins = true; break;
        default: take(deriver, fact, &subject->sources);
        }
        index = fact->next;
    }
    /* Joins come last, so that a task whose data the slice uses has a data arrow. */
    if (task) begin_task(deriver, task, slice);
    if (joins) lineage_join(&deriver->lineage, slice, &deriver->found);
    if (call) continue_call(deriver, call, slice);
    add_arrows(deriver, slice);
}

/* A receipt that releases a remote call's claims is taken to have written what the call could. */
static void apply_later_fact(Deriver *deriver, uint32_t index) {
    const Fact *fact = &deriver->trace->facts.items[index];
    Subject *subject = &deriver->subjects[fact->subject];
    if (fact->kind == FACT_PUT) {
        if (subject->sources.count == MOST_PUTS) remove_at(&subject->sources, 0);
        *APPEND(subject->sources) = (Source){fact->moment.slice, index, .kind = ARROW_PUT};
    }
    if (fact->kind == FACT_RELEASE && !fact->sharing) history_use(deriver->history, fact, &deriver->found);
    if (fact->kind == FACT_END && subject->latest)
        deriver->lineage.of[subject->latest - 1].receipt = fact->moment.slice;
}

void trace_derive(Trace *trace) {
    Deriver deriver = {trace, lineage_new(trace),
                       .subjects = allocate(trace->subject_count, sizeof(Subject))};
    deriver.history = history_new(&deriver.lineage);
    for (uint32_t at = 0; at < deriver.lineage.order.count; at++) {
        const Happening happening = deriver.lineage.order.items[at];
        deriver.found.count = 0;
        if (happening.fact == NONE)
            begin_slice(&deriver, happening.slice);
        else
            apply_later_fact(&deriver, happening.fact);
    }
    for (uint32_t subject = 0; subject < trace->subject_count; subject++) {
        free(deriver.subjects[subject].sources.items);
        free(deriver.subjects[subject].for_host.items);
    }
    free(deriver.subjects);
    free(deriver.found.items);
    history_free(deriver.history);
    lineage_free(&deriver.lineage);
}
