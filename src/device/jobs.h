/* The queues that a job passes through, from the thread that hands it over until its `done` is called. The
 * device thread sleeps on them when idle. */
#ifndef GEARS_DEVICE_JOBS_H
#define GEARS_DEVICE_JOBS_H

#include "device/device.h"

/* Any thread may call these. A job is unfinished from `put` until job_finish calls its `done`. One that is
 * not counted is never given to that. */
void jobs_put(DeviceJob *job, bool is_counted);
void jobs_wake(void);

/* Before a device thread starts. */
void jobs_prepare(void);

/* In the child of a fork. */
void jobs_reset(void);

/* ---- For the device thread ---- */

/* A fetch may overtake the others, because it conflicts with no job that is not yet issued. */
typedef enum JobQueue { JOBS_TO_FETCH, JOBS_TO_RUN, JOBS_TO_FINISH, JOB_QUEUES } JobQueue;

/* Sorts the new jobs into the first two queues. */
void jobs_collect(void);
DeviceJob *jobs_next(JobQueue queue);
bool jobs_have(JobQueue queue);

/* Puts a job in the one of the first two queues that is for its kind. */
void jobs_enqueue(DeviceJob *job);

/* Whether every job that was put has left the first two queues. */
bool jobs_are_all_taken(void);

/* Sleeps until a job or a wake-up comes, or for so many nanoseconds. */
void jobs_wait(uint64_t nanoseconds);

#define JOBS_FOR_EVER UINT64_MAX

/* Only its first failure counts. */
void job_fail(DeviceJob *job, const char *error);

/* Drops a reference. With the last, the job joins JOBS_TO_FINISH. */
void job_release(DeviceJob *job);
void job_finish(DeviceJob *job);

#endif
