/* GEARS_CHECK: finds two indices of one loop that conflict on an element. A checked loop runs on one thread,
 * one index after another, through the row stub that reports each access. */
#ifndef GEARS_LOOP_CHECK_H
#define GEARS_LOOP_CHECK_H

#include "context/deps/call.h"
#include "context/task/failure.h"

/* Whether the checker is on, and could find a conflict in this call. */
bool loop_check_is_needed(const Call *call);

/* Around all the indices of such a call. */
void loop_check_begin(const Call *call);
void loop_check_end(void);

/* Returns the report, or NULL if the access conflicts with none so far. */
Failure *loop_check_record(const gears_access *access, uintptr_t address, size_t bytes,
                           const size_t index[3]);

#endif
