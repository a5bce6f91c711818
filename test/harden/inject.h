/* Makes the calls that get memory or threads fail. The linker's --wrap sends the library's calls here. */
#ifndef HARDEN_INJECT_H
#define HARDEN_INJECT_H

#include <stdbool.h>

typedef enum Resource { MEMORY, THREADS, RESOURCES } Resource;

/* Fails the nth call from now, counting from 1, and with `persists` all later ones. 0 fails none.
 * INJECT="memory|threads N once|always" in the environment does this as the program starts. */
void inject(Resource resource, long nth, bool persists);

/* Fails the next call for memory from a place in the code that this has not failed before. Counting calls
 * cannot promise to reach a given one, since allocations on first use shift the rest. */
void inject_at_new_site(void);

/* Whether a call has been failed since then. Under INJECT the first also writes "[fault]" on stderr. */
bool inject_has_struck(Resource resource);

/* The blocks that have been allocated and not freed. */
long inject_live_blocks(void);

#endif
