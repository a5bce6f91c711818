#include "device/transfers.h"

#include "base/numbers.h"
#include "device/fleet.h"
#include "device/job_inbox.h"
#include "trace/trace.h"

#include <stdatomic.h>

enum { TINY_BYTES = 32 << 10 }; /* not worth overlapping */
enum { SMALLEST_PART = 256 << 10, LARGEST_PART = 2 << 20, FEWEST_PARTS = 2, PARTS_IN_A_RING = 8 };

typedef struct Tally {
    _Atomic uint64_t bytes, count;
} Tally;

/* Relaxed: a reader that wants a job counted is ordered after it by `done`. */
static Tally up, down;

DeviceTraffic device_traffic(void) {
    return (DeviceTraffic){
        .bytes_up = atomic_load_explicit(&up.bytes, memory_order_relaxed),
        .bytes_down = atomic_load_explicit(&down.bytes, memory_order_relaxed),
        .uploads = atomic_load_explicit(&up.count, memory_order_relaxed),
        .downloads = atomic_load_explicit(&down.count, memory_order_relaxed),
    };
}

static void count(const Command *command) {
    if (command->move.is_nominal) return;
    Tally *tally = command->kind == COMMAND_UPLOAD ? &up : &down;
    atomic_fetch_add_explicit(&tally->bytes, command->move.bytes, memory_order_relaxed);
    atomic_fetch_add_explicit(&tally->count, 1, memory_order_relaxed);
}

static Lane own_lane(CommandKind kind) { return kind == COMMAND_UPLOAD ? LANE_UP : LANE_DOWN; }

static bool is_one_of_many(const Device *device, CommandKind kind, const Move *move) {
    if (move->is_nominal || move->bytes <= TINY_BYTES) return false;
    const Command *before = device->streams[own_lane(kind)].newest;
    return before ? before->move.bytes <= TRANSFERS_SMALL_BYTES : job_inbox_has_others();
}

/* A lone small transfer goes with the kernels unless that would put it behind one that it need not wait for.
 */
static Lane lane_for(const Device *device, CommandKind kind, const Move *move, const Access *access) {
    const Command *newest = device->streams[LANE_RUN].newest;
    if (kind == COMMAND_UPLOAD && (move->is_nominal || move->bytes <= TINY_BYTES)) return LANE_RUN;
    if (move->is_one_of_many || (move->bytes > TRANSFERS_SMALL_BYTES && !move->is_nominal))
        return own_lane(kind);
    return !newest || newest->kind == kind || command_is_in_the_way(newest, access) ? LANE_RUN
                                                                                    : own_lane(kind);
}

static size_t largest_part(Lane lane) { return lane == LANE_RUN ? SMALLEST_PART * 2 : LARGEST_PART; }

/* Staged parts are filled while earlier ones travel, so even a middling transfer has a few, if it is alone.
 */
static size_t part_bytes_for(const Move *move, Lane lane) {
    if (move->is_nominal || (lane == LANE_RUN && !move->is_staged)) return move->bytes;
    size_t bytes = largest_part(lane);
    if (!move->is_staged || move->is_one_of_many) return bytes;
    while (bytes > SMALLEST_PART && move->bytes < FEWEST_PARTS * bytes) bytes /= 2;
    return bytes;
}

typedef struct Transfer {
    CommandKind kind;
    Device *device;
    Lane lane;
    Move move;
    Access buffer, host; /* the second is left zero for memory that is not a data gear's */
} Transfer;

static bool submit(Flight *flight, Transfer *transfer, Problem *problem) {
    Stream *stream = &transfer->device->streams[transfer->lane];
    Move *move = &transfer->move;
    if (!fleet_check_health(problem) ||
        (move->is_staged && !staging_prepare(&stream->ring, transfer->device,
                                             PARTS_IN_A_RING * largest_part(transfer->lane), problem)))
        return false;
    Command *command = command_create(transfer->kind, 2, 0);
    if (!command) return problem_no_memory(problem);
    transfer->buffer.stride = transfer->host.stride = move->part_bytes = part_bytes_for(move, transfer->lane);
    command->move = *move;
    command->parts = divide_up(move->bytes, move->part_bytes);
    if (flight && flight->is_round_trip && transfer->kind == COMMAND_UPLOAD && transfer->lane == LANE_RUN)
        command->blindness = BLIND_IN_A_ROUND_TRIP;
    command->is_timed = trace_is_on() && !move->is_nominal;
    if (transfer->host.host && !command_touch_host(command, transfer->host)) {
        command_free(command, false);
        return problem_no_memory(problem);
    }
    command_touch_buffer(command, transfer->device, transfer->buffer);
    count(command);
    stream_submit(stream, command, flight);
    stream_send(stream);
    return true;
}

static bool move_span(Flight *flight, CommandKind kind, Window *window, Span span, Problem *problem) {
    const Data *data = residency_data(window->residency);
    const bool is_upload = kind == COMMAND_UPLOAD;
    const Span there = {window_offset(window, span.offset), span.bytes};
    Transfer transfer = {.kind = kind,
                         .device = window->device,
                         .move = {.memory = window->buffer->memory,
                                  .offset = there.offset,
                                  .bytes = span.bytes,
                                  .host = data_memory(data) + span.offset,
                                  .is_nominal = window->buffer->is_borrowed},
                         .buffer = {.buffer = window->buffer, .span = there, .writes = is_upload},
                         .host = {.host = window->residency, .span = span, .writes = !is_upload}};
    transfer.move.is_staged = !transfer.move.is_nominal && !fleet.is_broken &&
                              !pins_cover(residency_pin(window->residency), window->device, data_memory(data),
                                          data_bytes(data), span.bytes);
    transfer.move.is_one_of_many = is_one_of_many(window->device, kind, &transfer.move);
    transfer.lane = lane_for(window->device, kind, &transfer.move, &transfer.buffer);
    if (!submit(flight, &transfer, problem)) return false;
    return (is_upload ? residency_note_upload : residency_note_download)(window, span) ||
           problem_no_memory(problem);
}

bool transfers_bring_out(Flight *flight, Window *window, Span span, Problem *problem) {
    for (Span sole; residency_next_sole(window, &span, &sole);)
        if (!move_span(flight, COMMAND_DOWNLOAD, window, sole, problem)) return false;
    return true;
}

bool transfers_bring_home(Flight *flight, Residency *residency, Span span, Problem *problem) {
    for (Window *each = residency_windows(residency); each; each = each->next)
        if (spans_meet(each->span, span) && !transfers_bring_out(flight, each, span, problem)) return false;
    return true;
}

bool transfers_bring_in(Flight *flight, Window *window, Span span, Problem *problem) {
    for (Span missing; residency_next_missing(window, &span, &missing);)
        if (!transfers_bring_home(flight, window->residency, missing, problem) ||
            !move_span(flight, COMMAND_UPLOAD, window, missing, problem))
            return false;
    return true;
}

bool transfers_read_scratch(Flight *flight, Device *device, Buffer *scratch, Span span, void *host,
                            Problem *problem) {
    Transfer transfer = {.kind = COMMAND_DOWNLOAD,
                         .device = device,
                         .lane = LANE_RUN,
                         .move = {.memory = scratch->memory,
                                  .offset = span.offset,
                                  .bytes = span.bytes,
                                  .host = host,
                                  .is_staged = true},
                         .buffer = {.buffer = scratch, .span = span}};
    return submit(flight, &transfer, problem);
}
