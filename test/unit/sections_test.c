/* A scope's claims on sections, against a model that compares every pair of them. */
#include "context/deps/scope.h"

#include "unit.h"

#include <string.h>

static Local local;
static Scope scope;

typedef struct Claimed {
    size_t first, end;
    gears_mode mode;
    Event *wait_for, *done;
} Claimed;

static Claimed claim(size_t first, size_t end, size_t whole, gears_mode mode) {
    const Grant grant =
        scope_claim(&local, &scope, &(Range){NULL, first, end - first}, NO_PITCH, end - first == whole, mode);
    return (Claimed){first, end, mode, grant.is_watched ? grant.wait_for : event_watch(grant.wait_for),
                     grant.done};
}

static bool may_run(const Claimed *claimed) {
    return !claimed->wait_for || event_has_fired(claimed->wait_for);
}

static void release(const Claimed *claimed) {
    assert_true(may_run(claimed));
    event_unwatch(&local, claimed->wait_for);
    event_signal(&local, claimed->done);
}

static size_t cells_in_use(void) {
    pool_flush(&local.pools);
    return pool_cells_out();
}

static int ends_quiet_and_empty(void **state) {
    (void)state;
    assert_true(scope_is_quiet(&local, &scope, true));
    assert_true(scope_is_empty(&scope));
    assert_int_equal(cells_in_use(), 0);
    return 0;
}

/* ---- Random claims ---- */

enum { MOST_OUTSTANDING = 60, STEPS = 600, SEEDS = 100 };

/* The claims not yet released, oldest first. */
typedef struct Model {
    Claimed claims[MOST_OUTSTANDING];
    size_t count, bytes;
    uint64_t seed;
    bool is_exact;
} Model;

static bool overlap(const Claimed *a, const Claimed *b) { return a->first < b->end && b->first < a->end; }

/* Commuting claims may be granted together only if they share the event by which they take turns. */
static bool conflict(const Claimed *a, const Claimed *b) {
    if (!overlap(a, b)) return false;
    return a->mode != b->mode || !mode_is_shared(a->mode) || (a->mode == GEARS_COMMUTE && a->done != b->done);
}

static void check_grants(const Model *model) {
    for (const Claimed *later = model->claims; later < model->claims + model->count; later++) {
        bool must_wait = false, meets_any = false;
        for (const Claimed *earlier = model->claims; earlier < later; earlier++) {
            must_wait |= conflict(earlier, later);
            meets_any |= overlap(earlier, later);
        }
        if (model->is_exact || must_wait || !meets_any) assert_int_equal(may_run(later), !must_wait);
    }
}

static void claim_at_random(Model *model, const gears_mode *modes, size_t mode_count) {
    const size_t shape = random_below(&model->seed, 16), longest = shape > 3 ? 3 : model->bytes;
    const size_t bytes = shape ? 1 + random_below(&model->seed, longest) : model->bytes;
    const size_t first = random_below(&model->seed, model->bytes - bytes + 1);
    const gears_mode mode = modes[random_below(&model->seed, mode_count)];
    model->claims[model->count++] = claim(first, first + bytes, model->bytes, mode);
}

static void release_at_random(Model *model) {
    size_t pick = random_below(&model->seed, model->count);
    while (pick && !may_run(&model->claims[pick])) pick--;
    release(&model->claims[pick]);
    model->count--;
    memmove(&model->claims[pick], &model->claims[pick + 1], (model->count - pick) * sizeof(Claimed));
}

/* What is ordered after the whole scope must wait for its very last claim. */
static void drain(Model *model) {
    Event *after_all = event_new(&local);
    scope_order_before(&local, &scope, after_all);
    event_signal(&local, after_all);
    while (model->count) {
        assert_false(event_has_fired(after_all));
        release_at_random(model);
        check_grants(model);
    }
    assert_true(event_has_fired(after_all));
    event_unwatch(&local, after_all);
}

static void run_model(const gears_mode *modes, size_t mode_count, bool is_exact) {
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        Model model = {.bytes = (size_t)4 << seed % 8, .seed = seed, .is_exact = is_exact};
        for (size_t step = 0; step < STEPS; step++) {
            const bool claims = random_below(&model.seed, 10) < (step / 150 % 2 ? 4 : 7);
            if (!model.count || (claims && model.count < MOST_OUTSTANDING))
                claim_at_random(&model, modes, mode_count);
            else
                release_at_random(&model);
            if (!random_below(&model.seed, 50))
                assert_int_equal(scope_is_quiet(&local, &scope, true), !model.count);
            check_grants(&model);
        }
        drain(&model);
        ends_quiet_and_empty(NULL);
    }
}

static void a_claim_waits_for_exactly_its_conflicts(void **state) {
    (void)state;
    static const gears_mode modes[] = {GEARS_IN, GEARS_IN, GEARS_IN, GEARS_OUT, GEARS_INOUT};
    run_model(modes, sizeof modes / sizeof *modes, true);
}

/* Those that overlap only in part may also be put in order, which their modes allow. */
static void reducers_and_commuters_wait_for_their_conflicts(void **state) {
    (void)state;
    static const gears_mode modes[] = {GEARS_IN,         GEARS_INOUT,      GEARS_COMMUTE,   GEARS_COMMUTE,
                                       GEARS_REDUCE_ADD, GEARS_REDUCE_ADD, GEARS_REDUCE_MAX};
    run_model(modes, sizeof modes / sizeof *modes, false);
}

static void check_touch(Model *model) {
    const size_t at = random_below(&model->seed, model->bytes);
    const Claimed touch = {at, at + 1, random_below(&model->seed, 2) ? GEARS_IN : GEARS_OUT, NULL, NULL};
    bool must_wait = false;
    for (size_t index = 0; index < model->count; index++)
        must_wait |= conflict(&model->claims[index], &touch);
    const Interval found =
        scope_unclaimed_around(&local, &scope, (Interval){at, at + 1}, touch.mode == GEARS_OUT, true);
    assert_int_equal(found.end <= at, must_wait);
}

/* Repeated claims skip the search, but must not skip what a wide claim, a sweep or a touch has left. */
static void repeated_claims_wait_for_their_conflicts(void **state) {
    (void)state;
    static const gears_mode modes[] = {GEARS_IN, GEARS_IN, GEARS_OUT};
    for (uint64_t seed = 1; seed <= 20; seed++) {
        Model model = {.bytes = (size_t)8 << seed % 5, .seed = seed, .is_exact = true};
        for (size_t step = 0; step < 3000; step++) {
            const size_t choice = random_below(&model.seed, 100), at = random_below(&model.seed, model.bytes);
            if (model.count == MOST_OUTSTANDING || (model.count > 4 && choice >= 55))
                release_at_random(&model);
            else if (choice < 3)
                claim_at_random(&model, modes, 3);
            else if (choice < 6)
                check_touch(&model);
            else if (choice == 6 && step % 4 == 0)
                assert_int_equal(scope_is_quiet(&local, &scope, true), !model.count);
            else
                model.claims[model.count++] = claim(at, at + 1, model.bytes, modes[choice % 3]);
            check_grants(&model);
        }
        drain(&model);
        ends_quiet_and_empty(NULL);
    }
}

/* ---- Cost ---- */

enum { LOG_MANY = 13, MANY = 1 << LOG_MANY, CELLS_PER_LEVEL = 24 };
static Claimed singles[MANY], prefixes[MANY];

/* An edge for each pair that conflicts would be MANY * MANY / 2 cells. */
static void check_singles_then_prefixes(gears_mode single_mode, gears_mode prefix_mode) {
    for (size_t i = 0; i < MANY; i++) singles[i] = claim(i, i + 1, MANY, single_mode);
    for (size_t i = 0; i < MANY; i++) prefixes[i] = claim(0, i + 1, MANY, prefix_mode);
    assert_in_range(cells_in_use(), MANY, CELLS_PER_LEVEL * MANY * LOG_MANY);
    for (size_t i = 0; i < MANY; i++) {
        assert_false(may_run(&prefixes[i]));
        release(&singles[i]);
        release(&prefixes[i]);
    }
}

static void readers_of_growing_prefixes_take_n_log_n_cells(void **state) {
    (void)state;
    check_singles_then_prefixes(GEARS_OUT, GEARS_IN);
}

static void writers_of_growing_prefixes_take_n_log_n_cells(void **state) {
    (void)state;
    check_singles_then_prefixes(GEARS_IN, GEARS_OUT);
}

static void released_sections_are_forgotten(void **state) {
    (void)state;
    const Claimed held = claim(0, 1, SIZE_MAX, GEARS_OUT);
    for (size_t i = 1; i < 100000; i++) {
        const Claimed passing = claim(2 * i, 2 * i + 1, SIZE_MAX, GEARS_OUT);
        release(&passing);
    }
    assert_in_range(cells_in_use(), 1, 500);
    release(&held);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_claim_waits_for_exactly_its_conflicts, ends_quiet_and_empty),
        cmocka_unit_test_teardown(reducers_and_commuters_wait_for_their_conflicts, ends_quiet_and_empty),
        cmocka_unit_test_teardown(repeated_claims_wait_for_their_conflicts, ends_quiet_and_empty),
        cmocka_unit_test_teardown(readers_of_growing_prefixes_take_n_log_n_cells, ends_quiet_and_empty),
        cmocka_unit_test_teardown(writers_of_growing_prefixes_take_n_log_n_cells, ends_quiet_and_empty),
        cmocka_unit_test_teardown(released_sections_are_forgotten, ends_quiet_and_empty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
