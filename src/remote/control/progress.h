/* Decides which thread polls MPI, and when.
 *
 * Idle workers poll, and run what becomes ready themselves, so a message needs no hand-over between threads.
 * One worker polls at a time, and stays awake for a while after any traffic. If it leaves for a long task, it
 * wakes another.
 *
 * A *background poller* covers for busy or sleeping workers, and alone runs termination detection. It backs
 * off while there is no traffic. It is the progress thread or, if MPI is funnelled, the host thread whenever
 * that waits. */
#ifndef GEARS_REMOTE_PROGRESS_H
#define GEARS_REMOTE_PROGRESS_H

#include "context/task/failure.h"

#include <semaphore.h>

/* Once the runtime is running. */
Failure *progress_start(void);
void progress_stop(void);

/* As in RankHooks. */
void progress_poll_as_worker(void);
bool progress_expects_message(void);
bool progress_wait(sem_t *semaphore);

/* Makes the caller a background poller too, until the job has terminated. Gives false if `seconds`, unless 0,
 * pass first. */
bool progress_poll_until_done(unsigned seconds);

/* For a funnelled MPI, as the process ends: the host thread runs `work` when it next polls, and then blocks
 * for ever. Gives false if it does not poll within `seconds`. */
bool progress_run_on_host(void (*work)(void), unsigned seconds);

/* The background poller polls often again. */
void progress_reset_backoff(void);

/* With either of the first two, a busy rank gets half a second to finish. */
typedef enum ExitCause {
    EXIT_OWN,   /* the other ranks have yet to hear of it */
    EXIT_TOLD,  /* by another rank */
    EXIT_AGREED /* all are ending */
} ExitCause;

/* Under the transport lock: asks the background poller to end the process. */
void progress_exit_soon(int status, ExitCause cause);
ExitCause progress_exit_cause(void);

#endif
