#include "scheduler/worker/starvation.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "scheduler/pool/active.h"
#include "scheduler/pool/blocking_pool.h"
#include "scheduler/pool/sleep.h"
#include "scheduler/state/thread_status.h"
#include "scheduler/worker/worker.h"

#include <errno.h>

#define MILLISECOND UINT64_C(1000000)
#define FIRST_INTERVAL (2 * MILLISECOND)
#define LONGEST_INTERVAL (500 * MILLISECOND)
#define LAST_RESORT_AFTER (1000 * MILLISECOND)
enum { CONFIRM_MICROSECONDS = 500, MOST_HALVINGS = 7 };

/* A program that has needed the last resort is likely to need it again, so each use halves the delay. */
static atomic_uint last_resorts;

/* ---- Detecting ---- */

/* If one of its own tasks is blocked, more threads would not help it. */
static bool is_starved(Needs *needs) {
    bool is_any_awake = false;
    for (int index = 0; index < worker_count(); index++) {
        const Worker *worker = runtime.workers[index];
        if (worker->is_asleep) continue;
        const pid_t id = worker->thread_id;
        if (!id || (needs->descendants.serial && task_descends(worker->running, &needs->descendants)) ||
            !thread_is_blocked_on_lock(id))
            return false;
        is_any_awake = true;
    }
    return is_any_awake;
}

/* ---- Relieving ---- */

static bool is_own_resumption(const Call *call, void *needs) {
    return !call->finish && worker_parked_thread_of(call) == ((const Needs *)needs)->parked;
}

static bool is_descendant(const Call *call, void *needs) {
    Ancestor *ancestor = &((Needs *)needs)->descendants;
    return ancestor->serial && task_descends(call->finish, ancestor);
}

static bool is_task(const Call *call, void *unused) {
    (void)unused;
    return call->finish;
}

static Call *take_pinned_resumption(Needs *needs) {
    Call *call = NULL;
    for (int index = 0; !call && index < worker_count(); index++)
        call = ready_queue_take_if(&runtime.workers[index]->mailbox, SIZE_MAX, is_own_resumption, needs);
    return call;
}

/* A worker that waits for anything else may go on by itself, and its tasks must not overlap. */
static Call *take_pinned_behind_mutex(Needs *needs) {
    Call *call = NULL;
    for (int index = 0; !call && index < worker_count(); index++) {
        Worker *worker = runtime.workers[index];
        if (thread_is_blocked_on_mutex(worker->thread_id))
            call = ready_queue_take_if(&worker->mailbox, SIZE_MAX, is_descendant, needs);
    }
    return call;
}

static void empty_deques(void) {
    for (int index = 0; index < worker_count(); index++)
        for (Call *call; (call = deque_steal(&runtime.workers[index]->deque));) active_share(call);
}

/* Returns whether it has found anything to do. As a last resort it takes a task from the worker that it is
 * pinned to, or any task, since its own may depend on that. */
static bool relieve(Thread *thread, Needs *needs, bool is_last_resort) {
    empty_deques();
    Call *call = ready_queue_take_if(&runtime.inbox, SIZE_MAX, is_own_resumption, needs);
    if (!call) call = take_pinned_resumption(needs);
    if (call) {
        thread->has_lost_worker = worker_resume(thread, call, NULL);
        if (thread->has_lost_worker) sleep_add_activity();
        return true;
    }
    bool has_found = false;
    for (; (call = ready_queue_take_if(&runtime.inbox, SIZE_MAX, is_descendant, needs)); has_found = true)
        blocking_pool_submit(call);
    if (has_found || !is_last_resort) return has_found;
    call = take_pinned_behind_mutex(needs);
    if (!call) call = ready_queue_take_if(&runtime.inbox, SIZE_MAX, is_task, NULL);
    if (!call) return false;
    blocking_pool_submit(call);
    last_resorts++;
    return true;
}

/* Checks twice, since a worker may block for a moment on a lock in the C library. */
static bool stays_starved(Needs *needs) {
    if (!is_starved(needs)) return false;
    clock_nap(CONFIRM_MICROSECONDS);
    return is_starved(needs);
}

static bool await_for(Thread *thread, uint64_t nanoseconds) {
    const struct timespec deadline = clock_deadline(CLOCK_REALTIME, nanoseconds);
    while (sem_timedwait(&thread->wake, &deadline))
        if (errno != EINTR) return false;
    return true;
}

void starvation_await(Thread *thread, Needs *needs) {
    const int error = errno;
    for (uint64_t interval = FIRST_INTERVAL, starved_for = 0; !await_for(thread, interval);) {
        bool has_acted = false;
        if (!runtime.is_stopping && active_has_any_work() && stays_starved(needs)) {
            starved_for += interval;
            sleep_add_activity();
            has_acted = relieve(thread, needs,
                                starved_for >= LAST_RESORT_AFTER >> smaller(last_resorts, MOST_HALVINGS));
            sleep_end_activity(thread);
        } else {
            starved_for = 0;
        }
        interval = has_acted ? FIRST_INTERVAL / 8 : smaller(2 * interval, LONGEST_INTERVAL);
    }
    errno = error;
}
