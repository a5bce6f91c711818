/* Moves one tile of keys by a digit. The tile is first ordered in local memory, so that the keys with one
 * digit go out side by side. A work-item holds ITEMS keys; the one numbered d also looks after digit d.
 *
 * A team is 32 work-items, which on NVIDIA's devices is a warp. It holds a stretch of the tile, 32 keys to a
 * row, and ranks a row at a time. A short tile is filled up with the largest code, which stays at its end. */

#define TEAM 32
#define TEAMS (GROUP / TEAM)
#define TILE (GROUP * ITEMS)

typedef struct LocalTile {
    union {
        Key codes[TILE];
        Value values[TILE];
    } stage;
    Number shifts[DIGITS]; /* from a place in the stage to one in the output */
    Number sums[WARPS];
    uint places[TEAMS][DIGITS]; /* a count, and then the next free place in the stage */
#ifndef WITH_PTX
    uint members[TEAMS][DIGITS]; /* 0 between rows */
#endif
} LocalTile;

INLINE uint team(void) { return item() / TEAM; }
INLINE uint member(void) { return item() % TEAM; }
INLINE bool has_digit(void) { return GROUP == DIGITS || item() < DIGITS; }

#ifdef WITH_PTX

INLINE void team_barrier(void) { __asm__ volatile("bar.warp.sync -1;" : : : "memory"); }

/* A vote for each bit is over twice as fast as match.any. */
INLINE uint members_alike(uint digit, uint bit) {
    uint members;
    __asm__ volatile("{ .reg .pred is_set;\n"
                     "and.b32 %0, %1, %2;\n"
                     "setp.ne.u32 is_set, %0, 0;\n"
                     "vote.sync.ballot.b32 %0, is_set, -1;\n"
                     "@!is_set not.b32 %0, %0; }"
                     : "=r"(members)
                     : "r"(digit), "r"(1u << bit));
    return members;
}

INLINE uint members_with_digit(uint digit, local LocalTile *workspace) {
    uint members = ~0u;
    UNROLLED for (uint bit = 0; bit < DIGIT_BITS; bit += 2) {
        const uint low = members_alike(digit, bit), high = members_alike(digit, bit + 1);
        /* A three-way AND, which the compiler does not find. */
        __asm__("lop3.b32 %0, %0, %1, %2, 0x80;" : "+r"(members) : "r"(low), "r"(high));
    }
    return members;
}

INLINE void forget_members(uint digit, local LocalTile *workspace) {}

/* Each step picks the byte with a selector of its own, or the compiler would keep every digit in a register
 * from one step to the next. */
INLINE uint digit_in_step(Key code, const Pass *pass, uint step) {
    uint digit;
    if (sizeof(Key) == 4) {
        __asm__("prmt.b32 %0, %1, 0, %2;"
                : "=r"(digit)
                : "r"((uint)code), "r"(0x4440 + 16 * step + pass->number));
        return digit;
    }
    __asm__("prmt.b32 %0, %1, %2, %3;"
            : "=r"(digit)
            : "r"((uint)code), "r"((uint)((ulong)code >> 32)), "r"(16 * step + pass->number));
    return digit % DIGITS;
}

#else

INLINE void team_barrier(void) { group_barrier(); }

INLINE uint members_with_digit(uint digit, local LocalTile *workspace) {
    atomic_or(&workspace->members[team()][digit], 1u << member());
    team_barrier();
    return workspace->members[team()][digit];
}

INLINE void forget_members(uint digit, local LocalTile *workspace) { workspace->members[team()][digit] = 0; }

INLINE uint digit_in_step(Key code, const Pass *pass, uint step) { return digit_of(code, pass->number); }

#endif

/* A barrier comes between this and the tile's other steps. */
INLINE void clear_workspace(local LocalTile *workspace) {
    UNROLLED for (uint digit = 0; digit < DIGITS; digit += TEAM) {
        if (DIGITS < TEAM && member() >= DIGITS) break;
        workspace->places[team()][digit + member()] = 0;
        forget_members(digit + member(), workspace);
    }
}

INLINE uint place_in_input(uint row) { return team() * TEAM * ITEMS + member() + row * TEAM; }
INLINE uint place_in_stage(uint row) { return item() + row * GROUP; }
INLINE uint tile_length(const Pass *pass, ulong start) { return (uint)min((ulong)TILE, pass->count - start); }

INLINE void load_codes(Key *codes, const Pass *pass, ulong start) {
    global const Key *from = pass->from + start + place_in_input(0);
    const uint length = tile_length(pass, start);
    if (length == TILE) {
        UNROLLED for (uint row = 0; row < ITEMS; row++) codes[row] = code_of(from[row * TEAM], pass->order);
        return;
    }
    UNROLLED for (uint row = 0; row < ITEMS; row++) {
        codes[row] = place_in_input(row) < length ? code_of(from[row * TEAM], pass->order) : ~(Key)0;
    }
}

/* How many of the tile's keys have this work-item's digit. */
INLINE uint count_digits(const Key *codes, const Pass *pass, local LocalTile *workspace) {
    UNROLLED for (uint row = 0; row < ITEMS; row++) {
        atomic_inc(&workspace->places[team()][digit_in_step(codes[row], pass, 0)]);
    }
    group_barrier();
    uint count = 0;
    if (has_digit()) {
        UNROLLED for (uint other = 0; other < TEAMS; other++) count += workspace->places[other][item()];
    }
    return count;
}

/* Shares out the stage by digit and then by team. Gives the first place of this work-item's digit. */
INLINE uint allot_places(uint count, local LocalTile *workspace) {
    Number total;
    const uint first = (uint)sum_of_earlier_items(count, &total, workspace->sums);
    uint next = first;
    if (has_digit()) {
        UNROLLED for (uint other = 0; other < TEAMS; other++) {
            const uint share = workspace->places[other][item()];
            workspace->places[other][item()] = next;
            next += share;
        }
    }
    group_barrier();
    return first;
}

INLINE uint take_place(uint digit, local LocalTile *workspace) {
    const uint members = members_with_digit(digit, workspace);
    const uint place = workspace->places[team()][digit] + popcount(members & ((1u << member()) - 1));
    team_barrier();
    if (!(members & ~1u << member())) {
        workspace->places[team()][digit] = place + 1;
        forget_members(digit, workspace);
    }
    team_barrier();
    return place;
}

INLINE void stage_codes(const Key *codes, uint *places, const Pass *pass, local LocalTile *workspace) {
    UNROLLED for (uint row = 0; row < ITEMS; row++) {
        places[row] = take_place(digit_in_step(codes[row], pass, 1), workspace);
        workspace->stage.codes[places[row]] = codes[row];
    }
}

INLINE void store_keys(uint *digits, const Pass *pass, uint length, bool is_whole,
                       local const LocalTile *workspace) {
    UNROLLED for (uint row = 0; row < ITEMS; row++) {
        const uint place = place_in_stage(row);
        const Key code = (workspace->stage.codes + item())[row * GROUP];
        digits[row] = digit_in_step(code, pass, 0);
        if (is_whole || place < length)
            pass->to[workspace->shifts[digits[row]] + place] = key_of(code, pass->order);
    }
}

/* The values follow their keys through the stage. */
INLINE void move_values(const uint *places, const uint *digits, const Pass *pass, ulong start,
                        local LocalTile *workspace) {
    const uint length = tile_length(pass, start);
    global const Value *from = pass->values_from + start + place_in_input(0);
    Value values[ITEMS];
    UNROLLED for (uint row = 0; row < ITEMS; row++) {
        values[row] = place_in_input(row) < length ? from[row * TEAM] : 0;
    }
    group_barrier();
    UNROLLED for (uint row = 0; row < ITEMS; row++) workspace->stage.values[places[row]] = values[row];
    group_barrier();
    UNROLLED for (uint row = 0; row < ITEMS; row++) {
        const uint place = place_in_stage(row);
        if (place < length)
            pass->values_to[workspace->shifts[digits[row]] + place] =
                (workspace->stage.values + item())[row * GROUP];
    }
}

/* `shift` is for this work-item's digit. */
INLINE void store_tile(Number shift, const uint *places, const Pass *pass, ulong start,
                       local LocalTile *workspace) {
    if (has_digit()) workspace->shifts[item()] = shift;
    group_barrier();
    uint digits[ITEMS];
    const uint length = tile_length(pass, start);
    if (length == TILE)
        store_keys(digits, pass, length, true, workspace);
    else
        store_keys(digits, pass, length, false, workspace);
    if (HAS_VALUES) move_values(places, digits, pass, start, workspace);
}
