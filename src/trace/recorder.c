#include "trace/recorder.h"

#include "base/memory.h"
#include "trace/trace.h"

#include <string.h>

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
        recorder->number = newest ? (newest->number + 1) % THREAD_LANES : 0;
        recorder->later = newest;
        recorders = recorder;
    }
    recorder->is_taken = true;
    spin_unlock(&list_lock);
    return this_recorder = recorder;
}

void trace_thread_end(void) {
    if (!this_recorder) return;
    Recorder *recorder = recorder_lock();
    while (recorder->open_count) slice_pop(recorder, NULL);
    events_free(&recorder->events);
    recorder_unlock(recorder);
    this_recorder = NULL;
    spin_lock(&list_lock);
    recorder->is_taken = false;
    spin_unlock(&list_lock);
}

OpenSlice *slice_push(Recorder *recorder, const gears_gear *gear, const char *name, SliceKind kind) {
    if (UNLIKELY(recorder->open_count == recorder->open_capacity)) {
        recorder->open_capacity = recorder->open_capacity ? 2 * recorder->open_capacity : 4;
        recorder->open_slices =
            memory_resize(recorder->open_slices, recorder->open_capacity * sizeof(OpenSlice));
    }
    OpenSlice *open = &recorder->open_slices[recorder->open_count++];
    memset(open, 0, offsetof(OpenSlice, slice.facts.uses));
    open->slice.gear = gear;
    open->slice.name = name;
    open->slice.kind = kind;
    return open;
}

Slice *slice_start(Recorder *recorder, OpenSlice *open) {
    Slice *slice = &open->slice;
    const int worker = recorder_find_worker();
    slice->lane = worker >= 0 ? (unsigned)worker + 1
                              : recorder->number + (worker == TRACE_BLOCKING ? LANE_BLOCKING : LANE_THREADS);
    events_name_lane(&recorder->events, slice->lane);
    slice->is_nested = open != recorder->open_slices && !open[-1].is_paused;
    if (slice->is_nested) open[-1].is_needed = true;
    slice->start = recorder_stamp(recorder);
    return slice;
}

Slice *slice_start_call(Recorder *recorder, const Call *call, SliceKind kind, bool uses_data) {
    OpenSlice *open = slice_push(recorder, call->gear, NULL, kind);
    if (!note_of(call)->call) note_of(call)->call = events_new_id(&recorder->events);
    if (uses_data) note_claims(&recorder->events, &open->slice.facts, call);
    note_describe(&recorder->events, call, slice_start(recorder, open));
    return &open->slice;
}

void slice_pause(Recorder *recorder, OpenSlice *open, const EventArg *args) {
    if (open->is_paused) return;
    open->is_paused = true;
    open->slice.end = recorder_stamp(recorder);
    events_slice(&recorder->events, &open->slice, args);
}

void slice_pop(Recorder *recorder, const EventArg *args) {
    slice_pause(recorder, recorder_top(recorder), args);
    recorder->open_count--;
}

void slice_resume(Recorder *recorder, OpenSlice *open) {
    Slice *slice = &open->slice;
    slice->origin = slice_tail(slice, ARROW_RESUME);
    memset(&slice->facts, 0, offsetof(Facts, uses));
    if (slice->kind == SLICE_GEAR) slice->kind = SLICE_RESUMED;
    open->is_paused = false;
    slice_start(recorder, open);
}

void recorders_flush(void) {
    for (Recorder *recorder = recorders; recorder; recorder = recorder->later) {
        spin_lock(&recorder->lock);
        events_flush(&recorder->events);
        spin_unlock(&recorder->lock);
    }
}

/* The slices' own thread may still be running, so each is copied. */
static void write_open_slices(Recorder *recorder) {
    uint64_t time = clock_nanoseconds() - event_settings.origin;
    for (size_t index = recorder->open_count; index--;) {
        if (recorder->open_slices[index].is_paused) continue;
        Slice slice = recorder->open_slices[index].slice;
        slice.end = time = (time > slice.start ? time : slice.start) + STAMP_STEP;
        const EventArg unfinished[] = {{"unfinished", NULL, 1}, {0}};
        events_slice(&recorder->events, &slice, slice.kind == SLICE_THREAD ? NULL : unfinished);
    }
}

/* Gives the newest recorder. More may be added while it waits for a lock. */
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
        write_open_slices(recorder);
        events_free(&recorder->events);
    }
    finish();
    for (Recorder *recorder = newest; recorder; recorder = recorder->later) spin_unlock(&recorder->lock);
}

void recorders_forget_after_fork(void) {
    spin_unlock(&list_lock);
    for (Recorder *recorder = recorders; recorder; recorder = recorder->later) {
        spin_unlock(&recorder->lock);
        recorder->events.bytes = recorder->open_count = 0;
    }
}
