/* Leaves a gear's body from any depth. Only a body that was called through here can be left: one that may
 * wait, that calls into other files, or that has GEARS_GEAR_UNWINDS; and the indices of a loop. */
#ifndef GEARS_UNWIND_H
#define GEARS_UNWIND_H

#include "context/frame/frame.h"

/* These call the stub, and the row stub, of a frame's context. */
void unwind_call_stub(const gears_context *context);
void unwind_call_rows(Frame *frame, void (*run_rows)(Frame *frame, size_t first, size_t end), size_t first,
                      size_t end);

/* For a frame that has failed. Returns only if its body cannot be left. */
void unwind_if_possible(Frame *frame);

#endif
