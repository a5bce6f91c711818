#include "base/environment.h"

#include "unit.h"

#include <stdlib.h>

#define NAME "GEARS_EXAMPLE"
enum { UNTOUCHED = 77 };

static char message[ENVIRONMENT_ERROR_BYTES];

static Text *set(const char *text) {
    static Text error;
    setenv(NAME, text, 1);
    message[0] = '\0';
    error = TEXT_IN(message);
    return &error;
}

static uint64_t number_from(const char *text, uint64_t least, uint64_t most) {
    uint64_t number = UNTOUCHED;
    const bool is_sound = environment_number(NAME, least, most, &number, set(text));
    assert_int_equal(is_sound, !*message);
    return number;
}

static void takes_numbers_up_to_both_ends(void **state) {
    (void)state;
    assert_int_equal(number_from("1", 1, 9), 1);
    assert_int_equal(number_from("09", 1, 9), 9);
    assert_int_equal(number_from("18446744073709551615", 0, UINT64_MAX), UINT64_MAX);
    assert_int_equal(number_from("", 1, 9), UNTOUCHED);
    assert_string_equal(message, "");
}

static void refuses_any_other_number(void **state) {
    (void)state;
    static const char *const wrong[] = {"-1", "-0", " ", "1x", "0x1", "1.0", "18446744073709551616"};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        assert_int_equal(number_from(wrong[i], 0, UINT64_MAX), UNTOUCHED);
        assert_string_not_equal(message, "");
    }
    assert_int_equal(number_from("0", 1, 9), UNTOUCHED);
    assert_int_equal(number_from("10", 1, 9), UNTOUCHED);
    assert_string_equal(message, NAME " is \"10\", but must be a whole number from 1 to 9");
}

static void takes_only_0_and_1_as_a_switch(void **state) {
    (void)state;
    bool is_on = false;
    assert_true(environment_switch(NAME, &is_on, set("1")) && is_on);
    assert_true(environment_switch(NAME, &is_on, set("")) && is_on);
    assert_true(environment_switch(NAME, &is_on, set("0")) && !is_on);
    assert_false(environment_switch(NAME, &is_on, set("10")) || is_on);
    assert_string_equal(message, NAME " is \"10\", but must be 0 or 1");
}

static void keeps_a_size_in_its_range(void **state) {
    (void)state;
    const SizeRange range = {1024, 2048, "from 1K to 2K"};
    size_t bytes = UNTOUCHED;
    assert_false(environment_size(NAME, range, &bytes, set("1023")));
    assert_false(environment_size(NAME, range, &bytes, set("2.1K")));
    assert_string_equal(message, NAME " is \"2.1K\", but must be a size from 1K to 2K");
    assert_int_equal(bytes, UNTOUCHED);
    assert_true(environment_size(NAME, range, &bytes, set("2KiB")));
    assert_int_equal(bytes, 2048);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_numbers_up_to_both_ends),
        cmocka_unit_test(refuses_any_other_number),
        cmocka_unit_test(takes_only_0_and_1_as_a_switch),
        cmocka_unit_test(keeps_a_size_in_its_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
