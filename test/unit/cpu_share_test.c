#include "base/cpu_count.h"

#include "unit.h"

enum { PROCESSES = 3 };

static void expect(const unsigned bits[PROCESSES], int quota, const int shares[PROCESSES]) {
    cpu_set_t masks[PROCESSES];
    for (int process = 0; process < PROCESSES; process++) {
        CPU_ZERO(&masks[process]);
        for (int cpu = 0; cpu < 16; cpu++)
            if (bits[process] >> cpu & 1) CPU_SET(cpu, &masks[process]);
    }
    for (int process = 0; process < PROCESSES; process++)
        assert_int_equal(cpu_share(masks, PROCESSES, process, quota), shares[process]);
}

static void deals_out_what_the_masks_allow(void **state) {
    (void)state;
    expect((unsigned[]){0xffff, 0xffff, 0xffff}, 0, (int[]){6, 5, 5});
    expect((unsigned[]){0x00ff, 0xff00, 0x00ff}, 0, (int[]){4, 8, 4});
    expect((unsigned[]){0x0003, 0x000c, 0x0010}, 0, (int[]){2, 2, 1});
    expect((unsigned[]){0x000f, 0x0001, 0x0002}, 0, (int[]){2, 1, 1});
}

static void shares_a_quota_and_says_when_there_are_too_few(void **state) {
    (void)state;
    expect((unsigned[]){0xffff, 0xffff, 0xffff}, 4, (int[]){2, 1, 1});
    expect((unsigned[]){0xffff, 0xffff, 0xffff}, 2, (int[]){0, 0, 0});
    expect((unsigned[]){0x0003, 0x0003, 0x0003}, 0, (int[]){0, 0, 0});
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(deals_out_what_the_masks_allow),
                                       cmocka_unit_test(shares_a_quota_and_says_when_there_are_too_few)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
