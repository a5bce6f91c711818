/* Keeps a driver off the program's signals. Its LLVM takes some fifteen when it starts: it swallows SIGUSR1,
 * and resets each of the others as it arrives, so that a second kills the process. PoCL takes SIGFPE, to step
 * over a division by zero on any thread. */
#ifndef GEARS_DEVICE_SIGNALS_H
#define GEARS_DEVICE_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

/* Before starting the device thread. The program's signals are for its own threads, and those that a driver
 * starts inherit the mask too. One thread at a time may call. */
void signals_block(sigset_t *previous);

/* ---- On the device thread ---- */

/* Gives back what has been taken. Call it before and after anything that may start a compiler. */
void signals_restore(void);

/* For a compiler that starts on the driver's own thread. It costs one system call, unless one has. */
void signals_restore_if_taken(void);

/* While a host gear's body runs, a division by zero on this thread is the program's, not a kernel's. */
void signals_note_host_gear(bool is_running);

#endif
