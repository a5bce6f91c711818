/* A part is started only when nothing in another stream conflicts with it, so no command waits inside the
 * driver for another queue. Nothing deadlocks: each stream is in the order of the commands' numbers, and a
 * command waits only for lower numbers. */
#include "device/queue/streams.h"

#include "device/jobs.h"
#include "device/queue/devices.h"

enum { BYPASSING_BYTES = 4 << 20 };

static uint64_t next_number;
static size_t command_count, transfer_count;

uint64_t streams_next_number(void) { return next_number; }
size_t streams_command_count(void) { return command_count; }
bool streams_have_transfers(void) { return transfer_count > 0; }

bool stream_break_at(const Stream *stream, const Command *command, Problem *problem) {
    const gears_gear *gear = command->job ? command->job->gear : NULL;
    problem_prepend(problem, "%s failed at or shortly before %s%s: ", stream->device->info.name,
                    gear ? "the gear " : "a download", gear ? gear->name : "");
    devices_break(problem);
    return false;
}

/* ---- What may start ---- */

Command *stream_find_conflict(const Stream *stream, const CommandAccess *access) {
    Command *newest = NULL;
    for (Command *each = stream->oldest; each; each = each->next)
        if (command_conflicts_with(each, access)) newest = each;
    return newest;
}

/* The OpenCL queue keeps a stream in order, except for staging: an upload reads the host's memory before its
 * turn, and a download writes it after. So a stream can conflict with itself, but only if it has a
 * download. */
static bool must_wait_for(const Stream *other, const Stream *own, const Command *command, size_t part) {
    if (!other->oldest || (other == own && !own->download_count)) return false;
    const bool is_unordered = other != own || is_staged_upload(command);
    for (size_t i = 0; i < command->access_count; i++) {
        CommandAccess access = command->accesses[i];
        if (access.buffer && (other == own || other->device != own->device)) continue;
        access.span = access_part(&access, part);
        for (const Command *each = other->oldest; each && each->number < command->number; each = each->next)
            if ((is_unordered || is_staged_download(each)) && command_conflicts_with(each, &access))
                return true;
    }
    return false;
}

bool stream_may_start(const Stream *stream, const Command *command) {
    if (stream->started - stream->retired == STREAM_PARTS) return false;
    FOR_EACH_STREAM (other)
        if (must_wait_for(other, stream, command, command->started)) return false;
    return true;
}

/* ---- Starting ---- */

void part_begin_copy(CommandPart *part) {
    const Move *move = &part->command->move;
    const Span span = move_part(move, part->index);
    const bool is_upload = part->command->kind == COMMAND_UPLOAD;
    char *host = move->host + move_distance(move, span.offset);
    part->copy.to = is_upload ? part->staged : host;
    part->copy.from = is_upload ? host : part->staged;
    part->copy.bytes = span.bytes;
    part->copy.run = move->run;
    part->copy.to_pitch = is_upload ? move->run : move->pitch;
    part->copy.from_pitch = is_upload ? move->pitch : move->run;
    part->copy.bypasses_cache = !is_upload && move->bytes >= BYPASSING_BYTES;
    copy_threads_begin(&part->copy, move->is_pipelined);
}

CommandPart *stream_next_part(Stream *stream, Command *command) {
    CommandPart *part = part_at(stream, stream->started);
    part->command = command;
    part->index = command->started;
    part->event = NULL;
    part->staged = NULL;
    part->timer = (CommandTimer){0};
    return part;
}

void stream_count_start(Stream *stream, Command *command) {
    stream->started++;
    if (++command->started == command->parts) stream->next_to_start = command->next;
}

bool stream_start_next(Stream *stream) {
    Command *command = stream->next_to_start;
    if (!command || !stream_may_start(stream, command)) return false;
    CommandPart *part = stream_next_part(stream, command);
    if (command->move.is_staged) {
        part->staged =
            staging_take(&stream->ring, move_part(&command->move, part->index).bytes, &part->ring_mark);
        if (!part->staged) return false;
        if (is_staged_upload(command)) part_begin_copy(part);
    }
    stream_count_start(stream, command);
    return true;
}

void stream_submit(Stream *stream, Command *command, DeviceJob *job) {
    command->number = next_number++;
    command->job = job;
    if (job) job->references++;
    *(stream->newest ? &stream->newest->next : &stream->oldest) = command;
    stream->newest = command;
    if (!stream->next_to_start) stream->next_to_start = command;
    stream->download_count += command->kind == COMMAND_DOWNLOAD;
    command_count++;
    transfer_count += command->kind != COMMAND_KERNEL;
}

/* ---- Ending ---- */

void stream_end_oldest(Stream *stream, bool has_failed) {
    Command *command = stream->oldest;
    stream->oldest = command->next;
    if (!stream->oldest) stream->newest = NULL;
    stream->download_count -= command->kind == COMMAND_DOWNLOAD;
    command_count--;
    transfer_count -= command->kind != COMMAND_KERNEL;
    if (command->job && has_failed) job_fail(command->job, devices.failure.text);
    if (command->job) job_release(command->job);
    for (DeviceJob *waiter; (waiter = command->waiters); job_release(waiter)) command->waiters = waiter->next;
    command_free(command, has_failed);
}

void stream_finish(const Stream *stream) {
    for (int i = 0; i < 2; i++)
        if (stream->queues[i]) (void)opencl.Finish(stream->queues[i]);
}

void stream_close(Stream *stream) {
    submit_thread_stop(stream->submitter);
    stream_finish(stream);
    staging_free(&stream->ring, &stream->device->cl);
    for (int i = 0; i < 2; i++)
        if (stream->queues[i]) opencl.ReleaseCommandQueue(stream->queues[i]);
}
