/* Invariants:
 * - `arrivals` is a stack that any thread pushes on, and that the device thread takes whole.
 * - The device thread sets `is_asleep` and then reads `arrivals` and `is_woken`; a sender writes one of those
 *   and then reads `is_asleep`. All are sequentially consistent, so one sees the other. An extra sem_post is
 *   harmless. */
#include "device/job_inbox.h"

#include "base/clock.h"
#include "base/hints.h"

#include <semaphore.h>
#include <stdatomic.h>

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
    JobList fetches, others;
    bool is_prepared;
} inbox;

void job_inbox_prepare(void) {
    if (!inbox.is_prepared) sem_init(&inbox.wake, 0, 0);
    inbox.is_prepared = true;
}

void job_inbox_reset(void) {
    inbox.arrivals = NULL;
    inbox.put = 0;
    inbox.finished = 0;
    inbox.returned = 0;
    inbox.fetches = inbox.others = (JobList){0};
    inbox.is_prepared = false;
    inbox.is_asleep = false;
}

static void wake_if_asleep(void) {
    if (inbox.is_asleep && atomic_exchange(&inbox.is_asleep, false)) sem_post(&inbox.wake);
}

void job_inbox_wake(void) {
    inbox.is_woken = true;
    wake_if_asleep();
}

void job_inbox_put(DeviceJob *job, bool is_counted) {
    if (is_counted) inbox.put++;
    DeviceJob *newest = inbox.arrivals;
    do job->next = newest;
    while (!atomic_compare_exchange_weak(&inbox.arrivals, &newest, job));
    wake_if_asleep();
}

/* `finished` rises before the callback, so that a thread which `done` wakes does not find the device busy. */
void job_inbox_finish(DeviceJob *job, const char *error) {
    inbox.finished++;
    job->done(job, error);
    inbox.returned++;
}

/* `put` is read last, so a job that hands over the next is not missed. */
static bool is_behind(const atomic_size_t *count) {
    size_t seen = *count;
    return seen != inbox.put;
}

bool device_is_busy(void) { return is_behind(&inbox.finished); }
bool device_is_quiet(void) { return !is_behind(&inbox.returned); }

static void append(JobList *list, DeviceJob *job) {
    job->next = NULL;
    *(list->oldest ? &list->newest->next : &list->oldest) = job;
    list->newest = job;
}

static DeviceJob *take_oldest(JobList *list) {
    DeviceJob *job = list->oldest;
    if (job) list->oldest = job->next;
    return job;
}

void job_inbox_collect(void) {
    if (!inbox.arrivals) return;
    JobList in_order = {0};
    for (DeviceJob *job, *stack = atomic_exchange(&inbox.arrivals, NULL); (job = stack);
         in_order.oldest = job) {
        stack = job->next;
        job->next = in_order.oldest;
    }
    for (DeviceJob *job; (job = take_oldest(&in_order));)
        append(job->gear ? &inbox.others : &inbox.fetches, job);
}

DeviceJob *job_inbox_next_fetch(void) { return take_oldest(&inbox.fetches); }
DeviceJob *job_inbox_next_other(void) { return take_oldest(&inbox.others); }
bool job_inbox_has_fetches(void) { return inbox.fetches.oldest != NULL; }
bool job_inbox_has_others(void) { return inbox.others.oldest != NULL; }
bool job_inbox_is_empty(void) { return !inbox.arrivals && !inbox.fetches.oldest && !inbox.others.oldest; }

static void sleep_for(uint64_t nanoseconds) {
    if (nanoseconds == JOB_INBOX_FOR_EVER) {
        sem_wait(&inbox.wake);
        return;
    }
    const struct timespec deadline = clock_deadline(CLOCK_MONOTONIC, nanoseconds);
    sem_clockwait(&inbox.wake, CLOCK_MONOTONIC, &deadline);
}

void job_inbox_wait(uint64_t nanoseconds) {
    inbox.is_asleep = true;
    if (!inbox.arrivals && !atomic_exchange(&inbox.is_woken, false)) sleep_for(nanoseconds);
    inbox.is_asleep = false;
}
