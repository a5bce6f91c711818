/* A pass of a radix sort in which each group takes one span of the keys and waits for no other group.
 * `table` has an entry for each digit and span. It is scanned between the two kernels. */

typedef ulong Number;

#include "parts/group.cl"
#include "parts/sort_keys.cl"
#include "parts/sort_tile.cl"

INLINE ulong own_entry(void) { return item() * get_num_groups(0) + get_group_id(0); }

/* A span has fewer than 2^32 keys. */
GROUP_KERNEL void count_spans(PASS_PARAMETERS, ulong span, global ulong *table) {
    local uint counts[DIGITS];
    const Pass pass = PASS_GIVEN;
    if (has_digit()) counts[item()] = 0;
    group_barrier();
    const ulong end = min((get_group_id(0) + 1) * span, count);
    for (ulong i = get_group_id(0) * span + item(); i < end; i += GROUP) {
        atomic_inc(&counts[digit_of(code_of(pass.from[i], pass.order), number)]);
    }
    group_barrier();
    if (has_digit()) table[own_entry()] = counts[item()];
}

/* A span is a whole number of tiles. */
GROUP_KERNEL void move_spans(PASS_PARAMETERS, ulong span, global const ulong *table) {
    local LocalTile workspace;
    const Pass pass = PASS_GIVEN;
    ulong next = has_digit() ? table[own_entry()] : 0;
    const ulong end = min((get_group_id(0) + 1) * span, count);
    for (ulong start = get_group_id(0) * span; start < end; start += TILE) {
        Key codes[ITEMS];
        uint places[ITEMS];
        clear_workspace(&workspace);
        load_codes(codes, &pass, start);
        group_barrier();
        const uint own = count_digits(codes, &pass, &workspace);
        const uint first = allot_places(own, &workspace);
        stage_codes(codes, places, &pass, &workspace);
        store_tile(next - first, places, &pass, start, &workspace);
        next += own;
    }
}
