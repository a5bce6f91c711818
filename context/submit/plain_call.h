/* A faster pending_call_make for the commonest par goto or goto: no clauses, and data gears or sections that
 * this gear made or has claimed and that overlap only as readers, none of them `pass` or `commute`. It
 * repeats that case of claims.c, with no list of accesses to merge. */
#ifndef GEARS_PLAIN_CALL_H
#define GEARS_PLAIN_CALL_H

#include "context/submit/request.h"

/* Gives false, having changed nothing, for any other. `intent` is TO_START or TO_GO_ON. */
bool plain_call_make(Local *local, const gears_request *request, Intent intent, PendingCall *pending_call);

#endif
