/* What the runtime gives a kernel. Both C and OpenCL C read this file, so it has only macros. */
#ifndef GEARS_ARGUMENTS_H
#define GEARS_ARGUMENTS_H

/* The arguments in order: those of each data parameter, the values if there are any, and the rest. A
 * hand-written kernel's end after the extents. NEXT and LAST are given a type and a name. */
#define GEARS_DATA_ARGUMENTS(NEXT, position, qualifier)                                                      \
    NEXT(global uchar *qualifier, gears_buffer##position)                                                    \
    NEXT(ulong, gears_offset##position)                                                                      \
    NEXT(ulong, gears_count##position)

#define GEARS_ARGUMENTS(DATA, VALUES, NEXT, LAST)                                                            \
    DATA VALUES NEXT(ulong, gears_nx) NEXT(ulong, gears_ny) NEXT(ulong, gears_nz)                            \
        NEXT(global uint *, gears_status) LAST(ulong, gears_slots)

/* `gears_status` has a slot for each unfinished launch that may fail or be cancelled. `gears_slots` packs the
 * numbers of several, from its low bits up: the launch's own, and those of the launches whose results it
 * reads. Number 0 is none.
 *
 * The buffer begins with two uints for each slot: its status word, and how many records were asked for. The
 * word is 0, GEARS_CANCELLED, or the complement of the lowest index that failed. Each slot's records follow,
 * in ulongs: the index, counted across all dimensions, then a code and the details. The code is the check's
 * number, from 1, above the position of the data parameter that a subscript has missed. */
#define GEARS_SLOT_BITS 10
#define GEARS_SLOT_COUNT (1 << GEARS_SLOT_BITS)
#define GEARS_SLOT_WORDS 256
#define GEARS_RECORDS_OF(slot) (GEARS_SLOT_COUNT + GEARS_SLOT_WORDS * (slot))
#define GEARS_CANCELLED 1
#define GEARS_POSITION_BITS 6

#endif
