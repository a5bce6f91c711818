/* What the scheduler's hot path tells the trace, on top of trace.h. Call only if trace_is_on(). */
#ifndef GEARS_GEAR_SLICES_H
#define GEARS_GEAR_SLICES_H

#include "trace/trace.h"

/* For a drafted call, with its name and handlers attached. */
void trace_par_goto(Call *call, const gears_request *request, gears_task name);
void trace_goto(Call *call, const gears_request *request);

/* The running gear's goto is a join goto. */
void trace_join(void);

typedef enum Arrival { ARRIVES_BY_CALL, ARRIVES_LENT, ARRIVES_DIRECTLY, ARRIVES_AS_META } Arrival;

/* Around a body. `call` counts only if it arrives by one. Its task then goes on in `next`, or directly, or
 * ends. */
void trace_gear_begin(const Frame *frame, Arrival arrival, const Call *call);
void trace_gear_end(Call *next, bool goes_on_directly);

void trace_throttle_begin(void);
void trace_throttle_end(void);

/* For a call that had no body on the host: before its claims are released, and before it is counted down. */
void trace_call_release(Call *call);
void trace_call_end(Call *call);

#endif
