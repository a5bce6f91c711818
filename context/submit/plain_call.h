/* A faster pending_call_make for the commonest par goto: no clauses, and whole, distinct data gears that this
 * gear made, taken as in, out or inout. It repeats that case of claims.c, with no list of accesses to merge.
 */
#ifndef GEARS_PLAIN_CALL_H
#define GEARS_PLAIN_CALL_H

#include "context/submit/request.h"

/* Gives false, having changed nothing, for any other. */
bool plain_call_make(Local *local, const gears_request *request, PendingCall *pending_call);

#endif
