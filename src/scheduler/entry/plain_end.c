#include "scheduler/entry/plain_end.h"

#include "context/data/poison.h"
#include "context/frame/plain.h"
#include "context/frame/settled.h"
#include "scheduler/control/exit.h"
#include "scheduler/entry/wait.h"
#include "scheduler/exec/writeback.h"
#include "scheduler/pool/active.h"

#include <errno.h>

static void settle(Thread *thread, const Region *region, const gears_site *site) {
    Local *local = &thread->local;
    const Range range = region_range(region, region->addresses);
    const Touch touch = {site, true, &range};
    Failure *failure = NULL;
    Interval around;
    wait_note_touch(thread);
    if (region_examine(local, region, region->addresses, true, &around) == OBSTACLE_CLAIM) {
        Event *event = region_conflicts(local, region, region->addresses, true);
        active_drain(thread);
        failure = wait_for_event(thread, event, &touch);
        event_unwatch(local, event);
    }
    Copies *copies = data_copies(range.data);
    if (!failure && copies && !copies->is_settled(copies, range.offset, range.bytes, true))
        failure = wait_for_fetch(
            thread, &(Resolved){range.data, (char *)region->addresses.first, range.bytes, NULL, NO_PITCH},
            &touch);
    if (failure) run_fail(run_current(thread), failure);
    OBSERVE(settled, (&range, true));
}

/* After a goto, the claims that are left are the next gear's. */
static Failure *end_part(Thread *thread, PlainExtent *extent, Interval addresses) {
    Local *local = &thread->local;
    const Region region = {.addresses = interval_common(addresses, extent_addresses(extent)),
                           .data = local->plain->data,
                           .has_writer = true};
    Failure *poison = NULL;
    if (run_current(thread)->state.step == STEP_END && !runtime_is_exiting_here()) {
        const Range range = region_range(&region, region.addresses);
        settle(thread, &region, &extent->site);
        poison = poison_find(&range, GEARS_IN);
        poison_remove(&range);
    }
    plain_remove(local, extent, addresses);
    writeback_wraps(thread, local->frame);
    active_drain(thread);
    return poison;
}

Failure *plain_end(Thread *thread, Interval addresses) {
    const int error = errno;
    Failure *poison = NULL;
    for (PlainExtent *extent;
         plain_of(&thread->local) && (extent = plain_find(thread->local.plain, addresses));)
        failure_add(&poison, end_part(thread, extent, addresses));
    errno = error;
    return poison;
}
