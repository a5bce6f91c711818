/* Claim release: context/deps/event.[ch], phase_claim in scope.h, claim_wait_on, call_meet and hold_close.
 *
 * A gear starts tasks that read or write one data gear, and gives up its hold. One of them may hand its claim on
 * to a child. Each task must run once, after all that it conflicts with; the data gear must be freed last; and
 * each event must be freed once, and never touched after that. A list of edges is a set of bits here, and a CAS
 * loop is the one step in which it succeeds. */
#include "omit.pml"

#define STEP_BIAS_WHILE_THE_CALL_IS_MADE 1
#define STEP_CHECK_FIRED_IN_THE_CAS 2
#define STEP_EXCHANGE_TO_FIRE 3
#define STEP_REFUSE_TO_COUNT_AT_ZERO 4
#define STEP_ORDER_THE_CHILD_BEFORE_RELEASE 5
#define STEP_COUNT_BEFORE_THE_EDGE 6
#define STEP_CHECK_FIRED_AS_THE_WATCH_ENDS 7
#define STEP_SKIP_ONLY_A_LAST_COUNT 8
#define STEP_SKIP_ONLY_THE_UNWATCHED 9
#define STEP_ORDER_THE_HOLD_AFTER_THE_CLAIMS 10

#ifdef LONG
#define TASKS 3
#else
#define TASKS 2
#endif
#define CHILD TASKS
#define NONE 0
#define EVENTS (TASKS + 3) /* from 1: one for each task, the child's, and the starter's */
#define CHILDS_EVENT (TASKS + 1)
#define ACTION (TASKS + 2)
#define BIAS 8
#define IN 1
#define INOUT 2
#define BIT(index) (1 << (index))

typedef Event { byte count, watchers, calls, events; bool is_live, has_fired, is_unwatched }
typedef Scope { byte before, current, mode; bool is_open }

Event event[EVENTS];
Scope root;
bool is_maker; /* or else the starter received the data gear, and clears its scope as its body ends */
byte unmet[TASKS + 1], ready[TASKS + 1], done[TASKS + 1], mode[TASKS + 1];

/* Used only by the assertions. */
bool has_run[TASKS + 1], is_freed;
byte parent = TASKS; /* the task that hands on, or TASKS for none */

#define LIVE(e) assert(event[e].is_live)
#define IS_FINISHED(task) (has_run[task] && (task != parent || has_run[CHILD]))
#define LOCALS byte e, calls, events, to_follow, at, earlier; bool flag, is_watched, waits

inline event_new(new, watches) {
    d_step { event[new].is_live = true; event[new].count = 1; event[new].watchers = watches; event[new].is_unwatched = !watches }
}

inline event_free(old) {
    LIVE(old);
    event[old].is_live = false; event[old].count = 0; event[old].watchers = 0; event[old].calls = 0;
    event[old].events = 0; event[old].has_fired = false; event[old].is_unwatched = false
}

inline unwatch(watched) {
    if
    :: watched == NONE
    :: else ->
        d_step { LIVE(watched); flag = event[watched].watchers == 1 }
        if :: !flag -> d_step { LIVE(watched); event[watched].watchers--; flag = !event[watched].watchers } :: else fi;
        if
        :: flag ->
            d_step { LIVE(watched); flag = event[watched].has_fired }
            if
            :: !flag -> d_step {
                LIVE(watched); event[watched].is_unwatched = true;
                flag = event[watched].has_fired && HAS(STEP_CHECK_FIRED_AS_THE_WATCH_ENDS)
            }
            :: else
            fi;
            if :: flag -> d_step { event_free(watched); flag = false } :: else fi
        :: else
        fi
    fi
}

inline call_meet(call, count) {
    if
    :: unmet[call] == count -> d_step { unmet[call] = 0; ready[call]++ }
    :: else -> d_step { unmet[call] = unmet[call] - count; ready[call] = ready[call] + !unmet[call] }
    fi
}

inline clear_root() { unwatch(root.before); unwatch(root.current) }

inline free_data() {
    d_step { for (at : 0 .. TASKS - 1) { assert(IS_FINISHED(at)) }; at = 0; assert(!is_freed); is_freed = true }
    if :: is_maker -> clear_root() :: else fi
}

inline lowest_bit(bits) { do :: bits & BIT(at) -> bits = bits - BIT(at); break :: else -> at++ od; skip }

inline fire() {
    if :: e == ACTION -> free_data() :: else fi;
    if :: !HAS(STEP_EXCHANGE_TO_FIRE) -> d_step { calls = event[e].calls; events = event[e].events } :: else fi;
    d_step {
        LIVE(e);
        if :: HAS(STEP_EXCHANGE_TO_FIRE) -> calls = event[e].calls; events = event[e].events :: else fi;
        flag = event[e].is_unwatched;
        event[e].has_fired = true; event[e].is_unwatched = false; event[e].calls = 0; event[e].events = 0;
        to_follow = to_follow | events; events = 0
    }
    if :: flag -> d_step { event_free(e); flag = false } :: else fi;
    do
    :: d_step { calls -> at = 0; lowest_bit(calls) }; call_meet(at, 1)
    :: else -> break
    od;
    skip
}

inline signal(first) {
    to_follow = BIT(first);
    do
    :: d_step { to_follow -> at = 0; lowest_bit(to_follow); e = at; at = 0; LIVE(e); event[e].count--; flag = !event[e].count }
        if :: flag -> fire() :: else fi;
        d_step { e = 0; at = 0 }
    :: else -> break
    od;
    skip
}

/* Sets `waits` to whether the edge is added. */
inline add_edge(to, field, target, marks) {
    d_step { LIVE(to); waits = !event[to].has_fired }
    if
    :: waits -> d_step {
        LIVE(to);
        waits = !event[to].has_fired || !HAS(STEP_CHECK_FIRED_IN_THE_CAS);
        event[to].field = event[to].field | (waits -> BIT(target) : 0);
        event[to].is_unwatched = event[to].is_unwatched || (waits && marks)
    }
    :: else
    fi
}

inline order(first, later) {
    if
    :: first != NONE && !(event[first].is_live && event[first].has_fired) ->
        d_step { LIVE(later); event[later].count = event[later].count + HAS(STEP_COUNT_BEFORE_THE_EDGE) }
        add_edge(first, events, later, false);
        d_step { LIVE(later); event[later].count = event[later].count + waits - HAS(STEP_COUNT_BEFORE_THE_EDGE); waits = false }
    :: else
    fi
}

inline join_phase(scope, call, new) {
    if
    :: scope.before != NONE && event[scope.before].has_fired -> unwatch(scope.before); scope.before = NONE
    :: else
    fi;
    d_step {
        LIVE(scope.current);
        flag = scope.is_open && (event[scope.current].count || !HAS(STEP_REFUSE_TO_COUNT_AT_ZERO));
        event[scope.current].count = event[scope.current].count + flag
    }
    if
    :: !flag -> event_new(new, 1); order(scope.current, new); unwatch(scope.current); scope.current = new
    :: else
    fi;
    d_step { earlier = scope.before; done[call] = scope.current; is_watched = false; flag = false }
}

inline begin_phase(scope, call, new) {
    event_new(new, 1);
    unwatch(scope.before);
    d_step {
        earlier = scope.current; done[call] = new; is_watched = mode[call] != IN;
        scope.before = (is_watched -> NONE : earlier); scope.current = new;
        scope.mode = mode[call]; scope.is_open = !is_watched
    }
}

inline start(scope, call, new) {
    unmet[call] = (HAS(STEP_BIAS_WHILE_THE_CALL_IS_MADE) -> BIAS : 0);
    if :: mode[call] == IN && scope.mode == IN -> join_phase(scope, call, new) :: else -> begin_phase(scope, call, new) fi;
    if
    :: earlier != NONE ->
        d_step { LIVE(earlier); at = is_watched && event[earlier].watchers == 1 } /* it is the last watcher */
        add_edge(earlier, calls, call, at);
        if :: is_watched && !(waits && at) -> unwatch(earlier) :: else fi
    :: else
    fi;
    if
    :: HAS(STEP_BIAS_WHILE_THE_CALL_IS_MADE) -> call_meet(call, (BIAS - waits))
    :: else -> d_step { unmet[call] = waits; ready[call] = ready[call] + !waits }
    fi;
    d_step { earlier = NONE; at = 0; waits = false; is_watched = false }
}

inline skip_forwarders(from) {
    do
    :: d_step {
            LIVE(from); calls = event[from].calls; events = event[from].events;
            flag = from != ACTION && (event[from].is_unwatched || !HAS(STEP_SKIP_ONLY_THE_UNWATCHED))
        }
        d_step {
            LIVE(from);
            flag = flag && (event[from].count == 1 || !HAS(STEP_SKIP_ONLY_A_LAST_COUNT));
            flag = flag && !calls && events && !(events & (events - 1))
        }
        if
        :: flag -> d_step { event_free(from); lowest_bit(events); from = at; at = 0 }
        :: else -> d_step { calls = 0; events = 0 }; break
        fi
    od;
    skip
}

proctype task(byte me) {
    LOCALS;
    Scope own;
    d_step {
        ready[me] -> assert(!is_freed);
        for (at : 0 .. TASKS - 1) {
            assert(me == CHILD || at >= me || (mode[at] == IN && mode[me] == IN) || IS_FINISHED(at))
        }
        at = 0
    }
    if
    :: me == parent && me != CHILD ->
        d_step { mode[CHILD] = mode[me] }
        run task(CHILD);
        start(own, CHILD, CHILDS_EVENT);
        has_run[me] = true;
        skip_forwarders(done[me]);
        if :: HAS(STEP_ORDER_THE_CHILD_BEFORE_RELEASE) -> order(own.current, done[me]) :: else fi;
        unwatch(own.current)
    :: else -> has_run[me] = true
    fi;
    signal(done[me])
}

init {
    LOCALS;
    byte next;
    read_omission();
    select (parent : 0 .. TASKS);
    for (next : 0 .. TASKS - 1) {
        if :: mode[next] = IN :: mode[next] = INOUT fi;
        run task(next);
        start(root, next, next + 1)
    }
    event_new(ACTION, 0);
    if :: HAS(STEP_ORDER_THE_HOLD_AFTER_THE_CLAIMS) -> order(root.current, ACTION) :: else fi;
    if :: is_maker = true :: true -> clear_root() fi;
    signal(ACTION);
    _nr_pr == 1;
    assert(is_freed);
    for (at : 0 .. TASKS - 1) { assert(ready[at] == 1) }
    for (at : 1 .. EVENTS - 1) { assert(!event[at].is_live) }
}
