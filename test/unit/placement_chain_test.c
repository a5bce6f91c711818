/* The policy on a repeated chain of gears, from a cold start, on a simulated machine with a discrete GPU.
 * Times are in nanoseconds. */
#include "scheduler/model/policy.h"
#include "unit.h"

#define MS 1e6
#define LAUNCH 10e3
#define TIME_A_BYTE (1 / 54.0)
#define STAGED_TIME_A_BYTE (1 / 20.0)
#define PINNING_TIME_A_BYTE 0.46

enum {
    BYTES = 1 << 29,
    INDICES = BYTES / 4,
    TRANSFERS_BEFORE_PINNING = 8,
    ROUNDS_A_BATCH = 20,
    BATCHES = 15
};
enum { VALUES = 1, PLACES = 2, KEPT = 4, ARRAYS = 3 };
enum { MARK, SCAN, MOVE, PEEK, GEARS };

typedef struct Array {
    bool is_on[SIDES];
    unsigned transfers;
    PlacementState *writer;
} Array;

typedef struct Gear {
    unsigned reads, writes; /* sets of arrays */
    size_t threads;
    double host, kernel, build;
    bool is_host_gear, is_pinned_to_device, is_prepared, has_run;
    GearModel model;
} Gear;

typedef struct World {
    double opening;
    Gear gears[GEARS];
    Array arrays[ARRAYS];
    MachineModel machine;
    bool is_open;
    double now, prepared_at; /* the device does nothing else while it opens or builds */
} World;

static double transfer(World *world, Array *array, Side to) {
    const unsigned earlier = array->transfers++;
    double time = BYTES * (earlier < TRANSFERS_BEFORE_PINNING ? STAGED_TIME_A_BYTE : TIME_A_BYTE);
    if (earlier == TRANSFERS_BEFORE_PINNING) time += BYTES * PINNING_TIME_A_BYTE;
    time += larger(world->prepared_at - world->now, 0);
    array->is_on[to] = true;
    world->now += time;
    return time;
}

static DeviceReadiness readiness_of(const World *world, const Gear *gear) {
    if (gear->is_prepared && (gear->has_run || world->now >= world->prepared_at)) return DEVICE_READY;
    return world->now < world->prepared_at ? DEVICE_PREPARING
           : world->is_open                ? DEVICE_UNBUILT
                                           : DEVICE_CLOSED;
}

static Query query_of(const World *world, const Gear *gear) {
    Query query = {.size = INDICES,
                   .threads = gear->threads,
                   .workers = 16,
                   .weight = 1,
                   .bytes_written = gear->writes ? 0 : sizeof(float),
                   .device = {.readiness = readiness_of(world, gear), .fits = true},
                   .is_host_gear = gear->is_host_gear};
    for (unsigned at = 0; at < ARRAYS; at++) {
        const bool *is_on = world->arrays[at].is_on;
        const size_t read = gear->reads >> at & 1 ? BYTES : 0, written = gear->writes >> at & 1 ? BYTES : 0;
        query.bytes_read += read;
        query.bytes_written += written;
        query.bytes_written_away += is_on[SIDE_CPU] ? 0 : written;
        query.device.bytes_down += is_on[SIDE_CPU] ? 0 : read;
        query.device.bytes_up += is_on[SIDE_GPU] ? 0 : read;
    }
    return query;
}

static void prepare(World *world, Gear *gear) {
    gear->is_prepared = world->is_open;
    world->prepared_at = world->now + (!world->is_open      ? world->opening
                                       : gear->is_host_gear ? 0
                                                            : gear->build);
    world->is_open = true;
}

static void note_writes(World *world, const Gear *gear, Side side, PlacementState *writer) {
    for (unsigned at = 0; at < ARRAYS; at++) {
        Array *array = &world->arrays[at];
        if (!(gear->writes >> at & 1)) continue;
        array->is_on[side] = true;
        array->is_on[!side] = false;
        array->writer = writer;
    }
}

static void run_on_host(World *world, Gear *gear, bool charges) {
    for (unsigned at = 0; at < ARRAYS; at++) {
        Array *array = &world->arrays[at];
        if (!(gear->reads >> at & 1) || array->is_on[SIDE_CPU]) continue;
        const double time = transfer(world, array, SIDE_CPU);
        if (charges && array->writer) policy_note_fetch(&world->machine, array->writer, BYTES, time);
    }
    curve_add(&gear->model.costs[SIDE_CPU], INDICES, gear->host);
    world->now += gear->host;
    note_writes(world, gear, SIDE_CPU, NULL);
}

static void run_on_device(World *world, Gear *gear, const Query *query, bool is_timed) {
    const double start = world->now = larger(world->now, world->prepared_at);
    for (unsigned at = 0; at < ARRAYS; at++)
        if (gear->reads >> at & 1 && !world->arrays[at].is_on[SIDE_GPU])
            transfer(world, &world->arrays[at], SIDE_GPU);
    world->now += larger(gear->kernel, LAUNCH) + (gear->is_host_gear && !gear->has_run ? gear->build : 0);
    gear->has_run = true;
    if (is_timed)
        policy_note_kernel(&world->machine, &gear->model, INDICES, query->device.bytes_up,
                           world->now - start);
    note_writes(world, gear, SIDE_GPU,
                gear->is_pinned_to_device ? NULL : &gear->model.states[size_class_of(INDICES)]);
}

static void call(World *world, Gear *gear) {
    const Query query = query_of(world, gear);
    if (gear->threads == 1 && !query.device.bytes_down && query.device.bytes_up) return;
    const Placement placement = gear->is_pinned_to_device
                                    ? (Placement){.route = ROUTE_DEVICE}
                                    : policy_decide(&world->machine, &gear->model, &query);
    if (placement.prepares) prepare(world, gear);
    if (placement.route == ROUTE_DEVICE)
        run_on_device(world, gear, &query, placement.is_timed);
    else
        run_on_host(world, gear, !placement.awaits_build);
}

/* Compaction: two loops around a scan. After each batch a gear reads one element of the result. */
static World *world_new(double host_scale, double opening, double build) {
    World *world = test_calloc(1, sizeof *world);
    world->opening = opening;
    world->gears[MARK] = (Gear){VALUES, PLACES, INDICES, 8 * MS * host_scale, 0.3 * MS, .build = 1000 * MS};
    world->gears[SCAN] =
        (Gear){PLACES, PLACES, INDICES, 8 * MS * host_scale, 0.3 * MS, build, .is_host_gear = true};
    world->gears[MOVE] =
        (Gear){VALUES | PLACES, KEPT, INDICES, 30 * MS * host_scale, 0.4 * MS, .build = build};
    world->gears[PEEK] = (Gear){KEPT, 0, 1, 300e3, 3e3, .build = build};
    for (unsigned at = 0; at < ARRAYS; at++) world->arrays[at].is_on[SIDE_CPU] = true;
    return world;
}

/* Counting from 1; 0 if there is none. */
static unsigned last_slow_batch(World *world) {
    unsigned last = 0;
    for (unsigned batch = 1; batch <= BATCHES; batch++) {
        const double start = world->now;
        for (unsigned round = 0; round < ROUNDS_A_BATCH; round++)
            for (unsigned gear = MARK; gear <= MOVE; gear++) call(world, &world->gears[gear]);
        call(world, &world->gears[PEEK]);
        if (world->now - start > 1.1 * ROUNDS_A_BATCH * MS) last = batch;
    }
    test_free(world);
    return last;
}

static void the_whole_chain_moves_to_the_device_and_stays(void **state) {
    (void)state;
    for (unsigned host = 3; host <= 12; host++)
        for (unsigned opening = 200; opening <= 800; opening += 200)
            for (unsigned build = 10; build <= 1250; build *= 5) {
                const unsigned last = last_slow_batch(world_new(host / 4.0, opening * MS, build * MS));
                if (last > BATCHES / 2)
                    fail_msg("batch %u is slow: host %u, opening %u ms, builds %u ms", last, host, opening,
                             build);
            }
}

static void a_gear_follows_neighbours_that_are_pinned_to_the_device(void **state) {
    (void)state;
    for (unsigned free_gear = MARK; free_gear <= MOVE; free_gear++) {
        World *world = world_new(1, 0, 300 * MS);
        world->is_open = true;
        for (unsigned gear = MARK; gear < GEARS; gear++)
            world->gears[gear].is_pinned_to_device = gear != free_gear;
        assert_in_range(last_slow_batch(world), 1, 2);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_whole_chain_moves_to_the_device_and_stays),
        cmocka_unit_test(a_gear_follows_neighbours_that_are_pinned_to_the_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
