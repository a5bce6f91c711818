/* Gears on the host, and the threads of the program's that start them. */
#include "trace/trace.h"

#include "base/containers/name_table.h"
#include "trace/recorder.h"

enum { SHORTEST_THROTTLE = 2000 };

static OpenSlice *settled_top(Recorder *recorder) {
    OpenSlice *open = recorder_top(recorder);
    if (open && UNLIKELY(open->is_unsettled)) {
        recorder_lock(recorder);
        slice_settle_now(recorder, open);
        recorder_unlock(recorder);
    }
    return open;
}

/* The running gear's open, or else the thread's own. NULL for a worker between gears. */
static OpenSlice *running_slice(Recorder *recorder) {
    OpenSlice *open = settled_top(recorder);
    if (LIKELY(open && !open->is_paused)) return open;
    if (recorder_find_worker() != TRACE_NO_WORKER || (open && open->slice.kind != SLICE_THREAD)) return NULL;
    recorder_lock(recorder);
    if (open)
        slice_resume(recorder, open);
    else
        open = slice_push(recorder, NULL, "(program)", SLICE_THREAD);
    recorder_unlock(recorder);
    return open;
}

static void descend(Note *note, OpenSlice *parent, uint64_t time) {
    note->origin = slice_moment(parent, time, ARROW_PAR);
    note->starter = parent->slice.start + INSET;
    note->family = children_add(&parent->note.children);
    note->is_in_crowd = children_are_many(&parent->note.children);
}

void trace_child(Call *call) {
    Recorder *recorder = recorder_current();
    OpenSlice *parent = settled_top(recorder);
    if (parent && !parent->is_paused) descend(note_of(call), parent, recorder_stamp(recorder));
}

/* A handler waits for the task as if it had started it, and gone on by join goto. Gives the outermost note.
 */
static Note *put_handlers_behind(Call *call) {
    for (Call *handler; call->finish->on_finish && (handler = call->finish->subject); call = handler) {
        Note *handled = note_of(call), *note = note_of(handler);
        *note = (Note){.origin = handled->origin, .family = handled->family, .joins = true};
        handled->family = children_add(&note->children);
    }
    return note_of(call);
}

void trace_par_goto(Call *call, const gears_request *request, gears_task name) {
    Recorder *recorder = recorder_current();
    OpenSlice *parent = running_slice(recorder);
    Note *note = note_of(call);
    if (parent) descend(note, parent, recorder_stamp(recorder));
    note_request(note, request);
    if (!request->clauses) return;
    note = put_handlers_behind(call);
    if (request->clauses->is_named) note->family = family_named(note->family, name);
}

void trace_goto(Call *call, const gears_request *request) { note_request(note_of(call), request); }

void trace_join(void) { recorder_top(this_recorder)->will_join = true; }

static void prefetch_histories(const Frame *frame) {
    for (unsigned index = 0; index < frame->context.gear->data_count; index++)
        if (frame->holds[index].data) history_prefetch(frame->holds[index].data);
}

static void prefetch_sections(const OpenSlice *open) {
    const Uses uses = slice_uses(open);
    Use use;
    for (unsigned index = 0; index < uses.gear->data_count; index++)
        if (uses_get(&uses, index, &use)) history_prefetch_section(&use);
}

void trace_gear_begin(const Frame *frame, Arrival arrival, const Call *call) {
    Recorder *recorder = recorder_current();
    const bool is_child = arrival == ARRIVES_LENT && running_slice(recorder);
    const gears_gear *gear = frame->context.gear;
    /* Room for the par goto, just before the start. */
    recorder->last_stamp += STAMP_STEP;
    recorder_lock(recorder);
    OpenSlice *open =
        slice_push(recorder, gear, NULL, gear->traits & GEAR_IS_INTERNAL ? SLICE_RUNTIME : SLICE_GEAR);
    open->frame = frame;
    open->is_unsettled = true;
    if (arrival == ARRIVES_BY_CALL) {
        open->unread = note_of(call);
        __builtin_prefetch(open->unread);
        __builtin_prefetch(&open->unread->joins);
    }
    if (arrival == ARRIVES_DIRECTLY) open->note = recorder->next;
    if (is_child) descend(&open->note, open - 1, open->slice.start - STAMP_STEP);
    prefetch_histories(frame);
    prefetch_sections(open);
    recorder_unlock(recorder);
}

static Source end_gear(Recorder *recorder, OpenSlice *open) {
    const Failure *failure = open->frame->outcome.failure;
    const Note *note = open->unread ? open->unread : &open->note;
    /* Other readers may have taken them since the start. */
    prefetch_histories(open->frame);
    if (!note->is_in_crowd) family_prefetch(note->family);
    const uint64_t time = recorder_stamp(recorder);
    recorder_lock(recorder);
    slice_settle(recorder, open);
    const Source end =
        slice_pop(recorder, time, failure ? (EventArg[]){{"failed", failure->reason, 0}, {0}} : NULL);
    recorder_unlock(recorder);
    const Uses uses = slice_uses(open);
    uses_leave(&uses, end, end);
    return end;
}

static void end_or_go_on(Recorder *recorder, Call *next, bool goes_on_directly) {
    OpenSlice *open = recorder_top(recorder);
    const Source end = end_gear(recorder, open);
    Note *note = &open->note;
    if (UNLIKELY(open->earlier.family)) {
        children_close(&note->children, children_add(&open->earlier), &(Sources){0});
        note->children = open->earlier;
    }
    if (!next && !goes_on_directly) {
        note_end(note, &(Sources){.few = {end}, .count = 1});
        return;
    }
    note->origin = source_with(end, ARROW_GOTO);
    note->starter = end.time;
    note->joins = open->will_join;
    if (next) note->extra = note_of(next)->extra;
    *(next ? note_of(next) : &recorder->next) = *note;
}

void trace_gear_end(Call *next, bool goes_on_directly) {
    Recorder *recorder = this_recorder;
    recorder_add_lock_depth(recorder, 1);
    end_or_go_on(recorder, next, goes_on_directly);
    recorder_add_lock_depth(recorder, -1);
}

void trace_call_release(Call *call) {
    loop_slice_end(call);
    message_release(call);
}

void trace_call_end(Call *call) {
    Note *note = note_of(call);
    Sources ends = {0};
    if (note->extra) sources_absorb(&ends, &note->extra->front);
    const Source receipt = message_receipt();
    if (receipt.lane) sources_add(&ends, receipt);
    note_end(note, &ends);
}

/* A worker may come back from a wait as another, and its lane is another thread's meanwhile. So all the
 * slices on the stack end here, and go on in new ones. */
void trace_wait_begin(void) {
    Recorder *recorder = recorder_current();
    OpenSlice *top = settled_top(recorder), *open = top;
    if (!top) return;
    recorder_lock(recorder);
    for (; open != recorder->open_slices && !open[-1].is_paused; open--)
        slice_pause(recorder, open, recorder_stamp(recorder), NULL);
    slice_pause(recorder, open, recorder_stamp(recorder), NULL);
    top->paused_from = (size_t)(open - recorder->open_slices);
    if (top->frame) {
        const Uses uses = slice_uses(top);
        const Source end = slice_source(top, top->slice.end);
        uses_leave(&uses, end, end);
    }
    recorder_unlock(recorder);
}

void trace_wait_end(void) {
    Recorder *recorder = this_recorder;
    OpenSlice *top = recorder ? recorder_top(recorder) : NULL;
    if (!top || !top->is_paused) return;
    recorder_lock(recorder);
    for (OpenSlice *open = &recorder->open_slices[top->paused_from]; open <= top; open++)
        slice_resume(recorder, open);
    if (top->frame) {
        top->note.joins = true;
        slice_enter(recorder, top);
    } else {
        sources_empty(&recorder->found);
        children_join(&top->note.children, &recorder->found);
        slice_depend_on_all(recorder, top, &recorder->found);
    }
    /* The thread may never come back. */
    if (top->slice.kind == SLICE_THREAD) slice_pause(recorder, top, recorder_stamp(recorder), NULL);
    recorder_unlock(recorder);
}

void trace_put(const char *key, Data *data) {
    Recorder *recorder = recorder_current();
    const OpenSlice *open = running_slice(recorder);
    if (!open) return;
    const uint64_t time = recorder_stamp(recorder);
    recorder_lock(recorder);
    events_instant(&recorder->events, "put", open->slice.lane, time - INSET,
                   (EventArg[]){{"key", key, 0}, {0}});
    if (data) history_put(data, name_hash(0, key), slice_moment(open, time, ARROW_PUT));
    recorder_unlock(recorder);
}

void trace_throttle_begin(void) {
    Recorder *recorder = recorder_current();
    recorder_lock(recorder);
    slice_push(recorder, NULL, "(throttled)", SLICE_PAUSE);
    recorder_unlock(recorder);
}

void trace_throttle_end(void) {
    Recorder *recorder = this_recorder;
    OpenSlice *open = recorder_top(recorder);
    const uint64_t time = recorder_stamp(recorder);
    const bool is_short = !open->nested && !open->depth && time - open->slice.start < SHORTEST_THROTTLE;
    recorder_lock(recorder);
    if (is_short && !open->note.children.family)
        recorder->open_count--;
    else
        slice_pop(recorder, time, NULL);
    recorder_unlock(recorder);
    note_end(&open->note, &(Sources){0});
}

void trace_thread_end(void) {
    Recorder *recorder = this_recorder;
    if (!recorder) return;
    recorder_lock(recorder);
    for (OpenSlice *open; (open = recorder_top(recorder));) {
        slice_pop(recorder, recorder_stamp(recorder), NULL);
        note_end(&open->note, &(Sources){0});
    }
    events_free(&recorder->events);
    recorder_unlock(recorder);
    history_free_dropped();
    recorder_release(recorder);
}
