/* The slices of calls that have no single body on this host: loops, and calls and messages between ranks.
 *
 * A loop is a short slice that takes the arrows, a slice for each chunk, and a short one that gives the
 * arrows. Of a message's arrow, each rank writes its own end. */
#include "trace/recorder.h"
#include "trace/trace.h"

void trace_loop_begin(Call *call) {
    const size_t *extent = call_known_extra(call)->extent;
    Recorder *recorder = recorder_lock();
    note_of(call)->origin = slice_tail(slice_start_call(recorder, call, SLICE_LOOP, true), ARROW_LOOP);
    note_of(call)->is_past_origin = false;
    slice_pop(recorder, (EventArg[]){{"indices", NULL, extent[0] * extent[1] * extent[2]}, {0}});
    recorder_unlock(recorder);
}

static Slice *start_loop_part(Recorder *recorder, const Call *call, SliceKind kind) {
    Slice *slice = slice_start(recorder, slice_push(recorder, call->gear, NULL, kind));
    slice->facts.call = note_of(call)->call;
    return slice;
}

void trace_chunk_begin(Call *call) {
    Recorder *recorder = recorder_lock();
    start_loop_part(recorder, call, SLICE_CHUNK)->origin = note_of(call)->origin;
    recorder_unlock(recorder);
}

static void end_slice(const EventArg *args) {
    Recorder *recorder = recorder_lock();
    slice_pop(recorder, args);
    recorder_unlock(recorder);
}

void trace_chunk_end(Call *call, size_t first, size_t end) {
    (void)call;
    end_slice((EventArg[]){{"first", NULL, first}, {"end", NULL, end}, {0}});
}

void trace_send(uint64_t id, int to_rank, size_t bytes) {
    Recorder *recorder = recorder_lock();
    OpenSlice *open = recorder_top(recorder);
    const bool is_alone = !open || open->is_paused;
    if (is_alone) slice_start(recorder, open = slice_push(recorder, NULL, "(send)", SLICE_MESSAGE));
    open->is_needed = true;
    const ArrowTail tail = {recorder_stamp(recorder), open->slice.lane, ARROW_MESSAGE};
    events_instant(&recorder->events, "send", tail.lane, tail.time - INSET,
                   (EventArg[]){{"to", NULL, (uint64_t)to_rank}, {"bytes", NULL, bytes}, {0}}, NULL);
    events_flow(&recorder->events, tail, true, id);
    if (is_alone) slice_pop(recorder, NULL);
    recorder_unlock(recorder);
}

void trace_receive_begin(uint64_t id, int from_rank, size_t bytes) {
    Recorder *recorder = recorder_lock();
    recorder->message[0] = (EventArg){"from", NULL, (uint64_t)from_rank};
    recorder->message[1] = (EventArg){"bytes", NULL, bytes};
    const Slice *slice = slice_start(recorder, slice_push(recorder, NULL, "(receive)", SLICE_MESSAGE));
    events_flow(&recorder->events, slice_tail(slice, ARROW_MESSAGE), false, id);
    recorder_unlock(recorder);
}

void trace_receive_end(void) { end_slice(this_recorder->message); }

void trace_departure_begin(Call *call, bool uses_data) {
    Recorder *recorder = recorder_lock();
    slice_start_call(recorder, call, SLICE_RUNTIME, uses_data);
    recorder_unlock(recorder);
}

void trace_departure_end(void) { end_slice(NULL); }

/* If this thread is in a receipt, records that the message has released the call's claims, or ended it. */
static void note_receipt(const Call *call, bool is_release) {
    const OpenSlice *open = this_recorder ? recorder_top(this_recorder) : NULL;
    if (!open || open->slice.kind != SLICE_MESSAGE) return;
    Recorder *recorder = recorder_lock();
    Facts facts = {.call = is_release ? 0 : note_of(call)->call};
    if (is_release) note_claims(&recorder->events, &facts, call);
    if (facts.call || facts.use_count)
        events_instant(&recorder->events, is_release ? "release" : "end", open->slice.lane,
                       recorder_stamp(recorder), NULL, &facts);
    recorder_unlock(recorder);
}

void trace_call_release(Call *call) {
    if (note_of(call)->origin.kind == ARROW_LOOP) {
        Recorder *recorder = recorder_lock();
        start_loop_part(recorder, call, SLICE_LOOP_END);
        slice_pop(recorder, NULL);
        recorder_unlock(recorder);
    }
    note_receipt(call, true);
}

void trace_call_end(Call *call) {
    note_receipt(call, false);
    note_free(note_of(call));
}
