/* A slot is never freed, so a helper may read it at any time. Its ticket, and each share's word, carry the
 * loop's sequence number. A loop ends only when all its chunks are taken, so a late helper's CAS fails; and
 * one that wins a chunk keeps the loop, and its call, from ending until it has counted that chunk down. The
 * ticket's store publishes the loop, and the decrements of `remaining` publish the results. */
#include "scheduler/exec/iterate.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/spin.h"
#include "context/frame/refusal.h"
#include "context/frame/unwind.h"
#include "debug/loop_check.h"
#include "scheduler/exec/loop_folds.h"
#include "scheduler/exec/run.h"
#include "scheduler/pool/active.h"
#include "scheduler/pool/serial.h"
#include "scheduler/pool/sleep.h"

#include <string.h>

enum { SLOTS = 64, MOST_SHARES = 256, USUAL_CHUNKS = 64, MOST_CHUNKS = 512, COUNT_BITS = 10 };
#define LINE_INDICES ((size_t)16)
#define LANES ((size_t)64)
#define WORTH_SHARING (2 * TICKS_PER_MICROSECOND)
#define CHUNK_TICKS (10 * TICKS_PER_MICROSECOND)
#define LATE_TICKS (3 * TICKS_PER_MICROSECOND) /* then other workers may take a share */
#define UNKNOWN_TICKS 1e18F
#define LEADER_WAITS (20 * TICKS_PER_MICROSECOND)

typedef struct Share {
    APART _Atomic(uint64_t) word; /* the loop's number, and how many chunks are taken */
} Share;

typedef struct Loop {
    APART _Atomic(uint64_t) ticket; /* the loop's number, shares, chunks per share; 0 once all are taken */
    _Atomic(const Task *) task;     /* the call's, for helpers that have yet to win a chunk */
    Call *call;
    LoopPart *part;   /* NULL for a whole loop */
    LoopFolds *folds; /* NULL if there are none */
    size_t first, end;
    Share *shares;
    atomic_size_t failed_at;       /* where the chunk of `failure` starts; SIZE_MAX if there is none */
    APART atomic_size_t remaining; /* chunks not finished, and one for the leader */
    SpinLock failure_lock;
    Failure *failure;
    APART atomic_bool is_taken;
    uint64_t number;
} Loop;

static Loop loops[SLOTS];
static struct { APART atomic_int count; } slots_in_use;

/* One worker's frame while it runs chunks of a loop. */
typedef struct LoopFrame {
    Run run;
    const size_t *extent;
    gears_row_stub *row_stub;
    gears_row row;
    size_t outer_index[3]; /* of the loop that it is nested in */
    WorkerFolds folds;
    Hold *many; /* if a plan has more than these: its holds, and then its views */
    Hold holds[GEARS_MOST_DATA_PARAMETERS];
    gears_view views[GEARS_MOST_DATA_PARAMETERS];
} LoopFrame;

static size_t low_bits(uint64_t word) { return word & ((1U << COUNT_BITS) - 1); }
static size_t chunks_of(uint64_t ticket) { return low_bits(ticket); }
static size_t shares_of(uint64_t ticket) { return low_bits(ticket >> COUNT_BITS); }
static uint64_t number_of(uint64_t ticket) { return ticket >> 2 * COUNT_BITS; }

static gears_row_stub *row_stub_for(const gears_context *context, const size_t extent[3]) {
    static const size_t origin[3];
    const gears_gear *gear = context->gear;
    gears_row_stub *proved = gear->prove ? gear->prove(origin, context, extent) : NULL;
    return proved ? proved : gear->row_stub;
}

static void loop_frame_begin(Thread *thread, LoopFrame *loop_frame, Call *call, LoopFolds *folds,
                             bool is_alone) {
    const size_t count = call->gear->data_count;
    Hold *many = loop_frame->many =
        count > GEARS_MOST_DATA_PARAMETERS ? memory_new(count * (sizeof(Hold) + sizeof(gears_view))) : NULL;
    gears_view *views = many ? (gears_view *)(many + count) : loop_frame->views;
    run_enter_call(thread, &loop_frame->run, call, many ? many : loop_frame->holds, views);
    loop_frame->run.state.is_leaf = loop_frame->run.state.is_loop = true;
    loop_frame->run.frame.finish = call->finish;
    memcpy(loop_frame->outer_index, thread->index, sizeof thread->index);
    for (const Claim *claim = call->claims; claim < call->claims + call->gear->data_count; claim++)
        if (UNLIKELY(claim->state == CLAIM_PASSED)) event_watch(claim->not_yet); /* for this frame's scope */
    loop_frame->extent = call_known_extra(call)->extent;
    loop_frame->row_stub = row_stub_for(&loop_frame->run.frame.context, loop_frame->extent);
    OBSERVE(loop_enter, (&loop_frame->run.frame));
    loop_frame->row = (gears_row){.copied_folds = folds ? folds->copied : 0,
                                  .atomic_folds = folds ? folds->atomic : 0,
                                  .is_alone = is_alone};
    worker_folds_begin(&loop_frame->folds, folds, &loop_frame->run.frame, views);
}

static void run_rows(Frame *frame, size_t first, size_t end) {
    LoopFrame *loop_frame = CONTAINER_OF(frame, LoopFrame, run.frame);
    gears_row *row = &loop_frame->row;
    const size_t *extent = loop_frame->extent;
    Thread *thread = this_thread;
    while (first < end && !frame->failure) {
        // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): there is an index, so no extent is 0
        const size_t line = first < extent[0] ? 0 : first / extent[0], x = first - line * extent[0];
        const size_t count = smaller(end - first, extent[0] - x);
        row->first = x;
        row->end = x + count;
        thread->index[1] = row->y = line ? line % extent[1] : 0;
        thread->index[2] = row->z = line ? line / extent[1] : 0;
        loop_frame->row_stub(&frame->context, row);
        frame_end_made(&thread->local, frame, NULL);
        first += count;
    }
}

static void run_blocks(Frame *frame, size_t first, size_t end) {
    worker_folds_run_blocks(&CONTAINER_OF(frame, LoopFrame, run.frame)->folds, frame, run_rows, first, end);
}

static void loop_frame_run(Thread *thread, LoopFrame *loop_frame, size_t first, size_t end) {
    Frame *frame = &loop_frame->run.frame;
    const LoopFolds *folds = loop_frame->folds.loop;
    unwind_call_rows(frame, folds && folds->tree_count ? run_blocks : run_rows, first, end);
    if (LIKELY(!frame->failure)) return;
    frame_end_made(&thread->local, frame, NULL);
    refusal_end_if_unsafe_child();
}

/* Each worker orders only the tasks that it started. The loop's claims and its task outlast them all. */
static void leave_children(Thread *thread, Run *run) {
    Local *local = &thread->local;
    Frame *frame = &run->frame;
    for (Hold *hold = frame->holds; hold < frame->holds + frame->hold_count; hold++) {
        if (LIKELY(scope_is_empty(&hold->scope))) continue;
        if (hold->done) scope_order_before(local, &hold->scope, hold->done);
        scope_clear(local, &hold->scope);
    }
    if (LIKELY(!frame->children)) return;
    if (run->state.is_throttled) run_end_throttle(thread, run);
    task_unlink(frame->children);
    atomic_fetch_add_explicit(&frame->finish->count, 1, memory_order_relaxed);
    frame->children->parent = frame->finish;
    task_close(local, frame->children, frame->started);
}

static Failure *loop_frame_end(Thread *thread, LoopFrame *loop_frame) {
    worker_folds_end(&loop_frame->folds);
    OBSERVE(loop_leave, (&loop_frame->run.frame));
    memcpy(thread->index, loop_frame->outer_index, sizeof thread->index);
    leave_children(thread, &loop_frame->run);
    run_leave(thread, &loop_frame->run);
    if (loop_frame->many) memory_free(loop_frame->many);
    return loop_frame->run.frame.failure;
}

static bool take_chunk(Share *share, uint64_t ticket, size_t *chunk) {
    uint64_t word = atomic_load_explicit(&share->word, memory_order_relaxed);
    do {
        if (word >> COUNT_BITS > number_of(ticket)) return false;
        *chunk = word >> COUNT_BITS == number_of(ticket) ? low_bits(word) : 0;
        if (*chunk == chunks_of(ticket)) return false;
    } while (
        !atomic_compare_exchange_weak(&share->word, &word, number_of(ticket) << COUNT_BITS | (*chunk + 1)));
    return true;
}

static bool runs_in_step(const Loop *loop) { return loop->call->gear->traits & GEARS_GEAR_RUNS_IN_STEP; }

/* No worker may take part of one. */
static size_t block_of(const LoopFolds *folds) { return folds ? folds->block : 1; }

static size_t block_count(const Loop *loop) {
    return divide_up(loop->end - loop->first, block_of(loop->folds));
}

/* Where a chunk starts: on a whole block of the stub's lanes or a cache line, if chunks are long enough. */
static size_t boundary(const Loop *loop, size_t chunk, size_t chunk_count) {
    if (chunk == 0 || chunk == chunk_count) return chunk ? loop->end : loop->first;
    const size_t total = block_count(loop), size = total / chunk_count, block = block_of(loop->folds);
    const size_t at = loop->first + (size * chunk + total % chunk_count * chunk / chunk_count) * block;
    if (block > 1) return at;
    const size_t unit = size >= LANES && runs_in_step(loop) ? LANES
                        : size >= 8 * LINE_INDICES          ? LINE_INDICES
                                                            : 1;
    return at & -unit;
}

static void finish(Thread *thread, Call *call, LoopPart *part, LoopFolds *folds, Failure *failure) {
    if (folds) loop_folds_finish(folds, call);
    if (part)
        part->done(thread, part, failure);
    else
        run_conclude(thread, call, failure);
}

static void count_down(Thread *thread, Loop *loop, size_t count) {
    if (atomic_fetch_sub_explicit(&loop->remaining, count, memory_order_acq_rel) != count) return;
    Call *call = loop->call;
    LoopPart *part = loop->part;
    LoopFolds *folds = loop->folds;
    Failure *failure = loop->failure;
    atomic_store_explicit(&loop->ticket, 0, memory_order_relaxed);
    atomic_store_explicit(&loop->is_taken, false, memory_order_release);
    finish(thread, call, part, folds, failure);
}

/* The loop fails as the serial one would, at its first index that fails. */
static NEVER_INLINE void keep_if_earliest(Loop *loop, size_t first, Failure *failure) {
    spin_lock(&loop->failure_lock);
    if (first < loop->failed_at) {
        loop->failed_at = first;
        Failure *later = loop->failure;
        loop->failure = failure;
        failure = later;
    }
    spin_unlock(&loop->failure_lock);
    failure_release(failure);
}

/* Runs the chunks left in the worker's own share or, if `is_thorough`, in all. Returns how many. */
static size_t work(Thread *thread, Loop *loop, uint64_t ticket, bool is_thorough, size_t *indices) {
    Worker *worker = thread->worker;
    const size_t shares = shares_of(ticket), chunks = chunks_of(ticket);
    const size_t own = worker ? (size_t)worker->index % shares : 0;
    LoopFrame loop_frame;
    bool has_frame = false;
    size_t done = 0;
    for (size_t offset = 0; offset < (is_thorough ? shares : 1); offset++) {
        const size_t share = own + offset < shares ? own + offset : own + offset - shares;
        for (size_t chunk; take_chunk(&loop->shares[share], ticket, &chunk); done++) {
            if (!done && worker) {
                if (worker->is_searching) sleep_end_search(worker);
                atomic_store_explicit(&worker->running, loop->call->finish, memory_order_relaxed);
                run_flush_finished(thread);
                active_drain(thread);
            }
            const size_t first = boundary(loop, share * chunks + chunk, shares * chunks);
            const size_t end = boundary(loop, share * chunks + chunk + 1, shares * chunks);
            if (UNLIKELY(first > atomic_load_explicit(&loop->failed_at, memory_order_relaxed))) continue;
            if (!has_frame) loop_frame_begin(thread, &loop_frame, loop->call, loop->folds, false);
            OBSERVE(chunk_begin, (loop->call));
            loop_frame_run(thread, &loop_frame, first, end);
            OBSERVE(chunk_end, (loop->call, first, end));
            *indices += end - first;
            has_frame = !loop_frame.run.frame.failure;
            if (UNLIKELY(!has_frame)) keep_if_earliest(loop, first, loop_frame_end(thread, &loop_frame));
        }
    }
    if (is_thorough) atomic_compare_exchange_strong(&loop->ticket, &ticket, 0);
    Failure *failure = has_frame ? loop_frame_end(thread, &loop_frame) : NULL;
    if (UNLIKELY(failure)) keep_if_earliest(loop, loop->end, failure);
    return done;
}

bool loops_help(Thread *thread, uint64_t idle_ticks, Ancestor *ancestor) {
    Worker *worker = thread->worker;
    const int count = atomic_load_explicit(&slots_in_use.count, memory_order_acquire);
    for (Loop *loop = loops; loop < loops + count; loop++) {
        const uint64_t ticket = atomic_load_explicit(&loop->ticket, memory_order_acquire);
        if (!ticket) continue;
        const uint64_t identity = ticket * SLOTS + (uint64_t)(loop - loops);
        const bool is_new = identity != worker->last_loop;
        /* In a short loop, checking the others' shares would cost more than it could save. */
        const bool is_thorough = chunks_of(ticket) > 1 || (idle_ticks > LATE_TICKS && (!is_new || count > 1));
        if ((!is_new && !is_thorough) || (ancestor && !task_descends(loop->task, ancestor))) continue;
        worker->last_loop = identity;
        size_t indices = 0;
        const size_t done = work(thread, loop, ticket, is_thorough, &indices);
        if (!done) continue;
        count_down(thread, loop, done);
        return true;
    }
    return false;
}

bool loops_are_open(void) {
    for (int index = 0, count = slots_in_use.count; index < count; index++)
        if (loops[index].ticket) return true;
    return false;
}

static Loop *take_slot(void) {
    for (int index = 0; index < SLOTS; index++) {
        Loop *loop = &loops[index];
        if (atomic_load_explicit(&loop->is_taken, memory_order_relaxed) ||
            atomic_exchange(&loop->is_taken, true))
            continue;
        if (!loop->shares) loop->shares = memory_new(MOST_SHARES * sizeof(Share));
        for (int count = slots_in_use.count; count <= index;)
            if (atomic_compare_exchange_weak(&slots_in_use.count, &count, index + 1)) break;
        return loop;
    }
    return NULL;
}

static void learn_cost(Profile *profile, uint64_t ticks, size_t indices) {
    if (!indices) return;
    const float known = atomic_load_explicit(&profile->ticks_per_index, memory_order_relaxed);
    const float seen = (float)(ticks + 1) / (float)indices;
    /* One slow reading may be an interrupt, and one fast one an easy case, so the estimate moves by steps. */
    const float cost = known > 0 && seen > 2 * known && ticks < 100 * CHUNK_TICKS ? 2 * known
                       : seen < known / 2                                         ? known / 2
                                                                                  : seen;
    if (cost > 1.5F * known || cost < known / 1.5F)
        atomic_store_explicit(&profile->ticks_per_index, cost, memory_order_relaxed);
}

static size_t clamp(float value, size_t most) {
    return value < 1 ? 1 : value < (float)most ? (size_t)value : most;
}

static void lead(Thread *thread, Loop *loop, Profile *profile, float expected_ticks) {
    const size_t total = block_count(loop), workers = (size_t)worker_count();
    /* The fewest indices in a chunk; a share may have half as many. */
    const float fewest = runs_in_step(loop) ? (float)LANES : 1;
    const size_t shares = clamp((float)total / (fewest > 1 ? fewest / 2 : 1), smaller(workers, MOST_SHARES));
    const size_t most_chunks = clamp((float)total / (float)shares / fewest, MOST_CHUNKS);
    /* The last chunk to end leaves the others idle, so a long loop has more, though each is longer. */
    const float wanted = expected_ticks / (float)(shares * CHUNK_TICKS);
    const size_t chunks = clamp(wanted > USUAL_CHUNKS ? USUAL_CHUNKS + wanted / 16 : wanted, most_chunks);
    const uint64_t ticket = (++loop->number << COUNT_BITS | shares) << COUNT_BITS | chunks;
    atomic_store_explicit(&loop->remaining, shares * chunks + 1, memory_order_relaxed);
    loop->ticket = ticket;
    if (sleep_has_sleepers()) sleep_wake_some((int)clamp(expected_ticks / (float)CHUNK_TICKS, shares - 1));

    size_t indices = 0;
    const uint64_t start = clock_ticks();
    size_t mine = 1 + work(thread, loop, ticket, chunks > 1, &indices);
    const uint64_t end = clock_ticks();
    learn_cost(profile, end - start, indices);
    /* The leader's caches hold the call and its successors, so it waits briefly to end the task itself. */
    bool has_stolen = chunks > 1;
    for (uint64_t waited = 0; atomic_load_explicit(&loop->remaining, memory_order_relaxed) != mine;
         waited = clock_ticks() - end) {
        if (!has_stolen && (waited > LATE_TICKS || runtime.is_oversubscribed || sleep_has_sleepers())) {
            mine += work(thread, loop, ticket, true, &indices);
            has_stolen = true;
        } else if (has_stolen && (waited > LEADER_WAITS || runtime.is_oversubscribed)) {
            break;
        }
        spin_pause();
    }
    count_down(thread, loop, mine);
}

/* Runs indices from *first on this thread. If it may share them, it times a few pieces, and stops once they
 * prove more expensive than expected. */
static NEVER_INLINE Failure *run_alone(Thread *thread, Call *call, LoopFolds *folds, size_t *first,
                                       size_t end, bool may_share) {
    LoopFrame loop_frame;
    loop_frame_begin(thread, &loop_frame, call, folds, true);
    const size_t began = *first, count = end - began;
    OBSERVE(chunk_begin, (call));
    const uint64_t start = clock_ticks();
    uint64_t ticks = 0;
    for (size_t goal = may_share ? began + count / 64 + 1 : end; *first < end && ticks < 4 * WORTH_SHARING;
         goal += count / 4 + 1) {
        const size_t stop = goal < end - count / 8 ? smaller(round_up(goal, block_of(folds)), end) : end;
        loop_frame_run(thread, &loop_frame, *first, stop);
        *first = stop;
        ticks = clock_ticks() - start;
    }
    OBSERVE(chunk_end, (call, began, *first));
    learn_cost(loop_frame.run.profile, ticks, *first - began);
    return loop_frame_end(thread, &loop_frame);
}

/* Forward or backward, so that a seed can expose indices that depend on each other. */
static NEVER_INLINE Failure *run_serially(Thread *thread, Call *call, LoopFolds *folds, size_t total) {
    LoopFrame loop_frame;
    loop_frame_begin(thread, &loop_frame, call, folds, true);
    const bool records = loop_check_is_needed(call);
    if (records) {
        loop_check_begin(call);
        loop_frame.row_stub = call->gear->recording_row_stub;
    }
    const size_t piece = serial_reverses_loop() ? round_up(total / USUAL_CHUNKS + 1, block_of(folds)) : total;
    for (size_t end = total, first; end; end = first) {
        first = (end - 1) / piece * piece;
        loop_frame_run(thread, &loop_frame, first, end);
    }
    if (records) loop_check_end();
    return loop_frame_end(thread, &loop_frame);
}

static void run_indices(Thread *thread, Call *call, LoopPart *part, const size_t began, const size_t end) {
    Profile *profile = profile_of(call->gear);
    LoopFolds *folds = loop_folds_new(call, profile);
    const bool may_share = (thread->worker || thread->borrow_worker) && worker_count() > 1 &&
                           call_place(call) <= GEARS_CPU && end - began > block_of(folds) &&
                           !(folds && folds->is_serial);
    const float cost = atomic_load_explicit(&profile->ticks_per_index, memory_order_relaxed);
    const float expected_ticks = cost > 0 ? cost * (float)(end - began) : UNKNOWN_TICKS;
    size_t first = began;
    Failure *failure = NULL;
    if (!may_share || expected_ticks < (float)WORTH_SHARING)
        failure = run_alone(thread, call, folds, &first, end, may_share);
    Loop *loop = first < end && !failure ? take_slot() : NULL;
    if (loop) {
        if (thread->borrow_worker) thread->borrow_worker(thread);
        loop->call = call;
        atomic_store_explicit(&loop->task, call->finish, memory_order_release);
        loop->part = part;
        loop->folds = folds;
        loop->first = first;
        loop->end = end;
        loop->failure = NULL;
        atomic_store_explicit(&loop->failed_at, SIZE_MAX, memory_order_relaxed);
        lead(thread, loop, profile, first > began ? UNKNOWN_TICKS : expected_ticks);
        return;
    }
    if (first < end && !failure) failure = run_alone(thread, call, folds, &first, end, false);
    finish(thread, call, part, folds, failure);
}

void loop_announce(Call *call) { OBSERVE(loop_begin, (call)); }

void loop_run_part(Thread *thread, Call *call, LoopPart *part) {
    run_indices(thread, call, part, part->first, part->end);
}

void loop_run(Thread *thread, Call *call) {
    const size_t *extent = call_known_extra(call)->extent, total = extent[0] * extent[1] * extent[2];
    loop_announce(call);
    if (!serial_is_on()) {
        run_indices(thread, call, NULL, 0, total);
        return;
    }
    LoopFolds *folds = loop_folds_new(call, profile_of(call->gear));
    finish(thread, call, NULL, folds, run_serially(thread, call, folds, total));
}
