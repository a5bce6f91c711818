/* A driver's LLVM takes some fifteen signals when it starts. It swallows SIGUSR1, and resets each of the
 * others as it arrives, so that a second kills the process. These give them back. Only the device thread may
 * call. */
#ifndef GEARS_DEVICE_SIGNALS_H
#define GEARS_DEVICE_SIGNALS_H

/* Before and after anything that may start a compiler. Keep the two close: a handler that the program sets
 * between the first and the taking is lost. */
void signals_guard(void);

/* For a compiler that starts on the driver's own thread. It costs one system call, unless one has. */
void signals_glance(void);

#endif
