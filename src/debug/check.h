/* GEARS_CHECK: the calls by which the runtime reports bodies and the data that they hand on. The checker
 * protects the pages of such data, and a violation is printed and ends the process. Except for
 * check_configure, call only if check_is_on(). It reports nothing false however many gears run at once, and
 * finds most when one runs at a time. */
#ifndef GEARS_CHECK_H
#define GEARS_CHECK_H

#include "context/frame/frame.h"

extern HIDDEN atomic_bool check_on;
ALWAYS_INLINE bool check_is_on(void) {
    return UNLIKELY(atomic_load_explicit(&check_on, memory_order_relaxed));
}

/* Reads the variable. Once on, it stays on. */
Failure *check_configure(void);

/* Before anything is done with a ready call's data gears, here or on a device. */
void check_before_use(const Call *call);

/* Around a body, or all the indices of a loop. Without `owes_output` an unwritten `out` is no fault. */
void check_body_begin(const Frame *frame);
void check_body_end(const Frame *frame, bool owes_output);

/* Before the running body or thread makes these claims. */
void check_claims(Local *local, const Call *call, const Access *accesses, unsigned count);

/* These stop and restart the checks on the running body or thread. Making claims stops them too. */
void check_pause(void);
void check_resume(void);

/* A touch has found that it may use these bytes again. */
void check_settled(const Range *range, bool is_write);

/* The running body or thread has put this under a key. */
void check_put(const Frame *frame, const Resolved *resolved, const char *key, const gears_site *site);

/* Around its gears_wait, which gives it all its data gears back. */
void check_wait_begin(void);
void check_wait_end(void);

void check_thread_end(void);

#endif
