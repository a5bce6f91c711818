/* Handles fork. The child has only the thread that called it, and the others may have held any lock.
 *
 * If that thread is the only one of the program's to use the runtime and has no unfinished task, the fork
 * waits for the idle workers to sleep. No lock is then held, and the child carries on, starting threads of
 * its own. Any other child is *unsafe*: it touches no shared state, and each API call returns an error. */
#ifndef GEARS_FORK_H
#define GEARS_FORK_H

/* Once, before a thread first uses the runtime. */
void fork_watch(void);

#endif
