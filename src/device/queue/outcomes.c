/* Invariants:
 * - Each unconfirmed byte is in the spans of exactly one UnconfirmedWrite, that of its last writer.
 * - A device's outcomes end in the order of their kernels, so they take its slots in turn. A slot is cleared
 *   on the kernel stream, behind every kernel that tests it.
 * - A failed launch's bytes are poisoned before they stop being unconfirmed. So a thread that finds none
 *   unconfirmed, and then no poison, may use them. */
#include "device/queue/outcomes.h"

#include "base/clock.h"
#include "base/memory.h"
#include "device/jobs.h"
#include "device/queue/status.h"

#include <stdatomic.h>

enum { USABLE_SLOTS = GEARS_SLOT_COUNT - 1, MOST_TESTED = 64 / GEARS_SLOT_BITS - 1 };

/* While launches come closer together than this, their words are read so many at a time. */
#define CHAIN_GAP_TICKS (20 * TICKS_PER_MICROSECOND)
enum { WORDS_IN_A_BATCH = 64 };

struct UnconfirmedWrite {
    UnconfirmedWrite *next, **link; /* of one data gear, while it has spans */
    Outcome *outcome;
    RangeSet spans;
};

struct Outcome {
    Outcome *next; /* of one device */
    Device *device;
    DeviceJob *job;     /* on which it has a reference */
    DeviceJob *waiters; /* the newest first */
    uint64_t slots;
    uint64_t number; /* of its last command */
    StatusRead word, records;
    UnconfirmedWrite writes[]; /* by use */
};

static atomic_size_t pending_count;
static size_t full_devices;
static uint64_t last_added_ticks;
static bool is_held;

bool outcomes_are_pending(void) { return pending_count; }
bool outcomes_are_full(void) { return full_devices; }
void outcomes_hold(void) { is_held = true; }
void outcomes_resume(void) { is_held = false; }

bool device_has_unconfirmed(void) { return pending_count; }

/* ---- What a job follows ---- */

static UnconfirmedWrite *first_write(const DeviceUse *use) {
    Residency *residency = use_has_bytes(use) ? residency_of(use->range.data) : NULL;
    return residency ? *residency_unconfirmed_writes(residency) : NULL;
}

static bool meets(const UnconfirmedWrite *write, const DeviceUse *use) {
    return set_meets(&write->spans, use_block(use));
}

#define FOR_EACH_WRITE_MET(each, use)                                                                        \
    for (const UnconfirmedWrite *(each) = first_write(use); (each); (each) = (each)->next)                   \
        if (meets(each, use))

static Outcome *newest_met(const DeviceJob *job) {
    Outcome *newest = NULL;
    for (const DeviceUse *use = job->uses; use < job->uses + job->use_count; use++)
        FOR_EACH_WRITE_MET(write, use)
    if (!newest || write->outcome->number > newest->number) newest = write->outcome;
    return newest;
}

static bool tests_slot(uint64_t slots, unsigned slot) {
    while (slots >>= GEARS_SLOT_BITS)
        if (own_slot(slots) == slot) return true;
    return false;
}

static Outcome *outcome_in(const Device *device, unsigned slot) { return device->outcomes.by_slot[slot]; }

/* Whether a launch is sure to be cancelled if `earlier` fails. It looks two links back, which is enough for
 * two data gears that take turns as input and output. */
static bool is_cancelled_by(uint64_t slots, const Outcome *earlier) {
    const unsigned slot = own_slot(earlier->slots);
    for (uint64_t rest = slots >> GEARS_SLOT_BITS; rest; rest >>= GEARS_SLOT_BITS) {
        const Outcome *tested = outcome_in(earlier->device, own_slot(rest));
        if (tested == earlier || (tested->number > earlier->number && tests_slot(tested->slots, slot)))
            return true;
    }
    return false;
}

/* An `out` whose old contents move to the device is one that may skip elements. */
static bool replaces(const DeviceJob *job, size_t index) {
    return !mode_reads(job->uses[index].mode) || job->gear->data_parameters[index]->mode == GEARS_OUT;
}

static bool plan_tests(const Device *device, const DeviceJob *job, StatusPlan *plan) {
    unsigned count = 0;
    for (size_t i = 0; i < job->use_count; i++) FOR_EACH_WRITE_MET(write, &job->uses[i]) {
            const unsigned slot = own_slot(write->outcome->slots);
            if (write->outcome->device != device) return false;
            if (replaces(job, i) || tests_slot(plan->slots, slot)) continue;
            if (++count > MOST_TESTED) return false;
            plan->slots |= (uint64_t)slot << count * GEARS_SLOT_BITS;
        }
    return true;
}

static bool plan_zeroings(const DeviceJob *job, size_t index, StatusPlan *plan) {
    const DeviceUse *use = &job->uses[index];
    FOR_EACH_WRITE_MET(write, use) {
        if (is_cancelled_by(plan->slots, write->outcome)) continue;
        EACH_RUN (rest, use_block(use))
            for (Span part; range_set_next_part(&write->spans, &rest, &part);) {
                if (plan->zeroing_count == MOST_ZEROINGS) return false;
                plan->zeroings[plan->zeroing_count++] =
                    (Zeroing){own_slot(write->outcome->slots), index, part};
            }
    }
    return true;
}

static bool can_follow(const Device *device, const DeviceJob *job, StatusPlan *plan) {
    if (!plan_tests(device, job, plan)) return false;
    for (size_t i = 0; i < job->use_count; i++)
        if (replaces(job, i) && mode_reads(job->uses[i].mode) && !plan_zeroings(job, i, plan)) return false;
    return true;
}

static bool is_newest_command(const Outcome *outcome) {
    const Command *newest = outcome->device->streams[STREAM_KERNELS].newest;
    return newest && newest->number == outcome->number;
}

/* This is the quickest way to the word, but it holds up any kernel that comes next. */
static void read_behind_kernel(Outcome *outcome) {
    if (!outcome->word.stream)
        outcome->word = status_read_slots(outcome->device, STREAM_KERNELS, own_slot(outcome->slots), 1);
}

/* False if there is nothing to wait for. */
static bool wait_for_newest(DeviceJob *job) {
    Outcome *outcome = newest_met(job);
    if (!outcome) return false;
    job->next = outcome->waiters;
    outcome->waiters = job;
    if (is_newest_command(outcome)) read_behind_kernel(outcome);
    return true;
}

bool outcomes_delay_fetch(DeviceJob *job) { return pending_count && wait_for_newest(job); }

bool outcomes_plan(Device *device, DeviceJob *job, bool tests_status, StatusPlan *plan) {
    plan->slots = plan->zeroing_count = 0;
    plan->clears_slot = false;
    if (job->is_early && !(tests_status && can_follow(device, job, plan)) && wait_for_newest(job))
        return false;
    if (!plan->slots && !job->record_words) return true;
    const unsigned slot = 1 + (unsigned)(device->outcomes.added % USABLE_SLOTS);
    plan->slots |= slot;
    plan->clears_slot = device->status && device->status->slots[slot].word;
    return true;
}

/* ---- Adding a launch ---- */

static void take_over_bytes(const DeviceUse *use) {
    for (UnconfirmedWrite *next, *write = first_write(use); write; write = next) {
        next = write->next;
        if (meets(write, use))
            EACH_RUN (run, use_block(use)) range_set_remove(&write->spans, run.offset, run.bytes);
        if (range_set_is_empty(&write->spans)) LIST_LEAVE(write);
    }
}

static Outcome *add_outcome(Device *device, DeviceJob *job, uint64_t slots) {
    Outcomes *outcomes = &device->outcomes;
    Outcome *outcome = memory_new(sizeof *outcome + job->use_count * sizeof(UnconfirmedWrite));
    *outcome = (Outcome){.device = device, .job = job, .slots = slots, .number = streams_next_number() - 1};
    *(outcomes->oldest ? &outcomes->newest->next : &outcomes->oldest) = outcome;
    outcomes->newest = outcome;
    outcomes->by_slot[own_slot(slots)] = outcome;
    if (!outcomes->first_unread) outcomes->first_unread = outcome;
    full_devices += ++outcomes->added - outcomes->ended == USABLE_SLOTS;
    device->status->slots[own_slot(slots)] = (StatusSlot){0};
    job->references++;
    job->is_unconfirmed = true;
    pending_count++;
    last_added_ticks = clock_ticks();
    return outcome;
}

static bool has_reducer(const DeviceJob *job) {
    for (size_t i = 0; i < job->use_count; i++)
        if (use_is_reducer(&job->uses[i])) return true;
    return false;
}

void outcomes_add(Device *device, DeviceJob *job, const StatusPlan *plan, Window *const windows[]) {
    if (!plan->slots && !job->is_early) return;
    Outcome *outcome = plan->slots ? add_outcome(device, job, plan->slots) : NULL;
    for (size_t i = 0; i < job->use_count; i++) {
        const DeviceUse *use = &job->uses[i];
        if (!windows[i] || !mode_writes(use->mode)) continue;
        take_over_bytes(use);
        if (!outcome) {
            EACH_RUN (run, use_block(use)) {
                const Range range = {use->range.data, run.offset, run.bytes};
                residency_note_success(&range);
                residency_confirm(&range);
            }
            continue;
        }
        UnconfirmedWrite *write = &outcome->writes[i];
        write->outcome = outcome;
        LIST_PUSH(residency_unconfirmed_writes(windows[i]->residency), write);
        EACH_RUN (run, use_block(use)) {
            range_set_add(&write->spans, run.offset, run.bytes);
            residency_note_unconfirmed(windows[i], run);
        }
    }
    if (outcome && (!device->info.shares_buffers || has_reducer(job))) read_behind_kernel(outcome);
}

/* ---- Reading words ---- */

static bool has_run(const Outcome *outcome) {
    return stream_has_passed(&outcome->device->streams[STREAM_KERNELS], outcome->number);
}

static bool is_batch_due(const Outcome *first, bool has_chain_ended) {
    const Outcome *later =
        outcome_in(first->device, 1 + (own_slot(first->slots) + WORDS_IN_A_BATCH - 1) % USABLE_SLOTS);
    return has_chain_ended || first->waiters || (later && later->number > first->number && has_run(later));
}

/* The words of the kernels that have run, up to the buffer's last slot, are read beside later kernels. */
static void read_batch(Device *device, Outcome *first) {
    Outcome *end = first->next;
    unsigned count = 1;
    for (; end && has_run(end) && own_slot(end->slots) == own_slot(first->slots) + count; end = end->next)
        count++;
    const StatusRead read = status_read_slots(device, STREAM_STATUS, own_slot(first->slots), count);
    for (Outcome *each = first; each != end; each = each->next) each->word = read;
    device->outcomes.first_unread = end;
}

static bool read_words(Device *device) {
    Outcomes *outcomes = &device->outcomes;
    while (outcomes->first_unread && outcomes->first_unread->word.stream)
        outcomes->first_unread = outcomes->first_unread->next;
    Outcome *first = outcomes->first_unread;
    if (!first || device->streams[STREAM_STATUS].oldest) return false;
    const bool has_chain_ended = clock_ticks() - last_added_ticks > CHAIN_GAP_TICKS;
    if (has_run(first) && is_batch_due(first, has_chain_ended))
        read_batch(device, first);
    else if (has_chain_ended && is_newest_command(first))
        read_behind_kernel(first);
    else
        return false;
    return true;
}

/* ---- Ending ---- */

static bool has_failed(const Outcome *outcome) {
    return !devices.is_broken && outcome->device->status->slots[own_slot(outcome->slots)].word;
}

static void resolve_unfilled(const UnconfirmedWrite *write, const DeviceUse *use) {
    Data *data = use->range.data;
    if (!has_failed(write->outcome)) {
        EACH_RUN (run, use_block(use)) residency_note_success(&(Range){data, run.offset, run.bytes});
        return;
    }
    for (Span rest = span_of(&use->range), part; range_set_next_part(&write->spans, &rest, &part);)
        residency_note_failure(&(Range){data, part.offset, part.bytes});
}

void outcomes_read_all(Device *device) {
    if (device->status) status_read_slots(device, STREAM_KERNELS, 0, GEARS_SLOT_COUNT);
}

void outcomes_resolve_unfilled(const Device *device, const Residency *residency) {
    for (const Outcome *outcome = device->outcomes.oldest; outcome; outcome = outcome->next)
        for (size_t i = 0; i < outcome->job->use_count; i++) {
            const DeviceUse *use = &outcome->job->uses[i];
            if (outcome->writes[i].outcome && residency_of(use->range.data) == residency)
                resolve_unfilled(&outcome->writes[i], use);
        }
}

static void end_write(UnconfirmedWrite *write, const DeviceUse *use) {
    DeviceJob *job = write->outcome->job;
    resolve_unfilled(write, use);
    if (!write->link) return;
    for (Span rest = span_of(&use->range), part; range_set_next_part(&write->spans, &rest, &part);) {
        const Range range = {use->range.data, part.offset, part.bytes};
        if (has_failed(write->outcome)) job->failures->poison(job, &range, use->mode);
        residency_confirm(&range);
    }
    range_set_clear(&write->spans);
    LIST_LEAVE(write);
}

static void release_waiters(DeviceJob *newest) {
    DeviceJob *in_order = NULL;
    for (DeviceJob *job; (job = newest); in_order = job) {
        newest = job->next;
        job->next = in_order;
    }
    for (DeviceJob *job; (job = in_order); jobs_enqueue(job)) in_order = job->next;
}

static void end_oldest(Device *device) {
    Outcomes *outcomes = &device->outcomes;
    Outcome *outcome = outcomes->oldest;
    DeviceJob *job = outcome->job;
    for (size_t i = 0; i < job->use_count; i++)
        if (outcome->writes[i].outcome) end_write(&outcome->writes[i], &job->uses[i]);
    if (outcomes->first_unread == outcome) outcomes->first_unread = outcome->next;
    outcomes->oldest = outcome->next;
    outcomes->by_slot[own_slot(outcome->slots)] = NULL;
    full_devices -= outcomes->added - outcomes->ended++ == USABLE_SLOTS;
    pending_count--;
    release_waiters(outcome->waiters);
    job_release(job);
    memory_free(outcome);
}

/* False while the records are on their way. */
static bool report_failure(Device *device, Outcome *outcome) {
    const unsigned slot = own_slot(outcome->slots);
    DeviceJob *job = outcome->job;
    if (device->status->slots[slot].word != GEARS_CANCELLED) {
        if (!outcome->records.stream)
            outcome->records = status_read_records(
                device, device->info.shares_buffers ? STREAM_STATUS : STREAM_KERNELS, slot);
        if (devices.is_broken || !status_has_arrived(outcome->records)) return false;
        job->failures->fail(job, status_first_record(device->status, slot, job->record_words));
    }
    for (const Outcome *later = outcome->next; later; later = later->next)
        if (tests_slot(later->slots, slot)) later->job->failures->cancel(later->job, job);
    return true;
}

static bool try_end_oldest(Device *device) {
    Outcome *outcome = device->outcomes.oldest;
    if (!outcome) return false;
    if (devices.is_broken)
        job_fail(outcome->job, devices.failure.text);
    else if (!status_has_arrived(outcome->word) ||
             (has_failed(outcome) && (is_held || !report_failure(device, outcome))))
        return false;
    end_oldest(device);
    return true;
}

bool outcomes_advance(void) {
    if (!pending_count) return false;
    bool has_moved = false;
    FOR_EACH_DEVICE (device) {
        while (try_end_oldest(device)) has_moved = true;
        has_moved |= read_words(device);
    }
    return has_moved;
}
