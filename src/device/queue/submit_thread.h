/* A thread that enqueues the kernels of a long batch, while the device thread plans the next ones. The driver
 * takes some microseconds for each, and that is then the whole cost of a kernel in a chain.
 *
 * Only the device thread may call. It must not use the queue or its kernels while a submission is pending. */
#ifndef GEARS_DEVICE_SUBMIT_THREAD_H
#define GEARS_DEVICE_SUBMIT_THREAD_H

#include "device/queue/commands.h"

typedef struct SubmitThread SubmitThread;

/* The most that may be pending. */
enum { MOST_SUBMISSIONS = 512 };

typedef struct Submission {
    const Command *command;
    cl_command_queue queue;
    cl_event *event;
} Submission;

/* NULL if there is no memory, thread or core for it. */
SubmitThread *submit_thread_start(void);

void submit_thread_add(SubmitThread *submitter, Submission submission);

/* These three accept NULL. All submissions but the newest `pending` are done, and their events are stored. */
size_t submit_thread_pending(const SubmitThread *submitter);

/* The command that failed, or NULL. Those after it are skipped. */
const Command *submit_thread_failure(SubmitThread *submitter, Problem *problem);

void submit_thread_stop(SubmitThread *submitter);

#endif
