/* src/scheduler/pool/sleep.c: no call waits while a worker that could run it sleeps, and activity falls to zero
 * when, and only when, nothing more can happen.
 *
 * A task may hold its worker until every call that another could take has been taken, so a lost wake-up is a
 * deadlock even while some worker is up. Without its fence, the store that publishes a call may be seen after
 * the load that follows it. thread_pool.pml models how a woken worker gets a thread. */
#include "omit.pml"

#define STEP_FENCE_AFTER_PUBLISHING 1
#define STEP_NOTIFY 2
#define STEP_LOOK_AGAIN_BEFORE_SLEEP 3
#define STEP_CHANGE_STATE_BEFORE_LOOKING 4
#define STEP_LAST_SEARCHER_WAKES_OTHERS 5
#define STEP_WAKE_FOR_A_PINNED_CALL 6
#define STEP_MARK_ASLEEP_BEFORE_LOOKING 7
#define STEP_WAKER_COUNTS_THE_ACTIVITY 8
#define STEP_LOCK_ROUND_THE_LOOK 9

#ifdef LONG
#define WORKERS 3
#else
#define WORKERS 2
#endif
#define CALLS 2
#define WOKEN_BY_LAST_SEARCHER 3

/* The queues: a deque for each worker, the inbox, and then a mailbox for each worker. */
#define INBOX WORKERS
#define MAILBOX(worker) (INBOX + 1 + (worker))
byte queue[2 * WORKERS + 1];

byte searchers, sleepers = WORKERS; /* one word */
bool is_locked, is_asleep[WORKERS] = true, is_searching[WORKERS], is_listed[WORKERS] = true;
byte wake[WORKERS];
byte activity = 1; /* the supplier */

/* Used only by the assertions. */
byte calls_made, unfinished, open_to_all, holders;
bool supplies = true, is_over;

#define NEEDS_WAKING (sleepers > 0 && searchers == 0)

inline lock() { atomic { !is_locked -> is_locked = true } }
inline unlock() { is_locked = false }

inline end_activity() {
    d_step { assert(activity > 0); activity--; assert(activity > 0 || (!unfinished && !supplies)) }
}

inline wake_and_unlock(which) {
    d_step { is_listed[which] = false; sleepers--; searchers++ }
    activity = activity + HAS(STEP_WAKER_COUNTS_THE_ACTIVITY);
    d_step { is_asleep[which] = false; is_searching[which] = true }
    unlock();
    wake[which]++
}

/* The code takes the last to sleep; any will do. */
inline wake_some(count) {
    left = count;
    do
    :: left > 0 && sleepers > 0 ->
        lock();
        if
        :: is_listed[0] -> at = 0
        :: is_listed[1] -> at = 1
        :: is_listed[WORKERS - 1] -> at = WORKERS - 1
        :: else -> at = WORKERS
        fi;
        if :: at < WORKERS -> wake_and_unlock(at) :: else -> unlock() fi;
        d_step { left--; at = 0 }
    :: else -> left = 0; break
    od
}

inline publish(own_queue) {
    if
    :: d_step { calls_made < CALLS -> calls_made++; unfinished++ }
        if
        :: HAS(STEP_FENCE_AFTER_PUBLISHING) -> d_step { queue[own_queue]++; open_to_all++ }; found = NEEDS_WAKING
        :: else -> found = NEEDS_WAKING; d_step { queue[own_queue]++; open_to_all++ }
        fi;
        if :: found && HAS(STEP_NOTIFY) -> found = false; wake_some(1) :: else -> found = false fi
    :: d_step { calls_made < CALLS -> calls_made++; unfinished++ }
        queue[MAILBOX(0)]++;
        if
        :: HAS(STEP_WAKE_FOR_A_PINNED_CALL) && is_asleep[0] ->
            lock();
            if :: is_listed[0] -> wake_and_unlock(0) :: else -> unlock() fi
        :: else
        fi
    :: skip
    fi
}

/* One load for each queue. */
inline look(with_mailbox) {
    found = with_mailbox && queue[MAILBOX(me)] > 0;
    do
    :: d_step { !found && at <= INBOX -> found = queue[at] > 0; at++ }
    :: else -> at = 0; break
    od
}

inline end_search() {
    d_step { is_searching[me] = false; searchers--; found = NEEDS_WAKING }
    if :: found && HAS(STEP_LAST_SEARCHER_WAKES_OTHERS) -> look(false) :: else -> found = false fi;
    if :: found -> found = false; wake_some(WOKEN_BY_LAST_SEARCHER) :: else fi
}

inline await_wake() {
    wake[me] > 0 || is_over;
    if :: is_over -> goto stop :: else -> wake[me]-- fi;
    activity = activity + !HAS(STEP_WAKER_COUNTS_THE_ACTIVITY)
}

inline turn_sleeper() { d_step { sleepers++; searchers-- } }

inline try_to_sleep() {
    if :: HAS(STEP_LOCK_ROUND_THE_LOOK) -> lock() :: else fi;
    is_asleep[me] = HAS(STEP_MARK_ASLEEP_BEFORE_LOOKING);
    if :: HAS(STEP_CHANGE_STATE_BEFORE_LOOKING) -> turn_sleeper() :: else fi;
    if :: HAS(STEP_LOOK_AGAIN_BEFORE_SLEEP) -> look(true) :: else fi;
    if :: !HAS(STEP_CHANGE_STATE_BEFORE_LOOKING) -> turn_sleeper() :: else fi;
    if :: !HAS(STEP_LOCK_ROUND_THE_LOOK) -> lock() :: else fi;
    if
    :: found ->
        is_asleep[me] = false;
        d_step { sleepers--; searchers++; found = false }
        unlock()
    :: else ->
        d_step { is_listed[me] = true; is_asleep[me] = true }
        unlock();
        end_activity();
        await_wake()
    fi
}

inline run_task() {
    if :: is_searching[me] -> end_search() :: else fi;
    publish(me);
    if
    :: d_step { holders < WORKERS - 1 -> holders++ }; d_step { open_to_all == 0 -> holders-- }
    :: skip
    fi;
    unfinished--
}

#define TAKE(from) d_step { queue[from] > 0 -> queue[from]--; open_to_all = open_to_all - (from <= INBOX) }

/* A look for work may miss what is there, as when a thief loses its CAS. */
proctype worker(byte me) {
    byte at, left;
    bool found;
    await_wake();
    do
    :: if :: TAKE(0) :: TAKE(1) :: TAKE(WORKERS - 1) :: TAKE(INBOX) :: TAKE(MAILBOX(me)) fi; run_task()
    :: d_step { !is_searching[me] -> is_searching[me] = true; searchers++ }
    :: is_searching[me] -> try_to_sleep()
    od;
stop:
    skip
}

init {
    byte at, left;
    bool found;
    read_omission();
    atomic { for (at : 0 .. WORKERS - 1) { run worker(at) }; at = 0 }
    publish(INBOX);
    publish(INBOX);
    supplies = false;
    end_activity();
    timeout;
    assert(!unfinished && !activity && sleepers == WORKERS && !searchers);
    is_over = true
}
