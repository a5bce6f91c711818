#include "scheduler/entry/lifetimes.h"

#include "base/numbers.h"
#include "context/data/address_map.h"
#include "context/data/poison.h"
#include "context/frame/leases.h"
#include "context/frame/plain.h"
#include "context/frame/stores.h"
#include "context/frame/unwind.h"
#include "scheduler/control/exit.h"
#include "scheduler/entry/plain_end.h"
#include "scheduler/entry/sharing.h"
#include "scheduler/entry/wait.h"
#include "scheduler/pool/active.h"
#include "scheduler/state/run_state.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

/* ---- Waiting ---- */

/* These take over the watch on the event. */
static void await(Thread *thread, Event *event, Touch touch) {
    if (event && !event_has_fired(event) && !runtime_is_exiting_here()) {
        const int error = errno;
        Failure *failure = wait_for_event(thread, event, &touch);
        if (failure) run_fail(run_current(thread), failure);
        errno = error;
    }
    event_unwatch(&thread->local, event);
}

/* A task that waits for a pending or named data gear that its starter has yet to supply comes after it. */
static void await_until_stall(Thread *thread, Event *event, Touch touch) {
    if (event && !event_has_fired(event)) await(thread, leases_until_stall(&thread->local, event), touch);
    event_unwatch(&thread->local, event);
}

/* The tasks that wait for what a failed gear was to supply are cancelled now, since it is to wait for them.
 */
static void give_up_supplying(Thread *thread) {
    Local *local = &thread->local;
    const Frame *frame = local->frame;
    if (!frame->failure || !frame->context.gear || !claims_may_await_later_tasks()) return;
    for (uint32_t index = frame->first_made; index < local->made_count; index++)
        poison_pending(local, local->made[index], frame->failure);
    active_drain(thread);
}

/* ---- Locals ---- */

void *gears_begin_local(size_t address, size_t bytes, size_t element_bytes, unsigned flags,
                        const gears_site *site) {
    Thread *thread = thread_current();
    leases_watch(&thread->local, (Interval){address, address + larger(bytes, 1)}, larger(element_bytes, 1),
                 flags, site);
    if (flags & GEARS_LEASE_CLAIMED) gears_plain_claims++;
    return (void *)address;
}

/* The claims on a local that is wrapped are the wrap's. */
static void settle_wrapped(const Watched *watched) {
    const Interval all = watched->addresses;
    if (watched->flags & GEARS_LEASE_CLAIMED && address_map_has_wraps() && gears_has_handed_on())
        gears_touch((const void *)all.first, all.end - all.first, true, &watched->site);
}

static void end_innermost_local(Thread *thread) {
    const Watched watched = *thread->local.watched;
    if (plain_of(&thread->local)) {
        give_up_supplying(thread);
        failure_release(plain_end(thread, watched.addresses));
    }
    Event *event = leases_unwatch(&thread->local);
    if (event) {
        wait_note_touch(thread);
        give_up_supplying(thread);
        await(thread, event, (Touch){&watched.site, true, NULL});
    }
    settle_wrapped(&watched);
}

/* Any that are watched further in were left by a longjmp. */
void gears_end_local_at(size_t address) {
    Thread *thread = thread_current();
    const Watched *watched = leases_find_local(&thread->local, address);
    for (const Watched *outer = watched ? watched->outer : thread->local.watched;
         thread->local.watched != outer;)
        end_innermost_local(thread);
}

void gears_use_local(size_t address, size_t bytes, int is_write, const gears_site *site) {
    Thread *thread = this_thread;
    Watched *watched = leases_find_local(&thread->local, address);
    if (!watched || !watched->is_counted || !bytes) return;
    const Interval used = {address, address + smaller(bytes, watched->addresses.end - address)};
    await_until_stall(thread, leases_on_local(&thread->local, watched, used, is_write),
                      (Touch){site, is_write, NULL});
}

void lifetimes_settle_locals(Thread *thread) {
    Local *local = &thread->local;
    Frame *frame = local->frame;
    if (gears_spawns.top) {
        failure_add(&frame->failure, sharing_await_frame(thread));
        gears_spawns.top = gears_spawns.looked_at = sharing_base(thread, frame->first_spawn);
    }
    while (local->watched && local->watched->frame == frame) end_innermost_local(thread);
    if (plain_of(local)) {
        give_up_supplying(thread);
        failure_release(plain_end(thread, PLAIN_ADDRESSES));
    }
    if (frame->context.gear->traits & GEARS_GEAR_GIVES_LOCALS && frame_unfinished(frame)) {
        give_up_supplying(thread);
        failure_add(&frame->failure, wait_for_tasks(thread));
    }
}

void lifetimes_unwind(Thread *thread) {
    if (!thread->local.frame->can_unwind) return;
    lifetimes_settle_locals(thread);
    unwind_if_possible(thread->local.frame);
}

void lifetimes_fail(Thread *thread, Failure *failure) {
    Run *run = run_current(thread);
    if (!run->frame.context.gear) runtime_exit_with(failure);
    thread_note_error(thread, failure);
    run_fail(run, failure);
    lifetimes_unwind(thread);
}

/* ---- Claims on plain memory ---- */

/* What comes next could read the memory with no touch, so poison must fail the gear now. */
static void end_for_reader(Thread *thread, Interval addresses, gears_site site) {
    Failure *poison = plain_end(thread, addresses);
    const Frame *frame = thread->local.frame;
    if (poison && frame->failure)
        failure_release(poison);
    else if (poison)
        lifetimes_fail(thread, frame->context.gear
                                   ? failure_of_cancelled(&site, frame->context.gear->name, poison)
                                   : poison);
}

void gears_end_claims_since(size_t mark, int has_reader) {
    Thread *thread = this_thread;
    for (const Plain *plain;
         (plain = plain_of(&thread->local)) && plain->latest && plain->latest->claimed_at > mark;) {
        give_up_supplying(thread);
        if (has_reader)
            end_for_reader(thread, extent_addresses(plain->latest), plain->latest->site);
        else
            failure_release(plain_end(thread, extent_addresses(plain->latest)));
    }
}

void gears_end_all_claims(void) {
    Thread *thread = this_thread;
    gears_end_claims_since(0, 1);
    failure_release(plain_end(thread, PLAIN_ADDRESSES));
    for (const Watched *at = thread->local.watched; at && at->frame == thread->local.frame; at = at->outer)
        settle_wrapped(at);
}

void lifetimes_end_claims(Thread *thread, const void *memory, size_t bytes, const gears_site *site) {
    end_for_reader(thread, (Interval){(uintptr_t)memory, (uintptr_t)memory + bytes}, *site);
}

void *gears_end_claims_on(void *memory, int has_reader, const gears_site *site) {
    Thread *thread = this_thread;
    if (!thread || !memory) return memory;
    const size_t bytes = plain_of(&thread->local) ? malloc_usable_size(memory) : 0;
    if (has_reader)
        lifetimes_end_claims(thread, memory, bytes, site);
    else
        failure_release(plain_end(thread, (Interval){(uintptr_t)memory, (uintptr_t)memory + bytes}));
    if (gears_has_handed_on()) gears_touch(memory, SIZE_MAX, true, site);
    return memory;
}

/* ---- The heap ---- */

static Event *leases_on(void *memory, size_t bytes) {
    Thread *thread = this_thread;
    const Task *chain = thread ? run_chain_children(run_current(thread)) : NULL;
    if (LIKELY(!leases_may_be_on_heap(chain)) || !memory) return NULL;
    if (bytes == SIZE_MAX) bytes = malloc_usable_size(memory);
    wait_note_touch(thread);
    return leases_on_heap(&thread->local, chain,
                          (Interval){(uintptr_t)memory, (uintptr_t)memory + larger(bytes, 1)});
}

void *gears_before_end(void *memory, size_t bytes, const gears_site *site) {
    const Watched *watched = this_thread ? leases_find_local(&this_thread->local, (uintptr_t)memory) : NULL;
    Event *event = watched ? event_watch(watched->all.current) : leases_on(memory, bytes);
    if (event) await_until_stall(this_thread, event, (Touch){site, true, NULL});
    return memory;
}

static void free_now(Local *local, Action *action) {
    links_end(local, action->argument, malloc_usable_size(action->argument));
    free(action->argument);
}

void *gears_before_free(void *memory, int may_wait, const gears_site *site) {
    Event *event = leases_on(memory, SIZE_MAX);
    if (!event) return memory;
    Local *local = &this_thread->local;
    if (may_wait) await_until_stall(this_thread, event_watch(event), (Touch){site, true, NULL});
    if (event_forget_if_fired(local, &event)) return memory;
    Action *action = action_new(local, free_now);
    action->argument = memory;
    event_order(local, event, &action->event);
    event_unwatch(local, event);
    event_signal(local, &action->event);
    return NULL;
}

/* ---- Links ---- */

static void retire(Thread *thread, TreapNode *cut) {
    stores_retire(&thread->local, cut);
    active_drain(thread);
}

/* A gear's own locals end before the data gears that it holds. */
static bool is_in_own_stack(const Frame *frame, size_t address) {
    return frame->context.gear && address > (uintptr_t)__builtin_frame_address(0) &&
           address < (uintptr_t)frame;
}

void gears_link(size_t address, size_t bytes) {
    Thread *thread = thread_current();
    if (is_in_own_stack(thread->local.frame, address)) return;
    const int error = errno;
    TreapNode *cut = links_cut(address, bytes);
    stores_link(&thread->local, (const void *)address, bytes);
    retire(thread, cut);
    errno = error;
}

void *gears_unlink(void *memory) {
    if (memory && links_exist())
        retire(thread_current(), links_cut((uintptr_t)memory, malloc_usable_size(memory)));
    return memory;
}

void *gears_realloc(void *memory, size_t bytes) {
    const uintptr_t old = (uintptr_t)memory;
    const size_t old_bytes = malloc_usable_size(memory);
    TreapNode *cut = links_cut(old, old_bytes);
    void *moved = realloc(memory, bytes);
    if (!cut) return moved;
    const bool has_failed = bytes && !moved;
    retire(thread_current(),
           links_shift(cut, old + (has_failed ? old_bytes : bytes), has_failed ? 0 : (uintptr_t)moved - old));
    return moved;
}
