/* The queue of jobs from the other threads to the device thread, which sleeps on it when idle. */
#ifndef GEARS_DEVICE_JOB_INBOX_H
#define GEARS_DEVICE_JOB_INBOX_H

#include "device/device.h"

/* Any thread may call these. A job is unfinished from `put` until `finish` calls its `done`. One that is not
 * counted is never given to `finish`. */
void job_inbox_put(DeviceJob *job, bool is_counted);
void job_inbox_finish(DeviceJob *job, const char *error);
void job_inbox_wake(void);

/* Before a device thread starts. */
void job_inbox_prepare(void);

/* In the child of a fork. */
void job_inbox_reset(void);

/* The rest are for the device thread. `collect` sorts the new jobs into two queues: fetches, and the others.
 * A fetch may overtake the others, because it conflicts with no job that is not yet issued. */
void job_inbox_collect(void);
DeviceJob *job_inbox_next_fetch(void);
DeviceJob *job_inbox_next_other(void);
bool job_inbox_has_fetches(void);
bool job_inbox_has_others(void);
bool job_inbox_is_empty(void);

/* Sleeps until a job or a wake-up comes, or for so many nanoseconds. */
void job_inbox_wait(uint64_t nanoseconds);

#define JOB_INBOX_FOR_EVER UINT64_MAX

#endif
