/* A stream is an ordered list of commands with an in-order OpenCL queue. Each device has four, which run
 * concurrently: kernels, uploads, downloads, and reads of the status buffer. Only the device thread may call.
 */
#ifndef GEARS_DEVICE_STREAMS_H
#define GEARS_DEVICE_STREAMS_H

#include "device/memory/copy_threads.h"
#include "device/memory/staging.h"
#include "device/queue/commands.h"
#include "device/queue/submit_thread.h"

/* Small transfers may use the kernel stream, because the driver orders them faster than polling does. */
typedef enum StreamRole {
    STREAM_KERNELS,
    STREAM_UPLOADS,
    STREAM_DOWNLOADS,
    STREAM_STATUS,
    STREAM_ROLES
} StreamRole;

/* A driver whose queue is full may spin inside the next call, so the queue is kept short. */
enum { STREAM_PARTS = MOST_SUBMISSIONS };

typedef struct CommandTimer {
    cl_event opening;      /* a marker before a command that queues several things, or NULL */
    int64_t before, after; /* the host's clock around the queueing */
} CommandTimer;

typedef struct CommandPart {
    Command *command;
    size_t index;
    cl_event event; /* NULL until it is sent */
    char *staged;
    size_t ring_mark;
    HostCopy copy;
    CommandTimer timer;
} CommandPart;

typedef struct Stream {
    Device *device;
    cl_command_queue queues[2]; /* without and with profiling, which makes each event cost twice as much */
    bool is_timing;             /* which of those is current */
    Command *oldest, *newest, *next_to_start;
    size_t download_count;
    StagingRing ring;
    SubmitThread *submitter; /* its pending submissions are the newest parts that count as sent */
    bool has_tried_submitter;
    /* Counts of parts. Each is started (an upload is staged), sent to the driver, seen to have completed (a
     * download is copied out), and retired. */
    size_t started, sent, completed, retired;
    CommandPart parts[STREAM_PARTS];
} Stream;

/* Takes the command over. If it then fails, the devices are broken. `job` may be NULL. */
void stream_submit(Stream *stream, Command *command, DeviceJob *job);

static inline cl_command_queue stream_queue(const Stream *stream) {
    return stream->queues[stream->is_timing];
}

size_t streams_command_count(void);
bool streams_have_transfers(void);

/* The number that the next command will get. */
uint64_t streams_next_number(void);

/* Whether every command of the stream up to that number has ended. */
static inline bool stream_has_passed(const Stream *stream, uint64_t number) {
    return !stream->oldest || stream->oldest->number > number;
}

/* The newest command of the stream that conflicts with this; or NULL. */
Command *stream_find_conflict(const Stream *stream, const CommandAccess *access);

void stream_close(Stream *stream);

/* ---- For sending.c and completion.c ---- */

static inline CommandPart *part_at(Stream *stream, size_t position) {
    return &stream->parts[position % STREAM_PARTS];
}

static inline bool is_staged_upload(const Command *command) {
    return command->kind == COMMAND_UPLOAD && command->move.is_staged;
}

static inline bool is_staged_download(const Command *command) {
    return command->kind == COMMAND_DOWNLOAD && command->move.is_staged;
}

/* How far from its start a move is when it has moved so many bytes, which are whole runs. */
static inline size_t move_distance(const Move *move, size_t bytes) {
    return move->run ? bytes / move->run * move->pitch : bytes;
}

/* From its first byte to the end of its last. */
static inline size_t move_reach(const Move *move) {
    return move_distance(move, move->bytes - move->run) + move->run;
}

/* In bytes moved. */
static inline Span move_part(const Move *move, size_t index) {
    return access_part(&(CommandAccess){.span = {0, move->bytes}, .stride = move->part_bytes}, index);
}

bool stream_may_start(const Stream *stream, const Command *command);
bool stream_start_next(Stream *stream);

/* The first prepares the slot after the newest part, and the second counts that part as started. */
CommandPart *stream_next_part(Stream *stream, Command *command);
void stream_count_start(Stream *stream, Command *command);

/* Fills a staged upload's pinned memory, or empties a download's. */
void part_begin_copy(CommandPart *part);

static inline void part_release_events(const CommandPart *part) {
    if (part->event) opencl.ReleaseEvent(part->event);
    if (part->timer.opening) opencl.ReleaseEvent(part->timer.opening);
}

void stream_end_oldest(Stream *stream, bool has_failed);

/* Marks the devices as broken, and gives false. */
bool stream_break_at(const Stream *stream, const Command *command, Problem *problem);

/* Returns when the driver is done with the stream's memory. It may spin, so it is for after a failure. */
void stream_finish(const Stream *stream);

#endif
