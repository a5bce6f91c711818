/* Asks the operating system about a thread's stack and scheduling state. */
#ifndef GEARS_THREAD_STATUS_H
#define GEARS_THREAD_STATUS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Whether the caller has used less than half of its stack. */
bool thread_has_half_its_stack(void);

/* The address at which it has used a quarter; or the highest, if that cannot be told. */
uintptr_t thread_stack_quarter(void);

/* Whether it has about as much left as a worker starts with. */
bool thread_has_workers_stack(void);

bool thread_is_runnable(pid_t id);
bool thread_is_blocked_on_lock(pid_t id);

/* Unlike a semaphore or a condition variable. False if the kernel does not tell. */
bool thread_is_blocked_on_mutex(pid_t id);

#endif
