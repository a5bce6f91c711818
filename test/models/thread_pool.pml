/* src/scheduler/pool/thread_pool.c and its callers in src/scheduler/worker/: however few threads can be
 * started, every call runs, every gears_wait ends, and a worker never has two threads.
 *
 * Each call is pinned, so its worker needs a thread. A waiting call starts a child on either worker, and
 * blocks. What is done under the pool's lock is one step, and so is the sleep protocol, which sleep.pml checks. */
#include "omit.pml"

#define STEP_ASSIGN_WHEN_NO_THREAD_STARTS 1
#define STEP_ASSIGN_ON_SLEEPING 2
#define STEP_ASSIGN_ON_BECOMING_SPARE 3
#define STEP_TAKE_A_SLEEPING_THREAD 4
#define STEP_STAND_IN 5
#define STEP_CHECK_THE_WAIT_BEFORE_PARKING 6
#define STEP_PARK_BEFORE_THE_CHILD_CAN_END 7

#define WORKERS 2
#ifdef LONG
#define THREADS 3
#else
#define THREADS 2
#endif
#define NOBODY 9
#define BIT(index) (1 << (index))

/* A worker's calls. The last two kinds are sets of the threads whose wait they belong to. */
byte calls[4 * WORKERS];
#define WAITING 0
#define PLAIN WORKERS
#define CHILDREN (2 * WORKERS)
#define RESUMPTIONS (3 * WORKERS)
bool is_asleep[WORKERS] = true;
#define HAS_WORK(w) (calls[WAITING + w] || calls[PLAIN + w] || calls[CHILDREN + w] || calls[RESUMPTIONS + w])

byte count = 1, started = 1, parked_count, spares = 1, parked, sleeping[WORKERS] = NOBODY;
chan unassigned = [WORKERS] of { byte };
byte given[THREADS] = NOBODY;
bool is_over[THREADS];

/* Used only by the assertions. */
byte unfinished;
bool has_thread[WORKERS];

hidden byte chosen, which;

inline hand(to, worker) { assert(given[to] == NOBODY); given[to] = worker }
inline take_from(set) { chosen = 0; do :: set & BIT(chosen) -> set = set - BIT(chosen); break :: else -> chosen++ od; skip }

inline assign_idle_threads(step) {
    do
    :: HAS(step) && len(unassigned) ->
        if
        :: spares -> take_from(spares)
        :: else ->
            which = (sleeping[0] != NOBODY -> 0 : 1);
            if
            :: HAS(STEP_TAKE_A_SLEEPING_THREAD) && sleeping[which] != NOBODY ->
                chosen = sleeping[which]; sleeping[which] = NOBODY
            :: else ->
                if
                :: HAS(STEP_STAND_IN) && parked && parked_count == count -> take_from(parked); parked_count--
                :: else -> break
                fi
            fi
        fi;
        unassigned ? which;
        hand(chosen, which)
    :: else -> break
    od;
    skip
}

inline assign(worker) {
    d_step {
        if
        :: sleeping[worker] != NOBODY -> other = sleeping[worker]; sleeping[worker] = NOBODY
        :: sleeping[worker] == NOBODY && spares -> take_from(spares); other = chosen
        :: else -> other = NOBODY; count++
        fi
    }
    if
    :: d_step { other != NOBODY -> hand(other, worker); other = 0 }
    :: d_step { other == NOBODY && started < THREADS -> hand(started, worker); started++; other = 0 }
    :: d_step { other == NOBODY -> count--; unassigned ! worker; other = 0; assign_idle_threads(STEP_ASSIGN_WHEN_NO_THREAD_STARTS) }
    fi
}

/* Publishes a call, and wakes its worker. */
inline send(kind, amount) {
    atomic {
        if :: target = 0 :: target = 1 fi;
        calls[kind + target] = calls[kind + target] + amount;
        wakes = is_asleep[target]; is_asleep[target] = false
    }
    if :: wakes -> assign(target) :: else fi;
    d_step { target = 0; wakes = false }
}

inline await() {
    d_step { given[me] != NOBODY -> mine = given[me]; given[me] = NOBODY; assert(!has_thread[mine]); has_thread[mine] = true }
}

inline leave_worker() { has_thread[mine] = false }
inline park() { parked = parked | BIT(me); parked_count++ }

/* Leaves in `wakes` whether the worker was taken. */
inline resume() {
    d_step {
        wakes = (parked & BIT(whose)) != 0; is_over[whose] = true;
        if :: wakes -> parked = parked - BIT(whose); parked_count-- :: else fi
    }
    if :: wakes -> d_step { leave_worker(); hand(whose, mine) } :: else fi
}

/* The wait is for a child that has ended, so its resumption is published. */
inline run_child() { send(RESUMPTIONS, BIT(whose)) }

inline stand_in() {
    resumes = false;
    if
    :: d_step { calls[PLAIN + mine] -> calls[PLAIN + mine]--; unfinished-- }
    :: d_step { calls[WAITING + mine] -> calls[WAITING + mine]--; unfinished-- } /* run nested, or failed */
    :: d_step { calls[CHILDREN + mine] -> take_from(calls[CHILDREN + mine]); whose = chosen }; run_child()
    :: d_step { calls[RESUMPTIONS + mine] -> take_from(calls[RESUMPTIONS + mine]); whose = chosen; resumes = true }
    :: else
    fi;
    d_step { has_ended = is_over[me] && HAS(STEP_CHECK_THE_WAIT_BEFORE_PARKING); if :: !has_ended -> park() :: else fi }
    if
    :: has_ended -> calls[RESUMPTIONS + mine] = calls[RESUMPTIONS + mine] | (resumes -> BIT(whose) : 0)
    :: else ->
        if
        :: resumes -> resume()
        :: else -> d_step {
            wakes = !HAS_WORK(mine);
            if :: wakes -> is_asleep[mine] = true; leave_worker(); assign_idle_threads(STEP_ASSIGN_ON_SLEEPING) :: else fi
        }
        fi;
        if :: !wakes -> leave_worker(); assign(mine) :: else -> wakes = false fi
    fi
}

inline run_and_wait() {
    is_over[me] = false;
    if :: HAS(STEP_PARK_BEFORE_THE_CHILD_CAN_END) -> d_step { park() } :: else fi;
    send(CHILDREN, BIT(me));
    if :: !HAS(STEP_PARK_BEFORE_THE_CHILD_CAN_END) -> d_step { park() } :: else fi;
    leave_worker();
    assign(mine);
    do
    :: await();
        if :: is_over[me] -> break :: else fi;
        stand_in();
        if :: has_ended -> break :: else fi
    od;
    skip;
    d_step { unfinished--; has_ended = false; resumes = false; whose = 0 }
}

proctype thread(byte me) {
    byte mine, other, target, whose;
    bool wakes, resumes, has_ended;
end_idle:
    given[me] != NOBODY;
    await();
    do
    :: d_step { calls[PLAIN + mine] -> calls[PLAIN + mine]--; unfinished-- }
    :: d_step { calls[WAITING + mine] -> calls[WAITING + mine]-- }; run_and_wait()
    :: d_step { calls[CHILDREN + mine] -> take_from(calls[CHILDREN + mine]); whose = chosen }; run_child()
    :: d_step { calls[RESUMPTIONS + mine] -> take_from(calls[RESUMPTIONS + mine]); whose = chosen }
        resume();
        if
        :: wakes -> d_step { wakes = false; spares = spares | BIT(me); assign_idle_threads(STEP_ASSIGN_ON_BECOMING_SPARE) }; goto end_idle
        :: else
        fi
    :: d_step { !HAS_WORK(mine) -> is_asleep[mine] = true; leave_worker(); sleeping[mine] = me; assign_idle_threads(STEP_ASSIGN_ON_SLEEPING) }
        goto end_idle
    od
}

init {
    byte other, target;
    bool wakes;
    read_omission();
    atomic { for (other : 0 .. THREADS - 1) { run thread(other) }; other = 0; unfinished = 3 }
    send(WAITING, 1);
    send(WAITING, 1);
    send(PLAIN, 1);
    timeout;
    assert(!unfinished && is_asleep[0] && is_asleep[1])
}
