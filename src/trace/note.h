/* What the trace keeps in a call, from its par goto or goto until its gear begins or the call ends.
 *
 * Whoever has the call has the note to itself, except that a loop's chunks all read it, and that device
 * commands change it under their own lock. All zeros is a call that has no starter. */
#ifndef GEARS_TRACE_NOTE_H
#define GEARS_TRACE_NOTE_H

#include "context/frame/frame.h"
#include "trace/events.h"

/* A name in an `after`, if `form` is GEARS_WHOLE; otherwise the key of a take or a peek. */
typedef struct Awaited {
    uint64_t value; /* the name, or the key's hash */
    unsigned index; /* of the key's parameter */
    gears_form form;
} Awaited;

typedef struct TraceNote {
    ArrowTail origin; /* its par goto, the gear that went on to it, or the start of its loop */
    Awaited *awaited; /* NULL, or a list that ends with a value of 0 */
    uint64_t task, call, at;
    bool joins;          /* this and the three before it are as in Facts */
    bool is_past_origin; /* a device command has waited for the origin, on behalf of the later ones */
} TraceNote;

ALWAYS_INLINE TraceNote *note_of(const Call *call) { return call_note(call); }

/* Keeps the request's keys and names. */
void note_request(TraceNote *note, const gears_request *request);
void note_free(TraceNote *note);

/* The rest need the lock of `events`. */

/* Fill `facts->uses` from a running gear's holds, from what it has waited to touch, or from the claims of a
 * call that has no frame. */
void note_holds(Events *events, Facts *facts, const Frame *frame);
void note_touch(Events *events, Facts *facts, const Range *range, bool is_write);
void note_claims(Events *events, Facts *facts, const Call *call);

/* Gives a call's next slice its origin and its facts, but for the uses. Only the first slice gets those that
 * say what the call waits for. `slice` has its lane and start. */
void note_describe(Events *events, const Call *call, Slice *slice);

/* The instant of a put. `data` may be NULL. */
void note_put(Events *events, const char *key, Data *data, unsigned lane, uint64_t time);

#endif
