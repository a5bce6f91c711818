#include "scheduler/state/ready_queue.h"

#include "unit.h"

#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>

static const gears_gear gear = {.name = "queued", .values_size = sizeof(size_t)};
static ReadyQueue queue;

static size_t *number_of(const Call *call) { return call_values(call); }
static int priority_of(const Call *call) { return call_extra(call) ? call_extra(call)->priority : 0; }

static Call *random_call(Local *local, uint64_t *seed, size_t number) {
    static const int priorities[] = {INT_MIN, -1, 0, 0, 1, 2, INT_MAX};
    Call *call = call_new(local, &gear, NULL, random_below(seed, 3));
    if (call_extra(call))
        call_extra(call)->priority = priorities[random_below(seed, sizeof priorities / sizeof *priorities)];
    *number_of(call) = number;
    return call;
}

enum { MOST_QUEUED = 100 };

/* The calls in the order that they must come out. */
typedef struct Model {
    Call *calls[MOST_QUEUED];
    size_t count;
} Model;

static void model_push(Model *model, Call *call) {
    size_t at = model->count++;
    for (; at && priority_of(model->calls[at - 1]) < priority_of(call); at--)
        model->calls[at] = model->calls[at - 1];
    model->calls[at] = call;
}

static size_t model_batch(const Model *model, size_t most) {
    size_t count = 0;
    while (count < model->count && count < most && !priority_of(model->calls[count])) count++;
    return count ? count : model->count > 0;
}

static void check_take(Local *local, Model *model, size_t most) {
    const size_t count = model_batch(model, most);
    Call *call = ready_queue_take(&queue, most);
    for (size_t i = 0; i < count; i++) {
        assert_ptr_equal(call, model->calls[i]);
        call = model->calls[i]->next;
        call_free(local, model->calls[i]);
    }
    assert_null(call);
    model->count -= count;
    memmove((void *)model->calls, (void *)(model->calls + count), model->count * sizeof *model->calls);
}

static void gives_the_highest_priority_and_then_the_oldest(void **state) {
    (void)state;
    Local local = {0};
    Model model = {0};
    uint64_t seed = 1;
    for (size_t step = 0; step < 50000 || model.count; step++) {
        const size_t pushes_in_ten = step >= 50000 ? 0 : step / 500 % 2 ? 3 : 7;
        if (model.count < MOST_QUEUED && random_below(&seed, 10) < pushes_in_ten) {
            Call *call = random_call(&local, &seed, step);
            model_push(&model, call);
            ready_queue_push(&queue, call);
        } else {
            check_take(&local, &model, 1 + random_below(&seed, 4));
        }
        assert_int_equal(ready_queue_is_empty(&queue), !model.count);
        assert_int_equal(ready_queue_top(&queue), model.count ? priority_of(model.calls[0]) : INT64_MIN);
    }
}

enum { THREADS = 4, CALLS_EACH = 30000 };
static atomic_int takings[THREADS * CALLS_EACH];

static bool take_some(Local *local) {
    Call *first = ready_queue_take(&queue, 3);
    for (Call *call = first, *next; call; call = next) {
        next = call->next;
        takings[*number_of(call)]++;
        call_free(local, call);
    }
    return first;
}

static void *push_and_take(void *argument) {
    const size_t first = (uintptr_t)argument * CALLS_EACH;
    Local local = {0};
    uint64_t seed = first;
    for (size_t number = first; number < first + CALLS_EACH; number++) {
        ready_queue_push(&queue, random_call(&local, &seed, number));
        if (random_below(&seed, 3)) take_some(&local);
    }
    while (take_some(&local)) sched_yield();
    return NULL;
}

static void each_call_is_taken_once_among_threads(void **state) {
    (void)state;
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, push_and_take, (void *)i), 0);
    for (size_t i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    assert_true(ready_queue_is_empty(&queue));
    for (size_t i = 0; i < sizeof takings / sizeof *takings; i++) assert_int_equal(takings[i], 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_the_highest_priority_and_then_the_oldest),
        cmocka_unit_test(each_call_is_taken_once_among_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
