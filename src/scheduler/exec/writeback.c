#include "scheduler/exec/writeback.h"

#include "base/memory.h"
#include "context/data/poison.h"
#include "context/frame/plain.h"
#include "context/submit/claims.h"
#include "device/device.h"
#include "scheduler/exec/cost_model.h"
#include "scheduler/pool/active.h"
#include "scheduler/pool/sleep.h"

/* Admitting it to the host does all the work. */
static void do_nothing(const gears_context *context) { (void)context; }

static const gears_site site = {"(runtime)", 0};

/* One leaves the device's copy valid, and the other lets the host write. */
#define DEFINE_WRITEBACK(gear, its_mode)                                                                     \
    static const gears_parameter gear##_parameter = {                                                        \
        .name = "data", .mode = (its_mode), .type = {.size = 1, .alignment = 1}};                            \
    static const gears_gear gear = {.name = "(writeback)",                                                   \
                                    .stub = do_nothing,                                                      \
                                    .parameters = &gear##_parameter,                                         \
                                    .data_parameters = (const gears_parameter *const[]){&gear##_parameter},  \
                                    .parameter_count = 1,                                                    \
                                    .data_count = 1,                                                         \
                                    .traits = GEAR_IS_INTERNAL,                                              \
                                    .profile = (void *[]){NULL}}

DEFINE_WRITEBACK(readback_gear, GEARS_IN);
DEFINE_WRITEBACK(writeback_gear, GEARS_INOUT);

static Resolved whole(Data *data) { return (Resolved){data, data->memory, data->bytes, NULL, NO_PITCH}; }

void writeback_start(Thread *thread, Resolved resolved, bool is_write, Task *finish) {
    const gears_gear *gear = is_write ? &writeback_gear : &readback_gear;
    Local *local = &thread->local;
    Access access = access_for(gear->parameters);
    access.resolved = resolved;
    accesses_merge(gear, &site, &access, 1);
    Call *call = call_new_for(local, gear, &site, true, &access);
    call_extra(call)->role = ROLE_HANDLER; /* so that poison does not cancel it */
    call->finish = finish;
    OBSERVE(runtime_child, (call));

    const uint32_t waiting = claims_make(local, call, call->claims, &access, 1);

    pending_call_submit(local, (PendingCall){call, waiting});
    active_drain(thread);
}

typedef struct WrapFetch {
    DeviceJob job;
    DeviceUse use;
    Task *finish;
    FetchCost fetch_cost;
} WrapFetch;

static void on_wrap_fetched(DeviceJob *job, const char *error) {
    WrapFetch *fetch = CONTAINER_OF(job, WrapFetch, job);
    Thread *thread = thread_current();
    if (error)
        task_add_failure(fetch->finish,
                         failure_new(GEARS_DEVICE_ERROR, NULL, "a wrap's value is lost: %s", error));
    else
        cost_model_end_fetch(&fetch->fetch_cost);
    data_free(&thread->local, fetch->use.range.data);
    /* It may have owned other wraps. */
    Frame frame = {0};
    writeback_wraps(thread, &frame);
    if (frame.children) frame.children->parent = fetch->finish;
    task_count_down(&thread->local, frame.children ? frame.children : fetch->finish,
                    frame.children ? TASK_OPEN_BIAS - frame.started : 1);
    memory_free(fetch);
    active_drain(thread);
    sleep_end_activity(thread);
}

void writeback_fetch_wraps(Thread *thread, Frame *frame) {
    Local *local = &thread->local;
    /* In a loop, the call writes them back as it ends. */
    if (frame == local->frame && run_current(thread)->state.is_leaf) return;
    for (Data *data; (data = local->wraps_to_fetch);) {
        local->wraps_to_fetch = data->next_to_free;
        const DeviceUse use = {.range = {data, 0, data->bytes}, .mode = GEARS_INOUT};
        if (device_host_may_use(&use)) {
            data_free(local, data);
            continue;
        }
        WrapFetch *fetch = memory_new(sizeof *fetch);
        *fetch = (WrapFetch){{.uses = &fetch->use, .use_count = 1, .done = on_wrap_fetched},
                             use,
                             frame_count_child(local, frame),
                             cost_model_begin_fetch(&writeback_gear, &use, 1)};
        sleep_add_activity();
        device_fetch(&fetch->job);
    }
}

/* Whether the caller of gears_wait may touch all of it, because it made it or it is kept. A data gear that
 * another thread made outside any gear, and has not shared, is that thread's. */
static bool is_callers(Local *local, Data *data) {
    const Plain *plain = plain_of(local);
    if (!frame_has_made(local, local->frame, data) && !(plain && plain->data == data)) {
        const bool is_others =
            data->made_index == UINT32_MAX && data->maker != local && !(data_flags(data) & DATA_SHARED);
        if (!data->keeps || is_others) return false;
    }
    return root_is_quiet(local, data, true);
}

/* Whether the body may touch a parameter that its children may have written. */
static bool is_written_here(const Frame *frame, uint32_t index) {
    const gears_parameter *declared = frame->context.gear->data_parameters[index];
    const Hold *hold = &frame->holds[index];
    return hold->data && !declared->is_passed && (mode_writes(declared->mode) || hold->leader) &&
           !mode_reduces(declared->mode);
}

/* Overlapping parameters share a scope, so all are chosen before any is claimed. */
static void write_back_parameters(Thread *thread, Frame *frame) {
    SCRATCH_ARRAY(bool, is_chosen, frame->hold_count);
    for (uint32_t index = 0; index < frame->hold_count; index++) {
        Hold *hold = &frame->holds[index];
        is_chosen[index] = is_written_here(frame, index) && data_flags(hold->data) & DATA_HAS_COPIES &&
                           scope_is_quiet(&thread->local, &hold_leader(hold)->scope, true);
    }
    for (uint32_t index = 0; index < frame->hold_count; index++)
        if (is_chosen[index])
            writeback_start(thread, resolved_from_hold(&frame->holds[index]), true,
                            frame_count_child(&thread->local, frame));
}

typedef struct Residents {
    Data **list;
    size_t count;
} Residents;

static void collect(Data *data, void *argument) {
    Residents *residents = argument;
    if (!data_try_retain(data)) return;
    const size_t count = residents->count++;
    if (!(count & (count - 1)))
        residents->list = memory_resize(residents->list, (count ? 2 * count : 1) * sizeof(Data *));
    residents->list[count] = data;
}

bool writeback_after_wait(Thread *thread) {
    if (!data_any_irregular()) return false;
    Local *local = &thread->local;
    Frame *frame = local->frame;
    write_back_parameters(thread, frame);
    Residents residents = {0};
    device_each_resident(collect, &residents);
    for (size_t index = 0; index < residents.count; index++) {
        Data *data = residents.list[index];
        if (is_callers(local, data)) {
            writeback_start(thread, whole(data), true, frame_count_child(local, frame));
            root_end_hold(local, data);
        } else {
            data_drop(local, data);
        }
    }
    memory_free(residents.list);
    writeback_wraps(thread, frame);
    return frame->children;
}

static bool is_given_back(Data *data, void *local) { return is_callers(local, data); }

void writeback_after_failure(Thread *thread, Failure *failure) {
    const Frame *frame = thread->local.frame;
    for (uint32_t index = 0; index < frame->hold_count; index++) {
        const Hold *hold = &frame->holds[index];
        const Range range = range_of(hold->data, hold->address, hold->bytes);
        if (is_written_here(frame, index)) poison_remove_block(&range, hold->pitch);
    }
    poison_clear(failure, is_given_back, &thread->local);
}
