/* The sleep protocol: idle workers sleep, and no work is ever left with all of them asleep.
 *
 * A worker is *searching* from when it is woken, or has been idle a moment, until it finds work. A thread
 * that publishes work then reads `sleep_state`, and wakes a sleeper only if no worker is searching.
 *
 * Why no wake-up is lost. Publishing and reading the state are sequentially consistent. So are a worker's two
 * steps when it stops searching: change the state, then look at every queue. Either the publisher sees the
 * change, and wakes a worker, or the worker sees the work. If it was about to sleep it stays up; if it had
 * found other work, and was the last searcher, it wakes others in its place. A pinned call needs its own
 * worker, and the same argument holds with `is_asleep` for the state and the mailbox for the queues.
 *
 * *Activity* counts all that could still make a call ready: workers that are awake, suppliers (the program's
 * own threads that may yet start a task or put data), blocking gears and device jobs. The count is raised
 * only by an activity that is already counted, or under the runtime's lock. So at zero nothing will ever
 * happen again, and the thread that brought it there checks for a stall. */
#ifndef GEARS_SLEEP_H
#define GEARS_SLEEP_H

#include "scheduler/state/thread.h"

enum { SLEEP_SEARCHER = 1, SLEEP_SLEEPER = 1 << 16 };

typedef struct SleepState {
    APART atomic_uint word; /* searchers and sleepers */
} SleepState;

extern HIDDEN SleepState sleep_state;

/* Lists the workers that have never started as asleep. No other worker is yet asleep or searching. */
void sleep_reset(void);

/* Marks a sleeping worker as searching, for the caller to run or to find a thread for. NULL if none
 * sleeps. */
Worker *sleep_take_sleeper(void);

void sleep_wake_some(int count);
void sleep_wake_worker(Worker *worker);

ALWAYS_INLINE bool sleep_needs_waking(unsigned state) { return state && !(state & (SLEEP_SLEEPER - 1)); }

/* After publishing work that any worker may take. */
ALWAYS_INLINE void sleep_notify(void) {
    if (UNLIKELY(sleep_needs_waking(sleep_state.word))) sleep_wake_some(1);
}

ALWAYS_INLINE int sleep_sleeper_count(void) { return (int)(sleep_state.word / SLEEP_SLEEPER); }
ALWAYS_INLINE int sleep_idle_count(void) {
    const unsigned state = atomic_load_explicit(&sleep_state.word, memory_order_relaxed);
    return (int)(state / SLEEP_SLEEPER + state % SLEEP_SLEEPER);
}

ALWAYS_INLINE bool sleep_has_sleepers(void) { return sleep_state.word >= SLEEP_SLEEPER; }

void sleep_begin_search(Worker *worker);
void sleep_end_search(Worker *worker);

/* Puts a searching worker to sleep, unless there is work. It is searching again when it wakes.
 * `sleeping_thread` is the caller's thread, or NULL if that is parked; see thread_pool.h. */
bool sleep_try(Thread *thread, Worker *worker, Thread *sleeping_thread);

void sleep_add_activity(void);
/* Undoes that. The caller knows that it is not the last activity. */
void sleep_take_back_activity(void);
void sleep_end_activity(Thread *thread);
size_t sleep_activity(void);

/* Waits up to a second for idle workers to sleep. Returns whether only the caller's activity is left. */
bool sleep_await_quiet(size_t own_activity);

/* Returns whether none is left, and leaves the check for a stall to the caller. */
bool sleep_end_activity_quietly(void);

#endif
