#include "trace/recorder.h"

#include "base/memory.h"
#include "trace/device_slices.h"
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
        recorder->thread_state.number = newest ? (newest->thread_state.number + 1) % THREAD_LANES : 0;
        recorder->later = newest;
        recorders = recorder;
    }
    recorder->is_taken = true;
    spin_unlock(&list_lock);
    return this_recorder = recorder;
}

ThreadState *own_thread_state(void) { return &recorder_current()->thread_state; }

void recorder_release(Recorder *recorder) {
    this_recorder = NULL;
    spin_lock(&list_lock);
    recorder->is_taken = false;
    spin_unlock(&list_lock);
}

static void place(Recorder *recorder, OpenSlice *open) {
    const int worker = recorder_find_worker();
    open->slice.lane = worker >= 0 ? (unsigned)worker + 1
                                   : recorder->thread_state.number +
                                         (worker == TRACE_BLOCKING ? LANE_BLOCKING : LANE_THREADS);
    events_name_lane(&recorder->events, open->slice.lane);
    open->slice.start = recorder_stamp(recorder);
    open->slice.is_nested = open != recorder->open_slices && !open[-1].is_paused;
    open->nested = 0;
    open->is_paused = false;
}

OpenSlice *slice_push(Recorder *recorder, const gears_gear *gear, const char *name, SliceKind kind) {
    if (UNLIKELY(recorder->open_count == recorder->open_capacity)) {
        recorder->open_capacity = recorder->open_capacity ? 2 * recorder->open_capacity : 16;
        recorder->open_slices =
            memory_resize(recorder->open_slices, recorder->open_capacity * sizeof(OpenSlice));
    }
    OpenSlice *open = &recorder->open_slices[recorder->open_count++];
    open->slice = (Slice){.gear = gear, .name = name, .kind = kind};
    open->depth = 0;
    open->frame = NULL;
    open->unread = NULL;
    open->is_unsettled = open->will_join = false;
    open->note = (Note){0};
    open->earlier = (Children){0};
    place(recorder, open);
    return open;
}

void slice_depend(Recorder *recorder, OpenSlice *open, Source source) {
    if (UNLIKELY(source.lane == LANE_TICKET)) source = launches_find(source);
    if (!source.lane) return;
    if (source.depth > open->depth) open->depth = source.depth;
    events_arrow(&recorder->events, source, open->slice.lane, open->slice.start + INSET);
}

void slice_depend_on_all(Recorder *recorder, OpenSlice *open, Sources *sources) {
    const Source *items = sources_items(sources);
    for (unsigned at = 0; at < sources->count; at++) slice_depend(recorder, open, items[at]);
}

void slice_enter(Recorder *recorder, OpenSlice *open) {
    const Uses uses = slice_uses(open);
    note_gather(&open->note, &uses, slice_source(open, open->slice.start), &recorder->found);
    slice_depend_on_all(recorder, open, &recorder->found);
}

OpenSlice *slice_push_call(Recorder *recorder, Call *call, const Uses *uses, SliceKind kind) {
    OpenSlice *open = slice_push(recorder, call->gear, NULL, kind);
    note_gather(note_of(call), uses, slice_source(open, open->slice.start), &recorder->found);
    slice_depend(recorder, open, note_of(call)->origin);
    slice_depend_on_all(recorder, open, &recorder->found);
    return open;
}

void slice_settle_now(Recorder *recorder, OpenSlice *open) {
    const gears_gear *gear = open->slice.gear;
    if (open->unread) open->note = *open->unread;
    open->unread = NULL;
    open->is_unsettled = false;
    slice_depend(recorder, open, open->note.origin);
    slice_enter(recorder, open);
    note_drop_extra(&open->note);
    if (UNLIKELY(gear->traits & GEARS_GEAR_WAITS)) {
        open->earlier = open->note.children;
        open->note.children = (Children){0};
    }
}

void slice_pause(Recorder *recorder, OpenSlice *open, uint64_t time, const EventArg *args) {
    if (open->is_paused) return;
    open->is_paused = true;
    open->slice.end = time;
    events_slice(&recorder->events, &open->slice, args);
    if (open->slice.is_nested) open[-1].nested += time - open->slice.start;
}

Source slice_pop(Recorder *recorder, uint64_t time, const EventArg *args) {
    OpenSlice *open = recorder_top(recorder);
    slice_pause(recorder, open, time, args);
    recorder->open_count--;
    return slice_source(open, open->slice.end);
}

void slice_resume(Recorder *recorder, OpenSlice *open) {
    const Source before = source_with(slice_source(open, open->slice.end), ARROW_RESUME);
    if (open->slice.kind == SLICE_GEAR) open->slice.kind = SLICE_RESUMED;
    place(recorder, open);
    slice_depend(recorder, open, before);
}

void recorders_flush(void) {
    for (Recorder *recorder = recorders; recorder; recorder = recorder->later) {
        spin_lock(&recorder->lock);
        events_flush(&recorder->events);
        spin_unlock(&recorder->lock);
    }
}

/* A gear's own thread may still be running, so its open is only read. */
static void write_open_slices(Recorder *recorder) {
    uint64_t time = clock_nanoseconds() - event_settings.origin;
    for (size_t index = recorder->open_count; index--;) {
        OpenSlice *open = &recorder->open_slices[index];
        if (open->is_paused) continue;
        Slice slice = open->slice;
        slice.end = time = (time > slice.start ? time : slice.start) + STAMP_STEP;
        const EventArg *unfinished = (EventArg[]){{"unfinished", NULL, 1}, {0}};
        const Source origin = (open->unread ? open->unread : &open->note)->origin;
        if (open->is_unsettled && origin.lane)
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
