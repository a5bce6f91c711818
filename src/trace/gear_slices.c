/* The slices of gears on the host, and of the program's threads that start them. */
#include "base/numbers.h"
#include "trace/recorder.h"
#include "trace/trace.h"

enum { SHORTEST_THROTTLE = 2000 };

/* The running gear's slice, or else the thread's own. NULL for a worker between gears. */
static const Slice *running_slice(Recorder *recorder) {
    OpenSlice *open = recorder_top(recorder);
    if (LIKELY(open && !open->is_paused)) return &open->slice;
    if (recorder_find_worker() != TRACE_NO_WORKER || (open && open->slice.kind != SLICE_THREAD)) return NULL;
    recorder_lock();
    if (open)
        slice_resume(recorder, open);
    else
        slice_start(recorder, slice_push(recorder, NULL, "(program)", SLICE_THREAD));
    recorder_unlock(recorder);
    return &recorder_top(recorder)->slice;
}

void trace_child(Call *call) {
    Recorder *recorder = recorder_current();
    OpenSlice *parent = recorder_top(recorder);
    if (!parent || parent->is_paused) return;
    parent->is_needed = true;
    note_of(call)->origin = (ArrowTail){recorder_stamp(recorder), parent->slice.lane, ARROW_PAR};
}

/* A call's handlers follow it, each as the subject of the Task in which the one before it counts. */
static Call *handler_of(const Call *call) { return call->finish->on_finish ? call->finish->subject : NULL; }

void trace_par_goto(Call *call, const gears_request *request, gears_task name) {
    Recorder *recorder = recorder_current();
    const Slice *parent = running_slice(recorder);
    TraceNote *note = note_of(call);
    if (parent) note->origin = (ArrowTail){recorder_stamp(recorder), parent->lane, ARROW_PAR};
    note_request(note, request);
    if (!request->clauses) return;
    if (request->clauses->is_named) note->task = name;
    if (!note->task && handler_of(call)) {
        /* No gears_task is this small. */
        note->task = (uint32_t)events_new_id(&recorder_lock()->events);
        recorder_unlock(recorder);
    }
    while ((call = handler_of(call)))
        *note_of(call) = (TraceNote){.origin = note->origin, .task = note->task};
}

void trace_goto(Call *call, const gears_request *request) { note_request(note_of(call), request); }

void trace_join(void) { recorder_top(this_recorder)->will_join = true; }

void trace_gear_begin(const Frame *frame, Arrival arrival, const Call *call) {
    const Slice *parent = arrival == ARRIVES_INLINE ? running_slice(recorder_current()) : NULL;
    const unsigned parent_lane = parent ? parent->lane : 0;
    const gears_gear *gear = frame->context.gear;
    if (arrival == ARRIVES_BY_CALL) __builtin_prefetch(note_of(call));
    Recorder *recorder = recorder_lock();
    OpenSlice *open =
        slice_push(recorder, gear, NULL, gear->traits & GEAR_IS_INTERNAL ? SLICE_RUNTIME : SLICE_GEAR);
    note_holds(&recorder->events, &open->slice.facts, frame);
    open->frame = frame;
    /* Room for the par goto of an inline gear, just before its start. */
    recorder->last_stamp += STAMP_STEP;
    Slice *slice = slice_start(recorder, open);
    if (arrival == ARRIVES_BY_CALL) {
        note_describe(&recorder->events, call, slice);
    } else if (arrival == ARRIVES_DIRECTLY) {
        slice->origin = recorder->next_origin;
        slice->facts.joins = recorder->next_joins;
    } else {
        slice->origin = (ArrowTail){slice->start - STAMP_STEP, parent_lane, ARROW_PAR};
    }
    recorder_unlock(recorder);
}

void trace_gear_end(Call *next, bool goes_on_directly) {
    Recorder *recorder = recorder_lock();
    const OpenSlice *open = recorder_top(recorder);
    const Failure *failure = open->frame->failure;
    slice_pop(recorder, failure ? (EventArg[]){{"failed", failure->reason, 0}, {0}} : NULL);
    recorder_unlock(recorder);
    if (!next && !goes_on_directly) return;
    *(next ? &note_of(next)->origin : &recorder->next_origin) = slice_tail(&open->slice, ARROW_GOTO);
    *(next ? &note_of(next)->joins : &recorder->next_joins) = open->will_join;
}

/* A thread may come back from a wait as another worker, and its lane is another thread's meanwhile. So all
 * the slices on its stack end here, and go on as new ones. */
void trace_wait_begin(void) {
    Recorder *recorder = recorder_lock();
    size_t count = recorder->open_count;
    while (count && !recorder->open_slices[count - 1].is_paused)
        slice_pause(recorder, &recorder->open_slices[--count], NULL);
    if (recorder->open_count) recorder_top(recorder)->paused_from = smaller(count, recorder->open_count - 1);
    recorder_unlock(recorder);
}

void trace_wait_end(void) { trace_touch_end(NULL, false); }

void trace_touch_end(const Range *range, bool is_write) {
    OpenSlice *top = this_recorder ? recorder_top(this_recorder) : NULL;
    if (!top || !top->is_paused) return;
    Recorder *recorder = recorder_lock();
    for (OpenSlice *open = &recorder->open_slices[top->paused_from]; open <= top; open++)
        slice_resume(recorder, open);
    /* The waiter has what it touches back from its children, or else all its data gears. */
    top->slice.facts.joins = !range;
    if (range)
        note_touch(&recorder->events, &top->slice.facts, range, is_write);
    else if (top->frame)
        note_holds(&recorder->events, &top->slice.facts, top->frame);
    /* A thread of the program's may never call the runtime again. */
    if (top->slice.kind == SLICE_THREAD) slice_pause(recorder, top, NULL);
    recorder_unlock(recorder);
}

void trace_put(const char *key, Data *data) {
    const Slice *slice = running_slice(recorder_current());
    if (!slice) return;
    Recorder *recorder = recorder_lock();
    note_put(&recorder->events, key, data, slice->lane, recorder_stamp(recorder) - INSET);
    recorder_unlock(recorder);
}

void trace_throttle_begin(void) {
    Recorder *recorder = recorder_lock();
    slice_start(recorder, slice_push(recorder, NULL, "(throttled)", SLICE_PAUSE));
    recorder_unlock(recorder);
}

/* A short pause in which nothing happened is left out. */
void trace_throttle_end(void) {
    Recorder *recorder = recorder_lock();
    const OpenSlice *open = recorder_top(recorder);
    if (!open->is_needed && recorder_stamp(recorder) - open->slice.start < SHORTEST_THROTTLE)
        recorder->open_count--;
    else
        slice_pop(recorder, NULL);
    recorder_unlock(recorder);
}
