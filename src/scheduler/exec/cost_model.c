/* Invariants: `lock` guards the machine's model and every gear's. No other lock is taken under it. The
 * atomics are hints that are read without it, so a stale one costs only a needless or a late query. A gear's
 * costs last as long as the process, like the profile that points at them. */
#include "scheduler/exec/cost_model.h"

#include "base/memory.h"
#include "context/data/data.h"
#include "scheduler/state/profile.h"
#include "scheduler/state/runtime.h"

#include <pthread.h>

enum { STRIDE_ON_DEVICE = UINT8_MAX, LONG_CALLS_STRIDE = 5 };

struct GearCosts {
    GearModel model;
    APART atomic_uchar strides[SIZE_CLASSES]; /* 0 before the first query */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static MachineModel machine;
static unsigned under_way[SIDES]; /* decisions that count in the backlog */

/* Concurrent calls share the workers, so each is charged its share of the time. */
static struct {
    unsigned count; /* placed calls that have begun */
    double share;   /* the charge for a call that had run the whole time */
    uint64_t since;
} host;

static struct {
    APART atomic_uint count; /* of launches under way, placed or not */
    atomic_uint unplaced;    /* of those that have ended */
    /* The rest is under the lock. */
    uint64_t last_end; /* of a placed launch, or of a fetch of what one wrote */
    GearModel *gear;   /* of `run`; NULL if there is none */
    LaunchRun run;
    uint64_t run_start;
    unsigned unplaced_before_run;
    unsigned behind_build; /* how many of the next to end may have waited for a build */
} launches;

void cost_model_reset_lock(void) { pthread_mutex_init(&lock, NULL); }

static GearCosts *costs_of(const gears_gear *gear) {
    return atomic_load_explicit(&profile_of(gear)->costs, memory_order_acquire);
}

static unsigned stride_of(const GearCosts *costs, size_t size) {
    return costs ? atomic_load_explicit(&costs->strides[size_class_of(size)], memory_order_relaxed) : 0;
}

bool cost_model_skips(const gears_gear *gear, size_t size, uint64_t random) {
    const unsigned stride = stride_of(costs_of(gear), size);
    return stride != STRIDE_ON_DEVICE && (random & UINT32_MAX) * stride > UINT32_MAX;
}

bool cost_model_prefers_device(const gears_gear *gear, size_t size) {
    return stride_of(costs_of(gear), size) == STRIDE_ON_DEVICE;
}

/* ---- Deciding ---- */

static bool takes(const Decision *decision, Side side) {
    return decision->placement.route != (side == SIDE_CPU ? ROUTE_DEVICE : ROUTE_HOST);
}

static void leave_backlog(const Decision *decision, Side side) {
    machine.backlog[side] = --under_way[side] ? machine.backlog[side] - decision->placement.time : 0;
}

static void note_stride(GearCosts *costs, size_t size, const Placement *placement) {
    const bool is_on_device = costs->model.states[size_class_of(size)].side == SIDE_GPU;
    const unsigned stride =
        placement->route == ROUTE_DEVICE && is_on_device ? STRIDE_ON_DEVICE : placement->stride;
    if (stride != stride_of(costs, size))
        atomic_store_explicit(&costs->strides[size_class_of(size)], (unsigned char)stride,
                              memory_order_relaxed);
}

static GearCosts *ensure_costs(const gears_gear *gear) {
    GearCosts *costs = costs_of(gear), *fresh = costs ? NULL : memory_new(sizeof *fresh);
    if (costs || !atomic_compare_exchange_strong(&profile_of(gear)->costs, &costs, fresh)) memory_free(fresh);
    return costs ? costs : fresh;
}

/* This reads a cache line of every worker, so it is skipped where calls are short. */
static unsigned count_waiting_calls(void) {
    size_t count = runtime.inbox.count;
    for (int index = 0; index < worker_count(); index++) {
        const Deque *deque = &runtime.workers[index]->deque;
        const int64_t size = deque->bottom - deque->top;
        count += size > 0 ? (size_t)size : 0;
    }
    return (unsigned)count;
}

Decision cost_model_decide(const gears_gear *gear, Query *query) {
    GearCosts *costs = ensure_costs(gear);
    const unsigned stride = stride_of(costs, query->size);
    query->workers = (unsigned)worker_count();
    query->weight = stride && stride != STRIDE_ON_DEVICE && !query->device.bytes_down ? stride : 1;
    if (stride <= LONG_CALLS_STRIDE && query->device.readiness == DEVICE_READY)
        query->waiting = count_waiting_calls();
    query->is_device_idle = !atomic_load_explicit(&launches.count, memory_order_relaxed);
    Decision decision = {.gear = &costs->model, .size = query->size, .bytes_up = query->device.bytes_up};
    pthread_mutex_lock(&lock);
    decision.placement = policy_decide(&machine, &costs->model, query);
    for (Side side = SIDE_CPU; side < SIDES; side++) {
        if (!takes(&decision, side)) continue;
        under_way[side]++;
        machine.backlog[side] += decision.placement.time;
    }
    if (decision.placement.prepares) launches.behind_build = launches.count + 1;
    if (!query->is_settled) note_stride(costs, query->size, &decision.placement);
    pthread_mutex_unlock(&lock);
    return decision;
}

Placement cost_model_decide_again(const Decision *decision, const Query *rest, double time_left) {
    Query query = *rest;
    query.workers = (unsigned)worker_count();
    pthread_mutex_lock(&lock);
    const Placement placement = policy_hands_over(&machine, decision->gear, &query, time_left);
    pthread_mutex_unlock(&lock);
    return placement;
}

void cost_model_cancel(const Decision *decision) {
    if (!decision->gear) return;
    pthread_mutex_lock(&lock);
    for (Side side = SIDE_CPU; side < SIDES; side++)
        if (takes(decision, side)) leave_backlog(decision, side);
    if (decision->placement.is_probe) policy_note_kernel(&machine, decision->gear, decision->size, 0, 0);
    pthread_mutex_unlock(&lock);
}

/* ---- On the host ---- */

static double share_so_far(uint64_t now) {
    const unsigned workers = (unsigned)worker_count(), sharers = host.count < workers ? host.count : workers;
    if (now <= host.since) return host.share;
    host.share = sharers ? host.share + (double)(now - host.since) / sharers : 0;
    host.since = now;
    return host.share;
}

void cost_model_begin_on_host(Decision *decision) {
    decision->start = clock_nanoseconds();
    pthread_mutex_lock(&lock);
    decision->share_at_start = share_so_far(decision->start);
    host.count++;
    pthread_mutex_unlock(&lock);
}

void cost_model_end_on_host(const Decision *decision, double part) {
    const uint64_t now = clock_nanoseconds();
    pthread_mutex_lock(&lock);
    const double time = share_so_far(now) - decision->share_at_start;
    host.count--;
    leave_backlog(decision, SIDE_CPU);
    if (part > 0) curve_add(&decision->gear->costs[SIDE_CPU], decision->size, time / part);
    pthread_mutex_unlock(&lock);
}

void cost_model_note_split(const Decision *decision, const double times[SIDES]) {
    pthread_mutex_lock(&lock);
    policy_note_split(decision->gear, decision->size, decision->placement.share, times);
    pthread_mutex_unlock(&lock);
}

/* ---- On the device ---- */

static PlacementState *state_of(GearModel *gear, size_t size) {
    return gear ? &gear->states[size_class_of(size)] : NULL;
}

static void mark_written(Data *data, PlacementState *state) {
    DataExtra *extra = state ? data_extra(data) : data_find_extra(data);
    if (extra && atomic_load_explicit(&extra->placed_by, memory_order_relaxed) != state)
        atomic_store_explicit(&extra->placed_by, state, memory_order_release);
}

void cost_model_begin_launch(Decision *decision, const DeviceUse *uses, size_t use_count) {
    decision->found_idle = !atomic_fetch_add_explicit(&launches.count, 1, memory_order_relaxed);
    for (const DeviceUse *use = uses; use < uses + use_count; use++)
        if (use->range.data && mode_writes(use->mode) && !mode_reduces(use->mode))
            mark_written(use->range.data, state_of(decision->gear, decision->size));
    if (decision->gear && decision->found_idle) decision->start = clock_nanoseconds();
}

static unsigned unplaced_ends(void) { return atomic_load_explicit(&launches.unplaced, memory_order_relaxed); }

static void end_run(bool is_idle) {
    launches.run.time = (double)(launches.last_end - launches.run_start);
    launches.run.ended_idle = is_idle;
    if (launches.gear && launches.unplaced_before_run == unplaced_ends())
        policy_note_run(&machine, launches.gear, &launches.run);
    launches.gear = NULL;
}

static void add_to_run(const Decision *decision, uint64_t now, bool is_idle) {
    LaunchRun *run = &launches.run;
    const bool is_plain =
        decision->placement.route == ROUTE_DEVICE && !decision->placement.is_timed && !launches.behind_build;
    if (launches.behind_build) launches.behind_build--;
    if (!is_plain || decision->found_idle || !decision->bytes_up != !run->bytes_up ||
        state_of(launches.gear, run->size) != state_of(decision->gear, decision->size))
        end_run(false);
    launches.last_end = now;
    if (!is_plain) return;
    if (launches.gear) {
        run->count++;
    } else {
        /* On a busy device this launch's start is unknown, so the run begins at its end. */
        *run = (LaunchRun){decision->size, decision->bytes_up, decision->found_idle,
                           .began_idle = decision->found_idle};
        launches.gear = decision->gear;
        launches.run_start = decision->found_idle ? decision->start : now;
        launches.unplaced_before_run = unplaced_ends();
    }
    if (is_idle || run->count == LONG_RUN) end_run(is_idle);
}

void cost_model_end_launch(const Decision *decision, bool has_run, uint64_t kernel_time) {
    const bool is_idle = atomic_fetch_sub_explicit(&launches.count, 1, memory_order_relaxed) == 1;
    if (!decision->gear || !has_run) atomic_fetch_add_explicit(&launches.unplaced, 1, memory_order_relaxed);
    if (!decision->gear) return;
    pthread_mutex_lock(&lock);
    leave_backlog(decision, SIDE_GPU);
    if (decision->placement.is_timed)
        policy_note_kernel(&machine, decision->gear, decision->size, decision->bytes_up,
                           has_run ? (double)kernel_time + 1 : 0);
    if (has_run) add_to_run(decision, clock_nanoseconds(), is_idle);
    pthread_mutex_unlock(&lock);
}

void cost_model_waive_fetch(const DeviceUse *uses, size_t use_count) {
    for (const DeviceUse *use = uses; use < uses + use_count; use++)
        if (use->range.data && mode_reads(use->mode)) mark_written(use->range.data, NULL);
}

FetchCost cost_model_begin_fetch(const gears_gear *gear, const DeviceUse *uses, size_t use_count) {
    for (const DeviceUse *use = uses; use < uses + use_count; use++) {
        const DataExtra *extra =
            use->range.data && mode_reads(use->mode) ? data_find_extra(use->range.data) : NULL;
        PlacementState *state = extra ? atomic_load_explicit(&extra->placed_by, memory_order_acquire) : NULL;
        if (state)
            return (FetchCost){state, device_forecast(gear, uses, use_count).bytes_down, clock_nanoseconds()};
    }
    return (FetchCost){0};
}

/* Time spent queued behind a launch or another fetch is not charged to this one. During a run of the writer's
 * own launches, the fetch counts in that run's time. */
void cost_model_end_fetch(const FetchCost *fetch_cost) {
    if (!fetch_cost->state) return;
    pthread_mutex_lock(&lock);
    if (!atomic_load_explicit(&launches.count, memory_order_relaxed)) {
        const uint64_t start = launches.last_end > fetch_cost->start ? launches.last_end : fetch_cost->start;
        launches.last_end = clock_nanoseconds();
        policy_note_fetch(&machine, fetch_cost->state, fetch_cost->bytes,
                          (double)(launches.last_end - start));
    } else if (state_of(launches.gear, launches.run.size) != fetch_cost->state) {
        fetch_cost->state->charges += bus_down(&machine.bus, fetch_cost->bytes);
    }
    pthread_mutex_unlock(&lock);
}
