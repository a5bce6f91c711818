/* Each thread's part of the trace: its events, and its open slices, which are the slices that have not ended.
 *
 * Only its own thread changes a open's note. The lock is for the trace's thread and for the end of the
 * process, which write out the events and the open slices; it is taken before the histories', the families'
 * and the spool's. A recorder is never freed, and passes to a later thread. */
#ifndef GEARS_TRACE_RECORDER_H
#define GEARS_TRACE_RECORDER_H

#include "trace/belongings.h"
#include "trace/events.h"
#include "trace/note.h"

typedef struct OpenSlice {
    Slice slice;
    uint64_t nested;    /* the time of the open slices that have ended within it */
    uint64_t depth;     /* at its start; see Source */
    bool is_paused;     /* its slice is written, and it goes on in another */
    size_t paused_from; /* in gears_wait: the lowest open that the wait has paused */
    const Frame *frame;
    bool is_unsettled, will_join;
    const Note *unread; /* its call's, until it is settled */
    Note note;
    Children earlier; /* of the gears before it in its chain, which its gears_wait does not wait for */
} OpenSlice;

typedef struct Recorder {
    APART SpinLock lock;
    atomic_int lock_depth; /* see recorder_may_hold_lock */
    Events events;
    OpenSlice *open_slices;
    size_t open_count, open_capacity;
    uint64_t last_stamp;
    Sources found;
    Note next;           /* between two gears of a chain that goes on directly */
    EventArg message[3]; /* of the receipt that is running */
    bool is_taken;
    struct Recorder *later;
    ThreadState thread_state;
} Recorder;

extern HIDDEN _Thread_local Recorder *this_recorder __attribute__((tls_model("initial-exec")));
extern HIDDEN int (*recorder_find_worker)(void);

__attribute__((returns_nonnull)) Recorder *recorder_take(void);
void recorder_release(Recorder *recorder);
ALWAYS_INLINE Recorder *recorder_current(void) {
    return LIKELY(this_recorder) ? this_recorder : recorder_take();
}

/* For its own thread, around any of the trace's locks that it takes often. */
ALWAYS_INLINE void recorder_add_lock_depth(Recorder *recorder, int change) {
    const int depth = atomic_load_explicit(&recorder->lock_depth, memory_order_relaxed);
    atomic_store_explicit(&recorder->lock_depth, depth + change, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
}

/* For a signal's handler: whether the thread that it has interrupted may hold such a lock. */
ALWAYS_INLINE bool recorder_may_hold_lock(void) { return this_recorder && this_recorder->lock_depth; }

ALWAYS_INLINE void recorder_lock(Recorder *recorder) {
    recorder_add_lock_depth(recorder, 1);
    spin_lock(&recorder->lock);
}

ALWAYS_INLINE void recorder_unlock(Recorder *recorder) {
    spin_unlock(&recorder->lock);
    recorder_add_lock_depth(recorder, -1);
}

ALWAYS_INLINE uint64_t recorder_stamp(Recorder *recorder) {
    const uint64_t now = clock_nanoseconds() - event_settings.origin,
                   next = recorder->last_stamp + STAMP_STEP;
    return recorder->last_stamp = now > next ? now : next;
}

ALWAYS_INLINE OpenSlice *recorder_top(const Recorder *recorder) {
    return recorder->open_count ? &recorder->open_slices[recorder->open_count - 1] : NULL;
}

/* The source that stands for a open, with the depth that it has at `time`. */
ALWAYS_INLINE Source slice_source(const OpenSlice *open, uint64_t time) {
    const Slice *slice = &open->slice;
    const uint64_t own = slice_is_work(slice->kind) ? time - slice->start - open->nested : 0;
    return (Source){.time = slice->start + INSET,
                    .hands_on = open->frame && slice->gear->traits & GEARS_GEAR_STARTS,
                    .depth = open->depth + own,
                    .lane = slice->lane};
}

/* A source within the top open, at a stamp. */
ALWAYS_INLINE Source slice_moment(const OpenSlice *open, uint64_t time, ArrowKind arrow) {
    Source moment = source_with(slice_source(open, time), arrow);
    moment.time = time;
    return moment;
}

/* The rest need the lock. A push may move the open slices. */
OpenSlice *slice_push(Recorder *recorder, const gears_gear *gear, const char *name, SliceKind kind);

/* The same for a call that has no frame, with its arrows. The note stays in the call. */
OpenSlice *slice_push_call(Recorder *recorder, Call *call, const Uses *uses, SliceKind kind);

/* Draws an arrow to the open's start, and deepens it to match. */
void slice_depend(Recorder *recorder, OpenSlice *open, Source source);
void slice_depend_on_all(Recorder *recorder, OpenSlice *open, Sources *sources);

/* A gear's start waits for no line that another core has. Its note and its arrows wait until it hands
 * something on, or ends. */
void slice_settle_now(Recorder *recorder, OpenSlice *open);
ALWAYS_INLINE void slice_settle(Recorder *recorder, OpenSlice *open) {
    if (open->is_unsettled) slice_settle_now(recorder, open);
}

/* Draws arrows from all that a gear's uses, and its note, say that it waits for. */
void slice_enter(Recorder *recorder, OpenSlice *open);
ALWAYS_INLINE Uses slice_uses(const OpenSlice *open) {
    return (Uses){open->slice.gear, open->frame->holds, NULL};
}

/* Writes the top open's slice as ending at `time`, and gives its source. */
Source slice_pop(Recorder *recorder, uint64_t time, const EventArg *args);

void slice_pause(Recorder *recorder, OpenSlice *open, uint64_t time, const EventArg *args);
void slice_resume(Recorder *recorder, OpenSlice *open);

/* For a call with no body on the host, as its claims are released: if it is a loop, and if a message ends it.
 */
void loop_slice_end(Call *call);
void message_release(Call *call);

/* The receipt that is running on this thread, or none. */
Source message_receipt(void);

/* These take each recorder's lock. The second also ends the open slices, and frees the buffers. It holds
 * every thread until `finish` has returned, so that no arrow is written without its slices. */
void recorders_flush(void);
void recorders_close(void (*finish)(void));
void recorders_forget_after_fork(void);

#endif
