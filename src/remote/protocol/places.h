/* Encodes a rank as a place for `on`, and checks that a call may be sent there. Any thread may call. */
#ifndef GEARS_REMOTE_PLACES_H
#define GEARS_REMOTE_PLACES_H

#include "context/task/failure.h"

gears_place places_on_rank(int rank);

/* As in RankHooks. */
Failure *places_check_call(const gears_request *request, const gears_gear *gear);
gears_place places_settle(gears_place place);

#endif
