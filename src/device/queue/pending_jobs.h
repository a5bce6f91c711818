/* A pending job is one that has been planned, and waits for its commands. Only the device thread may call. */
#ifndef GEARS_DEVICE_PENDING_JOBS_H
#define GEARS_DEVICE_PENDING_JOBS_H

#include "device/queue/commands.h"

struct PendingJob {
    PendingJob *next;
    DeviceJob *job;
    size_t references; /* one while it is planned, and one for each command that it waits for */
    /* If set, it is called before the job is done. Gives another command to wait for, or NULL. */
    Command *(*find_conflict)(PendingJob *pending);
    bool is_round_trip; /* the host is expected to read its small result at once */
    bool has_failed;
    char *error; /* NULL after a failure if there was no memory for the message */
};

/* With one reference. If memory runs out, this fails the job and gives NULL. */
PendingJob *pending_job_create(DeviceJob *job);
void pending_job_fail(PendingJob *pending, const Problem *problem);

static inline void pending_job_retain(PendingJob *pending) { pending->references++; }
void pending_job_release(PendingJob *pending);

/* Releases the jobs that wait for the command. `failure` is NULL if it completed. */
void pending_jobs_note_end(Command *command, const Problem *failure);

/* Calls `done` for each job that has no reference left, and says whether there were any. */
bool pending_jobs_complete(void);

#endif
