/* The geometry of blocks, and a scope's claims on them, against a model that lists their bytes. */
#include "context/deps/scope.h"

#include "unit.h"

#include <string.h>

enum { BYTES = 240, WORDS = 4 };

typedef struct Bytes {
    uint64_t words[WORDS];
} Bytes;

typedef struct Part {
    Block block;
    Bytes bytes;
} Part;

static bool has(const Bytes *bytes, size_t at) { return bytes->words[at / 64] >> at % 64 & 1; }

static bool meet(const Bytes *a, const Bytes *b, bool with_complement) {
    for (int at = 0; at < WORDS; at++)
        if (a->words[at] & (with_complement ? ~b->words[at] : b->words[at])) return true;
    return false;
}

/* An array that lies somewhere in the bytes. The first of them serves for sections. */
typedef struct Array {
    size_t origin, sizes[3];
} Array;

static const Array arrays[] = {{0, {1, 1, BYTES}}, {0, {1, 15, 16}}, {0, {5, 6, 8}},
                               {5, {1, 14, 16}},   {3, {1, 20, 11}}, {11, {4, 6, 8}}};

static Part random_part(uint64_t *seed, const Array *array) {
    const size_t *sizes = array->sizes, row = sizes[2], plane = sizes[1] * row;
    const size_t shape = random_below(seed, 8);
    size_t first[3], count[3];
    for (int d = 0; d < 3; d++) {
        count[d] = 1 + random_below(seed, shape < 5 ? smaller(sizes[d], 3) : sizes[d]);
        if (shape == 7 && random_below(seed, 2)) count[d] = sizes[d];
        first[d] = random_below(seed, sizes[d] - count[d] + 1);
        if (shape < 2)
            count[d] = smaller(2, sizes[d]), first[d] = random_below(seed, sizes[d] / count[d]) * count[d];
    }
    Part part = {.block = {array->origin + first[0] * plane + first[1] * row + first[2],
                           (count[0] - 1) * plane + (count[1] - 1) * row + count[2],
                           {array == arrays ? 0 : row, sizes[0] > 1 ? plane : 0}}};
    for (size_t z = 0; z < count[0]; z++)
        for (size_t y = 0; y < count[1]; y++)
            for (size_t x = 0; x < count[2]; x++) {
                const size_t at = part.block.first + z * plane + y * row + x;
                part.bytes.words[at / 64] |= UINT64_C(1) << at % 64;
            }
    return part;
}

enum { ARRAYS = sizeof arrays / sizeof *arrays };

static Bytes bytes_of(const Block *block) {
    Bytes bytes = {0};
    BLOCK_EACH_RUN(run, block)
    for (size_t at = run.first; at < run.end; at++) bytes.words[at / 64] |= UINT64_C(1) << at % 64;
    return bytes;
}

static void geometry_agrees_with_the_bytes(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 20000; trial++) {
        const Array *one = &arrays[random_below(&seed, ARRAYS)];
        const Array *two = trial % 2 ? one : &arrays[random_below(&seed, ARRAYS)];
        const Part a = random_part(&seed, one), b = random_part(&seed, two);
        const Bytes listed = bytes_of(&a.block);
        assert_memory_equal(&listed, &a.bytes, sizeof listed);
        assert_int_equal(blocks_overlap(&a.block, &b.block), meet(&a.bytes, &b.bytes, false));
        assert_int_equal(block_covers(&a.block, &b.block), !meet(&b.bytes, &a.bytes, true));
        if (!meet(&a.bytes, &b.bytes, false)) continue;
        const Block hull = blocks_hull(&a.block, &b.block);
        assert_true(block_covers(&hull, &a.block) && block_covers(&hull, &b.block));
        if (one == two) assert_true(pitches_agree(hull.pitch, a.block.pitch));
    }
}

/* ---- Random claims ---- */

static Local local;
static Scope scope;

typedef struct Claimed {
    Bytes bytes;
    gears_mode mode;
    Event *wait_for, *done;
} Claimed;

static Claimed claim(Block block, gears_mode mode) {
    const Grant grant =
        scope_claim(&local, &scope, &(Range){NULL, block.first, block.bytes}, block.pitch, false, mode);
    return (Claimed){
        .mode = mode, grant.is_watched ? grant.wait_for : event_watch(grant.wait_for), grant.done};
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

static void assert_nothing_left(void) {
    assert_true(scope_is_quiet(&local, &scope, true));
    assert_int_equal(cells_in_use(), 0);
}

enum { MOST_OUTSTANDING = 50, STEPS = 500, SEEDS = 40 };

/* The claims not yet released, oldest first. */
typedef struct Model {
    Claimed claims[MOST_OUTSTANDING];
    size_t count;
    uint64_t seed;
    bool is_exact;
} Model;

static bool conflict(const Claimed *a, const Claimed *b) {
    return a->mode != b->mode || !mode_is_shared(a->mode) || (a->mode == GEARS_COMMUTE && a->done != b->done);
}

static void check_grants(const Model *model) {
    for (const Claimed *later = model->claims; later < model->claims + model->count; later++) {
        bool must_wait = false, meets_any = false;
        for (const Claimed *earlier = model->claims; earlier < later; earlier++) {
            if (!meet(&earlier->bytes, &later->bytes, false)) continue;
            must_wait |= conflict(earlier, later);
            meets_any = true;
        }
        if (model->is_exact || must_wait || !meets_any) assert_int_equal(may_run(later), !must_wait);
    }
}

static bool is_claimed(const Model *model, size_t at, bool is_write) {
    for (const Claimed *each = model->claims; each < model->claims + model->count; each++)
        if (has(&each->bytes, at) && (is_write || each->mode != GEARS_IN)) return true;
    return false;
}

static void check_touch(Model *model) {
    const size_t first = random_below(&model->seed, BYTES);
    const size_t end = smaller(first + 1 + random_below(&model->seed, 20), BYTES);
    const bool is_write = random_below(&model->seed, 2);
    const Interval free = scope_unclaimed_around(&local, &scope, (Interval){first, end}, is_write, true);
    assert_true(free.first <= first);
    for (size_t at = free.first; at < smaller(free.end, BYTES); at++)
        assert_false(is_claimed(model, at, is_write));
    if (free.end < end && model->is_exact) assert_true(is_claimed(model, free.end, is_write));
}

static void release_at_random(Model *model) {
    size_t pick = random_below(&model->seed, model->count);
    while (pick && !may_run(&model->claims[pick])) pick--;
    release(&model->claims[pick]);
    model->count--;
    memmove(&model->claims[pick], &model->claims[pick + 1], (model->count - pick) * sizeof(Claimed));
}

static void run_model(const gears_mode *modes, size_t mode_count, bool is_exact) {
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        Model model = {.seed = seed, .is_exact = is_exact};
        for (size_t step = 0; step < STEPS; step++) {
            const bool claims = random_below(&model.seed, 10) < (step / 125 % 2 ? 4 : 7);
            if (!model.count || (claims && model.count < MOST_OUTSTANDING)) {
                const size_t kind = random_below(&model.seed, 8);
                const size_t array = !kind || step < 5       ? 0
                                     : kind == 1 && seed % 2 ? random_below(&model.seed, ARRAYS)
                                                             : 1 + seed / 2 % (ARRAYS - 1);
                const Part part = random_part(&model.seed, &arrays[array]);
                model.claims[model.count] = claim(part.block, modes[random_below(&model.seed, mode_count)]);
                model.claims[model.count++].bytes = part.bytes;
            } else {
                release_at_random(&model);
            }
            if (!random_below(&model.seed, 50))
                assert_int_equal(scope_is_quiet(&local, &scope, true), !model.count);
            if (seed % 3) check_touch(&model);
            check_grants(&model);
        }
        Event *after_all = event_new(&local);
        scope_order_before(&local, &scope, after_all);
        event_signal(&local, after_all);
        for (; model.count; release_at_random(&model)) assert_false(event_has_fired(after_all));
        assert_true(event_has_fired(after_all));
        event_unwatch(&local, after_all);
        assert_nothing_left();
    }
}

static void a_claim_waits_for_exactly_its_conflicts(void **state) {
    (void)state;
    static const gears_mode modes[] = {GEARS_IN, GEARS_IN, GEARS_IN, GEARS_OUT, GEARS_INOUT};
    run_model(modes, sizeof modes / sizeof *modes, true);
}

static void reducers_and_commuters_wait_for_their_conflicts(void **state) {
    (void)state;
    static const gears_mode modes[] = {GEARS_IN,         GEARS_INOUT,      GEARS_COMMUTE,   GEARS_COMMUTE,
                                       GEARS_REDUCE_ADD, GEARS_REDUCE_ADD, GEARS_REDUCE_MAX};
    run_model(modes, sizeof modes / sizeof *modes, false);
}

/* ---- Cost ---- */

enum { LOG_SIDE = 12, SIDE = 1 << LOG_SIDE, CELLS_PER_LEVEL = 40 };

typedef Block Pattern(size_t step);

static Block block_at(size_t y, size_t rows, size_t x, size_t columns) {
    return (Block){y * SIDE + x, (rows - 1) * SIDE + columns, {SIDE, 0}};
}

static Block each_row(size_t step) { return block_at(step, 1, 0, SIDE); }
static Block each_column(size_t step) { return block_at(0, SIDE, step, 1); }
static Block each_corner(size_t step) { return block_at(step, SIDE - step, step, SIDE - step); }
static Block each_tile(size_t step) { return block_at(step / 64 * 64, 64, step % 64 * 64, 64); }

/* An edge for each pair that conflicts, or a record for each row, would be SIDE * SIDE / 2 cells. */
static void many_conflicts_take_few_edges(void **state) {
    (void)state;
    static Pattern *const pairs[][2] = {{each_row, each_column},    {each_column, each_row},
                                        {each_corner, each_corner}, {each_column, each_corner},
                                        {each_tile, each_tile},     {each_corner, each_tile}};
    static Claimed claims[2 * SIDE];
    for (size_t pair = 0; pair < sizeof pairs / sizeof *pairs; pair++)
        for (gears_mode later = GEARS_IN; later <= GEARS_OUT; later++) {
            for (size_t at = 0; at < (size_t)2 * SIDE; at++)
                claims[at] = claim(pairs[pair][at / SIDE](at % SIDE), at < SIDE ? GEARS_INOUT : later);
            assert_in_range(cells_in_use(), SIDE, CELLS_PER_LEVEL * SIDE * LOG_SIDE);
            for (size_t at = 0; at < (size_t)2 * SIDE; at++) release(&claims[at]);
            assert_nothing_left();
        }
}

static void finished_claims_are_forgotten(void **state) {
    (void)state;
    const Claimed lasting = claim(each_column(0), GEARS_INOUT);
    for (size_t step = 0; step < (size_t)16 * SIDE; step++) {
        const Claimed brief = claim(block_at(step / 64 * 2, 2, 1 + step % 64, 1), GEARS_INOUT);
        release(&brief);
    }
    assert_in_range(cells_in_use(), 1, 9 * SIDE);
    release(&lasting);
    assert_nothing_left();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(geometry_agrees_with_the_bytes),
        cmocka_unit_test(a_claim_waits_for_exactly_its_conflicts),
        cmocka_unit_test(reducers_and_commuters_wait_for_their_conflicts),
        cmocka_unit_test(many_conflicts_take_few_edges),
        cmocka_unit_test(finished_claims_are_forgotten),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
