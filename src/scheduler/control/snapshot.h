/* Prints the wait list of a running program. It is read in a forked copy of the process, so no task has to
 * stop, and no worker takes a lock for it. */
#ifndef GEARS_SNAPSHOT_H
#define GEARS_SNAPSHOT_H

/* Prints it on standard error. A signal handler may call. */
void snapshot_print(void);

/* Makes SIGUSR1 print it, unless the program has a use for that signal. */
void snapshot_listen(void);

#endif
