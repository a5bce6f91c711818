#include "trace/note.h"

#include "base/containers/name_table.h"
#include "base/memory.h"

/* Never 0, and exact in any reader of JSON. */
static uint64_t key_hash(const char *key) { return (uint32_t)name_hash(0, key) + UINT64_C(1); }

/* An address would not do, since a later data gear may get the same one. */
static uint64_t id_of(Events *events, Data *data) {
    if (!data_id(data)) data_set_id(data, events_new_id(events));
    return data_id(data);
}

void note_request(TraceNote *note, const gears_request *request) {
    const gears_continuation *next = request->continuation;
    const gears_gear *gear = next ? next->gear : request->gear;
    const size_t names = request->clauses ? request->clauses->after_count : 0;
    unsigned given = next ? 0 : gear->data_count, keys = 0;
    for (unsigned index = 0; next && index < next->open_count; index++)
        given += gear->parameters[index].mode >= GEARS_IN;
    for (unsigned index = 0; index < given; index++) keys += request->arguments[index].form >= GEARS_TAKE;
    if (!keys && !names) return;
    Awaited *awaited = note->awaited = memory_new((keys + names + 1) * sizeof *awaited);
    for (size_t index = 0; index < names; index++)
        if (request->clauses->after[index])
            *awaited++ = (Awaited){request->clauses->after[index], 0, GEARS_WHOLE};
    for (unsigned index = 0; index < given; index++) {
        const gears_argument *argument = &request->arguments[index];
        if (argument->form >= GEARS_TAKE)
            *awaited++ = (Awaited){key_hash(argument->address), index, argument->form};
    }
}

void note_free(TraceNote *note) {
    if (!note->awaited) return;
    memory_free(note->awaited);
    note->awaited = NULL;
}

/* Commute tasks take turns, so they count as writers, in the order that they happened to take. The position
 * counts from the record, because a true offset would read the cache line that the starter keeps writing. */
ALWAYS_INLINE void add_use(Events *events, Facts *facts, const gears_parameter *parameter, Data *data,
                           Block block) {
    if (!data || parameter->is_passed) return;
    const bool is_shared = parameter->mode == GEARS_IN || mode_reduces(parameter->mode);
    const uint64_t position = (block.first - (uintptr_t)data) % (UINT64_C(1) << 52);
    facts->has_blocks = (facts->use_count && facts->has_blocks) || block.pitch.row;
    facts->uses[facts->use_count++] =
        (DataUse){id_of(events, data), is_shared ? parameter->mode : 0, position, block.bytes, block.pitch};
}

void note_holds(Events *events, Facts *facts, const Frame *frame) {
    const gears_gear *gear = frame->context.gear;
    for (unsigned index = 0; index < smaller(gear->data_count, GEARS_MOST_DATA_PARAMETERS); index++) {
        const Hold *hold = &frame->holds[index];
        add_use(events, facts, gear->data_parameters[index], hold->data, hold_block(hold));
    }
}

void note_touch(Events *events, Facts *facts, const Range *range, bool is_write) {
    add_use(events, facts, &(gears_parameter){.mode = is_write ? GEARS_INOUT : GEARS_IN}, range->data,
            (Block){(uintptr_t)range->data->memory + range->offset, range->bytes, NO_PITCH});
}

static void add_claims(Events *events, Facts *facts, const Call *call, unsigned first) {
    for (unsigned index = first; index < smaller(call->gear->data_count, first + GEARS_MOST_DATA_PARAMETERS);
         index++)
        add_use(events, facts, call->gear->data_parameters[index], call->claims[index].data,
                call_block(call, index));
}

void note_claims(Events *events, Facts *facts, const Call *call) { add_claims(events, facts, call, 0); }

/* A plan may have more than one event has room for. */
static NEVER_INLINE void write_further_uses(Events *events, const Call *call, const Slice *slice) {
    for (unsigned first = GEARS_MOST_DATA_PARAMETERS; first < call->gear->data_count;
         first += GEARS_MOST_DATA_PARAMETERS) {
        Facts facts = {0};
        add_claims(events, &facts, call, first);
        events_instant(events, "uses", slice->lane, slice->start + INSET, NULL, &facts);
    }
}

static void write_awaited(Events *events, const Call *call, const Awaited *awaited, const Slice *slice) {
    const uint64_t time = slice->start + INSET;
    Data *data = awaited->index < call->gear->data_count ? call->claims[awaited->index].data : NULL;
    if (awaited->form == GEARS_WHOLE)
        events_instant(events, "after", slice->lane, time, (EventArg[]){{"task", NULL, awaited->value}, {0}},
                       NULL);
    else if (data)
        events_instant(events, awaited->form == GEARS_PEEK ? "peek" : "take", slice->lane, time,
                       (EventArg[]){{"data", NULL, id_of(events, data)}, {"hash", NULL, awaited->value}, {0}},
                       NULL);
}

void note_describe(Events *events, const Call *call, Slice *slice) {
    TraceNote *note = note_of(call);
    slice->origin = note->origin;
    slice->facts.task = note->task;
    slice->facts.call = note->call;
    slice->facts.joins = note->joins;
    if (UNLIKELY(call->gear->data_count > GEARS_MOST_DATA_PARAMETERS) && slice->facts.use_count)
        write_further_uses(events, call, slice);
    if (LIKELY(!note->awaited && !note->call)) return;
    for (const Awaited *awaited = note->awaited; awaited && awaited->value; awaited++)
        write_awaited(events, call, awaited, slice);
    note_free(note);
    note->task = 0;
    note->joins = false;
}

void note_put(Events *events, const char *key, Data *data, unsigned lane, uint64_t time) {
    const EventArg args[] = {{"key", key, 0},
                             {data ? "data" : NULL, NULL, data ? id_of(events, data) : 0},
                             {"hash", NULL, key_hash(key)},
                             {0}};
    events_instant(events, "put", lane, time, args, NULL);
}
