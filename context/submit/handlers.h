/* The on_failure and finally clauses. A handler is a call whose claims come right after the task's own, and
 * which also waits for that task to finish; so later tasks on the same data gears run after the handler. */
#ifndef GEARS_HANDLERS_H
#define GEARS_HANDLERS_H

#include "context/submit/request.h"

/* Builds and submits the handlers of a call that is not yet submitted, and puts them between it and its
 * `finish`. A handler that is refused is left out. */
Failure *handlers_attach(Local *local, const gears_clauses *clauses, Call *call);

#endif
