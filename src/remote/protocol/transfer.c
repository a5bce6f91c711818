#include "remote/protocol/transfer.h"

#include "base/containers/name_table.h"
#include "context/data/poison.h"
#include "context/task/rank_hooks.h"
#include "remote/wire/job.h"
#include "scheduler/exec/run.h"

#include <string.h>

typedef struct CachedGear {
    Name name;
    gears_gear gear;
    void *profile;
    gears_parameter parameters[]; /* and then a pointer to each */
} CachedGear;

/* Its address tells a transfer from other calls. */
static void never_runs(const gears_context *context) { (void)context; }

static unsigned long writes_all(gears_question question, const gears_context *context, const size_t *extent) {
    (void)context, (void)extent;
    return question == GEARS_ASK_WRITTEN;
}

static void adjust(gears_parameter *parameter, TransferModes modes) {
    parameter->is_passed = modes == MODES_ALL_PASS;
    if (modes == MODES_ALL_IN) parameter->mode = GEARS_IN;
    if (modes == MODES_ALL_PASS && mode_writes(parameter->mode)) parameter->mode = GEARS_INOUT;
}

static void describe(CachedGear *cached, const gears_gear *model, TransferModes modes) {
    const unsigned count = model->data_count;
    const gears_parameter **pointers = (const gears_parameter **)(cached->parameters + count);
    for (unsigned index = 0; index < count; index++) {
        cached->parameters[index] = *model->data_parameters[index];
        adjust(&cached->parameters[index], modes);
        pointers[index] = &cached->parameters[index];
    }
    /* A stall report sees a remote call that waits for `pass` parameters only through its transfer. */
    cached->gear = (gears_gear){.name = cached->name.text,
                                .site = model->site,
                                .stub = never_runs,
                                .parameters = cached->parameters,
                                .data_parameters = pointers,
                                .parameter_count = count,
                                .data_count = count,
                                .traits = modes == MODES_WITHOUT_PASS ? 0 : GEAR_IS_INTERNAL,
                                .values_size = sizeof(Transfer *),
                                .profile = &cached->profile,
                                .footprints = model->footprints == writes_all ? writes_all : NULL};
}

/* A model is known by its name and `number`. */
static const gears_gear *intern(const gears_gear *model, uintptr_t number, TransferModes modes) {
    static SpinLock lock;
    static NameTable gears;
    const size_t bytes = sizeof(CachedGear) + model->data_count * (sizeof(gears_parameter) + sizeof(void *));
    spin_lock(&lock);
    CachedGear *cached = name_table_get(&gears, number, model->name, bytes);
    if (!cached->gear.name) describe(cached, model, modes);
    spin_unlock(&lock);
    return &cached->gear;
}

const gears_gear *transfer_gear(const char *name, gears_mode mode) {
    const gears_parameter *data =
        &(gears_parameter){.name = "data", .mode = mode, .type = {.size = 1, .alignment = 1}};
    const gears_gear model = {.name = name,
                              .site = {"(runtime)", 0},
                              .data_parameters = &data,
                              .data_count = 1,
                              .footprints = writes_all};
    return intern(&model, mode, MODES_WITHOUT_PASS);
}

const gears_gear *transfer_gear_like(const gears_gear *gear, TransferModes modes) {
    return intern(gear, (uintptr_t)gear + modes, modes);
}

/* The runtime concludes a transfer itself if a key refuses it, a stall cancels it, or a device loses its
 * data. */
static void depart_if_concluded(Local *local, Task *task) {
    (void)local;
    Transfer *transfer = task->subject;
    transfer->call = NULL;
    if (transfer->has_departed) {
        job.calls_in_transit--;
        return;
    }
    transfer->has_departed = true;
    transfer->depart(transfer, failure_retain(task->failure));
}

PendingCall transfer_make_call(Transfer *transfer, const gears_gear *gear, const gears_site *site,
                               const Resolved *resolved_arguments, Task *parent) {
    Local *local = &thread_current()->local;
    const unsigned count = gear->data_count;
    Access accesses[count + 1];
    for (unsigned index = 0; index < count; index++) {
        accesses[index] = access_for(gear->data_parameters[index]);
        accesses[index].resolved = resolved_arguments[index];
    }
    failure_release(accesses_merge(gear, site, accesses, count));
    Call *call = transfer->call = call_new_for(local, gear, site, true, accesses);
    transfer->has_departed = false;
    memcpy(call_values(call), &transfer, sizeof(Transfer *));
    call_extra(call)->role = ROLE_HANDLER;
    call_extra(call)->place = PLACE_FIRST_RANK;
    call->finish = task_new(local, parent, depart_if_concluded, transfer);
    if (parent) OBSERVE(runtime_child, (call));
    return (PendingCall){call, claims_make(local, call, call->claims, accesses, count)};
}

bool call_is_transfer(const Call *call) { return call->gear->stub == never_runs; }

void transfer_depart(Call *call) {
    Transfer *transfer = NULL;
    memcpy(&transfer, call_values(call), sizeof(Transfer *));
    transfer->has_departed = true;
    transfer->depart(transfer, NULL);
}

void transfer_conclude(Transfer *transfer, Failure *failure) {
    if (transfer->call)
        run_conclude(thread_current(), transfer->call, failure);
    else
        failure_release(failure);
}

Resolved transfer_value(const Transfer *transfer) {
    const Claim *claim = transfer->call ? transfer->call->claims : &(Claim){0};
    return (Resolved){claim->data, claim->address, claim->bytes, NULL, NO_PITCH};
}

Failure *transfer_find_poison(const Transfer *transfer) {
    return transfer->call ? poison_find_in_call(transfer->call) : NULL;
}

void call_hand_on(Call *call, void (*hand_on)(const Resolved *resolved_arguments, void *argument),
                  void *argument) {
    Local *local = &thread_current()->local;
    const unsigned count = call->gear->data_count;
    Hold holds[count + 1];
    gears_view views[count + 1];
    Resolved resolved_arguments[count + 1];
    Frame frame = {.holds = holds, .hold_count = count, .first_made = local->made_count};
    frame_take_claims(call, holds, views);
    for (unsigned index = 0; index < count; index++)
        resolved_arguments[index] = resolved_from_hold(&holds[index]);
    hand_on(resolved_arguments, argument);
    frame_close_holds(local, &frame, NULL);
}
