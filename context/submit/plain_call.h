/* A shorter way to the draft that draft_from makes, for the commonest par goto: no clauses, and whole,
 * distinct data gears that this gear made, taken as in, out or inout. It repeats that case of claims.c,
 * without the wishes. */
#ifndef GEARS_PLAIN_CALL_H
#define GEARS_PLAIN_CALL_H

#include "context/submit/request.h"

/* Gives false, having changed nothing, for any other. */
bool draft_plainly(Local *local, const gears_request *request, Draft *draft);

#endif
