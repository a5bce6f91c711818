/* A radix sort that reads the keys once to count every digit, and then once in each pass: a tile learns where
 * its keys go from the statuses of earlier tiles, one for each digit.
 * STATUS_BITS is 32, or 64 where a count may need more than 30 bits. gears/device/sort.c has the rest of
 * the options. */

#if STATUS_BITS == 32
typedef uint Status;
#else
typedef ulong Status;
#endif
typedef Status Number;

#include "parts/group.cl"
#include "parts/chain.cl"
#include "parts/sort_keys.cl"
#include "parts/sort_tile.cl"

/* The statuses follow it, by tile and digit. All start as zeros. */
typedef struct Progress {
    uint tiles_taken[64];           /* by pass */
    uint starts[PASSES][DIGITS][2]; /* how many keys have a lower digit: low and high word */
} Progress;

INLINE void add_wide(global uint *words, uint amount) {
    if (atomic_add(&words[0], amount) > ~amount) atomic_inc(&words[1]);
}

INLINE void count_key(Key key, uint order, local uint *counts) {
    const Key code = code_of(key, KNOWN(order));
    UNROLLED for (uint pass = 0; pass < PASSES; pass++) {
        atomic_inc(&counts[pass * DIGITS + digit_of(code, pass)]);
    }
}

/* In flight at once. */
#define LOADS 16

/* A span has fewer than 2^32 keys. */
GROUP_KERNEL void count_all_digits(global const Key *keys, ulong first, ulong count, ulong span, uint order,
                                   global Progress *progress) {
    local uint counts[PASSES * DIGITS];
    local Number sums[WARPS];
    for (uint i = item(); i < PASSES * DIGITS; i += GROUP) counts[i] = 0;
    group_barrier();

    keys += first + get_group_id(0) * span;
    const uint length = (uint)min(span, count - get_group_id(0) * span);
    uint i = item();
    for (; i + (LOADS - 1) * GROUP < length; i += LOADS * GROUP) {
        Key loaded[LOADS];
        UNROLLED for (uint load = 0; load < LOADS; load++) loaded[load] = (keys + i)[load * GROUP];
        UNROLLED for (uint load = 0; load < LOADS; load++) count_key(loaded[load], order, counts);
    }
    for (; i < length; i += GROUP) count_key(keys[i], order, counts);

    for (uint pass = 0; pass < PASSES; pass++) {
        group_barrier();
        Number total;
        const uint lower =
            sum_of_earlier_items(has_digit() ? counts[pass * DIGITS + item()] : 0, &total, sums);
        if (has_digit()) add_wide(progress->starts[pass][item()], lower);
    }
}

/* A pass leaves every status as STATUS_PREFIX. Odd passes flip the state so that this reads as STATUS_EMPTY,
 * and so the statuses are cleared only once. */
INLINE Status flip_of(const Pass *pass) { return status_of(pass->number % 2 * STATUS_PREFIX, 0); }

INLINE global Status *status_for(global Progress *progress, uint tile) {
    return (global Status *)(progress + 1) + ((ulong)tile * DIGITS + item());
}

/* Where the tile's first key with this work-item's digit goes. LOOKS statuses are read at a time. The first
 * tile's only status is STATUS_PREFIX, so none before it is needed. */
INLINE Number look_back(global Progress *progress, uint tile, const Pass *pass) {
    if (tile == 0)
        return upsample(progress->starts[pass->number][item()][1], progress->starts[pass->number][item()][0]);
    Number before = 0;
    for (int nearest = tile - 1;; nearest -= LOOKS) {
        Status statuses[LOOKS];
        UNROLLED for (int look = 0; look < LOOKS; look++) {
            statuses[look] = read_status(status_for(progress, max(nearest - look, 0)));
        }
        UNROLLED for (int look = 0; look < LOOKS; look++) {
            Status status = statuses[look] ^ flip_of(pass);
            while (status_state(status) == STATUS_EMPTY)
                status = read_status(status_for(progress, nearest - look)) ^ flip_of(pass);
            before += status_value(status);
            if (status_state(status) == STATUS_PREFIX) return before;
        }
    }
}

INLINE Number join_chain(global Progress *progress, uint tile, uint count, const Pass *pass) {
    if (!has_digit()) return 0;
    const Number before = look_back(progress, tile, pass);
    write_status(status_for(progress, tile), status_of(STATUS_PREFIX, before + count) ^ flip_of(pass));
    return before;
}

GROUP_KERNEL void move_chained(PASS_PARAMETERS, global Progress *progress) {
    local LocalTile workspace;
    local uint taken;
    const Pass pass = PASS_GIVEN;
    clear_workspace(&workspace);
    const uint tile = take_tile(&progress->tiles_taken[number], &taken);
    const ulong start = (ulong)tile * TILE;

    Key codes[ITEMS];
    uint places[ITEMS];
    load_codes(codes, &pass, start);
    const uint own = count_digits(codes, &pass, &workspace);
    if (has_digit() && tile > 0)
        write_status(status_for(progress, tile), status_of(STATUS_AGGREGATE, own) ^ flip_of(&pass));
    const uint first = allot_places(own, &workspace);
    stage_codes(codes, places, &pass, &workspace);
    const Number before = join_chain(progress, tile, own, &pass);
    store_tile(before - first, places, &pass, start, &workspace);
}
