/* Sharing the checker's signals with the program and its libraries. */
#ifndef GEARS_SIGNALS_H
#define GEARS_SIGNALS_H

#include <signal.h>

/* Installs the handler, and keeps any other that it finds in `earlier`. */
void signals_take(int number, void (*handler)(int number, siginfo_t *info, void *state),
                  struct sigaction *earlier);

/* Does what would have happened without the checker. */
void signals_pass_on(const struct sigaction *earlier, int number, siginfo_t *info, void *state);

/* Takes the checker's signals out of the masks of the program's handlers. Under the records' lock. */
void signals_unblock_in_handlers(void);

#endif
