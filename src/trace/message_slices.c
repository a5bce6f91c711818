/* Messages between ranks. Each rank writes its own half of the arrow. */
#include "trace/recorder.h"
#include "trace/trace.h"

void trace_send(uint64_t id, int to_rank, size_t bytes) {
    Recorder *recorder = recorder_current();
    OpenSlice *open = recorder_top(recorder);
    const bool is_alone = !open || open->is_paused;
    recorder_lock(recorder);
    if (is_alone) open = slice_push(recorder, NULL, "(send)", SLICE_MESSAGE);
    slice_settle(recorder, open);
    const uint64_t time = recorder_stamp(recorder);
    events_instant(&recorder->events, "send", open->slice.lane, time - INSET,
                   (EventArg[]){{"to", NULL, (uint64_t)to_rank}, {"bytes", NULL, bytes}, {0}});
    events_half_arrow(&recorder->events, slice_moment(open, time, ARROW_MESSAGE), true, id);
    if (is_alone) slice_pop(recorder, recorder_stamp(recorder), NULL);
    recorder_unlock(recorder);
}

void trace_receive_begin(uint64_t id, int from_rank, size_t bytes) {
    Recorder *recorder = recorder_current();
    recorder->message[0] = (EventArg){"from", NULL, (uint64_t)from_rank};
    recorder->message[1] = (EventArg){"bytes", NULL, bytes};
    recorder_lock(recorder);
    const OpenSlice *open = slice_push(recorder, NULL, "(receive)", SLICE_MESSAGE);
    events_half_arrow(&recorder->events, source_with(slice_source(open, open->slice.start), ARROW_MESSAGE),
                      false, id);
    recorder_unlock(recorder);
}

static void end_slice(Recorder *recorder, const EventArg *args) {
    OpenSlice *open = recorder_top(recorder);
    recorder_lock(recorder);
    slice_pop(recorder, recorder_stamp(recorder), args);
    recorder_unlock(recorder);
    note_end(&open->note, &(Sources){0});
}

void trace_receive_end(void) { end_slice(this_recorder, this_recorder->message); }

Source message_receipt(void) {
    const OpenSlice *open = this_recorder ? recorder_top(this_recorder) : NULL;
    return open && open->slice.kind == SLICE_MESSAGE ? slice_source(open, open->slice.start) : (Source){0};
}

void message_release(Call *call) {
    const Source receipt = message_receipt();
    const Uses uses = uses_of_call(call);
    Use use;
    for (unsigned index = 0; receipt.lane && index < call->gear->data_count; index++)
        if (uses_get(&uses, index, &use) && !use_is_shared(&use))
            history_enter(&use, receipt, &this_recorder->found);
}

/* The call may be gone by the end, so all is done here. */
void trace_departure_begin(Call *call, bool uses_data) {
    Recorder *recorder = recorder_current();
    const Uses uses = uses_data ? uses_of_call(call) : (Uses){&gears_no_gear, NULL, NULL};
    recorder_lock(recorder);
    const OpenSlice *open = slice_push_call(recorder, call, &uses, SLICE_RUNTIME);
    recorder_unlock(recorder);
    const Source self = slice_source(open, open->slice.start);
    uses_leave(&uses, self, self);
    sources_add(&note_extra(note_of(call))->front, self);
}

void trace_departure_end(void) { end_slice(this_recorder, NULL); }
