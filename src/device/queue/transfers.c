#include "device/queue/transfers.h"

#include "base/numbers.h"
#include "device/job_inbox.h"
#include "device/queue/devices.h"
#include "device/queue/sending.h"
#include "trace/trace.h"

#include <stdatomic.h>

enum { TINY_BYTES = 32 << 10 }; /* not worth overlapping */
enum { SMALLEST_PART = 256 << 10, LARGEST_PART = 2 << 20, FEWEST_PARTS = 2, PARTS_IN_A_RING = 8 };

typedef struct TrafficCounter {
    _Atomic uint64_t bytes, count;
} TrafficCounter;

/* Relaxed: a reader that wants a job counted is ordered after it by `done`. */
static TrafficCounter up, down;

DeviceTraffic device_traffic(void) {
    return (DeviceTraffic){
        .bytes_up = atomic_load_explicit(&up.bytes, memory_order_relaxed),
        .bytes_down = atomic_load_explicit(&down.bytes, memory_order_relaxed),
        .uploads = atomic_load_explicit(&up.count, memory_order_relaxed),
        .downloads = atomic_load_explicit(&down.count, memory_order_relaxed),
    };
}

static void count(const Command *command) {
    if (command->move.is_zero_copy) return;
    TrafficCounter *counter = command->kind == COMMAND_UPLOAD ? &up : &down;
    atomic_fetch_add_explicit(&counter->bytes, command->move.bytes, memory_order_relaxed);
    atomic_fetch_add_explicit(&counter->count, 1, memory_order_relaxed);
}

static StreamRole transfer_stream(CommandKind kind) {
    return kind == COMMAND_UPLOAD ? STREAM_UPLOADS : STREAM_DOWNLOADS;
}

static bool is_pipelined(const Device *device, CommandKind kind, const Move *move) {
    if (move->is_zero_copy || move->bytes <= TINY_BYTES) return false;
    const Command *before = device->streams[transfer_stream(kind)].newest;
    return before ? before->move.bytes <= TRANSFERS_SMALL_BYTES : job_inbox_has_others();
}

/* An isolated small transfer uses the kernel stream, unless it would wait there for an unrelated command. */
static StreamRole choose_stream(const Device *device, CommandKind kind, const Move *move,
                                const CommandAccess *access) {
    const Command *newest = device->streams[STREAM_KERNELS].newest;
    if (kind == COMMAND_UPLOAD && (move->is_zero_copy || move->bytes <= TINY_BYTES)) return STREAM_KERNELS;
    if (move->is_pipelined || (move->bytes > TRANSFERS_SMALL_BYTES && !move->is_zero_copy))
        return transfer_stream(kind);
    return !newest || newest->kind == kind || command_conflicts_with(newest, access) ? STREAM_KERNELS
                                                                                     : transfer_stream(kind);
}

static size_t largest_part(StreamRole role) {
    return role == STREAM_KERNELS ? SMALLEST_PART * 2 : LARGEST_PART;
}

/* One part is staged while an earlier one is on the bus, so even a medium transfer is split, unless it is
 * pipelined with others. */
static size_t part_bytes_for(const Move *move, StreamRole role) {
    if (move->is_zero_copy || (role == STREAM_KERNELS && !move->is_staged)) return move->bytes;
    size_t bytes = largest_part(role);
    if (!move->is_staged || move->is_pipelined) return bytes;
    while (bytes > SMALLEST_PART && move->bytes < FEWEST_PARTS * bytes) bytes /= 2;
    return bytes;
}

typedef struct TransferPlan {
    CommandKind kind;
    Device *device;
    StreamRole role;
    Move move;
    CommandAccess buffer, host; /* the second is left zero for memory that is not a data gear's */
} TransferPlan;

static bool submit(PendingJob *pending, TransferPlan *transfer, Problem *problem) {
    Stream *stream = &transfer->device->streams[transfer->role];
    Move *move = &transfer->move;
    if (!devices_check_health(problem) ||
        (move->is_staged && !staging_prepare(&stream->ring, &transfer->device->cl,
                                             PARTS_IN_A_RING * largest_part(transfer->role), problem)))
        return false;
    Command *command = command_create(transfer->kind, 2, 0);
    if (!command) return problem_no_memory(problem);
    transfer->buffer.stride = transfer->host.stride = move->part_bytes = part_bytes_for(move, transfer->role);
    command->move = *move;
    command->parts = divide_up(move->bytes, move->part_bytes);
    if (pending && pending->is_round_trip && transfer->kind == COMMAND_UPLOAD &&
        transfer->role == STREAM_KERNELS)
        command->event_policy = EVENT_SKIPPED_IN_ROUND_TRIP;
    command->is_timed = trace_is_on() && !move->is_zero_copy;
    if (transfer->host.host && !command_touch_host(command, transfer->host)) {
        command_free(command, false);
        return problem_no_memory(problem);
    }
    command_touch_buffer(command, &transfer->device->info, transfer->buffer);
    count(command);
    stream_submit(stream, command, pending);
    stream_send(stream);
    return true;
}

static bool move_span(PendingJob *pending, CommandKind kind, Window *window, Span span, Problem *problem) {
    const Data *data = residency_data(window->residency);
    const bool is_upload = kind == COMMAND_UPLOAD;
    const Span there = {window_offset(window, span.offset), span.bytes};
    TransferPlan transfer = {.kind = kind,
                             .device = window->device,
                             .move = {.memory = window->buffer->memory,
                                      .offset = there.offset,
                                      .bytes = span.bytes,
                                      .host = data_memory(data) + span.offset,
                                      .is_zero_copy = window->buffer->is_borrowed},
                             .buffer = {.buffer = window->buffer, .span = there, .writes = is_upload},
                             .host = {.host = window->residency, .span = span, .writes = !is_upload}};
    transfer.move.is_staged = !transfer.move.is_zero_copy && !devices.is_broken &&
                              !pins_cover(residency_pin(window->residency), &window->device->cl,
                                          data_memory(data), data_bytes(data), span.bytes);
    transfer.move.is_pipelined = is_pipelined(window->device, kind, &transfer.move);
    transfer.role = choose_stream(window->device, kind, &transfer.move, &transfer.buffer);
    if (!submit(pending, &transfer, problem)) return false;
    return (is_upload ? residency_note_upload : residency_note_download)(window, span) ||
           problem_no_memory(problem);
}

bool transfers_download(PendingJob *pending, Window *window, Span span, Problem *problem) {
    for (Span dirty; residency_next_dirty(window, &span, &dirty);)
        if (!move_span(pending, COMMAND_DOWNLOAD, window, dirty, problem)) return false;
    return true;
}

bool transfers_download_all(PendingJob *pending, Residency *residency, Span span, Problem *problem) {
    for (Window *each = residency_windows(residency); each; each = each->next)
        if (spans_meet(each->span, span) && !transfers_download(pending, each, span, problem)) return false;
    return true;
}

bool transfers_upload(PendingJob *pending, Window *window, Span span, Problem *problem) {
    for (Span missing; residency_next_missing(window, &span, &missing);)
        if (!transfers_download_all(pending, window->residency, missing, problem) ||
            !move_span(pending, COMMAND_UPLOAD, window, missing, problem))
            return false;
    return true;
}

bool transfers_read_scratch(PendingJob *pending, Device *device, DeviceBuffer *scratch, Span span, void *host,
                            Problem *problem) {
    TransferPlan transfer = {.kind = COMMAND_DOWNLOAD,
                             .device = device,
                             .role = STREAM_KERNELS,
                             .move = {.memory = scratch->memory,
                                      .offset = span.offset,
                                      .bytes = span.bytes,
                                      .host = host,
                                      .is_staged = true},
                             .buffer = {.buffer = scratch, .span = span}};
    return submit(pending, &transfer, problem);
}
