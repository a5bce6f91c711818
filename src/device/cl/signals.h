/* Restores the program's signal handlers when an OpenCL driver replaces them. A driver's LLVM takes some
 * fifteen signals when it starts: it swallows SIGUSR1, and resets each of the others as it arrives, so that a
 * second one kills the process. PoCL takes SIGFPE, to skip a division by zero on any thread. */
#ifndef GEARS_DEVICE_SIGNALS_H
#define GEARS_DEVICE_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

/* Call before starting the device thread, so that it and the driver's threads inherit a mask that leaves
 * signals to the program's own threads. One thread at a time may call. */
void signals_block(sigset_t *previous);

/* ---- On the device thread ---- */

/* Call it before and after anything that may start a compiler. */
void signals_restore(void);

/* For a compiler that starts on the driver's own thread. It costs one system call if nothing was taken. */
void signals_restore_if_taken(void);

/* While a host gear's body runs, a division by zero on this thread is the program's, not a kernel's. */
void signals_note_host_gear(bool is_running);

#endif
