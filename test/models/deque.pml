/* src/scheduler/state/deque.h: each call that is pushed is taken exactly once.
 *
 * The owner's stores wait in a first-in first-out buffer, as on x86, and a sequentially consistent store or a
 * CAS empties it. Thieves only load and CAS, so they need none. */
#include "omit.pml"

#define STEP_FENCE_IN_POP 1
#define STEP_CAS_FOR_THE_LAST_CALL 2
#define STEP_RESTORE_BOTTOM 3
#define STEP_CAS_IN_STEAL 4
#define STEP_READ_SLOT_BEFORE_CAS 5
#define STEP_CHECK_FOR_ROOM 6
#define STEP_FENCE_IN_REVERSE 7
#define STEP_SPARE_THE_TOP_IN_REVERSE 8
#define STEP_FENCE_IN_REMOVE 9
#define STEP_CAS_FOR_THE_TOP_IN_REMOVE 10
#define STEP_MOVE_DOWN_IN_REMOVE 11

#ifdef LONG
#define CALLS 5
#define OPERATIONS 5
#define THIEVES 2
#else
#define CALLS 4
#define OPERATIONS 4
#define THIEVES 1
#endif
#define SLOTS 3 /* small, so that slots are reused */
#define STEALS 2
#define BOTTOM SLOTS

byte top;
byte memory[SLOTS + 1]; /* the slots, and then `bottom` */
chan buffer = [SLOTS + 2] of { byte, byte };
bool is_taken[CALLS + 1];
byte thieves_done;

/* The owner's. It sees its own stores at once. */
byte own_bottom, top_seen, own_slots[SLOTS], pushed;

inline store(address, value) { buffer ! address, value }
inline store_slot(index, value) { atomic { store((index) % SLOTS, value); own_slots[(index) % SLOTS] = value } }
inline fence() { empty(buffer) }

active proctype drain() {
    byte address, value;
end:
    do
    :: d_step { buffer ? address, value; memory[address] = value; address = 0; value = 0 }
    od
}

inline take(call) { d_step { assert(call != 0 && !is_taken[call]); is_taken[call] = true; call = 0 } }

inline compare_and_swap(expected, desired, has_won) {
    d_step { has_won = top == expected; top = (has_won -> desired : top) }
}

inline publish() { store(BOTTOM, own_bottom); fence() }

inline stage() {
    if
    :: HAS(STEP_CHECK_FOR_ROOM) && own_bottom - top_seen >= SLOTS -> top_seen = top
    :: else
    fi;
    if
    :: HAS(STEP_CHECK_FOR_ROOM) && own_bottom - top_seen >= SLOTS
    :: else -> pushed++; store_slot(own_bottom, pushed); own_bottom++
    fi
}

inline pop() {
    if
    :: own_bottom <= top
    :: else ->
        last = own_bottom - 1;
        store(BOTTOM, last);
        if :: HAS(STEP_FENCE_IN_POP) -> fence() :: else fi;
        seen = top;
        call = own_slots[last % SLOTS];
        if
        :: seen < last || (seen == last && !HAS(STEP_CAS_FOR_THE_LAST_CALL)) -> own_bottom = last; take(call)
        :: else ->
            if
            :: seen == last -> fence(); compare_and_swap(seen, last + 1, has_won)
            :: else -> has_won = false
            fi;
            if :: has_won -> take(call) :: else fi;
            if :: HAS(STEP_RESTORE_BOTTOM) -> store(BOTTOM, last + 1) :: else fi
        fi
    fi;
    d_step { last = 0; seen = 0; call = 0; has_won = false }
}

inline reverse(first) {
    store(BOTTOM, first);
    if :: HAS(STEP_FENCE_IN_REVERSE) -> fence() :: else fi;
    seen = top;
    low = (seen < first -> first : seen + HAS(STEP_SPARE_THE_TOP_IN_REVERSE));
    last = own_bottom - 1;
    do
    :: low < last ->
        call = own_slots[low % SLOTS];
        store_slot(low, own_slots[last % SLOTS]);
        store_slot(last, call);
        d_step { low++; last-- }
    :: else -> break
    od;
    publish();
    d_step { low = 0; last = 0; seen = 0; call = 0 }
}

inline remove(index) {
    d_step { low = index; store(BOTTOM, low) }
    if :: HAS(STEP_FENCE_IN_REMOVE) -> fence() :: else fi;
    d_step { seen = top; call = own_slots[low % SLOTS] }
    if
    :: d_step { seen < low || (seen == low && !HAS(STEP_CAS_FOR_THE_TOP_IN_REMOVE)) -> seen = 0; own_bottom--; take(call) }
        do
        :: d_step { low < own_bottom && HAS(STEP_MOVE_DOWN_IN_REMOVE) -> store_slot(low, own_slots[(low + 1) % SLOTS]); low++ }
        :: else -> break
        od
    :: else ->
        if :: seen == low -> fence(); compare_and_swap(seen, low + 1, has_won) :: else fi;
        if :: has_won -> take(call) :: else fi
    fi;
    atomic { low = 0; seen = 0; call = 0; has_won = false }
    publish()
}

proctype thief() {
    byte tries, seen, call;
    bool has_won;
    for (tries : 1 .. STEALS) {
        seen = top;
        if
        :: seen >= memory[BOTTOM]
        :: else ->
            call = memory[seen % SLOTS];
            if
            :: HAS(STEP_CAS_IN_STEAL) -> compare_and_swap(seen, seen + 1, has_won)
            :: else -> d_step { top = seen + 1; has_won = true }
            fi;
            if :: !HAS(STEP_READ_SLOT_BEFORE_CAS) -> call = memory[seen % SLOTS] :: else fi;
            if :: has_won -> take(call) :: else fi
        fi;
        d_step { seen = 0; call = 0; has_won = false }
    }
    thieves_done++
}

init {
    byte step, last, low, seen, call;
    bool has_won;
    read_omission();
    atomic { for (step : 1 .. THIEVES) { run thief() } }
    for (step : 1 .. OPERATIONS) {
        if
        :: pushed < CALLS ->
            stage();
            do :: pushed < CALLS && own_bottom - top_seen < SLOTS -> stage() :: break od;
            publish()
        :: true -> pop()
        :: own_bottom >= 2 -> reverse(own_bottom - 2)
        :: own_bottom >= 3 -> reverse(own_bottom - 3)
        :: own_bottom >= 2 -> remove(own_bottom - 2)
        :: own_bottom >= 3 -> remove(own_bottom - 3)
        fi
    }
    thieves_done == THIEVES;
    fence();
    /* What is left can be seen by thieves, and with what was taken it makes up all that was pushed. */
    assert(memory[BOTTOM] == own_bottom && top <= own_bottom);
    for (step : top .. own_bottom - 1) { call = memory[step % SLOTS]; take(call) }
    for (step : 1 .. pushed) { assert(is_taken[step]) }
}
