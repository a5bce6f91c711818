#include "remote/protocol/transfer.h"

#include "base/memory.h"
#include "base/name_table.h"
#include "context/poison.h"
#include "context/rank_hooks.h"
#include "remote/wire/job.h"
#include "scheduler/run.h"

#include <string.h>

typedef struct CachedGear {
    Name name;
    gears_gear gear;
    void *profile;
    gears_parameter parameters[]; /* and then a pointer to each */
} CachedGear;

static SpinLock lock;

/* It only tells a courier from other calls. */
static void never_runs(const gears_context *context) { (void)context; }

static void describe(CachedGear *kept, const gears_gear *model, unsigned traits) {
    const unsigned count = model->data_count;
    const gears_parameter **pointers = (const gears_parameter **)(kept->parameters + count);
    for (unsigned index = 0; index < count; index++) {
        kept->parameters[index] = *model->data_parameters[index];
        pointers[index] = &kept->parameters[index];
    }
    kept->gear = (gears_gear){.name = kept->name.text,
                              .site = model->site,
                              .stub = never_runs,
                              .parameters = kept->parameters,
                              .data_parameters = pointers,
                              .parameter_count = count,
                              .data_count = count,
                              .traits = traits,
                              .values_size = sizeof(Transfer *),
                              .profile = &kept->profile};
}

static size_t cached_bytes(unsigned count) {
    return sizeof(CachedGear) + count * (sizeof(gears_parameter) + sizeof(void *));
}

const gears_gear *transfer_gear(const char *name, gears_mode mode) {
    static NameTable gears;
    const gears_parameter *parameter =
        &(gears_parameter){.name = "data", .mode = mode, .type = {.size = 1, .alignment = 1}};
    spin_lock(&lock);
    CachedGear *kept = name_table_get(&gears, mode, name, cached_bytes(1));
    if (!kept->gear.name)
        describe(kept,
                 &(gears_gear){.site = {"(runtime)", 0}, .data_parameters = &parameter, .data_count = 1}, 0);
    spin_unlock(&lock);
    return &kept->gear;
}

static void adjust(gears_parameter *parameter, TransferModes modes) {
    parameter->is_passed = modes == MODES_ALL_PASS;
    if (modes == MODES_ALL_IN) parameter->mode = GEARS_IN;
    if (modes == MODES_ALL_PASS && mode_writes(parameter->mode)) parameter->mode = GEARS_INOUT;
}

const gears_gear *transfer_gear_like(const gears_gear *gear, TransferModes modes) {
    static NameTable gears;
    spin_lock(&lock);
    CachedGear *kept =
        name_table_get(&gears, (uintptr_t)gear + modes, gear->name, cached_bytes(gear->data_count));
    if (!kept->gear.name) {
        /* A stall report shows the call that the first stands for only through it. */
        describe(kept, gear, modes == MODES_WITHOUT_PASS ? 0 : GEAR_IS_INTERNAL);
        for (unsigned index = 0; index < gear->data_count; index++) adjust(&kept->parameters[index], modes);
    }
    spin_unlock(&lock);
    return &kept->gear;
}

/* A courier is concluded by others if a key refuses it, a stall cancels it, or the device loses its data. */
static void depart_if_concluded(Local *local, Task *task) {
    (void)local;
    Transfer *transfer = task->subject;
    transfer->call = NULL;
    if (transfer->has_departed) {
        job.calls_in_transit--;
        return;
    }
    transfer->has_departed = true;
    transfer->depart(transfer, failure_retain(task->outcome.failure));
}

Draft transfer_draft(Transfer *transfer, const gears_gear *gear, const gears_site *site, const Want *wants,
                     Task *parent) {
    Local *local = &thread_current()->local;
    const unsigned count = gear->data_count;
    Wish wishes[count + 1];
    for (unsigned index = 0; index < count; index++) {
        wishes[index] = wish_for(gear->data_parameters[index]);
        wishes[index].want = wants[index];
    }
    failure_release(wishes_merge(gear, site, wishes, count));
    Call *call = transfer->call = call_new(local, gear, site, true);
    transfer->has_departed = false;
    memcpy(call_values(call), &transfer, sizeof(Transfer *));
    call_extra(call)->role = ROLE_HANDLER;
    call_extra(call)->place = PLACE_FIRST_RANK;
    call->finish = task_new(local, parent, depart_if_concluded, transfer);
    return (Draft){call, claims_make(local, call, call->claims, wishes, count)};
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
        run_conclude(thread_current(), transfer->call, (Outcome){failure, false});
    else
        failure_release(failure);
}

Want transfer_value(const Transfer *transfer) {
    const Claim *claim = transfer->call ? transfer->call->claims : &(Claim){0};
    return (Want){claim->data, claim->address, claim->bytes, NULL};
}

Failure *transfer_find_poison(const Transfer *transfer) {
    const Call *call = transfer->call;
    Failure *failure = NULL;
    for (unsigned index = 0; call && !failure && data_any_irregular() && index < call->gear->data_count;
         index++) {
        const Claim *claim = &call->claims[index];
        const Range range = range_of(claim->data, claim->address, claim->bytes);
        if (claim->data && mode_reads(call->gear->data_parameters[index]->mode))
            failure = poison_find(&range);
    }
    return failure;
}

void call_hand_on(Call *call, void (*hand_on)(const Want *wants, void *argument), void *argument) {
    Local *local = &thread_current()->local;
    const unsigned count = call->gear->data_count;
    Hold holds[count + 1];
    gears_view views[count + 1];
    Want wants[count + 1];
    Frame frame = {.holds = holds, .hold_count = count, .first_made = local->made_count};
    frame_take_claims(call, holds, views);
    for (unsigned index = 0; index < count; index++) wants[index] = want_of(&holds[index]);
    hand_on(wants, argument);
    frame_close_holds(local, &frame, NULL);
}
