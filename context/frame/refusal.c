#include "context/frame/refusal.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool refusal_is_unsafe_child;

Failure *refusal_find(const gears_site *site) {
    if (refusal_is_unsafe_child)
        return failure_new(GEARS_MISUSE, site,
                           "this process was forked while tasks or other threads were using Gears, so it "
                           "cannot use Gears; fork after gears_wait, or exec");
    if (reserve_fill()) return NULL;
    return failure_new(GEARS_NO_MEMORY, site, "out of memory for the runtime's own records");
}

void refusal_end_if_unsafe_child(void) {
    if (!refusal_is_unsafe_child) return;
    fputs("gears: a process that was forked in a task cannot go on from its gear; it must exec or exit\n",
          stderr);
    _exit(EXIT_FAILURE);
}
