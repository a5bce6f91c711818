#include "device/queue/transfers.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "device/jobs.h"
#include "device/queue/devices.h"
#include "device/queue/sending.h"
#include "trace/trace.h"

#include <stdatomic.h>

/* Up to this size, a transfer takes about as long as synchronising two streams does. */
enum { SMALL_BYTES = 1 << 20 };
enum { TINY_BYTES = 32 << 10 }; /* not worth overlapping */
enum { SMALLEST_PART = 256 << 10, LARGEST_PART = 2 << 20, FEWEST_PARTS = 2, PARTS_IN_A_RING = 8 };

/* By CommandKind. */
static _Atomic uint64_t moved_bytes[COMMAND_DOWNLOAD + 1], move_counts[COMMAND_DOWNLOAD + 1];

DeviceTraffic device_traffic(void) {
    return (DeviceTraffic){.bytes_up = moved_bytes[COMMAND_UPLOAD],
                           .bytes_down = moved_bytes[COMMAND_DOWNLOAD],
                           .uploads = move_counts[COMMAND_UPLOAD],
                           .downloads = move_counts[COMMAND_DOWNLOAD]};
}

static bool is_zero_copy(const Move *move) { return move->buffer->is_borrowed; }

static CommandAccess buffer_access(CommandKind kind, const Move *move) {
    return (CommandAccess){.buffer = move->buffer,
                           .span = {move->offset, move->bytes},
                           .stride = move->part_bytes,
                           .writes = kind == COMMAND_UPLOAD};
}

static StreamRole transfer_stream(CommandKind kind) {
    return kind == COMMAND_UPLOAD ? STREAM_UPLOADS : STREAM_DOWNLOADS;
}

static bool is_pipelined(const Device *device, CommandKind kind, const Move *move) {
    if (is_zero_copy(move) || move->bytes <= TINY_BYTES) return false;
    const Command *before = device->streams[transfer_stream(kind)].newest;
    return before ? before->move.bytes <= SMALL_BYTES : jobs_have(JOBS_TO_RUN);
}

/* An isolated small transfer uses the kernel stream, unless it would wait there for an unrelated command. */
static StreamRole choose_stream(const Device *device, CommandKind kind, const Move *move) {
    const CommandAccess access = buffer_access(kind, move);
    const Command *newest = device->streams[STREAM_KERNELS].newest;
    if (kind == COMMAND_UPLOAD && (is_zero_copy(move) || move->bytes <= TINY_BYTES)) return STREAM_KERNELS;
    if (move->is_pipelined || (move->bytes > SMALL_BYTES && !is_zero_copy(move)))
        return transfer_stream(kind);
    return !newest || newest->kind == kind || command_conflicts_with(newest, &access) ? STREAM_KERNELS
                                                                                      : transfer_stream(kind);
}

static size_t largest_part(StreamRole role) {
    if (role == STREAM_STATUS) return TINY_BYTES;
    return role == STREAM_KERNELS ? SMALLEST_PART * 2 : LARGEST_PART;
}

/* One part is staged while an earlier one is on the bus, so even a medium transfer is split, unless it is
 * pipelined with others. */
static size_t part_bytes_for(const Move *move, StreamRole role) {
    if (is_zero_copy(move) || (role == STREAM_KERNELS && !move->is_staged)) return move->bytes;
    size_t bytes = largest_part(role);
    if (!move->is_staged || move->is_pipelined) return bytes;
    while (bytes > SMALLEST_PART && move->bytes < FEWEST_PARTS * bytes) bytes /= 2;
    return bytes;
}

/* `host` is NULL for memory that is not a data gear's. */
static bool submit(DeviceJob *job, Device *device, StreamRole role, CommandKind kind, Move move,
                   CommandAccess *host, Problem *problem) {
    Stream *stream = &device->streams[role];
    if (!devices_check_health(problem) ||
        (move.is_staged &&
         !staging_prepare(&stream->ring, &device->cl, PARTS_IN_A_RING * largest_part(role), problem)))
        return false;
    Command *command = command_create(kind, 2, 0);
    move.part_bytes = part_bytes_for(&move, role);
    command->move = move;
    command->parts = divide_up(move.bytes, move.part_bytes);
    if (host) {
        host->stride = move.part_bytes;
        command_touch_host(command, *host);
    }
    command_touch_buffer(command, &device->info, buffer_access(kind, &move));
    if (!is_zero_copy(&move) && !move.is_status && !move.is_zeros) {
        command->is_timed = trace_is_on();
        moved_bytes[kind] += move.bytes;
        move_counts[kind]++;
    }
    stream_submit(stream, command, job);
    stream_send(stream);
    return true;
}

static bool move_span(DeviceJob *job, CommandKind kind, Window *window, Span span, Problem *problem) {
    Device *device = window->device;
    const Data *data = residency_data(window->residency);
    Move move = {.buffer = window->buffer,
                 .offset = window_offset(window, span.offset),
                 .bytes = span.bytes,
                 .host = data_memory(data) + span.offset};
    move.is_staged = !is_zero_copy(&move) && !devices.is_broken &&
                     !pins_cover(residency_pin(window->residency), &device->cl, data_memory(data),
                                 data_bytes(data), span.bytes);
    move.is_pipelined = is_pipelined(device, kind, &move);
    CommandAccess host = {.host = window->residency, .span = span, .writes = kind == COMMAND_DOWNLOAD};
    if (!submit(job, device, choose_stream(device, kind, &move), kind, move, &host, problem)) return false;
    (kind == COMMAND_UPLOAD ? residency_note_upload : residency_note_download)(window, span);
    return true;
}

bool transfers_download(DeviceJob *job, Window *window, Span span, Problem *problem) {
    for (Span dirty; residency_next_dirty(window, &span, &dirty);)
        if (!move_span(job, COMMAND_DOWNLOAD, window, dirty, problem)) return false;
    return true;
}

bool transfers_download_all(DeviceJob *job, Residency *residency, Span span, Problem *problem) {
    for (Window *each = residency_windows(residency); each; each = each->next)
        if (spans_meet(each->span, span) && !transfers_download(job, each, span, problem)) return false;
    return true;
}

bool transfers_upload(DeviceJob *job, Window *window, Span span, Problem *problem) {
    for (Span missing; residency_next_missing(window, &span, &missing);)
        if (!transfers_download_all(job, window->residency, missing, problem) ||
            !move_span(job, COMMAND_UPLOAD, window, missing, problem))
            return false;
    return true;
}

/* The host's bytes are looked at only if they are the valid ones, and no command may be writing them. */
static bool is_zero_on_host(const Window *window, Span span) {
    Data *data = residency_data(window->residency);
    const DeviceUse use = {.range = {data, span.offset, span.bytes}, .mode = GEARS_IN};
    return !residency_bytes_only_on_device(&use.range) && !residency_is_in_transit(&use) &&
           memory_is_zero(data_memory(data) + span.offset, span.bytes);
}

bool transfers_fill_zeros(DeviceJob *job, Window *window, Span span, Problem *problem) {
    for (Span missing; !window->buffer->is_borrowed && residency_next_missing(window, &span, &missing);) {
        if (!is_zero_on_host(window, missing)) continue;
        const Move move = {.buffer = window->buffer,
                           .offset = window_offset(window, missing.offset),
                           .bytes = missing.bytes,
                           .is_zeros = true};
        if (!submit(job, window->device, STREAM_KERNELS, COMMAND_UPLOAD, move, NULL, problem)) return false;
        residency_note_upload(window, missing);
    }
    return true;
}

bool transfers_read_scratch(DeviceJob *job, Device *device, Move move, Problem *problem) {
    move.is_staged = true;
    return submit(job, device, STREAM_KERNELS, COMMAND_DOWNLOAD, move, NULL, problem);
}

bool transfers_read_status(Device *device, StreamRole role, Move move, Problem *problem) {
    move.is_staged = move.is_status = true;
    return submit(NULL, device, role, COMMAND_DOWNLOAD, move, NULL, problem);
}
