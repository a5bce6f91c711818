/* What the trace knows of a task. It travels in the task's call, and in its open while a gear runs; whoever
 * has those has the note to itself. All zeros is a task that came from nowhere, and that nobody waits for. */
#ifndef GEARS_TRACE_NOTE_H
#define GEARS_TRACE_NOTE_H

#include "context/frame.h"
#include "trace/family.h"
#include "trace/history.h"

/* A name in an `after`, or the key of a take or a peek. */
typedef struct Wanted {
    uint64_t value;
    unsigned index; /* of the key's parameter */
    gears_form form;
} Wanted;

/* What few calls need. */
typedef struct NoteExtra {
    SpinLock lock; /* for the chunks of a loop */
    Source self;   /* the start of a loop, or the ticket of a launch */
    Source last_command;
    Sources front;    /* the latest of its chunks or commands; before those, what they wait for */
    Sources commands; /* the same, for the device's part of a loop that it shares with the host */
    bool has_front;
    size_t wanted_count;
    Wanted wanted[];
} NoteExtra;

typedef struct Note {
    Source origin;    /* its par goto, or the gear before it */
    uint64_t starter; /* the time of the source that stands for that gear in histories */
    Family *family;
    Children children;
    NoteExtra *extra;
    bool joins;
    bool is_in_crowd; /* it has so many siblings that their family is only read */
} Note;

ALWAYS_INLINE Note *note_of(const Call *call) { return call_note(call); }

NoteExtra *note_extra(Note *note);
void note_drop_extra(Note *note);

/* Keeps the request's keys and names. */
void note_request(Note *note, const gears_request *request);

/* A gear's uses of data gears: its holds if it has a frame, and otherwise its call's claims. */
typedef struct Uses {
    const gears_gear *gear;
    const Hold *holds;
    const Claim *claims;
} Uses;

ALWAYS_INLINE Uses uses_of_call(const Call *call) { return (Uses){call->gear, NULL, call->claims}; }

ALWAYS_INLINE Use uses_at(const Uses *uses, unsigned index) {
    const gears_mode mode = uses->gear->data_parameters[index]->mode;
    if (uses->holds)
        return (Use){uses->holds[index].data, uses->holds[index].address, uses->holds[index].bytes, mode};
    ASSUME(uses->claims);
    return (Use){uses->claims[index].data, uses->claims[index].address, uses->claims[index].bytes, mode};
}

/* Gives false for a parameter that is empty or only passed. */
ALWAYS_INLINE bool uses_get(const Uses *uses, unsigned index, Use *use) {
    *use = uses_at(uses, index);
    return use->data && !uses->gear->data_parameters[index]->is_passed;
}

/* Fills `found` with all that a gear depends on as it starts, but for its origin. */
void note_gather(Note *note, const Uses *uses, Source self, Sources *found);

/* As the gear that entered as `self` ends. */
void uses_leave(const Uses *uses, Source self, Source end);

/* Ends the task at `ends`, which it takes over. */
void note_end(Note *note, Sources *ends);

#endif
