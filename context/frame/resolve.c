#include "context/frame/resolve.h"

#include "context/data/links.h"

#include <stdio.h>

enum { MOST_DIMENSIONS = 3, MOST_CUT_TEXT = 48 };

static Fault resolve_among_holds(Frame *frame, const void *address, Resolved *resolved) {
    Hold *found = NULL;
    for (uint32_t index = 0; index < frame->hold_count; index++) {
        Hold *hold = &frame->holds[index];
        if (frame->context.data[index].address != address) continue;
        if (found && found->bytes != hold->bytes) return FAULT_AMBIGUOUS;
        if (!found || found->mode == GEARS_IN) found = hold;
    }
    if (!found) return FAULT_NOT_HELD;
    *resolved = resolved_from_hold(found);
    return FAULT_NONE;
}

Fault resolve_address(Local *local, Frame *frame, const void *address, Resolved *resolved) {
    const Fault fault = resolve_among_holds(frame, address, resolved);
    if (fault != FAULT_NOT_HELD) return fault;
    Data *data = data_near(local, address);
    if (UNLIKELY(!data)) return FAULT_NOT_DATA;
    *resolved = (Resolved){data, data->memory, data->bytes, NULL, NO_PITCH};
    if (LIKELY(frame_has_made(local, frame, data))) return FAULT_NONE;
    return data_flags(data) & DATA_KEPT && data->keeps ? FAULT_NONE : FAULT_NOT_HELD;
}

Fault resolve_to_claim(Local *local, Frame *frame, const void *address, Resolved *resolved) {
    const Fault fault = resolve_address(local, frame, address, resolved);
    if (LIKELY(fault || resolved->source || !links_exist())) return fault;
    return frame_has_made(local, frame, resolved->data) || !links_alone_keep(resolved->data) ? FAULT_NONE
                                                                                             : FAULT_NOT_HELD;
}

/* ---- Blocks ---- */

/* Gives the number of dimensions. */
static int list_cuts(const gears_argument *argument, gears_cut cuts[MOST_DIMENSIONS]) {
    const size_t reach = argument->form == GEARS_SECTION ? 0 : argument->reach;
    cuts[0] = (gears_cut){argument->first, argument->count, argument->element_size, reach};
    if (argument->form != GEARS_BLOCK) return 1;
    cuts[1] = argument->cuts[0];
    cuts[2] = argument->cuts[1];
    return cuts[2].element_size ? 3 : 2;
}

/* Only a block may end within an element. */
static size_t extent_held(const Resolved *held, const gears_cut *cuts, int dimension) {
    const size_t size = cuts[dimension].element_size,
                 outer = dimension ? cuts[dimension - 1].element_size : 0;
    if (held->pitch.row) return gears_extent_of(held->bytes, outer, size);
    return (dimension ? outer : held->bytes) / (size + !size);
}

ALWAYS_INLINE bool is_cut_within(const gears_cut *cut, size_t extent) {
    return cut->first <= extent && cut->count <= extent - cut->first && cut->reach <= extent;
}

static bool keeps_pitch(Pitch held, const gears_cut *cuts, int dimensions) {
    return !held.row || (pitch_outermost(held) == cuts[0].element_size &&
                         (!held.plane || dimensions == 1 || held.row == cuts[1].element_size));
}

static Fault cut_block(const gears_cut *cuts, int dimensions, Resolved *resolved) {
    const size_t size = cuts[dimensions - 1].element_size;
    if (!keeps_pitch(resolved->pitch, cuts, dimensions)) return FAULT_OTHER_PITCH;
    size_t offset = 0, bytes = resolved->pitch.row && size ? (resolved->bytes - 1) % size + 1 : size;
    bool is_empty = !size, has_gaps = bytes != size;
    Pitch pitch = resolved->pitch;
    for (int d = 0; d < dimensions; d++) {
        const gears_cut *cut = &cuts[d];
        if (!is_cut_within(cut, extent_held(resolved, cuts, d))) return FAULT_BLOCK_OUTSIDE;
        offset += cut->first * cut->element_size;
        bytes += (cut->count - 1) * cut->element_size;
        is_empty |= !cut->count;
        if (!d || cut->count * cut->element_size == cuts[d - 1].element_size) continue;
        has_gaps = true;
        if (!pitch.plane) pitch = (Pitch){cuts[d - 1].element_size, d == 2 ? cuts[0].element_size : 0};
    }
    if (is_empty) {
        *resolved = (Resolved){.address = resolved->address};
        return FAULT_NONE;
    }
    resolved->address += offset;
    resolved->bytes = bytes;
    resolved->pitch = has_gaps ? pitch : NO_PITCH;
    return FAULT_NONE;
}

/* A section of a block's elements, as opposed to its rows, must lie in one row. */
static Fault cut_section(const gears_argument *argument, const gears_cut *cut, Resolved *resolved) {
    Resolved part = *resolved;
    if (cut->element_size && cut->reach > resolved->bytes / cut->element_size) return FAULT_REACHES_OUTSIDE;
    if (!section_cut(argument, &part)) return FAULT_OUTSIDE;
    part.pitch = NO_PITCH;
    const Block held = resolved_block(resolved), wanted = resolved_block(&part);
    if (!block_covers(&held, &wanted)) return FAULT_OTHER_PITCH;
    *resolved = part.bytes ? part : (Resolved){.address = part.address};
    return FAULT_NONE;
}

/* The usual block, with no division: one of two dimensions, with gaps, from something that has none. */
ALWAYS_INLINE bool cut_tile(const gears_argument *argument, Resolved *resolved) {
    if (argument->form != GEARS_BLOCK || resolved->pitch.row) return false;
    const gears_cut *cut = argument->cuts;
    const size_t row = argument->element_size;
    Resolved rows = *resolved, columns = {.address = resolved->address, .bytes = row};
    if (cut[1].element_size || argument->reach || cut->reach || !section_cut(argument, &rows) ||
        !rows.bytes ||
        !section_cut(
            &(gears_argument){.first = cut->first, .count = cut->count, .element_size = cut->element_size},
            &columns) ||
        !columns.bytes || columns.bytes == row)
        return false;
    resolved->address = rows.address + (columns.address - resolved->address);
    resolved->bytes = rows.bytes - row + columns.bytes;
    resolved->pitch.row = row;
    return true;
}

static NEVER_INLINE Fault cut_in_general(const gears_argument *argument, Resolved *resolved) {
    if (argument->form == GEARS_WRONG_ROWS) return FAULT_WRONG_ROWS;
    if (argument->form == GEARS_BLOCK_BY_SPAN) {
        resolved->pitch = (Pitch){argument->cuts[0].element_size, argument->cuts[1].element_size};
        return section_cut(argument, resolved) ? FAULT_NONE : FAULT_OUTSIDE;
    }
    gears_cut cuts[MOST_DIMENSIONS];
    const int dimensions = list_cuts(argument, cuts);
    if (dimensions == 1 && (!resolved->pitch.row || !keeps_pitch(resolved->pitch, cuts, 1)))
        return cut_section(argument, cuts, resolved);
    return cut_block(cuts, dimensions, resolved);
}

Fault resolve_narrow_slowly(const gears_argument *argument, Resolved *resolved) {
    return cut_tile(argument, resolved) ? FAULT_NONE : cut_in_general(argument, resolved);
}

static Failure *block_failure(const gears_site *site, const char *subject, const gears_argument *argument,
                              const Resolved *resolved) {
    gears_cut cuts[MOST_DIMENSIONS];
    const int dimensions = list_cuts(argument, cuts);
    char wanted[MOST_DIMENSIONS * MOST_CUT_TEXT], held[MOST_DIMENSIONS * MOST_CUT_TEXT];
    const char *noun = dimensions == 1 ? "section" : "block";
    for (int d = 0, in_wanted = 0, in_held = 0; d < dimensions; d++) {
        const size_t extent = extent_held(resolved, cuts, d);
        if (cuts[d].reach > extent)
            return failure_new(GEARS_MISUSE, site,
                               "%s: the first %s ends at %td in dimension %d, outside the %zu held here",
                               subject, noun, (ptrdiff_t)cuts[d].reach, d, extent);
        if (cuts[d].reach && cuts[d].count == SIZE_MAX)
            return failure_new(GEARS_MISUSE, site,
                               "%s: in dimension %d, a %s reaches outside the one that it is cut from",
                               subject, d, noun);
        in_wanted += snprintf(wanted + in_wanted, MOST_CUT_TEXT, "%s%td:%td", d ? ", " : "",
                              (ptrdiff_t)cuts[d].first, (ptrdiff_t)cuts[d].count);
        in_held += snprintf(held + in_held, MOST_CUT_TEXT, "%s%zu", d ? " x " : "", extent);
    }
    return failure_new(GEARS_MISUSE, site, "%s: %s [%s] reaches outside the %s %s held here", subject, noun,
                       wanted, held, dimensions == 1 ? "rows" : "elements");
}

/* ---- Messages ---- */

Failure *resolve_failure(Fault fault, const gears_site *site, const char *subject,
                         const gears_argument *argument, const Resolved *resolved) {
    const void *address = argument->address;
    switch (fault) {
    case FAULT_NOT_DATA:
        if (!address)
            return failure_new(GEARS_MISUSE, site, "%s: a null pointer is not a data gear", subject);
        return failure_new(
            GEARS_MISUSE, site,
            "%s: the pointer is not a data gear, or no longer one; make one with new or gears_wrap, "
            "hand on a part of one as p[first:count], and hold a stored pointer with gears_keep",
            subject);
    case FAULT_NOT_HELD:
        return failure_new(GEARS_MISUSE, site,
                           "%s: the pointer is not a data gear that is held here: it was neither made nor "
                           "received here, or it has been released, and no gears_keep holds it",
                           subject);
    case FAULT_AMBIGUOUS:
        return failure_new(GEARS_MISUSE, site,
                           "%s: the pointer is ambiguous, as sections of different sizes start there; use "
                           "a parameter's name",
                           subject);
    case FAULT_OUTSIDE:
        if (resolved->bytes > PTRDIFF_MAX / 4) /* plain memory of unknown size */
            return failure_new(GEARS_MISUSE, site, "%s: section [%td:%td] has an impossible length", subject,
                               (ptrdiff_t)argument->first, (ptrdiff_t)argument->count);
        return failure_new(GEARS_MISUSE, site,
                           "%s: section [%td:%td] reaches outside the %zu elements held here", subject,
                           (ptrdiff_t)argument->first, (ptrdiff_t)argument->count,
                           resolved->bytes / (argument->element_size ? argument->element_size : 1));
    case FAULT_REACHES_OUTSIDE:
        return failure_new(GEARS_MISUSE, site,
                           "%s: the first section ends at %td, outside the %zu elements held here", subject,
                           (ptrdiff_t)argument->reach, resolved->bytes / argument->element_size);
    case FAULT_BLOCK_OUTSIDE: return block_failure(site, subject, argument, resolved);
    case FAULT_OTHER_PITCH:
        return failure_new(
            GEARS_MISUSE, site,
            "%s: a part of a block must have the rows of its array, of %zu bytes, or lie in one row", subject,
            resolved->pitch.row);
    case FAULT_WRONG_ROWS:
        return failure_new(GEARS_MISUSE, site, "%s: its rows have the length %td, but the array's have %zu",
                           subject, (ptrdiff_t)argument->first, argument->count);
    default:
        return failure_new(GEARS_MISUSE, site, "%s: a data gear received as %s can only be handed on as that",
                           subject, mode_name(resolved->source->mode));
    }
}
