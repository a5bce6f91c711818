/* gears_fail and assert in the CPU form of a gear that is translated for a device. It must end the same way
 * wherever it runs, so an assert fails the task here too. */
#include "base/memory.h"
#include "base/text.h"
#include "context/frame/unwind.h"
#include "context/task/miss.h"
#include "scheduler/state/run_state.h"

#include <stdint.h>
#include <stdlib.h>

void gears_fail_at(const char *file, int line, size_t index, const char *format, ...) {
    Text reason = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add_from(&reason, format, arguments);
    va_end(arguments);
    Thread *thread = thread_current();
    Run *run = run_current(thread);
    const size_t indices[] = {index == SIZE_MAX ? thread->index[0] : index, thread->index[1],
                              thread->index[2]};
    run_fail(run, failure_at_index(&(gears_site){file, line}, run->frame.context.gear->name, indices,
                                   run_loop_extent(run), reason.letters));
    memory_free(reason.letters);
}

void gears_fail_assert(size_t index, const char *condition, const char *file, unsigned line,
                       const char *function) {
    (void)function;
    gears_fail_at(file, (int)line, index, "assertion '%s' does not hold", condition);
    unwind_if_possible(&run_current(thread_current())->frame);
    abort();
}
