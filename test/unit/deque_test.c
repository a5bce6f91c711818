#include "scheduler/state/deque.h"

#include "unit.h"

#include <pthread.h>
#include <sched.h>

enum { CALLS = 400000, THIEVES = 3 };

static DequeSlot slots[DEQUE_SLOTS];
static Deque deque;

/* The deque never looks into a call, so each is only a count of the times that it was taken. */
static int takings[CALLS];
static Call *call_at(size_t index) { return (Call *)&takings[index]; }

static int make_empty(void **state) {
    (void)state;
    deque = (Deque){.slots = slots};
    return 0;
}

static void push(size_t index) {
    assert_true(deque_owner_stage(&deque, call_at(index), NULL));
    deque_owner_publish(&deque);
}

static void the_owner_takes_the_newest_and_a_thief_the_oldest(void **state) {
    (void)state;
    for (size_t i = 0; i < 4; i++) push(i);
    assert_int_equal(deque_owner_size(&deque), 4);
    assert_ptr_equal(deque_owner_pop(&deque), call_at(3));
    assert_ptr_equal(deque_steal(&deque), call_at(0));
    assert_ptr_equal(deque_steal(&deque), call_at(1));
    assert_ptr_equal(deque_owner_pop(&deque), call_at(2));
    assert_true(deque_is_empty(&deque));
    assert_null(deque_owner_pop(&deque));
    assert_null(deque_steal(&deque));
}

static void a_staged_call_is_unseen_until_published(void **state) {
    (void)state;
    assert_true(deque_owner_stage(&deque, call_at(0), NULL));
    assert_true(deque_is_empty(&deque));
    assert_null(deque_steal(&deque));
    deque_owner_publish(&deque);
    assert_ptr_equal(deque_steal(&deque), call_at(0));
}

static void a_full_deque_refuses_until_a_steal_makes_room(void **state) {
    (void)state;
    for (size_t i = 0; i < DEQUE_SLOTS; i++) push(i);
    for (size_t i = 0; i < (size_t)2 * DEQUE_SLOTS; i++) {
        assert_false(deque_owner_stage(&deque, call_at(0), NULL));
        assert_ptr_equal(deque_steal(&deque), call_at(i));
        push(DEQUE_SLOTS + i);
    }
}

static atomic_bool is_over;

/* The plain write lets a race detector check that a push publishes what came before it. */
static bool take(Call *call) {
    if (call) ++*(int *)call;
    return call;
}

static void *steal_until_over(void *argument) {
    while (!is_over)
        if (!take(deque_steal(&deque))) sched_yield();
    return argument;
}

/* The deque is mostly short, so the owner and the thieves often meet over its last call. */
static void push_and_pop_in_bursts(void) {
    uint64_t seed = 1;
    for (size_t next = 0; next < CALLS;) {
        const size_t longest = random_below(&seed, 5000) ? 4 : 2 * DEQUE_SLOTS;
        for (size_t burst = random_below(&seed, longest); burst && next < CALLS; burst--) {
            takings[next] = 100;
            next += deque_owner_stage(&deque, call_at(next), NULL);
        }
        deque_owner_publish(&deque);
        for (size_t burst = random_below(&seed, 6); burst; burst--) take(deque_owner_pop(&deque));
    }
}

/* The thieves are often at, or already past, the first call of the burst that is being reversed. */
static void push_and_reverse_in_bursts(void) {
    uint64_t seed = 2;
    for (size_t next = 0; next < CALLS;) {
        const int64_t first = deque.own_bottom;
        for (size_t burst = 1 + random_below(&seed, 8); burst && next < CALLS; burst--) {
            takings[next] = 100;
            next += deque_owner_stage(&deque, call_at(next), NULL);
            deque_owner_publish(&deque);
        }
        deque_owner_reverse(&deque, first);
        for (size_t burst = random_below(&seed, 12); burst; burst--) take(deque_owner_pop(&deque));
    }
}

static void push_and_remove_in_bursts(void) {
    uint64_t seed = 3;
    for (size_t next = 0; next < CALLS;) {
        const int64_t first = deque.own_bottom;
        for (size_t burst = 1 + random_below(&seed, 8); burst && next < CALLS; burst--) {
            takings[next] = 100;
            next += deque_owner_stage(&deque, call_at(next), NULL);
        }
        deque_owner_publish(&deque);
        for (size_t burst = random_below(&seed, 12); burst && deque.own_bottom > first; burst--)
            take(deque_owner_remove(
                &deque, first + (int64_t)random_below(&seed, (size_t)(deque.own_bottom - first))));
    }
}

static void assert_each_call_is_taken_once(void (*run_owner)(void)) {
    is_over = false;
    pthread_t thieves[THIEVES];
    for (size_t i = 0; i < THIEVES; i++)
        assert_int_equal(pthread_create(&thieves[i], NULL, steal_until_over, NULL), 0);
    run_owner();
    while (!deque_is_empty(&deque)) sched_yield();
    is_over = true;
    for (size_t i = 0; i < THIEVES; i++) pthread_join(thieves[i], NULL);
    for (size_t i = 0; i < CALLS; i++) assert_int_equal(takings[i], 101);
}

static void each_call_is_taken_once_among_thieves(void **state) {
    (void)state;
    assert_each_call_is_taken_once(push_and_pop_in_bursts);
}

static void each_call_is_taken_once_when_reversed_among_thieves(void **state) {
    (void)state;
    assert_each_call_is_taken_once(push_and_reverse_in_bursts);
}

static void each_call_is_taken_once_when_removed_among_thieves(void **state) {
    (void)state;
    assert_each_call_is_taken_once(push_and_remove_in_bursts);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_owner_takes_the_newest_and_a_thief_the_oldest, make_empty),
        cmocka_unit_test_setup(a_staged_call_is_unseen_until_published, make_empty),
        cmocka_unit_test_setup(a_full_deque_refuses_until_a_steal_makes_room, make_empty),
        cmocka_unit_test_setup(each_call_is_taken_once_among_thieves, make_empty),
        cmocka_unit_test_setup(each_call_is_taken_once_when_reversed_among_thieves, make_empty),
        cmocka_unit_test_setup(each_call_is_taken_once_when_removed_among_thieves, make_empty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
