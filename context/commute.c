#include "context/commute.h"

/* Guards every Turns. While calls wait in line for a free turn, one that needs that turn is ready. */
static SpinLock turns_lock;

static void end_turn(Local *local, Action *action);

bool commute_needs_turn(const Claim *claim) {
    return claim->done && claim->done->kind == EVENT_ACTION &&
           CONTAINER_OF(claim->done, Action, event)->act == end_turn;
}

static Turns *turns_of(const Claim *claim) {
    return CONTAINER_OF(CONTAINER_OF(claim->done, Action, event)->then, Turns, event);
}

static void wait_in_line(Turns *turns, Call *call) {
    call->next = NULL;
    if (turns->first_waiting)
        turns->last_waiting->next = call;
    else
        turns->first_waiting = call;
    turns->last_waiting = call;
}

static void wake_first_in_line(Local *local, Turns *turns) {
    Call *call = turns->first_waiting;
    if (!call) return;
    turns->first_waiting = call->next;
    call_make_ready(local, call);
}

bool commute_take_turns(Local *local, Call *call) {
    const Claim *end = call->claims + call->gear->data_count;
    Turns *taken = NULL;
    spin_lock(&turns_lock);
    for (const Claim *claim = call->claims; !taken && claim < end; claim++)
        if (commute_needs_turn(claim) && turns_of(claim)->is_taken) taken = turns_of(claim);
    for (const Claim *claim = call->claims; claim < end; claim++) {
        Turns *turns = commute_needs_turn(claim) ? turns_of(claim) : NULL;
        if (!turns || turns->is_taken) continue;
        if (taken) {
            wake_first_in_line(local, turns);
        } else {
            turns->is_taken = true;
            CONTAINER_OF(claim->done, Action, event)->argument = turns;
        }
    }
    if (taken)
        wait_in_line(taken, call);
    else
        call->flags &= (uint8_t)~CALL_NEEDS_TURNS;
    spin_unlock(&turns_lock);
    return !taken;
}

Call *commute_first_in_line(const Event *done) {
    const Action *action = CONTAINER_OF(done, Action, event);
    return action->act == end_turn && action->argument ? ((const Turns *)action->argument)->first_waiting
                                                       : NULL;
}

static void end_turn(Local *local, Action *action) {
    Turns *turns = action->argument;
    if (!turns) return; /* a continuation was dropped before its turn */
    spin_lock(&turns_lock);
    turns->is_taken = false;
    wake_first_in_line(local, turns);
    spin_unlock(&turns_lock);
}

Event *commute_claim(Local *local, Event *phase_event) {
    Action *action = action_new(local, end_turn);
    action->then = phase_event;
    action->argument = NULL;
    return &action->event;
}
