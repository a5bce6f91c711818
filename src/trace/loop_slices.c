/* An iterate is a short slice that takes the arrows, a slice for each chunk, and a short one that gives them.
 */
#include "trace/recorder.h"
#include "trace/trace.h"

void trace_loop_begin(Call *call) {
    Recorder *recorder = recorder_current();
    const Uses uses = uses_of_call(call);
    const size_t *extent = call_sure_extra(call)->extent;
    recorder_lock(recorder);
    slice_push_call(recorder, call, &uses, SLICE_LOOP);
    const EventArg args[] = {{"indices", NULL, extent[0] * extent[1] * extent[2]}, {0}};
    const Source start = slice_pop(recorder, recorder_stamp(recorder), args);
    recorder_unlock(recorder);
    note_extra(note_of(call))->self = source_with(start, ARROW_LOOP);
}

void trace_chunk_begin(Call *call) {
    Recorder *recorder = recorder_current();
    recorder_lock(recorder);
    slice_depend(recorder, slice_push(recorder, call->gear, NULL, SLICE_CHUNK), note_of(call)->extra->self);
    recorder_unlock(recorder);
}

void trace_chunk_end(Call *call, size_t first, size_t end) {
    Recorder *recorder = this_recorder;
    OpenSlice *open = recorder_top(recorder);
    const uint64_t time = recorder_stamp(recorder);
    recorder_lock(recorder);
    const Source chunk =
        slice_pop(recorder, time, (EventArg[]){{"first", NULL, first}, {"end", NULL, end}, {0}});
    recorder_unlock(recorder);
    note_end(&open->note, &(Sources){0});
    NoteExtra *extra = note_of(call)->extra;
    spin_lock(&extra->lock);
    sources_add(&extra->front, source_with(chunk, ARROW_LOOP));
    spin_unlock(&extra->lock);
}

void loop_slice_end(Call *call) {
    NoteExtra *extra = note_of(call)->extra;
    if (!extra || extra->self.arrow != ARROW_LOOP) return;
    Recorder *recorder = recorder_current();
    sources_include_all(&extra->front, &extra->commands, ARROW_LOOP);
    if (!extra->front.count) sources_add(&extra->front, extra->self);
    recorder_lock(recorder);
    OpenSlice *open = slice_push(recorder, call->gear, NULL, SLICE_LOOP_END);
    /* Writing the arrows is no work of the loop's. */
    const uint64_t time = recorder_stamp(recorder);
    slice_depend_on_all(recorder, open, &extra->front);
    const Source end = slice_pop(recorder, time, NULL);
    const Uses uses = uses_of_call(call);
    uses_leave(&uses, extra->self, end);
    recorder_unlock(recorder);
    sources_empty(&extra->front);
    sources_add(&extra->front, end);
}
