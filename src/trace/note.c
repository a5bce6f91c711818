#include "trace/note.h"

#include "base/containers/name_table.h"
#include "base/memory.h"

#include <stdlib.h>

NoteExtra *note_extra(Note *note) {
    if (!note->extra) note->extra = memory_new(sizeof *note->extra);
    return note->extra;
}

void note_drop_extra(Note *note) {
    if (!note->extra) return;
    sources_free(&note->extra->front);
    sources_free(&note->extra->commands);
    memory_free(note->extra);
    note->extra = NULL;
}

void note_request(Note *note, const gears_request *request) {
    const gears_continuation *next = request->continuation;
    const gears_gear *gear = next ? next->gear : request->gear;
    const size_t names = request->clauses ? request->clauses->after_count : 0;
    unsigned given = next ? 0 : gear->data_count, keys = 0;
    for (unsigned index = 0; next && index < next->open_count; index++)
        given += gear->parameters[index].mode >= GEARS_IN;
    for (unsigned index = 0; index < given; index++) keys += request->arguments[index].form >= GEARS_TAKE;
    if (!keys && !names) return;
    NoteExtra *extra = note->extra = memory_new(sizeof *extra + (keys + names) * sizeof(Wanted));
    for (size_t index = 0; index < names; index++)
        extra->wanted[extra->wanted_count++] = (Wanted){request->clauses->after[index], 0, GEARS_WHOLE};
    for (unsigned index = 0; index < given; index++) {
        const gears_argument *argument = &request->arguments[index];
        if (argument->form >= GEARS_TAKE)
            extra->wanted[extra->wanted_count++] =
                (Wanted){name_hash(0, argument->address), index, argument->form};
    }
}

static void gather_wanted(NoteExtra *extra, const Uses *uses, Sources *found) {
    for (const Wanted *wanted = extra->wanted; wanted < extra->wanted + extra->wanted_count; wanted++) {
        if (wanted->form == GEARS_WHOLE) {
            if (wanted->value) family_find_named(wanted->value, found);
            continue;
        }
        Data *data = wanted->index < uses->gear->data_count ? uses_at(uses, wanted->index).data : NULL;
        if (data) history_take(data, wanted->value, wanted->form == GEARS_PEEK, found);
    }
    extra->wanted_count = 0;
    for (unsigned at = 0; at < extra->front.count; at++)
        sources_include(found, sources_items(&extra->front)[at]);
    sources_empty(&extra->front);
}

/* The origin's arrow says all that one for data from the same gear could. */
static void drop_needless(const Note *note, Source self, Sources *found) {
    const Source starter = {.time = note->starter, .lane = note->origin.lane};
    Source *items = sources_items(found);
    unsigned kept = 0;
    for (unsigned at = 0; at < found->count; at++)
        if (!source_is_same(items[at], self) && !source_is_same(items[at], starter) &&
            !source_is_same(items[at], note->origin))
            items[kept++] = items[at];
    found->count = (uint8_t)kept;
}

void note_gather(Note *note, const Uses *uses, Source self, Sources *found) {
    sources_empty(found);
    if (note->extra) gather_wanted(note->extra, uses, found);
    Use use;
    for (unsigned index = 0; index < uses->gear->data_count; index++)
        if (uses_get(uses, index, &use)) history_enter(&use, self, found);
    if (note->joins) children_join(&note->children, found);
    note->joins = false;
    drop_needless(note, self, found);
}

void uses_leave(const Uses *uses, Source self, Source end) {
    Use use;
    for (unsigned index = 0; index < uses->gear->data_count; index++) {
        if (!uses_get(uses, index, &use)) continue;
        if (use_is_shared(&use))
            history_add(&use, end);
        else
            history_replace(&use, self, end);
    }
}

void note_end(Note *note, Sources *ends) {
    note_drop_extra(note);
    children_close(&note->children, note->family, ends);
}
