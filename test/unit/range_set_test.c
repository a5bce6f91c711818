#include "base/containers/range_set.h"

#include "unit.h"

#include <string.h>

enum { MODEL_BYTES = 200 };

static Span random_span(uint64_t *seed) {
    size_t longest = random_below(seed, 8) ? 6 : 80;
    size_t bytes = random_below(seed, longest);
    return (Span){random_below(seed, MODEL_BYTES - bytes + 1), bytes};
}

/* The stretches must be exactly the longest runs of `wanted` in the model. */
static void check_stretches(const RangeSet *set, const char *model, Span span, char wanted) {
    char seen[MODEL_BYTES + 1] = {0};
    Span rest = span;
    for (Span stretch; (wanted ? range_set_next_part : range_set_next_gap)(set, &rest, &stretch);) {
        assert_true(stretch.bytes > 0);
        assert_false(stretch.offset > 0 && seen[stretch.offset - 1]);
        memset(seen + stretch.offset, 1, stretch.bytes);
    }
    for (size_t i = 0; i < MODEL_BYTES; i++)
        assert_int_equal(seen[i], i >= span.offset && i < span.offset + span.bytes && model[i] == wanted);
}

static void agrees_with_a_byte_map(void **state) {
    (void)state;
    RangeSet set = {0};
    char model[MODEL_BYTES] = {0};
    uint64_t seed = 1;
    for (int step = 0; step < 20000; step++) {
        Span span = random_span(&seed);
        bool adds = random_below(&seed, 2);
        (adds ? range_set_add : range_set_remove)(&set, span.offset, span.bytes);
        memset(model + span.offset, adds, span.bytes);

        span = random_span(&seed);
        const char *start = model + span.offset;
        assert_int_equal(range_set_intersects(&set, span.offset, span.bytes), !!memchr(start, 1, span.bytes));
        assert_int_equal(range_set_covers(&set, span.offset, span.bytes), !memchr(start, 0, span.bytes));
        assert_int_equal(range_set_is_empty(&set), !memchr(model, 1, MODEL_BYTES));
        check_stretches(&set, model, span, 0);
        check_stretches(&set, model, span, 1);
    }
    range_set_clear(&set);
    assert_true(range_set_is_empty(&set));
}

static void holds_many_ranges_added_in_order(void **state) {
    (void)state;
    const size_t count = 200000;
    RangeSet set = {0};
    for (size_t i = 0; i < count; i++) range_set_add(&set, 2 * i, 1);
    assert_false(range_set_covers(&set, 0, 2));
    for (size_t i = 0; i < count; i++) range_set_add(&set, 2 * i + 1, 1);
    assert_true(range_set_covers(&set, 0, 2 * count));
    range_set_remove(&set, 0, SIZE_MAX);
    assert_true(range_set_is_empty(&set));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_a_byte_map),
        cmocka_unit_test(holds_many_ranges_added_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
