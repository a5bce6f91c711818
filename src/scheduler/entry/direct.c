/* What the direct form of a recursion of gears needs of the runtime; see gears_spawn.h. The gear in which the
 * recursion began holds its claims until it has all finished, so nothing inside it makes any. */
#include "context/submit/claims.h"
#include "gears.h"
#include "scheduler/control/report.h"
#include "scheduler/entry/lifetimes.h"
#include "scheduler/entry/wait.h"
#include "scheduler/pool/active.h"
#include "scheduler/state/run_state.h"

enum { TOO_DEEP = UINT8_MAX }; /* as a frame's depth, which its descendants inherit */

/* A private spawn is part of its gear. These differ from the tasks that they start: main's chain waits at an
 * exit, and a blocking gear has no worker. */
static bool is_unlike_its_tasks(const Thread *thread, const Frame *frame) {
    return thread->is_for_blocking || (frame->finish && frame->finish == runtime.main_task);
}

/* Its `join goto` must also wait for the tasks of earlier gears, and its parameters are taken not to overlap.
 */
int gears_may_run_directly(const gears_context *context) {
    const Run *run = run_current(this_thread);
    const Frame *frame = &run->frame;
    if (runtime_takes_slow_path(~(unsigned)SLOW_ONE_WORKER) || frame->depth == TOO_DEEP ||
        run_chain_children(run) || run->state.is_leaf || is_unlike_its_tasks(this_thread, frame))
        return 0;
    for (unsigned index = 0; index < context->gear->data_count; index++) {
        const bool reduces = mode_reduces(context->gear->data_parameters[index]->mode);
        if (frame->holds[index].leader ||
            (reduces && context->data[index].bytes > sizeof((gears_spawn_copy){0}.elements)))
            return 0;
    }
    spawn_mark_floor();
    return gears_has_stack() && thread_has_half_its_stack();
}

/* A data gear that only the claims of one task and its descendants can find. */
static Data *data_unlisted(Local *local, const gears_parameter *parameter, gears_view view) {
    Data *data = data_record_new(local, type_by_address(&parameter->type), view.bytes, POOL_FIRST_DATA);
    data->memory = view.address;
    data_set_private_to(data, NULL);
    return data;
}

static Task *start_unlisted(Thread *thread, const gears_gear *gear, const gears_view *views,
                            const void *values) {
    Local *local = &thread->local;
    const unsigned count = gear->data_count;
    Access accesses[count + 1];
    for (unsigned index = 0; index < count; index++) {
        accesses[index] = access_for(gear->data_parameters[index]);
        Data *data =
            views[index].bytes ? data_unlisted(local, gear->data_parameters[index], views[index]) : NULL;
        accesses[index].resolved = (Resolved){data, views[index].address, views[index].bytes, NULL, NO_PITCH};
    }
    accesses_merge(gear, &gear->site, accesses, count);
    Call *call = call_new(local, gear, &gear->site, false);
    if (values) __builtin_memcpy(call_values(call), values, gear->values_size);
    Task *task = call->finish = task_open(local, frame_children(local, local->frame));
    call->depth = TOO_DEEP;
    const uint32_t waiting = claims_make(local, call, call->claims, accesses, count);
    for (unsigned index = 0; index < count; index++)
        if (accesses[index].resolved.data) root_end_hold(local, accesses[index].resolved.data);
    pending_call_submit(local, (PendingCall){call, waiting});
    active_drain(thread);
    return task;
}

void gears_run_as_task(const gears_gear *gear, const gears_view *views, const void *values) {
    Thread *thread = this_thread;
    Failure *failure =
        wait_for_task(thread, start_unlisted(thread, gear, views, values), &(Touch){.site = &gear->site});
    if (failure) lifetimes_fail(thread, failure);
}

void *gears_make_for_now(size_t *mark, size_t size, size_t alignment, size_t count, const char *file,
                         int line) {
    Thread *thread = this_thread;
    if (!*mark) *mark = thread->local.made_count + 1;
    void *memory = gears_new_at(size, alignment, GEARS_KIND_UNKNOWN, count, 0, file, line);
    if (!memory) lifetimes_unwind(thread);
    return memory;
}

void gears_end_made_since(size_t mark) {
    Local *local = &this_thread->local;
    while (local->made_count >= mark) {
        Data *data = local->made[local->made_count - 1];
        frame_disown(local, data);
        frame_end_maker(local, data, NULL);
    }
}

void gears_refuse_section(const char *subject, size_t first, size_t count, size_t element_size, size_t bytes,
                          const char *file, int line) {
    Thread *thread = this_thread;
    const gears_argument argument = {.first = first, .count = count, .element_size = element_size};
    runtime_report(thread,
                   resolve_failure(FAULT_OUTSIDE, &(gears_site){file, line}, subject, &argument,
                                   &(Resolved){.bytes = bytes}),
                   NOTICE_UNSEEN);
    lifetimes_unwind(thread);
    __builtin_unreachable();
}
