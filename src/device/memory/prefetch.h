/* Predicts when the host will read what a kernel writes, so that the download can be queued right behind the
 * kernel. A round is some writes on a device, and then a read on the host of all that the last one wrote.
 * Once several rounds in a row are alike, the next is expected to be so too. */
#ifndef GEARS_DEVICE_PREFETCH_H
#define GEARS_DEVICE_PREFETCH_H

#include "base/containers/range_set.h"

enum { ROUNDS_TO_PREDICT = 4 };

typedef struct PrefetchPredictor {
    Span written, usual_span;
    size_t writes, usual_writes, rounds;
} PrefetchPredictor;

static inline bool prefetch_is_due(const PrefetchPredictor *predictor) {
    return predictor->writes == predictor->usual_writes &&
           predictor->written.offset == predictor->usual_span.offset &&
           predictor->written.bytes == predictor->usual_span.bytes;
}

/* Gives whether the host is expected to read it next. */
static inline bool prefetch_note_write(PrefetchPredictor *predictor, Span span) {
    predictor->writes++;
    predictor->written = span;
    return predictor->rounds >= ROUNDS_TO_PREDICT && prefetch_is_due(predictor);
}

static inline void prefetch_note_read(PrefetchPredictor *predictor, Span span) {
    const Span written = predictor->written;
    if (!predictor->writes || span.offset > written.offset ||
        span.offset + span.bytes < written.offset + written.bytes)
        return;
    *predictor = (PrefetchPredictor){.usual_span = written,
                                     .usual_writes = predictor->writes,
                                     .rounds = prefetch_is_due(predictor) ? predictor->rounds + 1 : 1};
}

#endif
