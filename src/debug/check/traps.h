/* The checker's handler of SIGSEGV. A fault on a protected page is a finding if the body that handed the page
 * on made it. Anything else may use the page, so it is opened. */
#ifndef GEARS_TRAPS_H
#define GEARS_TRAPS_H

/* Installs the handler. It is called again, under the records' lock, since a library such as an OpenCL
 * compiler may have replaced it. */
void traps_take_signal(void);

#endif
