/* Each thread's part of the trace: its buffer of events, and the stack of its slices that have not ended.
 *
 * Only its own thread changes the stack. The lock is for the flusher and for the end of the process, which
 * write out the events and the open slices; it is taken before the spool's. A recorder is never freed, and
 * passes to a later thread. */
#ifndef GEARS_TRACE_RECORDER_H
#define GEARS_TRACE_RECORDER_H

#include "base/spin.h"
#include "trace/note.h"

typedef struct OpenSlice {
    bool is_paused;     /* it has been written, and will go on as a new slice */
    bool is_needed;     /* another slice or an arrow starts in it, so it must be written */
    bool will_join;     /* its gear ends with a join goto */
    size_t paused_from; /* in gears_wait: the lowest slice that the wait has paused */
    const Frame *frame;
    Slice slice;
} OpenSlice;

typedef struct Recorder {
    APART SpinLock lock;
    atomic_int lock_depth; /* see recorder_may_hold_lock */
    Events events;
    OpenSlice *open_slices;
    size_t open_count, open_capacity;
    uint64_t last_stamp;
    ArrowTail next_origin; /* these two pass from one gear to the next, over a goto that makes no call */
    bool next_joins;
    EventArg message[3]; /* of the receipt that is running */
    unsigned number;
    bool is_taken;
    struct Recorder *later;
} Recorder;

extern HIDDEN _Thread_local Recorder *this_recorder __attribute__((tls_model("initial-exec")));
extern HIDDEN int (*recorder_find_worker)(void);

__attribute__((returns_nonnull)) Recorder *recorder_take(void);
ALWAYS_INLINE Recorder *recorder_current(void) {
    return LIKELY(this_recorder) ? this_recorder : recorder_take();
}

ALWAYS_INLINE void recorder_add_lock_depth(Recorder *recorder, int change) {
    const int depth = atomic_load_explicit(&recorder->lock_depth, memory_order_relaxed);
    atomic_store_explicit(&recorder->lock_depth, depth + change, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
}

/* For a signal handler: whether the thread that it has interrupted may hold its recorder's lock. */
ALWAYS_INLINE bool recorder_may_hold_lock(void) { return this_recorder && this_recorder->lock_depth; }

/* Gives the calling thread's recorder, locked. */
ALWAYS_INLINE Recorder *recorder_lock(void) {
    Recorder *recorder = recorder_current();
    recorder_add_lock_depth(recorder, 1);
    spin_lock(&recorder->lock);
    return recorder;
}

ALWAYS_INLINE void recorder_unlock(Recorder *recorder) {
    spin_unlock(&recorder->lock);
    recorder_add_lock_depth(recorder, -1);
}

/* The time now, or STAMP_STEP after the last one if that is later. */
ALWAYS_INLINE uint64_t recorder_stamp(Recorder *recorder) {
    const uint64_t now = clock_nanoseconds() - event_settings.origin,
                   next = recorder->last_stamp + STAMP_STEP;
    return recorder->last_stamp = now > next ? now : next;
}

ALWAYS_INLINE OpenSlice *recorder_top(const Recorder *recorder) {
    return recorder->open_count ? &recorder->open_slices[recorder->open_count - 1] : NULL;
}

/* For an arrow that leaves the slice at its end. */
ALWAYS_INLINE ArrowTail slice_tail(const Slice *slice, ArrowKind kind) {
    return (ArrowTail){slice->start + INSET, slice->lane, kind};
}

/* These need the lock, and a push may move the stack. A slice that is pushed has no facts, lane or start yet,
 * so that the time to gather its facts is not counted in it. */
OpenSlice *slice_push(Recorder *recorder, const gears_gear *gear, const char *name, SliceKind kind);
Slice *slice_start(Recorder *recorder, OpenSlice *open);

/* Pushes and starts the first slice on the host of a call that has no frame. */
Slice *slice_start_call(Recorder *recorder, const Call *call, SliceKind kind, bool uses_data);

/* Writes the slice, as ending now. Then it is either dropped from the top of the stack, or resumed later. */
void slice_pause(Recorder *recorder, OpenSlice *open, const EventArg *args);
void slice_pop(Recorder *recorder, const EventArg *args);
void slice_resume(Recorder *recorder, OpenSlice *open);

/* These take each recorder's lock. The second also writes the open slices, and frees the buffers. It holds
 * every thread until `finish` has returned, so that no arrow is written without its slices. */
void recorders_flush(void);
void recorders_close(void (*finish)(void));
void recorders_forget_after_fork(void);

#endif
