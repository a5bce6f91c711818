/* The names and numbers of the trace format, which the runtime writes and gears-trace reads. See
 * docs/tracing.md.
 *
 * Users keep traces, so gears-trace must go on reading all of them as it does now. */
#ifndef GEARS_FORMAT_H
#define GEARS_FORMAT_H

#include <stdbool.h>

/* It goes up when the previous gears-trace would misread the file, as with a new kind of slice or arrow. */
enum { FORMAT_VERSION = 3 };

/* A slice's "cat". A gear has none, to keep the commonest event short. */
typedef enum SliceKind {
    SLICE_GEAR,
    SLICE_RESUMED, /* the rest of a gear, after gears_wait */
    SLICE_LOOP,    /* the start of an iterate */
    SLICE_CHUNK,
    SLICE_LOOP_END,
    SLICE_RUNTIME, /* a gear of the runtime's own */
    SLICE_KERNEL,
    SLICE_UPLOAD,
    SLICE_DOWNLOAD,
    SLICE_MESSAGE,
    SLICE_THREAD, /* a thread of the program's, outside any gear */
    SLICE_PAUSE,  /* a starter lets its children catch up */
    SLICE_KINDS
} SliceKind;

/* An arrow's "name". */
typedef enum ArrowKind {
    ARROW_DATA,
    ARROW_PAR,
    ARROW_GOTO,
    ARROW_JOIN,
    ARROW_AFTER,
    ARROW_PUT,
    ARROW_RESUME,
    ARROW_LOOP,
    ARROW_MESSAGE,
    ARROW_KINDS
} ArrowKind;

/* Padded, so that a copy of one has a constant size. */
typedef struct Word {
    char text[15];
    unsigned char length;
} Word;

extern const Word slice_words[SLICE_KINDS], arrow_words[ARROW_KINDS];

/* These leave their source at the moment of their "s" event. All others leave at its end. */
static inline bool arrow_leaves_midway(ArrowKind kind) {
    return kind == ARROW_PAR || kind == ARROW_PUT || kind == ARROW_MESSAGE;
}

static inline bool slice_is_work(SliceKind kind) { return kind < SLICE_THREAD; }

/* An arrow's ends lie this far inside their slices, so that no viewer's rounding takes them outside.
 * Timestamps on one lane are at least STAMP_STEP apart. Both are in nanoseconds. */
enum { INSET = 2, STAMP_STEP = 3 * INSET };

/* Ranges of "tid". Worker n has n + 1. */
enum { LANE_THREADS = 10000, LANE_BLOCKING = 30000, LANE_DEVICE = 50000, LANE_END = 60000 };

#endif
