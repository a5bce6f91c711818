#include "base/containers/list.h"

#include "unit.h"

enum { RECORDS = 6 };

typedef struct Record {
    struct Record *next, **link;
    size_t joined_at;
} Record;

static void a_queue_keeps_the_order_of_joining(void **state) {
    (void)state;
    Record records[RECORDS] = {0};
    QUEUE_OF(Record) queue = {0};
    uint64_t seed = 1;
    size_t members = 0;
    for (size_t step = 1; step < 5000; step++) {
        Record *record = &records[random_below(&seed, RECORDS)];
        if (record->link) {
            QUEUE_LEAVE(&queue, record);
            members--;
        } else {
            record->joined_at = step;
            QUEUE_APPEND(&queue, record);
            members++;
        }
        size_t count = 0, latest = 0;
        for (const Record *each = queue.first; each; each = each->next, count++) {
            assert_true(each->link && each->joined_at > latest);
            latest = each->joined_at;
        }
        assert_int_equal(count, members);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_queue_keeps_the_order_of_joining)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
