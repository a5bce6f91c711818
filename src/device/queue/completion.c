#include "device/queue/completion.h"

#include "base/clock.h"
#include "device/queue/devices.h"
#include "device/queue/sending.h"
#include "trace/trace.h"

/* ---- Timing, by profiling events, for a job that asks and for the trace ---- */

static bool ask(cl_event event, cl_uint question, int64_t *time) {
    return opencl.GetEventProfilingInfo(event, question, sizeof *time, time, NULL) == CL_SUCCESS && *time;
}

static int64_t clamp(int64_t value, int64_t least, int64_t most) {
    if (value < least) return least;
    return value > most ? most : value;
}

/* The clocks drift. The offset moves only as far as it must, so that commands keep their spacing. */
static void measure(Device *device, const CommandPart *part, int64_t *start, int64_t *end) {
    const CommandTimer *timer = &part->timer;
    int64_t queued = 0, started = 0, ended = 0;
    if (!ask(part->event, CL_PROFILING_COMMAND_QUEUED, &queued) ||
        !ask(part->event, CL_PROFILING_COMMAND_END, &ended) ||
        !(timer->opening ? ask(timer->opening, CL_PROFILING_COMMAND_END, &started)
                         : ask(part->event, CL_PROFILING_COMMAND_START, &started)))
        return;
    device->clock_offset = clamp(device->clock_offset, timer->before - queued, timer->after - queued);
    *start = started + device->clock_offset;
    *end = (ended > started ? ended : started) + device->clock_offset;
}

/* If the driver gives no times, the host's are used. */
static void report_time(Device *device, const CommandPart *part) {
    static const TraceCommand traced[] = {[COMMAND_KERNEL] = TRACE_KERNEL,
                                          [COMMAND_UPLOAD] = TRACE_UPLOAD,
                                          [COMMAND_DOWNLOAD] = TRACE_DOWNLOAD};
    const Command *command = part->command;
    const int64_t now = (int64_t)clock_nanoseconds();
    int64_t start = part->timer.before, end = now;
    measure(device, part, &start, &end);
    if (command->kind == COMMAND_KERNEL) command->job->nanoseconds += (uint64_t)(end - start);
    if (!trace_is_on()) return;
    start = clamp(start, part->timer.before, now);
    trace_command(command->job ? command->job->traced : NULL, traced[command->kind], (uint64_t)start,
                  (uint64_t)clamp(end, start, now), move_part(&command->move, part->index).bytes);
}

/* ---- Completing ---- */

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
    if (command->is_timed) report_time(stream->device, part);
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
