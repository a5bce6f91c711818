/* A system header, as an installed library has. The generator takes its functions for those of C. */
#ifndef LIBRARY_H
#define LIBRARY_H

/* Starts a task that fails, and gives what gears_wait then does. */
int library_try(void);

#endif
