/* A command is one upload, download or kernel, with a list of the memory that it touches. Only the device
 * thread may call.
 *
 * Commands are numbered as they are submitted. One may run once every earlier one that conflicts with it has
 * finished. A large one runs in parts, and then that rule holds part by part. */
#ifndef GEARS_DEVICE_COMMANDS_H
#define GEARS_DEVICE_COMMANDS_H

#include "device/memory/residency.h"

typedef struct Command Command;

/* An access to a buffer, or to a data gear's memory on the host. */
typedef struct CommandAccess {
    DeviceBuffer *buffer;
    Residency *host;
    Span span;
    Pitch pitch;   /* if only a block within the span is touched */
    size_t stride; /* from one part to the next, in whole rows of a block; or 0 if every part touches all */
    bool writes;
} CommandAccess;

typedef enum CommandKind { COMMAND_KERNEL, COMMAND_UPLOAD, COMMAND_DOWNLOAD } CommandKind;

typedef struct Move {
    DeviceBuffer *buffer; /* if it is borrowed, nothing is copied and the command only informs the driver */
    size_t offset, bytes, part_bytes;
    size_t run, pitch; /* if not 0, it moves a run of bytes from each row, and `bytes` counts only those */
    char *host;
    bool is_staged;
    bool is_zeros;     /* an upload that reads nothing, and fills the buffer with zeros */
    bool covers_gaps;  /* the driver is told of the whole span, since nothing is copied */
    bool is_status;    /* it carries no data of the program's */
    bool is_pipelined; /* it is one of many, so throughput matters more than its own latency */
} Move;

/* Queues one part of a kernel. `event` gets an event for all that was queued. */
typedef bool Enqueue(const void *plan, size_t part, cl_command_queue queue, cl_event *event,
                     Problem *problem);

struct Command {
    Command *next;
    uint64_t number;
    CommandKind kind;
    DeviceJob *job;     /* which waits for it, or NULL */
    DeviceJob *waiters; /* fetches that conflict with it */
    size_t parts, started, finished;
    Move move;
    Enqueue *enqueue;
    void *plan;  /* lives in the command's own allocation */
    size_t cost; /* a guess at a kernel's time, in bytes */
    bool is_timed;
    bool is_compound; /* it queues several kernels, so that no one event times it */
    bool is_short;    /* a kernel that may be part of a batch */
    size_t access_count;
    CommandAccess accesses[];
};

/* It has one part. */
Command *command_create(CommandKind kind, size_t most_accesses, size_t plan_bytes);

void command_touch_buffer(Command *command, const DeviceInfo *info, CommandAccess access);

/* Conflicting uses on the host wait until the command is freed. */
void command_touch_host(Command *command, CommandAccess access);

/* What a failed command would have written stays in transit, and so is never taken for valid. */
void command_free(Command *command, bool has_failed);

/* The span that the part touches, of that access. */
Span access_part(const CommandAccess *access, size_t part);

/* Whether the command's unfinished parts conflict with the access. */
bool command_conflicts_with(const Command *command, const CommandAccess *access);

#endif
