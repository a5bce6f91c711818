/* The callbacks from lower scheduler folders into higher ones: what a new thread runs, and what happens when
 * the process goes idle, forks or exits. entry/hooks.c fills the table. */
#ifndef GEARS_HOOKS_H
#define GEARS_HOOKS_H

#include "scheduler/state/run_state.h"

typedef struct SchedulerHooks {
    void (*serve)(Thread *thread);
    void (*dispatch)(Thread *thread, Call *call, Nesting nesting);
    bool (*has_open_loop)(void);
    void (*check_for_stall)(Thread *thread);
    void (*end_thread)(void *record);
    void (*watch_forks)(void);
    void (*wait_at_exit)(int status);
} SchedulerHooks;

extern HIDDEN const SchedulerHooks scheduler_hooks;

#endif
