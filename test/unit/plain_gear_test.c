#include "api/plain_gear.h"

#include "api_fixture.h"

static void equal_signatures_share_a_gear(void **state) {
    (void)state;
    char name[] = "first", source[] = "void f(const ulong *at) {}";
    PlainUse use = {GEARS_IN, GEARS_KIND_SIGNED, 4};
    PlainSignature signature = {name, do_nothing, source, "f", &use, 1, 0};
    const gears_gear *gear = plain_gear_of(&signature);
    name[0] = 'F';
    assert_ptr_not_equal(plain_gear_of(&signature), gear);
    assert_string_equal(gear->name, "first");
    signature.name = "first";
    assert_ptr_equal(plain_gear_of(&signature), gear);
    use.element_size = 8;
    assert_ptr_not_equal(plain_gear_of(&signature), gear);
    use.element_size = 4;
    source[4] = '\n';
    assert_ptr_not_equal(plain_gear_of(&signature), gear);
}

enum { RACERS = 4, RACED_GEARS = 3000 };

static void *intern_many(void *argument) {
    const gears_gear **gears = argument;
    for (int i = 0; i < RACED_GEARS; i++) {
        char name[32];
        snprintf(name, sizeof name, "%d", i);
        gears[i] = plain_gear_of(&(PlainSignature){.name = name, .function = do_nothing});
    }
    return NULL;
}

static void racing_threads_get_the_same_gears(void **state) {
    (void)state;
    static const gears_gear *gears[RACERS][RACED_GEARS];
    pthread_t threads[RACERS];
    for (int i = 0; i < RACERS; i++) threads[i] = start_thread(intern_many, (void *)gears[i]);
    for (int i = 0; i < RACERS; i++) join_thread(threads[i]);
    for (int i = 1; i < RACERS; i++) assert_memory_equal(gears[i], gears[0], sizeof gears[0]);
    for (int i = 0; i < RACED_GEARS; i++) assert_int_equal(strtol(gears[0][i]->name, NULL, 10), i);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_signatures_share_a_gear),
        cmocka_unit_test(racing_threads_get_the_same_gears),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
