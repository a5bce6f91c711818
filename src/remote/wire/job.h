/* The state of the MPI job that this process is a rank of. control/startup.h and control/shutdown.h change
 * it. */
#ifndef GEARS_REMOTE_JOB_H
#define GEARS_REMOTE_JOB_H

#include "context/task/task.h"
#include "remote/wire/link.h"

#include <pthread.h>

/* Set while joining, before any other thread looks; only the atomic members change afterwards. */
typedef struct MpiJob {
    int rank, rank_count; /* they outlast the job; the count is 0 before the first */
    char label[24];       /* see RankHooks */
    bool is_funnelled, is_embedded, is_oversubscribed;
    pthread_t host; /* the thread that joined */
    size_t window;  /* the bytes that one rank may send another ahead of their use */
    unsigned generation;
    atomic_size_t calls_in_transit; /* calls that have departed and still have their claims */
    Task *main_task;                /* of `__code main`, or NULL */
    atomic_bool has_joined;         /* this job or an earlier one */
    atomic_bool is_open;
    atomic_bool is_exiting; /* from then on nothing is sent or delivered */
} MpiJob;

extern HIDDEN MpiJob job;

static inline bool job_may_use_link(void) {
    return !job.is_funnelled || pthread_equal(pthread_self(), job.host);
}

/* A failure unless the job is open and has such a rank. */
Failure *job_check_rank(long rank, const gears_site *site, const char *subject);

/* Ends every rank at once, for when this one cannot go on receiving. */
__attribute__((format(printf, 1, 2))) _Noreturn void job_abort(const char *format, ...);

#endif
