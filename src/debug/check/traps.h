/* The signal handlers of GEARS_CHECK. A fault on a protected page is either a finding, or an allowed access
 * to an overlay. For the latter, the page is unprotected and the processor traps after one instruction.
 *
 * A system call that touches an overlay would fail, and not fault. So while any overlay is applied, the
 * thread's system calls are trapped too, and stepped over in the same way. That needs x86-64 and Linux 5.11.
 */
#ifndef GEARS_TRAPS_H
#define GEARS_TRAPS_H

#include <stdbool.h>

void traps_install(void);

/* Reinstalls the handlers, which a library such as an OpenCL compiler may have replaced. Under the records'
 * lock. */
void traps_take_signals(void);

#endif
