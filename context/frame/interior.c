#include "context/frame/interior.h"

#include "context/data/address_map.h"
#include "context/frame/leases.h"
#include "context/frame/plain.h"

static size_t variable_bytes(const gears_argument *argument) {
    return argument->parameter & GEARS_UNKNOWN_BYTES;
}
static bool is_in_variable(const gears_argument *argument) {
    return variable_bytes(argument) != GEARS_UNKNOWN_BYTES;
}

static bool is_within(uintptr_t address, const char *first, size_t bytes) {
    return address - (uintptr_t)first < bytes;
}

/* What follows `address` in a hold that has it: of a block, the rest of that row. */
static bool find_in_holds(Frame *frame, uintptr_t address, gears_mode mode, Resolved *rest) {
    *rest = (Resolved){0};
    for (uint32_t index = 0; index < frame->hold_count; index++) {
        Hold *hold = &frame->holds[index];
        /* A reducer's body sees its private copy. */
        const char *seen = frame->context.data[index].address;
        if (!hold->data || !is_within(address, seen, hold->bytes)) continue;
        const uintptr_t own = (uintptr_t)hold->address + (address - (uintptr_t)seen);
        const Block block = hold_block(hold);
        const Interval run = block_run_from(&block, own);
        const bool is_allowed = mode_allows(hold->mode, mode);
        const bool was_allowed = rest->source && mode_allows(rest->source->mode, mode);
        if (run.first == own && (is_allowed == was_allowed ? run.end - own > rest->bytes : is_allowed))
            *rest = (Resolved){hold->data, (char *)own, run.end - own, hold, NO_PITCH};
    }
    return rest->data;
}

/* Only a wrap can be part of a variable. */
static Data *data_around(const gears_argument *argument, uintptr_t address) {
    Data *cell = pool_data_cell_at((const void *)address);
    if (cell) return cell;
    if (is_in_variable(argument) && !address_map_has_wraps()) return NULL;
    return address_map_find_around((const void *)address);
}

static Fault find_rest(Local *local, const gears_argument *argument, uintptr_t address, gears_mode mode,
                       Resolved *rest) {
    if (find_in_holds(local->frame, address, mode, rest)) return FAULT_NONE;
    Data *data = data_around(argument, address);
    if (!data) return FAULT_NOT_DATA;
    const bool is_held =
        frame_has_made(local, local->frame, data) || (data_flags(data) & DATA_KEPT && data->keeps);
    if (!is_held) return FAULT_NOT_HELD;
    if (!is_within(address, data->memory, data->bytes + 1)) return FAULT_NOT_DATA;
    *rest =
        (Resolved){data, (char *)address, (uintptr_t)data->memory + data->bytes - address, NULL, NO_PITCH};
    return FAULT_NONE;
}

/* The same elements, counted from the first of them. */
static void rebase(gears_argument *argument) {
    argument->address =
        (const void *)((uintptr_t)argument->address + argument->first * argument->element_size);
    if (argument->form != GEARS_SECTION && argument->reach) argument->reach -= argument->first;
    argument->first = 0;
}

static Fault resolve_plain(Local *local, gears_argument argument, gears_mode mode, const gears_site *site,
                           Resolved *resolved) {
    const uintptr_t base = (uintptr_t)argument.address;
    const bool is_variable = is_in_variable(&argument);
    if (!is_variable && (ptrdiff_t)argument.first < 0) rebase(&argument);
    const uintptr_t first = (uintptr_t)argument.address;
    if (first < PLAIN_ADDRESSES.first || first >= PLAIN_ADDRESSES.end) return FAULT_NOT_DATA;
    const Watched *watched = leases_find_local(local, first);
    const uintptr_t end = is_variable ? base + variable_bytes(&argument)
                          : watched   ? watched->addresses.end
                                      : PLAIN_ADDRESSES.end;
    *resolved = (Resolved){.address = (char *)first, .bytes = end - first};
    const Fault fault = resolve_narrow(&argument, mode, resolved);
    if (fault || !resolved->bytes) return fault;
    const bool is_local = watched && watched->flags & GEARS_LEASE_CLAIMED;
    const Interval used = {first, is_variable ? end : (uintptr_t)resolved->address + resolved->bytes};
    resolved->data = plain_extend(local, is_local ? watched->addresses : used, is_local, site);
    return FAULT_NONE;
}

static bool is_of_data_gear(const Resolved *resolved) {
    return resolved->data && resolved->data->storage != STORAGE_PLAIN;
}

/* What is left of the data gear that the part is in, and the part as a section of that. */
static Fault find_data_gear(Local *local, const gears_argument *part, gears_mode mode,
                            gears_argument *section, Resolved *rest) {
    *section = *part;
    rebase(section);
    const Fault fault = find_rest(local, part, (uintptr_t)section->address, mode, rest);
    if (fault != FAULT_NOT_DATA || section->address == part->address || is_in_variable(part)) return fault;
    /* It may have left the data gear that its pointer is in. */
    *section = *part;
    const Fault other = find_rest(local, part, (uintptr_t)part->address, mode, rest);
    return other || is_of_data_gear(rest) ? other : FAULT_NOT_DATA;
}

static Fault resolve_part(Local *local, const gears_argument *part, gears_mode mode, const gears_site *site,
                          Resolved *resolved) {
    if (!part->count && part->form == GEARS_SECTION && !part->first) {
        *resolved = (Resolved){.address = (char *)part->address};
        return FAULT_NONE;
    }
    gears_argument section;
    const Fault fault = find_data_gear(local, part, mode, &section, resolved);
    if (fault == FAULT_NOT_DATA) return resolve_plain(local, *part, mode, site, resolved);
    return fault ? fault : resolve_narrow(&section, mode, resolved);
}

Fault interior_resolve(Local *local, const gears_argument *argument, gears_mode mode, const gears_site *site,
                       Fault fault, Resolved *resolved) {
    if (!(argument->parameter & GEARS_ANY_MEMORY) || fault == FAULT_WRONG_ROWS) return fault;
    gears_argument part = *argument;
    if (part.form == GEARS_WHOLE) part.form = GEARS_SECTION;
    /* A fault in a data gear that starts at the address stands, unless a variable may go on past that. */
    const bool stands =
        argument->form == GEARS_WHOLE
            ? fault >= FAULT_AMBIGUOUS
            : fault > FAULT_AMBIGUOUS && !is_in_variable(argument) && is_of_data_gear(resolved);
    if (!stands) fault = resolve_part(local, &part, mode, site, resolved);
    if (argument->parameter & GEARS_MAY_BE_UNHELD &&
        (fault == FAULT_NOT_HELD || fault == FAULT_STRONGER_MODE))
        return resolve_plain(local, part, mode, site, resolved);
    return fault;
}
