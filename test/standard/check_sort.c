/* Each value is its key's first position. So a result is right, and stable, just if its values are all
 * different, each leads back to its key, and neighbours are in order by key and then by value. */
#include "check.h"

#include <string.h>

typedef enum Pattern {
    ANY_BITS,
    SPECIALS,
    ABOUT_ZERO,
    SKEWED,
    CLUSTERS,
    NESTED,
    CLOSE,
    EQUAL,
    MOSTLY_EQUAL,
    FEW_AND_RARE,
    OUTLIERS,
    RISING,
    FALLING,
    FALLING_WITH_TIES,
    RISING_BUT_ONE,
    FALLING_BUT_ONE,
    COMMON_PATTERNS,
    /* These are each aimed at one path of a long sort. */
    COLLIDING,
    STRAYS_IN_ONE_BLOCK,
    NARROW_WITH_STRAYS
} Pattern;

static uint64_t number_bits(Type type, int64_t number) {
    return type.kind == GEARS_KIND_FLOATING ? floating_bits(type, (double)number) : (uint64_t)number;
}

static uint64_t key_at(Type type, Pattern pattern, int64_t at, int64_t count) {
    const uint64_t bits = random_bits(&seed), choice = random_bits(&seed);
    const int64_t odd_one = count > 1 << 15 ? 1 << 15 : count / 2; /* the first of a block */
    switch (pattern) {
    case SPECIALS: return special_bits(type, choice);
    case ABOUT_ZERO: return number_bits(type, (int64_t)(bits % 6001) - 3000);
    case SKEWED: return bits >> (64 - 8 * type.size) >> choice % (8 * type.size);
    case CLUSTERS: return choice % 5 * 0x3123456731234567 + (choice >> 8 & 1 ? bits % 40000 : bits % 50);
    case NESTED: return bits & 0x80008000800087ff; /* each round can tell only a few crowds apart */
    case CLOSE: return 0x4000000040000000 + bits % 700 + (choice % 4 ? 0 : bits % 60);
    case EQUAL: return 0;
    case MOSTLY_EQUAL: return choice % 5000 ? 7 : bits;
    case FEW_AND_RARE: return choice % 20 ? bits % 3 : bits;
    case OUTLIERS: return choice % 50 ? 100000 + bits % 100000 : bits;
    case RISING: return number_bits(type, at / 2);
    case FALLING: return number_bits(type, count - at);
    case FALLING_WITH_TIES: return number_bits(type, (count - at) / 2);
    case RISING_BUT_ONE: return number_bits(type, at < odd_one ? at + 2 : at);
    case FALLING_BUT_ONE: return number_bits(type, count - at + (at < odd_one ? 0 : 2));
    case COLLIDING: return (1 + bits % 40) * 0xf1de83e19937733d; /* the inverse of histogram_home's factor */
    case STRAYS_IN_ONE_BLOCK: return at >> 15 == 1 && choice % 8 == 0 ? bits : bits % 3;
    case NARROW_WITH_STRAYS: return choice % 23 ? 0x80000000 + bits % 20 : bits;
    default: return bits;
    }
}

/* Gives the first wrong position, or `count`. An 8-byte value has its position in both halves. */
static size_t first_wrong(Type type, const void *input, const void *keys, const void *values,
                          size_t value_size, size_t count) {
    for (size_t at = 0; at < count; at++) {
        const uint64_t key = get_bits(keys, type.size, at), value = get_bits(values, value_size, at);
        const uint32_t origin = (uint32_t)value;
        if (origin >= count || get_bits(input, type.size, origin) != key) return at;
        if (value_size == 8 && value >> 32 != origin) return at;
        if (at == 0) continue;
        const uint64_t previous = get_bits(keys, type.size, at - 1);
        if (previous == key ? get_bits(values, value_size, at - 1) >= value : !is_before(type, previous, key))
            return at;
    }
    return count;
}

static void check_sort(Type type, Pattern pattern, size_t count, size_t value_size) {
    void *input = array_new(type.size, count), *keys = array_new(type.size, count);
    void *alone = array_new(type.size, count), *values = array_new(value_size, count);
    for (size_t at = 0; at < count; at++) {
        set_bits(input, type.size, at, key_at(type, pattern, (int64_t)at, (int64_t)count));
        set_bits(values, value_size, at, at << 32 | at);
    }
    gears_standard_sort_by_key(&site, type.kind, type.size, memcpy(keys, input, count * type.size), values,
                               value_size, &options);
    gears_standard_sort(&site, type.kind, type.size, memcpy(alone, input, count * type.size), &options);
    finish();
    const size_t wrong = first_wrong(type, input, keys, values, value_size, count);
    expect(wrong == count, "%zu %s keys of pattern %d with %zu-byte values: wrong at %zu", count, type.name,
           (int)pattern, value_size, wrong);
    expect(memcmp(alone, keys, count * type.size) == 0, "%zu %s keys of pattern %d alone: wrong", count,
           type.name, (int)pattern);
    array_free(values, value_size, count);
    array_free(alone, type.size, count);
    array_free(keys, type.size, count);
    array_free(input, type.size, count);
}

static size_t any_value_size(void) { return random_bits(&seed) % 2 ? 4 : 8; }

/* About where insertion, the stack and a digit's width end. One task sorts each. */
void check_short_sorts(void) {
    static const size_t lengths[] = {0, 1, 2, 3, 31, 32, 33, 255, 256, 257, 512, 513, 1024, 1025, 2047, 2048};
    for (const Type *type = types; type < types + TYPE_COUNT; type++)
        for (Pattern pattern = 0; pattern < COMMON_PATTERNS; pattern++)
            for (size_t i = 0; i < LENGTH(lengths); i++)
                check_sort(*type, pattern, lengths[i], any_value_size());
}

/* About where one task ends, and about blocks. It takes one in `stride` of the pairs of type and pattern. */
static void check_sorts_of_blocks(size_t stride) {
    static const size_t lengths[] = {32767, 32768, 32769, 65535, 65536, 65537, 65538, 98305, 131073};
    for (const Type *type = types; type < types + TYPE_COUNT; type++)
        for (Pattern pattern = 0; pattern < COMMON_PATTERNS; pattern++) {
            const size_t turn = (size_t)(type - types) + pattern;
            if (turn % stride == 0)
                check_sort(*type, pattern, lengths[(turn + turn / 3) % LENGTH(lengths)], any_value_size());
        }
}

void check_sorts(void) { check_sorts_of_blocks(1); }
void check_some_sorts(void) { check_sorts_of_blocks(3); }

/* Long enough to be streamed, for many rounds, and for several workers to count. */
void check_long_sorts(void) {
    check_sort(types[F32], ANY_BITS, 2100001, 4);
    check_sort(types[I64], SKEWED, 600001, 8);
    check_sort(types[U64], NESTED, 600000, 8);
    check_sort(types[F64], SPECIALS, 600002, 4);
    check_sort(types[U32], STRAYS_IN_ONE_BLOCK, 530000, 4);
    check_sort(types[U64], COLLIDING, 40000, 4);
}

/* With 64 workers, the buckets at either end are too long to sort at once, while the others have one key. */
void check_sort_of_strays(void) { check_sort(types[U32], NARROW_WITH_STRAYS, 530000, 4); }
