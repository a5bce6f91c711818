#include "device/queue/completion.h"

#include "device/queue/sending.h"
#include "device/queue/timing.h"

/* Polling an event does not make the results visible to the host or to another queue. Waiting for it does,
 * and returns at once. */
static bool has_completed(const Stream *stream, const CommandPart *part) {
    Problem problem;
    cl_int status = CL_COMPLETE;
    if (!OPENCL_TRY(&problem, GetEventInfo, part->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                    &status, NULL) ||
        (status < 0 && !problem_check(&problem, "a queued command", status)))
        return stream_break_at(stream, part->command, &problem);
    if (status != CL_COMPLETE) return false;
    return OPENCL_TRY(&problem, WaitForEvents, 1, &part->event) ||
           stream_break_at(stream, part->command, &problem);
}

static bool poll_next(Stream *stream) {
    const size_t queued = stream->sent - submit_thread_pending(stream->submitter);
    if (stream->completed == queued || !stream_check_submitter(stream)) return false;
    CommandPart *part = part_at(stream, stream->completed);
    if (!has_completed(stream, part)) return false;
    if (is_staged_download(part->command)) part_begin_copy(part);
    stream->completed++;
    return true;
}

static bool retire_next(Stream *stream) {
    CommandPart *part = part_at(stream, stream->retired);
    if (stream->retired == stream->completed || !host_copy_is_done(&part->copy)) return false;
    Command *command = part->command;
    if (command->is_timed) timing_report(stream->device, part);
    part_release_events(part);
    if (part->staged) staging_give_back(&stream->ring, part->ring_mark);
    stream->retired++;
    if (++command->finished == command->parts) stream_end_oldest(stream, false);
    return true;
}

bool stream_complete(Stream *stream) {
    bool has_moved = false;
    while (!devices.is_broken && (retire_next(stream) || poll_next(stream))) has_moved = true;
    return has_moved;
}

void stream_fail_all(Stream *stream) {
    submit_thread_stop(stream->submitter);
    stream->submitter = NULL;
    stream_finish(stream);
    for (; stream->retired < stream->started; stream->retired++) {
        CommandPart *part = part_at(stream, stream->retired);
        while (!host_copy_is_done(&part->copy)) copy_threads_help();
        part_release_events(part);
    }
    stream->sent = stream->completed = stream->started;
    stream->next_to_start = NULL;
    while (stream->oldest) stream_end_oldest(stream, true);
}
