/* Random programs that touch what they hand on, as generated code does, against the same run as plain calls.
 */
#include "api_fixture.h"

#include <sched.h>

enum { ARRAYS = 5, LONGEST = 3000, SEEDS = 40, STEPS = 60, DEEPEST = 3 };

static const gears_site site = {"model.gear", 1};
static bool is_serial, uses_device;

typedef struct Array {
    unsigned *values;
    size_t count;
    bool is_read_only;
} Array;

/* A running gear or thread, and the windows that it keeps until its next start. */
typedef struct Actor {
    uint64_t seed;
    int depth;
    Array arrays[ARRAYS];
    size_t array_count;
    gears_window windows[2];
} Actor;

typedef struct Job {
    uint64_t seed;
    int depth;
    gears_mode modes[2];
} Job;

/* All that the gears have read. Its terms commute. */
static atomic_uint seen;

static size_t below(Actor *actor, size_t limit) { return random_below(&actor->seed, limit); }

static void see(Actor *actor, unsigned value) {
    seen += (value + 1) * (unsigned)(2 * below(actor, 1 << 30) + 1);
}

/* ---- Touches ---- */

static void touch(Actor *actor, const unsigned *element, bool is_write) {
    gears_window *window = &actor->windows[is_write];
    if (!is_serial && gears_has_handed_on() && (size_t)element - window->first >= window->bytes)
        *window = gears_touch(element, sizeof *element, is_write, &site);
}

static Array pick_section(Actor *actor) {
    const Array whole = actor->arrays[below(actor, actor->array_count)];
    if (!below(actor, 4)) return whole;
    const size_t first = below(actor, whole.count), rest = whole.count - first;
    return (Array){whole.values + first, 1 + below(actor, below(actor, 2) || rest < 3 ? rest : 3),
                   whole.is_read_only};
}

/* In one of the ways that a loop or a call can be covered. */
static void use_section(Actor *actor) {
    const Array part = pick_section(actor);
    const bool is_write = below(actor, 2) && !part.is_read_only, is_backward = below(actor, 2);
    const size_t way = below(actor, 5), bytes = way % 2 ? SIZE_MAX : part.count * sizeof(unsigned);
    bool is_covered = is_serial || !gears_has_handed_on() || way < 2;
    if (!is_serial && way < 2) gears_touch(part.values, bytes, is_write, &site);
    if (!is_covered && way < 4) is_covered = gears_is_settled(part.values, bytes, is_write);
    unsigned sum = 0;
    for (size_t step = 0; step < part.count; step++) {
        unsigned *element = &part.values[is_backward ? part.count - 1 - step : step];
        if (!is_covered) touch(actor, element, is_write);
        sum = sum * 31 + *element;
        if (is_write) *element = *element * 3 + 1;
    }
    see(actor, sum);
}

/* ---- Tasks ---- */

static void act(Actor *actor, int steps);

static void work(const gears_view *data, const void *parameters) {
    const Job *job = parameters;
    Actor actor = {.seed = job->seed, .depth = job->depth};
    if (!below(&actor, 8) && !is_serial) sched_yield();
    for (size_t index = 0; index < 2; index++) {
        const Array array = {data[index].address, data[index].bytes / sizeof(unsigned),
                             job->modes[index] == GEARS_IN};
        for (size_t at = 0; job->modes[index] == GEARS_OUT && at < array.count; at++)
            array.values[at] = (unsigned)(job->seed + at);
        actor.arrays[actor.array_count++] = array;
    }
    act(&actor, 4);
}

static void add_indices(const gears_view *data, const void *parameters) {
    (void)parameters;
    for (unsigned at = 0; at < data->bytes / sizeof at; at++) ((unsigned *)data->address)[at] += at + 1;
}

static const char add_on_device[] = "void add(const ulong *index, global uint *values, ulong count) {\n"
                                    "    for (uint at = 0; at < count; at++) values[at] += at + 1;\n"
                                    "}";

/* Overlapping parameters may start at one address, so each is named by an array that has the whole section.
 */
static void add_section(gears_plan *plan, const Actor *actor, gears_mode mode, Array part) {
    for (const Array *whole = actor->arrays;; whole++)
        if (part.values >= whole->values && part.values + part.count <= whole->values + whole->count &&
            whole->is_read_only == part.is_read_only) {
            gears_plan_section(plan, mode, whole->values, (size_t)(part.values - whole->values), part.count);
            return;
        }
}

static void start(Actor *actor, gears_plan *plan) {
    if (gears_plan_start(plan, NULL)) seen = 0;
    memset(actor->windows, 0, sizeof actor->windows);
}

static void start_work(Actor *actor) {
    static const gears_mode modes[] = {GEARS_IN, GEARS_INOUT, GEARS_INOUT, GEARS_OUT};
    const Array parts[] = {pick_section(actor), pick_section(actor)};
    /* A pointer stands for one section. */
    if (parts[0].values == parts[1].values) return;
    Job job = {.seed = below(actor, 1 << 30), .depth = actor->depth + 1};
    gears_view views[2];
    gears_plan *plan = is_serial ? NULL : gears_plan_new("work", work);
    for (size_t index = 0; index < 2; index++) {
        const gears_mode mode = modes[below(actor, 4)];
        job.modes[index] = parts[index].is_read_only ? GEARS_IN : mode;
        views[index] = (gears_view){parts[index].values, parts[index].count * sizeof(unsigned)};
        if (plan) add_section(plan, actor, job.modes[index], parts[index]);
    }
    if (plan) {
        gears_plan_parameters(plan, &job, sizeof job);
        start(actor, plan);
    } else {
        work(views, &job);
    }
}

static void start_adding(Actor *actor) {
    static const gears_mode modes[] = {GEARS_INOUT, GEARS_COMMUTE, GEARS_REDUCE_ADD};
    const Array part = pick_section(actor);
    const gears_mode mode = modes[below(actor, 3)];
    if (part.is_read_only) return;
    if (is_serial) {
        add_indices(&(gears_view){part.values, part.count * sizeof(unsigned)}, NULL);
        return;
    }
    gears_plan *plan = gears_plan_new("add", add_indices);
    add_section(plan, actor, mode, part);
    if (uses_device && mode != GEARS_REDUCE_ADD) {
        gears_plan_opencl(plan, add_on_device, "add");
        gears_plan_on(plan, GEARS_GPU);
    }
    start(actor, plan);
}

static void act(Actor *actor, int steps) {
    for (int step = 0; step < steps; step++) {
        const size_t choice = below(actor, 40);
        if (choice < 12 && actor->depth < DEEPEST)
            start_work(actor);
        else if (choice < 20)
            start_adding(actor);
        else if (choice < 39)
            use_section(actor);
        else if (!is_serial && gears_wait())
            seen = 0;
    }
}

/* ---- Programs ---- */

/* Data gears in a small cell, a larger one and the heap, and two wraps that adjoin. */
static void run_program(const gears_view *data, const void *seed) {
    (void)data;
    static const size_t counts[ARRAYS] = {6, 200, LONGEST, 40, 40};
    static unsigned memory[ARRAYS * LONGEST];
    memset(memory, 0, sizeof memory);
    Actor actor = {.seed = *(const uint64_t *)seed, .array_count = ARRAYS};
    unsigned *next = memory;
    for (size_t index = 0; index < ARRAYS; next += counts[index++]) {
        unsigned *values = next;
        if (!is_serial)
            values = index < 3 ? gears_new(unsigned, counts[index]) : gears_wrap(next, counts[index]);
        actor.arrays[index] = (Array){values, counts[index], false};
    }
    act(&actor, STEPS);
    for (const Array *array = actor.arrays; array < actor.arrays + ARRAYS; array++) {
        /* A wrap's memory is still the program's once it is released. */
        const bool is_wrap = array - actor.arrays >= 3;
        if (is_wrap && !is_serial) gears_release(array->values);
        for (size_t at = 0; at < array->count; at++) {
            touch(&actor, &array->values[at], false);
            see(&actor, array->values[at]);
        }
        if (!is_wrap && !is_serial) gears_release(array->values);
    }
}

static unsigned seen_in(uint64_t seed, bool runs_serially) {
    is_serial = runs_serially;
    seen = 1;
    if (is_serial || seed % 2) {
        run_program(NULL, &seed);
    } else {
        gears_plan *plan = gears_plan_new("program", run_program);
        gears_plan_parameters(plan, &seed, sizeof seed);
        assert_ok(gears_plan_start(plan, NULL));
    }
    assert_ok(gears_wait());
    return seen;
}

static void run_seeds(uint64_t count) {
    static uint64_t seed;
    const char *factor = getenv("GEARS_TEST_ROUNDS");
    for (count *= factor ? strtoul(factor, NULL, 10) : 1; count; count--)
        if (seed++, seen_in(seed, false) != seen_in(seed, true))
            fail_msg("seed %llu", (unsigned long long)seed);
}

static void gives_the_serial_result(void **state) {
    (void)state;
    uses_device = false;
    run_seeds(SEEDS);
}

static void gives_it_with_a_device(void **state) {
    (void)state;
    setenv("GEARS_DEVICE_COPY", "1", 1);
    need_device();
    uses_device = true;
    run_seeds(SEEDS / 4);
}

static void gives_it_under_a_seed(void **state) {
    setenv("GEARS_SEED", "7", 1);
    gives_the_serial_result(state);
    unsetenv("GEARS_SEED");
}

/* The checker would end the process at a finding. It stays on, so this comes last. */
static void raises_no_alarm_when_checked(void **state) {
    (void)state;
    setenv("GEARS_CHECK", "1", 1);
    uses_device = false;
    run_seeds(SEEDS / 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        api_test(gives_the_serial_result),
        api_test_with(gives_it_with_a_device, "2"),
        api_test_with(gives_it_under_a_seed, "2"),
        api_test_with(raises_no_alarm_when_checked, "2"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
