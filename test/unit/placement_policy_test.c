/* The model against an imagined machine, whose true costs it has to find out. Times are in nanoseconds. */
#include "scheduler/model/policy.h"
#include "unit.h"

#define MS 1e6
#define LATENCY 25e3
#define LAUNCH 6e3

typedef struct World {
    /* The truth. */
    size_t size;         /* of an `inout` array of bytes, and its indices */
    double host, kernel; /* for one call */
    double time_a_byte;
    /* The state. */
    MachineModel machine;
    GearModel gear;
    DeviceForecast device;
    LaunchRun run;
    bool is_on_device, can_split, is_busy;
    unsigned routes[3], prepares, waiting;
    double time, prepared_at;
} World;

static World *world_new(size_t size, double host, double kernel) {
    World *world = test_calloc(1, sizeof *world);
    *world = (World){.size = size, .host = host, .kernel = kernel, .time_a_byte = 0.03};
    world->device = (DeviceForecast){.readiness = DEVICE_READY, .fits = true};
    return world;
}

static double transfer(const World *world, double bytes) { return 8e3 + world->time_a_byte * bytes; }

static Query question_of(const World *world) {
    const size_t size = world->size, away = world->is_on_device ? size : 0;
    Query query = {.size = size,
                   .threads = size,
                   .workers = 16,
                   .weight = 1,
                   .waiting = world->waiting,
                   .bytes_read = size,
                   .bytes_written = size,
                   .bytes_written_away = away,
                   .device = world->device,
                   .is_device_idle = !world->is_busy,
                   .can_split = world->can_split};
    query.device.bytes_up = size - away;
    query.device.bytes_down = away;
    return query;
}

static void end_run(World *world, bool is_idle) {
    world->run.ended_idle = is_idle;
    policy_note_run(&world->machine, &world->gear, &world->run);
    world->run = (LaunchRun){0};
}

static void use_on_host(World *world) {
    if (!world->is_on_device) return;
    end_run(world, true);
    const double time = transfer(world, (double)world->size);
    policy_note_fetch(&world->machine, &world->gear.states[size_class_of(world->size)], world->size, time);
    world->time += time;
    world->is_on_device = world->is_busy = false;
}

static void launch(World *world, bool is_timed) {
    const size_t bytes_up = world->is_on_device ? 0 : world->size;
    const double upload = bytes_up ? transfer(world, (double)bytes_up) : 0;
    const double time =
        upload + (world->is_busy ? 0 : LATENCY) + (world->kernel > LAUNCH ? world->kernel : LAUNCH);
    LaunchRun *run = &world->run;
    if (is_timed)
        policy_note_kernel(&world->machine, &world->gear, world->size, bytes_up, world->kernel + upload);
    if (is_timed || run->bytes_up != bytes_up) end_run(world, false);
    if (!is_timed)
        *run = (LaunchRun){
            world->size, bytes_up, run->count + 1, run->time + time, run->began_idle || !world->is_busy,
            false};
    if (run->count == LONG_RUN) end_run(world, false);
    world->time += time;
    world->is_on_device = world->is_busy = true;
}

static void split(World *world, double share) {
    const double moving = transfer(world, share * (double)world->size);
    const double times[] = {(1 - share) * world->host, LATENCY + moving + share * world->kernel};
    policy_note_split(&world->gear, world->size, share, times);
    world->time += (times[0] > times[1] ? times[0] : times[1]) + moving;
}

static void call(World *world) {
    const Query query = question_of(world);
    const Placement placement = policy_decide(&world->machine, &world->gear, &query);
    world->routes[placement.route]++;
    if (placement.prepares && !world->prepares++) world->prepared_at = world->time;
    if (placement.prepares)
        world->device.readiness = world->device.readiness == DEVICE_CLOSED ? DEVICE_UNBUILT : DEVICE_READY;
    if (placement.route == ROUTE_DEVICE) launch(world, placement.is_timed);
    if (placement.route == ROUTE_BOTH) split(world, placement.share);
    if (placement.route != ROUTE_HOST) return;
    use_on_host(world);
    curve_add(&world->gear.costs[SIDE_CPU], world->size, world->host);
    world->time += world->host;
}

/* The host uses the data after each `streak` of calls. Gives the mean time of a streak. */
static double run(World *world, unsigned streaks, unsigned streak) {
    const double start = world->time;
    for (unsigned i = 0; i < streaks; i++) {
        for (unsigned k = 0; k < streak; k++) call(world);
        use_on_host(world);
    }
    return (world->time - start) / streaks;
}

static double better_fixed_place(const World *world, unsigned streak) {
    const double host = streak * world->host;
    const double device = LATENCY + 2 * transfer(world, (double)world->size) +
                          streak * (world->kernel > LAUNCH ? world->kernel : LAUNCH);
    return host < device ? host : device;
}

static void check_converges(size_t size, double host_a_byte, double speed_up, unsigned streak,
                            double slowness) {
    World *world =
        world_new(size, 500 + host_a_byte * (double)size, 2e3 + host_a_byte * (double)size / speed_up);
    world->time_a_byte *= slowness;
    run(world, 1 + 1500 / streak, streak);
    const double ratio = run(world, 1 + 2500 / streak, streak) / better_fixed_place(world, streak);
    if (ratio > 1.15)
        fail_msg("%.2f times the better place: %zu bytes at %g ns, %gx, streaks of %u, link %g", ratio, size,
                 host_a_byte, speed_up, streak, slowness);
    test_free(world);
}

static void comes_near_the_better_fixed_place(void **state) {
    (void)state;
    const double speed_ups[] = {0.02, 0.5, 3, 60};
    for (unsigned power = 10; power <= 30; power += 5)
        for (unsigned cost = 1; cost <= 1000; cost *= 10)
            for (int i = 0; i < 4; i++)
                for (unsigned streak = 1; streak <= 256; streak *= 4)
                    for (int slowness = 1; slowness <= 6; slowness += 5)
                        check_converges((size_t)1 << power, 0.004 * cost, speed_ups[i], streak, slowness);
}

static void follows_a_change_of_phase(void **state) {
    (void)state;
    World *world = world_new(1 << 26, 1 * MS, 0.03 * MS);
    for (int phase = 0; phase < 4; phase++) {
        const unsigned streak = phase % 2 ? 100 : 1;
        run(world, 1000 / streak, streak);
        assert_true(run(world, 1000 / streak, streak) < 1.15 * better_fixed_place(world, streak));
    }
    test_free(world);
}

static void only_a_long_program_starts_the_device(void **state) {
    (void)state;
    World *world = world_new(1 << 24, 5 * MS, 0.1 * MS);
    world->device.readiness = DEVICE_CLOSED;
    run(world, 1, 1000);
    assert_int_equal(world->prepares, 2);
    assert_in_range(world->prepared_at, 450 * MS, 600 * MS);
    assert_true(world->routes[ROUTE_DEVICE] > 850);
    test_free(world);
}

static void tiny_calls_never_start_it_and_are_seldom_asked_about(void **state) {
    (void)state;
    World *world = world_new(1 << 14, 2e3, 2e3);
    world->device.readiness = DEVICE_CLOSED;
    run(world, 1, 300000);
    assert_int_equal(world->prepares, 0);
    const Query query = question_of(world);
    assert_int_equal(policy_decide(&world->machine, &world->gear, &query).stride, 64);
    test_free(world);
}

static void a_device_on_the_same_cores_waits_for_seconds(void **state) {
    (void)state;
    World *world = world_new(1 << 24, 5 * MS, 4 * MS);
    world->device = (DeviceForecast){.readiness = DEVICE_UNBUILT, .fits = true, .is_cpu = true};
    run(world, 1, 3000);
    assert_true(world->prepared_at > 5000 * MS);
    test_free(world);
}

static void a_device_that_cannot_is_left_alone(void **state) {
    (void)state;
    const DeviceForecast devices[] = {{.readiness = DEVICE_NEVER, .fits = true},
                                      {.readiness = DEVICE_PREPARING, .fits = true},
                                      {.readiness = DEVICE_READY, .fits = false}};
    for (int i = 0; i < 3; i++) {
        World *world = world_new(1 << 24, 500 * MS, 1 * MS);
        world->device = devices[i];
        run(world, 1, 100);
        assert_int_equal(world->routes[ROUTE_HOST], 100);
        assert_int_equal(world->prepares, 0);
        test_free(world);
    }
}

static void few_indices_are_not_tried_there(void **state) {
    (void)state;
    World *world = world_new(16, 100 * MS, 10000 * MS);
    run(world, 1, 100);
    assert_int_equal(world->routes[ROUTE_HOST], 100);
    test_free(world);
}

static void a_hopeless_trial_of_round_trips_is_short(void **state) {
    (void)state;
    World *world = world_new(1 << 30, 36 * MS, 1 * MS);
    run(world, 16, 1);
    assert_in_range(world->routes[ROUTE_DEVICE], 1, 3);
    test_free(world);
}

static void a_gear_that_only_reads_stays_with_the_data(void **state) {
    (void)state;
    World *world = world_new(1 << 19, 33e3, 60e3);
    world->is_on_device = world->is_busy = true;
    Query query = question_of(world);
    query.bytes_written = query.bytes_written_away = 0;
    for (int i = 0; i < 3; i++) {
        curve_add(&world->gear.costs[SIDE_CPU], world->size, world->host);
        curve_add(&world->machine.bus.down, world->size, 200);
    }
    for (int i = 0; i < 200; i++) {
        const Placement placement = policy_decide(&world->machine, &world->gear, &query);
        assert_int_equal(placement.route, ROUTE_DEVICE);
        if (placement.is_timed)
            policy_note_kernel(&world->machine, &world->gear, world->size, 0, world->kernel);
    }
    test_free(world);
}

static void even_sides_share_a_loop(void **state) {
    (void)state;
    World *world = world_new(1 << 24, 20 * MS, 10 * MS);
    world->can_split = true;
    run(world, 20, 1);
    assert_true(run(world, 100, 1) < 0.75 * better_fixed_place(world, 1));
    test_free(world);
}

static void a_split_that_disappoints_is_dropped(void **state) {
    (void)state;
    World *world = world_new(1 << 24, 20 * MS, 10 * MS);
    world->can_split = true;
    run(world, 20, 1);
    for (int i = 0; i < 12; i++)
        policy_note_split(&world->gear, world->size, 0.5, (double[]){15 * MS, 15 * MS});
    const unsigned splits = world->routes[ROUTE_BOTH];
    run(world, 20, 1);
    assert_true(splits > 0);
    assert_int_equal(world->routes[ROUTE_BOTH], splits);
    test_free(world);
}

static Route route_with_backlog(World *world, double on_host, double on_device) {
    const Query query = question_of(world);
    world->machine.backlog[SIDE_CPU] = on_host;
    world->machine.backlog[SIDE_GPU] = on_device;
    return policy_decide(&world->machine, &world->gear, &query).route;
}

static void independent_calls_go_where_there_is_room(void **state) {
    (void)state;
    World *world = world_new(1 << 20, 2 * MS, 1 * MS);
    run(world, 20, 1);
    assert_int_equal(route_with_backlog(world, 0, 1 * MS), ROUTE_DEVICE);
    assert_int_equal(route_with_backlog(world, 0, 3 * MS), ROUTE_HOST);
    world->is_on_device = true;
    assert_int_equal(route_with_backlog(world, 0, 30 * MS), ROUTE_DEVICE);
    test_free(world);

    world = world_new(1 << 20, 1 * MS, 2 * MS);
    run(world, 20, 1);
    assert_int_equal(route_with_backlog(world, 1 * MS, 0), ROUTE_HOST);
    assert_int_equal(route_with_backlog(world, 5 * MS, 0), ROUTE_DEVICE);
    world->waiting = 10;
    assert_int_equal(route_with_backlog(world, 0, 0), ROUTE_HOST);
    assert_int_equal(route_with_backlog(world, 0, 0), ROUTE_DEVICE);
    assert_int_equal(route_with_backlog(world, 0, 9 * MS), ROUTE_HOST);
    test_free(world);
}

static void one_long_loop_prepares_the_device_and_hands_over(void **state) {
    (void)state;
    World *world = world_new(1 << 24, 0, 0);
    Query query = question_of(world);
    query.device.readiness = DEVICE_CLOSED;
    assert_true(policy_decide(&world->machine, &world->gear, &query).may_hand_over);
    Placement placement = policy_hands_over(&world->machine, &world->gear, &query, 200 * MS);
    assert_false(placement.prepares);
    placement = policy_hands_over(&world->machine, &world->gear, &query, 3000 * MS);
    assert_true(placement.prepares && placement.may_hand_over && placement.route == ROUTE_HOST);
    query.device = (DeviceForecast){.readiness = DEVICE_PREPARING};
    assert_true(policy_hands_over(&world->machine, &world->gear, &query, 2800 * MS).may_hand_over);
    query.device = world->device;
    assert_int_equal(policy_hands_over(&world->machine, &world->gear, &query, 2500 * MS).route, ROUTE_DEVICE);
    assert_int_equal(policy_hands_over(&world->machine, &world->gear, &query, 10 * MS).route, ROUTE_HOST);
    test_free(world);
}

static void one_slow_sample_moves_no_estimate(void **state) {
    (void)state;
    Estimate estimate = {0};
    const double samples[] = {900, 10, 10, 5000, 10};
    for (int i = 0; i < 5; i++) estimate_add(&estimate, samples[i]);
    assert_float_equal(estimate.value, 10, 0.01);
    for (int i = 0; i < 20; i++) estimate_add(&estimate, 40);
    assert_float_equal(estimate.value, 40, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(comes_near_the_better_fixed_place),
        cmocka_unit_test(follows_a_change_of_phase),
        cmocka_unit_test(only_a_long_program_starts_the_device),
        cmocka_unit_test(tiny_calls_never_start_it_and_are_seldom_asked_about),
        cmocka_unit_test(a_device_on_the_same_cores_waits_for_seconds),
        cmocka_unit_test(a_device_that_cannot_is_left_alone),
        cmocka_unit_test(few_indices_are_not_tried_there),
        cmocka_unit_test(a_hopeless_trial_of_round_trips_is_short),
        cmocka_unit_test(a_gear_that_only_reads_stays_with_the_data),
        cmocka_unit_test(even_sides_share_a_loop),
        cmocka_unit_test(a_split_that_disappoints_is_dropped),
        cmocka_unit_test(independent_calls_go_where_there_is_room),
        cmocka_unit_test(one_long_loop_prepares_the_device_and_hands_over),
        cmocka_unit_test(one_slow_sample_moves_no_estimate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
