#include "context/frame/unwind.h"

void unwind_call_stub(const gears_context *context) {
    Frame *frame = CONTAINER_OF(context, Frame, context);
    jmp_buf unwind;
    frame->can_unwind = true;
    frame->unwind = &unwind;
    if (!_setjmp(unwind)) context->gear->stub(context);
    frame->can_unwind = false;
} // NOLINT(clang-analyzer-core.StackAddressEscape): can_unwind guards it

void unwind_call_rows(Frame *frame, void (*run_rows)(Frame *frame, size_t first, size_t end), size_t first,
                      size_t end) {
    jmp_buf unwind;
    frame->can_unwind = true;
    frame->unwind = &unwind;
    if (!_setjmp(unwind)) run_rows(frame, first, end);
    frame->can_unwind = false;
} // NOLINT(clang-analyzer-core.StackAddressEscape): can_unwind guards it

void unwind_if_possible(Frame *frame) {
    if (frame->can_unwind) _longjmp(*frame->unwind, 1);
}
