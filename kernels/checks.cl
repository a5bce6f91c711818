/* How an index fails. It notes why in its gears_call, and leaves each function that it is in by the label
 * gears_leave. Its work-item then records that, outside all loops so as to hold no registers, and ends. The
 * others go on. The translator defines GEARS_RECORD_WORDS before this. */

#ifndef GEARS_CHECKS_ALL
#define GEARS_CHECKS_ALL 0
#endif

#define GEARS_CODE(check, position) ((check) << GEARS_POSITION_BITS | (position))
#define GEARS_RECORDED 1

/* Both are expressions. The second is for after a call. */
#define GEARS_LEAVE_IF(condition, code, detail)                                                              \
    ({ if (condition) { gears_here->failure = code, gears_here->place = detail; goto gears_leave; } (void)0; })
#define GEARS_FOLLOW_IF(condition) ({ if (condition) goto gears_leave; (void)0; })

#define GEARS_BEGIN_CHECKS here.status = gears_status, here.slots = gears_slots, here.nx = nx, here.ny = ny
#define GEARS_RUN_INDEX(call, has_failed) { here.failure = here.place = 0; call; if (has_failed) goto gears_end; }
#define GEARS_END_CHECKS return; gears_end: gears_record_failure(&here)

/* The section that a pointer points into. */
typedef struct {
    ulong start, bytes;
    uint position;
} gears_bounds;

#define GEARS_UNBOUNDED ((gears_bounds){0, ULONG_MAX, 0})

GEARS_INLINE gears_bounds gears_bounds_of(const gears_call *here, uint position) {
    return (gears_bounds){(uintptr_t)here->data[position].address, here->data[position].bytes, position};
}

/* The lowest offset at which an object of this size does not fit. */
GEARS_INLINE ulong gears_limit(gears_bounds bounds, ulong size) {
    return bounds.bytes < size ? 0 : bounds.bytes - size + 1;
}

/* The parameter at a position. A subscript that is no constant would move all of `here` out of registers. */
#define GEARS_WITH_DATA(here, position, at)                                                                  \
    for (int at = 0; at < GEARS_DATA_COUNT; at++) if (at == (position))

/* Whether bytes within a block's span lie outside the block. */
GEARS_INLINE bool gears_meets_gap(const gears_call *here, gears_bounds bounds, ulong offset, ulong size) {
    GEARS_WITH_DATA(here, bounds.position, at) {
        const gears_data *data = &here->data[at];
        return bounds.start && ((data->runs[0] && offset % data->sizes[0] + size > data->runs[0]) ||
                                (data->runs[1] && offset % data->sizes[1] + size > data->runs[1]));
    }
    return false;
}

/* Gives the room for the details, or null if a lower index has failed already. The host picks the lowest of
 * the records, so no work-item waits for another. */
GEARS_INLINE global ulong *gears_record(const gears_call *here, uint code) {
    const ulong index = (here->z * here->ny + here->y) * here->nx + here->x;
    const uint slot = here->slots % GEARS_SLOT_COUNT;
    const uint word = ~(uint)min(index, (ulong)~(uint)(GEARS_CANCELLED + 1));
    if (atomic_max(here->status + 2 * slot, word) >= word) return 0;
    const uint number = atomic_inc(here->status + 2 * slot + 1);
    if (number >= GEARS_SLOT_WORDS / GEARS_RECORD_WORDS) return 0;
    global ulong *record = (global ulong *)here->status + GEARS_RECORDS_OF(slot) + number * GEARS_RECORD_WORDS;
    record[0] = index;
    record[1] = code;
    return record + 2;
}

GEARS_INLINE void gears_record_failure(const gears_call *here) {
    global ulong *details = here->failure == GEARS_RECORDED ? 0 : gears_record(here, here->failure);
    if (!details) return;
    details[0] = here->place;
#if GEARS_RECORD_WORDS >= 6
    GEARS_WITH_DATA(here, here->failure % (1 << GEARS_POSITION_BITS), at) {
        const gears_data *data = &here->data[at];
        details[1] = data->sizes[0], details[2] = data->sizes[1], details[3] = data->sizes[2];
    }
#endif
}

/* A string that is printed with a precision need have no end, so none is read past its data gear's. */
GEARS_INLINE ulong gears_text_length_in(const gears_call *here, global uchar *text, ulong most) {
    ulong rest = 0;
    for (int i = 0; i < GEARS_DATA_COUNT; i++) {
        const ulong offset = (uintptr_t)text - (uintptr_t)here->data[i].address;
        if (offset < here->data[i].bytes) rest = max(rest, here->data[i].bytes - offset);
    }
    return min(rest, most);
}

/* Copies at most `most` letters and an end. A null pointer reads as the C library prints it. */
#define GEARS_RECORD_TEXT(details, text, most)                                                               \
    {                                                                                                        \
        global uchar *letters = (global uchar *)(details);                                                   \
        const ulong room = text ? most : 0;                                                                  \
        for (ulong at = 0; at <= room && (letters[at] = at < room ? text[at] : 0); at++) {}                  \
        for (int at = 0; !text && at < 7; at++) letters[at] = "(null)"[at];                                  \
    }
