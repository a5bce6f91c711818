/* Neighbouring `commute` claims are granted together, like readers, and then take turns. A call takes all its
 * turns at once or none, so calls cannot deadlock over them.
 *
 * It does so only when it is about to run, so few turns are held at a time. A call that cannot have them
 * waits in line for one that is taken. The end of a turn makes just the first in line ready again; if that
 * one cannot run either, it makes the next ready in its place. */
#ifndef GEARS_COMMUTE_H
#define GEARS_COMMUTE_H

#include "context/call.h"

/* Takes over a count on a commute phase's event. Gives the claim's own, which also ends its turn. */
Event *commute_claim(Local *local, Event *phase_event);

bool commute_needs_turn(const Claim *claim);

/* If this is a claim's event, and the claim has its turn: the calls in line for it, linked by `next`. Nothing
 * else may be running. */
Call *commute_first_in_line(const Event *done);

/* For a ready call with CALL_NEEDS_TURNS. Gives false if it is left to wait for a turn. */
bool commute_take_turns(Local *local, Call *call);

#endif
