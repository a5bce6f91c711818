/* The jobs that other threads leave for the device thread. */
#ifndef GEARS_DEVICE_JOB_INBOX_H
#define GEARS_DEVICE_JOB_INBOX_H

#include "device/device.h"

/* Any thread may call these. A job is unfinished from `put` until `finish` calls its `done`; unless it is not
 * `counted`, and then it is never given to `finish`. */
void job_inbox_put(DeviceJob *job, bool is_counted);
void job_inbox_finish(DeviceJob *job, const char *error);
void job_inbox_wake(void);

/* Before a device thread starts. */
void job_inbox_prepare(void);

/* In the child of a fork. */
void job_inbox_reset(void);

/* The rest are for the device thread. `open` sorts what has come into fetches and the others, which each
 * come oldest first. A fetch may overtake, because it conflicts with no job that is not yet issued. */
void job_inbox_collect(void);
DeviceJob *job_inbox_next_fetch(void);
DeviceJob *job_inbox_next_other(void);
bool job_inbox_has_fetches(void);
bool job_inbox_has_others(void);
bool job_inbox_is_empty(void);

/* Sleeps until there may be something to open, or for so many nanoseconds. */
void job_inbox_wait(uint64_t nanoseconds);

#define JOB_INBOX_FOR_EVER UINT64_MAX

#endif
