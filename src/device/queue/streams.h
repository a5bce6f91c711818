/* Each device has three in-order streams of commands, which run at once. Only the device thread may call. */
#ifndef GEARS_DEVICE_STREAMS_H
#define GEARS_DEVICE_STREAMS_H

#include "device/memory/copy_threads.h"
#include "device/memory/staging.h"
#include "device/queue/commands.h"
#include "device/queue/submit_thread.h"
#include "device/queue/timing.h"

/* Small transfers may go with the kernels, because the driver keeps order faster than a poll does. */
typedef enum StreamRole { STREAM_KERNELS, STREAM_UPLOADS, STREAM_DOWNLOADS, STREAM_ROLES } StreamRole;

/* A driver whose queue is full may spin inside the next call, so the queue is kept short. */
enum { STREAM_PARTS = MOST_SUBMISSIONS };

typedef struct CommandPart {
    Command *command;
    size_t index;
    cl_event event; /* NULL if it is blind: it counts as over when a later part is */
    char *staged;
    size_t ring_mark;
    HostCopy copy;
    CommandTimer timer;
} CommandPart;

typedef struct Stream {
    Device *device;
    cl_command_queue queues[2]; /* by whether it profiles, which makes each event cost twice as much */
    bool is_timing;             /* which of those is current */
    Command *oldest, *newest, *next_to_start;
    size_t download_count;
    StagingRing ring;
    SubmitThread *submitter; /* its pending errands are the newest parts that count as sent */
    bool has_tried_submitter;
    /* A part is started (and filled), sent, seen to have arrived (and emptied), and retired. */
    size_t started, sent, completed, retired;
    size_t watched;    /* parts up to the newest that has an event */
    size_t next_event; /* no part from `arrived` up to here has one */
    uint64_t sent_ticks;
    CommandPart parts[STREAM_PARTS];
} Stream;

/* Takes the command over. If it then fails, the fleet is broken. `flight` may be NULL. */
void stream_submit(Stream *stream, Command *command, PendingJob *pending);

/* Hands the driver all that may go now, and says whether there was any. */
bool stream_send(Stream *stream);

/* The same, but a brief kernel in a run is left for streams_advance. Planning a few and then sending them is
 * much faster than doing both by turns, since each call to the driver leaves the caches cold. */
void stream_send_soon(Stream *stream);

/* Whether the command, if submitted, would be sent at once. */
bool stream_is_clear_for(Stream *stream, const Command *command);

/* For a command of one part that the stream is clear for. If this fails, which breaks nothing, the command is
 * still the caller's. Between the two the caller may put its own work on stream_queue. */
bool stream_begin_direct(Stream *stream, const Command *command, CommandTimer *timer, Problem *problem);
bool stream_end_direct(Stream *stream, Command *command, CommandTimer timer, PendingJob *pending,
                       Problem *problem);

static inline cl_command_queue stream_queue(const Stream *stream) {
    return stream->queues[stream->is_timing];
}

/* Moves every stream on as far as it can go without waiting, and says whether anything happened.
 * It calls no job back. If the fleet is broken, it ends every command. */
bool streams_advance(void);

/* Waits for what the driver has, for at most so long, and sends no more. */
void streams_drain(uint64_t nanoseconds);

size_t streams_command_count(void);
bool streams_have_transfers(void);

/* The number that the next command will get. */
uint64_t streams_next_number(void);

/* The newest command of the stream that conflicts with this; or NULL. */
Command *stream_find_conflict(const Stream *stream, const CommandAccess *access);

void stream_close(Stream *stream);

#endif
