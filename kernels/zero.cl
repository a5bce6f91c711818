/* Poisoned elements that an `out` skips become zero. This does that for those of a launch that is still
 * unconfirmed when the `out` is queued. `slots` are those of the `out`. */
#include "entry.cl"

kernel void zero_if_failed(global uint *status, ulong slots, uint slot, global uchar *buffer, ulong first, ulong end) {
    if (!status[2 * slot] || gears_is_cancelled(status, slots)) return;
    for (ulong at = first + get_global_id(0); at < end; at += get_global_size(0)) buffer[at] = 0;
}
