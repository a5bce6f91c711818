#include "trial.h"

#include "../lib/random.h"

#include <math.h>
#include <string.h>

typedef uint64_t Bits;

static const Bits POISON = 0x5a5a5a5a5a5a5a5a;

/* An index just below 0 reaches the margin before the elements. */
static Bits get(const Array *array, size_t index) {
    return get_bits(array->memory, array->size, array->first + index);
}

static void set(const Array *array, size_t index, Bits bits) {
    set_bits(array->memory, array->size, array->first + index, bits);
}

/* ---- Input ---- */

static Bits sort_key_at(const Trial *trial, size_t index, Bits random) {
    switch (trial->seed % 5) {
    case 0: return random & 8 ? special_bits(trial->type, random >> 4) : scrambled(random);
    case 1: return random;
    case 2: return random & 0x8100008181000081;
    case 3: return (trial->input.count / 2 - index) / 3;
    default: return special_bits(trial->type, trial->seed / 5);
    }
}

/* These add and multiply exactly, in any order. `is_rare` holds at both ends and a few places between. */
static double real_at(gears_mode operation, Bits random, bool is_rare) {
    switch (operation) {
    case GEARS_REDUCE_ADD: return (double)(random % 9) - 4;
    case GEARS_REDUCE_MULTIPLY: return (is_rare ? 2 : 1) * (random & 1 ? 1 : -1);
    default: return is_rare ? NAN : (double)(int32_t)random;
    }
}

static Bits integer_at(gears_mode operation, Bits random, bool is_rare) {
    const Bits rare_bits = is_rare ? random & scrambled(random) & scrambled(~random) : 0;
    switch (operation) {
    case GEARS_REDUCE_MULTIPLY: return random | 1;
    case GEARS_REDUCE_AND: return ~rare_bits;
    case GEARS_REDUCE_OR: return rare_bits;
    default: return random;
    }
}

static Bits input_at(const Trial *trial, size_t index) {
    const Bits random = scrambled(index + (trial->seed << 40)), all = mask_of(trial->input.size);
    if (trial->work == SORT) return sort_key_at(trial, index, random) & all;
    const size_t count = trial->input.count;
    const bool is_rare = index == 0 || index == count / 3 || index == count - 1;
    if (trial->type.kind == GEARS_KIND_FLOATING)
        return floating_bits(trial->type, real_at(trial->operation, random, is_rare));
    return integer_at(trial->operation, random, is_rare) & all;
}

/* A value is its key's first index, spread over all its bits by an odd factor. GATHER is its inverse. */
static const Bits SPREAD = 0x9e3779b97f4a7c15, GATHER = 0xf1de83e19937733d;

void trial_fill(const Trial *trial, size_t begin, size_t end) {
    const Array *second = &trial->second;
    for (size_t i = begin; i < end; i++) {
        if (i < second->count) set(second, i, trial->work == SORT ? i * SPREAD : POISON);
        set(&trial->input, i, input_at(trial, i));
    }
}

static void fill_margins(const Array *array) {
    memset(array->memory, (unsigned char)POISON, (array->first + (array->count > 0)) * array->size);
    for (size_t i = 0; i < MARGIN; i++) set(array, array->count + i, POISON);
}

void trial_fill_margins(const Trial *trial) {
    fill_margins(&trial->input);
    if (trial->second.memory) fill_margins(&trial->second);
}

/* ---- Checks ---- */

static Bits fold(const Trial *trial, Bits a, Bits b) { return combine(trial->type, trial->operation, a, b); }

static size_t origin_of(const Trial *trial, size_t index) {
    return get(&trial->second, index) * GATHER & mask_of(trial->second.size);
}

static const char *fault_of_sort(const Trial *trial, size_t i) {
    const Bits key = get(&trial->input, i);
    if (i && is_before(trial->type, key, get(&trial->input, i - 1))) return "the keys are out of order";
    if (!trial->second.memory) return NULL;
    const size_t origin = origin_of(trial, i);
    if (origin >= trial->input.count || input_at(trial, origin) != key) return "a value has left its key";
    if (i && key == get(&trial->input, i - 1) && origin <= origin_of(trial, i - 1)) return "it is not stable";
    return NULL;
}

static const char *fault_of_scan(const Trial *trial, size_t i) {
    Bits sum = i ? get(&trial->second, i - 1) : 0;
    if (trial->work == INCLUSIVE_SCAN)
        sum = fold(trial, sum, input_at(trial, i));
    else if (i)
        sum = fold(trial, sum, input_at(trial, i - 1));
    return get(&trial->second, i) == sum ? NULL : "the sum is wrong";
}

/* A sort folds a hash of each key that went in, less one of each that came out. */
Finding trial_check(const Trial *trial, size_t begin, size_t end) {
    Finding finding = {.folded = trial->work == REDUCE ? identity(trial->type, trial->operation) : 0};
    for (size_t i = begin; i < end && !finding.fault; i++) {
        finding.index = i;
        if (trial->work == REDUCE) {
            finding.folded = fold(trial, finding.folded, input_at(trial, i));
        } else if (trial->work == SORT) {
            finding.folded += scrambled(input_at(trial, i)) - scrambled(get(&trial->input, i));
            finding.fault = fault_of_sort(trial, i);
        } else {
            finding.fault = fault_of_scan(trial, i);
        }
    }
    return finding;
}

static bool has_its_margins(const Array *array) {
    const Bits poison = POISON & mask_of(array->size);
    for (size_t i = 1; i <= array->first; i++)
        if (get(array, -i) != poison) return false;
    for (size_t i = 0; i < MARGIN; i++)
        if (get(array, array->count + i) != poison) return false;
    return true;
}

Finding trial_verdict(const Trial *trial, const Finding *findings, size_t count) {
    Bits folded = trial->work == REDUCE ? identity(trial->type, trial->operation) : 0;
    for (size_t i = 0; i < count; i++) {
        if (findings[i].fault) return findings[i];
        folded =
            trial->work == REDUCE ? fold(trial, folded, findings[i].folded) : folded + findings[i].folded;
    }
    if (trial->work == SORT && folded) return (Finding){.fault = "the keys are not those that went in"};
    if (trial->work == REDUCE && folded != get(&trial->second, 0))
        return (Finding){.fault = "the result is wrong"};
    if (!has_its_margins(&trial->input) || (trial->second.memory && !has_its_margins(&trial->second)))
        return (Finding){.fault = "an element outside the section has changed"};
    return (Finding){0};
}
