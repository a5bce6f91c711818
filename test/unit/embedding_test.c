/* The runtime inside a program that has its own main, threads and memory. */
#include "api_fixture.h"

#include "scheduler/entry/wait.h"
#include "scheduler/state/thread.h"

#include <sched.h>
#include <unistd.h>

static void starts_on_first_use(void **state) {
    (void)state;
    int *value = gears_new(int, 1);
    assert_ok(gears_wait());
    assert_ok(gears_shutdown());
    assert_false(runtime.is_running);
    assert_ok(gears_plan_start(plan_append(value, 3), NULL));
    assert_true(runtime.is_running);
    assert_int_equal(gears_current_worker(), -1);
    assert_ok(gears_shutdown());
    assert_false(runtime.is_running);
    assert_int_equal(*value, 3);
    gears_release(value);
}

/* Each round ends on the last place, so that shutting down must write the data back to the host. */
static void restart_with_lasting_data(int rounds, gears_place first, gears_place last) {
    int memory[100] = {0}, *wrapped = gears_wrap(memory, 100), *made = gears_new(int, 5000);
    assert_non_null(wrapped);
    for (int round = 1; round <= rounds; round++) {
        for (int *const *values = (int *const[]){wrapped, made, NULL}; *values; values++) {
            assert_ok(start_add(*values, 1, first));
            assert_ok(start_add(*values, 2, last));
        }
        assert_ok(gears_shutdown());
        assert_int_equal(memory[99], 4 * round - 1);
        assert_int_equal(made[4999], 4 * round - 1);
        memory[99]++;
        made[4999]++;
    }
    gears_release(wrapped);
    gears_release(made);
}

static void restarts_many_times(void **state) {
    (void)state;
    restart_with_lasting_data(100, GEARS_BLOCKING, GEARS_CPU);
}

static void restarts_with_the_device(void **state) {
    (void)state;
    need_device();
    restart_with_lasting_data(3, GEARS_CPU, GEARS_GPU);
    restart_with_lasting_data(3, GEARS_GPU, GEARS_GPU);
}

static void a_task_name_outlives_a_restart(void **state) {
    (void)state;
    int *value = gears_new(int, 1);
    gears_task task = 0;
    for (int digit = 1; digit <= 3; digit++) {
        gears_plan *plan = plan_append(value, digit);
        gears_plan_after(plan, task);
        assert_ok(gears_plan_start(plan, &task));
        assert_ok(gears_shutdown());
    }
    assert_int_equal(*value, 123);
    gears_release(value);
}

enum { THREADS = 8, ROUNDS = 20, TASKS = 50 };

/* Returns its argument if all went well. */
static void *add_to_own_and_shared(void *shared) {
    int *own = gears_new(int, 8), errors = 0;
    for (int round = 1; round <= ROUNDS; round++) {
        for (int task = 0; task < TASKS; task++)
            errors += start_add(own, 1, GEARS_CPU) + start_add(shared, 1, GEARS_CPU);
        errors += gears_wait();
        errors += own[7] != round * TASKS;
    }
    errors += gears_release(own);
    return errors ? NULL : shared;
}

static void many_threads_start_it_and_its_tasks_at_once(void **state) {
    (void)state;
    int *shared = gears_new(int, 8);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) threads[i] = start_thread(add_to_own_and_shared, shared);
    for (int i = 0; i < THREADS; i++) assert_non_null(join_thread(threads[i]));
    assert_int_equal(shared[7], THREADS * ROUNDS * TASKS);
    gears_release(shared);
}

static void *work_and_shut_down(void *argument) {
    int *own = gears_new(int, 8), errors = 0;
    for (int round = 1; round <= 5 * ROUNDS; round++) {
        errors += start_add(own, 1, GEARS_CPU);
        const int status = gears_shutdown();
        errors += (status && !strstr(gears_error(), "other threads")) || own[7] != round;
    }
    errors += gears_release(own);
    return errors ? NULL : argument;
}

static void shutdowns_may_race_with_work(void **state) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) threads[i] = start_thread(work_and_shut_down, (void *)state);
    for (int i = 0; i < 4; i++) assert_non_null(join_thread(threads[i]));
}

static void *fail_and_wait(void *argument) {
    gears_plan_start(gears_plan_new("unlucky", always_fail), NULL);
    return gears_wait() == GEARS_FAILED ? argument : NULL;
}

static void a_failure_goes_only_to_its_own_thread(void **state) {
    (void)state;
    int *value = gears_new(int, 1);
    assert_ok(gears_plan_start(plan_append(value, 1), NULL));
    assert_non_null(join_thread(start_thread(fail_and_wait, value)));
    assert_ok(gears_wait());
    gears_release(value);
}

static void *start_and_leave(void *values) {
    for (int task = 0; task < TASKS; task++) start_add(values, 1, GEARS_CPU);
    return NULL;
}

static void shutdown_finishes_the_tasks_of_ended_threads(void **state) {
    (void)state;
    int *values = gears_new(int, 10000);
    join_thread(start_thread(start_and_leave, values));
    assert_ok(gears_shutdown());
    assert_int_equal(values[9999], TASKS);
    gears_release(values);
}

typedef struct Supplier {
    sem_t has_begun, may_end;
    int *pending; /* NULL to supply nothing */
} Supplier;

static void *supply_once_main_waits(void *argument) {
    Supplier *supplier = argument;
    gears_supplier_begin();
    sem_post(&supplier->has_begun);
    semaphore_wait(&supplier->may_end);
    while (!blocked_threads_exist()) sched_yield();
    if (supplier->pending) start_on_data(set_to_seven, GEARS_OUT, supplier->pending, NULL);
    gears_wait();
    gears_supplier_end();
    return NULL;
}

static int wait_beside_supplier(int *pending, bool supplies) {
    Supplier supplier = {.pending = supplies ? pending : NULL};
    sem_init(&supplier.has_begun, 0, 0);
    sem_init(&supplier.may_end, 0, 0);
    const pthread_t thread = start_thread(supply_once_main_waits, &supplier);
    semaphore_wait(&supplier.has_begun);
    assert_error(gears_shutdown(), GEARS_MISUSE, "other threads");
    assert_ok(gears_plan_start(plan_append(pending, 1), NULL));
    sem_post(&supplier.may_end);
    const int status = gears_wait();
    join_thread(thread);
    return status;
}

static void a_declared_supplier_holds_off_the_stall(void **state) {
    (void)state;
    int *pending = gears_new_pending(int, 1);
    assert_ok(wait_beside_supplier(pending, true));
    assert_int_equal(*pending, 71);
    gears_release(pending);
}

static void the_stall_comes_when_the_supplier_gives_up(void **state) {
    (void)state;
    int *pending = gears_new_pending(int, 1);
    assert_error(wait_beside_supplier(pending, false), GEARS_STALLED, "append waits for");
    gears_release(pending);
}

static void a_wrap_lasts_until_it_is_released(void **state) {
    (void)state;
    int memory[6] = {1, 2, 3, 4, 5, 6};
    assert_ptr_equal(gears_wrap(memory, 4), memory);
    assert_int_equal(gears_count(memory), 4);
    assert_null(gears_wrap(memory + 3, 2));
    assert_contains(gears_error(), "already part of a data gear");
    assert_ok(gears_plan_start(plan_append(memory, 0), NULL));
    assert_ok(gears_release(memory));
    assert_ok(gears_wait());
    assert_int_equal(gears_plan_start(plan_append(memory, 0), NULL), GEARS_MISUSE);
    assert_ok(gears_plan_start(plan_append(gears_wrap(memory + 3, 2), 9), NULL));
    assert_ok(gears_wait());
    assert_ok(gears_release(memory + 3));
    assert_memory_equal(memory, ((int[]){10, 20, 30, 409, 59, 6}), sizeof memory);
}

static void a_released_wrap_comes_home_from_the_device(void **state) {
    (void)state;
    need_device();
    int memory[100] = {[99] = 1};
    assert_ok(start_add(gears_wrap(memory, 100), 5, GEARS_GPU));
    assert_ok(gears_release(memory));
    assert_ok(gears_wait());
    assert_int_equal(memory[99], 6);
}

static void a_mapped_file_is_a_private_data_gear(void **state) {
    (void)state;
    char path[] = P_tmpdir "/gears-map-XXXXXX";
    const int descriptor = mkstemp(path), written[3] = {1, 2, 3};
    const char *empty = gears_map_file(path);
    assert_int_equal(write(descriptor, written, sizeof written), sizeof written);
    int *values = gears_map_file(path), on_disk[3];
    unlink(path);
    assert_non_null(empty);
    assert_int_equal(gears_count(empty), 0);
    assert_int_equal(gears_count(values), 3);
    assert_ok(gears_plan_start(plan_append(values, 5), NULL));
    assert_ok(gears_wait());
    assert_memory_equal(values, ((int[]){15, 25, 35}), sizeof written);
    assert_int_equal(pread(descriptor, on_disk, sizeof on_disk, 0), sizeof on_disk);
    assert_memory_equal(on_disk, written, sizeof written);
    close(descriptor);
    gears_release(empty);
    gears_release(values);
}

static void a_data_gear_lasts_while_it_is_held_or_needed(void **state) {
    (void)state;
    int *gate = gears_new_pending(int, 1), *kept = gears_new(int, 1), *needed = gears_new(int, 1);
    gears_plan *plan = plan_append(needed, 1);
    gears_plan_data(plan, GEARS_IN, gate);
    assert_ok(gears_plan_start(plan, NULL));
    assert_ok(gears_keep(kept));
    assert_ok(gears_release(kept));
    assert_ok(gears_release(needed));
    assert_int_equal(data_live_count(), 3);
    assert_ok(start_on_data(set_to_seven, GEARS_OUT, gate, NULL));
    assert_ok(gears_wait());
    assert_int_equal(data_live_count(), 2);
    assert_ok(gears_release(kept));
    assert_ok(gears_release(gate));
}

/* The choice outlasts a shutdown, so this runs last. */
static void the_number_of_workers_may_change_between_runs(void **state) {
    (void)state;
    int *values = gears_new(int, 1000);
    for (int workers = 4; workers >= 1; workers--) {
        assert_ok(gears_set_workers(workers));
        assert_ok(start_add(values, 1, gears_worker(3)));
        assert_int_equal(gears_worker_count(), workers);
        assert_ok(gears_shutdown());
    }
    assert_int_equal(values[999], 4);
    gears_release(values);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        api_test(starts_on_first_use),
        api_test(restarts_many_times),
        api_test(restarts_with_the_device),
        api_test(a_task_name_outlives_a_restart),
        api_test(many_threads_start_it_and_its_tasks_at_once),
        api_test(shutdowns_may_race_with_work),
        api_test(a_failure_goes_only_to_its_own_thread),
        api_test(shutdown_finishes_the_tasks_of_ended_threads),
        api_test(a_declared_supplier_holds_off_the_stall),
        api_test(the_stall_comes_when_the_supplier_gives_up),
        api_test(a_wrap_lasts_until_it_is_released),
        api_test(a_released_wrap_comes_home_from_the_device),
        api_test(a_mapped_file_is_a_private_data_gear),
        api_test(a_data_gear_lasts_while_it_is_held_or_needed),
        api_test_with(the_number_of_workers_may_change_between_runs, "2"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
