/* The memory of a `par for` that may leave the host, which must be in data gears. */
#include "gears.h"

#include "api/caller.h"
#include "base/numbers.h"
#include "context/frame/resolve.h"
#include "scheduler/entry/lifetimes.h"

static bool is_within(gears_view view, const char *address) {
    return (uintptr_t)address - (uintptr_t)view.address < view.bytes;
}

/* What the caller holds or has made round an address; or a view of no bytes. */
static gears_view section_around(Local *local, const char *address) {
    Frame *frame = local->frame;
    Resolved resolved;
    if (!resolve_address(local, frame, address, &resolved))
        return (gears_view){resolved.address, resolved.bytes};
    for (uint32_t at = 0; at < frame->hold_count; at++) {
        const gears_view held = {frame->holds[at].address, frame->holds[at].bytes};
        if (is_within(held, address)) return held;
    }
    for (uint32_t at = frame->first_made; at < local->made_count; at++) {
        const gears_view made = {local->made[at]->memory, local->made[at]->bytes};
        if (is_within(made, address)) return made;
    }
    const Data *cell = pool_data_cell_at(address);
    return cell ? (gears_view){cell->memory, cell->bytes} : (gears_view){0};
}

void *gears_lend(size_t address, size_t size, size_t bytes, size_t *part, const char *name, const char *file,
                 int line) {
    Thread *thread = caller();
    const void *pointer = (const void *)address;
    const gears_site site = {file, line};
    const gears_view around = section_around(&thread->local, pointer);
    const size_t skipped = address - (uintptr_t)around.address;
    part[0] = part[1] = part[2] = 0;
    if (around.address) {
        part[0] = skipped / size;
        part[1] = smaller(divide_up(bytes, size), (around.bytes - skipped) / size);
        if (skipped % size == 0) return around.address;
    } else if (bytes != SIZE_MAX || !pointer) {
        part[1] = pointer ? divide_up(bytes, size) : 0;
        part[2] = 1;
        return NULL;
    }
    const char *const remedy = "make it with new, or give it to gears_wrap";
    lifetimes_fail(thread, failure_new(GEARS_MISUSE, &site,
                                       "par for: cannot tell how much of '%s' to move; %s", name, remedy));
    return NULL;
}
