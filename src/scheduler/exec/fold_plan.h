/* Decides, for one loop, how its gear folds into what is no `reduce` parameter: as it is written, into
 * private copies, or in place by atomics. The host and a device both follow it. */
#ifndef GEARS_FOLD_PLAN_H
#define GEARS_FOLD_PLAN_H

#include "context/deps/call.h"

/* The masks have a bit for each view; see gears_fold. */
typedef struct FoldPlan {
    uint64_t copied, atomic;
    bool is_serial; /* one that is in `atomic` has no atomic form, so one thread must run the loop */
    /* For each that is copied: the whole of it, and the part that the loop folds into. */
    gears_view wholes[GEARS_MOST_DATA_PARAMETERS], parts[GEARS_MOST_DATA_PARAMETERS];
} FoldPlan;

/* It copies no part larger than `most_bytes`. */
void fold_plan_make(FoldPlan *plan, const Call *call, size_t most_bytes);

/* The failure of a call whose indices would all write one place, or NULL. */
Failure *fold_plan_refusal(const Call *call);

#endif
