#include "context/data/poison.h"

#include "context/data/root.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Data *poisoned; /* linked through their extras */

/* An empty data gear can still order tasks, so it has one byte to poison. */
static size_t bytes_of(const Range *range) { return range->bytes ? range->bytes : 1; }

static void clear_all(Data *data) {
    DataExtra *extra = data_find_extra(data);
    *extra->poisoned_link = extra->next_poisoned;
    if (extra->next_poisoned) data_find_extra(extra->next_poisoned)->poisoned_link = extra->poisoned_link;
    range_set_clear(&extra->poisoned);
    range_set_clear(&extra->poisoned_for_reducers);
    failure_release(extra->poison);
    extra->poison = NULL;
    data_set_irregular(data, DATA_POISONED, false);
}

void poison_add(const Range *range, gears_mode mode, Failure *failure) {
    DataExtra *extra = data_extra(range->data);
    pthread_mutex_lock(&lock);
    range_set_add(&extra->poisoned, range->offset, bytes_of(range));
    if (!mode_reduces(mode)) range_set_add(&extra->poisoned_for_reducers, range->offset, bytes_of(range));
    if (!extra->poison) {
        extra->next_poisoned = poisoned;
        extra->poisoned_link = &poisoned;
        if (poisoned) data_find_extra(poisoned)->poisoned_link = &extra->next_poisoned;
        poisoned = range->data;
    }
    if (!extra->poison || failure_is_handled(extra->poison)) {
        Failure *replaced = extra->poison;
        extra->poison = failure_retain(failure_origin(failure));
        failure_release(replaced);
        extra->has_later_poison = false;
    } else if (failure_origin(failure) != extra->poison) {
        extra->has_later_poison = true;
    }
    data_set_irregular(range->data, DATA_POISONED, true);
    pthread_mutex_unlock(&lock);
}

void poison_remove(const Range *range) {
    if (!(data_flags(range->data) & DATA_POISONED)) return;
    DataExtra *extra = data_find_extra(range->data);
    pthread_mutex_lock(&lock);
    range_set_remove(&extra->poisoned, range->offset, bytes_of(range));
    range_set_remove(&extra->poisoned_for_reducers, range->offset, bytes_of(range));
    if (extra->poison && range_set_is_empty(&extra->poisoned)) clear_all(range->data);
    pthread_mutex_unlock(&lock);
}

Range poison_first_part(const Range *range) {
    if (!(data_flags(range->data) & DATA_POISONED)) return (Range){0};
    Span rest = {range->offset, range->bytes}, part;
    pthread_mutex_lock(&lock);
    const bool is_found = range_set_next_part(&data_find_extra(range->data)->poisoned, &rest, &part);
    pthread_mutex_unlock(&lock);
    return is_found ? (Range){range->data, part.offset, part.bytes} : (Range){0};
}

Failure *poison_find(const Range *range, gears_mode mode) {
    if (!mode_reads(mode) || !(data_flags(range->data) & DATA_POISONED)) return NULL;
    const DataExtra *extra = data_find_extra(range->data);
    pthread_mutex_lock(&lock);
    const RangeSet *set = mode_reduces(mode) ? &extra->poisoned_for_reducers : &extra->poisoned;
    const bool is_poisoned = range_set_intersects(set, range->offset, bytes_of(range));
    Failure *failure = is_poisoned ? failure_retain(extra->poison) : NULL;
    pthread_mutex_unlock(&lock);
    return failure;
}

static Range range_of_run(const Range *span, Interval run) {
    return (Range){span->data, run.first, run.end - run.first};
}

void poison_add_block(const Range *span, Pitch pitch, gears_mode mode, Failure *failure) {
    const Block block = {span->offset, bytes_of(span), pitch};
    BLOCK_EACH_RUN(run, &block) {
        const Range range = range_of_run(span, run);
        poison_add(&range, mode, failure);
    }
}

void poison_remove_block(const Range *span, Pitch pitch) {
    const Block block = {span->offset, bytes_of(span), pitch};
    BLOCK_EACH_RUN(run, &block) {
        if (!(data_flags(span->data) & DATA_POISONED)) return;
        const Range range = range_of_run(span, run);
        poison_remove(&range);
    }
}

Failure *poison_find_block(const Range *span, Pitch pitch, gears_mode mode) {
    Failure *failure = poison_find(span, mode);
    if (!failure || !pitch.row) return failure;
    failure_release(failure);
    const Block block = {span->offset, span->bytes, pitch};
    BLOCK_EACH_RUN(run, &block) {
        const Range range = range_of_run(span, run);
        if ((failure = poison_find(&range, mode))) return failure;
    }
    return NULL;
}

Failure *poison_find_in_call(const Call *call) {
    Failure *failure = NULL;
    for (unsigned index = 0; !failure && data_any_irregular() && index < call->gear->data_count; index++) {
        const Claim *claim = &call->claims[index];
        const gears_parameter *parameter = call->gear->data_parameters[index];
        if (!claim->data || parameter->is_passed) continue;
        const Range range = {claim->data, (size_t)(claim->address - claim->data->memory), claim->bytes};
        failure = poison_find_block(&range, call_pitch(call, index), parameter->mode);
    }
    return failure;
}

typedef struct Poisoning {
    Failure *failure;
    Pitch pitch;
} Poisoning;

static void poison_now(Local *local, Action *action) {
    Poisoning *poisoning = action->argument;
    poison_add_block(&action->range, poisoning->pitch, action->mode, poisoning->failure);
    failure_release(poisoning->failure);
    POOL_FREE(&local->pools, poisoning);
}

Event *poison_later(Local *local, const Range *range, Pitch pitch, gears_mode mode, Failure *failure,
                    Event *then) {
    Action *action = action_new(local, poison_now);
    action->range = *range;
    action->mode = mode;
    Poisoning *poisoning = action->argument = POOL_NEW(&local->pools, Poisoning);
    *poisoning = (Poisoning){failure_retain(failure), pitch};
    action->then = then;
    return &action->event;
}

bool poison_pending(Local *local, Data *data, Failure *failure) {
    Event *gate = root_take_gate(data);
    if (!gate) return false;
    poison_add(&(Range){data, 0, data->bytes}, GEARS_OUT, failure);
    event_signal(local, gate);
    return true;
}

static bool may_come_from(const DataExtra *extra, Failure *failure) {
    return failure_representative(extra->poison) == failure_representative(failure_origin(failure)) ||
           (extra->has_later_poison && failure_is_handled(extra->poison));
}

void poison_clear(Failure *failure, bool (*is_given_back)(Data *data, void *argument), void *argument) {
    pthread_mutex_lock(&lock);
    for (Data *data = poisoned, *next; data; data = next) {
        next = data_find_extra(data)->next_poisoned;
        if (may_come_from(data_find_extra(data), failure) && is_given_back(data, argument)) clear_all(data);
    }
    pthread_mutex_unlock(&lock);
}

void poison_forget(Data *data) {
    pthread_mutex_lock(&lock);
    if (data_find_extra(data)->poison) clear_all(data);
    pthread_mutex_unlock(&lock);
}
