/* Invariants:
 * - `arrivals` is a stack that any thread pushes on, and that the device thread takes whole.
 * - The device thread sets `is_asleep` and then reads `arrivals` and `is_woken`; a sender writes one of those
 *   and then reads `is_asleep`. All are sequentially consistent, so one sees the other. An extra sem_post is
 *   harmless. */
#include "device/jobs.h"

#include "base/clock.h"
#include "base/hints.h"
#include "base/memory.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>

typedef struct JobList {
    DeviceJob *oldest, *newest;
} JobList;

static struct {
    APART _Atomic(DeviceJob *) arrivals;
    atomic_size_t put;
    atomic_bool is_asleep, is_woken;
    sem_t wake;
    /* Written by the device thread alone. */
    APART atomic_size_t finished, returned;
    JobList queues[JOB_QUEUES];
    bool is_prepared;
} inbox;

void jobs_prepare(void) {
    if (!inbox.is_prepared) sem_init(&inbox.wake, 0, 0);
    inbox.is_prepared = true;
}

void jobs_reset(void) { memset(&inbox, 0, sizeof inbox); }

static void wake_if_asleep(void) {
    if (inbox.is_asleep && atomic_exchange(&inbox.is_asleep, false)) sem_post(&inbox.wake);
}

void jobs_wake(void) {
    inbox.is_woken = true;
    wake_if_asleep();
}

void jobs_put(DeviceJob *job, bool is_counted) {
    job->references = 1;
    job->error = NULL;
    if (is_counted) inbox.put++;
    DeviceJob *newest = inbox.arrivals;
    do job->next = newest;
    while (!atomic_compare_exchange_weak(&inbox.arrivals, &newest, job));
    wake_if_asleep();
}

/* `finished` rises before the callback, so that a thread which `done` wakes does not find the device busy. */
void job_finish(DeviceJob *job) {
    const char *error = job->error;
    inbox.finished++;
    job->done(job, error);
    inbox.returned++;
    if (error) memory_free(error);
}

/* `put` is read last, so a job that hands over the next is not missed. */
static bool is_behind(const atomic_size_t *count) {
    size_t seen = *count;
    return seen != inbox.put;
}

bool device_is_busy(void) { return is_behind(&inbox.finished); }
bool device_is_quiet(void) { return !is_behind(&inbox.returned); }

static void append(JobQueue queue, DeviceJob *job) {
    JobList *list = &inbox.queues[queue];
    job->next = NULL;
    *(list->oldest ? &list->newest->next : &list->oldest) = job;
    list->newest = job;
}

DeviceJob *jobs_next(JobQueue queue) {
    DeviceJob *job = inbox.queues[queue].oldest;
    if (job) inbox.queues[queue].oldest = job->next;
    return job;
}

void jobs_enqueue(DeviceJob *job) { append(job->gear ? JOBS_TO_RUN : JOBS_TO_FETCH, job); }

void jobs_collect(void) {
    if (!inbox.arrivals) return;
    DeviceJob *in_order = NULL;
    for (DeviceJob *job, *stack = atomic_exchange(&inbox.arrivals, NULL); (job = stack); in_order = job) {
        stack = job->next;
        job->next = in_order;
    }
    for (DeviceJob *job; (job = in_order); jobs_enqueue(job)) in_order = job->next;
}

bool jobs_have(JobQueue queue) { return inbox.queues[queue].oldest != NULL; }

bool jobs_are_all_taken(void) {
    return !inbox.arrivals && !jobs_have(JOBS_TO_FETCH) && !jobs_have(JOBS_TO_RUN);
}

void job_fail(DeviceJob *job, const char *error) {
    if (!job->error) job->error = memory_copy_text(error);
}

void job_release(DeviceJob *job) {
    if (!--job->references) append(JOBS_TO_FINISH, job);
}

static void sleep_for(uint64_t nanoseconds) {
    if (nanoseconds == JOBS_FOR_EVER) {
        sem_wait(&inbox.wake);
        return;
    }
    const struct timespec deadline = clock_deadline(CLOCK_MONOTONIC, nanoseconds);
    sem_clockwait(&inbox.wake, CLOCK_MONOTONIC, &deadline);
}

void jobs_wait(uint64_t nanoseconds) {
    inbox.is_asleep = true;
    if (!inbox.arrivals && !atomic_exchange(&inbox.is_woken, false)) sleep_for(nanoseconds);
    inbox.is_asleep = false;
}
