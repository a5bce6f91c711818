#include "scheduler/model/policy.h"

/* The assumed cost of each step of starting. A step is taken once the device would have saved as much. */
#define OPENING 500e6
#define BUILDING 30e6
#define BUILDING_HOST_GEAR 300e6
#define BUILDING_FOR_CPU 8e9 /* such a device builds for seconds, and seldom wins */

/* A gear that keeps downloading its data slows the gears around it too. */
#define CHAIN_WEIGHT 8

#define LAUNCH 6e3             /* the least time from one queued launch to the next */
#define TIMING 10e3            /* the most that timing a kernel adds to it */
#define HOST_TASK 1e3          /* from the end of one task on the host to the start of the next */
#define OPTIMISTIC_SPEED_UP 50 /* of a kernel that has never run */
#define THREADS_FOR_A_CORE 20
#define HOST_TIME_A_BYTE 0.02 /* of a gear that has never run there */

#define LEARNING 4e6
#define LEAST_TIME_A_BYTE 0.02 /* of a download, even one that hides behind a launch */
#define BETWEEN_QUERIES 200e3
#define WORTH_BALANCING 50e3
#define WORTH_SPLITTING 400e3
#define WORTH_HANDING_OVER 100e6

enum {
    LONGEST_STRIDE = 64,
    LAUNCHES_TO_LEARN = 6,
    TIMED_ONE_IN = 2048,
    SHORTEST_RUN = 4,
    ROUND_TRIPS_TO_JUDGE = 3,
    MOST_WAITING = 16,
    COSTS_BEFORE_A_RETRY = 200,
    SPLITS_TO_JUDGE = 3
};

typedef struct CallCosts {
    double host;       /* as measured or guessed */
    double least_host; /* a lower bound, while there are few samples */
    double down;       /* the download that it needs first */
    double best;       /* on the device behind other launches, with its data there */
    double optimistic; /* the same, or less while its kernel has been timed only beside an upload */
    double behind;     /* behind others, with the upload that it needs */
    double alone;      /* and on an idle device */
    double later_down; /* of what a launch would add to the bytes that only the device has */
    double round_trip; /* of all its data */
    bool is_resident;  /* some of its data is only on the device */
} CallCosts;

static double optimistic_kernel_time(const Query *query, double host) {
    const double threads = query->threads ? (double)query->threads : 1;
    const double cores = smaller(threads, query->workers);
    return host * larger(1.0 / OPTIMISTIC_SPEED_UP, cores * THREADS_FOR_A_CORE / threads);
}

static double kernel_time(const GearModel *gear, const Query *query, double host) {
    const double measured = curve_at(&gear->costs[SIDE_GPU], query->size, 0);
    if (measured > 0) return measured - smaller(measured / 2, TIMING);
    return larger(optimistic_kernel_time(query, host), curve_at(&gear->costs[SIDE_GPU], query->size, 2) / 4);
}

static void estimate_host(CallCosts *costs, const GearModel *gear, const Query *query) {
    const Curve *curve = &gear->costs[SIDE_CPU];
    const double measured = curve_at(curve, query->size, SIZE_CLASSES);
    const double guess = HOST_TIME_A_BYTE * (double)(query->bytes_read + query->bytes_written);
    costs->host = HOST_TASK + (measured > 0 ? measured : guess);
    costs->least_host = curve_samples(curve, query->size) < 2 ? costs->host / 4 : costs->host;
}

/* A gear that only reads what others leave on the device would wait for it on the host every time. */
static void estimate_recurring_download(CallCosts *costs, const Bus *bus, size_t bytes) {
    const double time = bus_latency(bus) + larger(costs->down, LEAST_TIME_A_BYTE * (double)bytes);
    costs->host += time;
    costs->least_host += time;
    costs->down = 0;
}

static void estimate_launch(CallCosts *costs, const Bus *bus, const GearModel *gear, const Query *query,
                            size_t bytes_up) {
    const PlacementState *state = &gear->states[size_class_of(query->size)];
    const double size = (double)query->size, latency = bus_latency(bus), up = bus_up(bus, bytes_up);
    const double kernel = kernel_time(gear, query, costs->least_host);
    const bool uploads = query->device.bytes_up;
    costs->best =
        estimate_or(&state->in_a_run[0], size, larger(kernel, query->device.is_cpu ? latency : LAUNCH));
    costs->alone = estimate_or(&state->alone[uploads], size, latency + up + costs->best);
    costs->behind = estimate_or(&state->in_a_run[uploads], size, smaller(up + costs->best, costs->alone));
    costs->best = smaller(costs->best, costs->behind);
    costs->optimistic = costs->best;
    if (state->launches && !state->has_clean_timing)
        costs->optimistic =
            smaller(costs->best, larger(optimistic_kernel_time(query, costs->least_host), LAUNCH));
}

static CallCosts estimate_call(const MachineModel *machine, const GearModel *gear, const Query *query) {
    const Bus *bus = &machine->bus;
    const DeviceForecast *device = &query->device;
    const size_t copied = device->shares_host_memory ? 0 : 1;
    CallCosts costs = {.down = bus_down(bus, copied * device->bytes_down),
                       .later_down =
                           bus_down(bus, copied * (query->bytes_written - query->bytes_written_away)),
                       .round_trip = bus_latency(bus) + bus_up(bus, copied * query->bytes_read) +
                                     bus_down(bus, copied * query->bytes_written),
                       .is_resident = device->bytes_down || query->bytes_written_away};
    estimate_host(&costs, gear, query);
    if (device->bytes_down && !query->bytes_written)
        estimate_recurring_download(&costs, bus, copied * device->bytes_down);
    estimate_launch(&costs, bus, gear, query, copied * device->bytes_up);
    return costs;
}

/* Writing on the host what is on the device is likely to mean sending it there again. */
static double time_on_host(const Query *query, const CallCosts *costs) {
    return costs->least_host + costs->down * (query->bytes_written_away ? 2 : 1);
}

/* ---- Starting the device ---- */

static bool is_worth_preparing(const Query *query, double missed_by_all, double missed_by_gear) {
    if (query->device.readiness == DEVICE_CLOSED) return missed_by_all >= OPENING;
    const double building = query->device.is_cpu  ? BUILDING_FOR_CPU
                            : query->is_host_gear ? BUILDING_HOST_GEAR
                                                  : BUILDING;
    return query->device.readiness == DEVICE_UNBUILT && missed_by_gear >= building;
}

/* For a call that runs on the host because the device or its kernel is not ready. */
static void note_missed(MachineModel *machine, GearModel *gear, const Query *query, const CallCosts *costs,
                        Placement *host) {
    const double saving = time_on_host(query, costs) - costs->best;
    if (saving <= 0) return;
    const size_t bytes_down = query->device.shares_host_memory ? 0 : query->device.bytes_down;
    host->awaits_build = bytes_down && 2 * saving > bus_down(&machine->bus, bytes_down);
    const bool breaks_chain = host->awaits_build && curve_samples(&gear->costs[SIDE_CPU], query->size);
    machine->missed += query->weight * saving;
    gear->missed += query->weight * saving;
    host->prepares =
        is_worth_preparing(query, machine->missed, gear->missed * (breaks_chain ? CHAIN_WEIGHT : 1));
}

/* ---- Changing sides ---- */

static double backoff(const PlacementState *state) {
    const unsigned failures = state->failures[state->side];
    return failures == 0 ? 1 : failures == 1 ? 16 : 64;
}

static void change_sides(PlacementState *state) {
    state->side = state->side == SIDE_CPU ? SIDE_GPU : SIDE_CPU;
    state->regret = state->gain = state->spent = state->charges = 0;
    state->round_trips = 0;
}

static bool leaves_host(PlacementState *state, const Query *query, const CallCosts *costs) {
    const double here = time_on_host(query, costs);
    const double there = (costs->is_resident ? costs->behind : costs->alone) + costs->later_down;
    state->regret = larger(0, state->regret + query->weight * (here - costs->optimistic));
    if (here <= there && state->regret <= backoff(state) * larger(there - costs->optimistic, 0)) return false;
    state->failures[SIDE_GPU] = costs->is_resident && state->launches ? state->failures[SIDE_GPU] + 1 : 0;
    change_sides(state);
    return true;
}

static double time_on_device(const Query *query, const CallCosts *costs) {
    return query->is_device_idle ? costs->alone : costs->behind;
}

static void note_stay(PlacementState *state, double time, const CallCosts *costs) {
    state->regret = larger(0, state->regret + time - costs->least_host);
    state->gain += costs->host - time;
    state->spent += time;
}

/* The first launches allocate, pin and are timed, so they decide only a clear loss. */
static bool is_learning(PlacementState *state, const Query *query, double time, const CallCosts *costs) {
    if (!state->has_clean_timing && !query->device.bytes_up && costs->optimistic < costs->host) return true;
    state->all_spent += time;
    if (time > 4 * costs->host || (state->launches >= LAUNCHES_TO_LEARN && state->all_spent >= LEARNING))
        return false;
    state->regret = 0;
    return true;
}

/* There is no use waiting for a move to pay if the data keeps coming back, and the host is clearly faster. */
static bool loses_every_time(PlacementState *state, const Query *query, double time, const CallCosts *costs) {
    state->round_trips = costs->is_resident || !query->device.bytes_up ? 0 : state->round_trips + 1;
    return state->round_trips >= ROUND_TRIPS_TO_JUDGE && state->alone[1].samples > 1 &&
           time > 1.4 * costs->host;
}

/* After a long stay it also leaves, since the host may be faster than it once seemed. */
static bool leaves_device(PlacementState *state, const Query *query, const CallCosts *costs) {
    const double time = time_on_device(query, costs), charged = time + state->charges;
    note_stay(state, charged, costs);
    state->charges = 0;
    const double move_cost = backoff(state) * costs->round_trip;
    const double retry_after =
        COSTS_BEFORE_A_RETRY * (1 + state->host_retries) * (move_cost + costs->host + costs->best);
    const bool retries = state->spent > retry_after;
    const bool stays =
        is_learning(state, query, charged, costs) || (state->regret <= 1.25 * move_cost && !retries);
    if (!loses_every_time(state, query, charged, costs) && stays) return false;
    state->host_retries += retries;
    const bool has_paid = state->gain - costs->host + time - costs->down > 0;
    state->failures[SIDE_CPU] = has_paid ? 0 : state->failures[SIDE_CPU] + 1;
    change_sides(state);
    return true;
}

static Side choose_side(PlacementState *state, const Query *query, const CallCosts *costs) {
    if (state->side == SIDE_GPU)
        leaves_device(state, query, costs);
    else if (leaves_host(state, query, costs))
        note_stay(state, time_on_device(query, costs), costs);
    return state->side;
}

/* ---- Using both sides ---- */

/* Whether the other side would finish this call well before its own could begin it. Transfers take the host's
 * cores and memory too, so there is nothing to gain where they are most of the device's time. */
static bool is_overloaded(const MachineModel *machine, Side side, unsigned waiting, const CallCosts *costs) {
    const double *backlog = machine->backlog, device = costs->behind + costs->later_down;
    if (costs->host < WORTH_BALANCING || device > 2 * costs->best) return false;
    if (side == SIDE_GPU) return backlog[SIDE_GPU] > backlog[SIDE_CPU] + costs->host;
    return backlog[SIDE_CPU] + waiting * costs->host >
           backlog[SIDE_GPU] + 2 * (costs->alone + costs->later_down);
}

/* Calls that are still waiting when the next query comes are taken to be as long as this one. */
static unsigned count_waiting(PlacementState *state, const Query *query) {
    const unsigned lasting = query->waiting < state->waiting ? query->waiting : state->waiting;
    state->waiting = query->waiting;
    return lasting < MOST_WAITING ? lasting : MOST_WAITING;
}

/* The device's share, or 0. The download of that share comes after both sides have ended. */
static double share_of_split(const MachineModel *machine, const PlacementState *state, const Query *query,
                             const CallCosts *costs) {
    if (!query->can_split || costs->least_host < WORTH_SPLITTING || machine->backlog[SIDE_CPU] > 0 ||
        !query->is_device_idle || state->alone[query->device.bytes_up > 0].samples < 2)
        return 0;
    const double device = costs->alone + costs->later_down, unsplit = smaller(costs->least_host, device);
    const double balanced = costs->least_host / (costs->least_host + costs->alone);
    if (balanced * device > 0.8 * unsplit) return 0;
    const double share = state->share > 0 ? state->share : balanced;
    const double measured = state->split.value * (double)query->size + share * costs->later_down;
    return state->split.samples < SPLITS_TO_JUDGE || measured < 0.92 * unsplit ? share : 0;
}

void policy_note_split(GearModel *gear, size_t size, double share, const double times[SIDES]) {
    PlacementState *state = &gear->states[size_class_of(size)];
    const double device_rate = share / larger(times[SIDE_GPU], 1),
                 host_rate = (1 - share) / larger(times[SIDE_CPU], 1);
    const double balanced = device_rate / (device_rate + host_rate);
    estimate_add(&state->split, larger(times[SIDE_CPU], times[SIDE_GPU]) / (double)size);
    state->share = (float)smaller(larger((share + balanced) / 2, 1.0 / 16), 15.0 / 16);
}

/* ---- Decisions ---- */

static bool can_use_device(const Query *query) {
    const DeviceForecast *device = &query->device;
    const bool may_be_closed = device->readiness == DEVICE_CLOSED || device->readiness == DEVICE_PREPARING;
    return may_be_closed || (device->readiness != DEVICE_NEVER && device->fits);
}

static Placement on_host(const GearModel *gear, const Query *query, const CallCosts *costs) {
    const Curve *curve = &gear->costs[SIDE_CPU];
    const bool is_known = curve_samples(curve, query->size) > 2;
    const bool may_be_long =
        costs->host > WORTH_HANDING_OVER || curve_at(curve, query->size, SIZE_CLASSES) <= 0;
    return (Placement){
        .route = ROUTE_HOST,
        .time = costs->host,
        .stride = is_known ? (unsigned)smaller(1 + BETWEEN_QUERIES / (costs->host + 1), LONGEST_STRIDE) : 1,
        .may_hand_over = may_be_long && can_use_device(query) && !query->device.is_cpu};
}

static Placement on_host_once(const CallCosts *costs) {
    return (Placement){.route = ROUTE_HOST, .time = costs->host, .stride = 1};
}

/* A host gear builds its kernels as it first runs, so the time of that launch is no guide to the next. */
static Placement on_device(PlacementState *state, const Query *query, const CallCosts *costs) {
    const unsigned cold_launches = query->is_host_gear ? 1 : 0;
    const bool is_cold = state->launches < cold_launches, is_clean = !is_cold && !query->device.bytes_up;
    const bool is_probe = state->launches <= cold_launches || (is_clean && !state->has_clean_timing);
    state->drops_next_timing |= is_cold;
    state->is_probing |= is_probe;
    state->has_clean_timing |= is_clean;
    const bool is_due = ++state->launches % TIMED_ONE_IN == 0;
    return (Placement){.route = ROUTE_DEVICE,
                       .time = costs->behind,
                       .stride = 1,
                       .is_timed = is_probe || is_due,
                       .is_probe = is_probe};
}

/* Gives false if the call should go to its usual side. */
static bool uses_both_sides(const MachineModel *machine, GearModel *gear, const Query *query,
                            const CallCosts *costs, Placement *placement) {
    PlacementState *state = &gear->states[size_class_of(query->size)];
    if (costs->is_resident || query->device.is_cpu) return false;
    if (is_overloaded(machine, state->side, count_waiting(state, query), costs)) {
        *placement = state->side == SIDE_GPU ? on_host_once(costs) : on_device(state, query, costs);
        return true;
    }
    const double share = share_of_split(machine, state, query, costs);
    *placement =
        (Placement){.route = ROUTE_BOTH, .time = (1 - share) * costs->host, .share = share, .stride = 1};
    return share > 0;
}

Placement policy_decide(MachineModel *machine, GearModel *gear, const Query *query) {
    PlacementState *state = &gear->states[size_class_of(query->size)];
    const CallCosts costs = estimate_call(machine, gear, query);
    Placement host = on_host(gear, query, &costs), both;
    if (query->is_settled || !can_use_device(query)) return host;
    if (query->device.readiness != DEVICE_READY) {
        note_missed(machine, gear, query, &costs, &host);
        return host;
    }
    if (state->is_probing && !costs.is_resident) return on_host_once(&costs);
    if (uses_both_sides(machine, gear, query, &costs, &both)) return both;
    if (choose_side(state, query, &costs) == SIDE_GPU) return on_device(state, query, &costs);
    host.may_hand_over &= curve_samples(&gear->costs[SIDE_CPU], query->size) < 2;
    return host;
}

/* Its time on the host comes from small parts, so only half of it is counted. */
Placement policy_hands_over(const MachineModel *machine, const GearModel *gear, const Query *query,
                            double time) {
    if (time < WORTH_HANDING_OVER || !can_use_device(query) || query->device.is_cpu)
        return (Placement){.route = ROUTE_HOST};
    const CallCosts costs = estimate_call(machine, gear, query);
    const double device = costs.round_trip + kernel_time(gear, query, time);
    const double saving = time / 2 - device;
    if (query->device.readiness == DEVICE_READY)
        return (Placement){.route = saving > 0 ? ROUTE_DEVICE : ROUTE_HOST};
    return (Placement){.route = ROUTE_HOST,
                       .prepares = is_worth_preparing(query, saving, saving),
                       .may_hand_over = saving > 0};
}

/* A kernel that runs as its data arrives also waits for it. */
void policy_note_kernel(const MachineModel *machine, GearModel *gear, size_t size, size_t bytes_up,
                        double time) {
    PlacementState *state = &gear->states[size_class_of(size)];
    state->is_probing = false;
    if (time > 0 && !state->drops_next_timing)
        curve_add(&gear->costs[SIDE_GPU], size, larger(time - bus_up(&machine->bus, bytes_up), time / 16));
    state->drops_next_timing = false;
}

/* A fetch that took far longer than usual waited for a build or pinned its memory, which will not recur. */
void policy_note_fetch(MachineModel *machine, PlacementState *writer, size_t bytes, double time) {
    Bus *bus = &machine->bus;
    curve_add(&bus->down, bytes, time);
    writer->charges += smaller(time, 2 * (bus_latency(bus) + bus_down(bus, bytes)));
}

/* Launches are found finished in batches, so a run that another gear follows may include that gear's time. */
void policy_note_run(MachineModel *machine, GearModel *gear, const LaunchRun *run) {
    PlacementState *state = &gear->states[size_class_of(run->size)];
    const double size = (double)run->size, kernel = curve_at(&gear->costs[SIDE_GPU], run->size, 0);
    const bool uploads = run->bytes_up;
    if (run->count == 1 && run->began_idle) {
        if (run->ended_idle) estimate_add(&state->alone[uploads], run->time / size);
        if (run->ended_idle || (uploads && run->time > 4 * kernel))
            bus_note_launch(&machine->bus, run->bytes_up, run->time - kernel);
    } else if (run->count >= (run->began_idle ? SHORTEST_RUN : LONG_RUN / 4)) {
        const double time =
            larger(run->time - (run->began_idle ? bus_latency(&machine->bus) : 0), run->time / 2);
        const double most = 3 * (larger(kernel, LAUNCH) + bus_up(&machine->bus, run->bytes_up));
        const bool is_sure = run->ended_idle || run->count >= LONG_RUN;
        estimate_add(&state->in_a_run[uploads],
                     (is_sure ? time / run->count : smaller(time / run->count, most)) / size);
    }
}
