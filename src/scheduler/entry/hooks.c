#include "scheduler/state/hooks.h"
#include "scheduler/control/stall.h"
#include "scheduler/entry/fork.h"
#include "scheduler/entry/thread_end.h"
#include "scheduler/worker/dispatch.h"
#include "scheduler/worker/worker.h"

const SchedulerHooks scheduler_hooks = {.serve = worker_serve,
                                        .dispatch = dispatch_call,
                                        .has_open_loop = loops_are_open,
                                        .check_for_stall = stall_check,
                                        .end_thread = thread_end,
                                        .watch_forks = fork_watch,
                                        .wait_at_exit = exit_wait};
