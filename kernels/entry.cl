/* How every generated kernel begins. It may follow a user's own source, whose macros must not reach it. */
#include "arguments.h"

#define GEARS_NEXT(type, name) type name,
#define GEARS_LAST(type, name) type name
#define GEARS_DATA(position, qualifier) GEARS_DATA_ARGUMENTS(GEARS_NEXT, position, qualifier)

/* Whether a launch whose result this one reads has failed or was cancelled. If so, this one is too. */
static bool gears_is_cancelled(global uint *gears_status, ulong gears_slots) {
    for (ulong gears_rest = gears_slots >> GEARS_SLOT_BITS; gears_rest; gears_rest >>= GEARS_SLOT_BITS) {
        if (!gears_status[2 * (gears_rest % GEARS_SLOT_COUNT)]) continue;
        if (!(get_local_id(0) | get_local_id(1) | get_local_id(2)))
            atomic_max(gears_status + 2 * (gears_slots % GEARS_SLOT_COUNT), GEARS_CANCELLED);
        return true;
    }
    return false;
}
