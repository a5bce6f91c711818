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

enum { MOST_RECTANGLES = 64, LONGEST_PITCH = 1 << 30 }; /* a driver may keep a pitch in an int */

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
                           .span = {move->offset, move_reach(move)},
                           .pitch = {move->pitch, 0},
                           .stride = move_distance(move, move->part_bytes),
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
    if (move.run) move.part_bytes -= move.part_bytes % move.run;
    command->move = move;
    command->parts = divide_up(move.bytes, move.part_bytes);
    if (host) {
        host->stride = move_distance(&move, move.part_bytes);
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

/* Whether the host has the valid bytes of a span, and no command may be writing them. */
static bool is_at_rest_on_host(const Window *window, Span span) {
    const DeviceUse use = {.range = {residency_data(window->residency), span.offset, span.bytes},
                           .mode = GEARS_IN};
    return !residency_bytes_only_on_device(&use) && !residency_is_in_transit(&use);
}

/* A driver may copy a rectangle of borrowed memory onto itself, though that may be read-only. So an upload
 * covers the gaps too, if they hold nothing that only the device has. */
static bool move_block(DeviceJob *job, CommandKind kind, Window *window, Block block, Problem *problem) {
    Device *device = window->device;
    const Data *data = residency_data(window->residency);
    const Span span = {block.first, block.bytes};
    const Shape shape = block_shape(&block);
    Move move = {.buffer = window->buffer,
                 .offset = window_offset(window, span.offset),
                 .bytes = shape.run * shape.rows,
                 .run = block.pitch.row ? shape.run : 0,
                 .pitch = block.pitch.row,
                 .host = data_memory(data) + span.offset};
    move.covers_gaps =
        move.run && kind == COMMAND_UPLOAD && is_zero_copy(&move) && is_at_rest_on_host(window, span);
    move.is_staged = !is_zero_copy(&move) && !devices.is_broken &&
                     !pins_cover(residency_pin(window->residency), &device->cl, data_memory(data),
                                 data_bytes(data), move.bytes);
    move.is_pipelined = is_pipelined(device, kind, &move);
    CommandAccess host = {
        .host = window->residency, .span = span, .pitch = block.pitch, .writes = kind == COMMAND_DOWNLOAD};
    if (!submit(job, device, choose_stream(device, kind, &move), kind, move, &host, problem)) return false;
    (kind == COMMAND_UPLOAD ? residency_note_upload : residency_note_download)(window, block);
    return true;
}

/* ---- Gathering spans into rectangles ---- */

/* Spans of one length that lie a row apart move as one rectangle. They come in order, so the rectangles that
 * may still grow wait in a ring, in the order of their last rows. */
typedef struct Gathering {
    DeviceJob *job;
    CommandKind kind;
    Window *window;
    Problem *problem;
    size_t pitch, oldest, end;
    struct Rectangle {
        size_t first;
        Span last;
    } open[MOST_RECTANGLES];
} Gathering;

/* What is uploaded may first have to come from another window. */
static bool move_gathered(const Gathering *gathering, Block block) {
    Window *window = gathering->window;
    return (gathering->kind == COMMAND_DOWNLOAD ||
            transfers_download_all(gathering->job, window->residency, block, gathering->problem)) &&
           move_block(gathering->job, gathering->kind, window, block, gathering->problem);
}

static bool move_oldest(Gathering *gathering) {
    const struct Rectangle *oldest = &gathering->open[gathering->oldest++ % MOST_RECTANGLES];
    const Pitch pitch = {oldest->first < oldest->last.offset ? gathering->pitch : 0, 0};
    return move_gathered(gathering, (Block){oldest->first, span_end(oldest->last) - oldest->first, pitch});
}

static bool gather(Gathering *gathering, Span span) {
    if (span.bytes >= gathering->pitch || span.bytes > SMALLEST_PART)
        return move_gathered(gathering, block_of(span));
    size_t first = span.offset;
    while (gathering->oldest < gathering->end) {
        const struct Rectangle *oldest = &gathering->open[gathering->oldest % MOST_RECTANGLES];
        const size_t next = oldest->last.offset + gathering->pitch;
        if (next == span.offset && oldest->last.bytes == span.bytes) {
            first = oldest->first;
            gathering->oldest++;
            break;
        }
        if (next > span.offset && gathering->end - gathering->oldest < MOST_RECTANGLES) break;
        if (!move_oldest(gathering)) return false;
    }
    gathering->open[gathering->end++ % MOST_RECTANGLES] = (struct Rectangle){first, span};
    return true;
}

static bool move_needed(DeviceJob *job, CommandKind kind, Window *window, Block block, Problem *problem) {
    Gathering gathering; /* too large to clear for every use */
    gathering.job = job;
    gathering.kind = kind;
    gathering.window = window;
    gathering.problem = problem;
    gathering.pitch = block.pitch.row ? block.pitch.row : residency_row_pitch(window->residency);
    if (gathering.pitch > LONGEST_PITCH) gathering.pitch = 0;
    gathering.oldest = gathering.end = 0;
    EACH_RUN (rest, block)
        for (Span span;
             (kind == COMMAND_UPLOAD ? residency_next_missing : residency_next_dirty)(window, &rest, &span);)
            if (!gather(&gathering, span)) return false;
    while (gathering.oldest < gathering.end)
        if (!move_oldest(&gathering)) return false;
    return true;
}

bool transfers_download(DeviceJob *job, Window *window, Span span, Problem *problem) {
    return move_needed(job, COMMAND_DOWNLOAD, window, block_of(span), problem);
}

bool transfers_download_all(DeviceJob *job, Residency *residency, Block block, Problem *problem) {
    for (Window *each = residency_windows(residency); each; each = each->next)
        if (spans_meet(each->span, (Span){block.first, block.bytes}) &&
            !move_needed(job, COMMAND_DOWNLOAD, each, block, problem))
            return false;
    return true;
}

bool transfers_upload(DeviceJob *job, Window *window, Block block, Problem *problem) {
    return move_needed(job, COMMAND_UPLOAD, window, block, problem);
}

/* ---- Others ---- */

static bool is_zero_on_host(const Window *window, Span span) {
    return is_at_rest_on_host(window, span) &&
           memory_is_zero(data_memory(residency_data(window->residency)) + span.offset, span.bytes);
}

bool transfers_fill_zeros(DeviceJob *job, Window *window, Span span, Problem *problem) {
    for (Span missing; !window->buffer->is_borrowed && residency_next_missing(window, &span, &missing);) {
        if (!is_zero_on_host(window, missing)) continue;
        const Move move = {.buffer = window->buffer,
                           .offset = window_offset(window, missing.offset),
                           .bytes = missing.bytes,
                           .is_zeros = true};
        if (!submit(job, window->device, STREAM_KERNELS, COMMAND_UPLOAD, move, NULL, problem)) return false;
        residency_note_upload(window, block_of(missing));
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
