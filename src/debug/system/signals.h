/* Sharing the checker's signal with the program and its libraries. */
#ifndef GEARS_SIGNALS_H
#define GEARS_SIGNALS_H

#include <signal.h>

typedef enum FaultAccess { ACCESS_UNKNOWN, ACCESS_READ, ACCESS_WRITE } FaultAccess;

/* `state` is the handler's third argument. */
FaultAccess signals_fault_access(const void *state);

/* Installs the handler, and keeps any other that it finds in `earlier`. */
void signals_take(int number, void (*handler)(int number, siginfo_t *info, void *state),
                  struct sigaction *earlier);

/* Does what would have happened without the checker. */
void signals_pass_on(const struct sigaction *earlier, int number, siginfo_t *info, void *state);

#endif
