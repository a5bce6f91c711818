#include "context/frame/unwind.h"

#include "base/tools.h"

/* The compiler's own jump saves three words, where _setjmp takes forty instructions. ThreadSanitizer follows
 * only the C library's; AddressSanitizer must be told that frames are left. */
#if defined(__x86_64__) && !IS_THREAD_SANITIZED
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__attribute__((weak, visibility("default"))) void __asan_handle_no_return(void);
#define MARK(place) __builtin_setjmp((void **)(void *)(place))
#define JUMP(place)                                                                                          \
    (__asan_handle_no_return ? __asan_handle_no_return() : (void)0,                                          \
     __builtin_longjmp((void **)(void *)(place), 1))
#else
#define MARK(place) _setjmp(place)
#define JUMP(place) _longjmp(place, 1)
#endif

void unwind_call_stub(const gears_context *context) {
    Frame *frame = CONTAINER_OF(context, Frame, context);
    jmp_buf unwind;
    frame->can_unwind = true;
    frame->unwind = &unwind;
    if (!MARK(unwind)) context->gear->stub(context);
    frame->can_unwind = false;
} // NOLINT(clang-analyzer-core.StackAddressEscape): can_unwind guards it

void unwind_call_rows(Frame *frame, void (*run_rows)(Frame *frame, size_t first, size_t end), size_t first,
                      size_t end) {
    jmp_buf unwind;
    frame->can_unwind = true;
    frame->unwind = &unwind;
    if (!MARK(unwind)) run_rows(frame, first, end);
    frame->can_unwind = false;
} // NOLINT(clang-analyzer-core.StackAddressEscape): can_unwind guards it

void unwind_if_possible(Frame *frame) {
    if (frame->can_unwind) JUMP(*frame->unwind);
}
