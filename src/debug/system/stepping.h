/* Running one instruction at a time, trapping system calls, and reading the cause of a fault. They work on
 * x86-64 with Linux and glibc, and do nothing elsewhere. `state` is a signal handler's third argument. */
#ifndef GEARS_STEPPING_H
#define GEARS_STEPPING_H

#include <signal.h>
#include <stdbool.h>

typedef enum FaultAccess { ACCESS_UNKNOWN, ACCESS_READ, ACCESS_WRITE } FaultAccess;

FaultAccess stepping_access(const void *state);

/* The bytes that the instruction touches, if access_width.h knows them; otherwise 1. */
size_t stepping_width(const void *state);

/* Once, after a handler for SIGSEGV is installed. */
void stepping_enable(void);
bool stepping_is_possible(void);

/* Gives whether this thread can step: its system calls can be caught, and it does not block the signals. */
bool stepping_prepare(void);

/* Calls are not caught during a step. */
void stepping_catch_system_calls(bool catches);
bool stepping_is_caught_call(const siginfo_t *info);

/* Makes the caught call again as the handler returns, as a step if that is safe. */
void stepping_repeat_call(void *state);

/* Whether SIGTRAP comes after this thread's next instruction. */
void stepping_set(void *state, bool steps);
bool stepping_is_on(void);

bool stepping_is_in_c_library(const void *state);

/* The C library's string functions read whole vectors, past both ends; but memcpy and memmove do not. */
bool stepping_may_overshoot(const void *state);

#endif
