#include "device/queue/timing.h"

#include "base/clock.h"
#include "trace/trace.h"

static bool ask(cl_event event, cl_uint question, int64_t *time) {
    return opencl.GetEventProfilingInfo(event, question, sizeof *time, time, NULL) == CL_SUCCESS && *time;
}

static int64_t clamp(int64_t value, int64_t least, int64_t most) {
    if (value < least) return least;
    return value > most ? most : value;
}

/* The clocks drift. The offset moves only as far as it must, so that commands keep their spacing. */
static void measure(Device *device, const CommandPart *part, int64_t *start, int64_t *end) {
    const CommandTimer *timer = &part->timer;
    int64_t queued = 0, started = 0, ended = 0;
    if (!ask(part->event, CL_PROFILING_COMMAND_QUEUED, &queued) ||
        !ask(part->event, CL_PROFILING_COMMAND_END, &ended) ||
        !(timer->opening ? ask(timer->opening, CL_PROFILING_COMMAND_END, &started)
                         : ask(part->event, CL_PROFILING_COMMAND_START, &started)))
        return;
    device->clock_offset = clamp(device->clock_offset, timer->before - queued, timer->after - queued);
    *start = started + device->clock_offset;
    *end = (ended > started ? ended : started) + device->clock_offset;
}

void timing_report(Device *device, const CommandPart *part) {
    static const TraceCommand traced[] = {[COMMAND_KERNEL] = TRACE_KERNEL,
                                          [COMMAND_UPLOAD] = TRACE_UPLOAD,
                                          [COMMAND_DOWNLOAD] = TRACE_DOWNLOAD};
    const Command *command = part->command;
    const int64_t now = (int64_t)clock_nanoseconds();
    int64_t start = part->timer.before, end = now;
    measure(device, part, &start, &end);
    if (command->kind == COMMAND_KERNEL) command->job->nanoseconds += (uint64_t)(end - start);
    if (!trace_is_on()) return;
    start = clamp(start, part->timer.before, now);
    trace_command(command->job ? command->job->traced : NULL, traced[command->kind], (uint64_t)start,
                  (uint64_t)clamp(end, start, now), move_part(&command->move, part->index).bytes);
}
