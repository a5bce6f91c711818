/* Touching what was handed on: waits for the tasks that conflict, and for the device. */
#include "context/data/poison.h"
#include "context/frame/settled.h"
#include "scheduler/control/exit.h"
#include "scheduler/entry/lifetimes.h"
#include "scheduler/entry/wait.h"
#include "scheduler/exec/writeback.h"
#include "scheduler/pool/active.h"

#include <errno.h>

/* A transfer costs about as much as moving 256 KiB, and a loop may go on to the next element. So each brings
 * back as much as all before it did, within these limits. */
enum { FIRST_FETCH_BYTES = 4096, MOST_FETCH_BYTES = 4 << 20 };
enum { MOST_NEIGHBOURS = 16, FETCH_NAP = 50 };

#define EVERYWHERE ((Interval){0, UINTPTR_MAX})

static void drop(Thread *thread, const Region *region) {
    region_drop(&thread->local, region);
    writeback_wraps(thread, thread->local.frame);
    active_drain(thread);
}

static Interval bytes_from(uintptr_t first, size_t bytes) {
    return (Interval){first, first + smaller(bytes, UINTPTR_MAX - first)};
}

/* `to_the_end` is the question about reading that bytes of SIZE_MAX stand for. */
ALWAYS_INLINE Question question_of(size_t bytes, bool is_write, Question to_the_end) {
    return (Question)((bytes == SIZE_MAX ? to_the_end : QUESTION_READ) + is_write);
}

/* With SIZE_MAX, the first byte stands for them all. */
ALWAYS_INLINE Interval key_of(uintptr_t first, size_t bytes) {
    return bytes_from(first, bytes == SIZE_MAX || !bytes ? 1 : bytes);
}

static const Interval *recall(const Local *local, uintptr_t first, size_t bytes, bool is_write,
                              Question to_the_end) {
    return settled_recall(local, question_of(bytes, is_write, to_the_end), key_of(first, bytes));
}

/* The commonest case, which calls nothing. It gives up now and then, so that the slow path can tidy. */
ALWAYS_INLINE const Interval *recall_quickly(uintptr_t first, size_t bytes, bool is_write) {
    Thread *thread = this_thread;
    if (UNLIKELY(!thread || --thread->local.touches.until_tidy <= 0 || first + bytes <= first)) return NULL;
    return settled_recall(&thread->local, QUESTION_READ + is_write, (Interval){first, first + bytes});
}

ALWAYS_INLINE bool find_without_search(uintptr_t first, size_t bytes, bool is_write, Question to_the_end,
                                       Interval *settled) {
    Thread *thread = this_thread;
    if (UNLIKELY(!thread || thread->local.touches.until_tidy <= 0)) return false;
    const Interval *known =
        bytes == SIZE_MAX ? recall(&thread->local, first, bytes, is_write, to_the_end) : NULL;
    if (known) *settled = *known;
    return known || settled_is_plain_cell(&thread->local, key_of(first, bytes), settled);
}

/* ---- Waiting ---- */

static Failure *await_claims(Thread *thread, const Region *region, Interval wanted, const Touch *touch) {
    Event *event = region_conflicts(&thread->local, region, wanted, touch->is_write);
    active_drain(thread);
    Failure *failure = wait_for_event(thread, event, touch);
    event_unwatch(&thread->local, event);
    return failure;
}

/* Extends a whole row of a flat block over those that follow it before `end`, so that they come in one fetch.
 */
static Pitch take_whole_rows(const Block *block, Interval *run, uintptr_t end) {
    const size_t row = block->pitch.row;
    if (!row || block->pitch.plane || run->end - run->first != block_shape(block).run) return NO_PITCH;
    const size_t more = (smaller(end, block_end(block)) - run->end) / row;
    run->end += more * row;
    return more ? block->pitch : NO_PITCH;
}

static Failure *fetch(Thread *thread, const Region *region, Interval wanted, Interval unclaimed,
                      const Touch *touch) {
    Touches *touches = &thread->local.touches;
    const size_t block = touches->fetched_bytes ? touches->fetched_bytes : FIRST_FETCH_BYTES;
    touches->fetched_bytes = (uint32_t)smaller(2 * block, MOST_FETCH_BYTES);
    const Interval part = interval_common(unclaimed, interval_in_blocks(wanted, block));
    REGION_EACH_RUN(run, region, part) {
        const Pitch pitch = take_whole_rows(&region->block, &run, part.end);
        const Resolved resolved = {region->data, (char *)run.first, run.end - run.first, region->hold, pitch};
        Failure *failure = wait_for_fetch(thread, &resolved, touch);
        if (failure) return failure;
    }
    return NULL;
}

static Failure *cancellation(const Frame *frame, const Touch *touch, Failure *cause) {
    if (frame->context.gear) return failure_of_cancelled(touch->site, frame->context.gear->name, cause);
    if (!cause || cause->status == GEARS_STALLED) return cause;
    Failure *failure = failure_new(cause->status, touch->site, "cannot %s what a failed task left: %s",
                                   touch->is_write ? "write" : "read", cause->message);
    failure_release(cause);
    return failure;
}

/* Other threads may go on claiming a kept data gear, so each obstacle is waited for once. */
static Failure *overcome(Thread *thread, const Region *region, Interval wanted, const Touch *touch,
                         Obstacle obstacle, Interval *around) {
    Local *local = &thread->local;
    if (obstacle == OBSTACLE_CLAIM) {
        Failure *failure = await_claims(thread, region, wanted, touch);
        if (failure) return failure;
        obstacle = region_examine(local, region, wanted, touch->is_write, around);
        if (obstacle == OBSTACLE_CLAIM) *around = wanted;
    }
    if (obstacle && obstacle != OBSTACLE_POISON && data_flags(region->data) & DATA_HAS_COPIES) {
        Failure *failure = fetch(thread, region, wanted, *around, touch);
        if (failure) return failure;
        obstacle = region_examine(local, region, wanted, touch->is_write, around);
    }
    if (!obstacle) return NULL;
    *around = wanted;
    OBSERVE(settled, (touch->range, touch->is_write));
    return cancellation(local->frame, touch, region_find_poison(region, wanted));
}

/* A function that is given a `pass` can only hand it on, and one that is given a pending data gear may start
 * its writer. */
static bool is_only_handed_on(const Region *region, size_t bytes) {
    return bytes == SIZE_MAX && region->data &&
           (region->is_passed || data_flags(region->data) & DATA_PENDING);
}

/* Settles the bytes from `at` that lie in one region. Returns the settled addresses around them. */
static Interval settle_region(Thread *thread, uintptr_t at, size_t bytes, Touch touch, bool *has_waited) {
    Local *local = &thread->local;
    Region region = region_at(local, at);
    settled_remember_gap(local, &region);
    touch.is_write &= !region.is_read_only;
    for (; region.is_being_fetched && (touch.is_write || region.has_writer); region = region_at(local, at)) {
        writeback_wraps(thread, local->frame);
        clock_nap(FETCH_NAP);
    }
    const Interval wanted = interval_common(region.addresses, bytes_from(at, bytes));
    Interval around = {at, at};
    Failure *failure = NULL;
    if (!is_only_handed_on(&region, bytes)) {
        if (region.data) wait_note_touch(thread);
        const Obstacle obstacle = region_examine(local, &region, wanted, touch.is_write, &around);
        if (obstacle) {
            const Range range = region_range(&region, wanted);
            touch.range = &range;
            failure = overcome(thread, &region, wanted, &touch, obstacle, &around);
        }
        *has_waited |= obstacle;
    }
    drop(thread, &region);
    if (!failure) return around;
    lifetimes_fail(thread, failure);
    return wanted;
}

/* After its goto a body runs only cleanups, and the next gear waits for those. */
static bool may_have_to_wait(Thread *thread) {
    return settled_begin(&thread->local) && run_current(thread)->state.step == STEP_END &&
           !runtime_is_exiting_here();
}

static Interval settle(Thread *thread, uintptr_t first, size_t bytes, Touch touch) {
    Local *local = &thread->local;
    if (!may_have_to_wait(thread)) return EVERYWHERE;
    if (!bytes) return (Interval){first, first};
    const Interval *known = recall(local, first, bytes, touch.is_write, QUESTION_READ_REST);
    if (known) return *known;
    bool has_waited = false;
    Interval settled = settle_region(thread, first, bytes, touch, &has_waited);
    const uintptr_t end = bytes == SIZE_MAX ? first : bytes_from(first, bytes).end;
    while (settled.end < end)
        settled.end = settle_region(thread, settled.end, end - settled.end, touch, &has_waited).end;
    if (has_waited) settled_note_wait(local);
    if (!local->frame->has_handed_on) return EVERYWHERE;
    if (!local->frame->failure)
        settled_remember(local, question_of(bytes, touch.is_write, QUESTION_READ_REST), settled);
    return settled;
}

static gears_window window_of(Interval interval) {
    return (gears_window){interval.first, interval.end - interval.first};
}

static NEVER_INLINE gears_window touch_slowly(uintptr_t first, size_t bytes, bool is_write,
                                              const gears_site *site) {
    Thread *thread = this_thread;
    if (!thread) return window_of(EVERYWHERE);
    const int error = errno;
    const Interval settled = settle(thread, first, bytes, (Touch){site, is_write, NULL});
    drop(thread, &(Region){0});
    errno = error;
    return window_of(settled);
}

static NEVER_INLINE gears_window touch_unrecalled(uintptr_t first, size_t bytes, bool is_write,
                                                  const gears_site *site) {
    Interval settled;
    if (find_without_search(first, bytes, is_write, QUESTION_READ_REST, &settled)) return window_of(settled);
    return touch_slowly(first, bytes, is_write, site);
}

gears_window gears_touch(const volatile void *address, size_t bytes, int is_write, const gears_site *site) {
    const Interval *known = recall_quickly((uintptr_t)address, bytes, is_write);
    if (LIKELY(known)) return window_of(*known);
    return touch_unrecalled((uintptr_t)address, bytes, is_write, site);
}

/* ---- Asking ---- */

/* Examines the bytes from `at` that lie in one region; with SIZE_MAX, all of the region. */
static bool is_region_settled(Thread *thread, uintptr_t at, size_t bytes, bool is_write, Interval *around,
                              bool *is_gap) {
    const Region region = region_at(&thread->local, at);
    settled_remember_gap(&thread->local, &region);
    const Interval wanted =
        bytes == SIZE_MAX ? region.addresses : interval_common(region.addresses, bytes_from(at, bytes));
    if (region.data) wait_note_touch(thread);
    const bool is_settled = !region_examine(&thread->local, &region, wanted, is_write, around);
    *is_gap = region.is_gap;
    drop(thread, &region);
    return is_settled;
}

static bool are_bytes_settled(Thread *thread, Interval wanted, bool is_write, Interval *settled) {
    bool is_gap;
    *settled = (Interval){wanted.first, wanted.first};
    for (Interval around; settled->end < wanted.end; settled->end = around.end) {
        if (!is_region_settled(thread, settled->end, wanted.end - settled->end, is_write, &around, &is_gap))
            return false;
        settled->first = smaller(settled->first, around.first);
    }
    return true;
}

/* Regions that adjoin may be parts of one array: sections of it, or wraps. */
static bool is_array_settled(Thread *thread, uintptr_t address, bool is_write, Interval *settled) {
    bool is_gap;
    if (!is_region_settled(thread, address, SIZE_MAX, is_write, settled, &is_gap)) return false;
    if (is_gap && settled->first < address) {
        settled->first++;
        return true;
    }
    if (is_gap) settled->end = address + 1;
    Interval around;
    int left = MOST_NEIGHBOURS;
    for (; !is_gap; settled->end = is_gap ? settled->end : around.end)
        if (!left-- || !is_region_settled(thread, settled->end, SIZE_MAX, is_write, &around, &is_gap))
            return false;
    for (is_gap = !settled->first; !is_gap; settled->first = is_gap ? settled->first : around.first)
        if (!left-- || !is_region_settled(thread, settled->first - 1, SIZE_MAX, is_write, &around, &is_gap))
            return false;
    return true;
}

static NEVER_INLINE bool ask_slowly(uintptr_t first, size_t bytes, bool is_write) {
    Thread *thread = this_thread;
    if (!thread) return true;
    const int error = errno;
    Interval settled;
    bool is_settled =
        !may_have_to_wait(thread) || recall(&thread->local, first, bytes, is_write, QUESTION_READ_ALL);
    if (!is_settled) {
        is_settled = bytes == SIZE_MAX
                         ? is_array_settled(thread, first, is_write, &settled)
                         : are_bytes_settled(thread, bytes_from(first, bytes), is_write, &settled);
        if (is_settled)
            settled_remember(&thread->local, question_of(bytes, is_write, QUESTION_READ_ALL), settled);
    }
    drop(thread, &(Region){0});
    errno = error;
    return is_settled;
}

int gears_is_settled(const volatile void *address, size_t bytes, int is_write) {
    const uintptr_t first = (uintptr_t)address;
    Interval settled;
    return recall_quickly(first, bytes, is_write) ||
           find_without_search(first, bytes, is_write, QUESTION_READ_ALL, &settled) ||
           ask_slowly(first, bytes, is_write);
}
