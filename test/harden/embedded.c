/* embedded TRIAL [ARGUMENT]: the trials, in a program that embeds Gears. */
#include "inject.h"
#include "trials.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    void (*run)(void);
} trials[] = {{"workload", trial_workload},
              {"sweep", trial_sweep},
              {"long_sort", trial_long_sort},
              {"restarts", trial_restarts},
              {"fork_when_quiet", trial_fork_when_quiet},
              {"fork_in_flight", trial_fork_in_flight},
              {"fork_beside_threads", trial_fork_beside_threads},
              {"exit_in_flight", trial_exit_in_flight},
              {"exit_from_handler", trial_exit_from_handler},
              {"interrupt", trial_interrupt},
              {"unload", trial_unload},
              {"shrunk_outside", trial_shrunk_outside},
              {"own_handler", trial_own_handler},
              {"no_handler", trial_no_handler}};

/* However it ends, the runtime must work afterwards. */
static void run_gear_trial(const char *name) {
    start_gear_trial(name);
    const int status = gears_wait();
    if (status) printf("error %d: %s\n", status, gears_error());
    inject(MEMORY, 0, false);
    inject(THREADS, 0, false);
    REQUIRE(sum_by_tasks() == 5050);
    require_nothing_left();
}

int main(int argc, char **argv) {
    trial_argument = argc > 2 ? argv[2] : "";
    for (size_t index = 0; index < sizeof trials / sizeof *trials; index++)
        if (!strcmp(argv[1], trials[index].name)) {
            trials[index].run();
            return 0;
        }
    run_gear_trial(argv[1]);
    return 0;
}
