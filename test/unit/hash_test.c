#include "base/hash.h"

#include "unit.h"

static void gives_the_standard_values_whole_or_in_parts(void **state) {
    (void)state;
    assert_int_equal(hash_bytes(HASH_START, "a", 1), UINT64_C(0xAF63DC4C8601EC8C));
    assert_int_equal(hash_bytes(HASH_START, "foobar", 6), UINT64_C(0x85944171F73967E8));
    assert_int_equal(hash_bytes(hash_bytes(HASH_START, "foo", 3), "bar", 3), UINT64_C(0x85944171F73967E8));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(gives_the_standard_values_whole_or_in_parts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
