/* The jobs that have been planned and are not yet done. Only the device thread may call. */
#ifndef GEARS_DEVICE_PENDING_JOBS_H
#define GEARS_DEVICE_PENDING_JOBS_H

#include "device/queue/commands.h"

struct PendingJob {
    PendingJob *next;
    DeviceJob *job;
    size_t references; /* one while it is planned, and one for each command that it waits for */
    /* If set, asked before it lands. Gives a command that it must wait for after all, or NULL. */
    Command *(*find_conflict)(PendingJob *pending);
    bool is_round_trip; /* the host is expected to read its small result at once */
    bool has_failed;
    char *error; /* NULL after a failure if there was no memory for the message */
};

/* With one hold. If memory runs out, this fails the job and gives NULL. */
PendingJob *pending_job_create(DeviceJob *job);
void pending_job_fail(PendingJob *pending, const Problem *problem);

static inline void pending_job_retain(PendingJob *pending) { pending->references++; }
void pending_job_release(PendingJob *pending);

/* Releases the flights that wait for the command. */
void pending_jobs_note_end(Command *command, const Problem *failure);

/* Calls `done` for each flight that has no hold left, and says whether there were any. */
bool pending_jobs_complete(void);

#endif
