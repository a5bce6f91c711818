/* Who polls the link, and when.
 *
 * An idle worker does, and itself runs what becomes ready, so a message costs no hand-over between threads.
 * One worker has that turn at a time, and stays awake for a while after anything has moved; if it leaves for
 * a long task, it wakes another. Behind the workers stands an *attendant*, which polls ever more seldom the
 * longer nothing moves, and alone tends the waves: a thread of this file's or, if the link is funnelled, the
 * host thread whenever it waits. */
#ifndef GEARS_REMOTE_PROGRESS_H
#define GEARS_REMOTE_PROGRESS_H

#include "context/failure.h"

#include <semaphore.h>

/* Once the runtime is running. */
Failure *progress_start(void);
void progress_stop(void);

/* As in RankHooks. */
void progress_poll_as_worker(void);
bool progress_expects_message(void);
bool progress_wait(sem_t *semaphore);

/* Makes the caller an attendant too, until the waves are over. Gives false if `seconds`, unless 0, pass
 * first. */
bool progress_poll_until_done(unsigned seconds);

/* For a funnelled link, as the process ends: the host thread runs `work` when it next attends, and then waits
 * for ever. Gives false if it does not come within `seconds`. */
bool progress_run_on_host(void (*work)(void), unsigned seconds);

/* The attendant polls often again. */
void progress_reset_backoff(void);

/* With either of the first two, a busy rank has a moment to come to its own end. */
typedef enum ExitCause {
    EXIT_OWN,   /* the other ranks have yet to hear of it */
    EXIT_TOLD,  /* by another rank */
    EXIT_AGREED /* all are ending */
} ExitCause;

/* At the desk: has the attendant end the process. */
void progress_exit_soon(int status, ExitCause cause);
ExitCause progress_exit_cause(void);

#endif
