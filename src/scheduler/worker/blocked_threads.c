#include "scheduler/worker/blocked_threads.h"

#include "base/containers/list.h"
#include "context/task/rank_hooks.h"
#include "scheduler/exec/run.h"
#include "scheduler/pool/active.h"
#include "scheduler/pool/blocking_pool.h"
#include "scheduler/pool/sleep.h"
#include "scheduler/state/thread_status.h"
#include "scheduler/worker/starvation.h"
#include "scheduler/worker/worker.h"

typedef struct Waiter {
    Blocked blocked; /* first, so that the Task it waits for points at it */
    struct Waiter *next, **link;
    Thread *thread;
    Task *children;
    Call *resumption; /* if the thread needs a worker back */
    Failure *failure;
} Waiter;

static SpinLock waiters_lock;
static Waiter *waiters;

static void wake(Local *local, Waiter *waiter) {
    spin_lock(&waiters_lock);
    LIST_LEAVE(waiter);
    spin_unlock(&waiters_lock);
    if (waiter->resumption) {
        call_make_ready(local, waiter->resumption);
    } else {
        sleep_add_activity();
        sem_post(&waiter->thread->wake);
    }
}

static void on_children_finished(Local *local, Task *children) {
    Waiter *waiter = children->subject;
    waiter->failure = children->failure;
    children->failure = NULL;
    wake(local, waiter);
}

static Waiter *first_waiter(void) {
    spin_lock(&waiters_lock);
    Waiter *waiter = waiters;
    spin_unlock(&waiters_lock);
    return waiter;
}

bool blocked_threads_exist(void) { return first_waiter(); }

const Blocked *blocked_threads_list(void) {
    for (Waiter *waiter = waiters; waiter; waiter = waiter->next)
        waiter->blocked.next = (Blocked *)waiter->next;
    return (Blocked *)waiters;
}

void blocked_threads_forget(void) { spin_unlock(&waiters_lock); }

void blocked_threads_abandon(Local *local, Failure *failure) {
    for (Waiter *waiter = first_waiter(), *next; waiter; waiter = next) {
        spin_lock(&waiters_lock);
        next = waiter->next;
        spin_unlock(&waiters_lock);
        waiter->children->on_finish = NULL;
        waiter->failure = failure_retain(failure);
        wake(local, waiter);
    }
}

static gears_place place_to_resume(const Thread *thread) {
    for (const Frame *frame = thread->local.frame; frame->outer; frame = frame->outer) {
        const Call *call = CONTAINER_OF(frame, Run, frame)->state.call;
        if (call && call_place(call) >= PLACE_FIRST_WORKER) return call_place(call);
    }
    return GEARS_CPU;
}

/* `successor` is the resumption of the thread that is to get the worker, or NULL for any thread. */
static void park(Thread *thread, Worker *worker, ParkedThread *parked, Call *successor, Needs *needs) {
    /* Its own resumption, if that is ready already. */
    if (thread->local.ready) ready_queue_push(&worker->mailbox, thread->local.ready);
    thread->local.ready = NULL;
    if (!successor || !worker_resume(thread, successor, worker)) thread_pool_assign(worker);
    do {
        starvation_await(thread, needs);
        thread_pool_accept(thread);
    } while (!parked->is_over && worker_run_while_parked(thread, parked, thread_has_half_its_stack()));
    if (thread->worker && thread->worker->is_searching) sleep_end_search(thread->worker);
}

static Worker *leave_worker(Thread *thread, ParkedThread *parked) {
    Worker *worker = thread->worker;
    run_flush_finished(thread);
    active_drain(thread);
    thread_set_worker(thread, NULL);
    if (worker) thread_pool_park(parked);
    return worker;
}

void blocked_threads_yield(Thread *thread, Call *call) {
    ParkedThread parked = {.thread = thread};
    Call *resumption = worker_resumption(&thread->local, &parked, place_to_resume(thread));
    Worker *worker = leave_worker(thread, &parked);
    if (call) {
        ready_queue_push(&worker->mailbox, call);
        call_make_ready(&thread->local, resumption);
    } else {
        active_share(resumption);
    }
    park(thread, worker, &parked, NULL, &(Needs){.parked = &parked});
}

static void sleep_in_wait(Thread *thread, Needs *needs) {
    if (thread->is_for_blocking) blocking_pool_count_waiter(1);
    sleep_end_activity(thread);
    if (!rank_hooks || !rank_hooks->wait(&thread->wake)) starvation_await(thread, needs);
    if (thread->is_for_blocking) blocking_pool_count_waiter(-1);
}

Failure *blocked_threads_wait(Thread *thread, const Wait *wait, Call *resumption) {
    Task *children = wait->task;
    Waiter waiter = {
        .blocked = {.frame = wait->frame, .touch = wait->touch}, .thread = thread, .children = children};
    ParkedThread parked = {.thread = thread};
    Needs needs = {.parked = &parked, .descendants = ancestor_at(wait->frame->children)};
    needs.descendants.task = NULL; /* it is freed as the last child ends */
    if (thread->worker)
        waiter.resumption = worker_resumption(&thread->local, &parked, place_to_resume(thread));
    Worker *worker = leave_worker(thread, &parked);
    spin_lock(&waiters_lock);
    LIST_PUSH(&waiters, &waiter);
    spin_unlock(&waiters_lock);
    task_unlink(children);
    children->parent = NULL;
    children->on_finish = on_children_finished;
    children->subject = &waiter;
    task_close(&thread->local, children, *wait->started);
    if (worker)
        park(thread, worker, &parked, resumption, &needs);
    else
        sleep_in_wait(thread, &needs);
    return waiter.failure; // NOLINT(clang-analyzer-core.StackAddressEscape): wake has unlinked it
}
