/* A transfer or a launch, and the memory that it touches. Only the device thread may call.
 *
 * Commands are numbered as they are submitted. One may run once no earlier one that conflicts with it is
 * unfinished. A large one runs in parts, and then that rule holds part by part. */
#ifndef GEARS_COMMANDS_H
#define GEARS_COMMANDS_H

#include "device/residency.h"

typedef struct Flight Flight;
typedef struct Command Command;

/* Of a buffer, or of a data gear's memory on the host. */
typedef struct Access {
    Buffer *buffer;
    Residency *host;
    Span span;
    size_t stride; /* the bytes of one part, or 0 if every part touches all */
    bool writes;
} Access;

typedef enum CommandKind { COMMAND_KERNEL, COMMAND_UPLOAD, COMMAND_DOWNLOAD } CommandKind;

typedef struct Move {
    cl_mem memory;
    size_t offset, bytes, part_bytes;
    char *host;
    bool is_staged;
    bool is_one_of_many; /* so that keeping everything busy matters more than its own delay */
    bool is_nominal;     /* the buffer is that host memory, so the command only tells the driver */
} Move;

/* Queues one part of a kernel. `event` may be NULL; if not, it is to be that of all that was queued. */
typedef bool Enqueue(const void *plan, size_t part, cl_command_queue queue, cl_event *event,
                     Problem *problem);

/* When a command may go without an event: in a run of brief kernels, or because a download will follow. */
typedef enum Blindness { BLIND_NEVER, BLIND_IN_A_RUN, BLIND_IN_A_ROUND_TRIP } Blindness;

struct Command {
    Command *next;
    uint64_t number;
    CommandKind kind;
    Flight *flight;  /* which waits for it, or NULL */
    Flight *waiters; /* fetches that it is in the way of */
    size_t parts, started, finished;
    Move move;
    Enqueue *enqueue;
    void *plan;    /* lives in the command's own allocation */
    size_t weight; /* a guess at a kernel's time, in bytes */
    bool is_timed;
    bool is_compound; /* it queues several kernels, so that no one event times it */
    Blindness blindness;
    size_t access_count;
    Access accesses[];
};

/* Of one part. NULL if memory ran out. */
Command *command_create(CommandKind kind, size_t most_accesses, size_t plan_bytes);

void command_touch_buffer(Command *command, const Device *device, Access access);

/* False if memory ran out. The host keeps off that memory until the command is freed. */
bool command_touch_host(Command *command, Access access);

/* What a command that is `cut_short` would have written stays in transit, and so is never taken for valid. */
void command_free(Command *command, bool is_cut_short);

/* What the part touches, of that access. */
Span access_part(const Access *access, size_t part);

/* Whether what is left of the command conflicts with this. */
bool command_is_in_the_way(const Command *command, const Access *access);

#endif
