/* A thread that queues the kernels of a long run, while the device thread plans the next ones. The driver
 * takes some microseconds for each, so that is then all that a link of a chain costs.
 * Only the device thread may call. It keeps off the queue and its kernels until nothing is pending. */
#ifndef GEARS_DEVICE_SUBMIT_THREAD_H
#define GEARS_DEVICE_SUBMIT_THREAD_H

#include "device/queue/commands.h"

typedef struct SubmitThread SubmitThread;

/* The most that may be pending. */
enum { MOST_SUBMISSIONS = 512 };

/* With an `event`, the queue is flushed too. */
typedef struct Submission {
    const Command *command;
    cl_command_queue queue;
    cl_event *event;
} Submission;

/* NULL if there is no memory, thread or core for it. */
SubmitThread *submit_thread_start(void);

void submit_thread_add(SubmitThread *submitter, Submission submission);

/* These three take NULL too. All errands but the newest `pending` are over, and their events are stored. */
size_t submit_thread_pending(const SubmitThread *submitter);

/* The errand that failed, or NULL. Those after it are skipped. */
const Command *submit_thread_failure(SubmitThread *submitter, Problem *problem);

void submit_thread_stop(SubmitThread *submitter);

#endif
