/* The signal handlers of GEARS_CHECK. A fault on a protected page is either a finding, or an allowed access.
 * For the latter, the page is opened and the processor is told to trap after one instruction.
 *
 * The kernel would not fault on an overlay, but fail the system call. So while any is laid, the thread's
 * system calls are trapped too, and stepped over in the same way. That needs x86-64 and Linux 5.11. */
#ifndef GEARS_TRAPS_H
#define GEARS_TRAPS_H

#include <stdbool.h>

void traps_install(void);

/* Takes them back from whoever has taken them since, as an OpenCL compiler does. Under the guards' lock. */
void traps_take_signals(void);

/* Whether this thread may have overlays and watchpoints. */
bool traps_can_step(void);

void traps_catch_system_calls(bool catches);

#endif
