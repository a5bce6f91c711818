#include "device/queue/sending.h"

#include "base/clock.h"
#include "device/queue/devices.h"

enum { PARTS_IN_A_BATCH = 4, PARTS_IN_A_LONG_BATCH = 16 };

static bool flush(Stream *stream, Problem *problem) {
    return OPENCL_TRY(problem, Flush, stream_queue(stream));
}

static bool enqueue_marker(Stream *stream, cl_event *marker, Problem *problem) {
    if (OPENCL_TRY(problem, EnqueueMarkerWithWaitList, stream_queue(stream), 0, NULL, marker)) return true;
    *marker = NULL;
    return false;
}

static bool hand_over(Stream *stream, cl_command_queue to, Problem *problem) {
    cl_event end = NULL;
    if (!enqueue_marker(stream, &end, problem)) return false;
    bool follows =
        flush(stream, problem) && OPENCL_TRY(problem, EnqueueMarkerWithWaitList, to, 1, &end, NULL);
    opencl.ReleaseEvent(end);
    return follows;
}

static bool use_queue(Stream *stream, bool is_timing, Problem *problem) {
    cl_command_queue *queue = &stream->queues[is_timing];
    if (!*queue) {
        cl_int code = CL_SUCCESS;
        const Device *device = stream->device;
        *queue = opencl.CreateCommandQueue(device->cl.handle, device->info.id,
                                           is_timing ? CL_QUEUE_PROFILING_ENABLE : 0, &code);
        if (!problem_check(problem, "clCreateCommandQueue", code)) return false;
    }
    if (is_timing != stream->is_timing && stream->sent > stream->completed &&
        !hand_over(stream, *queue, problem))
        return false;
    stream->is_timing = is_timing;
    return true;
}

bool stream_begin_direct(Stream *stream, const Command *command, CommandTimer *timer, Problem *problem) {
    bool stays = command->kind != COMMAND_KERNEL && stream->is_timing;
    if (!use_queue(stream, command->is_timed || stays, problem)) return false;
    if (!command->is_timed) return true;
    timer->before = (int64_t)clock_nanoseconds();
    return !command->is_compound || enqueue_marker(stream, &timer->opening, problem);
}

/* Staged runs lie end to end. */
static bool enqueue_rectangle(const CommandPart *part, char *host, cl_command_queue queue, cl_event *event,
                              Problem *problem) {
    const Move *move = &part->command->move;
    const Span span = move_part(move, part->index);
    const size_t offset = move->offset + move_distance(move, span.offset),
                 host_pitch = part->staged ? move->run : move->pitch;
    const size_t origin[3] = {offset % move->pitch, offset / move->pitch}, host_origin[3] = {0},
                 region[3] = {move->run, span.bytes / move->run, 1};
    if (part->command->kind == COMMAND_UPLOAD)
        return OPENCL_TRY(problem, EnqueueWriteBufferRect, queue, move->buffer->memory, false, origin,
                          host_origin, region, move->pitch, 0, host_pitch, 0, host, 0, NULL, event);
    return OPENCL_TRY(problem, EnqueueReadBufferRect, queue, move->buffer->memory, false, origin, host_origin,
                      region, move->pitch, 0, host_pitch, 0, host, 0, NULL, event);
}

static bool enqueue_move(const CommandPart *part, cl_command_queue queue, cl_event *event, Problem *problem) {
    const Move *move = &part->command->move;
    Span span = move_part(move, part->index);
    if (move->is_zeros) {
        static const uint32_t zero;
        const size_t pattern_bytes = (move->offset | move->bytes) % sizeof zero ? 1 : sizeof zero;
        return OPENCL_TRY(problem, EnqueueFillBuffer, queue, move->buffer->memory, &zero, pattern_bytes,
                          move->offset, move->bytes, 0, NULL, event);
    }
    char *host = part->staged ? part->staged : move->host + move_distance(move, span.offset);
    if (move->covers_gaps)
        span.bytes = move_reach(move);
    else if (move->run)
        return enqueue_rectangle(part, host, queue, event, problem);
    if (part->command->kind == COMMAND_UPLOAD)
        return OPENCL_TRY(problem, EnqueueWriteBuffer, queue, move->buffer->memory, false,
                          move->offset + span.offset, span.bytes, host, 0, NULL, event);
    return OPENCL_TRY(problem, EnqueueReadBuffer, queue, move->buffer->memory, false,
                      move->offset + span.offset, span.bytes, host, 0, NULL, event);
}

static bool is_in_batch(const Stream *stream, const Command *command) {
    return command->is_short && !command->is_timed && stream->sent - stream->completed >= PARTS_IN_A_BATCH;
}

static bool enqueue_part(Stream *stream, CommandPart *part, Problem *problem) {
    const Command *command = part->command;
    cl_event *event = &part->event;
    bool is_queued = command->kind == COMMAND_KERNEL
                         ? command->enqueue(command->plan, part->index, stream_queue(stream), event, problem)
                         : enqueue_move(part, stream_queue(stream), event, problem);
    if (!is_queued) part->event = NULL;
    if (command->is_timed) part->timer.after = (int64_t)clock_nanoseconds();
    return is_queued;
}

/* A flush after each command lets the device begin while the next is queued. */
static bool finish_send(Stream *stream, const CommandPart *part) {
    stream->sent++;
    Problem problem;
    return flush(stream, &problem) || stream_break_at(stream, part->command, &problem);
}

/* A CPU device gets no submit thread, since its kernels need the core. */
static bool suits_submitter(Stream *stream, const Command *command) {
    if (!is_in_batch(stream, command) || command->is_compound || stream->is_timing ||
        !stream->device->info.is_gpu)
        return false;
    if (stream->sent - stream->completed < PARTS_IN_A_LONG_BATCH && !submit_thread_pending(stream->submitter))
        return false;
    if (!stream->has_tried_submitter) stream->submitter = submit_thread_start();
    stream->has_tried_submitter = true;
    return stream->submitter != NULL;
}

bool stream_check_submitter(Stream *stream) {
    Problem problem;
    const Command *failed = submit_thread_failure(stream->submitter, &problem);
    return !failed || stream_break_at(stream, failed, &problem);
}

/* Whether the submit thread has nothing pending, and has not failed. */
static bool owns_queue(Stream *stream) {
    return !submit_thread_pending(stream->submitter) && stream_check_submitter(stream);
}

bool stream_is_clear_for(Stream *stream, const Command *command) {
    return !stream->next_to_start && stream->sent == stream->started && owns_queue(stream) &&
           stream_may_start(stream, command);
}

static bool send_next(Stream *stream) {
    CommandPart *part = part_at(stream, stream->sent);
    if (stream->sent == stream->started || !host_copy_is_done(&part->copy)) return false;
    if (suits_submitter(stream, part->command)) {
        submit_thread_add(stream->submitter, (Submission){part->command, stream_queue(stream), &part->event});
        stream->sent++;
        return true;
    }
    if (!owns_queue(stream)) return false;
    Problem problem;
    if (!stream_begin_direct(stream, part->command, &part->timer, &problem) ||
        !enqueue_part(stream, part, &problem))
        return stream_break_at(stream, part->command, &problem);
    return finish_send(stream, part);
}

bool stream_send(Stream *stream) {
    bool has_moved = false;
    while (!devices.is_broken && (send_next(stream) || (!devices.is_broken && stream_start_next(stream))))
        has_moved = true;
    return has_moved;
}

void stream_send_soon(Stream *stream) {
    if (stream->newest && !is_in_batch(stream, stream->newest)) stream_send(stream);
}

bool stream_end_direct(Stream *stream, Command *command, CommandTimer timer, DeviceJob *job,
                       Problem *problem) {
    CommandPart *part = stream_next_part(stream, command);
    part->timer = timer;
    if (!enqueue_part(stream, part, problem)) {
        if (command->is_compound) stream_finish(stream);
        part_release_events(part);
        return false;
    }
    stream_submit(stream, command, job);
    stream_count_start(stream, command);
    finish_send(stream, part);
    return true;
}
