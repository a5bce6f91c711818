/* Reports an error in an API call to the program. */
#ifndef GEARS_REPORT_H
#define GEARS_REPORT_H

#include "scheduler/state/thread.h"

/* In a `__code main` program it is printed and ends the program. Otherwise it fails the running gear, and
 * becomes gears_error. Outside a gear, one that the caller has no way to notice is also printed, and kept for
 * gears_wait. Takes over the failure, and returns its status. */
typedef enum Notice { NOTICE_BY_RESULT, NOTICE_UNSEEN } Notice;
int runtime_report(Thread *thread, Failure *failure, Notice notice);

#endif
