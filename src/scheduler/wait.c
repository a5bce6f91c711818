#include "scheduler/wait.h"

#include "base/containers/list.h"
#include "context/rank_hooks.h"
#include "context/refusal.h"
#include "debug/check.h"
#include "scheduler/active.h"
#include "scheduler/blocking.h"
#include "scheduler/homecoming.h"
#include "scheduler/serial.h"
#include "scheduler/sleep.h"
#include "scheduler/throttle.h"
#include "scheduler/worker.h"
#include "trace/trace.h"

#include <pthread.h>

#define BLOCK_AFTER (100 * TICKS_PER_MICROSECOND)
#define OUTSIDER_SPINS (20 * TICKS_PER_MICROSECOND)

typedef struct Waiter {
    Blocked blocked; /* first, so that the Task it waits for points at it */
    struct Waiter *next, **link;
    Thread *thread;
    Task *children;
    Call *resumption; /* if the thread needs a worker's role back */
    Outcome outcome;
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
    waiter->outcome = children->outcome;
    children->outcome = (Outcome){0};
    wake(local, waiter);
}

static Waiter *first_waiter(void) {
    spin_lock(&waiters_lock);
    Waiter *waiter = waiters;
    spin_unlock(&waiters_lock);
    return waiter;
}

bool wait_has_blocked_threads(void) { return first_waiter(); }

const Blocked *wait_blocked_threads(void) {
    for (Waiter *waiter = waiters; waiter; waiter = waiter->next)
        waiter->blocked.next = (Blocked *)waiter->next;
    return (Blocked *)waiters;
}

void wait_forget(void) { spin_unlock(&waiters_lock); }

void wait_abandon_all(Local *local, Failure *failure) {
    for (Waiter *waiter = first_waiter(), *next; waiter; waiter = next) {
        spin_lock(&waiters_lock);
        next = waiter->next;
        spin_unlock(&waiters_lock);
        waiter->children->on_finish = NULL;
        waiter->outcome = (Outcome){failure_retain(failure), false};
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

/* Waits may nest deeper than tasks run at their par goto, since the alternative is a thread. */
static bool has_stack_to_help(void) {
    static _Thread_local uintptr_t floor;
    if (!floor) {
        pthread_attr_t attributes;
        void *lowest = NULL;
        size_t bytes = 0;
        if (pthread_getattr_np(pthread_self(), &attributes)) return false;
        pthread_attr_getstack(&attributes, &lowest, &bytes);
        pthread_attr_destroy(&attributes);
        floor = (uintptr_t)lowest + bytes / 2;
    }
    return (uintptr_t)__builtin_frame_address(0) > floor;
}

static void park(Thread *thread, Worker *worker, Berth *berth) {
    /* Its own resumption, if that is ready already. */
    if (thread->local.ready) ready_queue_push(&worker->mailbox, thread->local.ready);
    thread->local.ready = NULL;
    crew_give(worker);
    do crew_await(thread);
    while (!berth->is_over && worker_stand_in(thread, berth, has_stack_to_help()));
    if (thread->worker->is_searching) sleep_end_search(thread->worker);
}

void wait_for_turn_after(Thread *thread, Call *call) {
    Berth berth = {.thread = thread};
    run_pay_debt(thread);
    active_drain(thread);
    Worker *worker = thread->worker;
    thread->worker = NULL;
    crew_park(&berth);
    ready_queue_push(&worker->mailbox, call);
    call_make_ready(&thread->local, worker_resumption(&thread->local, &berth, GEARS_CPU));
    park(thread, worker, &berth);
}

static void sleep_in_wait(Thread *thread) {
    if (thread->is_for_blocking) blocking_count_waiter(1);
    sleep_end_activity(thread);
    if (!rank_hooks || !rank_hooks->wait(&thread->wake)) semaphore_wait(&thread->wake);
    if (thread->is_for_blocking) blocking_count_waiter(-1);
}

static Outcome block(Thread *thread, Frame *frame) {
    Worker *worker = thread->worker;
    Waiter waiter = {.blocked.frame = frame, .thread = thread, .children = frame->children};
    Berth berth = {.thread = thread};
    if (worker) waiter.resumption = worker_resumption(&thread->local, &berth, place_to_resume(thread));
    if (worker) run_pay_debt(thread);
    active_drain(thread);
    thread->worker = NULL;
    if (worker) crew_park(&berth);
    spin_lock(&waiters_lock);
    LIST_PUSH(&waiters, &waiter);
    spin_unlock(&waiters_lock);
    task_unlink(frame->children);
    frame->children->parent = NULL;
    frame->children->on_finish = on_children_finished;
    frame->children->subject = &waiter;
    task_close(&thread->local, frame->children, frame->started);
    if (worker)
        park(thread, worker, &berth);
    else
        sleep_in_wait(thread);
    return waiter.outcome; // NOLINT(clang-analyzer-core.StackAddressEscape): wake has unlinked it
}

static void help(Thread *thread, const Frame *frame) {
    const Task *children = frame->children;
    Call *call = NULL;
    uint64_t idle_since = 0;
    while (task_unfinished(children, frame->started) && !runtime.is_stopping) {
        call = worker_pick_fairly(thread, call);
        if (!call) call = active_take(thread->worker);
        if (!call && !idle_since) idle_since = clock_ticks();
        if (!call) call = worker_look(thread, &idle_since);
        if (!call && clock_ticks() - idle_since > BLOCK_AFTER) break;
        if (!call) continue;
        if (!call_is_child(call, children) && (wait_may_be_hidden(call) || !run_may_nest(call))) break;
        run_call(thread, call, RUN_NESTED);
        call = thread->local.ready ? active_dispatch(thread, true) : NULL;
        idle_since = 0;
    }
    if (call) active_add(thread, call);
}

static void spin(const Frame *frame) {
    for (const uint64_t start = clock_ticks();
         task_unfinished(frame->children, frame->started) && clock_ticks() - start < OUTSIDER_SPINS;)
        sched_yield();
}

static Outcome wait_once(Thread *thread) {
    Frame *frame = thread->local.frame;
    Task *children = frame->children;
    if (!children) return (Outcome){0};
    if (!thread->worker)
        spin(frame);
    else if (has_stack_to_help())
        serial_is_on() ? serial_help(thread) : help(thread, frame);
    Outcome outcome;
    if (task_unfinished(children, frame->started)) {
        outcome = block(thread, frame);
    } else {
        outcome = children->outcome;
        POOL_FREE(&thread->local.pools, children);
    }
    frame->children = NULL;
    return outcome;
}

Failure *wait_for_tasks(Thread *thread) {
    Run *run = run_current(thread);
    Frame *frame = &run->frame;
    const bool is_in_gear = frame->context.gear;
    if (refusal_is_stranded) return refusal_find(NULL);
    if (is_in_gear && run->state.is_leaf) return NULL;
    if (runtime_is_exiting_here()) return frame->children ? runtime_refusal() : NULL;
    if (is_in_gear) {
        profile_learn(run->profile, PROFILE_WAITS);
        profile_learn(profile_of(frame->context.gear), PROFILE_WAITS);
    } else if (!thread->has_tasks && data_any_irregular()) {
        failure_release(runtime_enter(thread, &thread->has_tasks));
    }
    if (run->state.is_throttled) throttle_end(thread, run);
    if (check_is_on()) check_wait_begin();
    if (trace_is_on()) trace_wait_begin();
    Outcome outcome = wait_once(thread);
    if ((is_in_gear || thread->has_tasks) && homecoming_after_wait(thread))
        outcome_add(&outcome, wait_once(thread));
    if (trace_is_on()) trace_wait_end();
    if (check_is_on()) check_wait_end();
    if (!is_in_gear) {
        outcome_add(&frame->outcome, outcome);
        if (runtime.unclaimed_failure)
            outcome_add(&frame->outcome, (Outcome){atomic_exchange(&runtime.unclaimed_failure, NULL), false});
        outcome = frame->outcome;
        frame->outcome = (Outcome){0};
    }
    if (outcome.failure) homecoming_after_failure(thread, outcome.failure);
    if (!is_in_gear) runtime_leave(thread, &thread->has_tasks);
    if (!is_in_gear && reserve_is_low() && runtime.is_running) reserve_make_do();
    return outcome_take_unhandled(&outcome);
}
