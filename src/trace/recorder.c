#include "trace/recorder.h"

#include "base/memory.h"
#include "trace/launches.h"
#include "trace/trace.h"

enum { THREAD_LANES = LANE_BLOCKING - LANE_THREADS };

_Thread_local Recorder *this_recorder;
int (*recorder_find_worker)(void);

/* The list only grows, at its head, so it can be followed without the lock. */
static SpinLock list_lock;
static _Atomic(Recorder *) recorders;

Recorder *recorder_take(void) {
    spin_lock(&list_lock);
    Recorder *newest = recorders, *recorder = newest;
    while (recorder && recorder->is_taken) recorder = recorder->later;
    if (!recorder) {
        recorder = memory_new(sizeof *recorder);
        recorder->belongings.number = newest ? (newest->belongings.number + 1) % THREAD_LANES : 0;
        recorder->later = newest;
        recorders = recorder;
    }
    recorder->is_taken = true;
    spin_unlock(&list_lock);
    return this_recorder = recorder;
}

Belongings *own_belongings(void) { return &recorder_current()->belongings; }

void recorder_give_back(Recorder *recorder) {
    this_recorder = NULL;
    spin_lock(&list_lock);
    recorder->is_taken = false;
    spin_unlock(&list_lock);
}

static void place(Recorder *recorder, Stint *stint) {
    const int worker = recorder_find_worker();
    stint->slice.lane =
        worker >= 0 ? (unsigned)worker + 1
                    : recorder->belongings.number + (worker == TRACE_BLOCKING ? LANE_BLOCKING : LANE_THREADS);
    events_name_lane(&recorder->events, stint->slice.lane);
    stint->slice.start = recorder_stamp(recorder);
    stint->slice.is_nested = stint != recorder->stints && !stint[-1].is_paused;
    stint->nested = 0;
    stint->is_paused = false;
}

Stint *stint_push(Recorder *recorder, const gears_gear *gear, const char *name, SliceKind kind) {
    if (UNLIKELY(recorder->stint_count == recorder->stint_capacity)) {
        recorder->stint_capacity = recorder->stint_capacity ? 2 * recorder->stint_capacity : 16;
        recorder->stints = memory_resize(recorder->stints, recorder->stint_capacity * sizeof(Stint));
    }
    Stint *stint = &recorder->stints[recorder->stint_count++];
    stint->slice = (Slice){.gear = gear, .name = name, .kind = kind};
    stint->depth = 0;
    stint->frame = NULL;
    stint->unread = NULL;
    stint->is_unsettled = stint->will_join = false;
    stint->note = (Note){0};
    stint->earlier = (Children){0};
    place(recorder, stint);
    return stint;
}

void stint_depend(Recorder *recorder, Stint *stint, Source source) {
    if (UNLIKELY(source.lane == LANE_TICKET)) source = launches_find(source);
    if (!source.lane) return;
    if (source.depth > stint->depth) stint->depth = source.depth;
    events_arrow(&recorder->events, source, stint->slice.lane, stint->slice.start + INSET);
}

void stint_depend_on_all(Recorder *recorder, Stint *stint, Sources *sources) {
    const Source *items = sources_items(sources);
    for (unsigned at = 0; at < sources->count; at++) stint_depend(recorder, stint, items[at]);
}

void stint_enter(Recorder *recorder, Stint *stint) {
    const Uses uses = stint_uses(stint);
    note_gather(&stint->note, &uses, stint_source(stint, stint->slice.start), &recorder->found);
    stint_depend_on_all(recorder, stint, &recorder->found);
}

Stint *stint_push_call(Recorder *recorder, Call *call, const Uses *uses, SliceKind kind) {
    Stint *stint = stint_push(recorder, call->gear, NULL, kind);
    note_gather(note_of(call), uses, stint_source(stint, stint->slice.start), &recorder->found);
    stint_depend(recorder, stint, note_of(call)->origin);
    stint_depend_on_all(recorder, stint, &recorder->found);
    return stint;
}

void stint_settle_now(Recorder *recorder, Stint *stint) {
    const gears_gear *gear = stint->slice.gear;
    if (stint->unread) stint->note = *stint->unread;
    stint->unread = NULL;
    stint->is_unsettled = false;
    stint_depend(recorder, stint, stint->note.origin);
    stint_enter(recorder, stint);
    note_drop_extra(&stint->note);
    if (UNLIKELY(gear->traits & GEARS_GEAR_WAITS)) {
        stint->earlier = stint->note.children;
        stint->note.children = (Children){0};
    }
}

void stint_pause(Recorder *recorder, Stint *stint, uint64_t time, const Detail *details) {
    if (stint->is_paused) return;
    stint->is_paused = true;
    stint->slice.end = time;
    events_slice(&recorder->events, &stint->slice, details);
    if (stint->slice.is_nested) stint[-1].nested += time - stint->slice.start;
}

Source stint_pop(Recorder *recorder, uint64_t time, const Detail *details) {
    Stint *stint = recorder_top(recorder);
    stint_pause(recorder, stint, time, details);
    recorder->stint_count--;
    return stint_source(stint, stint->slice.end);
}

void stint_resume(Recorder *recorder, Stint *stint) {
    const Source before = source_with(stint_source(stint, stint->slice.end), ARROW_RESUME);
    if (stint->slice.kind == SLICE_GEAR) stint->slice.kind = SLICE_RESUMED;
    place(recorder, stint);
    stint_depend(recorder, stint, before);
}

void recorders_flush(void) {
    for (Recorder *recorder = recorders; recorder; recorder = recorder->later) {
        spin_lock(&recorder->lock);
        events_flush(&recorder->events);
        spin_unlock(&recorder->lock);
    }
}

/* A gear's own thread may still be running, so its stint is only read. */
static void write_open_stints(Recorder *recorder) {
    uint64_t time = clock_nanoseconds() - event_settings.origin;
    for (size_t index = recorder->stint_count; index--;) {
        Stint *stint = &recorder->stints[index];
        if (stint->is_paused) continue;
        Slice slice = stint->slice;
        slice.end = time = (time > slice.start ? time : slice.start) + STAMP_STEP;
        const Detail *unfinished = (Detail[]){{"unfinished", NULL, 1}, {0}};
        const Source origin = (stint->unread ? stint->unread : &stint->note)->origin;
        if (stint->is_unsettled && origin.lane)
            events_arrow(&recorder->events, origin, slice.lane, slice.start + INSET);
        events_slice(&recorder->events, &slice, slice.kind == SLICE_THREAD ? NULL : unfinished);
    }
}

/* Gives the newest. More may come while it waits for a lock. */
static Recorder *lock_all(void) {
    Recorder *locked = NULL;
    for (Recorder *newest; (newest = recorders) != locked; locked = newest)
        for (Recorder *recorder = newest; recorder != locked; recorder = recorder->later)
            spin_lock(&recorder->lock);
    return locked;
}

void recorders_close(void (*finish)(void)) {
    Recorder *newest = lock_all();
    for (Recorder *recorder = newest; recorder; recorder = recorder->later) {
        write_open_stints(recorder);
        events_free(&recorder->events);
    }
    finish();
    for (Recorder *recorder = newest; recorder; recorder = recorder->later) spin_unlock(&recorder->lock);
}

void recorders_forget_after_fork(void) {
    spin_unlock(&list_lock);
    for (Recorder *recorder = recorders; recorder; recorder = recorder->later) {
        spin_unlock(&recorder->lock);
        recorder->events.bytes = recorder->stint_count = 0;
    }
}
