#include "device/queue/timing.h"

#include "base/clock.h"
#include "trace/trace.h"

typedef struct Interval {
    int64_t start, end;
} Interval;

bool timing_begin(CommandTimer *timer, cl_command_queue queue, Problem *problem) {
    timer->before = clock_nanoseconds();
    cl_event opening = NULL;
    if (queue && !OPENCL_TRY(problem, EnqueueMarkerWithWaitList, queue, 0, NULL, &opening)) return false;
    timer->opening = opening;
    return true;
}

void timing_note_queued(CommandTimer *timer) { timer->after = clock_nanoseconds(); }

void timing_discard(CommandTimer *timer) {
    if (timer->opening) opencl.ReleaseEvent(timer->opening);
    timer->opening = NULL;
}

static bool ask(cl_event event, cl_uint question, int64_t *time) {
    return opencl.GetEventProfilingInfo(event, question, sizeof *time, time, NULL) == CL_SUCCESS && *time;
}

static int64_t clamp(int64_t value, int64_t least, int64_t most) {
    if (value < least) return least;
    return value > most ? most : value;
}

/* The clocks drift. The offset moves only as far as it must, so that commands keep their spacing. */
static bool measure(const CommandTimer *timer, int64_t *clock_offset, cl_event event, Interval *interval) {
    int64_t queued = 0;
    Interval seen = {0};
    if (!ask(event, CL_PROFILING_COMMAND_QUEUED, &queued) ||
        !ask(event, CL_PROFILING_COMMAND_END, &seen.end) ||
        !(timer->opening ? ask(timer->opening, CL_PROFILING_COMMAND_END, &seen.start)
                         : ask(event, CL_PROFILING_COMMAND_START, &seen.start)))
        return false;
    *clock_offset = clamp(*clock_offset, (int64_t)timer->before - queued, (int64_t)timer->after - queued);
    *interval = (Interval){seen.start + *clock_offset,
                           (seen.end > seen.start ? seen.end : seen.start) + *clock_offset};
    return true;
}

void timing_report(CommandTimer *timer, int64_t *clock_offset, cl_event event, DeviceJob *job,
                   CommandKind kind, size_t bytes) {
    static const TraceCommand traced[] = {[COMMAND_KERNEL] = TRACE_KERNEL,
                                          [COMMAND_UPLOAD] = TRACE_UPLOAD,
                                          [COMMAND_DOWNLOAD] = TRACE_DOWNLOAD};
    const Interval bounds = {(int64_t)timer->before, (int64_t)clock_nanoseconds()};
    Interval interval = bounds;
    measure(timer, clock_offset, event, &interval);
    timing_discard(timer);
    if (job && kind == COMMAND_KERNEL) job->nanoseconds += (uint64_t)(interval.end - interval.start);
    if (!trace_is_on()) return;
    int64_t start = clamp(interval.start, bounds.start, bounds.end);
    trace_command(job ? job->traced : NULL, traced[kind], (uint64_t)start,
                  (uint64_t)clamp(interval.end, start, bounds.end), bytes);
}
