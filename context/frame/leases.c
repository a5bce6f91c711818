#include "context/frame/leases.h"

#include "base/containers/list.h"
#include "base/numbers.h"

#include <string.h>

_Thread_local int gears_leased_locals;

typedef struct HeapLeases {
    TaskLeases header;
    Scope scope;
} HeapLeases;

/* ---- Watched locals ---- */

void leases_watch(Local *local, Interval addresses, size_t element_bytes, unsigned flags,
                  const gears_site *site) {
    Watched *watched = POOL_NEW(&local->pools, Watched);
    watched->outer = local->watched;
    watched->frame = local->frame;
    watched->site = *site;
    watched->addresses = addresses;
    watched->element_bytes = element_bytes;
    watched->flags = flags;
    watched->is_counted = false;
    scope_start(&watched->all);
    local->watched = watched;
}

static void forget_uses(Local *local, Watched *watched) {
    if (!watched->is_counted) return;
    scope_clear(local, &watched->readers);
    scope_clear(local, &watched->writers);
    watched->is_counted = false;
    gears_leased_locals--;
}

Event *leases_unwatch(Local *local) {
    Watched *watched = local->watched;
    Event *event = watched->all.current;
    local->watched = watched->outer;
    forget_uses(local, watched);
    POOL_FREE(&local->pools, watched);
    return event;
}

Watched *leases_find_local(const Local *local, uintptr_t address) {
    for (Watched *watched = local->watched; watched && watched->frame == local->frame;
         watched = watched->outer)
        if (address >= watched->addresses.first && address < watched->addresses.end) return watched;
    return NULL;
}

/* ---- Recording ---- */

typedef struct Recording {
    Local *local;
    Task *chain;
    Event *finished; /* NULL until a lease needs it */
} Recording;

static void hold_until_finished(Recording *recording, Grant grant) {
    Local *local = recording->local;
    if (!recording->finished) recording->finished = event_new(local);
    if (grant.is_watched) event_unwatch(local, grant.wait_for);
    event_order(local, recording->finished, grant.done);
    event_signal(local, grant.done);
}

static Grant claim(Local *local, Scope *scope, Interval bytes, gears_mode mode) {
    return scope_claim_section(local, scope, &(Range){NULL, bytes.first, bytes.end - bytes.first}, mode);
}

static Interval extent_of(const gears_lease *lease, const Watched *watched, uintptr_t address) {
    const Interval whole = watched->addresses;
    if (lease->flags & GEARS_LEASE_TO_THE_END) return (Interval){address, whole.end};
    if (lease->bytes) return (Interval){address, smaller(address + lease->bytes, whole.end)};
    const uintptr_t first = address - (address - whole.first) % watched->element_bytes;
    return (Interval){first, first + watched->element_bytes};
}

static void record_on_local(Recording *recording, const gears_lease *lease, Watched *watched,
                            uintptr_t address) {
    Local *local = recording->local;
    hold_until_finished(recording, phase_claim(local, &watched->all, GEARS_IN));
    if ((lease->flags | watched->flags) & GEARS_LEASE_SHARED) return;
    if (!watched->is_counted) {
        scope_start(&watched->readers);
        scope_start(&watched->writers);
        watched->is_counted = true;
        gears_leased_locals++;
    }
    Scope *scope = lease->flags & GEARS_LEASE_READS_ONLY ? &watched->readers : &watched->writers;
    hold_until_finished(recording, claim(local, scope, extent_of(lease, watched, address), GEARS_IN));
}

static void free_heap_leases(Local *local, TaskLeases *header) {
    HeapLeases *leases = (HeapLeases *)header;
    scope_clear(local, &leases->scope);
    POOL_FREE(&local->pools, leases);
}

static void record_on_heap(Recording *recording, uintptr_t address) {
    Task *chain = recording->chain;
    if (!chain->has_leases) {
        HeapLeases *leases = POOL_NEW(&recording->local->pools, HeapLeases);
        *leases = (HeapLeases){.header.destroy = free_heap_leases};
        chain->leases = &leases->header;
        chain->has_leases = true;
    }
    Scope *scope = &((HeapLeases *)chain->leases)->scope;
    hold_until_finished(recording,
                        claim(recording->local, scope, (Interval){address, address + 1}, GEARS_IN));
}

static void record_indirect(Recording *recording) {
    Local *local = recording->local;
    for (Watched *watched = local->watched; watched && watched->frame == local->frame;
         watched = watched->outer)
        if (watched->flags & GEARS_LEASE_INDIRECT)
            hold_until_finished(recording, phase_claim(local, &watched->all, GEARS_IN));
}

static void record_lease(Recording *recording, const gears_lease *lease, const char *values) {
    if (lease->flags & GEARS_LEASE_INDIRECT) record_indirect(recording);
    for (size_t at = 0; at + sizeof(void *) <= lease->span; at += sizeof(void *)) {
        uintptr_t address;
        memcpy(&address, values + lease->offset + at, sizeof address);
        Watched *watched =
            lease->flags & GEARS_LEASE_LOCAL ? leases_find_local(recording->local, address) : NULL;
        if (watched)
            record_on_local(recording, lease, watched, address);
        else if (lease->flags & GEARS_LEASE_HEAP && address && address != UINTPTR_MAX)
            record_on_heap(recording, address);
    }
}

/* Also follows the continuations that are described among these parameters. */
static void record_values(Recording *recording, const gears_lease *leases, const char *values,
                          const gears_parameter *parameter, const gears_parameter *end) {
    for (; leases && leases->flags; leases++) record_lease(recording, leases, values);
    for (; parameter != end; parameter++) {
        const gears_continuation *next = NULL;
        if (parameter->mode == GEARS_CONTINUATION) memcpy(&next, values + parameter->offset, sizeof(void *));
        if (!next || next->is_lasting || !next->gear->parameter_count) continue;
        record_values(recording, next->leases, next->values, next->gear->parameters + next->open_count,
                      next->gear->parameters + next->gear->parameter_count);
    }
}

static void record_request(Recording *recording, const gears_request *request) {
    if (!request) return;
    const gears_continuation *next = request->continuation;
    const gears_gear *gear = next ? next->gear : request->gear;
    if (gear && gear->parameter_count)
        record_values(recording, request->leases, request->values, gear->parameters,
                      gear->parameters + (next ? next->open_count : gear->parameter_count));
    if (!request->clauses) return;
    record_request(recording, request->clauses->on_failure);
    record_request(recording, request->clauses->finally);
}

static void end_leases(Local *local, Task *task) { event_signal(local, task->subject); }

Task *leases_record(Local *local, const gears_request *request, Task *chain, Task *finish) {
    Recording recording = {local, chain, NULL};
    record_request(&recording, request);
    if (!recording.finished) return finish;
    event_unwatch(local, recording.finished);
    return task_new(local, finish, end_leases, recording.finished);
}

/* ---- Asking ---- */

/* The use takes a writer's place in the order, and gives it up at once. */
static Event *conflicts_in(Local *local, Scope *scope, Interval bytes) {
    if (scope_unclaimed_around(local, scope, bytes, true, false).end >= bytes.end) return NULL;
    const Grant grant = claim(local, scope, bytes, GEARS_INOUT);
    event_order(local, grant.wait_for, grant.done);
    event_signal(local, grant.done);
    return grant.is_watched ? grant.wait_for : event_watch(grant.wait_for);
}

Event *leases_on_local(Local *local, Watched *watched, Interval bytes, bool is_write) {
    if (phase_tidy(local, &watched->all)) forget_uses(local, watched);
    if (!watched->is_counted) return NULL;
    Event *writers = conflicts_in(local, &watched->writers, bytes);
    Event *readers = is_write ? conflicts_in(local, &watched->readers, bytes) : NULL;
    Event *both = event_join(local, writers, readers);
    event_unwatch(local, writers);
    event_unwatch(local, readers);
    return both;
}

Event *leases_on_heap(Local *local, const Task *chain, Interval bytes) {
    return conflicts_in(local, &((HeapLeases *)chain->leases)->scope, bytes);
}

/* ---- Giving up at a stall ---- */

/* It is freed when the awaited event fires. */
typedef struct Patience {
    struct Patience *next, **link;
    Event *wake; /* NULL once it is signalled, and out of the list */
} Patience;

static SpinLock patience_lock;
static Patience *patient;

/* With NULL it takes any. */
static bool wake(Local *local, Patience *patience) {
    spin_lock(&patience_lock);
    if (!patience) patience = patient;
    Event *event = patience ? patience->wake : NULL;
    if (event) {
        LIST_LEAVE(patience);
        patience->wake = NULL;
    }
    spin_unlock(&patience_lock);
    if (event) event_signal(local, event);
    return event;
}

static void end_patience(Local *local, Action *action) {
    Patience *patience = action->argument;
    wake(local, patience);
    POOL_FREE(&local->pools, patience);
}

Event *leases_until_stall(Local *local, Event *event) {
    Patience *patience = POOL_NEW(&local->pools, Patience);
    Event *either = patience->wake = event_new(local);
    spin_lock(&patience_lock);
    LIST_PUSH(&patient, patience);
    spin_unlock(&patience_lock);
    Action *action = action_new(local, end_patience);
    action->argument = patience;
    event_order(local, event, &action->event);
    event_signal(local, &action->event);
    return either;
}

bool leases_give_up(Local *local) { return wake(local, NULL); }
